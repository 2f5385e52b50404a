// A look into a protobuf message that, unlike parsing it, copies no weights.
#ifndef NNRT_PYTHON_NATIVE_WIRE_H_
#define NNRT_PYTHON_NATIVE_WIRE_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "graph/file.h"

namespace nnrt::python {

// The values of one field, in the list that suits its wire type.
struct FieldValues {
  std::vector<int64_t> integers;
  // Where each string or message begins and ends.
  std::vector<std::pair<size_t, size_t>> ranges;
};

// In the message that is bytes [begin, end) of the file. Stops at the first
// byte that is not protobuf.
absl::StatusOr<FieldValues> FindField(const File& file, size_t begin,
                                      size_t end, int number);

}  // namespace nnrt::python

#endif  // NNRT_PYTHON_NATIVE_WIRE_H_
