// Functions of one element, and of two with broadcasting.

template <UnaryOp kOp>
HWY_INLINE Vector Apply(Vector x, float alpha, float beta) {
  constexpr Bounds kAngles = {-8192, 8192};
  const auto hard_sigmoid = [&]() NNRT_INLINE_LAMBDA {
    return Limit(hn::Mul(hn::Add(x, Splat(3)), Splat(1.0F / 6)), {0, 1});
  };
  switch (kOp) {
    case UnaryOp::kClamp:
      return Limit(x, {alpha, beta});
    case UnaryOp::kLeakyRelu:
      return hn::IfThenElse(hn::Ge(x, Zeros()), x, hn::Mul(x, Splat(alpha)));
    case UnaryOp::kSigmoid:
      return TimesSigmoid(Splat(1), x);
    case UnaryOp::kTanh:
      return Tanh(x);
    case UnaryOp::kSwish:
      return TimesSigmoid(x, x);
    case UnaryOp::kHardSigmoid:
      return hard_sigmoid();
    case UnaryOp::kHardSwish:
      return hn::Mul(x, hard_sigmoid());
    case UnaryOp::kErf:
      return Erf(x);
    case UnaryOp::kGelu:
      return Gelu(x);
    case UnaryOp::kGeluTanh: {
      // (1 + tanh(u)) / 2 is sigmoid(2u).
      constexpr auto kSlope = static_cast<float>(2 * std::numbers::sqrt2 *
                                                 std::numbers::inv_sqrtpi);
      return TimesSigmoid(
          x, hn::Mul(x, hn::MulAdd(hn::Mul(x, x), Splat(0.044715F * kSlope),
                                   Splat(kSlope))));
    }
    case UnaryOp::kExp:
      return ExpWithTail(hn::MulAdd(x, Splat(alpha), Splat(beta)));
    case UnaryOp::kSqrt:
      return hn::Sqrt(x);
    case UnaryOp::kRsqrt:
      return hn::Div(Splat(1), hn::Sqrt(x));
    case UnaryOp::kReciprocal:
      return hn::Div(Splat(1), x);
    case UnaryOp::kSquare:
      return hn::Mul(x, x);
    case UnaryOp::kAbs:
      return hn::Abs(x);
    case UnaryOp::kCeil:
      return hn::Ceil(x);
    case UnaryOp::kFloor:
      return hn::Floor(x);
    case UnaryOp::kLog:
      return WithinOr(x, {1e-37F, 1e38F}, hn::Log(kFloats, x), logf);
    case UnaryOp::kSin:
      return WithinOr(x, kAngles, hn::Sin(kFloats, x), sinf);
    case UnaryOp::kCos:
      return WithinOr(x, kAngles, hn::Cos(kFloats, x), cosf);
    case UnaryOp::kSoftplus:
      return hn::Add(AtLeast(x, Zeros()),
                     hn::Log1p(kFloats, ExpWithTail(hn::Neg(hn::Abs(x)))));
    case UnaryOp::kElu:
      return hn::IfThenElse(
          hn::Lt(x, Zeros()),
          hn::Mul(Splat(alpha), hn::Expm1(kFloats, Limit(x, {-30, 0}))), x);
    case UnaryOp::kPow: {
      const auto whole = static_cast<int>(alpha);
      return static_cast<float>(whole) == alpha ? WholePower(x, whole)
                                                : BrokenPower(x, alpha);
    }
    default:
      return hn::Neg(x);
  }
}

template <UnaryOp kOp>
void Unary(const float* x, float* y, int64_t count, float alpha, float beta) {
  ForEachVector(count, [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
    io.Store(Apply<kOp>(io.Load(x + i), alpha, beta), y + i);
  });
}

template <BinaryOp kOp>
HWY_INLINE Vector Apply(Vector a, Vector b) {
  switch (kOp) {
    case BinaryOp::kAdd:
      return hn::Add(a, b);
    case BinaryOp::kSub:
      return hn::Sub(a, b);
    case BinaryOp::kMul:
      return hn::Mul(a, b);
    case BinaryOp::kDiv:
      return hn::Div(a, b);
    case BinaryOp::kMax:
      return Larger(a, b);
    case BinaryOp::kMin:
      return Smaller(a, b);
    case BinaryOp::kSquaredDifference:
      return hn::Mul(hn::Sub(a, b), hn::Sub(a, b));
    default:
      return hn::IfThenElse(hn::Gt(a, Zeros()), a, hn::Mul(a, b));
  }
}

