#include "frameworks/runtime/legacy_memory.h"

#include <map>
#include <mutex>
#include <utility>

#include "device/hal/fork_safe_mutex.h"

namespace nnrt {

namespace {

struct Allocation {
  OH_NN_Memory handle;
  MemoryOwner owner;
  std::shared_ptr<const SharedMemory> memory;
};

struct Table {
  ForkSafeMutex mutex;
  std::map<const void*, Allocation> by_data;
};

Table& Allocations() {
  static auto* const table = new Table;
  return *table;
}

}  // namespace

OH_NN_Memory* RegisterLegacyMemory(SharedMemory memory,
                                   const MemoryOwner& owner) {
  const OH_NN_Memory handle = {memory.data(), memory.size()};
  Allocation allocation = {handle, owner,
                           std::make_shared<SharedMemory>(std::move(memory))};
  Table& table = Allocations();
  const std::lock_guard lock(table.mutex);
  return &table.by_data.emplace(handle.data, std::move(allocation))
              .first->second.handle;
}

absl::Status ReleaseLegacyMemory(const OH_NN_Memory& memory,
                                 const MemoryOwner& owner) {
  Table& table = Allocations();
  // Freeing it takes another lock, so that waits until this one is given up.
  decltype(table.by_data)::node_type removed;
  const std::lock_guard lock(table.mutex);
  const auto found = table.by_data.find(memory.data);
  if (found == table.by_data.end() || found->second.owner != owner) {
    return InvalidError(
        "this executor did not allocate the memory for this index and "
        "direction");
  }
  removed = table.by_data.extract(found);
  return absl::OkStatus();
}

std::weak_ptr<const SharedMemory> FindLegacyMemory(const OH_NN_Memory& memory) {
  Table& table = Allocations();
  const std::lock_guard lock(table.mutex);
  const auto found = table.by_data.find(memory.data);
  if (found == table.by_data.end() ||
      memory.length > found->second.handle.length) {
    return {};
  }
  return found->second.memory;
}

}  // namespace nnrt
