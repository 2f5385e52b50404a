// The register tile of integer matrix products, and the staging of its rows.

template <typename Io>
HWY_INLINE Vector LoadIntegerBias(Io io, const SumsOutput& output,
                                  int64_t column) {
  if (output.bias == nullptr) return Zeros();
  return ToFloats(LoadInts(io, output.bias + column));
}

HWY_INLINE const int32_t* Past(const int32_t* a, int64_t bytes) {
  return reinterpret_cast<const int32_t*>(
      reinterpret_cast<const std::byte*>(a) + bytes);
}

// Any output, from sums in memory.
HWY_NOINLINE void StoreSums(const IntegerTile& tile, const int32_t* sums,
                            int64_t rows, int64_t width, int64_t top,
                            int64_t first) {
  const SumsOutput output = *tile.output;
  ForEachVector(
      std::min(width, tile.column_end - first),
      [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
        const int64_t column = first + i;
        const auto for_rows = [&](const auto& store) NNRT_INLINE_LAMBDA {
          for (int64_t r = 0; r < rows; ++r) {
            store(LoadInts(sums + r * width + i), top + r,
                  (top + r) * output.stride + column);
          }
        };
        auto* const floats = static_cast<float*>(output.data);
        if (output.type == SumsOutput::Type::kSums) {
          return for_rows(
              [&](Ints sum, int64_t, int64_t at) NNRT_INLINE_LAMBDA {
                io.Store(hn::BitCast(kFloats, sum), floats + at);
              });
        }
        const Vector scale = output.scale_stride == 0
                                 ? Splat(*output.scales)
                                 : io.Load(output.scales + column);
        if (output.type == SumsOutput::Type::kFloats) {
          const Vector bias = LoadBias(io, output.finish, column);
          const Ints whole_bias = output.bias != nullptr
                                      ? LoadInts(io, output.bias + column)
                                      : hn::Zero(kInts);
          return for_rows(
              [&](Ints sum, int64_t row, int64_t at) NNRT_INLINE_LAMBDA {
                sum = hn::Add(sum, whole_bias);
                Vector real = ToFloats(sum);
                if (output.row_scales != nullptr) {
                  real = hn::Mul(real, Splat(output.row_scales[row]));
                }
                io.Store(Finished(io, hn::MulAdd(real, scale, bias),
                                  output.finish, row, column),
                         floats + at);
              });
        }
        const Rounder round(output.rounding);
        const Vector bias = LoadIntegerBias(io, output, column);
        for_rows([&](Ints sum, int64_t, int64_t at) NNRT_INLINE_LAMBDA {
          StoreBytes(io, round(hn::Add(ToFloats(sum), bias), scale),
                     static_cast<uint8_t*>(output.data) + at);
        });
      });
}

#if HWY_TARGET == HWY_AVX2
// One row of a full tile, which needs all 16 registers: from intrinsics, GCC
// spills some sums. Zen spreads the work over its pipes best with the products
// first. `b` is where the weights are in memory.
template <Words kWords>
HWY_INLINE void DotRow(Ints (&sums)[2], const int32_t* a,
                       const Ints (&weights)[2], const int32_t* b) {
  __m256i left;
  __m256i right;
  if constexpr (kWords == Words::kPairs) {
    asm volatile(
        "vbroadcastss %4, %3\n"
        "vpmaddwd %5, %3, %2\n"
        "vpmaddwd %6, %3, %3\n"
        "vpaddd %2, %0, %0\n"
        "vpaddd %3, %1, %1"
        : "+x"(sums[0].raw), "+x"(sums[1].raw), "=&x"(left), "=&x"(right)
        : "m"(*a), "x"(weights[0].raw), "x"(weights[1].raw));
  } else {
    asm volatile(
        "vbroadcastss %4, %3\n"
        "vpmaddubsw %5, %3, %2\n"
        "vpmaddubsw %6, %3, %3\n"
        "vpmaddwd %7, %2, %2\n"
        "vpmaddwd %7, %3, %3\n"
        "vpaddd %2, %0, %0\n"
        "vpaddd %3, %1, %1"
        : "+x"(sums[0].raw), "+x"(sums[1].raw), "=&x"(left), "=&x"(right)
        : "m"(*a), "x"(weights[0].raw),
          "m"(*reinterpret_cast<const __m256i_u*>(b + kLanes)),
          "x"(_mm256_set1_epi16(1)));
  }
}
#endif

