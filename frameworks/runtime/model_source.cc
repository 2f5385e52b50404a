#include "frameworks/runtime/model_source.h"

#include "frameworks/import/import.h"
#include "frameworks/runtime/digest.h"
#include "frameworks/runtime/model_file.h"

namespace nnrt {

absl::StatusOr<NnrtFile> ModelSource::Parse() const {
  if (model_ != nullptr) return NnrtFile{.graph = model_->graph()};
  absl::StatusOr<NnrtFile> file = LoadModelOrCache(bytes_, options_);
  if (!file.ok()) return InContext("cannot load " + label_, file.status());
  return file;
}

absl::StatusOr<NnrtFile> ModelSource::Load() {
  const ReadLog log(ReadLog::kContents);
  absl::StatusOr<NnrtFile> file = Parse();
  hash_ = log.hash();
  return file;
}

absl::StatusOr<NnrtFile> ModelSource::Reload() const {
  const ReadLog log(ReadLog::kContents);
  NNRT_ASSIGN_OR_RETURN(NnrtFile file, Parse());
  if (log.hash() != hash_) return ChangedError(options_.path);
  return file;
}

Buffer ModelSource::ForeignBytes() {
  if (bytes_.size() == 0 || Container::Recognises(bytes_)) return {};
  const absl::Status status = Load().status();
  if (status.ok() || absl::IsResourceExhausted(status)) return {};
  return bytes_.Read(0, bytes_.size()).value_or(Buffer());
}

absl::StatusOr<std::string> ModelSource::ContentDigest() const {
  if (model_ == nullptr) {
    // This spares a cached build the import.
    absl::StatusOr<std::string> digest = DigestOfScan([&](PieceVisitor visit) {
      return ScanImport(bytes_, options_.path, visit);
    });
    if (digest.ok()) return digest;
    return InContext("cannot load " + label_, digest.status());
  }
  NNRT_ASSIGN_OR_RETURN(const FileImage image,
                        Encode({.graph = model_->graph()}));
  return Digest({image.pieces.back()});  // The checksum of all the rest.
}

}  // namespace nnrt
