// ArgMax and TopK of floats, which pass over small elements a vector at a time.
#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>

#include "device/cpu/operators/lines.h"
#include "device/cpu/operators/lowering.h"
#include "ops/reduce/largest.h"

namespace nnrt::cpu {

namespace {

constexpr int64_t kElementCost = 4;

// Gives a function that stores an index, as the type of that output has it.
auto WriteIndices(Planner& planner, const OpView& op, int output) {
  return [y = planner.Write(op.node().outputs[output]).ref,
          is_long = op.output(output).type == DataType::kInt64](
             const Frame& frame, int64_t at, int64_t index) {
    if (is_long) {
      frame.Get<int64_t>(y)[at] = index;
    } else {
      frame.Get<int32_t>(y)[at] = static_cast<int32_t>(index);
    }
  };
}

bool LowerArgMax(Planner& planner, const OpView& op) {
  const auto& attrs = AttrsOf<ArgMaxAttrs>(op.node());
  if (!IsFloat32(op.input(0)) || op.input(0).size() == 0 ||
      op.shape(0).rank() == 0 || attrs.top_k != 1 || attrs.out_max_value ||
      !kIndices.Has(op.output().type)) {
    return false;
  }
  const Lines x =
      ReadLines(planner, op.node().inputs[0],
                1U << *NormalizeAxis("axis", attrs.axis, op.shape(0).rank()));
  EmitLines(planner, "argmax", x, 4 * kElementCost,
            [x, store = WriteIndices(planner, op, 0),
             kernels = &planner.kernels()](const Frame& frame, int64_t line) {
              const float* in = frame.Get(x.ref) + line * x.width;
              const auto largest =
                  static_cast<float>(kernels->max(in, x.width));
              store(frame, line,
                    std::isnan(largest)
                        ? std::find_if(in, in + x.width,
                                       [](float v) { return std::isnan(v); }) -
                              in
                        : kernels->find_at_least(in, x.width, largest));
            });
  return true;
}

// Larger for the element that TopK takes first. The low half has the index.
uint64_t RankOf(float value, int64_t index) {
  // The sum makes one zero of the two.
  const auto bits = std::bit_cast<uint32_t>(value + 0.0F);
  const uint32_t key = std::isnan(value) ? ~0U
                       : value < 0       ? ~bits
                                         : bits | 1U << 31;
  return uint64_t{key} << 32 | ~static_cast<uint32_t>(index);
}
int64_t IndexOf(uint64_t rank) { return ~static_cast<uint32_t>(rank); }

int64_t RoomFor(int64_t k) { return 2 * k + 16; }

// Leaves the `k` first at the start of `ranks`. Whenever that is full, its
// better part raises the bar.
void Select(const Kernels& kernels, const float* x, int64_t width, int64_t k,
            uint64_t* ranks) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  float least = -kInfinity;
  int64_t count = 0;
  const auto thin_out = [&] {
    std::nth_element(ranks, ranks + k - 1, ranks + count, std::greater());
    count = k;
  };
  for (int64_t i = 0; i < width; ++i) {
    if (x[i] < least) i += kernels.find_at_least(x + i, width - i, least);
    if (i == width) break;
    ranks[count++] = RankOf(x[i], i);
    if (count < RoomFor(k)) continue;
    thin_out();
    const float last = x[IndexOf(ranks[k - 1])];
    least = std::isnan(last) ? kInfinity : std::nextafter(last, kInfinity);
  }
  thin_out();
}

bool LowerTopK(Planner& planner, const OpView& op) {
  // Longer sorts could not be stopped in time.
  constexpr int64_t kMostTaken = 1 << 16;
  constexpr int64_t kLongestLine = 1 << 24;
  const auto& attrs = AttrsOf<TopKAttrs>(op.node());
  const Shape& shape = op.shape(0);
  if (!IsFloat32(op.input(0)) || attrs.smallest ||
      op.input(1).data == nullptr || op.output().size() == 0 ||
      (attrs.axis != -1 && attrs.axis != shape.rank() - 1) ||
      op.output().shape.back() > kMostTaken || shape.back() > kLongestLine) {
    return false;
  }
  const int64_t k = op.output().shape.back();
  const Lines x =
      ReadLines(planner, op.node().inputs[0], 1U << (shape.rank() - 1));
  const Ref values = planner.Write(op.node().outputs[0]).ref;
  const ThreadScratch scratch = planner.ScratchPerThread(2 * RoomFor(k));
  planner.Emit(
      "top k", [=, store = WriteIndices(planner, op, 1), sorted = attrs.sorted,
                kernels = &planner.kernels()](const Frame& frame) {
        constexpr int64_t kTakenCost = 1000;
        frame.workers.ForRanges(
            x.count, x.width * kElementCost + k * kTakenCost,
            [&](Range lines, int thread) {
              auto* const ranks =
                  reinterpret_cast<uint64_t*>(scratch.Get(frame, thread));
              for (int64_t line = lines.begin; line < lines.end; ++line) {
                const float* in = frame.Get(x.ref) + line * x.width;
                Select(*kernels, in, x.width, k, ranks);
                for (int64_t i = 0; i < k && !sorted; ++i) {
                  ranks[i] = static_cast<uint32_t>(ranks[i]);
                }
                std::sort(ranks, ranks + k, std::greater());
                for (int64_t i = 0; i < k; ++i) {
                  frame.Get(values)[line * k + i] = in[IndexOf(ranks[i])];
                  store(frame, line * k + i, IndexOf(ranks[i]));
                }
              }
            });
        return absl::OkStatus();
      });
  return true;
}

constexpr Lowering kLowerings[] = {{OH_NN_OPS_ARG_MAX, LowerArgMax},
                                   {OH_NN_OPS_TOP_K, LowerTopK}};

}  // namespace

Lowerings LargestLowerings() { return kLowerings; }

}  // namespace nnrt::cpu
