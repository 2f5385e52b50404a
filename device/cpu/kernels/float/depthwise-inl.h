// Depthwise convolution: a strip of neighbouring outputs and a vector of
// channels go down the rows, so that the lines they share are still at hand.

// With five weights and an input, this fills AVX2's registers but for three.
constexpr int kShortStrip = 7;
// So few sums wait for their own last step, unless the window is small.
constexpr int kLongStrip = kHas32Registers ? 14 : kShortStrip;

// The inputs of a strip on one line, for a window that has no dilation.
template <int kWidth, int kStride, int kLength = kShortStrip>
struct FixedTaps {
  static constexpr int kStrip = kLength;
  static constexpr int kColumns = (kStrip - 1) * kStride + kWidth;

  FixedTaps() = default;
  FixedTaps(const WindowAxis& x, int64_t first) {
    const int64_t begin = std::clamp<int64_t>(-first, 0, kColumns);
    const int64_t end = std::clamp<int64_t>(x.input - first, begin, kColumns);
    inside = (1U << end) - (1U << begin);
  }

  // Calls body(input, tap, output) for those that are not padding. Each is
  // loaded once, for all the outputs that it feeds.
  template <typename Io, typename Body>
  HWY_INLINE void ForEach(Io io, const float* input, int64_t step,
                          const Body& body) const {
    // Or the compiler keeps a flag and an address for each column, and spills
    // them.
    uint32_t bits = inside;
    asm volatile("" : "+r"(bits));
    NNRT_UNROLL
    for (int column = 0; column < kColumns; ++column, input += step) {
      asm("" : "+r"(input));
      if (HWY_UNLIKELY((bits >> column & 1U) == 0)) continue;
      const Vector x = io.Load(input);
      NNRT_UNROLL
      for (int out = 0; out < kStrip; ++out) {
        const int tap = column - out * kStride;
        if (tap >= 0 && tap < kWidth) body(x, tap, out);
      }
    }
  }

  // Adds one row of the kernel.
  template <typename Io>
  HWY_INLINE void Add(Io io, const DepthwiseRows& rows, const float* input,
                      const float* weights, Vector (&sums)[kStrip]) const {
    Vector taps[kWidth];
    NNRT_UNROLL
    for (int tap = 0; tap < kWidth; ++tap, weights += rows.weight_step) {
      asm("" : "+r"(weights));
      taps[tap] = io.Load(weights);
    }
    ForEach(io, input, rows.input_step,
            [&](Vector x, int tap, int out)
                NNRT_INLINE_LAMBDA { Accumulate(x, taps[tap], sums[out]); });
  }

  // Bit i tells that column i is not padding.
  uint32_t inside = ~0U;
};

// For any width without stride or dilation, a few taps at a time.
template <int kLength>
struct WideTaps {
  static constexpr int kStrip = kLength;

  WideTaps(const WindowAxis& x, int64_t first_column)
      : first(first_column),
        is_inside(first >= 0 && first + kStrip - 1 + x.kernel <= x.input) {}

  template <typename Io>
  HWY_INLINE void Add(Io io, const DepthwiseRows& rows, const float* input,
                      const float* weights, Vector (&sums)[kStrip]) const {
    constexpr int kMost = 7;
    int64_t tap = 0;
    const auto take = [&]<int kWidth>() NNRT_INLINE_LAMBDA {
      using Taps = FixedTaps<kWidth, 1, kStrip>;
      (is_inside ? Taps() : Taps(rows.x, first + tap))
          .Add(io, rows, input + tap * rows.input_step,
               weights + tap * rows.weight_step, sums);
    };
    for (; tap + kMost <= rows.x.kernel; tap += kMost) {
      take.template operator()<kMost>();
    }
    [&]<int... kWidth>(std::integer_sequence<int, kWidth...>)
        NNRT_INLINE_LAMBDA {
      ((rows.x.kernel - tap == kWidth + 1
            ? take.template operator()<kWidth + 1>()
            : void()),
       ...);
    }
    (std::make_integer_sequence<int, kMost - 1>());
  }

