#include "frameworks/language/json_file.h"

#include <unistd.h>

#include <algorithm>

#include "graph/text.h"
#include "ops/op_view.h"

namespace nnrt::language {

absl::Status ReadJson(absl::string_view text, JsonReader read) try {
  // Each value takes far more memory than text.
  constexpr int64_t kMaxValues = 1 << 22;
  NNRT_RETURN_IF_ERROR(CheckInRange(
      "JSON values",
      std::ranges::count_if(
          text, [](char c) { return c == ',' || c == '[' || c == '{'; }),
      0, kMaxValues));
  return read(Json::parse(text.begin(), text.end()));
} catch (const Json::exception& error) {
  const absl::string_view message = error.what();
  return InvalidError(Printable(message.substr(message.find(']') + 2, 200)));
}

absl::StatusOr<std::string> ReadTextFile(const std::string& path) {
  NNRT_ASSIGN_OR_RETURN(const File file, File::Open(path));
  if (file.size() > kMaxJsonBytes) {
    return InvalidError(Quoted(path), " is over the limit of ", kMaxJsonBytes,
                        " bytes");
  }
  NNRT_ASSIGN_OR_RETURN(const Buffer bytes, file.Read(0, file.size()));
  absl::StatusOr<std::string> text =
      DecodeText({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  NNRT_RETURN_IF_ERROR(InContext(Quoted(path), text.status()));
  if (text->starts_with("version https://git-lfs")) {
    return InvalidError(
        Quoted(path),
        " is a Git LFS pointer; fetch the file itself with `git lfs pull`");
  }
  return text;
}

absl::Status ReadJsonFile(const std::string& path, JsonReader read) {
  NNRT_ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path));
  return InContext(Quoted(path.substr(path.rfind('/') + 1)),
                   ReadJson(text, read));
}

const Json& Member(const Json& object, const char* name) {
  static const Json& null = *new Json();
  const auto found = object.find(name);
  return found != object.end() ? *found : null;
}

bool Exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

}  // namespace nnrt::language
