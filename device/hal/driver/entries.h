// For the entries of a driver that is built on the runtime's own types.
#ifndef NNRT_DEVICE_HAL_DRIVER_ENTRIES_H_
#define NNRT_DEVICE_HAL_DRIVER_ENTRIES_H_

#include <exception>
#include <new>
#include <string>

#include "device/hal/driver/graph_import.h"

namespace nnrt::driver {

inline TensorView ViewOf(const NNRT_RunTensor& tensor) {
  return {static_cast<DataType>(tensor.type),
          Shape(absl::MakeConstSpan(tensor.dims, tensor.rank)), tensor.data};
}

inline StopToken StopTokenOf(NNRT_Call& call) {
  return {[](void* context) {
            auto* const own = static_cast<NNRT_Call*>(context);
            return own->should_stop(own);
          },
          &call};
}

inline absl::StatusOr<const NNRT_RunTensor*> ClaimOutput(
    NNRT_Call& call, const NNRT_RunArgs& args, size_t index,
    const Shape& shape) {
  const NNRT_RunTensor* output =
      args.claim_output(&call, index, shape.rank(), shape.dims().data());
  if (output == nullptr) return absl::InternalError("an output has no memory");
  return output;
}

inline absl::Status WriteCache(NNRT_Call& call,
                               const NNRT_ExportCacheArgs& args,
                               const void* data, size_t size) {
  return size == 0 || args.write(&call, data, size) == OH_NN_SUCCESS
             ? absl::OkStatus()
             : absl::InternalError("the cache was not taken");
}

// Makes an entry of the table from a function that gives a status.
template <auto kBody, typename Args>
OH_NN_ReturnCode Entry(NNRT_Call* call, Args* args) try {
  const absl::Status status = kBody(call, args);
  if (status.ok()) return OH_NN_SUCCESS;
  return call->fail(call, CodeOf(status),
                    std::string(status.message()).c_str());
} catch (const std::bad_alloc&) {
  return call->fail(call, OH_NN_MEMORY_ERROR, "out of memory");
} catch (const std::exception& error) {
  return call->fail(call, OH_NN_FAILED, error.what());
}

template <typename Object>
void Release(void* object) {
  delete static_cast<Object*>(object);
}

}  // namespace nnrt::driver

#endif  // NNRT_DEVICE_HAL_DRIVER_ENTRIES_H_
