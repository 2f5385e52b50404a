#include "tools/nnrt/io/npy.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "frameworks/runtime/atomic_file.h"
#include "tools/nnrt/io/array.h"
#include "tools/nnrt/io/content.h"

namespace nnrt::cli {

namespace {

static_assert(std::endian::native == std::endian::little);

constexpr size_t kVersionOffset = 6;
constexpr size_t kLengthOffset = 8;

struct Header {
  DataType type = DataType::kUnknown;
  bool big_endian = false;
  std::optional<bool> fortran_order;
  std::optional<Shape> shape;
};

// "f4".
std::string TypeCode(DataType type) {
  const char* kind = IsFloat(type)              ? "f"
                     : type == DataType::kBool  ? "b"
                     : type >= DataType::kUint8 ? "u"
                                                : "i";
  return absl::StrCat(kind, SizeOf(type));
}

// Reads the Python dictionary that describes the array.
class HeaderParser {
 public:
  explicit HeaderParser(absl::string_view text) : rest_(text) {}

  absl::StatusOr<Header> Parse() {
    if (!Take("{")) return Expected("'{'");
    while (!Take("}")) {
      NNRT_RETURN_IF_ERROR(ReadEntry());
      Take(",");
    }
    if (header_.type == DataType::kUnknown || !header_.fortran_order ||
        !header_.shape) {
      return InvalidError(
          "the .npy header lacks one of descr, fortran_order and shape");
    }
    return header_;
  }

 private:
  bool Take(absl::string_view token) {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return absl::ConsumePrefix(&rest_, token);
  }

  std::optional<absl::string_view> TakeBetween(absl::string_view open,
                                               char close) {
    if (!Take(open)) return std::nullopt;
    const size_t end = rest_.find(close);
    if (end == absl::string_view::npos) return std::nullopt;
    const absl::string_view inside = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return inside;
  }

  std::optional<absl::string_view> TakeString() {
    const auto text = TakeBetween("'", '\'');
    return text ? text : TakeBetween("\"", '"');
  }

  absl::Status Expected(absl::string_view what) const {
    constexpr size_t kExcerpt = 24;
    return InvalidError("the .npy header is damaged: expected ", what,
                        ", found ", Quoted(rest_.substr(0, kExcerpt)));
  }

  absl::Status ReadEntry() {
    const auto key = TakeString();
    if (!key || !Take(":")) return Expected("a key and ':'");
    if (*key == "descr") return ReadType();
    if (*key == "shape") return ReadShape();
    if (*key != "fortran_order") {
      return InvalidError("the .npy header has the unknown key ", Quoted(*key));
    }
    header_.fortran_order = Take("True");
    return *header_.fortran_order || Take("False") ? absl::OkStatus()
                                                   : Expected("True or False");
  }

  absl::Status ReadType() {
    if (Take("[")) {
      return UnsupportedError("the array holds records, not plain numbers");
    }
    const auto descr = TakeString();
    if (!descr) return Expected("a type");
    absl::string_view code = *descr;
    header_.big_endian = absl::ConsumePrefix(&code, ">");
    if (code.find_first_of("<|=") == 0) code.remove_prefix(1);
    for (int i = 1; i < kDataTypeCount; ++i) {
      header_.type = static_cast<DataType>(i);
      if (code == TypeCode(header_.type)) return absl::OkStatus();
    }
    return UnsupportedError(
        "the array has the type ", Quoted(*descr),
        "; only bool, integers and float16 to float64 are read");
  }

  absl::Status ReadShape() {
    const auto tuple = TakeBetween("(", ')');
    if (!tuple) return Expected("a shape");
    Shape& shape = header_.shape.emplace();
    for (absl::string_view word :
         absl::StrSplit(*tuple, ',', absl::SkipWhitespace())) {
      absl::ConsumeSuffix(&word, "L");  // Python 2 wrote it.
      int64_t dim = 0;
      if (!absl::SimpleAtoi(word, &dim) || dim < 0) {
        return InvalidError(
            "the .npy header is damaged: expected a dimension, found ",
            Quoted(word));
      }
      shape.dims().push_back(dim);
      NNRT_RETURN_IF_ERROR(CheckLimits(shape));
    }
    return absl::OkStatus();
  }

