// A decoder's attention, over caches that grow where they lie. The keys come in
// blocks, each with a softmax of its own, and those are then joined.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "device/cpu/operators/lowering.h"
#include "device/cpu/operators/matrices.h"
#include "ops/nn/transformer.h"

namespace nnrt::cpu {

namespace {

using enum CacheAttentionBuilder::Input;

// Their packed keys and values fit the L2 cache.
constexpr int64_t kKeyBlock = 256;
// Up to here the cache is read in place, and a token's result has the same
// bits as if it came alone.
constexpr int64_t kFewTokens = 4;
// Tokens that share one packing of the keys: whole tiles.
constexpr int64_t kTokenBlock = int64_t{16} * kMaxTileRows;
constexpr float kNever = -std::numeric_limits<float>::infinity();

// The softmax of the scores so far, before its division.
struct Running {
  float largest = kNever;
  float sum = 0;
};

Strided ExtendedCache(Planner& planner, const OpView& op, int output) {
  const TensorId id = op.node().outputs[output];
  if (const std::optional<Strided> grown = planner.Grow(id)) return *grown;
  Strided whole = planner.Write(id);
  if (const int input = kPastKeys + output - 1; op.input(input).size() > 0) {
    const Strided past = planner.Read(op.node().inputs[input]);
    planner.Emit("copy",
                 CopyTask(planner.target(), past,
                          {whole.ref, whole.type, past.shape, whole.strides}));
  }
  return whole;
}

class CacheAttentionTask {
 public:
  CacheAttentionTask(Planner& planner, const OpView& op)
      : kernels_(&planner.kernels()),
        scale_(AttrsOf<CacheAttentionAttrs>(op.node()).scale),
        tokens_(op.shape(kQuery)[1]),
        shared_heads_(op.shape(kKey)[2]),
        caches_(op.shape(kKey)[0] * shared_heads_),
        group_(op.shape(kQuery)[2] / shared_heads_),
        depth_(op.shape(kQuery)[3]),
        past_(op.shape(kPastKeys)[2]),
        blocks_(CeilDiv(past_ + tokens_, kKeyBlock)),
        panel_(int64_t{kernels_->lanes} * kernels_->panel_vectors),
        width_(RoundUp(depth_, panel_)),
        keys_(ExtendedCache(planner, op, 1)),
        values_(ExtendedCache(planner, op, 2)),
        query_(WithDenseRows(planner, planner.Read(op.node().inputs[kQuery]))),
        key_(WithDenseRows(planner, planner.Read(op.node().inputs[kKey]))),
        value_(WithDenseRows(planner, planner.Read(op.node().inputs[kValue]))),
        y_(planner.Write(op.node().outputs[0])) {
    if (tokens_ <= kFewTokens) {
      const int64_t parts = caches_ * tokens_ * group_ * blocks_;
      parts_ = planner.Scratch(parts * depth_ * sizeof(float));
      runnings_ = planner.Scratch(parts * sizeof(Running));
      scratch_ = planner.ScratchPerThread(
          std::max(kMaxLooseRows * kKeyBlock, blocks_));
    } else {
      scratch_ = planner.ScratchPerThread((2 * kKeyBlock + panel_) * width_ +
                                          kMaxTileRows * kKeyBlock +
                                          kTokenBlock * group_ * (width_ + 2));
    }
  }

  absl::Status operator()(const Frame& frame) const {
    Append(frame, key_, keys_);
    Append(frame, value_, values_);
    const int64_t cost = 2 * depth_ * (past_ + tokens_);
    if (tokens_ > kFewTokens) {
      const int64_t cuts = CeilDiv(tokens_, kTokenBlock);
      frame.workers.ForRanges(
          caches_ * cuts, cost * group_ * tokens_ / cuts,
          [&](Range items, int thread) {
            for (int64_t item = items.begin; item < items.end; ++item) {
              AttendPacked(frame, item / cuts, Part(tokens_, cuts, item % cuts),
                           scratch_.Get(frame, thread));
            }
          });
      return absl::OkStatus();
    }
    frame.workers.ForRanges(
        caches_ * blocks_, 8 * cost / blocks_, [&](Range items, int thread) {
          for (int64_t item = items.begin; item < items.end; ++item) {
            AttendInPlace(frame, item / blocks_, item % blocks_,
                          scratch_.Get(frame, thread));
          }
        });
    Join(frame);
    return absl::OkStatus();
  }

 private:
  bool has_halves() const { return keys_.type == DataType::kFloat16; }

