#include "frameworks/capi/boundary.h"
#include "frameworks/runtime/executor.h"
#include "nnrt/extensions.h"

namespace nnrt::capi {

#pragma GCC visibility push(default)
extern "C" {

OH_NN_ReturnCode NNRT_KeepState(OH_NNExecutor* executor, size_t input,
                                size_t output, const NN_Tensor* first) {
  return Call(__func__, [&]() -> absl::Status {
    NNRT_REQUIRE(executor, first);
    return Unwrap(executor).KeepState(input, output, Unwrap(first));
  });
}

OH_NN_ReturnCode NNRT_ResetStates(OH_NNExecutor* executor) {
  return Call(__func__, [&]() -> absl::Status {
    NNRT_REQUIRE(executor);
    return Unwrap(executor).ChangeStates(
        [](States& states) { return states.Reset(); });
  });
}

OH_NN_ReturnCode NNRT_CutState(OH_NNExecutor* executor, size_t input,
                               size_t axis, size_t length) {
  return Call(__func__, [&]() -> absl::Status {
    NNRT_REQUIRE(executor);
    return Unwrap(executor).ChangeStates([&](States& states) {
      return states.Cut(input, static_cast<int64_t>(axis),
                        static_cast<int64_t>(length));
    });
  });
}

NN_Tensor* NNRT_CopyState(OH_NNExecutor* executor, size_t input) {
  return Make<NN_Tensor>(__func__, [&]() -> absl::StatusOr<NN_Tensor*> {
    NNRT_REQUIRE(executor);
    NNRT_ASSIGN_OR_RETURN(auto copy, Unwrap(executor).CopyState(input));
    return Wrap<NN_Tensor>(copy.release());
  });
}

OH_NN_ReturnCode NNRT_SetState(OH_NNExecutor* executor, size_t input,
                               const NN_Tensor* value) {
  return Call(__func__, [&]() -> absl::Status {
    NNRT_REQUIRE(executor, value);
    return Unwrap(executor).SetState(input, Unwrap(value));
  });
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace nnrt::capi