  int64_t first;
  bool is_inside;
};

// For any width, stride and dilation.
struct AnyTaps {
  static constexpr int kStrip = kShortStrip;

  AnyTaps(const WindowAxis& /*x*/, int64_t first_column)
      : first(first_column) {}

  template <typename Io>
  HWY_INLINE void Add(Io io, const DepthwiseRows& rows, const float* input,
                      const float* weights, Vector (&sums)[kStrip]) const {
    const WindowAxis& x = rows.x;
    for (int64_t tap = 0; tap < x.kernel; ++tap) {
      const Vector weight = io.Load(weights + tap * rows.weight_step);
      NNRT_UNROLL
      for (int out = 0; out < kStrip; ++out) {
        const int64_t column = out * x.stride + tap * x.dilation;
        if (static_cast<uint64_t>(first + column) >=
            static_cast<uint64_t>(x.input)) {
          continue;
        }
        Accumulate(io.Load(input + column * rows.input_step), weight,
                   sums[out]);
      }
    }
  }

  int64_t first;
};

// Where a line that is no padding starts.
HWY_INLINE int64_t LineOffset(const DepthwiseRows& rows, int64_t line) {
  return (line < rows.input_lines ? line : line % rows.input_lines) *
         rows.input_line;
}

// A strip's outputs from pixel `x` on, in a vector of channels from `c` on.
template <int kStrip, typename Io>
struct Strip {
  HWY_INLINE void Start(Vector (&sums)[kStrip]) const {
    const Vector start =
        rows.scales == nullptr ? LoadBias(io, rows.finish, c) : Zeros();
    NNRT_UNROLL
    for (Vector& sum : sums) sum = start;
  }

  HWY_INLINE void Store(int64_t row, Vector (&sums)[kStrip]) const {
    const Finish& finish = rows.finish;
    const auto over = [&](auto* at, int64_t line, int64_t step,
                          const auto& body) NNRT_INLINE_LAMBDA {
      at += row * line + x * step + c;
      int64_t count = rows.x.output - x;
      asm volatile("" : "+r"(count));
      NNRT_UNROLL
      for (int out = 0; out < kStrip; ++out, at += step) {
        asm("" : "+r"(at));
        if (HWY_UNLIKELY(out >= count)) break;
        body(sums[out], at);
      }
    };
    if (HWY_UNLIKELY(rows.scales != nullptr)) {
      const Vector bias = LoadBias(io, finish, c);
      NNRT_UNROLL
      for (Vector& sum : sums) {
        sum = hn::MulAdd(sum, io.Load(rows.scales + c), bias);
      }
    }
    if (HWY_UNLIKELY(finish.addend != nullptr)) {
      over(finish.addend, rows.addend_line, finish.addend_stride,
           [&](Vector& sum, const float* at)
               NNRT_INLINE_LAMBDA { sum = hn::Add(sum, io.Load(at)); });
    }
    // Or they would hold two registers all the time.
    const Bounds* bounds = &finish.bounds;
    asm volatile("" : "+r"(bounds));
    over(rows.output, rows.output_line, rows.output_step,
         [&, low = Splat(bounds->low), high = Splat(bounds->high)](
             Vector sum, float* at) NNRT_INLINE_LAMBDA {
           io.Store(AtMost(AtLeast(sum, low), high), at);
         });
    for (int64_t i = 0; i < prefetches; ++i, prefetch += kMaxLanes) {
      __builtin_prefetch(prefetch, 0, 2);
    }
  }

  const DepthwiseRows& rows;
  Io io;
  int64_t x;
  int64_t c;
  // Of the first tap, in line 0.
  const float* input;
  const float*& prefetch;
  int64_t prefetches;
};

