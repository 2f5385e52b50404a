#ifndef NNRT_FRAMEWORKS_IMPORT_MINDSPORE_TENSORS_H_
#define NNRT_FRAMEWORKS_IMPORT_MINDSPORE_TENSORS_H_

#include "frameworks/import/flat/model.h"
#include "interfaces/flat/mindspore_generated.h"

namespace nnrt::mindspore {

// What the nodes around a tensor say of it. Any tensor may have an entry that
// is only a placeholder.
struct Role {
  bool is_input = false;
  // Whether its entries count if it is a constant, and if it is not.
  bool is_quantized_weight = false;
  bool is_quantized_result = false;
  bool is_bias = false;
  // That of its channels. It may be negative.
  int axis = 0;
};

// kUnknown for a number that nnrt has no type for.
DataType TypeOf(int64_t number);

absl::StatusOr<flat::FileTensor> Declare(const schema::Tensor& source,
                                         const Role& role);

// `bytes` are its data, if it has any.
absl::StatusOr<flat::FileTensor> WithData(const schema::Tensor& source,
                                          const Role& role, Buffer bytes);

}  // namespace nnrt::mindspore

#endif  // NNRT_FRAMEWORKS_IMPORT_MINDSPORE_TENSORS_H_
