// Spectra, and the windows and filters that go with them.
#include <numbers>

#include "frameworks/import/onnx/converter.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/unary.h"
#include "ops/nn/algebra.h"

namespace nnrt::onnx {

namespace {

Term Scalar(NodeReader& node, int input, DataType type) {
  return node.Operand(input).Reshape({}).Cast(type);
}

DataType OutputType(NodeReader& node) {
  return node.HasAttribute("output_datatype") ? node.Type("output_datatype")
                                              : DataType::kFloat32;
}

TensorId Dft(NodeReader& node) {
  const Term x = node.Operand(0);
  const Term axis = node.opset() < 20 ? x.Int(node.Int("axis", 1))
                    : node.Has(2)     ? node.Operand(2)
                                      : x.Int(-2);
  return x.Apply<FourierBuilder>({axis, node.Optional(1)},
                                 {node.Flag("inverse"), node.Flag("onesided")});
}

TensorId Stft(NodeReader& node) {
  const Term input = node.Operand(0);
  // Exporters leave out the last axis of a real signal.
  const Term signal =
      node.Rank(0) == 2 ? input.Unsqueeze(2) : node.Operand(0, 3);
  const Term step = Scalar(node, 1, DataType::kInt64);
  const Term length = node.Has(3)   ? Scalar(node, 3, DataType::kInt64)
                      : node.Has(2) ? node.Operand(2, 1).Extent(0)
                                    : signal.Extent(1);
  if (node.graph().KnownScalar(step).value_or(1) < 1) {
    return node.Invalid("'frame_step' must be 1 or more");
  }
  const Term starts = ((signal.Extent(1) - length + step) / step).Iota() * step;
  Term frames = signal.Widened().Take(1, starts.Unsqueeze(1) + length.Iota());
  if (node.Has(2)) {
    frames =
        frames * node.Operand(2, 1).Widened().Reshape({length, length.Int(1)});
  }
  return frames
      .Apply<FourierBuilder>({length.Int(2)},
                             {.onesided = node.Flag("onesided", true)})
      .Cast(signal.type());
}

// a0 - a1 * cos(t) + a2 * cos(2 t), over one turn.
Term CosineWindow(NodeReader& node, double a0, double a1, double a2) {
  const Term size = Scalar(node, 0, DataType::kInt64);
  const Term period = (size - (node.Flag("periodic", true) ? 0.0 : 1.0))
                          .Cast(DataType::kFloat64);
  const Term angle =
      size.Iota().Cast(DataType::kFloat64) * (2 * std::numbers::pi) / period;
  return (angle.Apply<CosBuilder>() * -a1 +
          (angle * 2.0).Apply<CosBuilder>() * a2 + a0)
      .Cast(OutputType(node));
}

TensorId BlackmanWindow(NodeReader& node) {
  return CosineWindow(node, 0.42, 0.5, 0.08);
}
TensorId HammingWindow(NodeReader& node) {
  if (node.opset() < 29) return CosineWindow(node, 25.0 / 46, 21.0 / 46, 0);
  return CosineWindow(node, node.Float("alpha", 0.54F),
                      node.Float("beta", 0.46F), 0);
}
TensorId HannWindow(NodeReader& node) {
  return CosineWindow(node, 0.5, 0.5, 0);
}

// Triangles whose corners are evenly spaced in mels, and rounded down to bins.
TensorId MelWeightMatrix(NodeReader& node) {
  constexpr double kBreakHertz = 700;
  const auto real = [&](int input) {
    return Scalar(node, input, DataType::kFloat64);
  };
  const auto mels = [&](int input) {
    return (real(input) / kBreakHertz + 1.0).Apply<LogBuilder>();
  };
  const auto indices = [](const Term& count) {
    return count.Iota().Cast(DataType::kFloat64);
  };
  const Term mel = indices(Scalar(node, 0, DataType::kInt64) + 2.0) *
                       ((mels(4) - mels(3)) / (real(0) + 2.0)) +
                   mels(3);
  const Term hertz = (mel.Apply<ExpBuilder>() - 1.0) * kBreakHertz;
  const Term corners =
      (hertz * (real(1) + 1.0) / real(2)).Apply<FloorBuilder>();
  const Term low = corners.Slice(0, 0, -2);
  const Term peak = corners.Slice(0, 1, -1);
  const Term high = corners.Slice(0, 2, Term::kEnd);
  const Term bin =
      indices(Scalar(node, 1, DataType::kInt64) / 2.0 + 1.0).Unsqueeze(1);
  const Term slope = Where(IsLess(bin, peak), (bin - low) / (peak - low),
                           (high - bin) / (high - peak));
  return Where(IsEqual(bin, peak), bin.Like(1),
               slope.With<MaximumBuilder>(bin.Like(0)))
      .Cast(OutputType(node));
}

constexpr Converter kConverters[] = {
    {"BlackmanWindow", One<BlackmanWindow>},   {"DFT", One<Dft>},
    {"HammingWindow", One<HammingWindow>},     {"HannWindow", One<HannWindow>},
    {"MelWeightMatrix", One<MelWeightMatrix>}, {"STFT", One<Stft>},
};

}  // namespace

Converters SignalConverters() { return kConverters; }

}  // namespace nnrt::onnx
