#include "frameworks/language/gguf.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "graph/limits.h"
#include "ops/op_view.h"

namespace nnrt::language {

namespace {

constexpr absl::string_view kMagic = "GGUF";
constexpr uint64_t kMaxHeaderBytes = uint64_t{64} << 20;
constexpr uint64_t kMaxKeys = 1 << 16;
// In all of a file's arrays.
constexpr uint64_t kMaxArrayElements = 1 << 22;

constexpr uint32_t kString = 8;
constexpr uint32_t kArray = 9;
// By the number of a value's type.
constexpr DataType kNumberTypes[] = {
    DataType::kUint8,   DataType::kInt8,   DataType::kUint16,
    DataType::kInt16,   DataType::kUint32, DataType::kInt32,
    DataType::kFloat32, DataType::kUint8,  DataType::kUnknown,
    DataType::kUnknown, DataType::kUint64, DataType::kInt64,
    DataType::kFloat64};

// Only for the error.
constexpr std::pair<uint32_t, const char*> kOtherTypes[] = {
    {10, "Q2_K"},    {11, "Q3_K"},   {16, "IQ2_XXS"}, {17, "IQ2_XS"},
    {18, "IQ3_XXS"}, {19, "IQ1_S"},  {20, "IQ4_NL"},  {21, "IQ3_S"},
    {22, "IQ2_S"},   {23, "IQ4_XS"}, {29, "IQ1_M"},   {34, "TQ1_0"},
    {35, "TQ2_0"},   {39, "MXFP4"}};

// After its first error it gives zeros and empty things.
class Reader {
 public:
  explicit Reader(const File& file) : file_(file) {}

  const absl::Status& status() const { return status_; }
  uint64_t position() const { return position_; }

  template <typename T>
  T Read() {
    T value = {};
    Copy(&value, sizeof value);
    return value;
  }

  // Of things that each take at least `bytes`.
  uint64_t Count(const char* things, uint64_t bytes, uint64_t limit) {
    const auto count = Read<uint64_t>();
    if (count > limit) {
      status_.Update(InvalidError("it has ", count, " ", things,
                                  ", and the limit is ", limit));
    }
    return status_.ok() && HasMore(count * bytes) ? count : 0;
  }

  std::string String() {
    std::string text(Count("bytes in a string", 1, kMaxHeaderBytes), '\0');
    Copy(text.data(), text.size());
    return text;
  }

  GgufKeys::Value Value() {
    auto type = Read<uint32_t>();
    if (type == kString) return String();
    if (type != kArray) return Number(type);
    type = Read<uint32_t>();
    const uint64_t count =
        Count("more array elements", type == kString ? 8 : 1, elements_left_);
    elements_left_ -= count;
    if (type == kString) {
      GgufKeys::Strings strings(count);
      std::ranges::generate(strings, [&] { return String(); });
      return strings;
    }
    GgufKeys::Numbers numbers(count);
    std::ranges::generate(numbers, [&] { return Number(type); });
    return numbers;
  }

 private:
  bool HasMore(uint64_t bytes) {
    if (bytes > file_.size() - position_) {
      status_.Update(InvalidError(
          "the file is cut short or damaged: its header goes on past its ",
          file_.size(), " bytes"));
    } else if (position_ + bytes > kMaxHeaderBytes) {
      status_.Update(InvalidError("its header is over the limit of ",
                                  kMaxHeaderBytes, " bytes"));
    }
    return status_.ok();
  }

  void Copy(void* to, size_t bytes) {
    if (!HasMore(bytes)) return;
    if (position_ + bytes > start_ + piece_.size()) {
      start_ = position_;
      piece_.resize(
          std::clamp<size_t>(File::kPiece, bytes, file_.size() - start_));
      status_ = file_.ReadInto(start_, piece_.size(), piece_.data());
    }
    std::memcpy(to, piece_.data() + (position_ - start_), bytes);
    position_ += bytes;
  }

  double Number(uint32_t code) {
    const DataType type = code < std::size(kNumberTypes) ? kNumberTypes[code]
                                                         : DataType::kUnknown;
    if (type == DataType::kUnknown) {
      if (status_.ok()) {
        status_ = InvalidError(
            "expected a number or a string, found a value of type ", code);
      }
      return 0;
    }
    uint64_t bits = 0;
    Copy(&bits, SizeOf(type));
    double value = 0;
    ConvertElements(type, &bits, DataType::kFloat64, &value, 1);
    return value;
  }