template <BinaryOp kOp>
HWY_NOINLINE void Binary(const Rows& a, const Rows& b, float* y, int64_t rows,
                         int64_t columns, Bounds bounds) {
  const int64_t done = JoinShortRows(
      a, b, y, rows, columns, [&](const auto&... longer) NNRT_INLINE_LAMBDA {
        Binary<kOp>(longer..., bounds);
      });
  y += done * columns;
  // The branches on these are the same for every vector, and so cost little.
  const bool a_varies = a.column_stride != 0;
  const bool b_varies = b.column_stride != 0;
  for (int64_t row = done; row < rows; ++row, y += columns) {
    const float* a_row = a.data + row * a.row_stride;
    const float* b_row = b.data + row * b.row_stride;
    const Vector a_first = Splat(*a_row);
    const Vector b_first = Splat(*b_row);
    ForEachVector(columns, [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
      const Vector result = Apply<kOp>(a_varies ? io.Load(a_row + i) : a_first,
                                       b_varies ? io.Load(b_row + i) : b_first);
      io.Store(Limit(result, bounds), y + i);
    });
  }
}

void BlendAll(const float* x, const Blend* blends, int64_t count, int64_t width,
              float* y) {
  for (const Blend* blend = blends; blend != blends + count;
       ++blend, y += width) {
    const Vector high_share = Splat(blend->fraction);
    const Vector low_share = Splat(1 - blend->fraction);
    const float* low = x + blend->low;
    const float* high = x + blend->high;
    ForEachVector(width, [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
      io.Store(hn::MulAdd(io.Load(high + i), high_share,
                          hn::Mul(io.Load(low + i), low_share)),
               y + i);
    });
  }
}

void Weigh(const float* x, WeightedRows sums, int64_t count, int64_t width,
           float* y) {
  const auto [rows, weights, taps] = sums;
  for (int64_t first = 0; first < count * taps; first += taps, y += width) {
    int64_t i = 0;
    for (; i + kLanes <= width; i += kLanes) {
      Vector sum = Zeros();
      for (int64_t tap = first; tap < first + taps; ++tap) {
        sum = hn::MulAdd(Splat(weights[tap]),
                         WholeVector::Load(x + rows[tap] * width + i), sum);
      }
      WholeVector::Store(sum, y + i);
    }
    // A signal has one channel and an image three: too few for a masked vector.
    for (; i < width; ++i) {
      float sum = 0;
      for (int64_t tap = first; tap < first + taps; ++tap) {
        sum += weights[tap] * x[rows[tap] * width + i];
      }
      y[i] = sum;
    }
  }
}

void GruCell(const float* update, const float* candidate, float* hidden,
             int64_t units) {
  ForEachVector(units, [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
    const Vector keep = io.Load(update + i);
    io.Store(hn::MulAdd(hn::Sub(Splat(1), keep), Tanh(io.Load(candidate + i)),
                        hn::Mul(keep, io.Load(hidden + i))),
             hidden + i);
  });
}

void LstmCell(const float* gates, float* cell, float* hidden, int64_t units) {
  ForEachVector(units, [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
    const auto gate = [&](int index) NNRT_INLINE_LAMBDA {
      return io.Load(gates + index * units + i);
    };
    const Vector next = hn::Add(TimesSigmoid(io.Load(cell + i), gate(2)),
                                TimesSigmoid(Tanh(gate(3)), gate(0)));
    io.Store(next, cell + i);
    io.Store(TimesSigmoid(Tanh(next), gate(1)), hidden + i);
  });
}

void AddElementwiseKernels(Kernels& kernels) {
  kernels.blend = BlendAll;
  kernels.weigh = Weigh;
  kernels.gru_cell = GruCell;
  kernels.lstm_cell = LstmCell;
  [&]<int... kOp>(std::integer_sequence<int, kOp...>) {
    ((kernels.unary[kOp] = Unary<static_cast<UnaryOp>(kOp)>), ...);
  }
  (std::make_integer_sequence<int, static_cast<int>(UnaryOp::kCount)>());
  [&]<int... kOp>(std::integer_sequence<int, kOp...>) {
    ((kernels.binary[kOp] = Binary<static_cast<BinaryOp>(kOp)>), ...);
  }
  (std::make_integer_sequence<int, static_cast<int>(BinaryOp::kCount)>());
}
