// Winograd's transforms. Each is a transform of one line; for 3 x 3 kernels it
// is applied to the columns and then to the rows.

// F(2, 3), at the points 0, 1, -1 and infinity.
struct Winograd2 {
  static constexpr int kOutputs = 2;
  static constexpr int kTaps = 3;
  static constexpr int kPoints = 4;
  // Whether a sum takes in cells from outside its window, to cancel them again.
  static constexpr bool kCancels = false;

  static HWY_INLINE void Weights(const Vector (&g)[3], Vector (&u)[kPoints]) {
    const Vector ends = hn::Add(g[0], g[2]);
    u[0] = g[0];
    u[1] = hn::Mul(hn::Add(ends, g[1]), Splat(0.5F));
    u[2] = hn::Mul(hn::Sub(ends, g[1]), Splat(0.5F));
    u[3] = g[2];
  }
  static HWY_INLINE void Input(const Vector (&d)[kPoints],
                               Vector (&v)[kPoints]) {
    v[0] = hn::Sub(d[0], d[2]);
    v[1] = hn::Add(d[2], d[1]);
    v[2] = hn::Sub(d[2], d[1]);
    v[3] = hn::Sub(d[3], d[1]);
  }
  static HWY_INLINE void Output(const Vector (&m)[kPoints],
                                Vector (&y)[kOutputs]) {
    y[0] = hn::Add(m[0], hn::Add(m[1], m[2]));
    y[1] = hn::Add(m[3], hn::Sub(m[1], m[2]));
  }
};

// F(4, 3) or F(4, 5), at 0, plus and minus each of `kAt`, and infinity.
template <const auto& kAt>
struct WinogradAt {
  static constexpr int kPairs = std::size(kAt);
  static constexpr int kOutputs = 4;
  static constexpr int kTaps = 2 * kPairs - 1;
  static constexpr int kPoints = 2 * kPairs + 2;
  static constexpr bool kCancels = true;

  // The product of z - a^2 for each a of `kAt`, from the lowest power up.
  // kRoots[i] leaves out kAt[i], and the last one none.
  static constexpr auto kRoots = [] {
    std::array<std::array<float, kPairs + 1>, kPairs + 1> products = {};
    for (int i = 0; i <= kPairs; ++i) {
      products[i][0] = 1;
      for (int j = 0; j < kPairs; ++j) {
        for (int n = kPairs; n >= 0 && j != i; --n) {
          products[i][n] = (n > 0 ? products[i][n - 1] : 0) -
                           kAt[j] * kAt[j] * products[i][n];
        }
      }
    }
    return products;
  }();

  // The sum of factor[n] * x[2 * n] for n up to `last`, whose factor is 1.
  static HWY_INLINE Vector Alternate(
      const Vector* x, int last, const std::array<float, kPairs + 1>& factor) {
    Vector sum = x[2 * last];
    NNRT_UNROLL
    for (int n = last - 1; n >= 0; --n) {
      sum = hn::MulAdd(Splat(factor[n]), x[2 * n], sum);
    }
    return sum;
  }
  // sum[0] = even + point * odd, and sum[1] = even - point * odd.
  static HWY_INLINE void AtPair(float point, Vector even, Vector odd,
                                Vector* sum) {
    sum[0] = hn::MulAdd(Splat(point), odd, even);
    sum[1] = hn::NegMulAdd(Splat(point), odd, even);
  }

