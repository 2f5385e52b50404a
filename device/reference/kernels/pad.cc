#include "ops/shape/pad.h"

#include <algorithm>

#include "device/reference/filler.h"
#include "device/reference/kernels/families.h"

namespace nnrt::reference {

namespace {

// Consecutive positions along an axis of the output.
struct Stretch {
  static constexpr int64_t kFill = -1;

  int64_t source;  // Where they start in the input.
  int64_t length;
};

// Writes an output whose every position on an axis comes from one position of
// the input's, or is the filler.
class Extender {
 public:
  using Locate = Stretch (*)(const KernelContext& op, int axis, int64_t extent,
                             int64_t position);

  Extender(const KernelContext& op, Locate locate, float fill_value)
      : op_(op), locate_(locate), filler_(fill_value, op.output()) {
    const int rank = std::max(op.shape(0).rank(), op.output().shape.rank());
    from_ = Shape(Dims(rank - op.shape(0).rank(), 1)).Append(op.shape(0));
    to_ = Shape(Dims(rank - op.output().shape.rank(), 1))
              .Append(op.output().shape);
    last_grown_ = rank - 1;
    while (last_grown_ >= 0 && from_[last_grown_] == to_[last_grown_]) {
      --last_grown_;
    }
  }

  absl::Status Run() const {
    if (op_.output().size() == 0) return absl::OkStatus();
    if (last_grown_ < 0) {
      Copy(0, op_.output().size(), op_.Out<std::byte>());
    } else {
      Write(0, 0, op_.Out<std::byte>());
    }
    return absl::OkStatus();
  }

 private:
  std::byte* Copy(int64_t offset, int64_t count, std::byte* to) const {
    return std::copy(op_.input(0).At(offset), op_.input(0).At(offset + count),
                     to);
  }

  std::byte* Write(int axis, int64_t offset, std::byte* to) const {
    const int64_t from_stride = from_.Product(axis + 1, from_.rank());
    const int64_t to_stride = to_.Product(axis + 1, to_.rank());
    for (int64_t position = 0; position < to_[axis];) {
      const auto [source, length] = locate_(op_, axis, from_[axis], position);
      if (source == Stretch::kFill) {
        to = filler_.Fill(to, length * to_stride);
      } else if (axis == last_grown_) {
        to = Copy(offset + source * from_stride, length * from_stride, to);
      } else {
        for (int64_t i = source; i < source + length; ++i) {
          to = Write(axis + 1, offset + i * from_stride, to);
        }
      }
      position += length;
    }
    return to;
  }

  const KernelContext& op_;
  Locate locate_;
  Filler filler_;
  Shape from_;
  Shape to_;
  // The axes after it are copied whole.
  int last_grown_;
};

Stretch LocatePadded(const KernelContext& op, int axis, int64_t extent,
                     int64_t position) {
  const int64_t inside = position - op.input(1).Int(int64_t{2} * axis);
  if (inside >= 0 && inside < extent) return {inside, extent - inside};
  const Border mode = op.attrs<PadAttrs>().mode;
  if (mode == Border::kConstant) {
    return {Stretch::kFill,
            inside < 0 ? -inside : op.input(1).Int(int64_t{2} * axis + 1)};
  }
  return {Mirrored(mode, inside, extent), 1};
}

absl::Status Pad(const KernelContext& op) {
  return Extender(op, LocatePadded, op.attrs<PadAttrs>().value).Run();
}

absl::Status Tile(const KernelContext& op) {
  const auto whole_axis = [](const KernelContext& /*op*/, int /*axis*/,
                             int64_t extent, int64_t /*position*/) {
    return Stretch{0, extent};
  };
  return Extender(op, whole_axis, 0).Run();
}

constexpr Kernel kKernels[] = {
    {OH_NN_OPS_PAD, Domain::kBytes, Pad},
    {OH_NN_OPS_TILE, Domain::kBytes, Tile},
};

}  // namespace

Kernels PadKernels() { return kKernels; }

}  // namespace nnrt::reference
