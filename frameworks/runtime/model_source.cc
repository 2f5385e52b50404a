#include "frameworks/runtime/model_source.h"

#include "frameworks/runtime/digest.h"
#include "frameworks/runtime/model_file.h"

namespace nnrt {

absl::StatusOr<NnrtFile> ModelSource::Load() const {
  if (model_ != nullptr) return NnrtFile{.graph = model_->graph()};
  absl::StatusOr<NnrtFile> file = LoadModelOrCache(bytes_);
  if (!file.ok()) return InContext("cannot load " + label_, file.status());
  return file;
}

absl::StatusOr<std::string> ModelSource::ContentDigest() const {
  // This spares a cached build the import. It holds as long as a model file
  // refers to no other file.
  if (model_ == nullptr) return Digest({bytes_});
  NNRT_ASSIGN_OR_RETURN(const FileImage image,
                        Encode({.graph = model_->graph()}));
  return Digest({image.pieces.back()});  // The checksum of all the rest.
}

}  // namespace nnrt
