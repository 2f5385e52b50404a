#include "tools/nnrt/io/array.h"

#include <cmath>

namespace nnrt::cli {

long double ExactElement(const TensorView& view, int64_t index) {
  if (IsFloat(view.type)) return view.Real(index);
  if (view.type == DataType::kUint64) return view.As<uint64_t>()[index];
  return view.Int(index);
}

std::string ElementText(const TensorView& view, int64_t index) {
  if (IsFloat(view.type)) return absl::StrCat(view.Real(index));
  if (view.type == DataType::kUint64) {
    return absl::StrCat(view.As<uint64_t>()[index]);
  }
  return absl::StrCat(view.Int(index));
}

absl::StatusOr<Tensor> ConvertArray(const Tensor& array, DataType type) {
  const TensorView from = array.View();
  const int64_t count = from.size();
  NNRT_ASSIGN_OR_RETURN(
      Tensor result, MakeArray(type, array.shape, [&](const TensorView& to) {
        ConvertElements(from.type, from.data, type, to.data, count);
      }));
  const TensorView to = result.View();
  const bool may_round = IsFloat(from.type) && IsFloat(type);
  for (int64_t i = 0; i < count; ++i) {
    const bool kept = may_round
                          ? std::isinf(from.Real(i)) == std::isinf(to.Real(i))
                          : ExactElement(from, i) == ExactElement(to, i);
    if (!kept) {
      return InvalidError("expected ", Name(type), ", found ", Name(from.type),
                          " whose element ", i, " (", ElementText(from, i),
                          ") does not fit");
    }
  }
  return result;
}

}  // namespace nnrt::cli
