#include "ops/nn/recurrent.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "device/reference/kernels/families.h"
#include "device/reference/loops.h"

namespace nnrt::reference {

namespace {

using enum LSTMBuilder::Input;

double Sigmoid(double value) { return 1 / (1 + std::exp(-value)); }

// With a share of 0, an old value that is not finite leaves no trace.
double Zoneout(double share, double old_value, double new_value) {
  return share == 0 ? new_value : share * old_value + (1 - share) * new_value;
}

// The 4H values that enter the gates of one direction.
template <typename T>
void Project(const KernelContext& op, int64_t direction, const T* x,
             const T* hidden, absl::Span<double> gates) {
  const auto dot = [&](const T* vector, int input, int64_t row) {
    const int64_t depth = op.shape(input).back();
    return std::inner_product(vector, vector + depth,
                              op.In<T>(input) + row * depth, 0.0, std::plus<>(),
                              std::multiplies<double>());
  };
  const int64_t rows = std::ssize(gates);
  for (int64_t i = 0; i < rows; ++i) {
    const int64_t row = direction * rows + i;
    gates[i] = dot(x, kWeight, row) + dot(hidden, kRecurrence, row);
    if (op.attrs<LSTMAttrs>().has_bias) {
      const T* bias = op.In<T>(kBias) + direction * 2 * rows;
      gates[i] += double{bias[i]} + bias[rows + i];
    }
  }
}

template <typename T>
void Advance(const LSTMAttrs& attrs, absl::Span<const double> gates, T* hidden,
             T* cell, T* y) {
  const size_t units = gates.size() / 4;
  for (size_t i = 0; i < units; ++i) {
    const double input = Sigmoid(gates[i]);
    const double output = Sigmoid(gates[units + i]);
    const double forget = Sigmoid(gates[2 * units + i]);
    const double next_cell =
        forget * cell[i] + input * std::tanh(gates[3 * units + i]);
    y[i] = static_cast<T>(output * std::tanh(next_cell));
    cell[i] = static_cast<T>(Zoneout(attrs.zoneout_cell, cell[i], next_cell));
    hidden[i] = static_cast<T>(Zoneout(attrs.zoneout_hidden, hidden[i], y[i]));
  }
}

absl::Status Lstm(const KernelContext& op) {
  const int64_t state_size = op.input(kHidden).size();
  if (state_size == 0) return absl::OkStatus();
  const auto& attrs = op.attrs<LSTMAttrs>();
  const int64_t directions = attrs.bidirectional ? 2 : 1;
  const int64_t steps = op.shape(kX)[0];
  const int64_t batch = op.shape(kX)[1];
  const int64_t units = op.shape(kRecurrence).back();
  NNRT_ASSIGN_OR_RETURN(const auto gates, op.Scratch<double>(4 * units));
  return ForFloats(op.input(kX).type, [&]<typename T>() {
    std::copy_n(op.In<T>(kHidden), state_size, op.Out<T>(1));
    std::copy_n(op.In<T>(kCell), state_size, op.Out<T>(2));
    for (int64_t sequence = 0; sequence < directions * batch; ++sequence) {
      const int64_t direction = sequence / batch;
      T* const hidden = op.Out<T>(1) + sequence * units;
      T* const cell = op.Out<T>(2) + sequence * units;
      for (int64_t step = 0; step < steps; ++step) {
        NNRT_RETURN_IF_ERROR(op.CheckStop());
        const int64_t time = direction == 0 ? step : steps - 1 - step;
        const int64_t row = time * batch + sequence % batch;
        Project(op, direction, op.In<T>(kX) + row * op.shape(kX)[2], hidden,
                gates);
        Advance(attrs, gates, hidden, cell,
                op.Out<T>() + (row * directions + direction) * units);
      }
    }
    return absl::OkStatus();
  });
}

constexpr Kernel kKernels[] = {{OH_NN_OPS_LSTM, Domain::kMath, Lstm}};

}  // namespace

Kernels RecurrentKernels() { return kKernels; }

}  // namespace nnrt::reference
