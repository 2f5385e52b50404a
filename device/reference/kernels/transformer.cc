#include <algorithm>
#include <cmath>
#include <limits>

#include "device/reference/kernels/families.h"
#include "device/reference/loops.h"
#include "device/reference/pace.h"
#include "ops/nn/transformer.h"

namespace nnrt::reference {

namespace {

using enum AttentionBuilder::Input;

void Normalize(absl::Span<double> scores, std::optional<float> nan_fill) {
  double largest = -std::numeric_limits<double>::infinity();
  for (const double score : scores) largest = std::max(largest, score);
  double sum = 0;
  for (double& score : scores) sum += score = std::exp(score - largest);
  for (double& score : scores) {
    score /= sum;
    if (nan_fill && std::isnan(score)) score = *nan_fill;
  }
}

template <typename T>
absl::Status Attend(const KernelContext& op) {
  const auto& attrs = op.attrs<AttentionAttrs>();
  const Shape& result = op.output().shape;
  const int rank = result.rank();
  const int64_t keys = op.shape(kValue)[op.shape(kValue).rank() - 2];
  // By input, as if it had the result's rank. The last two are taken apart.
  std::array<Dims, 6> strides;
  std::array<std::array<int64_t, 2>, 6> inner;
  for (int i = 0; i < std::ssize(strides); ++i) {
    strides[i] = op.has_input(i) ? StridesAs(op.shape(i), result) : Dims(rank);
    inner[i] = {strides[i][rank - 2], strides[i][rank - 1]};
    strides[i].pop_back();
    if (i == kKey || i == kValue) strides[i].back() = 0;
  }
  if (attrs.transposed_keys) std::swap(inner[kKey][0], inner[kKey][1]);
  const int64_t depth = op.shape(kQuery).back();
  NNRT_ASSIGN_OR_RETURN(const auto scores, op.Scratch<double>(keys));
  Pace pace(op);
  for (Walk<6> at(result.Slice(0, rank - 1), strides); at; ++at) {
    NNRT_RETURN_IF_ERROR(pace.Step((keys + 1) * (depth + result.back())));
    const auto cell = [&](int input, int64_t row, int64_t column) {
      return at[input] + row * inner[input][0] + column * inner[input][1];
    };
    for (int64_t s = 0; s < keys; ++s) {
      double product = 0;
      for (int64_t d = 0; d < depth; ++d) {
        product += double{op.In<T>(kQuery)[cell(kQuery, 0, d)]} *
                   op.In<T>(kKey)[cell(kKey, s, d)];
      }
      const T bias =
          op.has_input(kBias) ? op.In<T>(kBias)[cell(kBias, 0, s)] : 0;
      const bool hidden =
          op.has_input(kMask) &&
          (op.input(kMask).Int(cell(kMask, 0, s)) != 0) == attrs.mask_hides;
      scores[s] = hidden ? T{attrs.fill} + (attrs.bias_last ? bias : 0)
                         : static_cast<T>(product) * *op.In<T>(kScale) + bias;
    }
    Normalize(scores, attrs.nan_fill);
    for (int64_t e = 0; e < result.back(); ++e) {
      double sum = 0;
      for (int64_t s = 0; s < keys; ++s) {
        sum += scores[s] * op.In<T>(kValue)[cell(kValue, s, e)];
      }
      op.Out<T>()[at.position() * result.back() + e] = static_cast<T>(sum);
    }
  }
  return absl::OkStatus();
}

absl::Status Attention(const KernelContext& op) {
  if (op.output().size() == 0) return absl::OkStatus();
  return ForFloats(op.input(0).type,
                   [&]<typename T>() { return Attend<T>(op); });
}

absl::Status RmsNorm(const KernelContext& op) {
  const int64_t width = op.shape(0).back();
  return ForFloats(op.input(0).type, [&]<typename T>() {
    Pace pace(op);
    for (int64_t at = 0, size = op.output().size(); at < size; at += width) {
      NNRT_RETURN_IF_ERROR(pace.Step(width));
      const T* x = op.In<T>(0) + at;
      double squares = 0;
      for (int64_t i = 0; i < width; ++i) squares += double{x[i]} * x[i];
      const double root = std::sqrt(squares / static_cast<double>(width) +
                                    op.attrs<RmsNormAttrs>().epsilon);
      for (int64_t i = 0; i < width; ++i) {
        op.Out<T>()[at + i] = static_cast<T>(
            x[i] / root * (op.has_input(1) ? op.In<T>(1)[i] : 1));
      }
    }
    return absl::OkStatus();
  });
}

absl::Status Rotary(const KernelContext& op) {
  const Shape& result = op.output().shape;
  const int64_t gap =
      op.attrs<RotaryAttrs>().interleaved ? 1 : result.back() / 2;
  return ForFloats(op.input(0).type, [&]<typename T>() {
    Pace pace(op);
    for (Walk<3> at(result, {StridesAs(op.shape(0), result),
                             StridesAs(op.shape(1), result),
                             StridesAs(op.shape(2), result)});
         at; ++at) {
      NNRT_RETURN_IF_ERROR(pace.Step(1));
      const T* x = op.In<T>(0) + at[0];
      const T turned = at.position() / gap % 2 == 0 ? -x[gap] : x[-gap];
      op.Out<T>()[at.position()] =
          *x * op.In<T>(1)[at[1]] + turned * op.In<T>(2)[at[2]];
    }
    return absl::OkStatus();
  });
}

absl::Status Append(const KernelContext& op) {
  using enum AppendBuilder::Input;
  const TensorView& cache = op.input(kCache);
  const TensorView& update = op.input(kUpdate);
  const TensorView& y = op.output();
  const int64_t heads = y.shape[1];
  const size_t row = y.shape[3] * SizeOf(y.type);
  const int64_t room = y.shape[2] - update.shape[2];
  for (int64_t i = 0; i < y.shape[0] * heads; ++i) {
    const int64_t start = op.input(kStarts).Int(i / heads);
    NNRT_RETURN_IF_ERROR(
        CheckInRange("starts", start, 0, std::min(room, cache.shape[2])));
    const auto line = [&](const TensorView& x) {
      return x.As<std::byte>() + i * x.shape[2] * row;
    };
    std::byte* to = std::copy_n(line(cache), start * row, line(y));
    to = std::copy_n(line(update), update.shape[2] * row, to);
    std::fill_n(to, (room - start) * row, std::byte{0});
  }
  return absl::OkStatus();
}

// Output `index` is the cache, and then the update with its heads first.
void ExtendCache(const KernelContext& op, int index) {
  const TensorView& update = op.input(CacheAttentionBuilder::kKey + index - 1);
  const TensorView& past =
      op.input(CacheAttentionBuilder::kPastKeys + index - 1);
  const TensorView& whole = op.output(index);
  const int64_t tokens = update.shape[1];
  const int64_t heads = update.shape[2];
  const int64_t depth = update.shape[3];
  const int64_t old = past.shape[2] * depth;
  for (int64_t i = 0, at = 0, size = whole.size(); at < size; ++i) {
    std::copy(past.At(i * old), past.At((i + 1) * old), whole.At(at));
    at += old;
    for (int64_t t = 0; t < tokens; ++t, at += depth) {
      const int64_t row = (i / heads * tokens + t) * heads + i % heads;
      ConvertElements(update.type, update.At(row * depth), whole.type,
                      whole.At(at), depth);
    }
  }
}

absl::Status CacheAttention(const KernelContext& op) {
  ExtendCache(op, 1);
  ExtendCache(op, 2);
  if (op.output().size() == 0) return absl::OkStatus();
  const Shape& result = op.output().shape;
  const TensorView& keys = op.output(1);
  const int64_t length = keys.shape[2];
  const int64_t depth = result[3];
  NNRT_ASSIGN_OR_RETURN(const auto room, op.Scratch<double>(length));
  Pace pace(op);
  for (Walk<0> at(result.Slice(0, 3), {}); at; ++at) {
    NNRT_RETURN_IF_ERROR(pace.Step(2 * length * depth));
    const Dims& index = at.index();
    const int64_t head =
        (index[0] * result[2] + index[2]) * keys.shape[1] / result[2];
    const auto scores = room.first(length - result[1] + index[1] + 1);
    const auto cell = [&](int64_t s, int64_t d) {
      return (head * length + s) * depth + d;
    };
    for (int64_t s = 0; s < std::ssize(scores); ++s) {
      scores[s] = 0;
      for (int64_t d = 0; d < depth; ++d) {
        scores[s] +=
            op.In<float>(0)[at.position() * depth + d] * keys.Real(cell(s, d));
      }
      scores[s] *= op.attrs<CacheAttentionAttrs>().scale;
    }
    Normalize(scores, std::nullopt);
    for (int64_t d = 0; d < depth; ++d) {
      double sum = 0;
      for (int64_t s = 0; s < std::ssize(scores); ++s) {
        sum += scores[s] * op.output(2).Real(cell(s, d));
      }
      op.Out<float>()[at.position() * depth + d] = static_cast<float>(sum);
    }
  }
  return absl::OkStatus();
}

constexpr Kernel kKernels[] = {
    {kOpCacheAttention, Domain::kRaw, CacheAttention},
    {kOpAppend, Domain::kRaw, Append},
    {kOpAttention, Domain::kMath, Attention},
    {kOpRmsNorm, Domain::kMath, RmsNorm},
    {kOpRotary, Domain::kMath, Rotary},
};

}  // namespace

Kernels TransformerKernels() { return kKernels; }

}  // namespace nnrt::reference
