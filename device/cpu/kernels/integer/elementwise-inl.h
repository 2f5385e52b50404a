// Arithmetic, pools and conversions of bytes.

// Takes as many bytes as fill whole vectors, and gives their count. None leaves
// its word, so nothing is shuffled.
HWY_INLINE int64_t AddWords(const ByteArithmetic& function,
                            const Rounder& round, const uint8_t* x,
                            const uint8_t* y, uint8_t* result, int64_t count) {
  constexpr int64_t kCount = 4 * kLanes;
  int64_t i = 0;
  for (; i + kCount <= count; i += kCount) {
    Ints left;
    Ints right;
    hwy::CopyBytes<kCount>(x + i, &left);
    hwy::CopyBytes<kCount>(y + i, &right);
    Ints bytes = hn::Zero(kInts);
    const auto prepend = [&]<int kIndex>() NNRT_INLINE_LAMBDA {
      const Vector steps = hn::MulAdd(
          CentredByte<kIndex>(left, function.x), Splat(function.a),
          hn::Mul(CentredByte<kIndex>(right, function.y), Splat(function.b)));
      bytes = hn::OrAnd(hn::ShiftLeft<8>(bytes), round(steps, Splat(1)),
                        SplatInt(0xff));
    };
    prepend.operator()<3>();
    prepend.operator()<2>();
    prepend.operator()<1>();
    prepend.operator()<0>();
    hwy::CopyBytes<kCount>(&bytes, result + i);
  }
  return i;
}

HWY_NOINLINE void Arithmetic(const ByteArithmetic& given, ByteRows x,
                             ByteRows y, uint8_t* result, int64_t rows,
                             int64_t columns) {
  const ByteArithmetic function = given;  // No store can alias a copy.
  const int64_t done =
      JoinShortRows(x, y, result, rows, columns,
                    [&](const auto&... longer)
                        NNRT_INLINE_LAMBDA { Arithmetic(given, longer...); });
  x.data += done * columns;
  result += done * columns;
  const Rounder round(function.rounding);
  const auto load = [](auto io, const ByteRows& from, int64_t i,
                       ByteCode code) NNRT_INLINE_LAMBDA {
    return ToFloats(from.column_stride == 0
                        ? SplatInt((*from.data ^ code.flip) - code.zero)
                        : LoadCentred(io, from.data + i, code));
  };
  const bool adds_rows =
      function.product == 0 && x.column_stride == 1 && y.column_stride == 1;
  for (rows -= done; rows > 0; --rows, result += columns) {
    const int64_t added =
        adds_rows ? AddWords(function, round, x.data, y.data, result, columns)
                  : 0;
    ForEachVector(columns - added, [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
      i += added;
      const Vector left = load(io, x, i, function.x);
      const Vector right = load(io, y, i, function.y);
      const Vector factor =
          hn::MulAdd(right, Splat(function.product), Splat(function.a));
      const Vector steps =
          hn::MulAdd(left, factor, hn::Mul(right, Splat(function.b)));
      StoreBytes(io, round(steps, Splat(1)), result + i);
    });
    x.data += x.row_stride;
    y.data += y.row_stride;
  }
}

// Calls body(its first channel) for each cell of a window.
template <typename Body>
HWY_INLINE void ForEachCell(const ByteCells& cells, int64_t window,
                            const Body& body) {
  for (int64_t row = 0; row < cells.rows; ++row) {
    const uint8_t* const line =
        cells.first + window * cells.stride + row * cells.row_stride;
    for (int64_t column = 0; column < cells.columns; ++column) {
      body(line + column * cells.column_stride);
    }
  }
}

