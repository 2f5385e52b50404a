#include "ops/reduce/series.h"

#include <algorithm>
#include <cmath>

#include "graph/limits.h"

namespace nnrt {

namespace {

// How many steps start short of the limit; 0 or less if none does.
double StepCount(const TensorView& start, const TensorView& limit,
                 const TensorView& delta) {
  if (!IsFloat(start.type)) {
    const __int128_t span = __int128_t{limit.Int(0)} - start.Int(0);
    const __int128_t step = delta.Int(0);
    const __int128_t count = (span + step - (step > 0 ? 1 : -1)) / step;
    return static_cast<double>(count);
  }
  const double steps = (limit.Real(0) - start.Real(0)) / delta.Real(0);
  // In the operands' precision, 1 / 0.01 is 100 and not a little more.
  return std::ceil(
      start.type == DataType::kFloat64 ? steps : static_cast<float>(steps));
}

}  // namespace

absl::Status ProgressionBuilder::Infer(const OpView& op) const {
  bool known = true;
  for (int i = 0; i < op.num_inputs(); ++i) {
    NNRT_RETURN_IF_ERROR(op.CheckOneElement(i));
    known = known && op.input(i).data != nullptr;
  }
  if (!known) return op.Yield({kDynamic});
  if (op.input(2).Real(0) == 0) {
    return op.InputError(2, "a step other than 0", "0");
  }
  const double count = StepCount(op.input(0), op.input(1), op.input(2));
  if (std::isnan(count) || count > kMaxElements) {
    return InvalidError("expected at most ", kMaxElements, " values, found ",
                        count);
  }
  return op.Yield({static_cast<int64_t>(std::max(count, 0.0))});
}

absl::Status CumulateBuilder::Infer(const OpView& op) const {
  if (attrs().logarithms && (attrs().product || !IsFloat(op.input(0).type))) {
    return InvalidError("'logarithms': expected a sum of floats");
  }
  NNRT_RETURN_IF_ERROR(op.CheckOneElement(1));
  if (const std::optional<Dims> axis = op.KnownInts(1)) {
    NNRT_RETURN_IF_ERROR(
        NormalizeAxis("axis", axis->front(), op.shape(0).rank()).status());
  }
  return op.Yield(op.shape(0));
}

}  // namespace nnrt
