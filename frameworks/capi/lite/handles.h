// What every function of the OH_AI API shares: handles, and the step from a
// status or an exception to an OH_AI_Status.
#ifndef NNRT_FRAMEWORKS_CAPI_LITE_HANDLES_H_
#define NNRT_FRAMEWORKS_CAPI_LITE_HANDLES_H_

#include <functional>
#include <memory>
#include <type_traits>
#include <utility>

#include "absl/functional/function_ref.h"
#include "frameworks/capi/lite_table.h"
#include "mindspore/status.h"

namespace nnrt::capi::ai {

// What is behind a handle. Apps destroy objects that they have given away and
// pass arrays that they never set, so a handle is no address but a number that
// is looked up, and never used again.
class Object {
 public:
  Object() = default;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object();

  void* handle() const { return handle_; }

  // Gives it a handle, which works for as long as it has an owner.
  static void Register(const std::shared_ptr<Object>& object);
  // Makes the app an owner, and gives the handle.
  static void* GiveToApp(std::shared_ptr<Object> object);
  // Ends that, and says whether the app was one. The caller is an owner too.
  bool TakeFromApp();
  // Null for any other number.
  static std::shared_ptr<Object> Find(const void* handle);

 private:
  void* handle_ = nullptr;
  std::shared_ptr<Object> apps_share_;
};

template <typename T>
std::shared_ptr<T> Create() {
  auto object = std::make_shared<T>();
  Object::Register(object);
  return object;
}

template <typename T>
std::shared_ptr<T> Lookup(const void* handle) {
  return std::dynamic_pointer_cast<T>(Object::Find(handle));
}

// An error for which Call gives `code`.
absl::Status Refuse(OH_AI_Status code, absl::string_view message);
absl::Status NullError(const char* name);

// Runs `body`, and records its failure for NNRT_GetLastError and the log.
OH_AI_Status Call(const char* function,
                  absl::FunctionRef<absl::Status()> body) noexcept;

// Runs `body` on a handle's object. It returns a status or nothing.
template <typename T, typename Body>
OH_AI_Status With(const char* function, const void* handle, const Body& body) {
  return Call(function, [&]() -> absl::Status {
    const std::shared_ptr<T> object = Lookup<T>(handle);
    if (object == nullptr) {
      return Refuse(OH_AI_STATUS_LITE_NULLPTR,
                    "the handle is NULL, destroyed or of another kind");
    }
    if constexpr (std::is_void_v<decltype(body(*object))>) {
      body(*object);
      return absl::OkStatus();
    } else {
      return body(*object);
    }
  });
}

// Gives what `read`, a function or a member, makes of a handle's object.
template <typename T, typename Result, typename Reader>
Result Read(const char* function, const void* handle, Result otherwise,
            const Reader& read) {
  With<T>(function, handle,
          [&](T& object) { otherwise = std::invoke(read, object); });
  return otherwise;
}

template <typename T, typename Value>
void Write(const char* function, const void* handle, Value T::*field,
           Value value) {
  With<T>(function, handle, [&](T& object) { object.*field = value; });
}

// Gives the handle of the object that `make` returns, or NULL for its status.
void* NewHandle(
    const char* function,
    absl::FunctionRef<absl::StatusOr<std::shared_ptr<Object>>()> make);

// The object goes once it has no other owner.
template <typename T>
void Release(void** handle) {
  if (handle == nullptr) return;
  if (const auto object = Lookup<T>(std::exchange(*handle, nullptr))) {
    object->TakeFromApp();
  }
}

}  // namespace nnrt::capi::ai

#endif  // NNRT_FRAMEWORKS_CAPI_LITE_HANDLES_H_
