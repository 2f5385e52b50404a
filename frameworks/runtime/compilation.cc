#include "frameworks/runtime/compilation.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_split.h"
#include "device/hal/log.h"
#include "frameworks/runtime/cache_directory.h"
#include "frameworks/runtime/devices.h"
#include "frameworks/runtime/errors.h"
#include "frameworks/runtime/fallback.h"
#include "frameworks/runtime/input_shapes.h"
#include "frameworks/runtime/model_file.h"

namespace nnrt {

namespace {

constexpr char kFedConfig[] = "fed_initializers";

// Apps pass these with or without the terminator. Others may be binary.
constexpr absl::string_view kTextConfigs[] = {
    kFallbackConfig, kInputShapesConfig, kModelNameConfig,
    kFedConfig,      kSeedConfig,        "threads"};

}  // namespace

void Compilation::Request::AddConfig(const std::string& name,
                                     absl::string_view value) {
  if (std::count(std::begin(kTextConfigs), std::end(kTextConfigs), name) != 0) {
    value = value.substr(0, value.find_last_not_of('\0') + 1);
  }
  const auto [entry, is_new] = configs.emplace(name, std::string(value));
  if (!is_new) absl::StrAppend(&entry->second, "|", value);
}

absl::Status Compilation::CheckNotBuilt() const {
  return state_ == State::kBuilt
             ? ForbiddenError("the compilation is already built")
             : absl::OkStatus();
}

absl::Status Compilation::Build() {
  const int sources = (request_.model != nullptr ? 1 : 0) +
                      (request_.path ? 1 : 0) +
                      (request_.buffer.has_value() ? 1 : 0);
  if (sources > 1) {
    return InvalidError(
        "the compilation has both a model and an imported cache");
  }
  if (state_ != State::kConfiguring) {
    return InvalidError(state_ == State::kBuilt
                            ? "the compilation is already built"
                            : "an earlier build of this compilation failed");
  }
  device_ = request_.device;
  if (device_ == nullptr) {
    NNRT_ASSIGN_OR_RETURN(device_, Devices().FindById(request_.device_id));
  }
  const ReadLog log;
  NNRT_RETURN_IF_ERROR(OrReturnCode(OpenSource(), OH_NN_FAILED));

  may_retry_ = false;
  absl::Status status = ReadOptions();
  if (status.ok() && request_.model != nullptr && !request_.model->finished()) {
    status = InvalidError("the model is not finished");
  }
  if (status.ok()) {
    status = request_.cache_directory.empty() ? BuildFromSource()
                                              : BuildWithCache(log);
    if (!status.ok()) status = BuildFromVendorFormat(status);
  }
  files_ = log.files();
  if (status.ok()) {
    state_ = State::kBuilt;
  } else if (!may_retry_ && !absl::IsResourceExhausted(status) &&
             !absl::IsUnavailable(status)) {
    state_ = State::kFailed;
  }
  return status;
}

absl::Status Compilation::OpenSource() {
  source_.reset();
  compiled_ = nullptr;
  ImportOptions options;
  if (const auto fed = request_.configs.find(kFedConfig);
      fed != request_.configs.end()) {
    options.fed_initializers = absl::StrSplit(fed->second, '|');
  }
  if (request_.model != nullptr) {
    source_.emplace(request_.model);
  } else if (request_.path) {
    NNRT_ASSIGN_OR_RETURN(File bytes, File::Open(*request_.path));
    source_is_nnrt_ = Container::Recognises(bytes);
    options.path = AbsolutePath(*request_.path);
    source_.emplace(std::move(bytes), Quoted(*request_.path), options);
  } else if (request_.buffer.has_value()) {
    if (request_.buffer_is_cache && !device_->device->capabilities().caches) {
      return UnsupportedError("the device has no cache buffers");
    }
    // Executors may outlive the app's buffer.
    NNRT_ASSIGN_OR_RETURN(Buffer bytes, Buffer::CopyOf(request_.buffer.data(),
                                                       request_.buffer.size()));
    source_.emplace(std::move(bytes), "the buffer", options);
  }
  return absl::OkStatus();
}

absl::Status Compilation::ReadOptions() {
  const Capabilities has = device_->device->capabilities();
  const auto lacks = [&](const char* feature) {
    return ForbiddenError("device ", Quoted(device_->info.short_name),
                          " has no ", feature);
  };
  if (!request_.cache_directory.empty() && !has.caches) {
    return lacks("cache");
  }
  if (request_.float16 && !has.float16) return lacks("float16 mode");
  if (request_.performance_mode != OH_NN_PERFORMANCE_NONE &&
      !has.performance_modes) {
    return lacks("performance modes");
  }
  NNRT_RETURN_IF_ERROR(CheckEnum("OH_NN_PerformanceMode",
                                 request_.performance_mode,
                                 OH_NN_PERFORMANCE_EXTREME));
  if (request_.priority != OH_NN_PRIORITY_NONE && !has.priorities) {
    return lacks("priorities");
  }
  NNRT_RETURN_IF_ERROR(
      CheckEnum("OH_NN_Priority", request_.priority, OH_NN_PRIORITY_HIGH));
  options_ = {request_.float16,
              static_cast<OH_NN_PerformanceMode>(request_.performance_mode),
              static_cast<OH_NN_Priority>(request_.priority), request_.configs};
  AddDefaultFallback(options_);
  return absl::OkStatus();
}

absl::StatusOr<NnrtFile> Compilation::LoadSource() {
  if (!source_) {
    return InvalidError("the compilation has no model and no cache");
  }
  absl::StatusOr<NnrtFile> file = source_->Load();
  may_retry_ = !file.ok();
  return OrReturnCode(std::move(file), OH_NN_FAILED);
}

absl::Status Compilation::BuildFromSource() {
  NNRT_ASSIGN_OR_RETURN(NnrtFile file, LoadSource());
  return Compile(std::move(file));
}

absl::Status Compilation::BuildFromVendorFormat(const absl::Status& failure) {
  if (!source_ || request_.buffer_is_cache ||
      !device_->device->capabilities().offline_models) {
    return failure;
  }
  const Buffer blob = source_->ForeignBytes();
  if (!blob.has_value()) return failure;
  CompiledModel::Result loaded =
      CompiledModel::Load(blob, device_->device, options_);
  if (!loaded.ok()) {
    return InContext(absl::StrCat(failure.message(), "; nor can device ",
                                  Quoted(device_->info.short_name)),
                     OrReturnCode(loaded.status(), OH_NN_FAILED));
  }
  compiled_ = *std::move(loaded);
  source_.reset();
  return absl::OkStatus();
}

absl::Status Compilation::BuildWithCache(const ReadLog& log) {
  const CacheDirectory directory(request_.cache_directory, options_);
  CacheStamp stamp = {.device = device_->info.name,
                      .version = request_.cache_version,
                      .options_digest = OptionsDigest(options_)};
  if (source_) {
    NNRT_ASSIGN_OR_RETURN(stamp.model_digest, source_->ContentDigest());
  }
  const Audience audience = Audience::Of(log.files());
  absl::StatusOr<CacheDirectory::Entry> entry = directory.Find(stamp);
  if (!entry.ok() && !absl::IsNotFound(entry.status())) return entry.status();
  if (!source_) {
    if (!entry.ok()) {
      return InvalidError("the compilation has no model, and ",
                          entry.status().message());
    }
    source_ = entry->source;
    return Compile(std::move(entry->file));
  }

  absl::Status restored =
      entry.ok() ? Restore(std::move(entry->file)) : entry.status();
  if (restored.ok()) {
    Log(NNRT_LOG_INFO, "restored the model from its cache");
    source_ = entry->source;
    return restored;
  }
  Log(NNRT_LOG_INFO, "compiling the model: ", restored.message());
  NNRT_ASSIGN_OR_RETURN(const NnrtFile file, LoadSource());
  if (request_.path) {
    // Or the cache would hold one model under the digest of another.
    NNRT_ASSIGN_OR_RETURN(const std::string digest, source_->ContentDigest());
    if (digest != stamp.model_digest) {
      may_retry_ = true;
      return OrReturnCode(ChangedError(*request_.path), OH_NN_FAILED);
    }
  }
  NNRT_RETURN_IF_ERROR(Compile(file));
  NNRT_ASSIGN_OR_RETURN(const NnrtFile cache,
                        MakeCache(std::move(stamp), *file.graph));
  return directory.Store(cache, audience);
}

absl::Status Compilation::Restore(NnrtFile file) {
  NNRT_ASSIGN_OR_RETURN(
      compiled_, CompiledModel::Compile(*std::move(file.graph), device_->device,
                                        options_, file.device_cache));
  return absl::OkStatus();
}

absl::Status Compilation::Compile(NnrtFile file) {
  if (file.stamp && file.stamp->device == device_->info.name &&
      file.stamp->options_digest == OptionsDigest(options_)) {
    absl::Status restored = Restore(file);
    if (restored.ok()) return restored;
    Log(NNRT_LOG_WARNING,
        "compiling the cached graph again: ", restored.message());
  }
  return OrReturnCode(Restore({.graph = std::move(file.graph)}), OH_NN_FAILED);
}

absl::StatusOr<NnrtFile> Compilation::MakeCache(CacheStamp stamp,
                                                Graph graph) const {
  NNRT_RETURN_IF_ERROR(PinInputShapes(options_, graph));
  NNRT_ASSIGN_OR_RETURN(Buffer device_cache,
                        OrReturnCode(compiled_->prepared().ExportCache(),
                                     OH_NN_SAVE_CACHE_EXCEPTION));
  return NnrtFile{std::move(graph), std::move(stamp), std::move(device_cache)};
}

CompiledModel::Result Compilation::compiled() const {
  if (compiled_ == nullptr) {
    return ForbiddenError("the compilation is not built");
  }
  return compiled_;
}

absl::StatusOr<NnrtFile> Compilation::Reload() const {
  if (source_) return OrReturnCode(source_->Reload(), OH_NN_FAILED);
  return UnsupportedError("the model is in its device's own format");
}

absl::StatusOr<Graph> Compilation::PortableGraph() const {
  NNRT_RETURN_IF_ERROR(compiled().status());
  NNRT_ASSIGN_OR_RETURN(NnrtFile file, Reload());
  NNRT_RETURN_IF_ERROR(PinInputShapes(options_, *file.graph));
  return *std::move(file.graph);
}

absl::Status Compilation::CheckSparesSource(const std::string& output) const {
  // What is saved over a .nnrt file is the same model again.
  return source_is_nnrt_ ? absl::OkStatus() : CheckSpares(output, files_);
}

absl::StatusOr<FileImage> Compilation::ExportCache() const {
  NNRT_RETURN_IF_ERROR(
      OrReturnCode(compiled().status(), OH_NN_INVALID_PARAMETER));
  if (!compiled_->device().capabilities().caches) {
    return UnsupportedError("the device has no cache buffers");
  }
  NNRT_ASSIGN_OR_RETURN(NnrtFile file, Reload());
  NNRT_ASSIGN_OR_RETURN(const NnrtFile cache,
                        MakeCache({.device = device_->info.name,
                                   .options_digest = OptionsDigest(options_)},
                                  *std::move(file.graph)));
  return Encode(cache);
}

}  // namespace nnrt
