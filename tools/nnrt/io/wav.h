#ifndef NNRT_TOOLS_NNRT_IO_WAV_H_
#define NNRT_TOOLS_NNRT_IO_WAV_H_

#include <string>
#include <vector>

#include "graph/status.h"

namespace nnrt::cli {

inline constexpr int kLowestRate = 1000;
inline constexpr int kHighestRate = 768000;

// One channel, from -1 to 1.
struct Sound {
  std::vector<float> samples;
  int rate = 0;
};

// The channels are averaged.
absl::StatusOr<Sound> DecodeWav(absl::string_view bytes);
// With 16 bits a sample; louder ones are clipped.
absl::StatusOr<std::string> EncodeWav(const Sound& sound);

absl::StatusOr<Sound> Resample(Sound sound, int rate);

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_IO_WAV_H_
