// From the arguments to the values of a model's inputs.
#ifndef NNRT_TOOLS_NNRT_INPUTS_FEEDS_H_
#define NNRT_TOOLS_NNRT_INPUTS_FEEDS_H_

#include <optional>
#include <string>
#include <vector>

#include "tools/nnrt/session.h"

namespace nnrt::cli {

struct InputFile {
  std::string path;
  // Set for an embedded file or an array of a .npz file; others are read when
  // their run comes.
  Buffer bytes;
};

// What one run reads: a file per input, or none for random values.
struct Feed {
  std::vector<InputFile> files;

  // "cat.png", or "random inputs (seed 0)".
  std::string Title(const InputOptions& options) const;
};

// One Feed, or one per file if the model has a single input.
absl::StatusOr<std::vector<Feed>> PlanFeeds(const Session& session);

// A value for each input, which the model accepts.
absl::StatusOr<std::vector<Tensor>> ReadFeed(const Session& session,
                                             const Feed& feed,
                                             const InputOptions& options);

// Of the sound that the model takes or gives, if anything tells it.
std::optional<int> SampleRate(const Session& session,
                              const InputOptions& options);

std::vector<TensorView> ViewsOf(const std::vector<Tensor>& values);

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_INPUTS_FEEDS_H_
