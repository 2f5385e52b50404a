#include "test/unittest/frameworks/capi/allocations.h"

#include <algorithm>
#include <cstdlib>
#include <new>

namespace nnrt {
namespace {

thread_local int64_t allocation_count = 0;
thread_local int64_t failing_allocation = -1;

void* Allocate(size_t size, size_t alignment) {
  void* data = nullptr;
  if (allocation_count++ == failing_allocation ||
      posix_memalign(&data, alignment, std::max<size_t>(size, 1)) != 0) {
    throw std::bad_alloc();
  }
  return data;
}

}  // namespace

int64_t AllocationCount() { return allocation_count; }

void FailAllocationAfter(int64_t count) {
  failing_allocation = count < 0 ? -1 : allocation_count + count;
}

}  // namespace nnrt

// The library's other forms lead to these.
void* operator new(size_t size) {
  return nnrt::Allocate(size, __STDCPP_DEFAULT_NEW_ALIGNMENT__);
}
void* operator new(size_t size, std::align_val_t alignment) {
  return nnrt::Allocate(size, static_cast<size_t>(alignment));
}
void operator delete(void* data) noexcept { std::free(data); }
void operator delete(void* data, size_t /*size*/) noexcept { std::free(data); }
void operator delete(void* data, std::align_val_t /*alignment*/) noexcept {
  std::free(data);
}
