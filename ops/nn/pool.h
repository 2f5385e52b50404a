// Pools over NHWC data.
#ifndef NNRT_OPS_NN_POOL_H_
#define NNRT_OPS_NN_POOL_H_

#include <optional>
#include <vector>

#include "ops/nn/window.h"
#include "ops/op_builder.h"

namespace nnrt {

enum class RoundMode : int32_t { kFloor, kCeil };

struct PoolAttrs {
  std::vector<int64_t> kernel;
  std::vector<int64_t> strides;
  std::optional<PadMode> pad_mode;
  std::vector<int64_t> pads;
  Fuse activation = Fuse::kNone;
  RoundMode round_mode = RoundMode::kFloor;
  bool global = false;
  std::vector<int64_t> dilations;
  bool same_lower = false;
  // kCeil adds no window that starts past the input.
  bool starts_inside = false;
  // The padding adds to an average's divisor.
  bool count_pads = false;
};

// Either pool takes the other's parameter types too.
constexpr Signature Pool(OpType type, const char* name, const char* summary,
                         TypeSet types) {
  const auto both = [type](ParamSpec param, OH_NN_TensorType average,
                           OH_NN_TensorType max) {
    return type == OH_NN_OPS_AVG_POOL ? param.Also(average).Also(max)
                                      : param.Also(max).Also(average);
  };
  const auto mode = [both](ParamSpec param) {
    return both(param, OH_NN_AVG_POOL_PAD_MODE, OH_NN_MAX_POOL_PAD_MODE);
  };
  const auto list = [both](ParamSpec param) {
    return both(param, OH_NN_AVG_POOL_PAD, OH_NN_MAX_POOL_PAD);
  };
  using A = PoolAttrs;
  return {type,
          name,
          summary,
          {In("x", types)},
          {Out("y")},
          {both(Extension<&A::kernel>("kernel"), OH_NN_AVG_POOL_KERNEL_SIZE,
                OH_NN_MAX_POOL_KERNEL_SIZE),
           both(Extension<&A::strides>("strides"), OH_NN_AVG_POOL_STRIDE,
                OH_NN_MAX_POOL_STRIDE),
           list(mode(Extension<&A::pad_mode>("pad_mode").UpTo(2))),
           mode(list(Extension<&A::pads>("pads").Count(4))),
           both(Extension<&A::activation>("activation").UpTo(2),
                OH_NN_AVG_POOL_ACTIVATION_TYPE, OH_NN_MAX_POOL_ACTIVATION_TYPE),
           both(Extension<&A::round_mode>("round_mode").UpTo(1),
                OH_NN_AVG_POOL_ROUND_MODE, OH_NN_MAX_POOL_ROUND_MODE),
           both(Extension<&A::global>("global"), OH_NN_AVG_POOL_GLOBAL,
                OH_NN_MAX_POOL_GLOBAL),
           Extension<&A::dilations>("dilations"),
           Extension<&A::same_lower>("same_lower"),
           Extension<&A::starts_inside>("starts_inside"),
           Extension<&A::count_pads>("count_pads")}};
}

class PoolBuilderBase : public OpBuilder {
 public:
  absl::Status Infer(const OpView& op) const override;
};

class AvgPoolBuilder final
    : public Builder<AvgPoolBuilder, PoolAttrs, PoolBuilderBase> {
 public:
  static constexpr Signature kSignature =
      Pool(OH_NN_OPS_AVG_POOL, "AvgPool",
           "The mean of each window's cells that lie inside x [N, H, W, C].",
           kReals);
};

class MaxPoolBuilder final
    : public Builder<MaxPoolBuilder, PoolAttrs, PoolBuilderBase> {
 public:
  static constexpr Signature kSignature =
      Pool(OH_NN_OPS_MAX_POOL, "MaxPool",
           "The largest of each window's cells that lie inside x [N, H, W, C].",
           kNumbers);
};

// Once the input has rank 4.
absl::StatusOr<Window> PoolWindow(const PoolAttrs& attrs, const Shape& input);

using PoolOps = OpList<AvgPoolBuilder, MaxPoolBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_NN_POOL_H_
