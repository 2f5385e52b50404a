// Between floats and bytes, with one scale for the tensor.
#include <algorithm>
#include <cmath>
#include <mutex>

#include "device/cpu/operators/integer/lowering.h"

namespace nnrt::cpu {

namespace {

// Calls body(first, count) for parts of the elements.
template <typename Body>
absl::Status ForParts(const Frame& frame, int64_t size, const Body& body) {
  frame.workers.ForRanges(size, kMoveCost, [&](Range range, int /*thread*/) {
    body(range.begin, range.size());
  });
  return absl::OkStatus();
}

// ONNX's two operators, whose scale and zero point may change from run to run.
bool LowerLinear(Planner& planner, const OpView& op) {
  const DataType type = op.input(2).type;
  if (op.input(1).size() != 1 || op.input(2).size() != 1) return false;
  const Node& node = op.node();
  const Ref x = planner.ReadDense(node.inputs[0]);
  const Ref scale = planner.ReadDense(node.inputs[1]);
  const Ref zero = planner.ReadDense(node.inputs[2]);
  const Ref y = planner.Write(node.outputs[0]).ref;
  const bool quantizes = node.type() == kOpQuantizeLinear;
  planner.Emit(
      quantizes ? "quantize" : "dequantize",
      [=, size = op.output().size(),
       kernels = &BestIntegerKernels()](const Frame& frame) {
        const int32_t zero_point = type == DataType::kInt8
                                       ? int32_t{*frame.Get<int8_t>(zero)}
                                       : int32_t{*frame.Get<uint8_t>(zero)};
        return ForParts(frame, size, [&](int64_t first, int64_t count) {
          if (quantizes) {
            kernels->quantize_to_even(frame.Get(x) + first, *frame.Get(scale),
                                      RoundingOf(type, zero_point),
                                      frame.Get<uint8_t>(y) + first, count);
          } else {
            kernels->dequantize(frame.Get<uint8_t>(x) + first,
                                CodeOf(type, zero_point), *frame.Get(scale),
                                frame.Get(y) + first, count);
          }
        });
      });
  return true;
}

bool LowerDynamicQuantize(Planner& planner, const OpView& op) {
  const Node& node = op.node();
  const Ref x = planner.ReadDense(node.inputs[0]);
  const Ref y = planner.Write(node.outputs[0]).ref;
  const Ref scale = planner.Write(node.outputs[1]).ref;
  const Ref zero = planner.Write(node.outputs[2]).ref;
  const int64_t rows = op.output(1).size();
  const int64_t width = op.input(0).size() / std::max<int64_t>(rows, 1);
  const bool symmetric = AttrsOf<DynamicQuantizeAttrs>(node).symmetric;
  planner.Emit("dynamic quantize", [=, kernels = &BestIntegerKernels()](
                                       const Frame& frame) {
    const auto settle = [&](int64_t row, Bounds span) {
      const auto steps = DynamicQuantizeLinearBuilder::Spanning(
          span.low, span.high, symmetric);
      frame.Get(scale)[row] = steps.scale;
      frame.Get<uint8_t>(zero)[row] = steps.zero_point;
    };
    const auto quantize = [&](int64_t row, int64_t first, int64_t count) {
      kernels->quantize_to_even(
          frame.Get(x) + first, frame.Get(scale)[row],
          RoundingOf(DataType::kUint8, frame.Get<uint8_t>(zero)[row]),
          frame.Get<uint8_t>(y) + first, count);
    };
    if (rows != 1) {
      frame.workers.ForRanges(
          rows, 2 * width * kMoveCost, [&](Range range, int /*thread*/) {
            // A row's scale is slow to come, so the next is begun meanwhile.
            for (int64_t row = range.begin; row <= range.end; ++row) {
              if (row < range.end) {
                settle(row, kernels->span(frame.Get(x) + row * width, width));
              }
              if (row > range.begin) {
                quantize(row - 1, (row - 1) * width, width);
              }
            }
          });
      return absl::OkStatus();
    }
    std::mutex mutex;
    Bounds span = {0, 0};
    NNRT_RETURN_IF_ERROR(
        ForParts(frame, width, [&](int64_t first, int64_t count) {
          const Bounds part = kernels->span(frame.Get(x) + first, count);
          const std::lock_guard lock(mutex);
          span = {std::min(span.low, part.low), std::max(span.high, part.high)};
        }));
    settle(0, span);
    return ForParts(frame, width, [&](int64_t first, int64_t count) {
      quantize(0, first, count);
    });
  });
  return true;
}

bool LowerQuantDTypeCast(Planner& planner, const OpView& op) {
  const bool quantizes = IsFloat32(op.input(0));
  const TensorView& bytes = quantizes ? op.output() : op.input(0);
  if (!HasOneEntry(bytes) || (!quantizes && !IsFloat32(op.output()))) {
    return false;
  }
  const auto scale = static_cast<float>(ScaleOf(bytes));
  if (!std::isnormal(scale)) return false;
  const Ref x = planner.ReadDense(op.node().inputs[0]);
  const Ref y = planner.Write(op.node().outputs[0]).ref;
  planner.Emit(
      quantizes ? "quantize" : "dequantize",
      [=, size = bytes.size(), code = CodeOf(bytes),
       rounding = RoundingOf(bytes, Fuse::kNone),
       kernels = &BestIntegerKernels()](const Frame& frame) {
        return ForParts(frame, size, [&](int64_t first, int64_t count) {
          if (quantizes) {
            kernels->quantize_away(frame.Get(x) + first, scale, rounding,
                                   frame.Get<uint8_t>(y) + first, count);
          } else {
            kernels->dequantize(frame.Get<uint8_t>(x) + first, code, scale,
                                frame.Get(y) + first, count);
          }
        });
      });
  return true;
}

bool LowerReinterpret(Planner& planner, const OpView& op) {
  Strided bytes = planner.Read(op.node().inputs[0]);
  bytes.type = op.output().type;
  planner.Alias(op.node().outputs[0], std::move(bytes));
  return true;
}

constexpr Lowering kLowerings[] = {
    {OH_NN_OPS_QUANT_DTYPE_CAST, LowerQuantDTypeCast},
    {kOpQuantizeLinear, LowerLinear},
    {kOpDequantizeLinear, LowerLinear},
    {kOpDynamicQuantizeLinear, LowerDynamicQuantize},
    {kOpReinterpret, LowerReinterpret},
};

}  // namespace

Lowerings IntegerConversionLowerings() { return kLowerings; }

}  // namespace nnrt::cpu
