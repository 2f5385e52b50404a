#include "ops/nn/sequence.h"

#include <algorithm>
#include <cmath>

#include "device/reference/blend.h"
#include "device/reference/kernels/families.h"
#include "device/reference/loops.h"
#include "device/reference/pace.h"

namespace nnrt::reference {

namespace {

template <typename T>
T Apply(GateActivation activation, T alpha, T beta, T x) {
  switch (activation) {
    case GateActivation::kSigmoid:
      return 1 / (1 + std::exp(-x));
    case GateActivation::kTanh:
      return std::tanh(x);
    case GateActivation::kRelu:
      return Activate(Fuse::kRelu, x);
    case GateActivation::kAffine:
      return alpha * x + beta;
    case GateActivation::kLeakyRelu:
      return x < 0 ? alpha * x : x;
    case GateActivation::kThresholdedRelu:
      return x < alpha ? 0 : x;
    case GateActivation::kScaledTanh:
      return alpha * std::tanh(beta * x);
    case GateActivation::kHardSigmoid:
      return std::clamp<T>(alpha * x + beta, 0, 1);
    case GateActivation::kElu:
      return x < 0 ? alpha * std::expm1(x) : x;
    case GateActivation::kSoftsign:
      return x / (1 + std::abs(x));
    default:
      return std::max<T>(x, 0) + std::log1p(std::exp(-std::abs(x)));
  }
}

// to = vector [count] times the first `width` columns of a matrix.
template <typename T>
void TimesMatrix(const T* vector, int64_t count, const T* matrix,
                 int64_t row_stride, int64_t width, T* to) {
  Blend(
      count, vector, [=](int64_t row) { return matrix + row * row_stride; },
      width, to);
}

// One direction of a Recurrence.
template <typename T>
class Stepper {
 public:
  // `scratch` has room for the gates and one state.
  Stepper(const KernelContext& op, int64_t direction, T* scratch)
      : attrs_(op.attrs<RecurrenceAttrs>()),
        units_(op.shape(kWeight)[1]),
        width_(op.shape(kWeight)[2]),
        first_activation_(direction * ActivationCount(attrs_.cell)),
        weight_(op.In<T>(kWeight) + direction * units_ * width_),
        bias_(op.In<T>(kBias) + direction * width_),
        peepholes_(op.has_input(kPeepholes)
                       ? op.In<T>(kPeepholes) + direction * 3 * units_
                       : nullptr),
        gates_(scratch) {}

  void Step(const T* input, T* hidden, T* cell) const {
    if (attrs_.cell == CellKind::kGru) return Gru(input, hidden);
    Project(hidden, 0, width_);
    if (attrs_.cell == CellKind::kLstm) return Lstm(input, hidden, cell);
    for (int64_t i = 0; i < units_; ++i) {
      hidden[i] = Activation(0, input[i] + gates_[i]);
    }
  }

 private:
  using enum RecurrenceBuilder::Input;

  T Activation(int which, T x) const {
    constexpr int kOfCell = 2;
    if (attrs_.clip && which != kOfCell) {
      x = std::clamp<T>(x, -*attrs_.clip, *attrs_.clip);
    }
    const int64_t at = first_activation_ + which;
    return Apply<T>(static_cast<GateActivation>(attrs_.activations[at]),
                    attrs_.alphas[at], attrs_.betas[at], x);
  }

  // Sets the state's share of the gates in [begin, end).
  void Project(const T* state, int64_t begin, int64_t end) const {
    TimesMatrix(state, units_, weight_ + begin, width_, end - begin,
                gates_ + begin);
    for (int64_t i = begin; i < end; ++i) gates_[i] += bias_[i];
  }

  // The gates are update, reset and candidate.
  void Gru(const T* input, T* hidden) const {
    const int64_t last = 2 * units_;
    const T* reset = gates_ + units_;
    Project(hidden, 0, last);
    for (int64_t i = 0; i < last; ++i) {
      gates_[i] = Activation(0, input[i] + gates_[i]);
    }
    if (attrs_.linear_before_reset) {
      Project(hidden, last, width_);
      for (int64_t i = 0; i < units_; ++i) gates_[last + i] *= reset[i];
    } else {
      T* const kept = gates_ + width_;
      for (int64_t i = 0; i < units_; ++i) kept[i] = reset[i] * hidden[i];
      Project(kept, last, width_);
    }
    for (int64_t i = 0; i < units_; ++i) {
      const T candidate = Activation(1, input[last + i] + gates_[last + i]);
      hidden[i] = (1 - gates_[i]) * candidate + gates_[i] * hidden[i];
    }
  }

  // The gates are input, output, forget and candidate.
  void Lstm(const T* input, T* hidden, T* cell) const {
    for (int64_t i = 0; i < units_; ++i) {
      const auto gate = [&](int64_t index) {
        const int64_t at = index * units_ + i;
        return Activation(
            0, input[at] + gates_[at] +
                   (peepholes_ != nullptr ? peepholes_[at] * cell[i] : 0));
      };
      const T admit = gate(0);
      const T keep = attrs_.input_forget ? 1 - admit : gate(2);
      const int64_t last = 3 * units_ + i;
      cell[i] =
          keep * cell[i] + admit * Activation(1, input[last] + gates_[last]);
      if (const std::optional<float>& most = attrs_.cell_clip) {
        cell[i] = std::clamp<T>(cell[i], -*most, *most);
      }
      hidden[i] = gate(1) * Activation(2, cell[i]);
    }
  }

