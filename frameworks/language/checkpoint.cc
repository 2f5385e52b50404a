#include "frameworks/language/checkpoint.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "absl/strings/str_join.h"
#include "graph/limits.h"
#include "ops/op_view.h"

namespace nnrt::language {

namespace {

constexpr Family kFamilies[] = {{"llama", true, false, false},
                                {"qwen2", false, true, false},
                                {"qwen3", false, false, true}};

}  // namespace

absl::StatusOr<const Family*> FindFamily(absl::string_view name) {
  const auto* found = std::ranges::find(kFamilies, name, &Family::name);
  if (found != std::end(kFamilies)) return found;
  return UnsupportedError(
      "the model family ", Quoted(name), " is not supported; nnrt has ",
      absl::StrJoin(
          kFamilies, ", ",
          [](std::string* out, const Family& family) { *out += family.name; }));
}

absl::Status StoredTensor::Check() const {
  for (const int64_t extent : shape.dims()) {
    NNRT_RETURN_IF_ERROR(CheckInRange("extent", extent, 1, kMaxElements));
  }
  NNRT_RETURN_IF_ERROR(CheckLimits(shape));
  if (encoding.has_blocks() &&
      (shape.rank() == 0 ||
       shape.back() % TraitsOf(encoding.blocks).weights != 0)) {
    return InvalidError("the rows of ", shape.ToString(),
                        " are not whole blocks of ",
                        TraitsOf(encoding.blocks).name);
  }
  const uint64_t bytes = encoding.BytesOf(shape.NumElements());
  if (offset > file.size() || bytes > file.size() - offset) {
    return InvalidError("the file is cut short: it has ", file.size(),
                        " bytes, and this needs ", bytes, " from ", offset);
  }
  return absl::OkStatus();
}

absl::Status StoredTensor::ReadFloats(int64_t first, int64_t count,
                                      float* to) const {
  std::vector<std::byte> bytes(encoding.BytesOf(count));
  NNRT_RETURN_IF_ERROR(file.ReadInto(offset + encoding.BytesOf(first),
                                     bytes.size(), bytes.data()));
  if (encoding.has_blocks()) {
    DecodeBlocks(encoding.blocks, bytes.data(), count, to);
  } else if (encoding.type == DataType::kUint16) {
    std::ranges::transform(
        absl::MakeSpan(reinterpret_cast<const uint16_t*>(bytes.data()), count),
        to, [](uint32_t code) { return std::bit_cast<float>(code << 16); });
  } else {
    ConvertElements(encoding.type, bytes.data(), DataType::kFloat32, to, count);
  }
  return absl::OkStatus();
}

absl::Status CheckApart(const std::map<std::string, StoredTensor>& tensors) {
  std::multimap<uint64_t, uint64_t> ends;
  for (const auto& [name, tensor] : tensors) {
    ends.emplace(
        tensor.offset,
        tensor.offset + tensor.encoding.BytesOf(tensor.shape.NumElements()));
  }
  const auto overlap = [](const auto& a, const auto& b) {
    return a.second > b.first;
  };
  return std::ranges::adjacent_find(ends, overlap) == ends.end()
             ? absl::OkStatus()
             : InvalidError("its tensors overlap");
}

absl::Status Architecture::Check() const {
  constexpr int64_t kMost = 1 << 20;
  NNRT_RETURN_IF_ERROR(CheckInRange("layers", layers, 1, 1024));
  NNRT_RETURN_IF_ERROR(CheckInRange("width", width, 1, kMost));
  NNRT_RETURN_IF_ERROR(
      CheckInRange("feed-forward width", inner_width, 1, kMost));
  NNRT_RETURN_IF_ERROR(CheckInRange("heads", heads, 1, 1024));
  NNRT_RETURN_IF_ERROR(
      CheckInRange("key and value heads", shared_heads, 1, heads));
  NNRT_RETURN_IF_ERROR(CheckInRange("head size", head_size, 2, 1024));
  NNRT_RETURN_IF_ERROR(
      CheckInRange("context length", context, 1, kMaxWindowValue));
  if (heads % shared_heads != 0) {
    return InvalidError(heads, " heads cannot share ", shared_heads);
  }
  if (head_size % 2 != 0) {
    return InvalidError("the head size ", head_size, " is odd");
  }
  if (!(epsilon >= 0 && epsilon <= 1)) {
    return InvalidError("the norms' epsilon is ", epsilon);
  }
  if (!std::isfinite(rope_base) || rope_base <= 0) {
    return InvalidError("the rotary base is ", rope_base);
  }
  return absl::OkStatus();
}

double Architecture::Frequency(int64_t pair) const {
  return std::pow(rope_base, -2.0 * static_cast<double>(pair) /
                                 static_cast<double>(head_size));
}

}  // namespace nnrt::language
