// Codes of a few bits, or digits of a small radix, packed into words.
#include <algorithm>
#include <bit>
#include <limits>

#include "frameworks/import/onnx/converter.h"
#include "ops/elementwise/binary.h"

namespace nnrt::onnx {

namespace {

// A group of digits is one number of `width` bits.
struct Grouping {
  explicit Grouping(NodeReader& node) {
    if (node.HasAttribute("bits")) {
      radix = int64_t{1} << std::min<int64_t>(ReadCount(node, "bits"), 9);
    } else {
      radix = ReadCount(node, "radix");
      digits = ReadCount(node, "group_size");
    }
    int64_t count = 1;
    bool fits = radix >= 2 && radix <= 256;
    for (int64_t i = 0; fits && i < digits; ++i) {
      fits = !__builtin_mul_overflow(count, radix, &count);
    }
    if (fits) {
      width =
          static_cast<int>(std::bit_width(static_cast<uint64_t>(count - 1)));
    } else {
      node.Invalid("expected a radix of 2 to 256, whose groups fit 63 bits");
      digits = 1;
    }
  }

  int64_t radix = 2;
  int64_t digits = 1;
  int width = 1;
};

Term Powers(GraphWriter& graph, int64_t radix, int64_t count) {
  Dims powers = {1};
  while (std::ssize(powers) < count) powers.push_back(powers.back() * radix);
  return Term(graph, graph.Ints(powers)).Cast(DataType::kInt64);
}

// These two work along the last axis, and the lowest digit comes first.
Term ToDigits(const Term& x, int64_t radix, int64_t count) {
  const Term shifted = x.Unsqueeze(x.rank()) / Powers(x.graph(), radix, count);
  return shifted.With<ModBuilder>(x.Int(radix))
      .Merge(x.rank() - 1, x.rank() + 1);
}

Term FromDigits(const Term& x, int64_t radix, int64_t count) {
  const int last = x.rank() - 1;
  Terms extents = x.Extents(0, last);
  const Term numbers = (x.Extent(last) + x.Int(count - 1)) / x.Int(count);
  extents.insert(extents.end(), {numbers, x.Int(count)});
  const Term whole =
      x.Pad(last, x.Int(0), numbers * x.Int(count) - x.Extent(last));
  return (whole.Reshape(extents) * Powers(x.graph(), radix, count)).Sum({-1});
}

int BitsOfWord(NodeReader& node, DataType type) {
  if (type != DataType::kUint8 && type != DataType::kUint32) {
    node.Invalid("expected words of UINT8 or UINT32, found ", Name(type));
  }
  return type == DataType::kUint8 ? 8 : 32;
}

template <Term (*kWork)(NodeReader&, const Term&, const Grouping&)>
TensorId AlongLastAxis(NodeReader& node) {
  Dims swap = AxisRange(0, node.Rank(0));
  const int axis = node.Axis("axis", -1, node.Rank(0));
  if (!node.graph().status().ok()) return node.In(0);
  std::swap(swap[axis], swap.back());
  return kWork(node, node.Operand(0).Transpose(swap).Cast(DataType::kInt64),
               Grouping(node))
      .Transpose(swap);
}

Term Pack(NodeReader& node, const Term& codes, const Grouping& group) {
  const DataType type = node.HasAttribute("output_type")
                            ? node.Type("output_type")
                            : DataType::kUint8;
  const Term bits =
      ToDigits(FromDigits(codes, group.radix, group.digits), 2, group.width);
  return FromDigits(bits, 2, BitsOfWord(node, type)).Cast(type);
}

Term Unpack(NodeReader& node, const Term& words, const Grouping& group) {
  const Term bits =
      ToDigits(words, 2, BitsOfWord(node, node.Operand(0).type()));
  const Term codes =
      ToDigits(FromDigits(bits, 2, group.width), group.radix, group.digits);
  return codes.Take(codes.rank() - 1, node.Operand(1, 0).Iota())
      .Cast(DataType::kUint8);
}

constexpr Converter kConverters[] = {
    {"Pack", One<AlongLastAxis<Pack>>},
    {"Unpack", One<AlongLastAxis<Unpack>>},
};

}  // namespace

Converters PackingConverters() { return kConverters; }

}  // namespace nnrt::onnx
