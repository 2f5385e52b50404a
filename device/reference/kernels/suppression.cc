#include "ops/nn/suppression.h"

#include <algorithm>
#include <cmath>

#include "device/reference/kernels/families.h"
#include "device/reference/pace.h"

namespace nnrt::reference {

namespace {

using enum NonMaxSuppressionBuilder::Input;

// The intersection over the union.
float Overlap(const float* a, const float* b, bool centered) {
  const auto side = [centered](const float* box) -> std::pair<float, float> {
    if (centered) return {box[0] - box[2] / 2, box[0] + box[2] / 2};
    return std::minmax(box[0], box[2]);
  };
  float shared = 1;
  float area_a = 1;
  float area_b = 1;
  for (const int axis : {0, 1}) {
    const auto [low_a, high_a] = side(a + axis);
    const auto [low_b, high_b] = side(b + axis);
    shared *= std::max(std::min(high_a, high_b) - std::max(low_a, low_b), 0.0F);
    area_a *= high_a - low_a;
    area_b *= high_b - low_b;
  }
  return shared > 0 ? shared / (area_a + area_b - shared) : 0;
}

// The boxes whose scores count, best first.
absl::StatusOr<absl::Span<int64_t>> Rank(const KernelContext& op,
                                         const float* scores,
                                         absl::Span<int64_t> room) {
  const bool bounded = op.has_input(kLeastScore);
  const double least = bounded ? op.input(kLeastScore).Real(0) : 0;
  size_t count = 0;
  for (int64_t box = 0; box < std::ssize(room); ++box) {
    if (bounded ? scores[box] > least : !std::isnan(scores[box])) {
      room[count++] = box;
    }
  }
  Pace pace(op);
  NNRT_RETURN_IF_ERROR(SortFirst(
      room.first(count), count,
      [scores](int64_t a, int64_t b) {
        return scores[a] != scores[b] ? scores[a] > scores[b] : a < b;
      },
      pace));
  return room.first(count);
}

absl::Status NonMaxSuppression(const KernelContext& op) {
  const Shape& shape = op.shape(kScores);
  const int64_t most =
      op.has_input(kMost)
          ? std::clamp<int64_t>(op.input(kMost).Int(0), 0, shape[2])
          : 0;
  if (most == 0 || shape.NumElements() == 0) {
    return op.AllocateOutput(0, {0, 3});
  }
  const double limit = op.has_input(kOverlap) ? op.input(kOverlap).Real(0) : 0;
  const bool centered = op.attrs<SuppressionAttrs>().centered;
  const int64_t lists = shape[0] * shape[1];
  NNRT_ASSIGN_OR_RETURN(const auto order, op.Scratch<int64_t>(shape[2]));
  // Each is an offset into the scores.
  NNRT_ASSIGN_OR_RETURN(const auto picked, op.Scratch<int64_t>(lists * most));
  int64_t count = 0;
  for (int64_t list = 0; list < lists; ++list) {
    const int64_t start = list * shape[2];
    const float* boxes = op.In<float>(kBoxes) + list / shape[1] * shape[2] * 4;
    const int64_t first = count;
    NNRT_ASSIGN_OR_RETURN(const auto ranked,
                          Rank(op, op.In<float>(kScores) + start, order));
    for (const int64_t box : ranked) {
      if (count - first == most) break;
      NNRT_RETURN_IF_ERROR(op.CheckStop());
      const auto hides = [&](int64_t other) {
        return Overlap(boxes + 4 * box, boxes + 4 * (other - start), centered) >
               limit;
      };
      if (std::none_of(picked.begin() + first, picked.begin() + count, hides)) {
        picked[count++] = start + box;
      }
    }
  }
  NNRT_RETURN_IF_ERROR(op.AllocateOutput(0, {count, 3}));
  auto* to = op.Out<int64_t>();
  for (const int64_t offset : picked.first(count)) {
    *to++ = offset / shape[2] / shape[1];
    *to++ = offset / shape[2] % shape[1];
    *to++ = offset % shape[2];
  }
  return absl::OkStatus();
}

constexpr Kernel kKernels[] = {
    {kOpNonMaxSuppression, Domain::kRaw, NonMaxSuppression}};

}  // namespace

Kernels SuppressionKernels() { return kKernels; }

}  // namespace nnrt::reference
