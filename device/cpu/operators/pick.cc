#include "device/cpu/operators/pick.h"

#include <cstring>

#include "device/cpu/loops.h"

namespace nnrt::cpu {

namespace {

// With kBytes of 0, the size is known only at run time.
template <int64_t kBytes>
void Pick(const std::byte* from, const int64_t* sources, int64_t count,
          int64_t bytes, std::byte* to) {
  if (kBytes != 0) bytes = kBytes;
  for (int64_t i = 0; i < count; ++i) {
    std::memcpy(to + i * bytes, from + sources[i] * bytes, bytes);
  }
}

}  // namespace

absl::Status PickTask::operator()(const Frame& frame) const {
  const auto pick = row_bytes == 1    ? Pick<1>
                    : row_bytes == 4  ? Pick<4>
                    : row_bytes == 8  ? Pick<8>
                    : row_bytes == 12 ? Pick<12>
                                      : Pick<0>;
  ForRowsOfBlocks(frame.workers, outer, count, (row_bytes / 4 + 1) * kMoveCost,
                  [&](int64_t block, Range rows, int /*thread*/) {
                    pick(frame.Get<std::byte>(x) + block * extent * row_bytes,
                         frame.Get<int64_t>(sources) + rows.begin, rows.size(),
                         row_bytes,
                         frame.Get<std::byte>(y) +
                             (block * count + rows.begin) * row_bytes);
                  });
  return absl::OkStatus();
}

}  // namespace nnrt::cpu
