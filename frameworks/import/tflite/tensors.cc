#include "frameworks/import/tflite/tensors.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "frameworks/import/flat/flat_file.h"
#include "frameworks/writer/term.h"
#include "graph/budget.h"

namespace nnrt::tflite {

namespace {

using flat::List;
using flat::OrEmpty;
using flat::ShapeOf;
using flat::Zeros;
using schema::Type;

DataType TypeOf(Type type) {
  using enum DataType;
  constexpr std::pair<Type, DataType> kTypes[] = {
      {Type::FLOAT32, kFloat32},  {Type::FLOAT16, kFloat16},
      {Type::INT32, kInt32},      {Type::UINT8, kUint8},
      {Type::INT64, kInt64},      {Type::BOOL, kBool},
      {Type::INT16, kInt16},      {Type::COMPLEX64, kFloat32},
      {Type::INT8, kInt8},        {Type::FLOAT64, kFloat64},
      {Type::UINT64, kUint64},    {Type::UINT32, kUint32},
      {Type::UINT16, kUint16},    {Type::INT4, kInt8},
      {Type::BFLOAT16, kFloat32}, {Type::INT2, kInt8}};
  for (const auto& [theirs, ours] : kTypes) {
    if (theirs == type) return ours;
  }
  return kUnknown;
}

// Signed fields of `bits`, from each byte's lowest, as bytes.
absl::StatusOr<Buffer> Unpack(const Buffer& packed, int bits, size_t count) {
  if (packed.size() != CeilDiv(count * bits, 8)) {
    return InvalidError("its ", packed.size(), " bytes do not hold ", count,
                        " values of ", bits, " bits");
  }
  NNRT_ASSIGN_OR_RETURN(Block block, Zeros(count));
  for (size_t i = 0; i < count; ++i) {
    const std::byte high = packed.data()[i * bits / 8]
                           << (8 - bits - i * bits % 8);
    block.data()[i] =
        static_cast<std::byte>(static_cast<int8_t>(high) >> (8 - bits));
  }
  return Buffer(std::move(block), count);
}

absl::StatusOr<Buffer> WidenBfloat16(const Buffer& narrow) {
  NNRT_ASSIGN_OR_RETURN(Block block, Zeros(2 * narrow.size()));
  for (size_t i = 0; i + 1 < narrow.size(); i += 2) {
    std::memcpy(block.data() + 2 * i + 2, narrow.data() + i, 2);
  }
  return Buffer(std::move(block), 2 * narrow.size());
}

std::vector<int64_t> ListOf(schema::Indices kind, const void* table) {
  if (table == nullptr) return {};
  switch (kind) {
    case schema::Indices::Ints:
      return List(static_cast<const schema::Ints*>(table)->values());
    case schema::Indices::Shorts:
      return List(static_cast<const schema::Shorts*>(table)->values());
    case schema::Indices::Bytes:
      return List(static_cast<const schema::Bytes*>(table)->values());
    default:
      return {};
  }
}

// A sparse tensor is a tree with a level for each axis, and one more for each
// axis that is cut into blocks. Its leaves are the values, in order.
class SparseTree {
 public:
  // False if the levels do not suit the shape.
  bool Read(const schema::Sparsity& sparsity, const Shape& shape) {
    const auto& sources = OrEmpty(sparsity.levels());
    const int rank = shape.rank();
    const size_t count = rank + OrEmpty(sparsity.blocked_axes()).size();
    if (count > size_t{2} * rank || sources.size() != count ||
        OrEmpty(sparsity.order()).size() != count) {
      return false;
    }
    const std::vector<int64_t> order = List(sparsity.order());
    if (!std::ranges::is_permutation(order, AxisRange(0, count))) return false;
    Dims extents = shape.dims();
    Dims strides = DenseStrides(shape);
    for (const int32_t axis : OrEmpty(sparsity.blocked_axes())) {
      const auto place = std::ranges::find(order, std::ssize(extents));
      const int64_t block = sources.Get(place - order.begin())->size();
      if (axis < 0 || axis >= rank || block < 1 || extents[axis] % block != 0) {
        return false;
      }
      extents.push_back(block);
      strides.push_back(int64_t{strides[axis]});
      extents[axis] /= block;
      strides[axis] *= block;
    }
    for (size_t i = 0; i < count; ++i) {
      const schema::Level& source = *sources.Get(i);
      const Level& level = levels_.emplace_back(
          Level{source.is_sparse(), extents[order[i]], strides[order[i]],
                ListOf(source.segments_type(), source.segments()),
                ListOf(source.indices_type(), source.indices())});
      const size_t listed = level.segments.size() + level.indices.size();
      if (!Budget::TrySpend(Budget::kWrittenBytes, listed) ||
          !std::ranges::is_sorted(level.segments)) {
        return false;
      }
    }
    return true;
  }

