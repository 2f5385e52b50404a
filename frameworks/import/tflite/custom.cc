// The custom operators that TFLite's own runtime has, and MediaPipe's.
#include <cmath>
#include <cstring>

// Otherwise numbers in text would need the compiled library.
#define FLATBUFFERS_LOCALE_INDEPENDENT 0
#include <flatbuffers/flexbuffers.h>

#include "frameworks/import/tflite/converters.h"
#include "ops/nn/detection.h"

namespace nnrt::tflite {

namespace {

const Bytes& CustomOptions(const NodeReader& node) {
  return OrEmpty(node.source<schema::Operator>().custom_options());
}

TensorIds Detect(NodeReader& node) {
  constexpr size_t kMostBytes = 4096;
  const Bytes& given = CustomOptions(node);
  if (given.size() > kMostBytes) {
    return {node.Invalid("its options are too long")};
  }
  // A copy is aligned.
  const std::vector<uint8_t> bytes(given.begin(), given.end());
  std::vector<uint8_t> seen;
  if (!flexbuffers::VerifyBuffer(bytes.data(), bytes.size(), &seen) ||
      !flexbuffers::GetRoot(bytes).IsMap()) {
    return {node.Invalid("its options are damaged")};
  }
  const flexbuffers::Map options = flexbuffers::GetRoot(bytes).AsMap();
  const auto number = [&](const char* key, double fallback = 0) {
    const flexbuffers::Reference value = options[key];
    return static_cast<float>(
        value.IsNumeric() || value.IsBool() ? value.AsDouble() : fallback);
  };
  const auto count = [&](const char* key, double fallback = 0) {
    constexpr float kMost = 0x1p40;
    return static_cast<int64_t>(
        std::fmin(std::fmax(number(key, fallback), -1), kMost));
  };
  const DetectionAttrs attrs = {{number("h_scale"), number("w_scale"),
                                 number("x_scale"), number("y_scale")},
                                number("nms_iou_threshold"),
                                number("nms_score_threshold"),
                                count("max_detections"),
                                count("detections_per_class", 100),
                                count("max_classes_per_detection"),
                                count("num_classes"),
                                count("use_regular_nms") != 0};
  const std::vector<DataType> types(4, DataType::kFloat32);
  return node.graph().Add(DetectionPostProcessBuilder::Make(attrs),
                          node.AllInputs(), types);
}

Term TransposeConvWithBias(NodeReader& node) {
  constexpr int32_t kSame = 1;
  struct {
    int32_t padding;
    int32_t stride_w;
    int32_t stride_h;
  } options{};
  const Bytes& bytes = CustomOptions(node);
  if (bytes.size() < sizeof(options)) {
    return node.Invalid("its options are cut short");
  }
  std::memcpy(&options, bytes.data(), sizeof(options));
  return TransposedConv(
      node, node.In(0, 4), 2,
      {.strides = {options.stride_h, options.stride_w},
       .pad_mode = options.padding == kSame ? PadMode::kSame : PadMode::kValid},
      kNoTensor);
}

constexpr Converter kConverters[] = {
    {"Convolution2DTransposeBias", One<TransposeConvWithBias>},
    {"TFLite_Detection_PostProcess", Detect}};

}  // namespace

Converters CustomConverters() { return kConverters; }

}  // namespace nnrt::tflite
