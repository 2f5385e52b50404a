#include "ops/signature.h"

#include <vector>

#include "absl/strings/str_join.h"

namespace nnrt {

std::string TypeSet::ToString() const {
  if (bits_ == kAnyType.bits_) return "any type";
  std::vector<std::string> names;
  const bool all_integers = (bits_ & kIntegers.bits_) == kIntegers.bits_;
  const bool all_floats = (bits_ & kFloats.bits_) == kFloats.bits_;
  if (all_floats) names.emplace_back("a float");
  if (all_integers) names.emplace_back("an integer");
  for (int i = 0; i < kDataTypeCount; ++i) {
    const auto type = static_cast<DataType>(i);
    const bool named =
        (all_floats && IsFloat(type)) || (all_integers && IsInteger(type));
    if (Has(type) && !named) names.emplace_back(Name(type));
  }
  if (has_quantized()) names.emplace_back("a quantised type");
  if (names.size() == 1) return names[0];
  return absl::StrCat(absl::StrJoin(names.begin(), names.end() - 1, ", "),
                      " or ", names.back());
}

}  // namespace nnrt