  // Calls visit(leaf, place in the dense tensor), until that gives false.
  bool Walk(absl::FunctionRef<bool(int64_t, int64_t)> visit, size_t depth = 0,
            int64_t parent = 0, int64_t place = 0) const {
    if (depth == levels_.size()) return visit(parent, place);
    const Level& level = levels_[depth];
    int64_t begin = parent * level.extent;
    int64_t end = begin + level.extent;
    if (level.is_sparse) {
      if (parent + 1 >= std::ssize(level.segments)) return false;
      begin = level.segments[parent];
      end = level.segments[parent + 1];
      if (begin < 0 || end > std::ssize(level.indices) ||
          end - begin > level.extent) {
        return false;
      }
    }
    for (int64_t i = begin; i < end; ++i) {
      const int64_t index = level.is_sparse ? level.indices[i] : i - begin;
      if (index < 0 || index >= level.extent ||
          !Walk(visit, depth + 1, i, place + index * level.stride)) {
        return false;
      }
    }
    return true;
  }

 private:
  struct Level {
    bool is_sparse;
    int64_t extent;
    int64_t stride;
    std::vector<int64_t> segments;
    std::vector<int64_t> indices;
  };

  std::vector<Level> levels_;
};

absl::StatusOr<Buffer> Densify(const schema::Sparsity& sparsity,
                               const Buffer& values, const TensorView& dense) {
  NNRT_ASSIGN_OR_RETURN(Block block, Zeros(dense.bytes()));
  const size_t size = SizeOf(dense.type);
  const auto copy = [&](int64_t leaf, int64_t place) {
    if ((leaf + 1) * size > values.size()) return false;
    std::memcpy(block.data() + place * size, values.data() + leaf * size, size);
    return true;
  };
  SparseTree tree;
  if (dense.size() > 0 &&
      !(tree.Read(sparsity, dense.shape) && tree.Walk(copy))) {
    return InvalidError("its sparse indices do not suit ", dense.ToString());
  }
  return Buffer(std::move(block), dense.bytes());
}

}  // namespace

absl::StatusOr<flat::FileTensor> Describe(const schema::Tensor& source) {
  flat::FileTensor found = {
      .tensor = {flat::Text(source.name()), TypeOf(source.type())},
      .is_complex = source.type() == Type::COMPLEX64,
      .is_variable = source.is_variable()};
  Tensor& tensor = found.tensor;
  if (tensor.type == DataType::kUnknown) {
    const std::string name = schema::EnumNameType(source.type());
    return UnsupportedError(
        Quoted(tensor.name), " has the type ",
        name.empty() ? absl::StrCat(static_cast<int>(source.type())) : name,
        ", which is not supported");
  }
  NNRT_ASSIGN_OR_RETURN(
      tensor.shape,
      ShapeOf(OrEmpty(source.open_shape()).size() > 0 ? source.open_shape()
                                                      : source.shape()));
  const schema::Quantization& entries = OrEmpty(source.quantization());
  if (entries.details_kind() != 0) {
    return UnsupportedError(Quoted(tensor.name),
                            " is quantised in blocks or in a custom way, which "
                            "is not supported");
  }
  if (!IsInteger(tensor.type) || OrEmpty(entries.scales()).size() == 0) {
    return found;
  }
  Quantization read = {List<double>(entries.scales()),
                       List<int32_t>(entries.zero_points())};
  if (read.zero_points.size() <= 1) {
    read.zero_points.resize(read.scales.size(),
                            read.zero_points.empty() ? 0 : read.zero_points[0]);
  }
  // Old converters gave a bias the axis of its weights.
  found.axis = tensor.shape.rank() == 1 ? 0 : entries.axis();
  if (read.scales != std::vector{0.0}) {
    tensor.quantization = std::make_shared<Quantization>(std::move(read));
  }
  return found;
}

absl::StatusOr<flat::FileTensor> WithData(const schema::Tensor& source,
                                          Buffer bytes) {
  NNRT_ASSIGN_OR_RETURN(flat::FileTensor found, Describe(source));
  Tensor& tensor = found.tensor;
  if (found.is_complex || source.external_buffer() != 0) {
    return UnsupportedError(
        found.is_complex ? "a complex constant" : "a constant in another file",
        " is not supported");
  }
  NNRT_ASSIGN_OR_RETURN(tensor.shape, ShapeOf(source.shape()));
  if (!tensor.shape.IsStatic()) return found;
  const TensorView view = tensor.View();
  if (source.sparsity() != nullptr) {
    if (source.type() == Type::BFLOAT16 || source.type() == Type::INT4 ||
        source.type() == Type::INT2) {
      return UnsupportedError("sparse ", schema::EnumNameType(source.type()),
                              " is not supported");
    }
    NNRT_ASSIGN_OR_RETURN(bytes, Densify(*source.sparsity(), bytes, view));
  } else if (!bytes.has_value()) {
    if (!source.is_variable() && view.size() > 0) return found;
    NNRT_ASSIGN_OR_RETURN(Block block, Zeros(view.bytes()));
    bytes = Buffer(std::move(block), view.bytes());
    if (tensor.quantization != nullptr) {
      // Zeros in real numbers.
      tensor.quantization = std::make_shared<Quantization>(
          Quantization{{tensor.quantization->scales[0]}, {0}});
    }
  } else if (source.type() == Type::INT4 || source.type() == Type::INT2) {
    NNRT_ASSIGN_OR_RETURN(
        bytes, Unpack(bytes, source.type() == Type::INT4 ? 4 : 2, view.size()));
  } else if (source.type() == Type::BFLOAT16) {
    NNRT_ASSIGN_OR_RETURN(bytes, WidenBfloat16(bytes));
  }
  tensor.data = std::move(bytes);
  return found;
}

}  // namespace nnrt::tflite
