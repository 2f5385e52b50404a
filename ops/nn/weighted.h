// The base of the operators that multiply by weights and add a bias.
#ifndef NNRT_OPS_NN_WEIGHTED_H_
#define NNRT_OPS_NN_WEIGHTED_H_

#include "ops/op_builder.h"

namespace nnrt {

// Inputs 0 to 2 are the data, weights with the output channel first, and a
// bias. They are floats of one type; or quantised, quantised and INT32; or the
// weights alone are quantised.
class WeightedBuilder : public OpBuilder {
 public:
  int ChannelAxis(const OpView& op, int operand) const override;

 protected:
  static absl::Status CheckTypes(const OpView& op, bool half_weights = false);
};

inline constexpr TypeSet kBiases = kFloats | TypeSet{DataType::kInt32};

}  // namespace nnrt

#endif  // NNRT_OPS_NN_WEIGHTED_H_