template <bool kMax>
void Pool(const ByteCells& given, float scale, Rounding rounding, uint8_t* y) {
  const ByteCells cells = given;
  const Rounder round(rounding);
  const auto zeros = static_cast<int32_t>(
      cells.code.zero * (kMax ? 1 : cells.rows * cells.columns));
  for (int64_t window = 0; window < cells.count; ++window) {
    ForEachVector(cells.channels, [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
      Ints total = hn::Zero(kInts);
      ForEachCell(cells, window, [&](const uint8_t* cell) NNRT_INLINE_LAMBDA {
        const Ints value =
            hn::Xor(LoadBytes(io, cell + i), SplatInt(cells.code.flip));
        total = kMax ? hn::Max(total, value) : hn::Add(total, value);
      });
      StoreBytes(io,
                 round(ToFloats(hn::Sub(total, SplatInt(zeros))), Splat(scale)),
                 y + window * cells.channels + i);
    });
  }
}

// For kLeastByteChannels or more. The last vector may overlap the one before.
template <typename Tag = hn::ScalableTag<uint8_t>>
void LargestBytes(const ByteCells& given, uint8_t* y) {
  constexpr Tag kTag;
  constexpr int64_t kCount = hn::MaxLanes(kTag);
  if constexpr (kCount > kLeastByteChannels) {
    if (given.channels < kCount) return LargestBytes<hn::Half<Tag>>(given, y);
  }
  const ByteCells cells = given;
  const auto flip = hn::Set(kTag, static_cast<uint8_t>(cells.code.flip));
  for (int64_t window = 0; window < cells.count; ++window) {
    for (int64_t start = 0; start < cells.channels; start += kCount) {
      const int64_t i = std::min(start, cells.channels - kCount);
      auto largest = hn::Zero(kTag);
      ForEachCell(cells, window, [&](const uint8_t* cell) NNRT_INLINE_LAMBDA {
        largest = hn::Max(largest, hn::Xor(hn::LoadU(kTag, cell + i), flip));
      });
      hn::StoreU(hn::Xor(largest, flip), kTag, y + window * cells.channels + i);
    }
  }
}

void LookUpEach(const uint8_t* table, const uint8_t* x, uint8_t* y,
                int64_t count) {
  for (int64_t i = 0; i < count; ++i) y[i] = table[x[i]];
}

#if HWY_TARGET == HWY_AVX3
// With VBMI, which Highway's target does not promise.
void LookUpByPermuting(const uint8_t* table, const uint8_t* x, uint8_t* y,
                       int64_t count) {
  constexpr int64_t kCount = 64;
  __m512i quarters[4];
  for (int i = 0; i < 4; ++i) {
    quarters[i] = _mm512_loadu_si512(table + i * kCount);
  }
  int64_t i = 0;
  for (; i + kCount <= count; i += kCount) {
    __m512i low = _mm512_loadu_si512(x + i);
    __m512i high = low;
    const __mmask64 is_high = _mm512_movepi8_mask(low);
    asm("vpermi2b %2, %1, %0" : "+v"(low) : "v"(quarters[0]), "v"(quarters[1]));
    asm("vpermi2b %2, %1, %0"
        : "+v"(high)
        : "v"(quarters[2]), "v"(quarters[3]));
    _mm512_storeu_si512(y + i, _mm512_mask_blend_epi8(is_high, low, high));
  }
  LookUpEach(table, x + i, y + i, count - i);
}
#endif

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
// Sixteen shuffles, each of which gives 0 for the bytes of another sixteenth.
void LookUp(const uint8_t* table, const uint8_t* x, uint8_t* y, int64_t count) {
  constexpr hn::ScalableTag<uint8_t> kAll;
  constexpr int64_t kCount = hn::MaxLanes(kAll);
  int64_t i = 0;
  for (; i + kCount <= count; i += kCount) {
    auto bytes = hn::LoadU(kAll, x + i);
    auto found = hn::Zero(kAll);
    NNRT_UNROLL
    for (int part = 0; part < 16; ++part) {
      found = hn::Or(found, hn::TableLookupBytesOr0(
                                hn::LoadDup128(kAll, table + 16 * part),
                                hn::SaturatedAdd(bytes, hn::Set(kAll, 0x70))));
      bytes = hn::Sub(bytes, hn::Set(kAll, 16));
    }
    hn::StoreU(found, kAll, y + i);
  }
  LookUpEach(table, x + i, y + i, count - i);
}
#elif NNRT_A64_VECTORS
void LookUp(const uint8_t* table, const uint8_t* x, uint8_t* y, int64_t count) {
  int64_t i = 0;
  uint8x16x4_t quarters[4];
  for (int part = 0; part < 4; ++part) {
    quarters[part] = vld1q_u8_x4(table + 64 * part);
  }
  for (; i + 16 <= count; i += 16) {
    uint8x16_t bytes = vld1q_u8(x + i);
    uint8x16_t found = bytes;
    NNRT_UNROLL
    for (const uint8x16x4_t& quarter : quarters) {
      found = vqtbx4q_u8(found, quarter, bytes);
      bytes = vsubq_u8(bytes, vdupq_n_u8(64));
    }
    vst1q_u8(y + i, found);
  }
  LookUpEach(table, x + i, y + i, count - i);
}
#else
constexpr auto& LookUp = LookUpEach;  // NOLINT(readability-identifier-naming)
#endif

