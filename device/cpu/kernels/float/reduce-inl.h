// Kernels that combine many elements: pools, sums and normalisations.

// Combines term(io, index) over `count` elements. Four chains hide the latency
// of `combine`; `identity` fills the lanes past the end.
template <typename Term, typename Combine>
HWY_INLINE Vector Fold(int64_t count, Vector identity, const Term& term,
                       const Combine& combine) {
  Vector chains[4] = {identity, identity, identity, identity};
  int64_t done = 0;
  for (; done + 4 * kLanes <= count; done += 4 * kLanes) {
    NNRT_UNROLL
    for (int i = 0; i < 4; ++i) {
      chains[i] = combine(chains[i], term(WholeVector(), done + i * kLanes));
    }
  }
  ForEachVector(count - done, [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
    chains[0] = combine(chains[0], io.Padded(term(io, done + i), identity));
  });
  return combine(combine(chains[0], chains[1]), combine(chains[2], chains[3]));
}

// Blocks are added in double, so the error does not grow with the count.
template <typename Term>
HWY_INLINE double SumTerms(int64_t count, const Term& term) {
  constexpr int64_t kBlock = 256 * kLanes;
  double total = 0;
  for (int64_t start = 0; start < count; start += kBlock) {
    total += SumOf(Fold(
        std::min(kBlock, count - start), Zeros(),
        [&](auto io, int64_t i)
            NNRT_INLINE_LAMBDA { return term(io, start + i); },
        [](Vector a, Vector b) NNRT_INLINE_LAMBDA { return hn::Add(a, b); }));
  }
  return total;
}

double Sum(const float* x, int64_t count) {
  return SumTerms(count, [&](auto io, int64_t i)
                             NNRT_INLINE_LAMBDA { return io.Load(x + i); });
}

double SumOfSquares(const float* x, int64_t count) {
  const double sum =
      SumTerms(count, [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
        const Vector v = io.Load(x + i);
        return hn::Mul(v, v);
      });
  if (sum > 1e-20 && sum < 1e38) return sum;
  // Squares may have left the range of float32.
  return std::accumulate(x, x + count, 0.0,
                         [](double total, double v) { return total + v * v; });
}

template <bool kMax>
float Extreme(const float* x, int64_t count) {
  const Vector extreme = Fold(
      count, Splat(kMax ? Bounds().low : Bounds().high),
      [&](auto io, int64_t i) NNRT_INLINE_LAMBDA { return io.Load(x + i); },
      [](Vector a, Vector b)
          NNRT_INLINE_LAMBDA { return kMax ? Larger(a, b) : Smaller(a, b); });
  if (!hn::AllTrue(kFloats, hn::Eq(extreme, extreme))) {
    return std::numeric_limits<float>::quiet_NaN();
  }
  return hn::GetLane(kMax ? hn::MaxOfLanes(kFloats, extreme)
                          : hn::MinOfLanes(kFloats, extreme));
}

// Pools kCount vectors of channels at once.
template <bool kMax, int kCount, typename Io>
HWY_INLINE void PoolVectors(Io io, const PoolWindowCells& cells, int64_t c,
                            float scale, float* y, Bounds bounds) {
  const Vector identity = kMax ? Splat(Bounds().low) : Zeros();
  const auto combine = [](Vector a, Vector b) NNRT_INLINE_LAMBDA {
    return kMax ? Larger(a, b) : hn::Add(a, b);
  };
  Vector totals[kCount];
  NNRT_UNROLL
  for (Vector& total : totals) total = identity;
  for (int64_t row = 0; row < cells.rows; ++row) {
    // A sum per row keeps the rounding of large windows small.
    Vector parts[kCount];
    NNRT_UNROLL
    for (int i = 0; i < kCount; ++i) parts[i] = kMax ? totals[i] : identity;
    for (int64_t column = 0; column < cells.columns; ++column) {
      const float* cell = cells.first + row * cells.row_stride +
                          column * cells.column_stride + c;
      NNRT_UNROLL
      for (int i = 0; i < kCount; ++i) {
        parts[i] = combine(parts[i], io.Load(cell + i * kLanes));
      }
    }
    NNRT_UNROLL
    for (int i = 0; i < kCount; ++i) {
      totals[i] = kMax ? parts[i] : combine(totals[i], parts[i]);
    }
  }
  NNRT_UNROLL
  for (int i = 0; i < kCount; ++i) {
    io.Store(Limit(hn::Mul(totals[i], Splat(scale)), bounds),
             y + c + i * kLanes);
  }
}

