#include "frameworks/import/mindspore/packing.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>
#include <vector>

#include "frameworks/import/flat/flat_file.h"

namespace nnrt::mindspore {

namespace {

using Packing = schema::WeightQuantCompressType;

// Reads fields of up to 32 bits. Past the end they are 0.
class BitReader {
 public:
  explicit BitReader(const Buffer& bytes) : bytes_(bytes) {}

  bool overran() const { return next_ > 8 * bytes_.size(); }

  // From each byte's lowest bit.
  uint32_t Rising(int bits) {
    uint32_t field = 0;
    for (int i = 0; i < bits; ++i, ++next_) field |= Bit(next_ % 8) << i;
    return field;
  }
  // From each byte's highest.
  uint32_t Falling(int bits) {
    uint32_t field = 0;
    for (int i = 0; i < bits; ++i, ++next_) {
      field = 2 * field + Bit(7 - next_ % 8);
    }
    return field;
  }

 private:
  uint32_t Bit(size_t place) const {
    return next_ / 8 < bytes_.size()
               ? std::to_integer<uint32_t>(bytes_.data()[next_ / 8]) >> place &
                     1
               : 0;
  }

  const Buffer& bytes_;
  size_t next_ = 0;
};

// The dense values. Each decoder gives false for data that is damaged.
class Values {
 public:
  Values(std::byte* data, const Tensor& tensor)
      : data_(data),
        size_(SizeOf(tensor.type)),
        count_(tensor.shape.NumElements()) {}

  int64_t count() const { return count_; }
  // Keeps the low bytes.
  void Set(int64_t index, uint32_t value) const {
    std::memcpy(data_ + index * size_, &value, size_);
  }

 private:
  std::byte* data_;
  size_t size_;
  int64_t count_;
};

uint32_t Centered(uint32_t field, int bits) {
  return field - (1U << (bits - 1));
}

bool DecodeFields(const Buffer& bytes, int bits, const Values& values) {
  BitReader reader(bytes);
  for (int64_t i = 0; i < values.count() && !reader.overran(); ++i) {
    values.Set(i, Centered(reader.Rising(bits), bits));
  }
  return !reader.overran();
}

// A list of the distinct values, and `count` choices among them.
bool DecodeChoices(BitReader& reader, int bits, int64_t count,
                   absl::FunctionRef<void(int64_t, uint32_t)> take) {
  const uint32_t listed = reader.Falling(bits);
  std::vector<uint32_t> distinct(listed == 0 ? 1U << bits : listed);
  for (uint32_t& value : distinct) value = Centered(reader.Falling(bits), bits);
  const int width = std::bit_width(distinct.size() - 1);
  for (int64_t i = 0; i < count && !reader.overran(); ++i) {
    const uint32_t choice = reader.Falling(width);
    if (choice >= distinct.size()) return false;
    take(i, distinct[choice]);
  }
  return !reader.overran();
}

bool DecodeIndexed(const Buffer& bytes, int bits, const Values& values) {
  BitReader reader(bytes);
  return DecodeChoices(
      reader, bits, values.count(),
      [&](int64_t i, uint32_t value) { values.Set(i, value); });
}

bool DecodeSparse(const Buffer& bytes, int bits,
                  const std::vector<int32_t>& zero_points,
                  const Values& values) {
  BitReader reader(bytes);
  const int gap_bits = static_cast<int>(reader.Falling(8));
  const int64_t count = reader.Falling(32);
  const int64_t run = values.count() / std::ssize(zero_points);
  std::vector<int16_t> kept;
  if (gap_bits > 32 || count > values.count() ||
      run * std::ssize(zero_points) != values.count() ||
      !DecodeChoices(reader, bits, count, [&](int64_t /*i*/, uint32_t value) {
        kept.push_back(static_cast<int16_t>(value));
      })) {
    return false;
  }
  for (int64_t i = 0; i < values.count(); ++i) {
    values.Set(i, zero_points[i / run]);
  }
  int64_t next = 0;
  for (const int16_t value : kept) {
    next += reader.Falling(gap_bits);
    if (next >= values.count()) return false;
    values.Set(next++, value);
  }
  return !reader.overran();
}

template <typename T>
T Load(const Buffer& bytes, size_t offset) {
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof(T));
  return value;
}

// Finite-state entropy coding.
bool DecodeEntropy(const Buffer& bytes, const Values& values) {
  constexpr size_t kHeader = 8;
  constexpr int kMostLog = 16;
  if (bytes.size() < kHeader) return false;
  const size_t symbols = Load<uint16_t>(bytes, 0);
  const int log = Load<uint16_t>(bytes, 2);
  const size_t words = Load<uint32_t>(bytes, 4);
  const size_t list = RoundUp(4 * symbols, 8);
  const size_t stream = kHeader + 2 * list;
  if (log > kMostLog || words == 0 || bytes.size() <= stream + 8 * words) {
    return false;
  }
  const int last_bits = Load<uint8_t>(bytes, stream + 8 * words);

  struct State {
    size_t symbol;
    uint32_t base;
    int width;
  };
  const uint32_t size = 1U << log;
  std::vector<State> states(size);
  std::vector<uint32_t> counters;
  size_t placed = 0;
  for (size_t symbol = 0; symbol < symbols; ++symbol) {
    const uint32_t frequency =
        counters.emplace_back(Load<uint32_t>(bytes, kHeader + 4 * symbol));
    if (frequency > size - placed) return false;
    for (uint32_t i = 0; i < frequency; ++i, ++placed) {
      states[placed * (size / 2 + size / 8 + 3) % size].symbol = symbol;
    }
  }
  if (placed != size || last_bits > 64) return false;
  for (State& state : states) {
    const uint32_t x = counters[state.symbol]++;
    state.width = log + 1 - static_cast<int>(std::bit_width(x));
    if (x == 0 || state.width < 0) return false;
    state.base = (x << state.width) - size;
  }

  int64_t end = static_cast<int64_t>(64 * (words - 1)) + last_bits;
  const auto take = [&](int width) {
    uint32_t field = 0;
    end -= width;
    for (int64_t at = std::max<int64_t>(end, 0); at < end + width; ++at) {
      field =
          2 * field +
          (Load<uint64_t>(bytes, stream + at / 64 * 8) >> (63 - at % 64) & 1);
    }
    return field;
  };
  uint32_t next = take(log);
  for (int64_t i = values.count() - 1; i >= 0; --i) {
    if (end < 0 || next >= size) return false;
    const State& state = states[next];
    values.Set(i, Load<uint32_t>(bytes, kHeader + list + 4 * state.symbol));
    next = state.base + take(state.width);
  }
  return true;
}

}  // namespace

