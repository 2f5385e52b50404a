#include "device/cpu/weights/packed_words.h"

#include <algorithm>
#include <cstdlib>

namespace nnrt::cpu {

namespace {

// Whether two bytes times these weights could leave 16 bits.
bool Overflows(int32_t first, int32_t second) {
  return std::abs(first + second) > 128;
}

// Judges by the first vectors of columns. Trained weights are mostly far below
// their channel's largest, so that few words need a second row.
bool SplitsSeldom(const ByteMatrix& weights, const void* data, int64_t lanes) {
  constexpr int64_t kSampledVectors = 4;
  const int64_t end = std::min(kSampledVectors * lanes, weights.columns);
  int64_t split = 0;
  for (int64_t first = 0; first < end; first += lanes) {
    for (int64_t k = 0; k < weights.depth; k += 4) {
      bool overflows = false;
      for (int64_t column = first; column < std::min(first + lanes, end);
           ++column) {
        const int32_t zero = weights.ZeroPoint(column);
        for (const int64_t pair : {k, k + 2}) {
          overflows |= Overflows(weights.At(data, pair, column) + zero,
                                 weights.At(data, pair + 1, column) + zero);
        }
      }
      split += overflows ? 1 : 0;
    }
  }
  // A row of quads is about 1.25 times as fast as two of pairs, and looking for
  // a vector's rests costs about two rows.
  const int64_t vectors = CeilDiv(end, lanes);
  return (split + 2 * vectors) * 4 <= CeilDiv(weights.depth, 4) * vectors;
}

}  // namespace

Words ChooseWords(const ByteMatrix& weights, const void* data) {
  const IntegerKernels& kernels = BestIntegerKernels();
  const auto has = [&](Words form) {
    return kernels.product(form).stage != nullptr;
  };
  if (has(Words::kQuads)) return Words::kQuads;
  return has(Words::kSplitQuads) && data != nullptr &&
                 SplitsSeldom(weights, data, kernels.lanes)
             ? Words::kSplitQuads
             : Words::kPairs;
}

PackedWords::RestOffsets PackedWords::LocateRests() const {
  const int64_t starts = Offset(groups_, 0);
  if (form_ != Words::kSplitQuads) return {starts, starts, starts, starts};
  const int64_t lanes = kernels_->lanes;
  const int64_t vectors = VectorIndex(groups_, 0);
  const int64_t indices = starts + vectors + 1;
  const int64_t weights = RoundUp(indices + vectors * words(), lanes);
  return {starts, indices, weights, weights + vectors * words() * lanes};
}

Rests PackedWords::RestsAt(const int32_t* packed, int64_t group,
                           int64_t column) const {
  if (form_ != Words::kSplitQuads) return {};
  const RestOffsets rests = LocateRests();
  return {packed + rests.starts + VectorIndex(group, column),
          packed + rests.words, packed + rests.weights};
}

template <typename Element>
void PackedWords::PackPanel(const void* from, int64_t group, int64_t column,
                            int32_t* packed) const {
  constexpr int64_t kPerWord = kWordBytes / sizeof(Element);
  const int64_t width = PanelWidth(column);
  int32_t* const sums = packed + Offset(group, column);
  int32_t* const rows = sums + head_rows() * width;
  for (int64_t lane = 0; lane < std::min(width, columns() - column); ++lane) {
    const int64_t own = group * columns() + column + lane;
    const int32_t zero = has_zero_points_ ? weights_.ZeroPoint(own) : 0;
    int32_t sum = 0;
    weights_.ForColumn(from, own, [&](uint64_t k, int32_t weight) {
      weight += zero;
      reinterpret_cast<Element*>(rows + k / kPerWord * width +
                                 lane)[k % kPerWord] =
          static_cast<Element>(weight);
      sum += weight;
    });
    if (form_ != Words::kPairs) sums[lane] = sum;
    if (has_zero_points_) sums[width + lane] = zero;
  }
}

// The columns before it are split already.
void PackedWords::SplitVector(int64_t group, int64_t column,
                              int32_t* packed) const {
  const RestOffsets rests = LocateRests();
  const int64_t lanes = kernels_->lanes;
  const int64_t lane = column % panel();
  const int64_t width = PanelWidth(column - lane);
  int32_t* const start = packed + rests.starts + VectorIndex(group, column);
  start[1] = start[0];
  for (int32_t word = 0; word < words(); ++word) {
    auto* const row =
        reinterpret_cast<int8_t*>(packed + Offset(group, column - lane) +
                                  (word + head_rows()) * width + lane);
    auto* const rest =
        reinterpret_cast<int8_t*>(packed + rests.weights + start[1] * lanes);
    bool split = false;
    for (int64_t i = 0; i < lanes * kWordBytes; i += 2) {
      if (!Overflows(row[i], row[i + 1])) continue;
      std::swap(rest[i + 1], row[i + 1]);
      split = true;
    }
    if (split) packed[rests.words + start[1]++] = word;
  }
}

PackedWords::PackedWords(const ByteMatrix& filters, const Spreading& spreading,
                         Words form)
    : PackedWords(filters, 1, form) {
  spreading_ = spreading;
  given_depth_ = filters.depth;
  weights_.columns *= spreading.pixels;
  weights_.depth = weights_.column_stride =
      spreading.lines * spreading.line_depth;
}

std::vector<uint8_t> PackedWords::Spread(const void* from) const {
  const auto [lines, taps, groups, line_depth, pixels, stride] = *spreading_;
  const int64_t filters = weights_.columns / pixels;
  const int64_t run = given_depth_ / (lines * taps);
  const std::vector<int32_t>& zeros = weights_.zero_points;
  std::vector<uint8_t> spread(weights_.columns * depth());
  for (int64_t column = 0; column < weights_.columns; ++column) {
    uint8_t* const filter = spread.data() + column * depth();
    std::fill_n(filter, depth(), zeros[column % zeros.size()]);
    const int64_t group = column % filters / (filters / groups);
    const int64_t shift = column / filters * stride;
    const auto* next =
        static_cast<const uint8_t*>(from) + column % filters * given_depth_;
    for (int64_t tap = 0; tap < lines * taps; ++tap, next += run) {
      std::copy_n(next, run,
                  filter + tap / taps * line_depth +
                      ((shift + tap % taps) * groups + group) * run);
    }
  }
  return spread;
}

Packing PackedWords::packing() const {
  const int64_t size = LocateRests().end;
  return {static_cast<size_t>(size * kWordBytes), static_cast<int32_t>(form_),
          [size, b = *this](const void* from, std::byte* to) {
            std::vector<uint8_t> spread;
            if (b.spreading_) {
              spread = b.Spread(from);
              from = spread.data();
            }
            auto* const packed = reinterpret_cast<int32_t*>(to);
            std::fill_n(packed, size, 0);
            for (int64_t group = 0; group < b.groups(); ++group) {
              for (int64_t column = 0; column < b.columns();
                   column += b.panel()) {
                if (b.form() == Words::kPairs) {
                  b.PackPanel<int16_t>(from, group, column, packed);
                } else {
                  b.PackPanel<int8_t>(from, group, column, packed);
                }
              }
              if (b.form() != Words::kSplitQuads) continue;
              for (int64_t column = 0; column < b.columns();
                   column += b.kernels().lanes) {
                b.SplitVector(group, column, packed);
              }
            }
            return absl::OkStatus();
          }};
}

}  // namespace nnrt::cpu
