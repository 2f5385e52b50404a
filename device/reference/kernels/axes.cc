#include "ops/shape/axes.h"

#include <algorithm>

#include "device/reference/filler.h"
#include "device/reference/kernels/families.h"

namespace nnrt::reference {

namespace {

class Padder {
 public:
  Padder(const KernelContext& op, MarginList margins)
      : x_(op.input(0)),
        y_(op.output()),
        mode_(op.attrs<PadAxesAttrs>().mode),
        margins_(std::move(margins)),
        filler_(op.has_input(2) ? Filler(op.input(2))
                                : Filler(0, op.output())) {}

  // Writes the part of the output that comes from x's slice at `offset`.
  std::byte* Write(int axis, int64_t offset, std::byte* to) const {
    const int rank = x_.shape.rank();
    if (axis == rank) return std::copy(x_.At(offset), x_.At(offset + 1), to);
    const Margins& margins = margins_[axis];
    const int64_t kept = margins.kept(x_.shape[axis]);
    const int64_t stride = x_.shape.Product(axis + 1, rank);
    offset += margins.first() * stride;
    for (int64_t i = 0; i < y_.shape[axis]; ++i) {
      const int64_t position = i - std::max<int64_t>(margins.before, 0);
      if (position == 0 && kept > 0 && axis == rank - 1) {
        to = std::copy(x_.At(offset), x_.At(offset + kept), to);
        i += kept - 1;
      } else if (mode_ == Outside::kConstant &&
                 (position < 0 || position >= kept)) {
        to = filler_.Fill(to, y_.shape.Product(axis + 1, rank));
      } else {
        to = Write(axis + 1,
                   offset + SourceOutside(mode_, position, kept) * stride, to);
      }
    }
    return to;
  }

 private:
  const TensorView& x_;
  const TensorView& y_;
  Outside mode_;
  MarginList margins_;
  Filler filler_;
};

absl::Status PadAxes(const KernelContext& op) {
  if (op.output().size() == 0) return absl::OkStatus();
  NNRT_ASSIGN_OR_RETURN(
      MarginList margins,
      ReadMargins(op.input(1).Ints(),
                  op.has_input(3) ? op.KnownInts(3) : std::nullopt,
                  op.shape(0).rank()));
  Padder(op, std::move(margins)).Write(0, 0, op.Out<std::byte>());
  return absl::OkStatus();
}

constexpr Kernel kKernels[] = {{kOpPadAxes, Domain::kBytes, PadAxes}};

}  // namespace

Kernels AxesKernels() { return kKernels; }

}  // namespace nnrt::reference
