// What every function of the C API shares: handles, argument checks, and the
// step from a status or an exception to a return code.
#ifndef NNRT_FRAMEWORKS_CAPI_BOUNDARY_H_
#define NNRT_FRAMEWORKS_CAPI_BOUNDARY_H_

#include <cstdint>
#include <cstring>
#include <memory>
#include <type_traits>
#include <utility>

#include "absl/types/span.h"
#include "graph/tensor.h"

// Returns an error that names the first of its arguments that is NULL or 0.
#define NNRT_REQUIRE(...) \
  NNRT_RETURN_IF_ERROR(::nnrt::capi::Require(#__VA_ARGS__, __VA_ARGS__))

namespace nnrt {
class Compilation;
class Executor;
class Model;
struct QuantParams;
struct SharedTensor;
struct TensorDesc;
}  // namespace nnrt

namespace nnrt::capi {

// Compilations share a model, so that the app may destroy it at any time.
using ModelRef = std::shared_ptr<Model>;

// The object behind each kind of handle.
template <typename Handle>
struct Behind;
// clang-format off
template <> struct Behind<OH_NNModel> { using Type = ModelRef; };
template <> struct Behind<OH_NNCompilation> { using Type = Compilation; };
template <> struct Behind<OH_NNExecutor> { using Type = Executor; };
template <> struct Behind<NN_QuantParam> { using Type = QuantParams; };
template <> struct Behind<NN_TensorDesc> { using Type = TensorDesc; };
template <> struct Behind<NN_Tensor> { using Type = SharedTensor; };
// clang-format on
template <typename Handle>
using Object = typename Behind<Handle>::Type;

// The API hands out writable pointers from const handles, so const is dropped.
template <typename Handle>
Object<Handle>& Unwrap(const Handle* handle) {
  return *reinterpret_cast<Object<Handle>*>(const_cast<Handle*>(handle));
}

template <typename Handle>
Handle* Wrap(Object<Handle>* object) {
  return reinterpret_cast<Handle*>(object);
}

template <typename Handle, typename... Args>
Handle* New(Args&&... args) {
  return Wrap<Handle>(new Object<Handle>(std::forward<Args>(args)...));
}

// C callers pass any int for an enum; reading such a value as one is undefined.
template <typename Enum>
int32_t RawValue(const Enum& value) {
  static_assert(sizeof value == sizeof(int32_t));
  int32_t raw = 0;
  std::memcpy(&raw, &value, sizeof raw);
  return raw;
}

// `names` has commas between the arguments.
absl::Status MissingArgument(const char* names, int position, bool is_pointer);

template <typename... Args>
absl::Status Require(const char* names, Args... args) {
  int position = 0;
  if (((args != Args() && ++position) && ...)) return absl::OkStatus();
  const bool is_pointer[] = {std::is_pointer_v<Args>...};
  return MissingArgument(names, position, is_pointer[position]);
}

// For an out-pointer that OpenHarmony wants to find cleared.
absl::Status CheckCleared(const char* name, const void* value);

// An (array, count) pair, whose pointer is NULL exactly if the count is 0.
template <typename T>
absl::StatusOr<absl::Span<const T>> ReadArray(const char* name, const T* data,
                                              size_t count) {
  if ((data == nullptr) == (count == 0)) {
    return absl::MakeConstSpan(data, count);
  }
  return InvalidError("'", name, "' has ", count,
                      " elements and its pointer is ",
                      data == nullptr ? "NULL" : "not NULL");
}

// Records and logs a failure, and gives its return code.
OH_NN_ReturnCode Report(const char* function,
                        const absl::Status& status) noexcept;
// The same for the exception that is being handled.
OH_NN_ReturnCode ReportException(const char* function) noexcept;
const char* LastError();

// Runs `body`, which returns a status.
template <typename Body>
OH_NN_ReturnCode Call(const char* function, const Body& body) noexcept {
  try {
    const absl::Status status = body();
    return status.ok() ? OH_NN_SUCCESS : Report(function, status);
  } catch (...) {
    return ReportException(function);
  }
}

// Runs `body`, which returns a pointer or a status. Any failure gives NULL.
template <typename T, typename Body>
T* Make(const char* function, const Body& body) noexcept {
  T* made = nullptr;
  Call(function, [&]() -> absl::Status {
    NNRT_ASSIGN_OR_RETURN(made, absl::StatusOr<T*>(body()));
    return absl::OkStatus();
  });
  return made;
}

// Stores `read(object)` in `*result`.
template <typename Handle, typename T, typename Read>
OH_NN_ReturnCode Get(const char* function, const Handle* handle, T* result,
                     const Read& read) {
  return Call(function, [&]() -> absl::Status {
    NNRT_REQUIRE(handle, result);
    *result = read(Unwrap(handle));
    return absl::OkStatus();
  });
}

template <typename Handle>
OH_NN_ReturnCode Destroy(const char* function, Handle** handle) {
  return Call(function, [&]() -> absl::Status {
    NNRT_REQUIRE(handle);
    NNRT_REQUIRE(*handle);
    // Cleared first: callbacks that the destructor runs may look at it.
    delete &Unwrap(std::exchange(*handle, nullptr));
    return absl::OkStatus();
  });
}

// For the Destroy functions that return nothing, where NULL is no error.
template <typename Handle>
void DestroyIfAny(const char* function, Handle** handle) {
  if (handle != nullptr && *handle != nullptr) Destroy(function, handle);
}

}  // namespace nnrt::capi

#endif  // NNRT_FRAMEWORKS_CAPI_BOUNDARY_H_
