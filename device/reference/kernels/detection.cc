#include "ops/nn/detection.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

#include "device/reference/filler.h"
#include "device/reference/kernels/families.h"

namespace nnrt::reference {

namespace {

struct Box {
  float top;
  float left;
  float bottom;
  float right;

  float Area() const { return (bottom - top) * (right - left); }
};

// `code` is (y, x, height, width), and `anchor` its centre and size.
Box Decode(const float* code, const float* anchor,
           absl::Span<const float> scale) {
  const float y = anchor[0] + anchor[2] * code[0] / scale[3];
  const float x = anchor[1] + anchor[3] * code[1] / scale[2];
  const float half_height = anchor[2] * std::exp(code[2] / scale[0]) / 2;
  const float half_width = anchor[3] * std::exp(code[3] / scale[1]) / 2;
  return {y - half_height, x - half_width, y + half_height, x + half_width};
}

float IntersectionOverUnion(const Box& a, const Box& b) {
  if (a.Area() <= 0 || b.Area() <= 0) return 0;
  const float height = std::min(a.bottom, b.bottom) - std::max(a.top, b.top);
  const float width = std::min(a.right, b.right) - std::max(a.left, b.left);
  const float shared = std::max(height, 0.0F) * std::max(width, 0.0F);
  return shared / (a.Area() + b.Area() - shared);
}

struct Detection {
  float score;  // Never NaN.
  int64_t label;
  int64_t box;
};
using Detections = absl::Span<Detection>;

// By falling score, then by label and box. Scores within epsilon of the best
// one left tie; a comparator that said so would not be an ordering.
void Sort(Detections list) {
  std::sort(
      list.begin(), list.end(),
      [](const Detection& a, const Detection& b) { return a.score > b.score; });
  for (auto* first = list.begin(); first != list.end();) {
    auto* const last =
        std::find_if(first, list.end(), [first](const Detection& other) {
          return first->score - other.score >=
                 std::numeric_limits<float>::epsilon();
        });
    std::sort(first, last, [](const Detection& a, const Detection& b) {
      return std::tie(a.label, a.box) < std::tie(b.label, b.box);
    });
    first = last;
  }
}

class Detector {
 public:
  Detector(const KernelContext& op, absl::Span<const Box> boxes)
      : op_(op), attrs_(op.attrs<DetectionAttrs>()), boxes_(boxes) {}

  absl::Status ByBestClass() {
    NNRT_ASSIGN_OR_RETURN(const Detections all,
                          op_.Scratch<Detection>(boxes_.size()));
    for (int64_t box = 0; box < std::ssize(boxes_); ++box) {
      all[box] = Scored(0, box);
      for (int64_t label = 1; label < attrs_.classes; ++label) {
        all[box].score = std::max(all[box].score, Scored(label, box).score);
      }
    }
    NNRT_ASSIGN_OR_RETURN(const Detections kept,
                          Suppress(all, attrs_.max_detections));
    NNRT_ASSIGN_OR_RETURN(const Detections labels,
                          op_.Scratch<Detection>(attrs_.classes));
    for (const Detection& detection : kept) {
      NNRT_RETURN_IF_ERROR(op_.CheckStop());
      for (int64_t label = 0; label < attrs_.classes; ++label) {
        labels[label] = Scored(label, detection.box);
      }
      EmitBest(labels, attrs_.classes_per_detection);
    }
    return absl::OkStatus();
  }

  absl::Status ByEachClass() {
    // Each class's candidates follow the survivors of those before it.
    const size_t most =
        std::min<size_t>(boxes_.size(), attrs_.detections_per_class);
    NNRT_ASSIGN_OR_RETURN(
        const Detections pool,
        op_.Scratch<Detection>(attrs_.classes * most + boxes_.size()));
    size_t pooled = 0;
    for (int64_t label = 0; label < attrs_.classes; ++label) {
      const Detections all = pool.subspan(pooled, boxes_.size());
      for (int64_t box = 0; box < std::ssize(all); ++box) {
        all[box] = Scored(label, box);
      }
      NNRT_ASSIGN_OR_RETURN(const Detections kept,
                            Suppress(all, attrs_.detections_per_class));
      pooled += kept.size();
    }
    EmitBest(pool.first(pooled), attrs_.max_detections);
    return absl::OkStatus();
  }

 private:
  Detection Scored(int64_t label, int64_t box) const {
    // Counting from the row's end skips the background, if there is one.
    const float score = op_.In<float>(
        1)[(box + 1) * op_.shape(1).back() - attrs_.classes + label];
    return {std::isnan(score) ? -std::numeric_limits<float>::infinity() : score,
            label, box};
  }

  // Moves the survivors to the front of `all`, and gives them.
  absl::StatusOr<Detections> Suppress(Detections all, size_t most) const {
    const auto* const end =
        std::partition(all.begin(), all.end(), [this](const Detection& d) {
          return d.score >= attrs_.score_threshold;
        });
    const Detections candidates = all.first(end - all.begin());
    Sort(candidates);
    size_t kept = 0;
    for (size_t i = 0; i < candidates.size() && kept < most; ++i) {
      NNRT_RETURN_IF_ERROR(op_.CheckStop());
      const auto overlaps = [&](const Detection& other) {
        return IntersectionOverUnion(boxes_[all[i].box], boxes_[other.box]) >
               attrs_.iou_threshold;
      };
      if (std::none_of(all.begin(), all.begin() + kept, overlaps)) {
        all[kept++] = all[i];
      }
    }
    return all.first(kept);
  }

  void EmitBest(Detections list, size_t most) {
    Sort(list);
    for (const Detection& detection : list.subspan(0, most)) {
      op_.Out<Box>(0)[rows_] = boxes_[detection.box];
      op_.Out<float>(1)[rows_] = static_cast<float>(detection.label);
      op_.Out<float>(2)[rows_] = detection.score;
      *op_.Out<float>(3) = static_cast<float>(++rows_);
    }
  }

  const KernelContext& op_;
  const DetectionAttrs& attrs_;
  absl::Span<const Box> boxes_;
  int64_t rows_ = 0;
};

absl::Status DetectionPostProcess(const KernelContext& op) {
  const auto& attrs = op.attrs<DetectionAttrs>();
  NNRT_ASSIGN_OR_RETURN(const auto boxes, op.Scratch<Box>(op.shape(0)[1]));
  for (size_t i = 0; i < boxes.size(); ++i) {
    boxes[i] =
        Decode(op.In<float>(0) + 4 * i, op.In<float>(2) + 4 * i, attrs.scale);
  }
  for (int i = 0; i < op.num_outputs(); ++i) {
    Filler(0, op.output(i)).Fill(op.output(i));
  }
  Detector detector(op, boxes);
  return attrs.regular_nms ? detector.ByEachClass() : detector.ByBestClass();
}

constexpr Kernel kKernels[] = {
    {OH_NN_OPS_DETECTION_POST_PROCESS, Domain::kMath, DetectionPostProcess}};

}  // namespace

Kernels DetectionKernels() { return kKernels; }

}  // namespace nnrt::reference