  // A cache is one shared head of one sequence. `row` counts the `heads` that
  // belong to it, token by token.
  float* Row(const Frame& frame, const Strided& x, int64_t cache, int64_t row,
             int64_t heads) const {
    return frame.Get(
        x.At(cache / shared_heads_ * x.strides[0] + row / heads * x.strides[1] +
             (cache % shared_heads_ * heads + row % heads) * x.strides[2]));
  }
  void* Line(const Frame& frame, const Strided& x, int64_t cache,
             int64_t position) const {
    return frame.Get<void>(x.At(cache * x.strides[1] + position * depth_));
  }
  // How many of a block's keys the row sees.
  int64_t Visible(int64_t row, int64_t block) const {
    return std::clamp<int64_t>(past_ + row / group_ + 1 - block * kKeyBlock, 0,
                               kKeyBlock);
  }

  void Append(const Frame& frame, const Strided& update,
              const Strided& whole) const {
    for (int64_t cache = 0; cache < caches_; ++cache) {
      for (int64_t token = 0; token < tokens_; ++token) {
        const float* from = Row(frame, update, cache, token, 1);
        void* to = Line(frame, whole, cache, past_ + token);
        if (has_halves()) {
          kernels_->narrow(from, static_cast<uint16_t*>(to), depth_);
        } else {
          std::copy_n(from, depth_, static_cast<float*>(to));
        }
      }
    }
  }

  // Turns scores into weights, and gives the factor for what came before them.
  float Weigh(float* scores, int64_t visible, int64_t count,
              Running& running) const {
    std::fill(scores + visible, scores + count, 0.0F);
    if (visible == 0) return 1;
    const float before = running.largest;
    const float sum =
        kernels_->exponentiate(scores, scale_, running.largest, visible);
    const float factor = before == running.largest || before == kNever
                             ? 1
                             : std::exp(before - running.largest);
    running.sum = running.sum * factor + sum;
    return factor;
  }

  void AttendInPlace(const Frame& frame, int64_t cache, int64_t block,
                     float* scratch) const {
    const LooseKernels& loose =
        has_halves() ? kernels_->loose_halves : kernels_->loose;
    const int64_t rows = tokens_ * group_;
    const int64_t count = Visible(rows - 1, block);
    const int64_t passes = CeilDiv(rows, kMaxLooseRows);
    for (int64_t pass = 0; pass < passes; ++pass) {
      const Range own = Part(rows, passes, pass);
      const auto part = [&](int64_t i) {
        return (cache * rows + own.begin + i) * blocks_ + block;
      };
      std::array<const float*, kMaxLooseRows> queries;
      std::array<float*, kMaxLooseRows> scores;
      std::array<float*, kMaxLooseRows> results;
      for (int64_t i = 0; i < own.size(); ++i) {
        queries[i] = Row(frame, query_, cache, own.begin + i, group_);
        scores[i] = scratch + i * kKeyBlock;
        results[i] = frame.Get(parts_) + part(i) * depth_;
      }
      loose.times_columns[own.size() - 1](
          queries.data(), Line(frame, keys_, cache, block * kKeyBlock), depth_,
          depth_, count, scores.data());
      for (int64_t i = 0; i < own.size(); ++i) {
        Weigh(scores[i], Visible(own.begin + i, block), count,
              frame.Get<Running>(runnings_)[part(i)] = {});
      }
      loose.times_rows[own.size() - 1](
          scores.data(), Line(frame, values_, cache, block * kKeyBlock), depth_,
          count, depth_, results.data());
    }
  }

  void Join(const Frame& frame) const {
    const int64_t rows = tokens_ * group_;
    float* const factors = scratch_.Get(frame, 0);
    for (int64_t i = 0; i < caches_ * rows; ++i) {
      const Running* runnings = frame.Get<Running>(runnings_) + i * blocks_;
      const float largest =
          std::ranges::max_element(runnings, runnings + blocks_, {},
                                   &Running::largest)
              ->largest;
      float sum = 0;
      for (int64_t block = 0; block < blocks_; ++block) {
        factors[block] = std::exp(runnings[block].largest - largest);
        sum += factors[block] * runnings[block].sum;
      }
      for (int64_t block = 0; block < blocks_; ++block) factors[block] /= sum;
      float* const y = Row(frame, y_, i / rows, i % rows, group_);
      kernels_->loose.times_rows[0](&factors,
                                    frame.Get(parts_) + i * blocks_ * depth_,
                                    depth_, blocks_, depth_, &y);
    }
  }

  const float* Widened(const void* lines, int64_t count, float* wide) const {
    if (!has_halves()) return static_cast<const float*>(lines);
    kernels_->widen(static_cast<const uint16_t*>(lines), wide, count * depth_);
    return wide;
  }

