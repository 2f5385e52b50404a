// The code of the runtime library's functions. Each has its public name less
// the OH_NN prefix.
#ifndef NNRT_FRAMEWORKS_CAPI_RUNTIME_API_H_
#define NNRT_FRAMEWORKS_CAPI_RUNTIME_API_H_

#include "frameworks/capi/runtime_table.h"
#include "graph/tensor.h"

namespace nnrt::capi {

#define NNRT_DECLARE(result, name, params, args) result name params;
NNRT_RUNTIME_FUNCTIONS(NNRT_DECLARE)
#undef NNRT_DECLARE

// Checks all of an OH_NN_Tensor but the values of its dimensions.
absl::StatusOr<Tensor> ReadLegacyTensor(const OH_NN_Tensor& tensor);

}  // namespace nnrt::capi

#endif  // NNRT_FRAMEWORKS_CAPI_RUNTIME_API_H_
