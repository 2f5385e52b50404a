#ifndef NNRT_TOOLS_NNRT_SAVER_H_
#define NNRT_TOOLS_NNRT_SAVER_H_

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "graph/tensor.h"
#include "tools/nnrt/io/npz.h"

namespace nnrt::cli {

// Puts the results of runs where --output says: in a folder, in a .npy, .npz or
// .wav file, or on standard output.
class Saver {
 public:
  Saver(std::string target, size_t runs, std::optional<int> rate)
      : target_(std::move(target)), runs_(runs), rate_(rate) {}

  // Gives each output's file, where it has one.
  absl::StatusOr<std::vector<std::optional<std::string>>> Save(
      const NamedArrays& outputs);

 private:
  absl::Status SaveSound(const TensorView& samples) const;
  absl::Status SaveArchive(NamedArrays outputs) const;
  absl::StatusOr<std::vector<std::optional<std::string>>> SaveInFolder(
      const NamedArrays& outputs);

  std::string target_;
  size_t runs_;
  std::optional<int> rate_;
  size_t run_ = 0;
};

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_SAVER_H_
