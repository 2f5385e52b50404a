#include "frameworks/import/flat/flat_file.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "graph/budget.h"
#include "graph/limits.h"

namespace nnrt::flat {

absl::Status FlatFile::Load() {
  // Only weights lie past that.
  size_ = std::min<size_t>(file_.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1);
  NNRT_ASSIGN_OR_RETURN(bytes_, Block::ForWeights(size_));
  return file_.ReadInto(0, size_, bytes_.data());
}

absl::Status FlatFile::Verify(bool (*verify)(flatbuffers::Verifier&)) const {
  // A table takes four bytes or more, unless it is listed many times.
  flatbuffers::Verifier verifier(start(), size_, /*max_depth=*/16,
                                 /*max_tables=*/size_ / 4);
  if (verify(verifier)) return absl::OkStatus();
  return InvalidError("it is damaged or cut short: its ", file_.size(),
                      " bytes are no valid FlatBuffer");
}

void FlatFile::Release(const std::vector<const Bytes*>& weights) {
  const auto page = static_cast<uintptr_t>(getpagesize());
  std::vector<std::pair<uintptr_t, uintptr_t>> spans;
  for (const Bytes* bytes : weights) {
    const auto first = reinterpret_cast<uintptr_t>(bytes->data());
    spans.emplace_back(RoundUp(first, page),
                       (first + bytes->size()) / page * page);
  }
  std::ranges::sort(spans);
  uintptr_t done = 0;
  for (const auto& [first, end] : spans) {
    const uintptr_t begin = std::max(first, done);
    if (begin >= end) continue;
    madvise(bytes_.data() + (begin - reinterpret_cast<uintptr_t>(start())),
            end - begin, MADV_DONTNEED);
    done = end;
  }
}

absl::StatusOr<Buffer> FlatFile::Read(uint64_t offset, uint64_t size) {
  if (offset > file_.size() || size > file_.size() - offset) {
    return InvalidError("it needs ", size, " bytes from offset ", offset,
                        ", and the file is cut short at ", file_.size());
  }
  Buffer& bytes = read_[{offset, size}];
  if (bytes.has_value()) return bytes;
  // Weights may overlap, and so take far more than the file does.
  NNRT_RETURN_IF_ERROR(
      Budget::Spend(Budget::kWrittenBytes, static_cast<double>(size)));
  NNRT_ASSIGN_OR_RETURN(Block block, Block::ForWeights(size));
  NNRT_RETURN_IF_ERROR(file_.ReadInto(offset, size, block.data()));
  return bytes = Buffer(std::move(block), size);
}

absl::StatusOr<Shape> ShapeOf(const flatbuffers::Vector<int32_t>* extents) {
  NNRT_RETURN_IF_ERROR(
      CheckCount("axes", OrEmpty(extents).size(), size_t{kMaxRank}));
  const Shape shape(List(extents));
  NNRT_RETURN_IF_ERROR(CheckLimits(shape));
  return shape;
}

absl::StatusOr<Block> Zeros(size_t size) {
  NNRT_RETURN_IF_ERROR(
      Budget::Spend(Budget::kWrittenBytes, static_cast<double>(size)));
  NNRT_ASSIGN_OR_RETURN(Block block, Block::ForWeights(size));
  std::memset(block.data(), 0, size);
  return block;
}

}  // namespace nnrt::flat
