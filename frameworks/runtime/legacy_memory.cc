#include "frameworks/runtime/legacy_memory.h"

#include <map>
#include <mutex>
#include <utility>

namespace nnrt {

namespace {

struct Allocation {
  OH_NN_Memory handle;
  MemoryOwner owner;
  std::shared_ptr<const SharedMemory> memory;
};

struct Table {
  std::mutex mutex;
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
  const std::lock_guard lock(table.mutex);
  const auto found = table.by_data.find(memory.data);
  if (found == table.by_data.end() || found->second.owner != owner) {
    return InvalidError(
        "this executor did not allocate the memory for this index and "
        "direction");
  }
  table.by_data.erase(found);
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
