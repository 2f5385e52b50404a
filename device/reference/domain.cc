#include "device/reference/domain.h"

#include <algorithm>
#include <cmath>

namespace nnrt::reference {

namespace {

bool IsEightBit(DataType type) {
  return type == DataType::kInt8 || type == DataType::kUint8;
}

// Calls visit(element index, scale, zero point) for each element.
template <typename Visitor>
void ForEachEntry(const TensorView& tensor, int axis, const Visitor& visit) {
  const Quantization& entries = *tensor.quantization;
  const int64_t channels = std::ssize(entries.scales);
  const int64_t run =
      channels == 1 ? 1 : tensor.shape.Product(axis + 1, tensor.shape.rank());
  for (int64_t i = 0, size = tensor.size(); i < size; ++i) {
    const int64_t channel = channels == 1 ? 0 : i / run % channels;
    visit(i, entries.scales[channel], entries.zero_points[channel]);
  }
}

// Whether the 8-bit operands have to be handled as real numbers.
bool NeedsReals(Domain domain, const OpView& op) {
  const Quantization* common = op.output().quantization;
  for (int i = 0; i < op.num_operands(); ++i) {
    if (!IsEightBit(op.operand(i).type)) continue;
    const Quantization* entries = op.operand(i).quantization;
    if (entries == nullptr && (domain != Domain::kBytes || common == nullptr)) {
      continue;
    }
    if (domain != Domain::kBytes || entries == nullptr || common == nullptr ||
        *entries != *common || entries->per_channel()) {
      return true;
    }
  }
  return false;
}

DataType KernelType(Domain domain, bool reals, const OpView& op, int operand) {
  const DataType type = op.operand(operand).type;
  const bool is_input = operand < op.num_inputs();
  if (reals && IsEightBit(type)) {
    const bool widens = domain != Domain::kBytes && is_input &&
                        op.input(0).type == DataType::kFloat64;
    return widens ? DataType::kFloat64 : DataType::kFloat32;
  }
  if (domain == Domain::kBytes || type == DataType::kUnknown) return type;
  if (domain == Domain::kWeighted && is_input && operand == 2 &&
      type == DataType::kInt32) {
    return DataType::kFloat32;
  }
  if (type == DataType::kFloat16) return DataType::kFloat32;
  return IsFloat(type) || type == DataType::kUint64 ? type : DataType::kInt64;
}

void ScaleBias(const OpView& op, float* to) {
  const std::vector<double>& weight_scales = op.input(1).quantization->scales;
  const double input_scale = op.input(0).quantization->scales[0];
  for (int64_t i = 0; i < op.input(2).size(); ++i) {
    to[i] = static_cast<float>(op.input(2).Real(i) * input_scale *
                               weight_scales[i % weight_scales.size()]);
  }
}

void ConvertInput(const OpView& op, int index, const TensorView& to) {
  const TensorView& from = op.input(index);
  if (from.quantization != nullptr) {
    const int axis = BuilderOf(op.node()).ChannelAxis(op, index);
    if (to.type == DataType::kFloat64) {
      return Dequantize(from, axis, to.As<double>());
    }
    Dequantize(from, axis, to.As<float>());
  } else if (from.type == DataType::kInt32 && to.type == DataType::kFloat32) {
    ScaleBias(op, to.As<float>());
  } else {
    ConvertElements(from.type, from.data, to.type, to.data, from.size());
  }
}

void ConvertOutput(const OpView& op, int index, const TensorView& from) {
  const TensorView& to = op.output(index);
  if (to.quantization != nullptr) {
    Quantize(from.As<float>(),
             BuilderOf(op.node()).ChannelAxis(op, op.num_inputs() + index), to);
  } else {
    ConvertElements(from.type, from.data, to.type, to.data, to.size());
  }
}

}  // namespace

template <typename Real>
void Dequantize(const TensorView& from, int axis, Real* to) {
  ConvertElements(from.type, from.data, DataTypeOf<Real>(), to, from.size());
  if (from.quantization == nullptr) return;
  ForEachEntry(from, axis, [to](int64_t i, double scale, double zero_point) {
    to[i] = static_cast<Real>((to[i] - zero_point) * scale);
  });
}

template void Dequantize(const TensorView&, int, float*);
template void Dequantize(const TensorView&, int, double*);

template <typename Real>
void Quantize(const Real* from, int axis, const TensorView& to) {
  if (to.quantization == nullptr) {
    ConvertElements(DataTypeOf<Real>(), from, to.type, to.data, to.size());
    return;
  }
  const double low = to.type == DataType::kInt8 ? -128 : 0;
  ForEachEntry(to, axis, [&](int64_t i, double scale, double zero_point) {
    const double real = std::isnan(from[i]) ? 0 : from[i];
    const double nearest =
        to.quantization->ties_to_even
            ? std::nearbyint(static_cast<float>(real / scale)) + zero_point
            : std::round(real / scale + zero_point);
    const double steps = std::clamp(nearest, low, low + 255);
    to.As<uint8_t>()[i] = static_cast<uint8_t>(static_cast<int>(steps));
  });
}

template void Quantize(const float*, int, const TensorView&);
template void Quantize(const double*, int, const TensorView&);

absl::Status RunInDomain(const Kernel& kernel, const KernelContext& op) {
  if (kernel.domain == Domain::kRaw) return kernel.run(op);
  const bool reals = NeedsReals(kernel.domain, op);
  const int inputs = op.num_inputs();
  const int operands = op.num_operands();
  const auto kernel_type = [&](int i) {
    return KernelType(kernel.domain, reals, op, i);
  };
  bool converts = false;
  for (int i = 0; i < operands; ++i) {
    converts |= kernel_type(i) != op.operand(i).type;
  }
  if (!converts) return kernel.run(op);

  absl::InlinedVector<TensorView, 10> views;
  for (int i = 0; i < operands; ++i) {
    TensorView& view = views.emplace_back(op.operand(i));
    if (kernel_type(i) == view.type) continue;
    view.type = kernel_type(i);
    view.quantization = nullptr;
    NNRT_ASSIGN_OR_RETURN(view.data, op.environment().Scratch(view.bytes()));
    if (i < inputs) ConvertInput(op, i, view);
  }
  const auto all = absl::MakeSpan(views);
  const OpView converted(op.graph(), op.node(), all.first(inputs),
                         all.subspan(inputs));
  NNRT_RETURN_IF_ERROR(kernel.run({converted, op.environment(), {}}));
  for (int i = 0; i < op.num_outputs(); ++i) {
    if (converted.output(i).type != op.output(i).type) {
      ConvertOutput(op, i, converted.output(i));
    }
  }
  return absl::OkStatus();
}

}  // namespace nnrt::reference
