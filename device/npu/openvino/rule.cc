#include "device/npu/openvino/rule.h"

#include <unordered_map>

#include "device/npu/openvino/algebra.h"
#include "device/npu/openvino/error.h"

namespace nnrt::openvino {

int64_t Op::Number(size_t index) const {
  const Dims values = inputs_.at(index).Ints();
  Require(values.size() == 1, "input ", index, ": expected 1 element, found ",
          values.size());
  return values[0];
}

Value Op::Single(size_t index) const {
  const Value& x = inputs_.at(index);
  return x.is_constant() && x.size() == 1 ? Copy(x.type, {}, x.data())
                                          : Reshape(x, {});
}

std::optional<int64_t> Op::Optional(const char* name) const {
  const Dims& values = Ints(name);
  return values.empty() ? std::nullopt : std::optional(values[0]);
}

double Op::Real(const char* name) const {
  const std::vector<float>& values = Find(name).floats;
  return values.empty() ? 0 : values[0];
}

void Op::FailIf(const Value& flags, const std::string& message) const {
  guards_.push_back({Any(flags), absl::StrCat(node_.label, ": ", message)});
}

const Attribute& Op::Find(const char* name) const {
  static const Attribute& unset = *new Attribute;
  const auto found = node_.attributes.find(name);
  return found == node_.attributes.end() ? unset : found->second;
}

const Rule* FindRule(const Node& node) {
  using Index = std::unordered_map<std::string, const Rule*>;
  static const Index& index = *new Index([] {
    Index all;
    for (const Rules family :
         {ElementwiseRules(), IndexRules(), LayerRules(), QuantizeRules(),
          ReduceRules(), ResizeRules(), ShapeRules(), ViewRules()}) {
      for (const Rule& rule : family) all[rule.name] = &rule;
    }
    return all;
  }());
  const auto found = index.find(node.type_name);
  return found == index.end() ? nullptr : found->second;
}

}  // namespace nnrt::openvino