template <bool kMax>
void Pool(const PoolWindowCells& cells, float scale, float* y, Bounds bounds) {
  int64_t done = 0;
  for (; done + 4 * kLanes <= cells.channels; done += 4 * kLanes) {
    PoolVectors<kMax, 4>(WholeVector(), cells, done, scale, y, bounds);
  }
  ForEachVector(cells.channels - done,
                [&](auto io, int64_t c) NNRT_INLINE_LAMBDA {
                  PoolVectors<kMax, 1>(io, cells, done + c, scale, y, bounds);
                });
}

int64_t FindAtLeast(const float* x, int64_t count, float least) {
  int64_t i = 0;
  const auto find = [&](auto io) NNRT_INLINE_LAMBDA {
    return hn::FindFirstTrue(kFloats,
                             hn::Not(hn::Lt(io.Load(x + i), Splat(least))));
  };
  for (; i + kLanes <= count; i += kLanes) {
    if (const intptr_t lane = find(WholeVector()); lane >= 0) return i + lane;
  }
  const intptr_t lane = i < count ? find(PartVector{count - i}) : -1;
  return lane < 0 ? count : std::min(i + lane, count);
}

void MaxPool(const PoolWindowCells& cells, float* y, Bounds bounds) {
  Pool<true>(cells, 1, y, bounds);
}

// Each step of a short line waits for the one before. So body(each) gets a few
// lines at once, and takes each step for all of them: each(step) calls
// step(slot, line, x, y).
constexpr int64_t kMostLines = 16;
template <typename Body>
HWY_INLINE void ForSomeLines(const LineSet lines, const Body& body) {
  constexpr int64_t kNearFloats = 2048;
  const int64_t most =
      lines.count == 1
          ? 1
          : std::clamp<int64_t>(kNearFloats / lines.width, 1, kMostLines);
  for (int64_t first = 0; first < lines.count; first += most) {
    const int64_t end = std::min(first + most, lines.count);
    body([&](const auto& step) NNRT_INLINE_LAMBDA {
      for (int64_t line = first; line < end; ++line) {
        step(line - first, line, lines.x + line * lines.stride,
             lines.y + line * lines.stride);
      }
    });
  }
}

void Softmax(const LineSet& lines, float scale, const Rows& masks) {
  const int64_t count = lines.width;
  ForSomeLines(lines, [&](const auto& each) NNRT_INLINE_LAMBDA {
    float largest[kMostLines];
    float factors[kMostLines];
    const auto scored = [scale, masks](int64_t line,
                                       const float* x) NNRT_INLINE_LAMBDA {
      const float* mask = masks.data == nullptr
                              ? nullptr
                              : masks.data + line * masks.row_stride;
      return [=](auto io, int64_t i) NNRT_INLINE_LAMBDA {
        // Fused here, so that each use of it rounds alike.
        return hn::MulAdd(io.Load(x + i), Splat(scale),
                          mask != nullptr ? io.Load(mask + i) : Zeros());
      };
    };
    each([&](int64_t slot, int64_t line, const float* x,
             float* /*y*/) NNRT_INLINE_LAMBDA {
      largest[slot] = hn::GetLane(hn::MaxOfLanes(
          kFloats, Fold(count, Splat(Bounds().low), scored(line, x),
                        [](Vector a, Vector b)
                            NNRT_INLINE_LAMBDA { return hn::Max(a, b); })));
    });
    each([&](int64_t slot, int64_t line, const float* x,
             float* y) NNRT_INLINE_LAMBDA {
      const auto score = scored(line, x);
      const Vector top = Splat(largest[slot]);
      factors[slot] = static_cast<float>(
          1 / SumTerms(count, [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
            const Vector power = Exp(hn::Sub(score(io, i), top));
            io.Store(power, y + i);
            return power;
          }));
    });
    each([&](int64_t slot, int64_t /*line*/, const float* /*x*/, float* y)
             NNRT_INLINE_LAMBDA {
               const Vector factor = Splat(factors[slot]);
               ForEachVector(count, [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
                 io.Store(hn::Mul(io.Load(y + i), factor), y + i);
               });
             });
  });
}

