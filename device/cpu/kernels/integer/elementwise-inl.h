// Arithmetic, pools and conversions of bytes.

void Arithmetic(const ByteArithmetic& given, const uint8_t* x, int64_t x_stride,
                const uint8_t* y, int64_t y_stride, uint8_t* result,
                int64_t count) {
  const ByteArithmetic function =
      given;  // The stores could alias the original.
  const Rounder round(function.rounding);
  const auto load = [](auto io, const uint8_t* from, int64_t stride, int64_t i,
                       ByteCode code) NNRT_INLINE_LAMBDA {
    return ToFloats(stride == 0 ? SplatInt((*from ^ code.flip) - code.zero)
                                : LoadCentred(io, from + i, code));
  };
  ForEachVector(count, [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
    const Vector left = load(io, x, x_stride, i, function.x);
    const Vector right = load(io, y, y_stride, i, function.y);
    const Vector factor =
        hn::MulAdd(right, Splat(function.product), Splat(function.a));
    const Vector steps =
        hn::MulAdd(left, factor, hn::Mul(right, Splat(function.b)));
    StoreBytes(io, round(steps, Splat(1)), result + i);
  });
}

template <bool kMax>
void Pool(const ByteCells& given, float scale, Rounding rounding, uint8_t* y) {
  const ByteCells cells = given;
  const Rounder round(rounding);
  const auto zeros = static_cast<int32_t>(
      cells.code.zero * (kMax ? 1 : cells.rows * cells.columns));
  ForEachVector(cells.channels, [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
    Ints total = hn::Zero(kInts);
    for (int64_t row = 0; row < cells.rows; ++row) {
      const uint8_t* cell = cells.first + row * cells.row_stride + i;
      for (int64_t column = 0; column < cells.columns; ++column) {
        const Ints value =
            hn::Xor(LoadBytes(io, cell + column * cells.column_stride),
                    SplatInt(cells.code.flip));
        total = kMax ? hn::Max(total, value) : hn::Add(total, value);
      }
    }
    StoreBytes(io,
               round(ToFloats(hn::Sub(total, SplatInt(zeros))), Splat(scale)),
               y + i);
  });
}

template <bool kToEven>
void Quantize(const float* x, float scale, Rounding rounding, uint8_t* y,
              int64_t count) {
  const Vector zero_point = Splat(rounding.zero_point);
  const Vector low = Splat(rounding.low - rounding.zero_point);
  const Vector high = Splat(rounding.high - rounding.zero_point);
  ForEachVector(count, [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
    Vector steps = hn::Div(io.Load(x + i), Splat(scale));
    steps = hn::Min(
        hn::Max(hn::IfThenElseZero(hn::Eq(steps, steps), steps), low), high);
    if constexpr (kToEven) {
      const Vector rounded = hn::Add(steps, Splat(kRoundingShift));
      StoreBytes(io, hn::BitCast(kInts, hn::Add(rounded, zero_point)), y + i);
    } else {
      steps = hn::Add(steps, zero_point);
      StoreBytes(io,
                 hn::ConvertTo(
                     kInts, hn::Add(steps, hn::CopySign(Splat(0.5F), steps))),
                 y + i);
    }
  });
}

void Dequantize(const uint8_t* x, ByteCode code, float scale, float* y,
                int64_t count) {
  ForEachVector(count, [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
    io.Store(hn::Mul(ToFloats(LoadCentred(io, x + i, code)), Splat(scale)),
             y + i);
  });
}

Bounds Span(const float* x, int64_t count) {
  Vector low = Zeros();
  Vector high = Zeros();
  ForEachVector(count, [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
    const Vector value = io.Load(x + i);
    low = AtMost(low, value);
    high = AtLeast(high, value);
  });
  return {hn::GetLane(hn::MinOfLanes(kFloats, low)),
          hn::GetLane(hn::MaxOfLanes(kFloats, high))};
}

void AddElementwiseKernels(IntegerKernels& kernels) {
  kernels.arithmetic = Arithmetic;
  kernels.max_pool = Pool<true>;
  kernels.sum_pool = Pool<false>;
  kernels.quantize_to_even = Quantize<true>;
  kernels.quantize_away = Quantize<false>;
  kernels.dequantize = Dequantize;
  kernels.span = Span;
}
