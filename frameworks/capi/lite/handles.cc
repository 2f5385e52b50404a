#include "frameworks/capi/lite/handles.h"

#include <pthread.h>

#include <cstdint>
#include <map>
#include <mutex>

#include "absl/strings/cord.h"
#include "absl/strings/numbers.h"

namespace nnrt::capi::ai {

namespace {

constexpr char kCodePayload[] = "nnrt/OH_AI_Status";

struct Directory {
  std::mutex mutex;
  std::map<const void*, std::weak_ptr<Object>> objects;
  // Unlike the small numbers and addresses that stale memory holds.
  uintptr_t last = UINTPTR_MAX / 3;
};

Directory& TheDirectory() {
  // Never destroyed: apps call the API from their own static destructors.
  static Directory* const kDirectory = [] {
    auto* directory = new Directory;
    const auto unlock = [] { TheDirectory().mutex.unlock(); };
    pthread_atfork([] { TheDirectory().mutex.lock(); }, unlock, unlock);
    return directory;
  }();
  return *kDirectory;
}

// While the library loads, so that Lookup never allocates.
[[maybe_unused]] const Directory& made_early = TheDirectory();

OH_AI_Status CodeOf(OH_NN_ReturnCode reported) {
  return reported == OH_NN_MEMORY_ERROR ? OH_AI_STATUS_LITE_MEMORY_FAILED
                                        : OH_AI_STATUS_LITE_ERROR;
}

}  // namespace

Object::~Object() {
  const std::lock_guard lock(TheDirectory().mutex);
  TheDirectory().objects.erase(handle_);
}

void Object::Register(const std::shared_ptr<Object>& object) {
  Directory& directory = TheDirectory();
  const std::lock_guard lock(directory.mutex);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is never followed.
  object->handle_ = reinterpret_cast<void*>(++directory.last);
  directory.objects[object->handle_] = object;
}

void* Object::GiveToApp(std::shared_ptr<Object> object) {
  Object& given = *object;
  given.apps_share_ = std::move(object);
  return given.handle_;
}

bool Object::TakeFromApp() {
  const std::lock_guard lock(TheDirectory().mutex);
  return std::exchange(apps_share_, nullptr) != nullptr;
}

std::shared_ptr<Object> Object::Find(const void* handle) {
  Directory& directory = TheDirectory();
  const std::lock_guard lock(directory.mutex);
  const auto found = directory.objects.find(handle);
  return found == directory.objects.end() ? nullptr : found->second.lock();
}

absl::Status Refuse(OH_AI_Status code, absl::string_view message) {
  absl::Status status = absl::InvalidArgumentError(message);
  status.SetPayload(kCodePayload,
                    absl::Cord(absl::StrCat(static_cast<uint32_t>(code))));
  return status;
}

absl::Status NullError(const char* name) {
  return Refuse(OH_AI_STATUS_LITE_NULLPTR, absl::StrCat(name, " is NULL"));
}

OH_AI_Status Call(const char* function,
                  absl::FunctionRef<absl::Status()> body) noexcept {
  try {
    const absl::Status status = body();
    if (status.ok()) return OH_AI_STATUS_SUCCESS;
    const auto reported = NNRT_PrivateLiteTable.report(function, status);
    const auto payload = status.GetPayload(kCodePayload);
    uint32_t code = 0;
    return payload && absl::SimpleAtoi(std::string(*payload), &code)
               ? static_cast<OH_AI_Status>(code)
               : CodeOf(reported);
  } catch (...) {
    return CodeOf(NNRT_PrivateLiteTable.report_exception(function));
  }
}

void* NewHandle(
    const char* function,
    absl::FunctionRef<absl::StatusOr<std::shared_ptr<Object>>()> make) {
  void* handle = nullptr;
  Call(function, [&]() -> absl::Status {
    NNRT_ASSIGN_OR_RETURN(std::shared_ptr<Object> object, make());
    handle = Object::GiveToApp(std::move(object));
    return absl::OkStatus();
  });
  return handle;
}

}  // namespace nnrt::capi::ai