// Calls body(strip, taps) for each Strip.
template <typename Taps, typename Body>
HWY_INLINE void ForEachStrip(const DepthwiseRows& rows, const Body& body) {
  constexpr int kStrip = Taps::kStrip;
  const float* prefetch = rows.prefetch;
  const int64_t prefetches =
      rows.prefetch_count == 0
          ? 0
          : CeilDiv(rows.prefetch_count, kMaxLanes * rows.y.output *
                                             CeilDiv(rows.x.output, kStrip) *
                                             CeilDiv(rows.channels, kLanes));
  for (int64_t x = 0; x < rows.x.output; x += kStrip) {
    const int64_t first = rows.x.Position(x, 0);
    const Taps taps(rows.x, first);
    ForEachVector(rows.channels, [&](auto io, int64_t c) NNRT_INLINE_LAMBDA {
      body(Strip<kStrip, decltype(io)>{rows, io, x, c,
                                       rows.input + first * rows.input_step + c,
                                       prefetch, prefetches},
           taps);
    });
  }
}

template <typename Taps>
void DepthwiseStrips(const DepthwiseRows& rows) {
  const auto lanes = hn::Iota(kLaneInts, 0);
  const auto within = hn::Set(kLaneInts, static_cast<int32_t>(rows.group - 1));
  const auto next = hn::IndicesFromVec(
      kFloats, hn::Or(hn::AndNot(within, lanes),
                      hn::And(hn::Add(lanes, hn::Set(kLaneInts, 1)), within)));
  const int64_t kernel_row = rows.x.kernel * rows.weight_step;
  const int64_t ring = rows.input_lines * rows.input_line;
  const int64_t line_step = rows.y.dilation * rows.input_line;
  struct {
    int64_t line;
    int64_t weights;
    int64_t count;
  } insides[kMaxDepthwiseRows];
  for (int64_t row = 0; row < rows.y.output; ++row) {
    const auto [begin, end] = rows.y.TapsInside(row);
    insides[row] = {
        begin < end ? LineOffset(rows, rows.y.Position(row, begin)) : 0,
        begin * kernel_row, end - begin};
  }
  ForEachStrip<Taps>(
      rows, [&](const auto& strip, const Taps& taps) NNRT_INLINE_LAMBDA {
        for (int64_t row = 0; row < rows.y.output; ++row) {
          Vector sums[Taps::kStrip];
          strip.Start(sums);
          for (int64_t turn = 0;;) {
            auto [line, weight, count] = insides[row];
            weight += turn * rows.y.kernel * kernel_row + strip.c;
            for (; count > 0; --count, weight += kernel_row) {
              taps.Add(strip.io, rows, strip.input + line,
                       rows.weights + weight, sums);
              line += line_step;
              if (line >= ring) line -= ring;
            }
            if (HWY_LIKELY(rows.group == 1)) break;
            NNRT_UNROLL
            for (Vector& sum : sums) sum = hn::TableLookupLanes(sum, next);
            if (++turn == rows.group) break;
          }
          strip.Store(row, sums);
        }
      });
}

