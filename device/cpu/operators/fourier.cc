// Spectra of lengths with small factors, by Stockham's method. It works in
// double, on a few lines side by side.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include "device/cpu/operators/lowering.h"
#include "device/reference/loops.h"
#include "ops/nn/algebra.h"

namespace nnrt::cpu {

namespace {

// As many as the narrowest vectors hold.
constexpr int kLines = 2;
using Lanes = double __attribute__((vector_size(kLines * sizeof(double))));
// Longer tables would burden a plan.
constexpr int64_t kLongest = 1 << 16;

struct Complex {
  Complex operator+(Complex z) const { return {re + z.re, im + z.im}; }
  Complex operator-(Complex z) const { return {re - z.re, im - z.im}; }
  Complex operator*(Complex z) const {
    return {re * z.re - im * z.im, re * z.im + im * z.re};
  }
  Complex Scaled(Lanes factor) const { return {re * factor, im * factor}; }
  Complex TimesMinusI() const { return {im, -re}; }

  Lanes re;
  Lanes im;
};

// root(k) is the k-th power of the first root of unity of the order kRadix.
template <int kRadix, typename Root>
void Butterfly(const Complex (&a)[kRadix], Complex (&b)[kRadix],
               const Root& root) {
  if constexpr (kRadix == 2) {
    b[0] = a[0] + a[1];
    b[1] = a[0] - a[1];
  } else if constexpr (kRadix == 4) {
    const Complex turned = (a[1] - a[3]).TimesMinusI();
    b[0] = (a[0] + a[2]) + (a[1] + a[3]);
    b[1] = (a[0] - a[2]) + turned;
    b[2] = (a[0] + a[2]) - (a[1] + a[3]);
    b[3] = (a[0] - a[2]) - turned;
  } else {
    b[0] = a[0];
#pragma GCC unroll 3
    for (int j = 1; j <= kRadix / 2; ++j) {
      Complex even = a[0];
      Complex odd = {};
#pragma GCC unroll 3
      for (int k = 1; k <= kRadix / 2; ++k) {
        const Complex& w = root(j * k % kRadix);
        even = even + (a[k] + a[kRadix - k]).Scaled(w.re);
        odd = odd + (a[k] - a[kRadix - k]).Scaled(w.im);
      }
      b[0] = b[0] + (a[j] + a[kRadix - j]);
      b[j] = even - odd.TimesMinusI();
      b[kRadix - j] = even + odd.TimesMinusI();
    }
  }
}

// `done` is the product of the radices before this one.
template <int kRadix>
void Pass(absl::Span<const Complex> roots, int64_t done, const Complex* x,
          Complex* y) {
  const int64_t part = std::ssize(roots) / kRadix;
  for (int64_t first = 0; first < part; first += done) {
    for (int64_t i = 0; i < done; ++i) {
      Complex a[kRadix];
      Complex b[kRadix];
#pragma GCC unroll 7
      for (int k = 0; k < kRadix; ++k) a[k] = x[first + i + k * part];
      Butterfly(a, b, [&](int k) -> const Complex& { return roots[k * part]; });
#pragma GCC unroll 7
      for (int j = 0; j < kRadix; ++j) {
        y[kRadix * first + j * done + i] =
            j == 0 || first == 0 ? b[j] : b[j] * roots[first * j];
      }
    }
  }
}

struct Radix {
  int64_t size;
  decltype(&Pass<2>) pass;
};
constexpr Radix kRadices[] = {
    {4, Pass<4>}, {2, Pass<2>}, {3, Pass<3>}, {5, Pass<5>}, {7, Pass<7>}};

class FourierTask {
 public:
  FourierTask(Planner& planner, const OpView& op, int axis, int64_t length,
              std::vector<Radix> radices)
      : in_(op.shape(0).Slice(0, op.shape(0).rank() - 1), axis),
        out_(op.output().shape.Slice(0, op.shape(0).rank() - 1), axis),
        parts_(op.shape(0).back()),
        radices_(std::move(radices)),
        x_(planner.ReadDense(op.node().inputs[0])),
        y_(planner.Write(op.node().outputs[0]).ref),
        scratch_(planner.ScratchPerThread(
            2 * length * int64_t{sizeof(Complex) / sizeof(float)})) {
    for (int64_t i = 0; i < length; ++i) {
      const double angle = -2 * std::numbers::pi * static_cast<double>(i) /
                           static_cast<double>(length);
      roots_.push_back({Lanes{} + std::cos(angle), Lanes{} + std::sin(angle)});
    }
  }