template <Words kWords, int kRows, int kVectors>
struct IntegerSums {
  HWY_INLINE IntegerSums(const int32_t* rows, int64_t top)
      : rows(rows), top(top) {}

  static constexpr int64_t kWidth = kVectors * kLanes;

  // Gives the start of the panel's weights.
  HWY_INLINE const int32_t* Start(const IntegerTile& tile, const int32_t* panel,
                                  const int32_t* column_sums) {
    NNRT_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      Ints start = hn::Zero(kInts);
      if constexpr (kWords != Words::kPairs) {
        start =
            hn::Mul(LoadInts(column_sums + v * kLanes), SplatInt(-tile.a_zero));
      }
      NNRT_UNROLL
      for (int r = 0; r < kRows; ++r) sums[r][v] = start;
    }
    if constexpr (kWords == Words::kPairs) return panel;
    if (!tile.has_zero_points && tile.row_zeros == nullptr) {
      return panel + kWidth;
    }
    // A row's sum meets the columns' zero points, or its zero their sums.
    if (tile.has_zero_points) panel += kWidth;
    NNRT_UNROLL
    for (int r = 0; r < kRows; ++r) {
      const Ints factor = SplatInt(
          tile.has_zero_points
              ? *Past(rows + tile.words, r * tile.a_stride)
              : (tile.row_zeros[top + r] ^ tile.row_zero_flip) - kQuadOrigin);
      NNRT_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        sums[r][v] =
            hn::Sub(sums[r][v], hn::Mul(factor, LoadInts(panel + v * kLanes)));
      }
    }
    return panel + kWidth;
  }

  HWY_INLINE void Clear() {
    NNRT_UNROLL
    for (int i = 0; i < kRows * kVectors; ++i) {
      sums[i / kVectors][i % kVectors] = hn::Zero(kInts);
    }
  }

  HWY_INLINE void Add(const IntegerSums& other) {
    NNRT_UNROLL
    for (int i = 0; i < kRows * kVectors; ++i) {
      Ints& sum = sums[i / kVectors][i % kVectors];
      sum = hn::Add(sum, other.sums[i / kVectors][i % kVectors]);
    }
  }

  HWY_INLINE void Step(const int32_t* a, int64_t a_stride, const int32_t* b) {
    Ints weights[kVectors];
    NNRT_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      weights[v] = LoadInts(b + v * kLanes);
      // So few rows wait for memory.
      constexpr int64_t kAhead = 512;
      if (kRows <= 2 && v * kLanes % 16 == 0) {
        __builtin_prefetch(b + v * kLanes + kAhead);
      }
    }
    NNRT_UNROLL
    for (int r = 0; r < kRows; ++r) {
#if HWY_TARGET == HWY_AVX2
      if constexpr (kVectors == 2 && kWords != Words::kQuads) {
        DotRow<kWords>(sums[r], Past(a, r * a_stride), weights, b);
        continue;
      }
#endif
      const Ints x = SplatWord(Past(a, r * a_stride));
      NNRT_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        sums[r][v] = Dot<kWords>(sums[r][v], x, weights[v]);
        Pin(sums[r][v]);
      }
    }
  }

  HWY_INLINE void AddRests(const IntegerTile& tile, int64_t panel) {
    const Rests& rests = tile.rests;
    const int32_t* const starts = rests.starts + panel * kVectors;
    const int64_t a_stride = tile.a_stride;
    NNRT_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      for (int64_t i = starts[v], end = starts[v + 1]; i < end; ++i) {
        const int32_t* const a = rows + rests.words[i];
        const Ints weights = LoadInts(rests.weights + i * kLanes);
        NNRT_UNROLL
        for (int r = 0; r < kRows; ++r) {
          sums[r][v] = Dot<kWords>(sums[r][v], SplatWord(Past(a, r * a_stride)),
                                   weights);
          Pin(sums[r][v]);
        }
      }
    }
  }

  HWY_INLINE void Spill(int32_t* to, int64_t stride) const {
    NNRT_UNROLL
    for (int i = 0; i < kRows * kVectors; ++i) {
      hn::StoreU(sums[i / kVectors][i % kVectors], kInts,
                 to + i / kVectors * stride + i % kVectors * kLanes);
    }
  }

  HWY_INLINE void StoreFew(const IntegerTile& tile, const Rounder& round,
                           int64_t column) {
    const SumsOutput& output = *tile.output;
    const PartVector io = {tile.column_end - column};
    const Vector scale = io.Load(output.scales + column);
    const Vector bias = LoadIntegerBias(io, output, column);
    const int64_t stride = output.stride;
    uint8_t* const to =
        static_cast<uint8_t*>(output.data) + top * stride + column;
    NNRT_UNROLL
    for (int r = 0; r < kRows; ++r) {
      StoreBytes(io, round(hn::Add(ToFloats(sums[r][0]), bias), scale),
                 to + r * stride);
    }
  }

  HWY_INLINE void Store(const IntegerTile& tile, const Rounder& round,
                        int64_t column) {
    const SumsOutput& output = *tile.output;
    const int64_t stride = output.stride;
    const bool whole = column + kWidth <= tile.column_end;
    if (whole && output.type == SumsOutput::Type::kSums) {
      return Spill(static_cast<int32_t*>(output.data) + top * stride + column,
                   stride);
    }
    if constexpr (kIsAvx512 && kVectors == 1) {
      if (!whole && output.type == SumsOutput::Type::kBytes) {
        return StoreFew(tile, round, column);
      }
    }
    if (!whole || output.type != SumsOutput::Type::kBytes) {
      int32_t spilled[kRows * kWidth];
      Spill(spilled, kWidth);
      return StoreSums(tile, spilled, kRows, kWidth, top, column);
    }
    uint8_t* const to =
        static_cast<uint8_t*>(output.data) + top * stride + column;
    Vector scales[kVectors];
    Vector biases[kVectors];
    NNRT_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      scales[v] = WholeVector::Load(output.scales + column + v * kLanes);
      biases[v] = LoadIntegerBias(WholeVector(), output, column + v * kLanes);
    }
    NNRT_UNROLL
    for (int r = 0; r < kRows; ++r) {
      Vector biased[kVectors];
      NNRT_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        biased[v] = hn::Add(ToFloats(sums[r][v]), biases[v]);
      }
      round.Store(biased, scales, to + r * stride);
    }
  }

  // The first row of A, and its index in the output.
  const int32_t* rows;
  int64_t top;
  Ints sums[kRows][kVectors];
};

