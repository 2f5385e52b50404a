#ifndef NNRT_BENCH_CHECK_H_
#define NNRT_BENCH_CHECK_H_

#include <cstdio>
#include <cstdlib>

#include "nnrt/extensions.h"

namespace nnrt::bench {

// Ends the benchmark if a call failed.
inline void Check(OH_NN_ReturnCode code) {
  if (code == OH_NN_SUCCESS) return;
  std::fprintf(stderr, "%s\n", NNRT_GetLastError());
  std::exit(EXIT_FAILURE);
}

}  // namespace nnrt::bench

#endif  // NNRT_BENCH_CHECK_H_
