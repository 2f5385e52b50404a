#include "frameworks/runtime/model_source.h"

#include <vector>

#include "frameworks/onnx/importer.h"
#include "frameworks/runtime/digest.h"
#include "frameworks/runtime/model_file.h"

namespace nnrt {

absl::StatusOr<NnrtFile> ModelSource::Load() const {
  if (model_ != nullptr) return NnrtFile{.graph = model_->graph()};
  absl::StatusOr<NnrtFile> file = LoadModelOrCache(bytes_, folder_);
  if (!file.ok()) return InContext("cannot load " + label_, file.status());
  return file;
}

Buffer ModelSource::ForeignBytes() const {
  if (bytes_.size() == 0 || Container::Recognises(bytes_)) return {};
  const absl::Status status = Load().status();
  return status.ok() || absl::IsResourceExhausted(status) ? Buffer() : bytes_;
}

absl::StatusOr<std::string> ModelSource::ContentDigest() const {
  if (model_ == nullptr) {
    // This spares a cached build the import.
    absl::StatusOr<std::vector<Buffer>> files =
        onnx::MapExternalData(bytes_, folder_);
    if (!files.ok()) return InContext("cannot load " + label_, files.status());
    files->push_back(bytes_);
    return Digest(*files);
  }
  NNRT_ASSIGN_OR_RETURN(const FileImage image,
                        Encode({.graph = model_->graph()}));
  return Digest({image.pieces.back()});  // The checksum of all the rest.
}

}  // namespace nnrt