  absl::string_view rest_;
  Header header_;
};

// `from` has its first axis varying fastest.
void CopyFromFortranOrder(const char* from, const TensorView& to) {
  const Dims strides = DenseStrides(to.shape);
  const size_t size = SizeOf(to.type);
  for (int64_t i = 0, count = to.size(); i < count; ++i) {
    int64_t offset = 0;
    int64_t rest = i;
    for (int axis = 0; axis < to.shape.rank(); ++axis) {
      offset += rest % to.shape[axis] * strides[axis];
      rest /= to.shape[axis];
    }
    std::memcpy(to.At(offset), from + i * size, size);
  }
}

void CopyElements(const Header& header, absl::string_view data,
                  const TensorView& to) {
  if (*header.fortran_order) {
    CopyFromFortranOrder(data.data(), to);
  } else {
    std::memcpy(to.data, data.data(), data.size());
  }
  const int64_t count = to.size();
  if (header.big_endian) {
    for (int64_t i = 0; i < count; ++i) std::reverse(to.At(i), to.At(i + 1));
  }
  // NumPy takes any non-zero byte for true; C++ does not.
  if (to.type == DataType::kBool) {
    std::replace_if(
        to.At(0), to.At(count),
        [](std::byte byte) { return byte != std::byte{0}; }, std::byte{1});
  }
}

}  // namespace

absl::StatusOr<Tensor> DecodeNpy(absl::string_view bytes) {
  if (!IsNpy(bytes)) return InvalidError("it is not a .npy file");
  const uint32_t version = ReadNumber(bytes, kVersionOffset, 1);
  if (bytes.size() > kVersionOffset && (version < 1 || version > 3)) {
    return UnsupportedError("expected .npy version 1, 2 or 3, found ", version);
  }
  const size_t length_size = version == 1 ? 2 : 4;
  const size_t start = kLengthOffset + length_size;
  const size_t length = ReadNumber(bytes, kLengthOffset, length_size);
  if (bytes.size() < start + length) {
    return InvalidError("the file is cut short in its .npy header");
  }
  NNRT_ASSIGN_OR_RETURN(const Header header,
                        HeaderParser(bytes.substr(start, length)).Parse());

  const absl::string_view data = bytes.substr(start + length);
  const TensorView stated = {.type = header.type, .shape = *header.shape};
  if (data.size() != stated.bytes()) {
    return InvalidError(data.size() < stated.bytes()
                            ? "the file is cut short: "
                            : "the file goes on after its array: ",
                        stated.ToString(), " needs ", stated.bytes(),
                        " bytes, found ", data.size());
  }
  return MakeArray(stated.type, stated.shape, [&](const TensorView& to) {
    CopyElements(header, data, to);
  });
}

std::vector<Buffer> EncodeNpy(const TensorView& array) {
  constexpr absl::string_view kVersion1("\x93NUMPY\1\0", kLengthOffset);
  constexpr size_t kStart = kLengthOffset + 2;
  std::string text = absl::StrCat("{'descr': '<", TypeCode(array.type),
                                  "', 'fortran_order': False, 'shape': (");
  for (const int64_t dim : array.shape.dims()) {
    absl::StrAppend(&text, dim, ", ");
  }
  text += ")}";
  text.resize(RoundUp(kStart + text.size() + 1, kAlignment) - kStart, ' ');
  text.back() = '\n';
  const auto length = static_cast<uint16_t>(text.size());
  const auto header = std::make_shared<std::string>(absl::StrCat(
      kVersion1,
      absl::string_view(reinterpret_cast<const char*>(&length), sizeof length),
      text));
  return {Buffer(header, header->data(), header->size()),
          Buffer(nullptr, array.data, array.bytes())};
}

absl::Status WriteNpy(const TensorView& array, const std::string& path) {
  return WriteFileAtomically(path, EncodeNpy(array));
}

}  // namespace nnrt::cli