template <Words kWords, int kRows, int kVectors>
void Product(const IntegerTile& tile) {
  using Sums = IntegerSums<kWords, kRows, kVectors>;
  constexpr int kUnroll = 4;
  // So few sums would wait for their own last step, so odd words have others.
  constexpr bool kAlternates = kWords == Words::kQuads && kVectors == 1;
  const int64_t a_stride = tile.a_stride;
  const int64_t words = tile.words;
  const size_t prefetch_step = tile.prefetch_step;
  uintptr_t prefetch = tile.prefetch;
  const Rounder round(tile.output->rounding);
  for (int64_t row = 0; row < tile.tiles * kRows; row += kRows) {
    const int32_t* b = tile.b;
    for (int64_t panel = 0; panel < tile.panels; ++panel) {
      Sums sums(Past(tile.a, row * a_stride), tile.row + row);
      Sums odd(sums.rows, sums.top);
      if constexpr (kAlternates) odd.Clear();
      const SomeWords* const some =
          kWords == Words::kQuads ? tile.some : nullptr;
      const int64_t column = tile.column + panel * Sums::kWidth;
      b = sums.Start(tile, b, some != nullptr ? some->sums + column : b);
      const int32_t* const weights = b;
      // Only quads are read in place, and the others have no register to spare.
      for (int64_t run = 0; run < (kWords == Words::kQuads ? tile.runs : 1);
           ++run) {
        const int32_t* a = Past(sums.rows, run * tile.run_stride);
        if (some != nullptr) {
          a = Past(sums.rows, some->starts[run].a);
          b = weights + some->starts[run].b * Sums::kWidth;
        }
        int64_t left = words;
        for (; left >= kUnroll; left -= kUnroll) {
          // NOLINTNEXTLINE(performance-no-int-to-ptr): it may point nowhere.
          __builtin_prefetch(reinterpret_cast<const void*>(prefetch), 0, 2);
          prefetch += prefetch_step;
          NNRT_UNROLL
          for (int i = 0; i < kUnroll; ++i, b += Sums::kWidth) {
            (kAlternates && i % 2 == 1 ? odd : sums).Step(a++, a_stride, b);
          }
        }
        for (; left > 0; --left, b += Sums::kWidth) sums.Step(a++, a_stride, b);
      }
      if (some != nullptr) b = weights + some->all_words * Sums::kWidth;
      if constexpr (kAlternates) sums.Add(odd);
      if constexpr (kWords == Words::kSplitQuads) sums.AddRests(tile, panel);
      sums.Store(tile, round, column);
    }
  }
}