absl::Status Unpack(const schema::Tensor& source, Tensor& tensor) {
  const Packing packing = source.weight_quant_compress_type();
  const int bits = flat::OrEmpty(source.quant_params()).size() > 0
                       ? source.quant_params()->Get(0)->num_bits()
                       : 8;
  const bool is_entropy =
      packing == Packing::FSE || packing == Packing::FSE_INT;
  const bool is_fields =
      packing == Packing::NONE || packing == Packing::BITPACKING;
  if (source.enable_huffman_code()) {
    return UnsupportedError("Huffman-coded weights are not supported");
  }
  if (is_fields && (tensor.quantization == nullptr || bits < 1 || bits >= 16 ||
                    bits == 8 || SizeOf(tensor.type) > 2)) {
    return absl::OkStatus();
  }
  if (packing > Packing::FSE_INT || packing < Packing::NONE) {
    return UnsupportedError("weight compression ", static_cast<int>(packing),
                            " is not supported");
  }
  if (packing == Packing::FSE) {
    tensor.type = DataType::kFloat32;
    tensor.quantization = nullptr;
  } else if (tensor.quantization == nullptr || bits < 1 || bits > 16) {
    return InvalidError("compressed weights need entries of 1 to 16 bits");
  } else {
    tensor.type = bits > 8 ? DataType::kInt16 : DataType::kInt8;
  }
  const size_t size = tensor.View().bytes();
  NNRT_ASSIGN_OR_RETURN(Block block, flat::Zeros(size));
  const Values values(block.data(), tensor);
  const bool is_whole =
      is_entropy  ? DecodeEntropy(tensor.data, values)
      : is_fields ? DecodeFields(tensor.data, bits, values)
      : packing == Packing::INDEXING
          ? DecodeIndexed(tensor.data, bits, values)
          : DecodeSparse(tensor.data, bits, tensor.quantization->zero_points,
                         values);
  if (!is_whole) return InvalidError("its compressed weights are damaged");
  tensor.data = Buffer(std::move(block), size);
  return absl::OkStatus();
}

}  // namespace nnrt::mindspore