template <bool kToEven>
void Quantize(const float* x, float scale, Rounding rounding, uint8_t* y,
              int64_t count) {
  const Bounds range = {rounding.low - rounding.zero_point,
                        rounding.high - rounding.zero_point};
  const auto or_zero = [](Vector v) NNRT_INLINE_LAMBDA {
    return hn::IfThenElseZero(hn::Eq(v, v), v);
  };
  // One correction of a product with the reciprocal gives the quotient sooner,
  // where nothing can overflow.
  const bool multiplies = HWY_NATIVE_FMA && scale > 0x1p-60F && scale < 0x1p60F;
  const Vector reciprocal = Splat(1 / scale);
  const auto multiply = [&](Vector value) NNRT_INLINE_LAMBDA {
    value = Limit(or_zero(value), {range.low * scale, range.high * scale});
    const Vector steps = hn::Mul(value, reciprocal);
    return hn::MulAdd(hn::NegMulAdd(steps, Splat(scale), value), reciprocal,
                      steps);
  };
  // The low bytes of these, and `offset`, add up to the result.
  const auto round = [&](Vector steps) NNRT_INLINE_LAMBDA {
    if constexpr (kToEven) {
      return hn::BitCast(kInts, hn::Add(steps, Splat(kRoundingShift)));
    }
    steps = hn::Add(steps, Splat(rounding.zero_point));
    return hn::ConvertTo(kInts,
                         hn::Add(steps, hn::CopySign(Splat(0.5F), steps)));
  };
  const auto zero = static_cast<uint8_t>(static_cast<int>(rounding.zero_point));
  const Ints offset =
      SplatInt(kToEven ? static_cast<int32_t>(zero * 0x01010101U) : 0);
  constexpr int kAtOnce = kIsAvx512 ? 4 : 2;
  for (; multiplies && count >= kAtOnce * kLanes;
       count -= kAtOnce * kLanes, y += kAtOnce * kLanes) {
    Ints words[kAtOnce];
    NNRT_UNROLL
    for (int i = 0; i < kAtOnce; ++i, x += kLanes) {
      words[i] = round(multiply(WholeVector::Load(x)));
    }
    StoreBytes(words, offset, y);
  }
  ForEachVector(count, [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
    const Vector value = io.Load(x + i);
    const Vector steps =
        multiplies ? multiply(value)
                   : Limit(or_zero(hn::Div(value, Splat(scale))), range);
    StoreBytes(io, hn::Add(round(steps), offset), y + i);
  });
}

void Dequantize(const uint8_t* x, ByteCode code, float scale, float* y,
                int64_t count) {
  ForEachVector(count, [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
    io.Store(hn::Mul(ToFloats(LoadCentred(io, x + i, code)), Splat(scale)),
             y + i);
  });
}

