#ifndef NNRT_FRAMEWORKS_RUNTIME_MODEL_SOURCE_H_
#define NNRT_FRAMEWORKS_RUNTIME_MODEL_SOURCE_H_

#include <memory>
#include <string>
#include <utility>

#include "frameworks/runtime/model.h"
#include "frameworks/runtime/nnrt_format.h"

namespace nnrt {

// Where a compilation gets its graph. A file is parsed each time that it is
// needed, so that no unpacked weights stay behind the build.
class ModelSource {
 public:
  explicit ModelSource(std::shared_ptr<const Model> model)
      : model_(std::move(model)) {}
  // `label` is what errors call the bytes.
  // `folder` is as for LoadModelOrCache.
  ModelSource(Buffer bytes, std::string label, std::string folder = "")
      : bytes_(std::move(bytes)),
        label_(std::move(label)),
        folder_(std::move(folder)) {}

  // The result has a graph.
  absl::StatusOr<NnrtFile> Load() const;

  // The bytes, unless they are a model that nnrt reads or a damaged .nnrt file.
  Buffer ForeignBytes() const;

  // Changes whenever the graph or a weight does.
  absl::StatusOr<std::string> ContentDigest() const;

 private:
  std::shared_ptr<const Model> model_;
  Buffer bytes_;
  std::string label_;
  std::string folder_;
};

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_RUNTIME_MODEL_SOURCE_H_
