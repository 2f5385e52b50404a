#include "ops/nn/algebra.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <numbers>

#include "device/reference/kernels/families.h"
#include "device/reference/loops.h"

namespace nnrt::reference {

namespace {

using Complex = std::complex<double>;
using Complexes = absl::Span<Complex>;

// The forward transform of any length in O(n log n). A length that is not a
// power of two becomes a convolution of such a length, after Bluestein.
class Transform {
 public:
  static absl::StatusOr<Transform> Make(const KernelContext& op, size_t length,
                                        size_t parts) {
    const size_t size =
        std::has_single_bit(length) ? length : std::bit_ceil(2 * length - 1);
    Transform made;
    made.stop_ = &op.environment().stop();
    NNRT_ASSIGN_OR_RETURN(made.values_, op.Scratch<Complex>(parts * size));
    made.size_ = size;
    NNRT_ASSIGN_OR_RETURN(made.roots_, op.Scratch<Complex>(size / 2));
    for (size_t i = 0; i < size / 2; ++i) made.roots_[i] = Root(i, size);
    if (size == length) return made;
    NNRT_ASSIGN_OR_RETURN(made.chirp_, op.Scratch<Complex>(length));
    NNRT_ASSIGN_OR_RETURN(made.filter_, op.Scratch<Complex>(size));
    std::fill(made.filter_.begin(), made.filter_.end(), 0);
    for (size_t i = 0; i < length; ++i) {
      made.chirp_[i] = Root(i * i % (2 * length), 2 * length);
      made.filter_[i] = made.filter_[(size - i) % size] =
          std::conj(made.chirp_[i]) / static_cast<double>(size);
    }
    made.Butterflies(made.filter_);
    return made;
  }

  // Holds the signal before Run, with zeros after it, and then the spectrum.
  Complexes values(size_t part) const {
    return values_.subspan(part * size_, size_);
  }

  void Run(Complexes x) const {
    for (size_t i = 0; i < chirp_.size(); ++i) x[i] *= chirp_[i];
    Butterflies(x);
    if (chirp_.empty()) return;
    for (size_t i = 0; i < x.size(); ++i) x[i] = std::conj(x[i] * filter_[i]);
    Butterflies(x);
    for (size_t i = 0; i < chirp_.size(); ++i) {
      x[i] = std::conj(x[i]) * chirp_[i];
    }
  }

 private:
  static Complex Root(size_t step, size_t steps) {
    return std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(step) /
                               static_cast<double>(steps));
  }

  // Gives up once the run is stopped.
  void Butterflies(Complexes x) const {
    for (size_t i = 1, reversed = 0; i < x.size(); ++i) {
      size_t bit = x.size() / 2;
      for (; (reversed & bit) != 0; bit /= 2) reversed ^= bit;
      reversed ^= bit;
      if (i < reversed) std::swap(x[i], x[reversed]);
    }
    for (size_t half = 1; half < x.size() && !stop_->stopped(); half *= 2) {
      const size_t step = roots_.size() / half;
      for (size_t start = 0; start < x.size(); start += 2 * half) {
        for (size_t i = 0; i < half; ++i) {
          const Complex odd = x[start + half + i] * roots_[i * step];
          x[start + half + i] = x[start + i] - odd;
          x[start + i] += odd;
        }
      }
    }
  }

