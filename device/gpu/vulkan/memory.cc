#include "device/gpu/vulkan/memory.h"

#include <algorithm>
#include <atomic>
#include <vector>

#include "graph/buffer.h"

namespace nnrt::gpu {

namespace {

using Flags = VkMemoryPropertyFlags;
constexpr Flags kLocal = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
constexpr Flags kVisible = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT;
constexpr Flags kCoherent = kVisible | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
constexpr Flags kCached = kVisible | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;

// The best comes first.
std::vector<Flags> WishesFor(Memory::Use use, bool is_discrete) {
  if (use == Memory::Use::kDownload) {
    return {kCached | kCoherent, kCached, kCoherent};
  }
  if (use == Memory::Use::kDevice && is_discrete) return {kLocal};
  if (use == Memory::Use::kDevice) {
    return {kLocal | kCoherent, kLocal, kCoherent};
  }
  if (use == Memory::Use::kUpload && is_discrete) return {kCoherent};
  return {kLocal | kCoherent, kCoherent};
}

// Vulkan lists a type before those that have more properties.
std::optional<uint32_t> FindType(const Adapter& adapter, uint32_t allowed,
                                 Flags wish) {
  for (uint32_t type = 0; type < adapter.memory.memoryTypeCount; ++type) {
    if ((allowed >> type & 1) != 0 &&
        (adapter.memory.memoryTypes[type].propertyFlags & wish) == wish) {
      return type;
    }
  }
  return std::nullopt;
}

std::string Allocating(size_t bytes) {
  return absl::StrCat("allocate ", bytes, " bytes");
}

}  // namespace

size_t PaddedSize(size_t bytes) {
  return RoundUp(std::max<size_t>(bytes, 1), kBindingAlignment);
}

absl::StatusOr<Memory> Memory::Allocate(const Gpu& gpu, size_t bytes, Use use) {
  const Adapter& adapter = gpu.adapter();
  if (bytes > adapter.most_allocated) {
    return absl::ResourceExhaustedError(
        absl::StrCat("cannot ", Allocating(bytes), ": the GPU gives at most ",
                     adapter.most_allocated, " in one piece"));
  }
  Memory memory;
  NNRT_RETURN_IF_ERROR(memory.CreateBuffer(gpu, PaddedSize(bytes), nullptr));
  VkMemoryRequirements needs;
  vk.GetBufferMemoryRequirements(gpu.device(), memory.buffer_.get(), &needs);
  absl::Status status = absl::InternalError("the GPU has no memory that suits");
  for (const Flags wish : WishesFor(use, adapter.is_discrete())) {
    const std::optional<uint32_t> type =
        FindType(adapter, needs.memoryTypeBits, wish);
    if (!type) continue;
    status = memory.Back(gpu, needs.size, *type, nullptr);
    if (absl::IsResourceExhausted(status)) continue;
    NNRT_RETURN_IF_ERROR(status);
    if ((wish & kVisible) == 0) return memory;
    memory.is_coherent_ = (wish & kCoherent) == kCoherent;
    NNRT_RETURN_IF_ERROR(
        Check(vk.MapMemory(gpu.device(), memory.memory_.get(), 0, VK_WHOLE_SIZE,
                           0, reinterpret_cast<void**>(&memory.data_)),
              Allocating(bytes)));
    return memory;
  }
  return status;
}

absl::StatusOr<Memory> Memory::Import(const Gpu& gpu,
                                      std::shared_ptr<void> pages,
                                      size_t bytes) {
  constexpr auto kKind = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT;
  VkMemoryHostPointerPropertiesEXT allowed = {
      VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT};
  NNRT_RETURN_IF_ERROR(Check(vk.GetMemoryHostPointerPropertiesEXT(
                                 gpu.device(), kKind, pages.get(), &allowed),
                             "share memory"));
  const VkExternalMemoryBufferCreateInfo external = {
      .sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO,
      .handleTypes = kKind};
  const VkImportMemoryHostPointerInfoEXT import = {
      .sType = VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT,
      .handleType = kKind,
      .pHostPointer = pages.get()};
  Memory memory;
  memory.pages_ = std::move(pages);
  NNRT_RETURN_IF_ERROR(memory.CreateBuffer(gpu, bytes, &external));
  VkMemoryRequirements needs;
  vk.GetBufferMemoryRequirements(gpu.device(), memory.buffer_.get(), &needs);
  const std::optional<uint32_t> type = FindType(
      gpu.adapter(), allowed.memoryTypeBits & needs.memoryTypeBits, kCoherent);
  if (!type || needs.size > bytes) {
    return UnsupportedError("the GPU cannot share this memory");
  }
  NNRT_RETURN_IF_ERROR(memory.Back(gpu, bytes, *type, &import));
  return memory;
}

absl::Status Memory::Synchronize(const Gpu& gpu,
                                 PFN_vkFlushMappedMemoryRanges function) const {
  if (is_coherent_) return absl::OkStatus();
  const VkMappedMemoryRange range = {
      .sType = VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE,
      .memory = memory_.get(),
      .size = VK_WHOLE_SIZE};
  return Check(function(gpu.device(), 1, &range), "read a result");
}

absl::Status Memory::CreateBuffer(const Gpu& gpu, size_t bytes,
                                  const void* extension) {
  static std::atomic<uint64_t> serials = 0;
  NNRT_RETURN_IF_ERROR(buffer_.Create(
      gpu.device(), vk.CreateBuffer, vk.DestroyBuffer,
      VkBufferCreateInfo{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                         .pNext = extension,
                         .size = bytes,
                         .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                  VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                                  VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                  VK_BUFFER_USAGE_TRANSFER_DST_BIT},
      Allocating(bytes)));
  region_ = {buffer_.get(), ++serials, 0, bytes};
  return absl::OkStatus();
}

absl::Status Memory::Back(const Gpu& gpu, size_t bytes, uint32_t type,
                          const void* extension) {
  NNRT_RETURN_IF_ERROR(memory_.Create(
      gpu.device(), vk.AllocateMemory, vk.FreeMemory,
      VkMemoryAllocateInfo{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, extension,
                           bytes, type},
      Allocating(bytes)));
  return Check(
      vk.BindBufferMemory(gpu.device(), buffer_.get(), memory_.get(), 0),
      Allocating(bytes));
}

}  // namespace nnrt::gpu
