#ifndef NNRT_FRAMEWORKS_RUNTIME_SHARED_TENSOR_H_
#define NNRT_FRAMEWORKS_RUNTIME_SHARED_TENSOR_H_

#include <cstddef>
#include <memory>

#include "device/hal/device.h"
#include "frameworks/runtime/tensor_desc.h"

namespace nnrt {

// An NN_Tensor.
struct SharedTensor {
  using Result = absl::StatusOr<std::unique_ptr<SharedTensor>>;

  static Result Create(const Device& device, const TensorDesc& desc,
                       size_t size);
  // The elements are in bytes [offset, end) of `fd`.
  static Result Map(const TensorDesc& desc, int fd, size_t offset, size_t end);

  // Whether the memory holds what the descriptor, which apps may change, says.
  absl::Status CheckSize() const;

  TensorDesc desc;
  SharedMemory memory;
};

// Device::Allocate within the API's limits, 1 byte to 1 GiB.
absl::StatusOr<SharedMemory> AllocateForApp(const Device& device, size_t size);

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_RUNTIME_SHARED_TENSOR_H_
