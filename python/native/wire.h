// A look into a protobuf message that, unlike parsing it, copies no weights.
#ifndef NNRT_PYTHON_NATIVE_WIRE_H_
#define NNRT_PYTHON_NATIVE_WIRE_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/types/span.h"

namespace nnrt::python {

// The values of one field, in the list that suits its wire type.
struct FieldValues {
  std::vector<int64_t> integers;
  // Where each string or message begins and ends.
  std::vector<std::pair<int, int>> ranges;
};

// Stops at the first byte that is not protobuf.
FieldValues FindField(absl::Span<const uint8_t> message, int number);

}  // namespace nnrt::python

#endif  // NNRT_PYTHON_NATIVE_WIRE_H_
