// JSON as people edit it. Its readers need not include the JSON library, which
// compiles slowly.
#ifndef NNRT_TOOLS_NNRT_IO_JSONC_H_
#define NNRT_TOOLS_NNRT_IO_JSONC_H_

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "graph/status.h"

namespace nnrt::cli {

// A place in a document, which it keeps alive. Its errors name the place.
class JsonNode {
 public:
  // Takes any encoding that DecodeText does, comments, trailing commas, and the
  // bare NaN and Infinity that Python writes.
  static absl::StatusOr<JsonNode> Parse(absl::string_view bytes);

  // A missing member is null. Of two with one key, the last counts.
  JsonNode operator[](absl::string_view key) const;

  bool Has(absl::string_view key) const;

  bool is_null() const;
  bool is_bool() const;
  bool is_list() const;
  bool is_object() const;
  // Only if it is written as one, and fits.
  std::optional<int64_t> ExactInteger() const;

  absl::StatusOr<std::string> Text() const;
  absl::StatusOr<int64_t> Integer() const;
  absl::StatusOr<double> Real() const;
  absl::StatusOr<std::vector<JsonNode>> Items() const;
  // Of a list, and -1 for anything else.
  int64_t length() const;
  // For a list. A long double holds every 64-bit integer.
  absl::Status ForEachNumber(
      absl::FunctionRef<absl::Status(int64_t, long double)> visit) const;

  // What `read` gives for each item of a list.
  template <typename T>
  absl::StatusOr<std::vector<T>> List(absl::StatusOr<T> (JsonNode::*read)()
                                          const) const {
    NNRT_ASSIGN_OR_RETURN(const std::vector<JsonNode> items, Items());
    std::vector<T> values;
    for (const JsonNode& item : items) {
      NNRT_ASSIGN_OR_RETURN(values.emplace_back(), (item.*read)());
    }
    return values;
  }

  // Puts the place, such as "[0].cases[2].name", before the message.
  absl::Status Locate(const absl::Status& status) const {
    return InContext(path_, status);
  }
  // "expected a list, found 3".
  absl::Status Mismatch(absl::string_view expected) const;

 private:
  JsonNode(std::shared_ptr<const nlohmann::json> value, std::string path)
      : value_(std::move(value)), path_(std::move(path)) {}

  std::shared_ptr<const nlohmann::json> value_;
  std::string path_;
};

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_IO_JSONC_H_
