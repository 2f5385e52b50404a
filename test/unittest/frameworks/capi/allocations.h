// Watches operator new, which this program replaces, on the calling thread.
#ifndef NNRT_TEST_UNITTEST_FRAMEWORKS_CAPI_ALLOCATIONS_H_
#define NNRT_TEST_UNITTEST_FRAMEWORKS_CAPI_ALLOCATIONS_H_

#include <cstdint>

namespace nnrt {

int64_t AllocationCount();

// Makes the allocation after the next `count` fail, once. -1 calls that off.
void FailAllocationAfter(int64_t count);

}  // namespace nnrt

#endif  // NNRT_TEST_UNITTEST_FRAMEWORKS_CAPI_ALLOCATIONS_H_
