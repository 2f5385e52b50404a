#ifndef NNRT_FRAMEWORKS_RUNTIME_MODEL_SOURCE_H_
#define NNRT_FRAMEWORKS_RUNTIME_MODEL_SOURCE_H_

#include <memory>
#include <string>
#include <utility>

#include "frameworks/import/import.h"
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
  ModelSource(File bytes, std::string label, ImportOptions options = {})
      : bytes_(std::move(bytes)),
        label_(std::move(label)),
        options_(std::move(options)) {}

  // Later imports take these shapes for the inputs.
  void Resize(absl::Span<const Shape> shapes) {
    options_.input_shapes.assign(shapes.begin(), shapes.end());
  }

  // The result has a graph.
  absl::StatusOr<NnrtFile> Load();
  // Load again. It fails rather than give another model than Load did.
  absl::StatusOr<NnrtFile> Reload() const;

  // The bytes, unless they are a model that nnrt reads or a damaged .nnrt file.
  Buffer ForeignBytes();

  // Changes whenever the graph or a weight does.
  absl::StatusOr<std::string> ContentDigest() const;

 private:
  absl::StatusOr<NnrtFile> Parse() const;

  std::shared_ptr<const Model> model_;
  File bytes_;
  std::string label_;
  ImportOptions options_;
  // Of what Load read from disk. A file's time may not show a change.
  uint64_t hash_ = 0;
};

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_RUNTIME_MODEL_SOURCE_H_
