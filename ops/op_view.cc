#include "ops/op_view.h"

#include "graph/limits.h"
#include "ops/op_builder.h"

namespace nnrt {

std::optional<Dims> OpView::KnownInts(int input) const {
  if (inputs_[input].data == nullptr) return std::nullopt;
  return inputs_[input].Ints();
}

absl::Status OpView::InputError(int input, absl::string_view expected,
                                absl::string_view found) const {
  return OperandError(SignatureOf(node_).input(input).name,
                      graph_.TensorLabel(node_.inputs[input]), expected, found);
}

absl::Status OpView::OutputError(int output, absl::string_view expected,
                                 absl::string_view found) const {
  return OperandError(SignatureOf(node_).output(output).name,
                      graph_.TensorLabel(node_.outputs[output]), expected,
                      found);
}

absl::Status OpView::ShapeError(int input, absl::string_view expected) const {
  return InputError(input, expected, shape(input).ToString());
}

absl::Status OpView::CheckRank(int input, int rank) const {
  if (!shape(input).has_rank() || shape(input).rank() == rank) {
    return absl::OkStatus();
  }
  return ShapeError(input, absl::StrCat("rank ", rank));
}

absl::Status OpView::CheckMinRank(int input, int rank) const {
  if (!shape(input).has_rank() || shape(input).rank() >= rank) {
    return absl::OkStatus();
  }
  return ShapeError(input, absl::StrCat("rank ", rank, " or more"));
}

absl::Status OpView::CheckShape(int input, const Shape& expected) const {
  if (Merge(shape(input), expected)) return absl::OkStatus();
  return ShapeError(input, "shape " + expected.ToString());
}

absl::Status OpView::CheckOneElement(int input) const {
  if (MayEqual(inputs_[input].size(), 1)) return absl::OkStatus();
  return ShapeError(input, "one element");
}

absl::StatusOr<int64_t> OpView::ListLength(int input) const {
  const int64_t length = inputs_[input].size();
  if (shape(input).rank() > 1 || length > kMaxRank) {
    return ShapeError(input,
                      absl::StrCat("a list of at most ", kMaxRank, " entries"));
  }
  return length;
}

absl::Status CheckInRange(absl::string_view name, int64_t value, int64_t min,
                          int64_t max) {
  if (value >= min && value <= max) return absl::OkStatus();
  return InvalidError("'", name, "': expected a value in [", min, ", ", max,
                      "], found ", value);
}

absl::StatusOr<int> NormalizeAxis(absl::string_view name, int64_t axis,
                                  int rank) {
  if (rank == 0) {
    return InvalidError("'", name, "': a scalar has no axis ", axis);
  }
  NNRT_RETURN_IF_ERROR(CheckInRange(name, axis, -rank, rank - 1));
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

absl::StatusOr<uint32_t> AxisMask(absl::string_view name,
                                  absl::Span<const int64_t> axes, int rank) {
  uint32_t mask = 0;
  for (const int64_t listed : axes) {
    NNRT_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(name, listed, rank));
    mask |= 1U << axis;
  }
  return mask;
}

}  // namespace nnrt
