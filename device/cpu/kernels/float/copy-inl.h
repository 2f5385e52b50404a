// Kernels that move elements, or change only their width.

void PackRows(const float* from, int64_t from_stride, int64_t rows,
              int64_t columns, float* to, int64_t width) {
  for (int64_t row = 0; row < rows; ++row, to += width) {
    ForEachVector(columns, [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
      WholeVector::Store(io.Load(from + row * from_stride + i), to + i);
    });
  }
}

void CopyRows(const float* from, int64_t from_stride, int64_t rows,
              int64_t columns, float* to, int64_t to_stride) {
  for (; rows > 0; --rows, from += from_stride, to += to_stride) {
    if (kIsAvx512 || columns < kLanes) {
      ForEachVector(columns, [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
        io.Store(io.Load(from + i), to + i);
      });
      continue;
    }
    // The last vector overlaps the one before.
    for (int64_t i = 0; i < columns; i += kLanes) {
      const int64_t at = std::min(i, columns - kLanes);
      WholeVector::Store(WholeVector::Load(from + at), to + at);
    }
  }
}

void Repeat(const float* from, int64_t count, int64_t times, float* to) {
  int32_t sources[kLanes * kLanes];
  for (int64_t i = 0; i < times * kLanes; ++i) {
    sources[i] = static_cast<int32_t>(i / times);
  }
  for (; count >= kLanes; count -= kLanes, from += kLanes) {
    const Vector x = WholeVector::Load(from);
    for (int64_t i = 0; i < times; ++i, to += kLanes) {
      WholeVector::Store(
          hn::TableLookupLanes(
              x, hn::SetTableIndices(kFloats, sources + i * kLanes)),
          to);
    }
  }
  for (int64_t i = 0; i < count * times; ++i) to[i] = from[sources[i]];
}

constexpr int64_t kQuad = 4;

template <typename T>
void Interleave(const T* from, int64_t from_stride, int64_t columns, T* to) {
  const hn::ScalableTag<T> d;
  const int64_t lanes = hn::MaxLanes(d);
  for (; columns >= lanes; columns -= lanes, from += lanes, to += 3 * lanes) {
    hn::StoreInterleaved3(hn::LoadU(d, from), hn::LoadU(d, from + from_stride),
                          hn::LoadU(d, from + 2 * from_stride), d, to);
  }
  for (int64_t i = 0; i < 3 * columns; ++i) {
    std::memcpy(to + i, from + i % 3 * from_stride + i / 3, sizeof(T));
  }
}

HWY_NOINLINE void TransposeOneByOne(const float* from, int64_t from_stride,
                                    int64_t rows, int64_t columns, float* to,
                                    int64_t to_stride) {
  if (rows == 3 && to_stride == 3) {
    return Interleave(from, from_stride, columns, to);
  }
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column) {
      std::memcpy(to + column * to_stride + row,
                  from + row * from_stride + column, sizeof(float));
    }
  }
}

#if HWY_TARGET != HWY_SCALAR
// Four elements from every fourth row.
template <typename Tag>
HWY_INLINE hn::Vec<Tag> LoadQuads(Tag d, const float* from, int64_t stride) {
  if constexpr (hn::MaxLanes(d) == kQuad) {
    return hn::LoadU(d, from);
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(
        d, LoadQuads(half, from + hn::MaxLanes(half) * stride, stride),
        LoadQuads(half, from, stride));
  }
}

// As many rows as it has lanes.
template <typename Tag>
HWY_INLINE void TransposeBand(Tag d, const float* from, int64_t from_stride,
                              int64_t columns, float* to, int64_t to_stride) {
  for (; columns >= kQuad;
       columns -= kQuad, from += kQuad, to += kQuad * to_stride) {
    const auto row = [&](int i) NNRT_INLINE_LAMBDA {
      return LoadQuads(d, from + i * from_stride, from_stride);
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
  }
  if (columns > 0) {
    TransposeOneByOne(from, from_stride, hn::MaxLanes(d), columns, to,
                      to_stride);
  }
}

// The last square of each side may overlap the one before.
void TransposeBytes(const uint8_t* from, int64_t from_stride, int64_t rows,
                    int64_t columns, uint8_t* to, int64_t to_stride) {
  constexpr hn::Full128<uint8_t> kLine;
  for (int64_t x = 0; x < columns; x += kByteSquare) {
    const int64_t column = std::min(x, columns - kByteSquare);
    for (int64_t y = 0; y < rows; y += kByteSquare) {
      const int64_t row = std::min(y, rows - kByteSquare);
      hn::Vec<decltype(kLine)> lines[5][kByteSquare];
      NNRT_UNROLL
      for (int i = 0; i < kByteSquare; ++i) {
        lines[0][i] = hn::LoadU(kLine, from + (row + i) * from_stride + column);
      }
      // Each round moves one bit of an element's row into its column.
      NNRT_UNROLL
      for (int round = 0; round < 4; ++round) {
        NNRT_UNROLL
        for (int i = 0; i < kByteSquare; i += 2) {
          const auto upper = lines[round][i / 2];
          const auto lower = lines[round][(i + kByteSquare) / 2];
          lines[round + 1][i] = hn::InterleaveLower(kLine, upper, lower);
          lines[round + 1][i + 1] = hn::InterleaveUpper(kLine, upper, lower);
        }
      }
      NNRT_UNROLL
      for (int i = 0; i < kByteSquare; ++i) {
        hn::StoreU(lines[4][i], kLine, to + (column + i) * to_stride + row);
      }
    }
  }
}
#endif

void Transpose(const float* from, int64_t from_stride, int64_t rows,
               int64_t columns, float* to, int64_t to_stride) {
  int64_t row = 0;
#if HWY_TARGET != HWY_SCALAR
  // Few enough rows of `to` at once for the prefetcher to follow.
  constexpr int64_t kBlock = 32;
  for (int64_t first = 0; first < columns && rows >= kQuad; first += kBlock) {
    const auto bands = [&](auto d) NNRT_INLINE_LAMBDA {
      for (const int64_t lanes = hn::MaxLanes(d); row + lanes <= rows;
           row += lanes) {
        TransposeBand(d, from + row * from_stride + first, from_stride,
                      std::min(kBlock, columns - first),
                      to + first * to_stride + row, to_stride);
      }
    };
    row = 0;
    bands(kFloats);
    bands(hn::Full128<float>());
  }
#endif
  if (row < rows) {
    TransposeOneByOne(from + row * from_stride, from_stride, rows - row,
                      columns, to + row, to_stride);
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
  kernels.copy_rows = CopyRows;
  kernels.repeat = Repeat;
  kernels.transpose = Transpose;
#if HWY_TARGET != HWY_SCALAR
  kernels.transpose_bytes = TransposeBytes;
#endif
  kernels.interleave = Interleave<uint8_t>;
  kernels.widen = Widen;
  kernels.narrow = Narrow;
}