void LogSoftmax(const float* x, float* y, int64_t count) {
  const Vector largest = Splat(Extreme<true>(x, count));
  // The largest is summed apart, since its 1 would swallow a small rest.
  const double ties =
      SumTerms(count, [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
        return hn::IfThenElseZero(hn::Eq(io.Load(x + i), largest), Splat(1));
      });
  const double rest =
      SumTerms(count, [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
        const Vector below = hn::Sub(io.Load(x + i), largest);
        return hn::IfThenZeroElse(hn::Eq(below, Zeros()), Exp(below));
      });
  const Vector shift = Splat(static_cast<float>(std::log1p(ties - 1 + rest)));
  ForEachVector(count, [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
    io.Store(hn::Sub(hn::Sub(io.Load(x + i), largest), shift), y + i);
  });
}

template <bool kWeighsEach>
void Standardize(const LineSet& lines, const float* gamma, const float* beta,
                 float epsilon) {
  const int64_t count = lines.width;
  const auto size = static_cast<double>(count);
  ForSomeLines(lines, [&](const auto& each) NNRT_INLINE_LAMBDA {
    float means[kMostLines];
    double squares[kMostLines];
    float scales[kMostLines];
    each([&](int64_t slot, int64_t /*line*/, const float* x,
             float* /*y*/) NNRT_INLINE_LAMBDA {
      means[slot] = static_cast<float>(
          SumTerms(count, [&](auto io, int64_t i)
                              NNRT_INLINE_LAMBDA { return io.Load(x + i); }) /
          size);
    });
    // A second pass, since E[x^2] - mean^2 cancels when the mean is large.
    each([&](int64_t slot, int64_t /*line*/, const float* x, float* /*y*/)
             NNRT_INLINE_LAMBDA {
               const Vector mean = Splat(means[slot]);
               squares[slot] =
                   SumTerms(count, [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
                     const Vector deviation = hn::Sub(io.Load(x + i), mean);
                     return hn::Mul(deviation, deviation);
                   });
             });
    each([&](int64_t slot, int64_t /*line*/, const float* /*x*/,
             float* /*y*/) NNRT_INLINE_LAMBDA {
      scales[slot] =
          static_cast<float>(1 / std::sqrt(squares[slot] / size + epsilon));
    });
    each([&](int64_t slot, int64_t /*line*/, const float* x,
             float* y) NNRT_INLINE_LAMBDA {
      const Vector mean = Splat(means[slot]);
      const Vector scale = Splat(scales[slot]);
      ForEachVector(count, [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
        const Vector normal = hn::Mul(hn::Sub(io.Load(x + i), mean), scale);
        io.Store(kWeighsEach
                     ? hn::MulAdd(normal, io.Load(gamma + i), io.Load(beta + i))
                     : hn::MulAdd(normal, Splat(*gamma), Splat(*beta)),
                 y + i);
      });
    });
  });
}

void RunningSums(const float* x, int64_t rows, int64_t stride, int64_t count,
                 float* y) {
  constexpr hn::ScalableTag<double> kDoubles;
  constexpr hn::Rebind<float, decltype(kDoubles)> kNarrow;
  constexpr int64_t kStep = kLanes / 2;
  constexpr int64_t kMostColumns = 1024;
  for (int64_t first = 0; first < count; first += kMostColumns) {
    const int64_t width = std::min(kMostColumns, count - first);
    double totals[kMostColumns];
    std::fill_n(totals, width, 0.0);
    for (int64_t at = first; at < rows * stride; at += stride) {
      int64_t i = 0;
      for (; i + kStep <= width; i += kStep) {
        const auto sum =
            hn::Add(hn::LoadU(kDoubles, totals + i),
                    hn::PromoteTo(kDoubles, hn::LoadU(kNarrow, x + at + i)));
        hn::StoreU(sum, kDoubles, totals + i);
        hn::StoreU(hn::DemoteTo(kNarrow, sum), kNarrow, y + at + i);
      }
      for (; i < width; ++i) {
        y[at + i] = static_cast<float>(totals[i] += x[at + i]);
      }
    }
  }
}

void AddReduceKernels(Kernels& kernels) {
  kernels.running_sums = RunningSums;
  kernels.max_pool = MaxPool;
  kernels.sum_pool = Pool<false>;
  kernels.sum = Sum;
  kernels.sum_of_squares = SumOfSquares;
  kernels.max = Extreme<true>;
  kernels.min = Extreme<false>;
  kernels.find_at_least = FindAtLeast;
  kernels.softmax = Softmax;
  kernels.log_softmax = LogSoftmax;
  kernels.layer_norm = Standardize<true>;
  kernels.instance_norm = Standardize<false>;
}
