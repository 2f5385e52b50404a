#ifndef NNRT_FRAMEWORKS_RUNTIME_COMPILATION_H_
#define NNRT_FRAMEWORKS_RUNTIME_COMPILATION_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "device/hal/registry.h"
#include "frameworks/runtime/compiled_model.h"
#include "frameworks/runtime/model_source.h"

namespace nnrt {

// An OH_NNCompilation: what an app asked for and, after Build, the result.
class Compilation {
 public:
  // Nothing here is checked or read before Build.
  struct Request {
    // At most one of these three; with none, the model comes from the cache.
    std::shared_ptr<const Model> model;
    std::optional<std::string> path;
    Buffer buffer;  // Borrowed from the app.
    bool buffer_is_cache = false;

    size_t device_id = 0;
    // Takes the place of the id, and need not be listed.
    const RegisteredDevice* device = nullptr;
    std::string cache_directory;
    uint32_t cache_version = 0;
    bool float16 = false;
    int32_t performance_mode = OH_NN_PERFORMANCE_NONE;
    int32_t priority = OH_NN_PRIORITY_NONE;
    std::map<std::string, std::string> configs;

    void AddConfig(const std::string& name, absl::string_view value);
  };

  explicit Compilation(Request request) : request_(std::move(request)) {}

  // Changes have no effect on what is already compiled.
  Request& request() { return request_; }
  absl::Status CheckNotBuilt() const;

  absl::Status Build();

  // Also there if Build failed only to save the cache.
  CompiledModel::Result compiled() const;
  // The graph that was compiled, before any pass or device changed it.
  absl::StatusOr<Graph> PortableGraph() const;
  absl::StatusOr<FileImage> ExportCache() const;
  // Fails if writing to `output` would destroy the model or its weights.
  absl::Status CheckSparesSource(const std::string& output) const;

 private:
  enum class State : uint8_t { kConfiguring, kFailed, kBuilt };

  absl::Status OpenSource();
  absl::Status ReadOptions();
  absl::StatusOr<NnrtFile> LoadSource();
  absl::Status BuildFromSource();
  absl::Status BuildWithCache(const ReadLog& log);
  // Tries the device's own format for bytes that gave `failure`.
  absl::Status BuildFromVendorFormat(const absl::Status& failure);
  // After Build.
  absl::StatusOr<NnrtFile> Reload() const;
  // Hands the device whatever cache `file` has.
  absl::Status Restore(NnrtFile file);
  // Uses the device's cache in `file` if it suits this device and the options.
  absl::Status Compile(NnrtFile file);
  absl::StatusOr<NnrtFile> MakeCache(CacheStamp stamp, Graph graph) const;

  Request request_;
  State state_ = State::kConfiguring;
  // Whether the failure of this Build leaves room for another.
  bool may_retry_ = false;

  // From Build on.
  const RegisteredDevice* device_ = nullptr;
  CompileOptions options_;
  // None for a model in the device's own format.
  std::optional<ModelSource> source_;
  std::vector<FileFacts> files_;
  bool source_is_nnrt_ = false;
  std::shared_ptr<const CompiledModel> compiled_;
};

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_RUNTIME_COMPILATION_H_
