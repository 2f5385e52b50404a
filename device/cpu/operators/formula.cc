#include "device/cpu/operators/formula.h"

#include <algorithm>
#include <utility>

namespace nnrt::cpu {

namespace {

// The tiles of all results share half of any L1 cache.
constexpr int64_t kNearFloats = 4096;
constexpr int64_t kUnaryCost = 16;

}  // namespace

Formula::Value Formula::Operand(Strided tensor) {
  places_.push_back(std::move(tensor));
  return static_cast<Value>(places_.size() - 1);
}

Formula::Value Formula::Apply(const Function& function, Value a, Value b) {
  return steps_.emplace_back(Step{function, a, b, Operand({})}).y;
}

void Formula::Store(Value result, Strided tensor) {
  places_[result] = std::move(tensor);
}

void Formula::Run(const Kernels& kernels, const Frame& frame,
                  const MatrixLoop& loop,
                  const MatrixLoop::Piece& piece) const {
  alignas(kAlignment) float near[kNearFloats];
  const int64_t tile = kNearFloats / steps() / kMaxLanes * kMaxLanes;
  const int64_t columns = piece.columns.size();
  const int64_t width = steps() == 1 ? columns : std::min(columns, tile);
  const int64_t height = steps() == 1 ? piece.rows.size() : tile / width;
  Rows starts[2 * kMostSteps + 1];
  float* free = near;
  for (size_t i = 0; i < places_.size(); ++i) {
    const Strided& place = places_[i];
    starts[i] =
        place.ref.is_null()
            ? Rows{std::exchange(free, free + tile), width, 1}
            : Rows{frame.Get(place.ref) + loop.Offset(piece, place.strides),
                   place.strides.end()[-2], place.strides.back()};
  }
  for (int64_t row = 0; row < piece.rows.size(); row += height) {
    const int64_t rows = std::min(height, piece.rows.size() - row);
    for (int64_t column = 0; column < columns; column += width) {
      const int64_t count = std::min(width, columns - column);
      const auto at = [&](Value value) {
        Rows own = starts[value];
        if (places_[value].ref.is_null()) return own;
        own.data += row * own.row_stride + column * own.column_stride;
        return own;
      };
      for (const auto& [function, a, b, y] : steps_) {
        const Rows x = at(a);
        auto* const to = const_cast<float*>(at(y).data);
        const auto [kernel, alpha, beta] = function.unary;
        if (kernel == nullptr) {
          kernels.binary[static_cast<int>(function.binary)](
              x, at(b), to, rows, count, function.bounds);
        } else if (x.row_stride == count) {
          kernel(x.data, to, rows * count, alpha, beta);
        } else {
          for (int64_t r = 0; r < rows; ++r) {
            kernel(x.data + r * x.row_stride, to + r * count, count, alpha,
                   beta);
          }
        }
      }
    }
  }
}

void Formula::Emit(Planner& planner) && {
  const Strided& last = places_[steps_.back().y];
  Dims extents = last.shape.dims();
  std::vector<Dims*> strides;
  for (Strided& place : places_) {
    if (place.ref.is_null()) continue;
    if (&place != &last && place.IsDense()) {
      planner.MayOverwrite(place.ref, last.ref);
    }
    strides.push_back(&place.strides);
  }
  Coalesce(extents, strides, 2);
  int64_t cost = 0;
  for (const Step& step : steps_) {
    cost += step.function.unary.kernel != nullptr ? kUnaryCost : kMoveCost;
  }
  const char* const name = steps() > 1          ? "formula"
                           : cost == kUnaryCost ? "unary"
                                                : "binary";
  planner.Emit(name, [cost, self = std::move(*this), loop = MatrixLoop(extents),
                      kernels = &planner.kernels()](const Frame& frame) {
    loop.Run(frame.workers, cost, [&](const MatrixLoop::Piece& piece) {
      self.Run(*kernels, frame, loop, piece);
    });
    return absl::OkStatus();
  });
}

}  // namespace nnrt::cpu
