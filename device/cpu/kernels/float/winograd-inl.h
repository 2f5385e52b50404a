// Winograd's transforms for 3 x 3 kernels. Each is a transform of one line,
// applied to the columns and then to the rows.

// F(2, 3), at the points 0, 1, -1 and infinity.
struct Winograd2 {
  static constexpr int kOutputs = 2;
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

// F(4, 3), at the points 0, a, -a, b, -b and infinity.
struct Winograd4 {
  static constexpr int kOutputs = 4;
  static constexpr int kPoints = 6;
  static constexpr bool kCancels = true;
  static constexpr float kA = kWinogradNear;
  static constexpr float kB = kWinogradFar;
  static constexpr float kAA = kA * kA;
  static constexpr float kBB = kB * kB;

  // sum[0] = even + point * odd, and sum[1] = even - point * odd.
  static HWY_INLINE void AtPair(float point, Vector even, Vector odd,
                                Vector* sum) {
    sum[0] = hn::MulAdd(Splat(point), odd, even);
    sum[1] = hn::NegMulAdd(Splat(point), odd, even);
  }

  static HWY_INLINE void Weights(const Vector (&g)[3], Vector (&u)[kPoints]) {
    const Vector near = Splat(1 / (2 * kAA * (kAA - kBB)));
    const Vector far = Splat(1 / (2 * kBB * (kBB - kAA)));
    u[0] = hn::Mul(g[0], Splat(1 / (kAA * kBB)));
    AtPair(kA, hn::Mul(hn::MulAdd(g[2], Splat(kAA), g[0]), near),
           hn::Mul(g[1], near), u + 1);
    AtPair(kB, hn::Mul(hn::MulAdd(g[2], Splat(kBB), g[0]), far),
           hn::Mul(g[1], far), u + 3);
    u[5] = g[2];
  }
  static HWY_INLINE void Input(const Vector (&d)[kPoints],
                               Vector (&v)[kPoints]) {
    const Vector product = Splat(kAA * kBB);
    const Vector sum = Splat(kAA + kBB);
    v[0] = hn::MulAdd(product, d[0], hn::NegMulAdd(sum, d[2], d[4]));
    AtPair(kA, hn::NegMulAdd(Splat(kBB), d[2], d[4]),
           hn::NegMulAdd(Splat(kBB), d[1], d[3]), v + 1);
    AtPair(kB, hn::NegMulAdd(Splat(kAA), d[2], d[4]),
           hn::NegMulAdd(Splat(kAA), d[1], d[3]), v + 3);
    v[5] = hn::MulAdd(product, d[1], hn::NegMulAdd(sum, d[3], d[5]));
  }
  static HWY_INLINE void Output(const Vector (&m)[kPoints],
                                Vector (&y)[kOutputs]) {
    const Vector near_sum = hn::Add(m[1], m[2]);
    const Vector far_sum = hn::Add(m[3], m[4]);
    const Vector near_gap = hn::Mul(hn::Sub(m[1], m[2]), Splat(kA));
    const Vector far_gap = hn::Mul(hn::Sub(m[3], m[4]), Splat(kB));
    y[0] = hn::Add(m[0], hn::Add(near_sum, far_sum));
    y[1] = hn::Add(near_gap, far_gap);
    y[2] = hn::MulAdd(Splat(kAA), near_sum, hn::Mul(Splat(kBB), far_sum));
    y[3] =
        hn::MulAdd(Splat(kAA), near_gap, hn::MulAdd(Splat(kBB), far_gap, m[5]));
  }
};

// Reads a square with load(row, column) and gives the transformed one to
// store(row, column, value).
template <int kIn, int kOut,
          void (*kLine)(const Vector (&)[kIn], Vector (&)[kOut]), typename Load,
          typename Store>
HWY_INLINE void TransformSquare(const Load& load, const Store& store) {
  Vector columns[kIn][kOut];
  Vector line[kIn];
  for (int x = 0; x < kIn; ++x) {
    NNRT_UNROLL
    for (int y = 0; y < kIn; ++y) line[y] = load(y, x);
    Vector result[kOut];
    kLine(line, result);
    NNRT_UNROLL
    for (int y = 0; y < kOut; ++y) columns[x][y] = result[y];
  }
  for (int y = 0; y < kOut; ++y) {
    NNRT_UNROLL
    for (int x = 0; x < kIn; ++x) line[x] = columns[x][y];
    Vector result[kOut];
    kLine(line, result);
    NNRT_UNROLL
    for (int x = 0; x < kOut; ++x) store(y, x, result[x]);
  }
}

template <typename F>
void WinogradWeights(const float* taps, int64_t tap_stride, int64_t count,
                     float* points, int64_t point_stride) {
  ForEachVector(count, [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
    TransformSquare<3, F::kPoints, F::Weights>(
        [&](int y, int x) NNRT_INLINE_LAMBDA {
          return io.Load(taps + (y * 3 + x) * tap_stride + i);
        },
        [&](int y, int x, Vector u) NNRT_INLINE_LAMBDA {
          io.Store(u, points + (y * F::kPoints + x) * point_stride + i);
        });
  });
}

template <typename F>
void WinogradInput(const float* const* cells, int64_t channels, float* points,
                   int64_t point_stride) {
  ForEachVector(channels, [&](auto io, int64_t c) NNRT_INLINE_LAMBDA {
    TransformSquare<F::kPoints, F::kPoints, F::Input>(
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

template <typename F>
bool WinogradOutput(const WinogradOutputTile& shared) {
  // How far the points may exceed a pixel before their rounding shows in it.
  constexpr float kMostContrast = 512;
  const WinogradOutputTile tile = shared;  // No store can alias a copy.
  Peak pixels[F::kOutputs][F::kOutputs];
  Peak points;
  ForEachVector(tile.channels, [&](auto io, int64_t c) NNRT_INLINE_LAMBDA {
    const Vector bias = LoadBias(io, tile.finish, c);
    const auto load = [&](int y, int x) NNRT_INLINE_LAMBDA {
      return io.Load(tile.points + (y * F::kPoints + x) * tile.point_stride +
                     c);
    };
    if constexpr (F::kCancels) {
      // These five hold every cell but the corners, which reach one pixel each.
      points.Take(load(1, 1));
      for (const int edge : {0, F::kPoints - 1}) {
        points.Take(load(edge, 1));
        points.Take(load(1, edge));
      }
    }
    TransformSquare<F::kPoints, F::kOutputs, F::Output>(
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

template <typename F>
constexpr WinogradKernels kWinograd = {WinogradWeights<F>, WinogradInput<F>,
                                       WinogradOutput<F>};

void AddWinogradKernels(Kernels& kernels) {
  kernels.winograd2 = kWinograd<Winograd2>;
  kernels.winograd4 = kWinograd<Winograd4>;
}