  const File& file_;
  absl::Status status_;
  uint64_t position_ = 0;
  uint64_t elements_left_ = kMaxArrayElements;
  std::string piece_;
  uint64_t start_ = 0;
};

absl::StatusOr<Encoding> EncodingOf(uint32_t type) {
  if (type == 0) return Encoding{DataType::kFloat32};
  if (type == 1) return Encoding{DataType::kFloat16};
  if (type == 30) return Encoding{DataType::kUint16};
  for (int row = 0; row < kBlockFormatCount; ++row) {
    if (kBlockTraits[row].gguf_type == type) {
      return Encoding::Of(BlockFormatAt(row));
    }
  }
  const auto* other = std::ranges::find(
      kOtherTypes, type, &std::pair<uint32_t, const char*>::first);
  return UnsupportedError(
      "the type ",
      other != std::end(kOtherTypes) ? other->second : absl::StrCat(type),
      " is not supported; take a Q4_0, Q4_K_M, Q5_K_M, Q6_K or Q8_0 file");
}

absl::StatusOr<StoredTensor> ReadEntry(Reader& reader, const File& file) {
  const auto rank = reader.Read<uint32_t>();
  NNRT_RETURN_IF_ERROR(CheckInRange("rank", rank, 0, 4));
  Dims extents(rank);
  std::generate(extents.rbegin(), extents.rend(),
                [&] { return reader.Read<int64_t>(); });
  const auto type = reader.Read<uint32_t>();
  const auto offset = reader.Read<uint64_t>();
  NNRT_RETURN_IF_ERROR(reader.status());
  NNRT_ASSIGN_OR_RETURN(const Encoding encoding, EncodingOf(type));
  return StoredTensor{file, offset, encoding, Shape(extents)};
}

absl::Status Place(GgufFile& gguf, uint64_t header_bytes) {
  const int64_t alignment = gguf.keys.TakeCount("general.alignment", 32);
  if (!std::has_single_bit<uint64_t>(alignment)) {
    return InvalidError("its alignment, ", alignment, ", is no power of two");
  }
  for (auto& [name, tensor] : gguf.tensors) {
    if (tensor.offset % alignment != 0) {
      return InvalidError("tensor ", Quoted(name), " is misaligned");
    }
    if (tensor.offset <= tensor.file.size()) {
      tensor.offset += RoundUp(header_bytes, alignment);
    }
    NNRT_RETURN_IF_ERROR(InContext("tensor " + Quoted(name), tensor.Check()));
  }
  NNRT_RETURN_IF_ERROR(CheckApart(gguf.tensors));
  return gguf.keys.status();
}

}  // namespace

int64_t GgufKeys::TakeCount(const std::string& name,
                            std::optional<int64_t> fallback) {
  const auto value = Take<double>(name, fallback);
  if (value >= 0 && value <= 0x1p32 && value == std::floor(value)) {
    return static_cast<int64_t>(value);
  }
  status_.Update(InvalidError("the key ", Quoted(name), " is ", value,
                              ", and should be a count"));
  return 0;
}

std::optional<std::string> GgufKeys::FirstLeft(
    const std::string& prefix) const {
  const auto found = values_.lower_bound(prefix);
  return found != values_.end() && found->first.starts_with(prefix)
             ? std::optional(found->first)
             : std::nullopt;
}

bool IsGguf(const File& file) {
  std::string start(kMagic.size(), '\0');
  return file.size() >= start.size() &&
         file.ReadInto(0, start.size(), start.data()).ok() && start == kMagic;
}

absl::StatusOr<GgufFile> ReadGguf(const File& file) {
  if (!IsGguf(file)) return InvalidError("it is no GGUF file");
  Reader reader(file);
  reader.Read<uint32_t>();
  const auto version = reader.Read<uint32_t>();
  NNRT_RETURN_IF_ERROR(reader.status());
  if (version != 2 && version != 3) {
    return UnsupportedError(
        "expected little-endian GGUF of version 2 or 3, found version ",
        version);
  }
  const uint64_t tensors = reader.Count("tensors", 1, kMaxStoredTensors);
  const uint64_t keys = reader.Count("keys", 1, kMaxKeys);
  NNRT_RETURN_IF_ERROR(reader.status());
  GgufFile gguf;
  for (uint64_t i = 0; i < keys; ++i) {
    const std::string name = reader.String();
    NNRT_RETURN_IF_ERROR(reader.status());
    const bool is_new = gguf.keys.Add(name, reader.Value());
    NNRT_RETURN_IF_ERROR(InContext("key " + Quoted(name), reader.status()));
    if (!is_new) return InvalidError("it has the key ", Quoted(name), " twice");
  }
  for (uint64_t i = 0; i < tensors; ++i) {
    const std::string name = reader.String();
    absl::StatusOr<StoredTensor> tensor = ReadEntry(reader, file);
    NNRT_RETURN_IF_ERROR(InContext("tensor " + Quoted(name), tensor.status()));
    if (!gguf.tensors.emplace(name, *std::move(tensor)).second) {
      return InvalidError("it has the tensor ", Quoted(name), " twice");
    }
  }
  NNRT_RETURN_IF_ERROR(Place(gguf, reader.position()));
  return gguf;
}

}  // namespace nnrt::language
