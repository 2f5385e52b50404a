#include "frameworks/import/mindspore/tensors.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "frameworks/import/flat/flat_file.h"
#include "frameworks/import/mindspore/packing.h"

namespace nnrt::mindspore {

namespace {

using flat::OrEmpty;

std::shared_ptr<const Quantization> EntriesOf(const schema::Tensor& source) {
  auto entries = std::make_shared<Quantization>();
  for (const schema::QuantParam* entry : OrEmpty(source.quant_params())) {
    entries->scales.push_back(entry->scale());
    entries->zero_points.push_back(entry->zero_point());
  }
  return entries->scales.empty() ? nullptr : entries;
}

// Converters differ, and the number of entries usually tells.
int SettleAxis(const Shape& shape, int axis, int64_t entries) {
  if (axis < 0) axis += shape.rank();
  if (axis >= 0 && axis < shape.rank() && shape[axis] == entries) return axis;
  const auto found = std::ranges::find(shape.dims(), entries);
  return found == shape.dims().end()
             ? 0
             : static_cast<int>(found - shape.dims().begin());
}

// Makes the tensor FLOAT32, with real(index) for each element.
absl::Status Rewrite(Tensor& tensor, absl::FunctionRef<float(int64_t)> real) {
  const int64_t count = tensor.shape.NumElements();
  NNRT_ASSIGN_OR_RETURN(Block block, flat::Zeros(count * sizeof(float)));
  auto* const values = reinterpret_cast<float*>(block.data());
  for (int64_t i = 0; i < count; ++i) values[i] = real(i);
  tensor = {tensor.name, DataType::kFloat32, tensor.shape,
            Buffer(std::move(block), count * sizeof(float))};
  return absl::OkStatus();
}

// Each channel's values are scaled and moved, to give the weights' own
// variance and mean. Only a scale leaves them narrow.
absl::Status Correct(const schema::Tensor& source, flat::FileTensor& found) {
  Tensor& tensor = found.tensor;
  Quantization entries = *tensor.quantization;
  const int64_t channels = std::ssize(entries.scales);
  if (tensor.shape.rank() == 0 || tensor.shape[found.axis] != channels) {
    return absl::OkStatus();  // The importer refuses it.
  }
  std::vector<double> offsets;
  for (const schema::QuantParam* entry : *source.quant_params()) {
    const float factor = entry->var_corr();
    entries.scales[offsets.size()] *= factor >= 0 && factor <= 10 ? factor : 1;
    offsets.push_back(entry->mean_corr());
  }
  if (std::ranges::count(offsets, 0) == channels) {
    tensor.quantization = std::make_shared<Quantization>(std::move(entries));
    return absl::OkStatus();
  }
  const TensorView codes = tensor.View();
  const int64_t run = tensor.shape.Product(found.axis + 1, tensor.shape.rank());
  return Rewrite(tensor, [&](int64_t i) {
    const int64_t at = i / run % channels;
    return static_cast<float>((codes.Real(i) - entries.zero_points[at]) *
                                  entries.scales[at] +
                              offsets[at]);
  });
}

absl::Status LookUpClusters(const schema::Tensor& source, Tensor& tensor) {
  const auto& clusters = *source.quant_clusters();
  const auto* const codes = tensor.View().As<int8_t>();
  const auto place = [&](int64_t i) { return codes[i] + 128U; };
  for (size_t i = 0; i < tensor.data.size(); ++i) {
    if (place(i) < clusters.size()) continue;
    return InvalidError("there is no cluster ", place(i));
  }
  return Rewrite(tensor, [&](int64_t i) { return clusters.Get(place(i)); });
}

}  // namespace

DataType TypeOf(int64_t number) {
  using enum DataType;
  constexpr int kFirst = 30;
  constexpr DataType kTypes[] = {kBool,    kUnknown, kInt8,    kInt16,
                                 kInt32,   kInt64,   kUnknown, kUint8,
                                 kUint16,  kUint32,  kUint64,  kFloat32,
                                 kFloat16, kFloat32, kFloat64};
  return number >= kFirst && number < kFirst + std::ssize(kTypes)
             ? kTypes[number - kFirst]
             : kUnknown;
}

absl::StatusOr<flat::FileTensor> Declare(const schema::Tensor& source,
                                         const Role& role) {
  Tensor tensor = {flat::Text(source.name()), TypeOf(source.data_type())};
  // The type and the shape of a result are only hints.
  if (role.is_input && tensor.type == DataType::kUnknown) {
    return UnsupportedError(Quoted(tensor.name), " has type ",
                            source.data_type(), ", which is not supported");
  }
  if (role.is_input) {
    NNRT_ASSIGN_OR_RETURN(tensor.shape, flat::ShapeOf(source.dims()));
  }
  if (role.is_quantized_result && SizeOf(tensor.type) == 1 &&
      IsInteger(tensor.type) && OrEmpty(source.quant_params()).size() == 1) {
    tensor.quantization = EntriesOf(source);
  }
  return flat::FileTensor{tensor};
}

absl::StatusOr<flat::FileTensor> WithData(const schema::Tensor& source,
                                          const Role& role, Buffer bytes) {
  NNRT_ASSIGN_OR_RETURN(flat::FileTensor found,
                        Declare(source, {.is_input = true}));
  Tensor& tensor = found.tensor;
  if (!bytes.has_value() && tensor.shape.NumElements() == 0) {
    NNRT_ASSIGN_OR_RETURN(bytes, Buffer::CopyOf(nullptr, 0));
  }
  tensor.data = std::move(bytes);
  if (!tensor.is_constant() || !tensor.shape.IsStatic()) return found;
  const bool is_quantized = role.is_quantized_weight &&
                            IsInteger(tensor.type) &&
                            (SizeOf(tensor.type) <= 2 || role.is_bias);
  if (is_quantized) tensor.quantization = EntriesOf(source);
  NNRT_RETURN_IF_ERROR(Unpack(source, tensor));
  if (tensor.data.size() != tensor.View().bytes()) return found;
  if (tensor.quantization != nullptr && tensor.quantization->per_channel()) {
    found.axis = SettleAxis(tensor.shape, role.axis,
                            std::ssize(tensor.quantization->scales));
    if (!role.is_bias) NNRT_RETURN_IF_ERROR(Correct(source, found));
  } else if (tensor.quantization == nullptr && tensor.type == DataType::kInt8 &&
             OrEmpty(source.quant_clusters()).size() > 0) {
    NNRT_RETURN_IF_ERROR(LookUpClusters(source, tensor));
  }
  return found;
}

}  // namespace nnrt::mindspore