// For two rows or more of a 3 x 3 window. 32 registers hold its weights and all
// the rows that a line feeds, so each line is read once. The sums are those of
// DepthwiseStrips.
template <int kStride>
void SlideThreeByThree(const DepthwiseRows& rows) {
  using Taps = FixedTaps<3, kStride>;
  constexpr int64_t kPadding = -1;
  const WindowAxis& y = rows.y;
  int64_t lines[kMaxDepthwiseRows * kStride + 2];
  for (int64_t i = 0; i < (y.output - 1) * kStride + 3; ++i) {
    const int64_t line = y.Position(0, i);
    lines[i] = y.IsInside(line) ? LineOffset(rows, line) : kPadding;
  }
  ForEachStrip<Taps>(rows, [&](const auto& strip,
                               const Taps& taps) NNRT_INLINE_LAMBDA {
    Vector weights[9];
    NNRT_UNROLL
    for (int i = 0; i < 9; ++i) {
      weights[i] = strip.io.Load(rows.weights + i * rows.weight_step + strip.c);
    }
    // By the row of the kernel that they need next.
    Vector sums[3][Taps::kStrip];
    const int64_t* line = lines;
    const auto add_line = [&]<int... kRow>() NNRT_INLINE_LAMBDA {
      if (const int64_t offset = *line++; HWY_LIKELY(offset != kPadding)) {
        taps.ForEach(strip.io, strip.input + offset, rows.input_step,
                     [&](Vector x, int tap, int out) NNRT_INLINE_LAMBDA {
                       (Accumulate(x, weights[kRow * 3 + tap], sums[kRow][out]),
                        ...);
                     });
      }
    };
    const auto advance = [&]<int... kRow>() NNRT_INLINE_LAMBDA {
      NNRT_UNROLL
      for (int out = 0; out < Taps::kStrip; ++out) {
        ((sums[kRow + 1][out] = sums[kRow][out]), ...);
      }
    };
    strip.Start(sums[0]);
    add_line.template operator()<0>();
    advance.template operator()<0>();
    int64_t row = 0;
    if constexpr (kStride == 1) {
      strip.Start(sums[0]);
      add_line.template operator()<1, 0>();
      advance.template operator()<1, 0>();
      for (; row + 2 < y.output; ++row) {
        strip.Start(sums[0]);
        add_line.template operator()<2, 1, 0>();
        strip.Store(row, sums[2]);
        advance.template operator()<1, 0>();
      }
      add_line.template operator()<2, 1>();
      strip.Store(row++, sums[2]);
    } else {
      for (; row + 1 < y.output; ++row) {
        add_line.template operator()<1>();
        advance.template operator()<1>();
        strip.Start(sums[0]);
        add_line.template operator()<2, 0>();
        strip.Store(row, sums[2]);
        advance.template operator()<0>();
      }
      add_line.template operator()<1>();
    }
    advance.template operator()<1>();
    add_line.template operator()<2>();
    strip.Store(row, sums[2]);
  });
}

template <int kStrip>
using FiveTaps = FixedTaps<5, 1, kStrip>;
template <int kStrip>
using SevenTaps = FixedTaps<7, 1, kStrip>;

void DepthwiseSpaced(const DepthwiseRows& rows) {
  const auto is = [](const WindowAxis& axis, int kernel, int stride) {
    return axis.dilation == 1 && axis.kernel == kernel && axis.stride == stride;
  };
  const WindowAxis& x = rows.x;
  if constexpr (kHas32Registers) {
    if (rows.group == 1 && rows.y.output > 1) {
      if (is(x, 3, 1) && is(rows.y, 3, 1)) return SlideThreeByThree<1>(rows);
      if (is(x, 3, 2) && is(rows.y, 3, 2)) return SlideThreeByThree<2>(rows);
    }
  }
  if (is(x, 1, 1)) return DepthwiseStrips<FixedTaps<1, 1>>(rows);
  if (is(x, 3, 1)) return DepthwiseStrips<FixedTaps<3, 1>>(rows);
  if (is(x, 3, 2)) return DepthwiseStrips<FixedTaps<3, 2>>(rows);
  if (is(x, 5, 2)) return DepthwiseStrips<FixedTaps<5, 2>>(rows);
  const bool suits_long =
      x.output > 4 * kLongStrip ||
      RoundUp(x.output, kLongStrip) == RoundUp(x.output, kShortStrip);
  const auto either = [&]<template <int> typename Taps>() NNRT_INLINE_LAMBDA {
    if (suits_long) return DepthwiseStrips<Taps<kLongStrip>>(rows);
    DepthwiseStrips<Taps<kShortStrip>>(rows);
  };
  if (is(x, 5, 1)) return either.template operator()<FiveTaps>();
  if (is(x, 7, 1)) return either.template operator()<SevenTaps>();
  if (x.dilation == 1 && x.stride == 1) {
    return either.template operator()<WideTaps>();
  }
  DepthwiseStrips<AnyTaps>(rows);
}

