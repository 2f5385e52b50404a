#include "device/gpu/operators/kernel.h"

#include <algorithm>
#include <bit>

namespace nnrt::gpu {

namespace {

// Shaders may step a little past the last element.
constexpr int64_t kMostElements = INT32_MAX - (1 << 20);

int32_t TypeCode(DataType type) {
  return type == DataType::kFloat32   ? kFloats
         : type == DataType::kFloat16 ? kHalves
         : type == DataType::kInt32   ? kInts
                                      : kLongs;
}

// Whether rows are made of aligned vectors of that many elements.
bool HasVectors(const Dims& extents, const Dims& strides, int64_t row,
                int64_t start, int64_t width) {
  return (row | start | extents.back()) % width == 0 && strides.back() == 1 &&
         std::all_of(strides.begin(), strides.end() - 1,
                     [&](int64_t stride) { return stride % width == 0; });
}

int32_t AccessFor(const Dims& extents, const Dims& strides, int64_t row,
                  int64_t start) {
  const bool has_quads = row % 4 == 0 && extents.back() % 4 == 0;
  if (row <= 1 ||
      (strides.back() == 0 && (has_quads || extents.back() % row == 0))) {
    return kAsOne;
  }
  return HasVectors(extents, strides, row, start, 4) ? kAsVector : kApart;
}

}  // namespace

ivec4 DivisorOf(int64_t extent) {
  const auto divisor =
      static_cast<uint64_t>(std::clamp<int64_t>(extent, 1, INT32_MAX));
  const auto shift = static_cast<int>(std::bit_width(divisor - 1));
  return {Int(divisor), 0,
          Int((((uint64_t{1} << shift) - divisor) << 32) / divisor + 1), shift};
}

Slide SlideOf(const WindowAxis& axis) {
  return {
      Int(axis.input),    Int(axis.output), Int(axis.kernel), Int(axis.stride),
      Int(axis.dilation), Int(axis.before), Int(axis.after),  1};
}

MatrixArgs MatrixPiece::Args() const {
  if (form == nullptr) return {};
  return {DivisorOf(form->run), Int(form->row_bytes() / 4),
          Int(form->planes_at()), Int(form->factors_at()), Int(first_row)};
}

std::vector<MatrixPiece> PiecesOf(Planner& planner, TensorId id) {
  // Whole tiles, and aligned bytes.
  constexpr int64_t kStep = kBindingAlignment;
  const Matrix& form = *planner.model().role(id).matrix;
  const size_t limit = planner.adapter().most_bytes();
  const int64_t most =
      form.bytes() <= limit
          ? form.rows
          : std::max<int64_t>(limit / form.row_bytes() / kStep, 1) * kStep;
  std::vector<MatrixPiece> pieces;
  do {
    const int64_t first = std::ssize(pieces) * most;
    const int64_t rows = std::min(most, form.rows - first);
    pieces.push_back(
        {Strided::Dense(planner.Read(id).ref, form.type, {rows, form.depth}),
         &form, first, first + rows});
  } while (pieces.back().end_row < form.rows);
  return pieces;
}

Kernel::Kernel(Planner& planner, Shader shader, int64_t threads)
    : planner_(planner), variant_{shader} {
  variant_.constants[kThreadsId] = Int(threads);
  variant_.constants[kDeviceRoundsId] = planner.adapter().rounds_halves();
  if (!HasMatrices(shader)) return;
  const MatrixKind& kind = *planner.adapter().matrices;
  SetOptions({kind.m, kind.n, kind.k}, kMatrixKindId - kFirstOptionId);
}

void Kernel::Bind(int slot, const Strided& value, int64_t row, int64_t shift) {
  const int64_t count = value.shape.NumElements();
  if (count == 0) return;
  Dims extents = value.shape.dims();
  Dims strides = value.strides;
  Coalesce(extents, {&strides}, 1);
  const int rank = Int(extents.size());
  if (count > kMostElements || rank > kMostAxes) {
    return planner_.Fail(
        UnsupportedError("an operand of shape ", value.shape.ToString(),
                         " has more elements or axes than the GPU can index"));
  }
  const int64_t start =
      value.ref.bytes / static_cast<int64_t>(SizeOf(value.type));
  Common& common = step_.launch.parameters.common;
  common.starts[slot / 4][slot % 4] = Int(start);
  for (int axis = 0; axis < rank; ++axis) {
    ivec4& own = common.axes[slot * kMostAxes + rank - 1 - axis] =
        DivisorOf(extents[axis]);
    own[1] = Int(strides[axis]);
  }
  const bool is_dense = rank == 1 && strides[0] == 1;
  variant_.constants[slot] = TypeCode(value.type) |
                             AccessFor(extents, strides, row, start | shift) |
                             (is_dense ? 0 : rank) << kRankShift;
  if (HasMatrices(variant_.shader) && slot > 0 && slot < kFirstTailSlot &&
      value.type == DataType::kFloat16 &&
      HasVectors(extents, strides, row, start | shift, 8)) {
    variant_.constants[slot] |= kEights;
  }
  step_.bindings[slot] = {value.ref.storage};
}

void Kernel::Bind(const Tail& tail, int64_t row) {
  Bind(0, tail.result, row);
  for (int i = 0; i < std::ssize(tail.operands); ++i) {
    Bind(kFirstTailSlot + i, tail.operands[i], row);
  }
  for (int i = 0; i < std::ssize(tail.links); ++i) {
    const Tail::Link& link = tail.links[i];
    variant_.constants[kFirstStepId + i] =
        link.function | (link.operand < 0 ? 0 : kFirstTailSlot + link.operand)
                            << kSlotShift;
    step_.launch.parameters.common.numbers[i] = {link.number, link.parameter};
  }
}

void Kernel::Bind(const MatrixPiece& piece, int64_t row) {
  Bind(2, piece.value, row);
  const Matrix* form = piece.form;
  if (form == nullptr || form->bytes() == 0) return;
  SetOptions({form->bits, form->centre, form->factors});
  step_.bindings[2].offset = piece.first_row * form->row_bytes();
  step_.bindings[2].bytes =
      PaddedSize((piece.end_row - piece.first_row) * form->row_bytes());
}

void Kernel::SetOptions(std::initializer_list<int64_t> options, int first) {
  std::ranges::transform(
      options, variant_.constants.begin() + kFirstOptionId + first, Int);
}

void Kernel::CheckIndices(int input, int64_t extent) {
  step_.launch.checks_indices = true;
  step_.indices = input;
  step_.extent = extent;
}

void Kernel::Finish(int64_t groups, double flops, int64_t turns) {
  if (turns > planner_.adapter().most_turns || groups > kMostElements) {
    return planner_.Fail(
        UnsupportedError("its loops are longer than the GPU allows"));
  }
  step_.launch.groups = groups;
  step_.launch.flops = flops;
  planner_.Emit(variant_, step_);
}

}  // namespace nnrt::gpu