void FlagsToFloats(const uint8_t* x, float* y, int64_t count) {
  ForEachVector(count, [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
    io.Store(ToFloats(hn::Min(LoadBytes(io, x + i), SplatInt(1))), y + i);
  });
}

void SumsToFloats(const int32_t* x, float* y, int64_t count) {
  ForEachVector(count, [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
    io.Store(ToFloats(LoadInts(io, x + i)), y + i);
  });
}

void SplitDigits(const float* x, int64_t count, float factor, uint8_t* to,
                 int64_t stride) {
  ForEachVector(count, [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
    Ints digits =
        hn::Xor(hn::Add(hn::NearestInt(hn::Mul(io.Load(x + i), Splat(factor))),
                        SplatInt(0x808080)),
                SplatInt(kQuadOrigin * 0x010101));
    NNRT_UNROLL
    for (int digit = 0; digit < kDigits; ++digit) {
      StoreBytes(io, digits, to + digit * stride + i);
      digits = hn::ShiftRight<8>(digits);
    }
  });
}

void JoinDigits(const DigitSums& given, float* y, int64_t count) {
  const DigitSums digits = given;
  ForEachVector(count, [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
    Vector sum = Zeros();
    NNRT_UNROLL
    for (int digit = kDigits - 1; digit >= 0; --digit) {
      sum = hn::MulAdd(
          sum, Splat(256),
          ToFloats(LoadInts(io, digits.sums + digit * digits.stride + i)));
    }
    sum = hn::NegMulAdd(Splat(digits.total), io.Load(digits.zeros + i),
                        hn::Mul(sum, Splat(digits.unit)));
    io.Store(hn::MulAdd(sum, io.Load(digits.scales + i),
                        LoadBias(io, {digits.bias}, i)),
             y + i);
  });
}

Bounds Span(const float* x, int64_t count) {
  // Several chains hide the latency of the comparisons.
  constexpr int kChains = 4;
  Vector lows[kChains] = {Zeros(), Zeros(), Zeros(), Zeros()};
  Vector highs[kChains] = {Zeros(), Zeros(), Zeros(), Zeros()};
  const auto take = [&](int chain, Vector low, Vector high) NNRT_INLINE_LAMBDA {
    lows[chain] = AtMost(lows[chain], low);
    highs[chain] = AtLeast(highs[chain], high);
  };
  for (; count >= kChains * kLanes; count -= kChains * kLanes) {
    NNRT_UNROLL
    for (int i = 0; i < kChains; ++i, x += kLanes) {
      take(i, WholeVector::Load(x), WholeVector::Load(x));
    }
  }
  ForEachVector(count, [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
    take(0, io.Load(x + i), io.Load(x + i));
  });
  NNRT_UNROLL
  for (int i = 1; i < kChains; ++i) take(0, lows[i], highs[i]);
  return {hn::GetLane(hn::MinOfLanes(kFloats, lows[0])),
          hn::GetLane(hn::MaxOfLanes(kFloats, highs[0]))};
}

void AddElementwiseKernels(IntegerKernels& kernels) {
  kernels.arithmetic = Arithmetic;
  kernels.look_up = LookUp;
#if HWY_TARGET == HWY_AVX3
  if (cpuinfo_initialize() && cpuinfo_has_x86_avx512vbmi()) {
    kernels.look_up = LookUpByPermuting;
  }
#endif
  kernels.max_pool = Pool<true>;
  kernels.largest_bytes = LargestBytes;
  kernels.sum_pool = Pool<false>;
  kernels.quantize_to_even = Quantize<true>;
  kernels.quantize_away = Quantize<false>;
  kernels.dequantize = Dequantize;
  kernels.flags_to_floats = FlagsToFloats;
  kernels.sums_to_floats = SumsToFloats;
  kernels.split_digits = SplitDigits;
  kernels.join_digits = JoinDigits;
  kernels.span = Span;
}
