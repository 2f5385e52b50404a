#include "frameworks/runtime/shared_tensor.h"

#include <utility>

namespace nnrt {

namespace {

constexpr size_t kMaxAllocation = size_t{1} << 30;

absl::Status CheckFits(const TensorDesc& desc, size_t size) {
  NNRT_ASSIGN_OR_RETURN(const size_t needed, desc.ByteSize());
  if (needed <= size) return absl::OkStatus();
  return InvalidError(Name(desc.type), " ", desc.shape().ToString(), " needs ",
                      needed, " bytes, and the tensor has ", size);
}

}  // namespace

SharedTensor::Result SharedTensor::Create(const Device& device,
                                          const TensorDesc& desc, size_t size) {
  NNRT_RETURN_IF_ERROR(CheckFits(desc, size));
  const bool is_empty = size == 0 && desc.shape().NumElements() == 0;
  NNRT_ASSIGN_OR_RETURN(
      SharedMemory memory,
      is_empty ? SharedMemory::Create(0) : AllocateForApp(device, size));
  return std::make_unique<SharedTensor>(SharedTensor{desc, std::move(memory)});
}

SharedTensor::Result SharedTensor::Map(const TensorDesc& desc, int fd,
                                       size_t offset, size_t end) {
  if (end == 0 || end < offset) {
    return InvalidError("expected a size above 0 that includes the offset, ",
                        offset, ", found ", end);
  }
  NNRT_RETURN_IF_ERROR(CheckFits(desc, end - offset));
  NNRT_ASSIGN_OR_RETURN(SharedMemory memory,
                        SharedMemory::Map(fd, offset, end - offset));
  return std::make_unique<SharedTensor>(SharedTensor{desc, std::move(memory)});
}

absl::Status SharedTensor::CheckSize() const {
  return CheckFits(desc, memory.size());
}

absl::StatusOr<SharedMemory> AllocateForApp(const Device& device, size_t size) {
  if (size == 0 || size > kMaxAllocation) {
    return InvalidError("expected a size from 1 byte to 1 GiB, found ", size);
  }
  return device.Allocate(size);
}

}  // namespace nnrt
