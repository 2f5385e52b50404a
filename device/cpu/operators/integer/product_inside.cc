// Integer convolutions that multiply only the taps inside the image.
#include <algorithm>
#include <cstring>
#include <vector>

#include "device/cpu/operators/integer/product.h"
#include "device/cpu/operators/padding.h"

namespace nnrt::cpu {

namespace {

int64_t InputPixels(const Window& window, int64_t outputs) {
  return outputs / (window.y.output * window.x.output) * window.y.input *
         window.x.input;
}

}  // namespace

bool IntegerProduct::PlanInside(Planner& planner) {
  constexpr int64_t kFewestChannels = 128;
  const int64_t taps = window_.y.kernel * window_.x.kernel;
  if (b_.form() != Words::kQuads || b_.has_zero_points() || b_.groups() != 1 ||
      channels_ < kFewestChannels || channels_ % kWordBytes != 0 ||
      b_.depth() != taps * channels_ || !HasMuchPadding(window_)) {
    return false;
  }
  tap_sums_ =
      planner.Scratch(taps * RoundUp(b_.columns(), kMaxLanes) * kWordBytes);
  staged_ = planner.Scratch(InputPixels(window_, rows_) * channels_);
  return true;
}

int32_t* IntegerProduct::TapSums(const Frame& frame, int64_t tap) const {
  return frame.Get<int32_t>(tap_sums_) + tap * RoundUp(b_.columns(), kMaxLanes);
}

// They are the products of a row of ones with each tap.
void IntegerProduct::SumTaps(const Frame& frame,
                             const IntegerOperands& operands) const {
  const int64_t words = channels_ / kWordBytes;
  const int64_t taps = window_.y.kernel * window_.x.kernel;
  const std::vector<int32_t> ones(words, 0x01010101);
  const std::vector<int32_t> unused(RoundUp(b_.columns(), b_.panel()));
  // Block by block, so that each thread meets the weights that it reads next.
  frame.workers.ForEach(
      CeilDiv(b_.columns(), block_columns_) * taps, [&](int64_t item, int) {
        const int64_t first = item / taps * block_columns_;
        IntegerOperands sums = {.b = operands.b};
        sums.output.type = SumsOutput::Type::kSums;
        sums.output.data = TapSums(frame, item % taps);
        const SomeWords::Start start = {0, item % taps * words};
        const SomeWords some = {unused.data(), &start, b_.words()};
        Multiply(sums, 0, {0, 1},
                 {first, std::min(first + block_columns_, b_.columns())},
                 {.a = ones.data(), .words = words, .some = &some});
      });
}

void IntegerProduct::MultiplyInside(const Frame& frame,
                                    const IntegerOperands& operands,
                                    const uint8_t* images, Range rows,
                                    Range columns) const {
  const auto& [y, x] = window_;
  const int64_t words = channels_ / kWordBytes;
  std::vector<SomeWords::Start> starts;
  std::vector<int32_t> sums(
      RoundUp(b_.columns(), std::max<int64_t>(b_.panel(), kMaxLanes)));
  for (int64_t row = rows.begin; row < rows.end;) {
    // The next pixels of a line that have the same taps inside.
    const int64_t line = row / x.output;
    const int64_t pixel = row % x.output;
    const Taps down = y.TapsInside(line % y.output);
    const Taps across = x.TapsInside(pixel);
    int64_t end = OutputsWithTap(x, across.end - 1).end;
    if (across.begin > 0) {
      end = std::min(end, OutputsWithTap(x, across.begin - 1).begin);
    }
    const Range alike = {row, std::min(row + end - pixel, rows.end)};

    starts.clear();
    for (int64_t ky = down.begin; ky < down.end; ++ky) {
      const int64_t input_line =
          line / y.output * y.input + y.Position(line % y.output, ky);
      for (int64_t kx = across.begin; kx < across.end; ++kx) {
        starts.push_back(
            {(input_line * x.input + x.Position(pixel, kx)) * channels_,
             (ky * x.kernel + kx) * words});
      }
    }
    // A fixed count, so that the compiler adds vectors. Spare lanes may wrap.
    for (int64_t i = columns.begin - columns.begin % kMaxLanes; i < columns.end;
         i += kMaxLanes) {
      uint32_t part[kMaxLanes] = {};
      for (const SomeWords::Start& start : starts) {
        const int32_t* own = TapSums(frame, start.b / words) + i;
        for (int lane = 0; lane < kMaxLanes; ++lane) part[lane] += own[lane];
      }
      std::memcpy(&sums[i], part, sizeof part);
    }
    const SomeWords some = {sums.data(), starts.data(), b_.words()};
    Multiply(operands, 0, alike, columns,
             {.a = reinterpret_cast<const int32_t*>(images),
              .a_stride = x.stride * channels_,
              .words = words,
              .runs = std::ssize(starts),
              .some = &some,
              .a_zero = StagedZero(operands.code)});
    row = alike.end;
  }
}

void IntegerProduct::RunInside(const Frame& frame,
                               const IntegerOperands& operands) const {
  const uint8_t* images = operands.a;
  if (operands.code.flip != kernels_->origin ||
      reinterpret_cast<uintptr_t>(images) % kWordBytes != 0) {
    images = frame.Get<uint8_t>(staged_);
    frame.workers.ForRanges(
        InputPixels(window_, rows_), channels_ * kMoveCost,
        [&](Range pixels, int /*thread*/) {
          const int64_t first = pixels.begin * channels_;
          kernels_->stage({operands.a + first, 0, 1, pixels.size() * channels_,
                           frame.Get<std::byte>(staged_) + first, 0},
                          {operands.code.flip, kernels_->origin});
        });
  }
  SumTaps(frame, operands);
  // A block of the weights stays in the cache for all the rows.
  const int64_t blocks = CeilDiv(b_.columns(), block_columns_);
  const int64_t parts =
      std::min(CeilDiv(rows_, kIntegerTileRows),
               frame.workers.PartsFor(static_cast<double>(rows_) *
                                      static_cast<double>(b_.Offset(1, 0)) /
                                      static_cast<double>(blocks)));
  frame.workers.ForEach(blocks * parts, [&](int64_t item, int /*thread*/) {
    const int64_t first = item / parts * block_columns_;
    MultiplyInside(frame, operands, images, Part(rows_, parts, item % parts),
                   {first, std::min(first + block_columns_, b_.columns())});
  });
}

}  // namespace nnrt::cpu