  const StopToken* stop_ = nullptr;
  size_t size_ = 0;
  Complexes values_;
  Complexes roots_;
  Complexes chirp_;
  Complexes filter_;
};

// The inverse is the forward transform between two conjugations.
template <typename T>
absl::Status TransformLines(const KernelContext& op) {
  const auto [inverse, onesided] = op.attrs<FourierAttrs>();
  const Shape& x = op.shape(0);
  const Shape& y = op.output().shape;
  const int axis = AroundAxis(x, op.input(FourierBuilder::kAxis).Int(0)).axis;
  const AroundAxis in(x.Slice(0, x.rank() - 1), axis);
  const AroundAxis out(y.Slice(0, y.rank() - 1), axis);
  const int64_t length = FourierBuilder::Length(op, in.extent);
  const bool mirrors = inverse && onesided;
  const int64_t given = std::min(in.extent, mirrors ? length / 2 + 1 : length);
  const double sign = inverse ? -1 : 1;
  const double divisor = inverse ? static_cast<double>(length) : 1;
  const ParallelFor loop(op, out.lines(),
                         static_cast<double>(length) * std::log2(length));
  NNRT_ASSIGN_OR_RETURN(const Transform transform,
                        Transform::Make(op, length, loop.parts()));
  const auto transform_line = [&](int64_t line, Complexes values) {
    std::fill(values.begin(), values.end(), 0);
    for (int64_t i = 0; i < given; ++i) {
      const T* from = op.In<T>(0) + in.At(line, i) * x.back();
      values[i] = {from[0], x.back() == 2 ? sign * from[1] : 0};
      if (mirrors && i > 0) values[length - i] = std::conj(values[i]);
    }
    transform.Run(values);
    // These bins of a real signal are real, and a phase would show any residue.
    if (x.back() == 1) {
      values[0].imag(0);
      if (length % 2 == 0) values[length / 2].imag(0);
    }
    for (int64_t i = 0; i < out.extent; ++i) {
      T* to = op.Out<T>() + out.At(line, i) * y.back();
      to[0] = static_cast<T>(values[i].real() / divisor);
      if (!mirrors) to[1] = static_cast<T>(sign * values[i].imag() / divisor);
    }
  };
  return loop.Run([&](ParallelFor::Items lines) {
    for (int64_t line = lines.begin; line < lines.end; ++line) {
      transform_line(line, transform.values(lines.part));
    }
    return op.CheckStop();
  });
}

absl::Status Fourier(const KernelContext& op) {
  if (op.output().size() == 0) return absl::OkStatus();
  return ForFloats(op.input(0).type,
                   [&]<typename T>() { return TransformLines<T>(op); });
}

// Gaussian elimination with partial pivoting, which spoils the matrix.
absl::StatusOr<double> Eliminate(const KernelContext& op, double* matrix,
                                 int64_t size) {
  const auto row = [=](int64_t index) { return matrix + index * size; };
  double product = 1;
  for (int64_t k = 0; k < size; ++k) {
    NNRT_RETURN_IF_ERROR(op.CheckStop());
    int64_t pivot = k;
    for (int64_t i = k + 1; i < size; ++i) {
      if (std::abs(row(i)[k]) > std::abs(row(pivot)[k])) pivot = i;
    }
    if (pivot != k) std::swap_ranges(row(k), row(k + 1), row(pivot));
    if (row(k)[k] == 0) return 0.0;
    product *= pivot == k ? row(k)[k] : -row(k)[k];
    for (int64_t i = k + 1; i < size; ++i) {
      const double factor = row(i)[k] / row(k)[k];
      for (int64_t j = k + 1; j < size; ++j) row(i)[j] -= factor * row(k)[j];
    }
  }
  return product;
}

absl::Status Determinant(const KernelContext& op) {
  if (op.output().size() == 0) return absl::OkStatus();
  const int64_t size = op.shape(0).back();
  NNRT_ASSIGN_OR_RETURN(const auto matrix, op.Scratch<double>(size * size));
  return ForFloats(op.input(0).type, [&]<typename T>() {
    for (int64_t i = 0; i < op.output().size(); ++i) {
      std::copy_n(op.In<T>(0) + i * size * size, size * size, matrix.begin());
      NNRT_ASSIGN_OR_RETURN(const double value,
                            Eliminate(op, matrix.data(), size));
      op.Out<T>()[i] = static_cast<T>(value);
    }
    return absl::OkStatus();
  });
}

constexpr Kernel kKernels[] = {
    {kOpFourier, Domain::kMath, Fourier},
    {kOpDeterminant, Domain::kMath, Determinant},
};

}  // namespace

Kernels AlgebraKernels() { return kKernels; }

}  // namespace nnrt::reference
