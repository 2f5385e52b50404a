#include "frameworks/import/onnx/tensors.h"

#include <bit>
#include <iterator>
#include <utility>

#include "absl/strings/numbers.h"
#include "frameworks/import/onnx/parse.h"
#include "interfaces/proto/onnx_model.pb.h"

namespace nnrt::onnx {

namespace {

static_assert(std::endian::native == std::endian::little,
              "raw_data is little-endian");

constexpr int kString = 8;
constexpr char kStringAdvice[] =
    ": this model works on text itself; tokenise outside the graph, and export "
    "it with numbers as inputs and outputs";

struct TypeCode {
  const char* name;
  DataType type = DataType::kUnknown;
};

// By TensorProto.DataType.
constexpr TypeCode kTypeCodes[] = {{"undefined"},
                                   {"float", DataType::kFloat32},
                                   {"uint8", DataType::kUint8},
                                   {"int8", DataType::kInt8},
                                   {"uint16", DataType::kUint16},
                                   {"int16", DataType::kInt16},
                                   {"int32", DataType::kInt32},
                                   {"int64", DataType::kInt64},
                                   {"string"},
                                   {"bool", DataType::kBool},
                                   {"float16", DataType::kFloat16},
                                   {"double", DataType::kFloat64},
                                   {"uint32", DataType::kUint32},
                                   {"uint64", DataType::kUint64},
                                   {"complex64"},
                                   {"complex128"},
                                   {"bfloat16", DataType::kFloat32},
                                   {"float8e4m3fn"},
                                   {"float8e4m3fnuz"},
                                   {"float8e5m2"},
                                   {"float8e5m2fnuz"},
                                   {"uint4"},
                                   {"int4"},
                                   {"float4e2m1"},
                                   {"float8e8m0"},
                                   {"uint2"},
                                   {"int2"}};

template <typename T>
absl::StatusOr<Buffer> FromList(const google::protobuf::RepeatedField<T>& list,
                                const TensorView& like) {
  if (list.size() != like.size()) {
    return InvalidError("it has ", list.size(), " values, and ",
                        like.ToString(), " needs ", like.size());
  }
  OutputBuffer buffer;
  NNRT_RETURN_IF_ERROR(buffer.Claim(like));
  // A float16 is listed as its bits.
  const DataType stored =
      like.type == DataType::kFloat16 ? DataType::kUint16 : like.type;
  ConvertElements(DataTypeOf<T>(), list.data(), stored, buffer.view().data,
                  list.size());
  return buffer.Release();
}

absl::StatusOr<Buffer> Aligned(Buffer bytes, DataType type) {
  if (reinterpret_cast<uintptr_t>(bytes.data()) % SizeOf(type) == 0) {
    return bytes;
  }
  return Buffer::CopyOf(bytes.data(), bytes.size());
}

const std::string* Entry(const wire::Tensor& source, absl::string_view key) {
  for (const wire::Entry& entry : source.external_data()) {
    if (entry.key() == key) return &entry.value();
  }
  return nullptr;
}

absl::StatusOr<size_t> Number(const wire::Tensor& source, const char* key,
                              size_t fallback) {
  const std::string* text = Entry(source, key);
  size_t value = fallback;
  if (text == nullptr || absl::SimpleAtoi(*text, &value)) return value;
  return InvalidError("the ", key, " of its external data cannot be ",
                      Quoted(*text));
}

absl::StatusOr<Buffer> ReadExternal(const wire::Tensor& source, size_t size,
                                    ExternalFiles& files) {
  NNRT_ASSIGN_OR_RETURN(const std::string location, ExternalLocation(source));
  NNRT_ASSIGN_OR_RETURN(const size_t offset, Number(source, "offset", 0));
  // A length of 0 stands for none.
  NNRT_ASSIGN_OR_RETURN(const size_t length, Number(source, "length", 0));
  if (length != 0 && length != size) {
    return InvalidError("its external data has ", length,
                        " bytes, and it needs ", size);
  }
  return files.Read(location, offset, size);
}

absl::StatusOr<Shape> ReadShape(const wire::Tensor& source) {
  const Shape shape(Dims(source.dims().begin(), source.dims().end()));
  NNRT_RETURN_IF_ERROR(CheckLimits(shape));
  if (shape.IsStatic()) return shape;
  return InvalidError("it has a negative dimension");
}

absl::Status CheckBytes(size_t size, const TensorView& like) {
  if (size == like.bytes()) return absl::OkStatus();
  return InvalidError("it has ", size, " bytes, and ", like.ToString(),
                      " needs ", like.bytes());
}

absl::StatusOr<Buffer> TakeData(wire::Tensor& source, const TensorView& like,
                                const UnreadData& unread,
                                ExternalFiles& external) {
  if (IsExternal(source)) {
    NNRT_ASSIGN_OR_RETURN(Buffer bytes,
                          ReadExternal(source, like.bytes(), external));
    return Aligned(std::move(bytes), like.type);
  }
  if (source.has_raw_data()) {
    NNRT_RETURN_IF_ERROR(CheckBytes(source.raw_data().size(), like));
    const auto bytes =
        std::make_shared<std::string>(std::move(*source.mutable_raw_data()));
    return Aligned(Buffer(bytes, bytes->data(), bytes->size()), like.type);
  }
  if (const auto it = unread.places.find(&source); it != unread.places.end()) {
    const auto [offset, size] = it->second;
    NNRT_RETURN_IF_ERROR(CheckBytes(size, like));
    NNRT_ASSIGN_OR_RETURN(Block block, Block::ForWeights(size));
    NNRT_RETURN_IF_ERROR(unread.file.ReadInto(offset, size, block.data()));
    return Buffer(std::move(block), size);
  }
  switch (like.type) {
    case DataType::kFloat32:
      return FromList(source.float_data(), like);
    case DataType::kFloat64:
      return FromList(source.double_data(), like);
    case DataType::kInt64:
      return FromList(source.int64_data(), like);
    case DataType::kUint32:
    case DataType::kUint64:
      return FromList(source.uint64_data(), like);
    default:
      return FromList(source.int32_data(), like);
  }
}

}  // namespace

absl::StatusOr<DataType> ReadDataType(int64_t code) {
  if (code < 0 || code >= std::ssize(kTypeCodes)) {
    return UnsupportedError("ONNX data type ", code, " is not supported");
  }
  if (kTypeCodes[code].type != DataType::kUnknown) return kTypeCodes[code].type;
  return UnsupportedError("data type ", kTypeCodes[code].name,
                          " is not supported",
                          code == kString ? kStringAdvice : "");
}

absl::StatusOr<std::optional<Packed>> ReadAsBytes(wire::Tensor& source) {
  constexpr int kUint8 = 2;
  constexpr int kUint16 = 4;
  const int code = source.data_type();
  if (code != Packed::kBfloat16 && code != Packed::kUint4 &&
      code != Packed::kInt4) {
    return std::nullopt;
  }
  NNRT_ASSIGN_OR_RETURN(const Shape shape, ReadShape(source));
  source.set_data_type(code == Packed::kBfloat16 ? kUint16 : kUint8);
  if (code != Packed::kBfloat16) {
    source.clear_dims();
    source.add_dims(CeilDiv(shape.NumElements(), 2));
  }
  return Packed{static_cast<Packed::Type>(code), shape};
}

bool IsExternal(const wire::Tensor& source) {
  return source.data_location() != 0;
}

absl::StatusOr<std::string> ExternalLocation(const wire::Tensor& source) {
  const std::string* location = Entry(source, "location");
  if (location == nullptr) {
    return InvalidError("its external data has no location");
  }
  return *location;
}

absl::StatusOr<Tensor> TakeTensor(wire::Tensor& source,
                                  const UnreadData& unread,
                                  ExternalFiles& external) {
  if (source.data_type() == Packed::kBfloat16) {
    return UnsupportedError("data type bfloat16 is not supported");
  }
  Tensor tensor = {.name = source.name()};
  NNRT_ASSIGN_OR_RETURN(tensor.type, ReadDataType(source.data_type()));
  NNRT_ASSIGN_OR_RETURN(tensor.shape, ReadShape(source));
  NNRT_ASSIGN_OR_RETURN(tensor.data,
                        TakeData(source, tensor.View(), unread, external));
  std::string name = std::move(*source.mutable_name());
  source.Clear();
  *source.mutable_name() = std::move(name);
  return tensor;
}

absl::StatusOr<Tensor> ReadDeclaration(const wire::ValueInfo& source) {
  if (!source.type().has_tensor_type()) {
    return UnsupportedError("a value that is not a tensor is not supported");
  }
  NNRT_ASSIGN_OR_RETURN(Tensor tensor,
                        ReadTensorType(source.type().tensor_type()));
  tensor.name = source.name();
  return tensor;
}

absl::StatusOr<Tensor> ReadTensorType(const wire::TensorType& type) {
  Tensor tensor;
  NNRT_ASSIGN_OR_RETURN(tensor.type, ReadDataType(type.elem_type()));
  if (!type.has_shape()) return tensor;
  tensor.shape = Shape();
  for (const wire::Dimension& dim : type.shape().dim()) {
    tensor.shape.dims().push_back(dim.has_dim_value() && dim.dim_value() >= 0
                                      ? dim.dim_value()
                                      : kDynamic);
  }
  NNRT_RETURN_IF_ERROR(CheckLimits(tensor.shape));
  return tensor;
}

}  // namespace nnrt::onnx
