// Between ONNX's sliding windows and those of the standard operators, which run
// in NHWC between two transposes that the layout pass then cancels.
#ifndef NNRT_FRAMEWORKS_IMPORT_ONNX_WINDOWS_H_
#define NNRT_FRAMEWORKS_IMPORT_ONNX_WINDOWS_H_

#include "frameworks/import/onnx/converter.h"
#include "ops/nn/patches.h"

namespace nnrt::onnx {

// How many axes the weights in input 1 slide over: 1 to 3, even after an error.
int ReadKernelAxes(NodeReader& node);

// The strides, dilations and padding over this many axes. Every list is filled
// in, even after an error.
PatchAttrs ReadPatch(NodeReader& node, int axes);

// One axis becomes an image of height 1.
Term ToChannelsLast(const Term& x, int axes);
Term ToChannelsFirst(const Term& y, int axes);

// The entries of the last two axes.
std::vector<int64_t> InPlane(absl::Span<const int64_t> list, int64_t height);

// Copies the last two axes of a window to ConvAttrs or PoolAttrs.
template <typename Attrs>
void SetPlane(const PatchAttrs& patch, Attrs& attrs) {
  attrs.strides = InPlane(patch.strides, 1);
  attrs.dilations = InPlane(patch.dilations, 1);
  attrs.pad_mode = patch.pad_mode;
  attrs.same_lower = patch.same_lower;
  if (patch.pad_mode) return;
  const absl::Span<const int64_t> pads = patch.pads;
  const std::vector<int64_t> before = InPlane(pads.first(pads.size() / 2), 0);
  const std::vector<int64_t> after = InPlane(pads.last(pads.size() / 2), 0);
  attrs.pads = {before[0], after[0], before[1], after[1]};
}

}  // namespace nnrt::onnx

#endif  // NNRT_FRAMEWORKS_IMPORT_ONNX_WINDOWS_H_
