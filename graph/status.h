// Errors are absl::Status everywhere but at the C boundary.
#ifndef NNRT_GRAPH_STATUS_H_
#define NNRT_GRAPH_STATUS_H_

#include <optional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "neural_network_runtime/neural_network_runtime_type.h"

#define NNRT_RETURN_IF_ERROR(...)                                      \
  do {                                                                 \
    if (absl::Status nnrt_status = (__VA_ARGS__); !nnrt_status.ok()) { \
      return nnrt_status;                                              \
    }                                                                  \
  } while (false)

#define NNRT_JOIN_TOKENS(a, b) a##b
#define NNRT_JOIN(a, b) NNRT_JOIN_TOKENS(a, b)
#define NNRT_ASSIGN_OR_RETURN_VIA(result, target, ...) \
  auto result = (__VA_ARGS__);                         \
  if (!(result).ok()) return (result).status();        \
  target = *std::move(result)  // NOLINT(bugprone-macro-parentheses)
#define NNRT_ASSIGN_OR_RETURN(target, ...)                                \
  NNRT_ASSIGN_OR_RETURN_VIA(NNRT_JOIN(nnrt_result_, __COUNTER__), target, \
                            __VA_ARGS__)

namespace nnrt {

// The model, file or argument is wrong.
template <typename... Parts>
[[gnu::cold]] absl::Status InvalidError(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

// The request is valid, and nnrt or the device cannot serve it.
template <typename... Parts>
[[gnu::cold]] absl::Status UnsupportedError(const Parts&... parts) {
  return absl::UnimplementedError(absl::StrCat(parts...));
}

// Pins the code that the C API returns for `status`.
absl::Status WithReturnCode(absl::Status status, OH_NN_ReturnCode code);
std::optional<OH_NN_ReturnCode> PinnedReturnCode(const absl::Status& status);

// Puts "context: " before the message, and keeps both codes.
absl::Status InContext(absl::string_view context, const absl::Status& status);

// Users' text made safe for a terminal: control characters and bytes that are
// not UTF-8 become \xNN.
std::string Printable(absl::string_view text);

// Printable, in double quotes, and cut short if it is very long.
std::string Quoted(absl::string_view text);

}  // namespace nnrt

#endif  // NNRT_GRAPH_STATUS_H_
