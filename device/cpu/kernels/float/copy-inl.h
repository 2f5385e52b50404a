// Kernels that move elements, or change only their width.

void PackRows(const float* from, int64_t from_stride, int64_t rows,
              int64_t columns, float* to, int64_t width) {
  for (int64_t row = 0; row < rows; ++row, to += width) {
    ForEachVector(columns, [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
      WholeVector::Store(io.Load(from + row * from_stride + i), to + i);
    });
  }
}

// Blocks of 4 x 4 suit every instruction set, and memory limits wider ones.
constexpr int64_t kQuad = 4;

HWY_INLINE void TransposeOneByOne(const float* from, int64_t from_stride,
                                  int64_t rows, int64_t columns, float* to,
                                  int64_t to_stride) {
  // An image's three planes are the common case: few rows, and long ones.
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column) {
      std::memcpy(to + column * to_stride + row,
                  from + row * from_stride + column, sizeof(float));
    }
  }
}

HWY_INLINE void TransposeQuad(const float* from, int64_t from_stride, float* to,
                              int64_t to_stride) {
#if HWY_TARGET == HWY_SCALAR
  TransposeOneByOne(from, from_stride, kQuad, kQuad, to, to_stride);
#else
  const hn::Full128<float> d;
  const auto row = [&](int i) NNRT_INLINE_LAMBDA {
    return hn::LoadU(d, from + i * from_stride);
  };
  const auto even_low = hn::InterleaveLower(d, row(0), row(2));
  const auto even_high = hn::InterleaveUpper(d, row(0), row(2));
  const auto odd_low = hn::InterleaveLower(d, row(1), row(3));
  const auto odd_high = hn::InterleaveUpper(d, row(1), row(3));
  hn::StoreU(hn::InterleaveLower(d, even_low, odd_low), d, to);
  hn::StoreU(hn::InterleaveUpper(d, even_low, odd_low), d, to + to_stride);
  hn::StoreU(hn::InterleaveLower(d, even_high, odd_high), d,
             to + 2 * to_stride);
  hn::StoreU(hn::InterleaveUpper(d, even_high, odd_high), d,
             to + 3 * to_stride);
#endif
}

void Transpose(const float* from, int64_t from_stride, int64_t rows,
               int64_t columns, float* to, int64_t to_stride) {
  constexpr int64_t kBand = 16;  // The rows that fill a cache line of `to`.
  const int64_t quad_rows = rows / kQuad * kQuad;
  const int64_t quad_columns = columns / kQuad * kQuad;
  for (int64_t band = 0; band < quad_rows; band += kBand) {
    const int64_t band_end = std::min(band + kBand, quad_rows);
    for (int64_t column = 0; column < quad_columns; column += kQuad) {
      for (int64_t row = band; row < band_end; row += kQuad) {
        TransposeQuad(from + row * from_stride + column, from_stride,
                      to + column * to_stride + row, to_stride);
      }
    }
  }
  if (quad_columns < columns) {
    TransposeOneByOne(from + quad_columns, from_stride, quad_rows,
                      columns - quad_columns, to + quad_columns * to_stride,
                      to_stride);
  }
  if (quad_rows < rows) {
    TransposeOneByOne(from + quad_rows * from_stride, from_stride,
                      rows - quad_rows, columns, to + quad_rows, to_stride);
  }
}

void Widen(const uint16_t* from, float* to, int64_t count) {
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    WholeVector::Store(LoadHalves(from + i), to + i);
  }
  for (; i < count; ++i) to[i] = fp16_ieee_to_fp32_value(from[i]);
}

void Narrow(const float* from, uint16_t* to, int64_t count) {
  int64_t i = 0;
#if NNRT_CONVERTS_HALVES
  const hn::Rebind<hwy::float16_t, decltype(kFloats)> halves;
  for (; i + kLanes <= count; i += kLanes) {
    hn::StoreU(hn::DemoteTo(halves, WholeVector::Load(from + i)), halves,
               reinterpret_cast<hwy::float16_t*>(to + i));
  }
#endif
  for (; i < count; ++i) to[i] = fp16_ieee_from_fp32_value(from[i]);
}

void AddCopyKernels(Kernels& kernels) {
  kernels.pack_rows = PackRows;
  kernels.transpose = Transpose;
  kernels.widen = Widen;
  kernels.narrow = Narrow;
}
