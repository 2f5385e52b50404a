#ifndef NNRT_GRAPH_SANITIZER_H_
#define NNRT_GRAPH_SANITIZER_H_

#include "absl/base/config.h"

namespace nnrt {

// ASan sees an overrun only where an allocation ends, so under it every tensor
// has one to itself, of its exact size.
#ifdef ABSL_HAVE_ADDRESS_SANITIZER
inline constexpr bool kAllocateApart = true;
#else
inline constexpr bool kAllocateApart = false;
#endif

}  // namespace nnrt

#endif  // NNRT_GRAPH_SANITIZER_H_
