#include "ops/nn/patches.h"

#include "graph/limits.h"
#include "ops/shape/extents.h"

namespace nnrt {

absl::StatusOr<WindowAxes> SlidePatch(const PatchAttrs& attrs,
                                      absl::Span<const int64_t> kernel,
                                      const Shape& image) {
  const size_t rank = image.rank();
  if (kernel.empty()) return InvalidError("'kernel' is empty");
  NNRT_RETURN_IF_ERROR(CheckWindowList("kernel", kernel, rank, 1));
  NNRT_RETURN_IF_ERROR(CheckWindowList("strides", attrs.strides, rank, 1));
  NNRT_RETURN_IF_ERROR(CheckWindowList("dilations", attrs.dilations, rank, 1));
  NNRT_RETURN_IF_ERROR(CheckWindowList("pads", attrs.pads, 2 * rank, 0));
  WindowAxes axes;
  for (size_t i = 0; i < rank; ++i) {
    // Each axis slides as the height of an image that is one pixel wide.
    const int64_t size[] = {kernel[i], 1};
    const int64_t strides[] = {attrs.strides.empty() ? 1 : attrs.strides[i], 1};
    const int64_t dilations[] = {
        attrs.dilations.empty() ? 1 : attrs.dilations[i], 1};
    const int64_t pads[] = {attrs.pads.empty() ? 0 : attrs.pads[i],
                            attrs.pads.empty() ? 0 : attrs.pads[rank + i], 0,
                            0};
    NNRT_ASSIGN_OR_RETURN(
        const Window window,
        SlideWindow(
            {size, strides, dilations, pads, attrs.pad_mode, attrs.same_lower,
             attrs.ceil ? Overhang::kKeepIfStartsInside : Overhang::kDrop},
            {1, image.dims()[i], 1, 1}));
    axes.push_back(window.y);
  }
  return axes;
}

absl::Status PoolNDBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(op.CheckMinRank(0, 3));
  NNRT_RETURN_IF_ERROR(
      CheckInRange("power", attrs().power, 1, kMaxWindowValue));
  const Shape& x = op.shape(0);
  NNRT_ASSIGN_OR_RETURN(
      const WindowAxes axes,
      SlidePatch(attrs(), attrs().kernel, x.Slice(2, x.rank())));
  Shape shape = x.Slice(0, 2);
  for (const WindowAxis& axis : axes) shape.Append({axis.output});
  op.output(1).shape = attrs().kind == PoolKind::kMax ? shape : Shape{0};
  return op.Yield(std::move(shape));
}

absl::Status Col2ImBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(op.CheckRank(0, 3));
  NNRT_ASSIGN_OR_RETURN(const Shape image, ShapeFromInput(op, 1));
  NNRT_ASSIGN_OR_RETURN(const Shape block, ShapeFromInput(op, 2));
  if (!image.has_rank()) return op.Yield(image);
  const Shape& x = op.shape(0);
  if (!block.IsStatic()) return op.Yield(Shape{x[0], kDynamic}.Append(image));
  NNRT_RETURN_IF_ERROR(CheckLimits(image));
  NNRT_ASSIGN_OR_RETURN(const WindowAxes axes,
                        SlidePatch(attrs(), block.dims(), image));
  Shape places;
  for (const WindowAxis& axis : axes) places.Append({axis.output});
  const int64_t cells = block.NumElements();
  if (!MayDivide(x[1], cells) || !MayEqual(x[2], places.NumElements())) {
    return op.ShapeError(0, absl::StrCat("blocks of ", cells, " cells at ",
                                         places.ToString(), " places"));
  }
  return op.Yield(Shape{x[0], DivideExtent(x[1], cells)}.Append(image));
}

}  // namespace nnrt
