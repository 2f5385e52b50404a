#include "frameworks/capi/boundary.h"
#include "frameworks/runtime/compilation.h"
#include "frameworks/runtime/errors.h"
#include "neural_network_runtime/neural_network_core.h"

namespace nnrt::capi {

namespace {

using Request = Compilation::Request;
using Made = absl::StatusOr<OH_NNCompilation*>;

template <typename T>
OH_NN_ReturnCode Set(const char* function, OH_NNCompilation* compilation,
                     T Request::*field, T value) {
  return Call(function, [&]() -> absl::Status {
    NNRT_REQUIRE(compilation);
    NNRT_RETURN_IF_ERROR(Unwrap(compilation).CheckNotBuilt());
    Unwrap(compilation).request().*field = value;
    return absl::OkStatus();
  });
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

OH_NNCompilation* OH_NNCompilation_Construct(const OH_NNModel* model) {
  return Make<OH_NNCompilation>(__func__, [&]() -> Made {
    NNRT_REQUIRE(model);
    return New<OH_NNCompilation>(Request{.model = Unwrap(model)});
  });
}

OH_NNCompilation* OH_NNCompilation_ConstructWithOfflineModelFile(
    const char* path) {
  return Make<OH_NNCompilation>(__func__, [&]() -> Made {
    NNRT_REQUIRE(path);
    return New<OH_NNCompilation>(Request{.path = path});
  });
}

OH_NNCompilation* OH_NNCompilation_ConstructWithOfflineModelBuffer(
    const void* buffer, size_t size) {
  return Make<OH_NNCompilation>(__func__, [&]() -> Made {
    NNRT_REQUIRE(buffer, size);
    return New<OH_NNCompilation>(Request{.buffer = {nullptr, buffer, size}});
  });
}

OH_NNCompilation* OH_NNCompilation_ConstructForCache() {
  return Make<OH_NNCompilation>(
      __func__, [] { return New<OH_NNCompilation>(Request()); });
}

OH_NN_ReturnCode OH_NNCompilation_ExportCacheToBuffer(
    OH_NNCompilation* compilation, const void* buffer, size_t length,
    size_t* size) {
  return Call(__func__, [&]() -> absl::Status {
    NNRT_REQUIRE(compilation, buffer, length, size);
    NNRT_ASSIGN_OR_RETURN(const FileImage image,
                          Unwrap(compilation).ExportCache());
    *size = image.size();
    if (length < *size) {
      return InvalidError("the cache needs ", *size,
                          " bytes, and the buffer has ", length);
    }
    image.CopyTo(const_cast<void*>(buffer));
    return absl::OkStatus();
  });
}

OH_NN_ReturnCode OH_NNCompilation_ImportCacheFromBuffer(
    OH_NNCompilation* compilation, const void* buffer, size_t size) {
  return Call(__func__, [&]() -> absl::Status {
    NNRT_REQUIRE(compilation, buffer, size);
    Request& request = Unwrap(compilation).request();
    request.buffer = {nullptr, buffer, size};
    request.buffer_is_cache = true;
    return absl::OkStatus();
  });
}

OH_NN_ReturnCode OH_NNCompilation_AddExtensionConfig(
    OH_NNCompilation* compilation, const char* name, const void* value,
    const size_t size) {
  return Call(__func__, [&]() -> absl::Status {
    NNRT_REQUIRE(compilation, name, value, size);
    if (*name == '\0') return InvalidError("'name' is empty");
    Unwrap(compilation)
        .request()
        .AddConfig(name, {static_cast<const char*>(value), size});
    return absl::OkStatus();
  });
}

OH_NN_ReturnCode OH_NNCompilation_SetDevice(OH_NNCompilation* compilation,
                                            size_t device_id) {
  return Set(__func__, compilation, &Request::device_id, device_id);
}

OH_NN_ReturnCode OH_NNCompilation_SetCache(OH_NNCompilation* compilation,
                                           const char* path, uint32_t version) {
  return Call(__func__, [&]() -> absl::Status {
    NNRT_REQUIRE(compilation, path);
    NNRT_RETURN_IF_ERROR(Unwrap(compilation).CheckNotBuilt());
    Request& request = Unwrap(compilation).request();
    request.cache_directory = path;
    request.cache_version = version;
    return absl::OkStatus();
  });
}

OH_NN_ReturnCode OH_NNCompilation_SetPerformanceMode(
    OH_NNCompilation* compilation, OH_NN_PerformanceMode mode) {
  return Set(__func__, compilation, &Request::performance_mode, RawValue(mode));
}

OH_NN_ReturnCode OH_NNCompilation_SetPriority(OH_NNCompilation* compilation,
                                              OH_NN_Priority priority) {
  return Set(__func__, compilation, &Request::priority, RawValue(priority));
}

OH_NN_ReturnCode OH_NNCompilation_EnableFloat16(OH_NNCompilation* compilation,
                                                bool enable) {
  return Set(__func__, compilation, &Request::float16, enable);
}

OH_NN_ReturnCode OH_NNCompilation_Build(OH_NNCompilation* compilation) {
  return Call(__func__, [&]() -> absl::Status {
    NNRT_REQUIRE(compilation);
    return Unwrap(compilation).Build();
  });
}

void OH_NNCompilation_Destroy(OH_NNCompilation** compilation) {
  DestroyIfAny(__func__, compilation);
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace nnrt::capi
