// Kernels, lowerings and converters each come in tables, one per family of
// operators.
#ifndef NNRT_GRAPH_FAMILY_INDEX_H_
#define NNRT_GRAPH_FAMILY_INDEX_H_

#include <cassert>
#include <unordered_map>

#include "absl/types/span.h"

namespace nnrt {

template <typename Key, typename Entry>
class FamilyIndex {
 public:
  using Family = absl::Span<const Entry> (*)();

  template <typename Field>
  FamilyIndex(absl::Span<const Family> families, Field Entry::*key) {
    for (const Family family : families) {
      for (const Entry& entry : family()) {
        assert(!entries_.contains(entry.*key));
        entries_.emplace(entry.*key, &entry);
      }
    }
  }

  // Null if there is none.
  const Entry* Find(const Key& key) const {
    const auto it = entries_.find(key);
    return it != entries_.end() ? it->second : nullptr;
  }

 private:
  std::unordered_map<Key, const Entry*> entries_;
};

}  // namespace nnrt

#endif  // NNRT_GRAPH_FAMILY_INDEX_H_
