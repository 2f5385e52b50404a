// How one operator becomes OpenVINO's operations, for static shapes.
#ifndef NNRT_DEVICE_NPU_OPENVINO_RULE_H_
#define NNRT_DEVICE_NPU_OPENVINO_RULE_H_

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "device/npu/openvino/value.h"
#include "ops/op_builder.h"

namespace nnrt::openvino {

// A check of fed values. It is computed with the outputs, and fails the run.
struct Guard {
  Value failed;  // A BOOL scalar.
  std::string message;
};

// A node as its rule sees it. The runtime has checked it and inferred its
// shapes, and not all its outputs are empty.
class Op {
 public:
  Op(const OpView& view, Values inputs, std::vector<Guard>& guards)
      : view_(view), inputs_(std::move(inputs)), guards_(guards) {}

  const OpView& view() const { return view_; }
  const Values& inputs() const { return inputs_; }
  bool has_input(size_t index) const {
    return index < inputs_.size() && inputs_[index].node != nullptr;
  }
  const Value& operator[](size_t index) const { return inputs_.at(index); }
  // The element of a known operand that has one.
  int64_t Number(size_t index) const { return inputs_[index].Ints()[0]; }
  // An operand of one element, with rank 0.
  Value Single(size_t index) const;

  // As they are stored, where the operands may have been made FLOAT32.
  const TensorView& stored(int input) const { return view_.input(input); }
  const TensorView& output(int index = 0) const { return view_.output(index); }
  const Dims& dims() const { return output().shape.dims(); }

  // An attribute that the operator lacks is empty, or unset.
  Dims Ints(const char* name) const;
  std::optional<int64_t> Optional(const char* name) const;
  int64_t Int(const char* name) const { return Optional(name).value_or(0); }
  bool Flag(const char* name) const { return Int(name) != 0; }
  double Real(const char* name) const;

  void FailIf(const Value& flags, const std::string& message) const;

 private:
  Attribute Find(const char* name) const;

  const OpView& view_;
  Values inputs_;
  std::vector<Guard>& guards_;
};

// The types of data that a device computes faithfully. Each includes those
// before it. Plug-ins have no FLOAT64, UINT32 or UINT64, saturate narrow
// integers where ours wrap, and pass integers through floats in most
// operations.
enum class Domain : uint8_t {
  // None: it is only taken in the arithmetic on shapes.
  kNone,
  // FLOAT16, FLOAT32 and quantised tensors, which the rule sees as FLOAT32.
  kReals,
  // INT32 and INT64 too.
  kNumbers,
  // BOOL and the narrow integers too.
  kAny,
  // The same, but the rule sees each tensor as it is stored.
  kStored,
};

enum Trait : uint8_t {
  // An INT64 result may need more bits than the operands do.
  kGrows = 1 << 0,
  // It relies on FLOAT32's 24 bits.
  kNeedsFloat32 = 1 << 1,
  // An INT32 input 2 is a bias, in units of scale 0 times scale 1.
  kWeighted = 1 << 2,
};

// The outputs of a node.
struct Results : Values {
  using Values::Values;
  // NOLINTNEXTLINE(google-explicit-constructor): most rules return one value.
  Results(Value only) : Values{std::move(only)} {}
};

// For Rule::known.
template <typename... Inputs>
constexpr uint8_t Known(Inputs... inputs) {
  return (0 | ... | (1 << inputs));
}

struct Rule {
  // As in docs/operators.md.
  const char* name;
  Domain domain;
  // The attributes that it heeds, between spaces; all others must have their
  // defaults. "activation" is applied for it.
  const char* attributes;
  // Null if the host always computes it.
  Results (*translate)(const Op& op);
  // The inputs whose values decide a shape, and so must be known at
  // translation.
  uint8_t known = 0;
  uint8_t traits = 0;

  bool NeedsValue(size_t input) const {
    return input < 8 && (known >> input & 1) != 0;
  }
  bool Has(Trait trait) const { return (traits & trait) != 0; }
};

using Rules = std::span<const Rule>;

Rules ElementwiseRules();
Rules IndexRules();
Rules LayerRules();
Rules QuantizeRules();
Rules ReduceRules();
Rules ResizeRules();
Rules ShapeRules();
Rules ViewRules();

// Null for an operator that has no translation.
const Rule* FindRule(const Node& node);

}  // namespace nnrt::openvino

#endif  // NNRT_DEVICE_NPU_OPENVINO_RULE_H_