  static HWY_INLINE void Weights(const Vector (&g)[kTaps],
                                 Vector (&u)[kPoints]) {
    u[0] = hn::Mul(g[0], Splat(1 / kRoots[kPairs][0]));
    NNRT_UNROLL
    for (int i = 0; i < kPairs; ++i) {
      const float square = kAt[i] * kAt[i];
      float divisor = 2 * square;
      NNRT_UNROLL
      for (int j = 0; j < kPairs; ++j) {
        if (j != i) divisor *= square - kAt[j] * kAt[j];
      }
      Vector halves[2] = {g[kTaps - 1], g[kTaps - 2]};
      NNRT_UNROLL
      for (int n = kTaps - 3; n >= 0; --n) {
        halves[n % 2] = hn::MulAdd(halves[n % 2], Splat(square), g[n]);
      }
      AtPair(kAt[i], hn::Mul(halves[0], Splat(1 / divisor)),
             hn::Mul(halves[1], Splat(1 / divisor)), u + 2 * i + 1);
    }
    u[kPoints - 1] = g[kTaps - 1];
  }
  static HWY_INLINE void Input(const Vector (&d)[kPoints],
                               Vector (&v)[kPoints]) {
    v[0] = Alternate(d, kPairs, kRoots[kPairs]);
    NNRT_UNROLL
    for (int i = 0; i < kPairs; ++i) {
      AtPair(kAt[i], Alternate(d + 2, kPairs - 1, kRoots[i]),
             Alternate(d + 1, kPairs - 1, kRoots[i]), v + 2 * i + 1);
    }
    v[kPoints - 1] = Alternate(d + 1, kPairs, kRoots[kPairs]);
  }
  static HWY_INLINE void Output(const Vector (&m)[kPoints],
                                Vector (&y)[kOutputs]) {
    y[0] = m[0];
    y[3] = m[kPoints - 1];
    NNRT_UNROLL
    for (int i = 0; i < kPairs; ++i) {
      const Vector sum = hn::Add(m[2 * i + 1], m[2 * i + 2]);
      const Vector gap =
          hn::Mul(hn::Sub(m[2 * i + 1], m[2 * i + 2]), Splat(kAt[i]));
      const Vector square = Splat(kAt[i] * kAt[i]);
      y[0] = hn::Add(y[0], sum);
      y[1] = i == 0 ? gap : hn::Add(y[1], gap);
      y[2] = i == 0 ? hn::Mul(square, sum) : hn::MulAdd(square, sum, y[2]);
      y[3] = hn::MulAdd(square, gap, y[3]);
    }
  }
};

constexpr float kTwoPairs[] = {kWinogradNear, kWinogradFar};
// Of the multiples of an eighth, these round least.
constexpr float kThreePairs[] = {0.5F, 1, 2};

// Reads a square, or else its first row, with load(row, column), and gives the
// transformed one to store(row, column, value).
template <bool kSquare, int kIn, int kOut,
          void (*kLine)(const Vector (&)[kIn], Vector (&)[kOut]), typename Load,
          typename Store>
HWY_INLINE void Transform(const Load& load, const Store& store) {
  Vector columns[kIn][kOut];
  Vector line[kIn];
  for (int x = 0; x < kIn && kSquare; ++x) {
    NNRT_UNROLL
    for (int y = 0; y < kIn; ++y) line[y] = load(y, x);
    Vector result[kOut];
    kLine(line, result);
    NNRT_UNROLL
    for (int y = 0; y < kOut; ++y) columns[x][y] = result[y];
  }
  for (int y = 0; y < (kSquare ? kOut : 1); ++y) {
    NNRT_UNROLL
    for (int x = 0; x < kIn; ++x) {
      line[x] = kSquare ? columns[x][y] : load(0, x);
    }
    Vector result[kOut];
    kLine(line, result);
    NNRT_UNROLL
    for (int x = 0; x < kOut; ++x) store(y, x, result[x]);
  }
}

template <typename F, bool kSquare>
void WinogradWeights(const float* const* taps, int64_t count, float* points,
                     int64_t point_stride) {
  ForEachVector(count, [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
    Transform<kSquare, F::kTaps, F::kPoints, F::Weights>(
        [&](int y, int x)
            NNRT_INLINE_LAMBDA { return io.Load(taps[y * F::kTaps + x] + i); },
        [&](int y, int x, Vector u) NNRT_INLINE_LAMBDA {
          if (!kSquare && x == F::kPoints - 1) return;
          io.Store(u, points + (y * F::kPoints + x) * point_stride + i);
        });
  });
}

