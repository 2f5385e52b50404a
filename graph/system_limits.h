// Limits that the system enforces by killing the process, checked beforehand.
#ifndef NNRT_GRAPH_SYSTEM_LIMITS_H_
#define NNRT_GRAPH_SYSTEM_LIMITS_H_

#include <cstddef>

#include "absl/status/status.h"

namespace nnrt {

// Counts the Blocks of the process, since Linux grants more memory than it has.
// Fails with kResourceExhausted past NNRT_MEMORY_LIMIT_MB or, without that, the
// memory and swap of the machine or the container.
absl::Status ClaimMemory(size_t bytes);
void ReturnMemory(size_t bytes);

// Whether a file, or shared memory, may have this size under RLIMIT_FSIZE. Sets
// errno if not.
bool MayGrowFileTo(size_t bytes);

}  // namespace nnrt

#endif  // NNRT_GRAPH_SYSTEM_LIMITS_H_
