#ifndef NNRT_FRAMEWORKS_IMPORT_TFLITE_TENSORS_H_
#define NNRT_FRAMEWORKS_IMPORT_TFLITE_TENSORS_H_

#include "frameworks/import/flat/model.h"
#include "interfaces/flat/tflite_generated.h"

namespace nnrt::tflite {

absl::StatusOr<flat::FileTensor> Describe(const schema::Tensor& source);

// `bytes` are those of its buffer, if it has any. What is packed or sparse
// becomes dense, and a variable is zeros.
absl::StatusOr<flat::FileTensor> WithData(const schema::Tensor& source,
                                          Buffer bytes);

}  // namespace nnrt::tflite

#endif  // NNRT_FRAMEWORKS_IMPORT_TFLITE_TENSORS_H_
