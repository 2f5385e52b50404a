#include "ops/nn/norm.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "device/reference/elements.h"
#include "device/reference/kernels/families.h"
#include "device/reference/pace.h"

namespace nnrt::reference {

namespace {

using Values = absl::Span<double>;

// Has `transform` rewrite each group of the elements that differ only along
// `axes`. It is also given the index of the group's first element.
absl::Status TransformGroups(
    const KernelContext& op, uint32_t axes,
    absl::FunctionRef<void(Values, const Dims&)> transform) {
  if (op.output().size() == 0) return absl::OkStatus();
  const AxisGroups split(op.shape(0), axes);
  NNRT_ASSIGN_OR_RETURN(const Values values,
                        op.Scratch<double>(split.group_size()));
  return ForFloats(op.input(0).type, [&]<typename T>() {
    Pace pace(op);
    for (Walk<1> group = split.Groups(); group; ++group) {
      NNRT_RETURN_IF_ERROR(pace.Step(std::ssize(values)));
      for (Walk<1> at = split.Members(); at; ++at) {
        values[at.position()] = op.In<T>(0)[group[0] + at[0]];
      }
      transform(values, group.index());
      for (Walk<1> at = split.Members(); at; ++at) {
        op.Out<T>()[group[0] + at[0]] = static_cast<T>(values[at.position()]);
      }
    }
    return absl::OkStatus();
  });
}

int AxisOfX(const KernelContext& op, int64_t axis) {
  return AroundAxis(op.shape(0), axis).axis;
}

uint32_t AxesFrom(const KernelContext& op, int first) {
  return (1U << op.shape(0).rank()) - (1U << first);
}

double Weight(const KernelContext& op, int input, int64_t index) {
  return op.input(input).type == DataType::kFloat32
             ? op.In<float>(input)[index]
             : op.In<double>(input)[index];
}

double SumOfSquares(Values values) {
  return std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
}

// Subtracts the largest value, so that no exponential overflows, and gives the
// sum of the exponentials less 1, which keeps a small rest's digits.
double ShiftAndSumRest(Values values) {
  const double* largest = std::max_element(values.begin(), values.end());
  const double max = *largest;
  double sum = 0;
  for (double& value : values) {
    value -= max;
    sum += &value == largest ? std::expm1(value) : std::exp(value);
  }
  return sum;
}

// To a mean of 0 and, but for epsilon, a variance of 1.
void Standardize(Values values, double epsilon) {
  const auto count = static_cast<double>(values.size());
  const double mean =
      std::accumulate(values.begin(), values.end(), 0.0) / count;
  for (double& value : values) value -= mean;
  const double deviation = std::sqrt(SumOfSquares(values) / count + epsilon);
  for (double& value : values) value /= deviation;
}

absl::Status Softmax(const KernelContext& op) {
  const int axis = AxisOfX(op, op.attrs<SoftmaxAttrs>().axis);
  return TransformGroups(op, 1U << axis, [](Values values, const Dims&) {
    const double sum = 1 + ShiftAndSumRest(values);
    for (double& value : values) value = std::exp(value) / sum;
  });
}

absl::Status LogSoftmax(const KernelContext& op) {
  const int axis = AxisOfX(op, op.attrs<LogSoftmaxAttrs>().axis);
  return TransformGroups(op, 1U << axis, [](Values values, const Dims&) {
    const double log_sum = std::log1p(ShiftAndSumRest(values));
    for (double& value : values) value -= log_sum;
  });
}

absl::Status LayerNorm(const KernelContext& op) {
  const auto& attrs = op.attrs<LayerNormAttrs>();
  const uint32_t axes = AxesFrom(op, AxisOfX(op, attrs.axis));
  return TransformGroups(op, axes, [&](Values values, const Dims&) {
    Standardize(values, attrs.epsilon);
    for (int64_t i = 0; i < std::ssize(values); ++i) {
      values[i] = values[i] * Weight(op, 1, i) + Weight(op, 2, i);
    }
  });
}

absl::Status BatchNorm(const KernelContext& op) {
  const double epsilon = op.attrs<BatchNormAttrs>().epsilon;
  return TransformGroups(
      op, 1U << AxisOfX(op, -1), [&](Values values, const Dims&) {
        for (int64_t c = 0; c < std::ssize(values); ++c) {
          const double deviation = std::sqrt(Weight(op, 4, c) + epsilon);
          values[c] =
              (values[c] - Weight(op, 3, c)) / deviation * Weight(op, 1, c) +
              Weight(op, 2, c);
        }
      });
}

absl::Status InstanceNorm(const KernelContext& op) {
  const int axis = BuilderOf(op.node()).ChannelAxis(op, 0);
  const uint32_t spatial = AxesFrom(op, 1) - (1U << axis);
  return TransformGroups(op, spatial, [&](Values values, const Dims& index) {
    Standardize(values, op.attrs<InstanceNormAttrs>().epsilon);
    for (double& value : values) {
      value = value * Weight(op, 1, index[axis]) + Weight(op, 2, index[axis]);
    }
  });
}

absl::Status L2Normalize(const KernelContext& op) {
  const auto& attrs = op.attrs<L2NormalizeAttrs>();
  NNRT_ASSIGN_OR_RETURN(const uint32_t axes, attrs.Mask(op.shape(0).rank()));
  const double least =
      std::max(L2NormalizeAttrs::kDefaultEpsilon, attrs.epsilon);
  return TransformGroups(op, axes, [&](Values values, const Dims&) {
    const double length = std::sqrt(Larger(SumOfSquares(values), least));
    for (double& value : values) {
      value = Activate(attrs.activation, value / length);
    }
  });
}

// Cuts the channels into blocks as wide as a window, so that each window is the
// tail of one block plus the head of the next. A wide window then costs no more
// than a narrow one, and no sum is made by subtraction.
absl::Status Lrn(const KernelContext& op) {
  if (op.output().size() == 0) return absl::OkStatus();
  const auto& attrs = op.attrs<LrnAttrs>();
  const int axis = BuilderOf(op.node()).ChannelAxis(op, 0);
  const int64_t last = op.shape(0)[axis] - 1;
  const int64_t radius = std::min(attrs.radius, last);
  const int64_t width = 2 * radius + 1;
  NNRT_ASSIGN_OR_RETURN(const Values heads, op.Scratch<double>(last + 1));
  NNRT_ASSIGN_OR_RETURN(const Values tails, op.Scratch<double>(last + 1));
  return TransformGroups(op, 1U << axis, [&](Values x, const Dims&) {
    for (int64_t c = 0; c <= last; ++c) {
      heads[c] = x[c] * x[c] + (c % width == 0 ? 0 : heads[c - 1]);
    }
    for (int64_t c = last; c >= 0; --c) {
      const bool ends = c == last || (c + 1) % width == 0;
      tails[c] = x[c] * x[c] + (ends ? 0 : tails[c + 1]);
    }
    for (int64_t c = 0; c <= last; ++c) {
      const int64_t low = std::max<int64_t>(c - radius, 0);
      const int64_t high = std::min(c + radius, last);
      double sum = low % width == 0 ? heads[high] : tails[low];
      if (low / width != high / width) sum += heads[high];
      x[c] *= std::pow(attrs.bias + attrs.alpha * sum, -double{attrs.beta});
    }
  });
}

constexpr Kernel kKernels[] = {
    {OH_NN_OPS_SOFTMAX, Domain::kMath, Softmax},
    {OH_NN_OPS_LOG_SOFTMAX, Domain::kMath, LogSoftmax},
    {OH_NN_OPS_LAYER_NORM, Domain::kMath, LayerNorm},
    {OH_NN_OPS_BATCH_NORM, Domain::kMath, BatchNorm},
    {OH_NN_OPS_INSTANCE_NORM, Domain::kMath, InstanceNorm},
    {OH_NN_OPS_L2_NORMALIZE, Domain::kMath, L2Normalize},
    {OH_NN_OPS_LRN, Domain::kMath, Lrn},
};

}  // namespace

Kernels NormKernels() { return kKernels; }

}  // namespace nnrt::reference
