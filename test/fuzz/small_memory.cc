#include "test/fuzz/small_memory.h"

#include <atomic>
#include <cstdlib>
#include <new>

namespace nnrt::fuzz {

namespace {

std::atomic<bool> limited = false;

void* Checked(void* data) {
  return data != nullptr ? data : throw std::bad_alloc();
}

bool Allowed(size_t size) {
  return size <= SmallMemory::kMostBytes || !limited;
}

}  // namespace

SmallMemory::SmallMemory() { limited = true; }
SmallMemory::~SmallMemory() { limited = false; }

}  // namespace nnrt::fuzz

// The library's other forms lead to these, and its `delete` to free.
// NOLINTBEGIN(misc-new-delete-overloads)
void* operator new(size_t size) {
  return nnrt::fuzz::Checked(nnrt::fuzz::Allowed(size) ? std::malloc(size)
                                                       : nullptr);
}
void* operator new(size_t size, std::align_val_t alignment) {
  void* data = nullptr;
  const bool made =
      nnrt::fuzz::Allowed(size) &&
      posix_memalign(&data, static_cast<size_t>(alignment), size) == 0;
  return nnrt::fuzz::Checked(made ? data : nullptr);
}
// NOLINTEND(misc-new-delete-overloads)
