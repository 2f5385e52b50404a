// JSON as people edit it. Its readers need not include the JSON library, which
// compiles slowly.
#ifndef NNRT_TOOLS_NNRT_IO_JSONC_H_
#define NNRT_TOOLS_NNRT_IO_JSONC_H_

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "graph/status.h"

namespace nnrt::cli {

struct JsonValue {
  using Array = std::vector<JsonValue>;
  struct Object {
    std::vector<std::string> keys;
    Array values;
  };

  // A uint64_t only for what an int64_t cannot hold.
  std::variant<std::monostate, bool, int64_t, uint64_t, double, std::string,
               Array, Object>
      content;

  // Counts booleans, and text such as "-inf" or "12". A long double holds every
  // 64-bit integer.
  absl::StatusOr<long double> Number() const;
  // "expected a list, found 3".
  absl::Status Mismatch(absl::string_view expected) const;
};

// A place in a document, which it keeps alive. Its errors name the place.
class JsonNode {
 public:
  // Takes any encoding that DecodeText does, comments, trailing commas, and the
  // bare NaN and Infinity that Python writes.
  static absl::StatusOr<JsonNode> Parse(absl::string_view bytes);

  // A missing member is null. Of two with one key, the last counts.
  JsonNode operator[](absl::string_view key) const;

  template <typename T>
  const T* As() const {
    return std::get_if<T>(&value_->content);
  }
  bool is_null() const { return As<std::monostate>() != nullptr; }
  bool is_list() const { return As<JsonValue::Array>() != nullptr; }

  absl::StatusOr<std::string> Text() const;
  absl::StatusOr<int64_t> Integer() const;
  absl::StatusOr<double> Real() const;
  absl::StatusOr<std::vector<JsonNode>> Items() const;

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
  absl::Status Mismatch(absl::string_view expected) const {
    return Locate(value_->Mismatch(expected));
  }

 private:
  JsonNode(std::shared_ptr<const JsonValue> value, std::string path)
      : value_(std::move(value)), path_(std::move(path)) {}

  std::shared_ptr<const JsonValue> value_;
  std::string path_;
};

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_IO_JSONC_H_