  const RecurrenceAttrs& attrs_;
  int64_t units_;
  int64_t width_;
  int64_t first_activation_;
  const T* weight_;
  const T* bias_;
  const T* peepholes_;
  T* gates_;
};

template <typename T>
absl::Status Recur(const KernelContext& op) {
  using enum RecurrenceBuilder::Input;
  const Shape& shape = op.shape(kProjected);
  const int64_t steps = shape[0];
  const int64_t batch = shape[1];
  const int64_t directions = shape[2];
  const int64_t units = op.shape(kWeight)[1];
  NNRT_ASSIGN_OR_RETURN(const auto scratch, op.Scratch<T>(shape[3] + units));
  std::fill_n(op.Out<T>(), op.output().size(), 0);
  std::copy_n(op.In<T>(kHidden), op.output(1).size(), op.Out<T>(1));
  std::copy_n(op.In<T>(kCell), op.output(2).size(), op.Out<T>(2));
  for (int64_t sequence = 0; sequence < directions * batch; ++sequence) {
    const int64_t direction = sequence / batch;
    const int64_t entry = sequence % batch;
    const int64_t length =
        op.has_input(kLengths) ? op.input(kLengths).Int(entry) : steps;
    NNRT_RETURN_IF_ERROR(CheckInRange("lengths", length, 0, steps));
    const bool backward = direction == 1 || op.attrs<RecurrenceAttrs>().reverse;
    const Stepper<T> stepper(op, direction, scratch.data());
    T* const hidden = op.Out<T>(1) + sequence * units;
    for (int64_t step = 0; step < length; ++step) {
      NNRT_RETURN_IF_ERROR(op.CheckStop());
      const int64_t time = backward ? length - 1 - step : step;
      stepper.Step(
          op.In<T>(kProjected) +
              ((time * batch + entry) * directions + direction) * shape[3],
          hidden, op.Out<T>(2) + sequence * units);
      std::copy_n(hidden, units,
                  op.Out<T>() + (time * directions * batch + sequence) * units);
    }
  }
  return absl::OkStatus();
}

absl::Status Recurrence(const KernelContext& op) {
  if (op.output(1).size() == 0) return absl::OkStatus();
  return ForFloats(op.input(0).type,
                   [&]<typename T>() { return Recur<T>(op); });
}

// One step of one head. `at` counts the heads of all steps.
template <typename T>
absl::Status Attend(const KernelContext& op, int64_t at, T* state,
                    absl::Span<T> update) {
  using enum LinearAttentionBuilder::Input;
  const int64_t group = op.shape(kQuery)[3];
  const int64_t depth = op.shape(kKey)[3];
  const int64_t width = std::ssize(update);
  const T* key = op.In<T>(kKey) + at * depth;
  const T* value = op.In<T>(kValue) + at * width;
  for (int64_t row = 0; row < depth && op.has_input(kDecay); ++row) {
    const T decay = op.In<T>(kDecay)[at * depth + row];
    for (int64_t i = 0; i < width; ++i) state[row * width + i] *= decay;
  }
  if (op.has_input(kRate)) {
    TimesMatrix(key, depth, state, width, width, update.data());
    for (int64_t i = 0; i < width; ++i) {
      update[i] = op.In<T>(kRate)[at] * (value[i] - update[i]);
    }
    value = update.data();
  }
  for (int64_t row = 0; row < depth; ++row) {
    for (int64_t i = 0; i < width; ++i) {
      state[row * width + i] += key[row] * value[i];
    }
  }
  Pace pace(op);
  for (int64_t query = at * group; query < (at + 1) * group; ++query) {
    NNRT_RETURN_IF_ERROR(pace.Step(depth * width));
    TimesMatrix(op.In<T>(kQuery) + query * depth, depth, state, width, width,
                op.Out<T>() + query * width);
  }
  return absl::OkStatus();
}

absl::Status LinearAttention(const KernelContext& op) {
  const Shape& value = op.shape(LinearAttentionBuilder::kValue);
  const int64_t state_size = op.output(1).shape.Product(2, 4);
  return ForFloats(op.input(0).type, [&]<typename T>() {
    std::copy_n(op.In<T>(LinearAttentionBuilder::kState), op.output(1).size(),
                op.Out<T>(1));
    if (value.NumElements() == 0) return absl::OkStatus();
    NNRT_ASSIGN_OR_RETURN(const auto update, op.Scratch<T>(value[3]));
    for (Walk<1> at(value.Slice(0, 3), {Dims{value[2], 0, 1}}); at; ++at) {
      NNRT_RETURN_IF_ERROR(op.CheckStop());
      NNRT_RETURN_IF_ERROR(
          Attend(op, at.position(), op.Out<T>(1) + at[0] * state_size, update));
    }
    return absl::OkStatus();
  });
}

constexpr Kernel kKernels[] = {
    {kOpRecurrence, Domain::kMath, Recurrence},
    {kOpLinearAttention, Domain::kMath, LinearAttention},
};

}  // namespace

Kernels SequenceKernels() { return kKernels; }

}  // namespace nnrt::reference
