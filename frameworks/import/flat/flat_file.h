#ifndef NNRT_FRAMEWORKS_IMPORT_FLAT_FLAT_FILE_H_
#define NNRT_FRAMEWORKS_IMPORT_FLAT_FLAT_FILE_H_

#include <flatbuffers/flatbuffers.h>

#include <cstdint>
#include <cstring>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "graph/file.h"
#include "graph/shape.h"

namespace nnrt::flat {

using Bytes = flatbuffers::Vector<uint8_t>;

// A verified FlatBuffer. Its weights leave memory once it is open, and are read
// again one by one, so that a model is never there twice.
class FlatFile {
 public:
  // `weights` lists the byte vectors that only Read may be asked for.
  template <typename Root>
  static absl::StatusOr<FlatFile> Open(
      const File& file, std::vector<const Bytes*> (*weights)(const Root&)) {
    const auto verify = [](flatbuffers::Verifier& verifier) {
      return verifier.VerifyBuffer<Root>(nullptr);
    };
    FlatFile flat(file);
    NNRT_RETURN_IF_ERROR(flat.Load());
    NNRT_RETURN_IF_ERROR(flat.Verify(verify));
    flat.Release(weights(flat.root<Root>()));
    // In a damaged file, tables may lie inside weights.
    NNRT_RETURN_IF_ERROR(flat.Verify(verify));
    return flat;
  }

  template <typename Root>
  const Root& root() const {
    return *flatbuffers::GetRoot<Root>(bytes_.data());
  }

  size_t size() const { return file_.size(); }

  // The same bytes give the same Buffer.
  absl::StatusOr<Buffer> Read(uint64_t offset, uint64_t size);
  absl::StatusOr<Buffer> Read(const Bytes& weights) {
    return Read(weights.data() - start(), weights.size());
  }

 private:
  explicit FlatFile(File file) : file_(std::move(file)) {}

  const uint8_t* start() const {
    return reinterpret_cast<const uint8_t*>(bytes_.data());
  }
  absl::Status Load();
  absl::Status Verify(bool (*verify)(flatbuffers::Verifier&)) const;
  void Release(const std::vector<const Bytes*>& weights);

  File file_;
  Block bytes_;
  size_t size_ = 0;
  std::map<std::pair<uint64_t, uint64_t>, Buffer> read_;
};

// A table that is absent has every field at its default.
template <typename Table>
const Table& OrEmpty(const Table* table) {
  // A vtable without fields, and a table that points back to it.
  alignas(4) static constexpr uint8_t kEmpty[] = {4, 0, 4, 0, 4, 0, 0, 0};
  return table != nullptr ? *table
                          : *reinterpret_cast<const Table*>(kEmpty + 4);
}

// A vector that is absent is empty.
template <typename T>
const flatbuffers::Vector<T>& OrEmpty(const flatbuffers::Vector<T>* vector) {
  static constexpr uint32_t kLength = 0;
  return vector != nullptr
             ? *vector
             : *reinterpret_cast<const flatbuffers::Vector<T>*>(&kLength);
}

inline std::string Text(const flatbuffers::String* text) {
  return flatbuffers::GetString(text);
}

// The verifier lets elements of 8 bytes be misaligned, so only this reads them.
template <typename To = int64_t, typename T>
std::vector<To> List(const flatbuffers::Vector<T>* vector) {
  std::vector<To> list(OrEmpty(vector).size());
  for (size_t i = 0; i < list.size(); ++i) {
    T element;
    std::memcpy(&element, vector->Data() + i * sizeof(T), sizeof(T));
    list[i] = static_cast<To>(element);
  }
  return list;
}

absl::StatusOr<Shape> ShapeOf(const flatbuffers::Vector<int32_t>* extents);

// Room for unpacked weights, within the budget.
absl::StatusOr<Block> Zeros(size_t size);

// An entry, by an index that the file gives.
template <typename Table>
absl::StatusOr<const Table*> At(
    const flatbuffers::Vector<flatbuffers::Offset<Table>>* tables,
    int64_t index, const char* noun) {
  if (index < 0 || index >= OrEmpty(tables).size()) {
    return InvalidError("there is no ", noun, " ", index);
  }
  return tables->Get(index);
}

}  // namespace nnrt::flat

#endif  // NNRT_FRAMEWORKS_IMPORT_FLAT_FLAT_FILE_H_
