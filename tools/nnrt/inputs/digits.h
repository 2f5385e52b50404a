// The built-in digit classifier.
#ifndef NNRT_TOOLS_NNRT_INPUTS_DIGITS_H_
#define NNRT_TOOLS_NNRT_INPUTS_DIGITS_H_

#include "absl/types/span.h"
#include "graph/tensor.h"
#include "tools/nnrt/io/image.h"

namespace nnrt::cli {

struct EmbeddedFile {
  const char* name;
  absl::string_view bytes;
};

// Defined in a file that the build makes from models/digits.
absl::Span<const EmbeddedFile> DigitModelFiles();
absl::Span<const EmbeddedFile> DigitSampleFiles();

// The classifier's input for a picture of one digit, of any size, in any ink.
absl::StatusOr<Tensor> DigitInput(const Image& image);

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_INPUTS_DIGITS_H_