// One channel has its outputs in the lanes, each summed in the same order. The
// inputs are sorted by their phase of the stride first, some taps at a time.
constexpr int64_t kMostSignalStride = 4;
void FilterSignal(const DepthwiseRows& rows, int64_t row) {
  constexpr int kStrip = kShortStrip;
  constexpr int64_t kOutputs = kStrip * kLanes;
  constexpr int64_t kTurns = 256;
  const WindowAxis& along = rows.x;
  const int64_t stride = along.stride;
  const auto [top, bottom] = rows.y.TapsInside(row);
  const float bias = rows.finish.bias != nullptr ? *rows.finish.bias : 0;
  float phases[kMostSignalStride][kOutputs + kTurns];
  for (int64_t x = 0; x < along.output; x += kOutputs) {
    Vector sums[kStrip];
    NNRT_UNROLL
    for (Vector& sum : sums) sum = Splat(bias);
    for (int64_t ky = top; ky < bottom; ++ky) {
      const float* const line =
          rows.input + LineOffset(rows, rows.y.Position(row, ky));
      for (int64_t first = 0; first < along.kernel; first += kTurns * stride) {
        const int64_t taps = std::min(kTurns * stride, along.kernel - first);
        int64_t column = along.Position(x, first);
        for (int64_t i = 0; i < kOutputs + (taps - 1) / stride; ++i) {
          for (int64_t phase = 0; phase < stride; ++phase, ++column) {
            phases[phase][i] = along.IsInside(column) ? line[column] : 0;
          }
        }
        const float* const weights = rows.weights + ky * along.kernel + first;
        for (int64_t tap = 0, phase = 0, turn = 0; tap < taps; ++tap) {
          NNRT_UNROLL
          for (int i = 0; i < kStrip; ++i) {
            sums[i] =
                hn::MulAdd(WholeVector::Load(&phases[phase][turn + i * kLanes]),
                           Splat(weights[tap]), sums[i]);
          }
          if (++phase < stride) continue;
          phase = 0;
          ++turn;
        }
      }
    }
    float results[kOutputs];
    NNRT_UNROLL
    for (int i = 0; i < kStrip; ++i) {
      WholeVector::Store(Limit(sums[i], rows.finish.bounds),
                         results + i * kLanes);
    }
    std::copy_n(results, std::min(kOutputs, along.output - x),
                rows.output + row * rows.output_line + x);
  }
}

// A dilated row is several plain ones, interleaved.
void Depthwise(const DepthwiseRows& rows) {
  const WindowAxis& x = rows.x;
  const int64_t phases = x.dilation;
  if (rows.input_step == 1 && rows.output_step == 1 && phases == 1 &&
      x.kernel >= 8 && x.stride <= kMostSignalStride &&
      rows.scales == nullptr && rows.finish.addend == nullptr) {
    for (int64_t row = 0; row < rows.y.output; ++row) FilterSignal(rows, row);
    return;
  }
  if (phases == 1 || x.stride != 1) return DepthwiseSpaced(rows);
  DepthwiseRows part = rows;
  part.input_step *= phases;
  part.output_step *= phases;
  part.x.dilation = 1;
  part.finish.addend_stride *= phases;
  part.prefetch_count /= phases;
  for (int64_t phase = 0; phase < std::min(phases, x.output); ++phase) {
    const int64_t start = x.Position(phase, 0);
    const int64_t first = (start % phases + phases) % phases;
    part.x.before = (first - start) / phases;
    part.x.input = (x.input - first + phases - 1) / phases;
    part.x.output = CeilDiv(x.output - phase, phases);
    part.input = rows.input + first * rows.input_step;
    part.output = rows.output + phase * rows.output_step;
    if (rows.finish.addend != nullptr) {
      part.finish.addend =
          rows.finish.addend + phase * rows.finish.addend_stride;
    }
    DepthwiseSpaced(part);
    part.prefetch += part.prefetch_count;
  }
}

void AddDepthwiseKernels(Kernels& kernels) { kernels.depthwise = Depthwise; }
