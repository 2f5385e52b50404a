// The GGUF container: keys, and a directory of tensors.
#ifndef NNRT_FRAMEWORKS_LANGUAGE_GGUF_H_
#define NNRT_FRAMEWORKS_LANGUAGE_GGUF_H_

#include <map>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "frameworks/language/checkpoint.h"

namespace nnrt::language {

// A key of the wrong type, or a missing one without a fallback, leaves an error
// in status() and reads as nothing.
class GgufKeys {
 public:
  using Strings = std::vector<std::string>;
  using Numbers = std::vector<double>;
  using Value = std::variant<double, std::string, Numbers, Strings>;

  bool Add(std::string name, Value value) {
    return values_.emplace(std::move(name), std::move(value)).second;
  }
  bool Has(const std::string& name) const { return values_.contains(name); }
  const absl::Status& status() const { return status_; }

  // Each of these takes the key away.
  template <typename T>
  T Take(const std::string& name, std::optional<T> fallback = std::nullopt) {
    auto entry = values_.extract(name);
    if (!entry && fallback) return *std::move(fallback);
    T* value = entry ? std::get_if<T>(&entry.mapped()) : nullptr;
    if (value != nullptr) return std::move(*value);
    status_.Update(InvalidError("the key ", Quoted(name),
                                entry ? " has the wrong type" : " is missing"));
    return {};
  }
  int64_t TakeCount(const std::string& name,
                    std::optional<int64_t> fallback = std::nullopt);

  // One that starts so, and has not been taken.
  std::optional<std::string> FirstLeft(const std::string& prefix) const;

 private:
  std::map<std::string, Value> values_;
  absl::Status status_;
};

struct GgufFile {
  GgufKeys keys;
  std::map<std::string, StoredTensor> tensors;
};

bool IsGguf(const File& file);
absl::StatusOr<GgufFile> ReadGguf(const File& file);

}  // namespace nnrt::language

#endif  // NNRT_FRAMEWORKS_LANGUAGE_GGUF_H_
