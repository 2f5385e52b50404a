#include "ops/nn/pool.h"

#include "graph/limits.h"

namespace nnrt {

absl::StatusOr<Window> PoolWindow(const PoolAttrs& attrs, const Shape& input) {
  if (attrs.global) {
    return Window{{.input = input[1], .kernel = input[1], .output = 1},
                  {.input = input[2], .kernel = input[2], .output = 1}};
  }
  for (const int64_t size : attrs.kernel) {
    NNRT_RETURN_IF_ERROR(CheckInRange("kernel", size, 1, kMaxWindowValue));
  }
  const Overhang overhang =
      attrs.round_mode == RoundMode::kFloor ? Overhang::kDrop
      : attrs.starts_inside                 ? Overhang::kKeepIfStartsInside
                                            : Overhang::kKeep;
  return SlideWindow({attrs.kernel, attrs.strides, attrs.dilations, attrs.pads,
                      attrs.pad_mode, attrs.same_lower, overhang},
                     input);
}

absl::Status PoolBuilderBase::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(op.CheckRank(0, 4));
  const Shape& x = op.shape(0);
  NNRT_ASSIGN_OR_RETURN(const Window window,
                        PoolWindow(attrs_as<PoolAttrs>(), x));
  return op.Yield({x[0], window.y.output, window.x.output, x[3]});
}

}  // namespace nnrt
