// Comparisons and logic: elements of any type in, BOOL out. Quantised elements
// count by their real values.
#ifndef NNRT_OPS_ELEMENTWISE_COMPARE_H_
#define NNRT_OPS_ELEMENTWISE_COMPARE_H_

#include "ops/op_builder.h"

namespace nnrt {

constexpr Signature Predicate(OpType type, const char* name,
                              const char* summary,
                              decltype(Signature::inputs) inputs = {
                                  In("a"), In("b").TypeOf(0)}) {
  return {type, name,        summary, inputs, {Out("y").Type(DataType::kBool)},
          {},   kElementwise};
}

class EqualBuilder final : public Builder<EqualBuilder> {
 public:
  static constexpr Signature kSignature =
      Predicate(OH_NN_OPS_EQUAL, "Equal", "a == b; NaN equals nothing.");
};

class NotEqualBuilder final : public Builder<NotEqualBuilder> {
 public:
  static constexpr Signature kSignature = Predicate(
      OH_NN_OPS_NOT_EQUAL, "NotEqual", "a != b; true if either is NaN.");
};

class LessBuilder final : public Builder<LessBuilder> {
 public:
  static constexpr Signature kSignature =
      Predicate(OH_NN_OPS_LESS, "Less", "a < b.");
};

class LessEqualBuilder final : public Builder<LessEqualBuilder> {
 public:
  static constexpr Signature kSignature =
      Predicate(OH_NN_OPS_LESS_EQUAL, "LessEqual", "a <= b.");
};

class GreaterBuilder final : public Builder<GreaterBuilder> {
 public:
  static constexpr Signature kSignature =
      Predicate(OH_NN_OPS_GREATER, "Greater", "a > b.");
};

class GreaterEqualBuilder final : public Builder<GreaterEqualBuilder> {
 public:
  static constexpr Signature kSignature =
      Predicate(OH_NN_OPS_GREATER_EQUAL, "GreaterEqual", "a >= b.");
};

class LogicalAndBuilder final : public Builder<LogicalAndBuilder> {
 public:
  static constexpr Signature kSignature = Predicate(
      OH_NN_OPS_LOGICAL_AND, "LogicalAnd", "Whether neither a nor b is 0.");
};

class LogicalOrBuilder final : public Builder<LogicalOrBuilder> {
 public:
  static constexpr Signature kSignature =
      Predicate(OH_NN_OPS_LOGICAL_OR, "LogicalOr", "Whether a or b is not 0.");
};

class LogicalNotBuilder final : public Builder<LogicalNotBuilder> {
 public:
  static constexpr Signature kSignature = Predicate(
      OH_NN_OPS_LOGICAL_NOT, "LogicalNot", "Whether x is 0.", {In("x")});
};

using CompareOps =
    OpList<EqualBuilder, NotEqualBuilder, LessBuilder, LessEqualBuilder,
           GreaterBuilder, GreaterEqualBuilder, LogicalAndBuilder,
           LogicalOrBuilder, LogicalNotBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_ELEMENTWISE_COMPARE_H_
