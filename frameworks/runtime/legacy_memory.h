// The OH_NN_Memory allocations of this process. They are not kept in their
// executors, because apps bind them to other executors and read them after
// destroying the executor.
#ifndef NNRT_FRAMEWORKS_RUNTIME_LEGACY_MEMORY_H_
#define NNRT_FRAMEWORKS_RUNTIME_LEGACY_MEMORY_H_

#include <cstddef>
#include <cstdint>
#include <memory>

#include "device/hal/shared_memory.h"

namespace nnrt {

enum class Direction : uint8_t { kInput, kOutput };

// Who may free an allocation.
struct MemoryOwner {
  uint64_t executor = 0;
  Direction direction = Direction::kInput;
  size_t index = 0;

  bool operator==(const MemoryOwner& other) const = default;
};

OH_NN_Memory* RegisterLegacyMemory(SharedMemory memory,
                                   const MemoryOwner& owner);

absl::Status ReleaseLegacyMemory(const OH_NN_Memory& memory,
                                 const MemoryOwner& owner);

// Expired unless `memory` lies at the start of a live allocation, and within
// it.
std::weak_ptr<const SharedMemory> FindLegacyMemory(const OH_NN_Memory& memory);

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_RUNTIME_LEGACY_MEMORY_H_
