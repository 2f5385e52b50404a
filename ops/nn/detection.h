// The last step of an SSD object detector.
#ifndef NNRT_OPS_NN_DETECTION_H_
#define NNRT_OPS_NN_DETECTION_H_

#include <vector>

#include "ops/op_builder.h"

namespace nnrt {

struct DetectionAttrs {
  // What divides a box's codes for height, width, x and y, in that order.
  std::vector<float> scale;
  float iou_threshold = 0;
  float score_threshold = 0;
  int64_t max_detections = 0;
  int64_t detections_per_class = 0;
  int64_t classes_per_detection = 0;
  int64_t classes = 0;  // Without the background.
  // Suppresses within each class, in place of once by each box's best score.
  bool regular_nms = false;
  // No effect.
  int64_t input_size = 0;
  bool out_quantized = false;
};

class DetectionPostProcessBuilder final
    : public Builder<DetectionPostProcessBuilder, DetectionAttrs> {
  static constexpr TypeSet kResults = {DataType::kFloat16, DataType::kFloat32};
  static constexpr TypeSet kSources = kResults | TypeSet::Quantized();

 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_DETECTION_POST_PROCESS,
      .name = "DetectionPostProcess",
      .summary =
          "Decodes box codes [1, A, 4] against anchors [A, 4], and keeps the "
          "boxes with the best scores [1, A, classes] by non-maximum "
          "suppression. An extra first score is the background's.",
      .inputs = {In("codes", kSources), In("scores", kSources),
                 In("anchors", kSources)},
      .outputs = {Out("boxes").Declared(kResults, DataType::kFloat32),
                  Out("classes").Declared(kResults, DataType::kFloat32),
                  Out("best_scores").Declared(kResults, DataType::kFloat32),
                  Out("count").Declared(kResults, DataType::kFloat32)},
      .params = {
          Param<&Attrs::input_size>("input_size",
                                    OH_NN_DETECTION_POST_PROCESS_INPUT_SIZE),
          Param<&Attrs::scale>("scale", OH_NN_DETECTION_POST_PROCESS_SCALE),
          Param<&Attrs::iou_threshold>(
              "iou_threshold", OH_NN_DETECTION_POST_PROCESS_NMS_IOU_THRESHOLD),
          Param<&Attrs::score_threshold>(
              "score_threshold",
              OH_NN_DETECTION_POST_PROCESS_NMS_SCORE_THRESHOLD),
          Param<&Attrs::max_detections>(
              "max_detections", OH_NN_DETECTION_POST_PROCESS_MAX_DETECTIONS),
          Param<&Attrs::detections_per_class>(
              "detections_per_class",
              OH_NN_DETECTION_POST_PROCESS_DETECTIONS_PER_CLASS),
          Param<&Attrs::classes_per_detection>(
              "classes_per_detection",
              OH_NN_DETECTION_POST_PROCESS_MAX_CLASSES_PER_DETECTION),
          Param<&Attrs::classes>("classes",
                                 OH_NN_DETECTION_POST_PROCESS_NUM_CLASSES),
          Param<&Attrs::regular_nms>(
              "regular_nms", OH_NN_DETECTION_POST_PROCESS_USE_REGULAR_NMS),
          Param<&Attrs::out_quantized>(
              "out_quantized", OH_NN_DETECTION_POST_PROCESS_OUT_QUANTIZED)}};

  absl::Status Infer(const OpView& op) const override;
};

using DetectionOps = OpList<DetectionPostProcessBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_NN_DETECTION_H_
