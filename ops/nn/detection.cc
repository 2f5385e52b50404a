#include "ops/nn/detection.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_join.h"
#include "graph/limits.h"

namespace nnrt {

namespace {

absl::Status CheckAttrs(const DetectionAttrs& attrs) {
  const auto is_divisor = [](float value) {
    return std::isfinite(value) && value != 0;
  };
  if (attrs.scale.size() != 4 ||
      !std::all_of(attrs.scale.begin(), attrs.scale.end(), is_divisor)) {
    return InvalidError(
        "'scale': expected 4 finite values other than 0, found [",
        absl::StrJoin(attrs.scale, ", "), "]");
  }
  const auto check_count = [](const char* name, int64_t count) {
    return CheckInRange(name, count, 1, kMaxWindowValue);
  };
  NNRT_RETURN_IF_ERROR(check_count("classes", attrs.classes));
  NNRT_RETURN_IF_ERROR(check_count("max_detections", attrs.max_detections));
  NNRT_RETURN_IF_ERROR(
      check_count("classes_per_detection", attrs.classes_per_detection));
  return attrs.regular_nms
             ? check_count("detections_per_class", attrs.detections_per_class)
             : absl::OkStatus();
}

}  // namespace

absl::Status DetectionPostProcessBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(CheckAttrs(attrs()));
  NNRT_RETURN_IF_ERROR(op.CheckShape(0, {1, kDynamic, 4}));
  const int64_t anchors = op.shape(0)[1];
  const int64_t classes = attrs().classes;
  if (!op.CheckShape(1, {1, anchors, classes + 1}).ok()) {
    NNRT_RETURN_IF_ERROR(op.CheckShape(1, {1, anchors, classes}));
  }
  NNRT_RETURN_IF_ERROR(op.CheckShape(2, {anchors, 4}));
  const int64_t rows = attrs().max_detections * attrs().classes_per_detection;
  op.output(1).shape = op.output(2).shape = {1, rows};
  op.output(3).shape = {1};
  return op.Yield({1, rows, 4});
}

}  // namespace nnrt
