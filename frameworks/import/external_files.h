// Weights that a model keeps in files beside its own.
#ifndef NNRT_FRAMEWORKS_IMPORT_EXTERNAL_FILES_H_
#define NNRT_FRAMEWORKS_IMPORT_EXTERNAL_FILES_H_

#include <functional>
#include <map>
#include <string>
#include <tuple>
#include <utility>

#include "graph/file.h"

namespace nnrt {

class ExternalFiles {
 public:
  // The path is absolute, or empty for a model that is no file and so has none.
  explicit ExternalFiles(std::string model_path)
      : model_path_(std::move(model_path)) {}

  // The file lies in the model's folder: the one in its path, or the one that
  // links lead from there to.
  absl::StatusOr<File> Open(const std::string& location);
  absl::StatusOr<Buffer> Read(const std::string& location, size_t offset,
                              size_t size);

  // Gives the same bytes again. If Read gave them, it does not hold on to them.
  std::function<absl::StatusOr<Buffer>()> Rereader(const Buffer& bytes) const;

  bool HasOpened(const std::string& location) const {
    return opened_.contains(location);
  }

 private:
  absl::Status CheckInside(const std::string& location,
                           const std::string& path) const;

  std::string model_path_;
  // By location. A model may have more files than a process may hold open, so
  // only the last stays so.
  std::map<std::string, FileFacts> opened_;
  std::string last_location_;
  File last_;
  // By location, offset and size.
  std::map<std::tuple<std::string, size_t, size_t>, Buffer> read_;
};

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_IMPORT_EXTERNAL_FILES_H_
