// The ways in which quantised weights are compressed.
#ifndef NNRT_FRAMEWORKS_IMPORT_MINDSPORE_PACKING_H_
#define NNRT_FRAMEWORKS_IMPORT_MINDSPORE_PACKING_H_

#include "graph/tensor.h"
#include "interfaces/flat/mindspore_generated.h"

namespace nnrt::mindspore {

// Makes the data of a static tensor dense, which may change its type. It has
// its entries already.
absl::Status Unpack(const schema::Tensor& source, Tensor& tensor);

}  // namespace nnrt::mindspore

#endif  // NNRT_FRAMEWORKS_IMPORT_MINDSPORE_PACKING_H_