template <typename F, bool kSquare>
void WinogradInput(const float* const* cells, int64_t channels, float* points,
                   int64_t point_stride) {
  ForEachVector(channels, [&](auto io, int64_t c) NNRT_INLINE_LAMBDA {
    Transform<kSquare, F::kPoints, F::kPoints, F::Input>(
        [&](int y, int x) NNRT_INLINE_LAMBDA {
          return io.Load(cells[y * F::kPoints + x] + c);
        },
        [&](int y, int x, Vector v) NNRT_INLINE_LAMBDA {
          io.Store(v, points + (y * F::kPoints + x) * point_stride + c);
        });
  });
}

// The largest magnitude in each lane. It compares bits, so that NaN counts as
// the largest of all.
class Peak {
 public:
  HWY_INLINE Peak() : bits_(hn::Zero(kBits)) {}

  HWY_INLINE void Take(Vector v) {
    bits_ = hn::Max(bits_, hn::BitCast(kBits, hn::Abs(v)));
  }
  HWY_INLINE Vector lanes() const { return hn::BitCast(kFloats, bits_); }

 private:
  static constexpr hn::RebindToSigned<decltype(kFloats)> kBits{};

  hn::Vec<decltype(kBits)> bits_;
};

template <typename F, bool kSquare>
bool WinogradOutput(const WinogradOutputTile& shared) {
  // How far the points may exceed a pixel before their rounding shows in it.
  constexpr float kMostContrast = 512;
  const WinogradOutputTile tile = shared;  // No store can alias a copy.
  Peak pixels[kSquare ? F::kOutputs : 1][F::kOutputs];
  Peak points;
  ForEachVector(tile.channels, [&](auto io, int64_t c) NNRT_INLINE_LAMBDA {
    const Vector bias = LoadBias(io, tile.finish, c);
    const auto load = [&](int y, int x) NNRT_INLINE_LAMBDA {
      return io.Load(tile.points + (y * F::kPoints + x) * tile.point_stride +
                     c);
    };
    if constexpr (!kSquare) {
      // Either holds every cell but the ends, which reach one pixel each. Two,
      // since filters may cancel at one.
      points.Take(load(0, 1));
      points.Take(load(0, 4));
    } else if constexpr (F::kCancels) {
      // These five hold every cell but the corners, which reach one pixel each.
      points.Take(load(1, 1));
      for (const int edge : {0, F::kPoints - 1}) {
        points.Take(load(edge, 1));
        points.Take(load(1, edge));
      }
    }
    Transform<kSquare, F::kPoints, F::kOutputs, F::Output>(
        load, [&](int y, int x, Vector sum) NNRT_INLINE_LAMBDA {
          if (y >= tile.rows || x >= tile.columns) return;
          sum = hn::Add(sum, bias);
          (F::kCancels ? pixels[y][x] : points).Take(sum);
          const int64_t pixel = y * tile.output_width + x;
          io.Store(Finished(io, sum, tile.finish, pixel, c),
                   tile.output + pixel * tile.output_stride + c);
        });
  });
  bool sound = true;
  if constexpr (F::kCancels) {
    const Vector least = hn::Mul(hn::MaxOfLanes(kFloats, points.lanes()),
                                 Splat(1 / kMostContrast));
    for (int64_t y = 0; y < tile.rows; ++y) {
      for (int64_t x = 0; x < tile.columns; ++x) {
        sound &= !hn::AllTrue(kFloats, hn::Lt(pixels[y][x].lanes(), least));
        points.Take(pixels[y][x].lanes());
      }
    }
  }
  return sound &&
         hn::AllTrue(kFloats, hn::Lt(points.lanes(), Splat(Bounds().high)));
}

template <typename F, bool kSquare>
constexpr WinogradKernels kWinograd = {WinogradWeights<F, kSquare>,
                                       WinogradInput<F, kSquare>,
                                       WinogradOutput<F, kSquare>};

void AddWinogradKernels(Kernels& kernels) {
  kernels.winograd2 = kWinograd<Winograd2, true>;
  kernels.winograd4 = kWinograd<WinogradAt<kTwoPairs>, true>;
  kernels.line_of_three = kWinograd<WinogradAt<kTwoPairs>, false>;
  kernels.line_of_five = kWinograd<WinogradAt<kThreePairs>, false>;
}
