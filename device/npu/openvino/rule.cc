#include "device/npu/openvino/rule.h"

#include <unordered_map>

#include "absl/strings/str_cat.h"
#include "device/npu/openvino/algebra.h"

namespace nnrt::openvino {

Value Op::Single(size_t index) const {
  const Value& x = inputs_.at(index);
  return x.is_constant() && x.size() == 1 ? Copy(x.type, {}, x.data())
                                          : Reshape(x, {});
}

Dims Op::Ints(const char* name) const {
  const std::vector<int64_t> values = Find(name).ints;
  return {values.begin(), values.end()};
}

std::optional<int64_t> Op::Optional(const char* name) const {
  const Dims values = Ints(name);
  return values.empty() ? std::nullopt : std::optional(values[0]);
}

double Op::Real(const char* name) const {
  const std::vector<float> values = Find(name).floats;
  return values.empty() ? 0 : values[0];
}

void Op::FailIf(const Value& flags, const std::string& message) const {
  guards_.push_back(
      {Any(flags), absl::StrCat(view_.node().Label(), ": ", message)});
}

Attribute Op::Find(const char* name) const {
  for (const ParamSpec& param : SignatureOf(view_.node()).params) {
    if (absl::string_view(param.name) == name) {
      return BuilderOf(view_.node()).GetAttribute(param);
    }
  }
  return {};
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
  const auto found = index.find(node.op->name());
  return found == index.end() ? nullptr : found->second;
}

}  // namespace nnrt::openvino
