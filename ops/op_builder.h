// The base of every operator's Builder. A Builder validates in two stages:
// Build, when the operation is added, makes only the checks that OpenHarmony
// makes; Infer, at compilation and for each new input shape, makes all others.
#ifndef NNRT_OPS_OP_BUILDER_H_
#define NNRT_OPS_OP_BUILDER_H_

#include <cassert>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "absl/types/span.h"
#include "graph/graph.h"
#include "graph/status.h"
#include "ops/op_view.h"
#include "ops/signature.h"

namespace nnrt {

using IndexList = absl::Span<const uint32_t>;

// An operation's tensors as AddOperation sees them. All indices are in range.
struct Operands {
  const Signature& signature;
  IndexList params;
  IndexList inputs;
  absl::Span<const Tensor> tensors;

  const Tensor& input(int index) const { return tensors[inputs[index]]; }
  absl::Status InputError(int input, absl::string_view expected,
                          absl::string_view found) const;
  absl::Status CheckRank(int input, int rank) const;
};

// How an output of a kSelects operator walks input 0.
struct Selection {
  struct Axis {
    int source = 0;
    int64_t step = 0;  // 0 repeats an element, and then `source` is unused.
  };
  // The input index of the output's first element.
  Dims start;
  // One per output axis.
  absl::InlinedVector<Axis, 8> axes;

  // The same walk in elements, over an input with these strides.
  int64_t Offset(const Dims& input_strides) const;
  Dims Strides(const Dims& input_strides) const;
};

class OpBuilder : public Operation {
 public:
  virtual const Signature& signature() const = 0;
  OpType type() const final { return signature().type; }
  const char* name() const final { return signature().name; }

  // Checks counts, indices and parameters, and reads the attributes.
  absl::Status Build(IndexList params_index, IndexList inputs_index,
                     IndexList outputs_index,
                     absl::Span<const Tensor> all_tensors);

  // The one check that OpenHarmony leaves to OH_NNModel_Finish.
  virtual absl::Status CheckAtFinish() const { return absl::OkStatus(); }

  // Sets the outputs' shapes and checks all that a kernel relies on. Counts and
  // types are checked and set already, and every input has a rank. With static
  // inputs and known values the result is static, unless the kernel itself
  // decides it. The default broadcasts the inputs of a kElementwise operator,
  // and otherwise copies the shape of input 0.
  virtual absl::Status Infer(const OpView& op) const;

  // For kSelects operators, after Infer gave static shapes and once the values
  // of all inputs but the first are known.
  virtual absl::StatusOr<Selection> Select(const OpView& op, int output) const;

  // The axis that an operand's per-channel quantisation entries follow. Inputs
  // count from 0, then come the outputs.
  virtual int ChannelAxis(const OpView& op, int operand) const;

  // Untyped access, by an entry of signature().params.
  Attribute GetAttribute(const ParamSpec& param) const;
  absl::Status SetAttribute(const ParamSpec& param, const Attribute& value);
  // Equal for Builders of one type whose attributes are equal.
  std::string Key() const;

  template <typename Attrs>
  const Attrs& attrs_as() const {
    assert(attrs_tag() == &kTypeTag<Attrs>);
    return *static_cast<const Attrs*>(untyped_attrs());
  }

 private:
  // Build's checks that the signature cannot express. The attributes are set.
  virtual absl::Status Check(const Operands& /*operands*/) const {
    return absl::OkStatus();
  }
  virtual const void* untyped_attrs() const = 0;
  virtual const char* attrs_tag() const = 0;

  absl::Status ReadParam(uint32_t index, const Tensor& tensor);

  bool built_ = false;
};

struct NoAttrs {};

// `Derived` declares `static constexpr Signature kSignature`. `Base` is an
// OpBuilder that holds what a family shares.
template <typename Derived, typename AttrsType = NoAttrs,
          typename Base = OpBuilder>
class Builder : public Base {
 public:
  using Attrs = AttrsType;

  // For importers and passes, which have typed attributes in place of
  // parameter tensors.
  static std::shared_ptr<const OpBuilder> Make(Attrs attrs = {}) {
    auto builder = std::make_shared<Derived>();
    builder->attrs_ = std::move(attrs);
    return builder;
  }

  const Signature& signature() const final {
    static_assert(ParamsBindToAttrs());
    return Derived::kSignature;
  }
  const Attrs& attrs() const { return attrs_; }

 private:
  static constexpr bool ParamsBindToAttrs() {
    bool bound = true;
    for (const ParamSpec& param : Derived::kSignature.params) {
      bound = bound && param.field.owner == &kTypeTag<Attrs>;
    }
    return bound;
  }
  const void* untyped_attrs() const final { return &attrs_; }
  const char* attrs_tag() const final { return &kTypeTag<Attrs>; }

  Attrs attrs_;
};

// A family's Builders, for ops/registry.cc.
template <typename... Builders>
struct OpList {};

inline const OpBuilder& BuilderOf(const Node& node) {
  return static_cast<const OpBuilder&>(*node.op);
}

inline const Signature& SignatureOf(const Node& node) {
  return BuilderOf(node).signature();
}

template <typename Attrs>
const Attrs& AttrsOf(const Node& node) {
  return BuilderOf(node).attrs_as<Attrs>();
}

absl::Status CheckInputCount(const Signature& signature, size_t count);
absl::Status CheckOutputCount(const Signature& signature, size_t count);

// "'axis' (tensor 7): expected INT64, found INT32".
absl::Status OperandError(absl::string_view name, absl::string_view tensor,
                          absl::string_view expected, absl::string_view found);

}  // namespace nnrt

#endif  // NNRT_OPS_OP_BUILDER_H_
