#include "frameworks/import/onnx/converter.h"
#include "ops/elementwise/unary.h"
#include "ops/nn/norm.h"
#include "ops/shape/scatter.h"

namespace nnrt::onnx {

namespace {

// From log-probabilities [N, C, ..], and the labels and weights of the node.
Term Loss(NodeReader& node, const Term& logs) {
  enum Reduction : uint8_t { kMean, kNone, kSum };
  const auto reduction =
      node.Choice<Reduction>("reduction", {"mean", "none", "sum"});
  const int rank = std::max(node.Rank(0) - 1, 1);
  Term labels = node.Operand(1, rank).Cast(DataType::kInt64);
  std::optional<Term> ignored;
  if (node.HasAttribute("ignore_index")) {
    ignored = IsEqual(labels, labels.Int(node.Int("ignore_index")));
    labels = Where(*ignored, labels.Int(0), labels);
  }
  const auto counted = [&](const Term& x) {
    return ignored ? Where(*ignored, x.Like(0), x) : x;
  };
  const Term weights = node.Has(2)
                           ? node.Operand(2, 1).Widened().Take(0, labels)
                           : logs.Filled(labels.Extents(), 1);
  const Term picked =
      logs.Apply<GatherElementsBuilder>({labels.Unsqueeze(1)}, {1}).Squeeze(1);
  const Term losses = counted(picked.Apply<NegBuilder>() * weights);
  const Dims all = AxisRange(0, rank);
  if (reduction == kNone) return losses;
  return reduction == kSum ? losses.Sum(all)
                           : losses.Sum(all) / counted(weights).Sum(all);
}

TensorId NegativeLogLikelihoodLoss(NodeReader& node) {
  const Term logs = node.Operand(0);
  return Loss(node, logs.Widened()).Cast(logs.type());
}

TensorIds SoftmaxCrossEntropyLoss(NodeReader& node) {
  const Term scores = node.Operand(0);
  const Term logs = scores.Widened().Apply<LogSoftmaxBuilder>({1});
  return {Loss(node, logs).Cast(scores.type()), logs.Cast(scores.type())};
}

constexpr Converter kConverters[] = {
    {"NegativeLogLikelihoodLoss", One<NegativeLogLikelihoodLoss>},
    {"SoftmaxCrossEntropyLoss", SoftmaxCrossEntropyLoss},
};

}  // namespace

Converters LossConverters() { return kConverters; }

}  // namespace nnrt::onnx
