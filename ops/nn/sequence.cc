#include "ops/nn/sequence.h"

#include "ops/shape/extents.h"

namespace nnrt {

namespace {

absl::Status CheckOptional(const OpView& op, int input, const Shape& shape) {
  return op.has_input(input) ? op.CheckShape(input, shape) : absl::OkStatus();
}

absl::Status CheckActivations(const RecurrenceAttrs& attrs,
                              int64_t directions) {
  const size_t count = directions * ActivationCount(attrs.cell);
  if (attrs.activations.size() != count || attrs.alphas.size() != count ||
      attrs.betas.size() != count) {
    return InvalidError("'activations', 'alphas' and 'betas': expected ", count,
                        " values each");
  }
  for (const int64_t code : attrs.activations) {
    NNRT_RETURN_IF_ERROR(CheckInRange(
        "activations", code, 0, static_cast<int>(GateActivation::kSoftplus)));
  }
  for (const std::optional<float>& clip : {attrs.clip, attrs.cell_clip}) {
    if (clip && !(*clip > 0)) {
      return InvalidError("'clip': expected a value above 0, found ", *clip);
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status RecurrenceBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(op.CheckRank(kProjected, 4));
  NNRT_RETURN_IF_ERROR(op.CheckRank(kWeight, 3));
  const int64_t steps = op.shape(kProjected)[0];
  const int64_t batch = op.shape(kProjected)[1];
  const int64_t directions = op.shape(kWeight)[0];
  const int64_t units = op.shape(kWeight)[1];
  const int64_t gates = ScaleExtent(units, GateCount(attrs().cell));
  if (directions != kDynamic) {
    if (directions != 1 && directions != 2) {
      return op.ShapeError(kWeight, "1 or 2 directions");
    }
    NNRT_RETURN_IF_ERROR(CheckActivations(attrs(), directions));
  }
  const Shape state = {directions, batch, units};
  NNRT_RETURN_IF_ERROR(op.CheckShape(kWeight, {directions, units, gates}));
  NNRT_RETURN_IF_ERROR(
      op.CheckShape(kProjected, {steps, batch, directions, gates}));
  NNRT_RETURN_IF_ERROR(op.CheckShape(kBias, {directions, gates}));
  NNRT_RETURN_IF_ERROR(op.CheckShape(kHidden, state));
  NNRT_RETURN_IF_ERROR(op.CheckShape(kCell, state));
  NNRT_RETURN_IF_ERROR(CheckOptional(op, kLengths, {batch}));
  NNRT_RETURN_IF_ERROR(
      CheckOptional(op, kPeepholes, {directions, ScaleExtent(units, 3)}));
  op.output(1).shape = op.output(2).shape = state;
  return op.Yield(Shape{steps}.Append(state));
}

absl::Status LinearAttentionBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(op.CheckRank(kKey, 4));
  const Shape& key = op.shape(kKey);
  const Shape heads = key.Slice(0, 3);
  NNRT_RETURN_IF_ERROR(
      op.CheckShape(kQuery, Shape(heads).Append({kDynamic, key[3]})));
  NNRT_RETURN_IF_ERROR(op.CheckShape(kValue, Shape(heads).Append({kDynamic})));
  const int64_t width = op.shape(kValue)[3];
  op.output(1).shape = {key[0], key[2], key[3], width};
  NNRT_RETURN_IF_ERROR(op.CheckShape(kState, op.output(1).shape));
  NNRT_RETURN_IF_ERROR(CheckOptional(op, kDecay, key));
  NNRT_RETURN_IF_ERROR(CheckOptional(op, kRate, heads));
  return op.Yield(op.shape(kQuery).Slice(0, 4).Append({width}));
}

}  // namespace nnrt
