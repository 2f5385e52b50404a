#include "ops/nn/recurrent.h"

#include "ops/shape/extents.h"

namespace nnrt {

namespace {

absl::Status CheckShare(const char* name, float value) {
  if (value >= 0 && value <= 1) return absl::OkStatus();
  return InvalidError("'", name, "': expected a value in [0, 1], found ",
                      value);
}

absl::Status CheckAttrs(const LSTMAttrs& attrs) {
  NNRT_RETURN_IF_ERROR(CheckInRange("layers", attrs.layers, 0, 1));
  if (attrs.projection_size != 0) {
    return InvalidError(
        "'projection_size': expected 0, as there is no input for a "
        "projection's weights, found ",
        attrs.projection_size);
  }
  NNRT_RETURN_IF_ERROR(CheckShare("zoneout_cell", attrs.zoneout_cell));
  return CheckShare("zoneout_hidden", attrs.zoneout_hidden);
}

}  // namespace

absl::Status LSTMBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(CheckAttrs(attrs()));
  NNRT_RETURN_IF_ERROR(op.CheckRank(kX, 3));
  NNRT_RETURN_IF_ERROR(op.CheckMinRank(kRecurrence, 2));
  const Shape& x = op.shape(kX);
  const int64_t directions = attrs().bidirectional ? 2 : 1;
  const int64_t units = op.shape(kRecurrence).back();
  const int64_t gates = ScaleExtent(units, 4);
  const auto per_direction = [directions](const Shape& each,
                                          const Shape& found) {
    return directions == 1 && found.rank() == each.rank()
               ? each
               : Shape{directions}.Append(each);
  };
  const auto check = [&](Input input, const Shape& each) {
    return op.CheckShape(input, per_direction(each, op.shape(input)));
  };
  const Shape state = {x[1], units};
  NNRT_RETURN_IF_ERROR(check(kRecurrence, {gates, units}));
  NNRT_RETURN_IF_ERROR(check(kWeight, {gates, x[2]}));
  if (attrs().has_bias) {
    NNRT_RETURN_IF_ERROR(check(kBias, {ScaleExtent(gates, 2)}));
  }
  NNRT_RETURN_IF_ERROR(check(kHidden, state));
  NNRT_RETURN_IF_ERROR(check(kCell, state));
  for (const int i : {1, 2}) {
    op.output(i).shape = per_direction(state, op.declared(i).shape);
  }
  return op.Yield({x[0], x[1], ScaleExtent(units, directions)});
}

}  // namespace nnrt
