#include "device/gpu/vulkan/uploader.h"

#include <algorithm>
#include <cstring>

#include "device/gpu/vulkan/submission.h"

namespace nnrt::gpu {

absl::Status Uploader::Write(const Memory& to, size_t offset, const void* data,
                             size_t bytes) {
  for (size_t done = 0; done < bytes; done += kChunk) {
    const size_t size = std::min(kChunk, bytes - done);
    const std::byte* from = static_cast<const std::byte*>(data) + done;
    if (to.data() != nullptr) {
      std::memcpy(to.data() + offset + done, from, size);
      continue;
    }
    if (staging_.size() < size) {
      NNRT_ASSIGN_OR_RETURN(staging_,
                            Memory::Allocate(gpu_, size, Memory::Use::kUpload));
    }
    std::memcpy(staging_.data(), from, size);
    NNRT_RETURN_IF_ERROR(CopyNow(gpu_, staging_.region(), to.region(),
                                 {{0, offset + done, size}}));
  }
  return absl::OkStatus();
}

}  // namespace nnrt::gpu
