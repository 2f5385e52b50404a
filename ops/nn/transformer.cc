#include "ops/nn/transformer.h"
#include "ops/shape/extents.h"

#include <utility>

#include "graph/limits.h"

namespace nnrt {

absl::Status AttentionBuilder::Infer(const OpView& op) const {
  for (const int input : {kQuery, kKey, kValue}) {
    NNRT_RETURN_IF_ERROR(op.CheckMinRank(input, 2));
  }
  NNRT_RETURN_IF_ERROR(op.CheckOneElement(kScale));
  const auto rows = [](const Shape& shape) { return shape[shape.rank() - 2]; };
  const auto batch = [](const Shape& shape) {
    return shape.Slice(0, shape.rank() - 2);
  };
  const Shape& query = op.shape(kQuery);
  const Shape& key = op.shape(kKey);
  const Shape& value = op.shape(kValue);
  int64_t keys = rows(key);
  int64_t depth = key.back();
  if (attrs().transposed_keys) std::swap(keys, depth);
  std::optional<Shape> scores = Broadcast(batch(query), batch(key));
  if (!scores || !MayEqual(query.back(), depth)) {
    return op.ShapeError(kKey, "keys for the queries " + query.ToString());
  }
  scores->Append({rows(query), keys});
  for (const int input : {kBias, kMask}) {
    if (!op.has_input(input)) continue;
    const std::optional<Shape> wider = Broadcast(*scores, op.shape(input));
    if (!wider) {
      return op.ShapeError(
          input, "a shape that broadcasts with " + scores->ToString());
    }
    scores = wider;
  }
  std::optional<Shape> result = Broadcast(batch(*scores), batch(value));
  if (!result || !MayEqual(scores->back(), rows(value))) {
    return op.ShapeError(kValue, "values for the scores " + scores->ToString());
  }
  return op.Yield(result->Append({rows(*scores), value.back()}));
}

absl::Status RmsNormBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(op.CheckMinRank(0, 1));
  if (op.has_input(1)) {
    NNRT_RETURN_IF_ERROR(op.CheckShape(1, {op.shape(0).back()}));
  }
  return op.Yield(op.shape(0));
}

absl::Status RotaryBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(op.CheckMinRank(0, 1));
  Shape shape = op.shape(0);
  if (!MayDivide(shape.back(), 2)) {
    return op.ShapeError(0, "a last axis of even extent");
  }
  for (const int table : {1, 2}) {
    const std::optional<Shape> wider = Broadcast(shape, op.shape(table));
    if (!wider) {
      return op.ShapeError(table,
                           "a shape that broadcasts with " + shape.ToString());
    }
    shape = *wider;
  }
  return op.Yield(shape);
}

absl::Status AppendBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(op.CheckRank(kUpdate, 4));
  Shape shape = op.shape(kUpdate);
  shape[2] = kDynamic;
  NNRT_RETURN_IF_ERROR(op.CheckShape(kCache, shape));
  NNRT_RETURN_IF_ERROR(op.CheckShape(kStarts, {shape[0]}));
  NNRT_RETURN_IF_ERROR(op.CheckOneElement(kLength));
  if (const std::optional<Dims> length = op.KnownInts(kLength)) {
    shape[2] = length->front();
    NNRT_RETURN_IF_ERROR(CheckInRange("length", shape[2], 0, kMaxElements));
  }
  return op.Yield(shape);
}

absl::Status CacheAttentionBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(op.CheckRank(kQuery, 4));
  const Shape& query = op.shape(kQuery);
  NNRT_RETURN_IF_ERROR(
      op.CheckShape(kKey, {query[0], query[1], kDynamic, query[3]}));
  const Shape& key = op.shape(kKey);
  NNRT_RETURN_IF_ERROR(op.CheckShape(kValue, key));
  if (key[2] == 0 || (key[2] != kDynamic && !MayDivide(query[2], key[2]))) {
    return op.ShapeError(
        kKey, "heads that those of " + query.ToString() + " can share");
  }
  Shape cache = {query[0], key[2], kDynamic, query[3]};
  NNRT_RETURN_IF_ERROR(op.CheckShape(kPastKeys, cache));
  NNRT_RETURN_IF_ERROR(op.CheckShape(kPastValues, op.shape(kPastKeys)));
  const int64_t past = op.shape(kPastKeys)[kTokenAxis];
  if (past != kDynamic && query[1] != kDynamic) {
    cache[kTokenAxis] = past + query[1];
  }
  op.output(1).shape = op.output(2).shape = cache;
  return op.Yield(query);
}

}  // namespace nnrt
