#ifndef NNRT_TOOLS_NNRT_INPUTS_IMAGE_INPUT_H_
#define NNRT_TOOLS_NNRT_INPUTS_IMAGE_INPUT_H_

#include "graph/tensor.h"
#include "tools/nnrt/io/image.h"
#include "tools/nnrt/options.h"

namespace nnrt::cli {

// Crops, resizes and normalises the image into a value for `input`, whose
// shape decides the layout and the channels.
absl::StatusOr<Tensor> ImageInput(const Image& image, const Tensor& input,
                                  ImageOptions options);

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_INPUTS_IMAGE_INPUT_H_