  absl::Status operator()(const Frame& frame) const {
    constexpr int64_t kPointCost = 600;
    frame.workers.ForRanges(
        CeilDiv(out_.lines(), kLines), std::ssize(roots_) * kPointCost,
        [&](Range sets, int thread) {
          for (int64_t set = sets.begin; set < sets.end; ++set) {
            Transform(frame, set * kLines,
                      reinterpret_cast<Complex*>(scratch_.Get(frame, thread)));
          }
        });
    return absl::OkStatus();
  }

 private:
  void Transform(const Frame& frame, int64_t first, Complex* x) const {
    const int64_t length = std::ssize(roots_);
    const int64_t lines = std::min<int64_t>(kLines, out_.lines() - first);
    Complex* y = x + length;
    std::fill_n(x, length, Complex{});
    for (int line = 0; line < lines; ++line) {
      const float* from = frame.Get(x_) + in_.At(first + line, 0) * parts_;
      for (int64_t i = 0; i < std::min(length, in_.extent); ++i) {
        x[i].re[line] = from[i * in_.inner * parts_];
        if (parts_ == 2) x[i].im[line] = from[i * in_.inner * 2 + 1];
      }
    }
    for (int64_t done = 1; const Radix& radix : radices_) {
      radix.pass(roots_, done, x, y);
      std::swap(x, y);
      done *= radix.size;
    }
    // These bins of a real signal are real, and a phase would show any residue.
    if (parts_ == 1) x[0].im = x[length % 2 == 0 ? length / 2 : 0].im = Lanes{};
    for (int line = 0; line < lines; ++line) {
      float* to = frame.Get(y_) + out_.At(first + line, 0) * 2;
      for (int64_t i = 0; i < out_.extent; ++i, to += 2 * out_.inner) {
        to[0] = static_cast<float>(x[i].re[line]);
        to[1] = static_cast<float>(x[i].im[line]);
      }
    }
  }

  reference::AroundAxis in_;
  reference::AroundAxis out_;
  // Of an input's element: 2 if it is complex.
  int64_t parts_;
  std::vector<Radix> radices_;
  std::vector<Complex> roots_;
  Ref x_;
  Ref y_;
  ThreadScratch scratch_;
};

bool LowerFourier(Planner& planner, const OpView& op) {
  if (!IsFloat32(op.input(0)) || op.input(0).size() == 0 ||
      AttrsOf<FourierAttrs>(op.node()).inverse) {
    return false;
  }
  const reference::AroundAxis along(op.shape(0),
                                    op.input(FourierBuilder::kAxis).Int(0));
  const int64_t length = FourierBuilder::Length(op, along.extent);
  if (length > kLongest) return false;
  std::vector<Radix> radices;
  int64_t rest = length;
  for (const Radix& radix : kRadices) {
    for (; rest % radix.size == 0; rest /= radix.size) radices.push_back(radix);
  }
  if (rest != 1) return false;
  planner.Emit("fourier", FourierTask(planner, op, along.axis, length,
                                      std::move(radices)));
  return true;
}

constexpr Lowering kLowerings[] = {{kOpFourier, LowerFourier}};

}  // namespace

Lowerings FourierLowerings() { return kLowerings; }

}  // namespace nnrt::cpu
