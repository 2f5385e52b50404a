#ifndef NNRT_TEST_FUZZ_SMALL_MEMORY_H_
#define NNRT_TEST_FUZZ_SMALL_MEMORY_H_

#include <cstddef>

namespace nnrt::fuzz {

// While one lives, a larger allocation fails on any thread, as on a small
// device. That keeps inputs quick, and tries the paths that report it.
class SmallMemory {
 public:
  static constexpr size_t kMostBytes = size_t{1} << 20;

  SmallMemory();
  SmallMemory(const SmallMemory&) = delete;
  ~SmallMemory();
};

}  // namespace nnrt::fuzz

#endif  // NNRT_TEST_FUZZ_SMALL_MEMORY_H_
