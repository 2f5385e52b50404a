#include "frameworks/capi/boundary.h"

#include <exception>
#include <new>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "device/hal/log.h"

namespace nnrt::capi {

namespace {

// Text that outlives thread-local destructors, which apps' own may follow.
class ErrorText {
 public:
  static const char* Get() { return text_; }

  static void SetLiteral(const char* literal) { text_ = literal; }

  static void Set(std::string text) {
    if (gone_) return SetLiteral("a call failed while its thread was ending");
    thread_local ErrorText owner;
    owner.storage_ = std::move(text);
    text_ = owner.storage_.c_str();
  }

  ~ErrorText() {
    text_ = "";
    gone_ = true;
  }

 private:
  static inline thread_local const char* text_ = "";
  static inline thread_local bool gone_ = false;
  std::string storage_;
};

OH_NN_ReturnCode ReturnCodeOf(const absl::Status& status) {
  if (const auto pinned = PinnedReturnCode(status)) return *pinned;
  switch (status.code()) {
    case absl::StatusCode::kInvalidArgument:
      return OH_NN_INVALID_PARAMETER;
    case absl::StatusCode::kFailedPrecondition:
      return OH_NN_OPERATION_FORBIDDEN;
    case absl::StatusCode::kResourceExhausted:
      return OH_NN_MEMORY_ERROR;
    case absl::StatusCode::kDeadlineExceeded:
      return OH_NN_TIMEOUT;
    case absl::StatusCode::kUnimplemented:
      return OH_NN_UNSUPPORTED;
    default:
      return OH_NN_FAILED;
  }
}

void Record(const char* function, absl::string_view message) noexcept {
  try {
    // The callback gets a copy of its own, since it may make a call that fails.
    const std::string text = absl::StrCat(function, ": ", Printable(message));
    ErrorText::Set(text);
    LogMessage(NNRT_LOG_ERROR, text.c_str());
  } catch (...) {
    ErrorText::SetLiteral("out of memory");
  }
}

}  // namespace

absl::Status MissingArgument(const char* names, int position, bool is_pointer) {
  const std::vector<absl::string_view> list = absl::StrSplit(names, ", ");
  return InvalidError("'", list[position], "' is ", is_pointer ? "NULL" : "0");
}

absl::Status CheckCleared(const char* name, const void* value) {
  if (value == nullptr) return absl::OkStatus();
  return InvalidError("'*", name, "' must be NULL on entry");
}

OH_NN_ReturnCode Report(const char* function,
                        const absl::Status& status) noexcept {
  const OH_NN_ReturnCode code = ReturnCodeOf(status);
  const char* const fallback =
      code == OH_NN_MEMORY_ERROR ? "out of memory" : "internal error";
  Record(function, status.message().empty() ? fallback : status.message());
  return code;
}

OH_NN_ReturnCode ReportException(const char* function) noexcept {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    Record(function, "out of memory");
    return OH_NN_MEMORY_ERROR;
  } catch (const std::exception& error) {
    Record(function, error.what());
  } catch (...) {
    Record(function, "internal error");
  }
  return OH_NN_FAILED;
}

const char* LastError() { return ErrorText::Get(); }

}  // namespace nnrt::capi