  // Keys as panels of [depth, keys], and values as panels of [keys, depth].
  void PackBlock(const Frame& frame, int64_t cache, int64_t first,
                 int64_t count, float* keys, float* values, float* wide) const {
    for (int64_t done = 0; done < count;
         done += panel_, keys += panel_ * depth_) {
      const int64_t lines = std::min(panel_, count - done);
      if (lines < panel_) std::fill_n(keys, panel_ * depth_, 0.0F);
      kernels_->transpose(
          Widened(Line(frame, keys_, cache, first + done), lines, wide), depth_,
          lines, depth_, keys, panel_);
      const float* from =
          Widened(Line(frame, values_, cache, first + done), lines, wide);
      for (int64_t d = 0; d < depth_; d += panel_) {
        kernels_->pack_rows(from + d, depth_, lines,
                            std::min(panel_, depth_ - d),
                            values + d * kKeyBlock + done * panel_, panel_);
      }
    }
  }

  void Scale(const float* x, float factor, float* y) const {
    kernels_->binary[static_cast<int>(BinaryOp::kMul)]({x, 0, 1}, {&factor}, y,
                                                       1, depth_, {});
  }

  void AttendPacked(const Frame& frame, int64_t cache, Range tokens,
                    float* keys) const {
    const Range rows = {tokens.begin * group_, tokens.end * group_};
    float* const values = keys + kKeyBlock * width_;
    float* const wide = values + kKeyBlock * width_;
    float* const scores = wide + panel_ * width_;
    float* const sums = scores + kMaxTileRows * kKeyBlock;
    auto* const runnings =
        reinterpret_cast<Running*>(sums + rows.size() * width_);
    std::fill_n(sums, rows.size() * width_, 0.0F);
    std::fill_n(runnings, rows.size(), Running());
    for (int64_t block = 0; Visible(rows.end - 1, block) > 0; ++block) {
      PackBlock(frame, cache, block * kKeyBlock, Visible(rows.end - 1, block),
                keys, values, wide);
      for (int64_t first = 0; first < rows.size(); first += kMaxTileRows) {
        const int64_t height =
            std::min<int64_t>(kMaxTileRows, rows.size() - first);
        const int64_t count = Visible(rows.begin + first + height - 1, block);
        if (count == 0) continue;
        const auto multiply =
            kernels_->gemm[height - 1][kernels_->panel_vectors - 1];
        Run run = {0, depth_};
        GemmTile tile = {.tiles = 1,
                         .runs = &run,
                         .run_count = 1,
                         .b = keys,
                         .panels = CeilDiv(count, panel_),
                         .panel_stride = panel_ * depth_,
                         .c = scores,
                         .c_stride = kKeyBlock,
                         .prefetch = reinterpret_cast<uintptr_t>(scores)};
        for (int64_t r = 0; r < height; ++r) {
          tile.a[r] = Row(frame, query_, cache, rows.begin + first + r, group_);
        }
        multiply(tile);
        tile.c = sums + first * width_;
        for (int64_t r = 0; r < height; ++r) {
          tile.a[r] = scores + r * kKeyBlock;
          const float factor = Weigh(scores + r * kKeyBlock,
                                     Visible(rows.begin + first + r, block),
                                     count, runnings[first + r]);
          if (factor != 1) {
            Scale(tile.c + r * width_, factor, tile.c + r * width_);
          }
        }
        run.length = count;
        tile.b = values;
        tile.panels = width_ / panel_;
        tile.panel_stride = panel_ * kKeyBlock;
        tile.c_stride = width_;
        tile.finish = {nullptr, tile.c, width_};
        multiply(tile);
      }
    }
    for (int64_t r = 0; r < rows.size(); ++r) {
      Scale(sums + r * width_, 1 / runnings[r].sum,
            Row(frame, y_, cache, rows.begin + r, group_));
    }
  }

  const Kernels* kernels_;
  float scale_;
  int64_t tokens_;
  int64_t shared_heads_;
  int64_t caches_;
  int64_t group_;
  int64_t depth_;
  int64_t past_;
  int64_t blocks_;
  int64_t panel_;
  int64_t width_;
  Strided keys_;
  Strided values_;
  Strided query_;
  Strided key_;
  Strided value_;
  Strided y_;
  // For few tokens, by cache, row and block: the weighted values and the
  // softmax.
  Ref parts_;
  Ref runnings_;
  ThreadScratch scratch_;
};

bool LowerCacheAttention(Planner& planner, const OpView& op) {
  if (op.output().size() == 0) return false;
  planner.Emit("cache attention", CacheAttentionTask(planner, op));
  return true;
}

constexpr Lowering kLowerings[] = {{kOpCacheAttention, LowerCacheAttention}};

}  // namespace

Lowerings CacheAttentionLowerings() { return kLowerings; }

}  // namespace nnrt::cpu
