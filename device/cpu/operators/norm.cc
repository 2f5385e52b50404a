#include "ops/nn/norm.h"

#include "device/cpu/operators/lowering.h"

namespace nnrt::cpu {

namespace {

bool LowerSoftmax(Planner& planner, const OpView& op) {
  if (!IsFloat32(op.input(0))) return false;
  // Any other axis is swapped with the last, and back again in the view.
  Strided input = planner.Read(op.node().inputs[0]);
  const int axis = *NormalizeAxis("axis", AttrsOf<SoftmaxAttrs>(op.node()).axis,
                                  input.shape.rank());
  const auto swap_axes = [axis](Strided& value) {
    std::swap(value.shape[axis], value.shape.dims().back());
    std::swap(value.strides[axis], value.strides.back());
  };
  swap_axes(input);
  if (!input.IsDense()) input = planner.Densify(input);
  const int64_t width = input.shape.back();
  const Ref x = input.ref;
  const Ref y = planner.Scratch(op.output().bytes());
  planner.MayOverwrite(x, y);
  Strided output = Strided::Dense(y, input.type, input.shape);
  swap_axes(output);
  planner.Alias(op.node().outputs[0], *output.Reshaped(op.output().shape));
  planner.Emit("softmax", [=, rows = op.output().size() / width,
                           kernels = &planner.kernels()](const Frame& frame) {
    constexpr int64_t kCost = 30;
    frame.workers.ForRanges(rows, width * kCost,
                            [&](Range range, int /*thread*/) {
                              for (int64_t at = range.begin * width;
                                   at < range.end * width; at += width) {
                                kernels->softmax(frame.Get(x) + at, 1, nullptr,
                                                 frame.Get(y) + at, width);
                              }
                            });
    return absl::OkStatus();
  });
  return true;
}

bool LowerLayerNorm(Planner& planner, const OpView& op) {
  if (!IsFloat32(op.input(0))) return false;
  const Node& node = op.node();
  const Ref x = planner.ReadDense(node.inputs[0]);
  const Ref gamma = planner.ReadDense(node.inputs[1]);
  const Ref beta = planner.ReadDense(node.inputs[2]);
  const Ref y = planner.Write(node.outputs[0]).ref;
  planner.MayOverwrite(x, y);
  const int64_t width = op.input(1).size();
  const float epsilon = AttrsOf<LayerNormAttrs>(node).epsilon;
  planner.Emit("layer norm",
               [=, rows = op.output().size() / width,
                kernels = &planner.kernels()](const Frame& frame) {
                 constexpr int64_t kCost = 16;
                 frame.workers.ForRanges(
                     rows, width * kCost, [&](Range range, int /*thread*/) {
                       for (int64_t at = range.begin * width;
                            at < range.end * width; at += width) {
                         kernels->layer_norm(frame.Get(x) + at,
                                             frame.Get(gamma), frame.Get(beta),
                                             epsilon, frame.Get(y) + at, width);
                       }
                     });
                 return absl::OkStatus();
               });
  return true;
}

constexpr Lowering kLowerings[] = {
    {OH_NN_OPS_SOFTMAX, LowerSoftmax},
    {OH_NN_OPS_LAYER_NORM, LowerLayerNorm},
};

}  // namespace

Lowerings NormLowerings() { return kLowerings; }

}  // namespace nnrt::cpu