// A run that is not whole vectors ends in one that overlaps the one before.
template <typename Tag>
HWY_INLINE void StageVectors(Tag tag, const ByteRuns runs, ByteCode code) {
  using Element = hn::TFromD<Tag>;
  constexpr int64_t kCount = hn::MaxLanes(tag);
  const auto flip = hn::Set(tag, static_cast<Element>(code.flip));
  const auto zero = hn::Set(tag, static_cast<Element>(code.zero));
  for (int64_t row = 0; row < runs.rows; ++row) {
    const uint8_t* const from = runs.from + row * runs.from_stride;
    auto* const to = reinterpret_cast<Element*>(runs.to + row * runs.to_stride);
    const auto stage = [&](int64_t i) NNRT_INLINE_LAMBDA {
      const auto bytes = hn::LoadU(hn::Rebind<uint8_t, Tag>(), from + i);
      if constexpr (sizeof(Element) == 1) {
        hn::StoreU(hn::Sub(hn::Xor(bytes, flip), zero), tag, to + i);
      } else {
        hn::StoreU(hn::Sub(hn::Xor(hn::PromoteTo(tag, bytes), flip), zero), tag,
                   to + i);
      }
    };
    for (int64_t i = 0; i < runs.count - kCount; i += kCount) stage(i);
    stage(runs.count - kCount);
  }
}

template <typename Element>
void Stage(const ByteRuns& given, ByteCode code) {
  ByteRuns runs = given;
  if (runs.from_stride == runs.count &&
      runs.to_stride == runs.count * int64_t{sizeof(Element)} &&
      runs.rows > 0) {
    runs.count *= std::exchange(runs.rows, 1);
  }
  constexpr hn::ScalableTag<Element> kWhole;
  if (runs.count >= static_cast<int64_t>(hn::MaxLanes(kWhole))) {
    StageVectors(kWhole, runs, code);
    // NOLINTNEXTLINE(bugprone-branch-clone): so they are for short vectors.
  } else if (runs.count >= 16) {
    StageVectors(hn::CappedTag<Element, 16>(), runs, code);
  } else if (runs.count >= 8) {
    StageVectors(hn::CappedTag<Element, 8>(), runs, code);
  } else {
    StageVectors(hn::CappedTag<Element, 1>(), runs, code);
  }
}

void AppendSums(int32_t* row, int64_t stride, int64_t count, int64_t depth,
                int32_t zero) {
  const int64_t words = (depth + 3) / 4;
  const auto zeros = static_cast<int32_t>(zero * depth);
  for (; count > 0; --count, row += stride) {
    for (int64_t i = depth; i < 4 * words; ++i) {
      reinterpret_cast<uint8_t*>(row)[i] = 0;
    }
    Ints sum = hn::Zero(kInts);
    ForEachVector(words, [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
      sum = Dot<Words::kSplitQuads>(sum, LoadInts(io, row + i),
                                    SplatInt(0x01010101));
    });
    row[words] = hn::GetLane(hn::SumOfLanes(kInts, sum)) - zeros;
  }
}

template <Words kWords, int kVectors = 2>
void AddTiles(IntegerKernels& kernels) {
  ProductKernels& product = kernels.products[static_cast<int>(kWords)];
  [&]<int... kIndex>(std::integer_sequence<int, kIndex...>) {
    ((product.tile[kIndex / kVectors][kIndex % kVectors] =
          Product<kWords, kIndex / kVectors + 1, kIndex % kVectors + 1>),
     ...);
  }
  (std::make_integer_sequence<int, kIntegerTileRows * kVectors>());
  product.panel_vectors = kVectors;
  product.stage =
      Stage<std::conditional_t<kWords == Words::kPairs, int16_t, uint8_t>>;
  product.append_sums = AppendSums;
  product.origin = kQuadOrigin;
}

void AddProductKernels(IntegerKernels& kernels) {
  AddTiles<Words::kPairs>(kernels);
  if constexpr (NNRT_X86_VECTORS) AddTiles<Words::kSplitQuads>(kernels);
  // SSE4 has no quads.
  if constexpr (!NNRT_X86_VECTORS || kLanes > 4) {
    constexpr int kVectors = kIsAvx512 ? 4 : 2;
    if (HasQuads()) AddTiles<Words::kQuads, kVectors>(kernels);
  }
}
