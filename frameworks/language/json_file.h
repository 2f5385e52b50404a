#ifndef NNRT_FRAMEWORKS_LANGUAGE_JSON_FILE_H_
#define NNRT_FRAMEWORKS_LANGUAGE_JSON_FILE_H_

#include <nlohmann/json.hpp>
#include <string>

#include "absl/functional/function_ref.h"
#include "graph/file.h"

namespace nnrt::language {

using Json = nlohmann::json;
// It may throw for a member that is missing or has another type.
using JsonReader = absl::FunctionRef<absl::Status(const Json&)>;

inline constexpr size_t kMaxJsonBytes = size_t{64} << 20;

absl::Status ReadJson(absl::string_view text, JsonReader read);
absl::StatusOr<std::string> ReadTextFile(const std::string& path);
// The error names the file.
absl::Status ReadJsonFile(const std::string& path, JsonReader read);

// Null if there is none.
const Json& Member(const Json& object, const char* name);

template <typename T>
T MemberOr(const Json& object, const char* name, T fallback) try {
  const Json& member = Member(object, name);
  return member.is_null() ? fallback : member.get<T>();
} catch (const Json::type_error& error) {
  throw Json::type_error::create(
      error.id, absl::StrCat("the key ", Quoted(name), " has the wrong type"),
      nullptr);
}

// A whole number. For anything else it gives -1, which no range allows.
inline int64_t CountOf(const Json& value) {
  return value.is_number_integer() ? value.get<int64_t>() : -1;
}
inline int64_t CountOr(const Json& object, const char* name, int64_t fallback) {
  const Json& member = Member(object, name);
  return member.is_null() ? fallback : CountOf(member);
}

bool Exists(const std::string& path);

}  // namespace nnrt::language

#endif  // NNRT_FRAMEWORKS_LANGUAGE_JSON_FILE_H_
