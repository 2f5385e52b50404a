#include <vector>

#include "frameworks/capi/boundary.h"
#include "frameworks/capi/runtime_api.h"
#include "frameworks/runtime/devices.h"
#include "frameworks/runtime/errors.h"
#include "frameworks/runtime/model.h"
#include "frameworks/runtime/tensor_desc.h"

namespace nnrt::capi {

namespace {

constexpr uint32_t kMaxLegacyRank = 200;

template <typename T>
OH_NN_ReturnCode SetEntries(const char* function, NN_QuantParam* params,
                            std::vector<T> QuantParams::*list, const T* values,
                            size_t count) {
  return Call(function, [&]() -> absl::Status {
    NNRT_REQUIRE(params, values, count);
    (Unwrap(params).*list).assign(values, values + count);
    return absl::OkStatus();
  });
}

absl::Status CheckRole(const OH_NN_TensorType& role) {
  return CheckEnum("OH_NN_TensorType", RawValue(role), OH_NN_REDUCE_L2_COEFF);
}

absl::StatusOr<IndexList> ReadIndices(const char* name,
                                      const OH_NN_UInt32Array& array) {
  return ReadArray<uint32_t>(name, array.data, array.size);
}

absl::StatusOr<std::shared_ptr<const Quantization>> ReadQuantization(
    const OH_NN_QuantParam& quant) {
  NNRT_REQUIRE(quant.numBits, quant.scale, quant.zeroPoint);
  const uint32_t count = quant.quantCount;
  return QuantParams{{quant.scale, quant.scale + count},
                     {quant.zeroPoint, quant.zeroPoint + count},
                     {quant.numBits, quant.numBits + count}}
      .ToQuantization();
}

}  // namespace

absl::StatusOr<Tensor> ReadLegacyTensor(const OH_NN_Tensor& tensor) {
  NNRT_RETURN_IF_ERROR(
      CheckEnum("OH_NN_DataType", RawValue(tensor.dataType), OH_NN_FLOAT64));
  NNRT_RETURN_IF_ERROR(CheckRole(tensor.type));
  NNRT_ASSIGN_OR_RETURN(
      const auto dims,
      ReadArray("dimensions", tensor.dimensions, tensor.dimensionCount));
  if (dims.size() > kMaxLegacyRank) {
    return InvalidError("expected at most ", kMaxLegacyRank,
                        " dimensions, found ", dims.size());
  }
  Tensor result = {.type = static_cast<DataType>(tensor.dataType),
                   .shape = Shape(Dims(dims.begin(), dims.end())),
                   .role = tensor.type};
  if (tensor.quantParam != nullptr) {
    NNRT_ASSIGN_OR_RETURN(result.quantization,
                          ReadQuantization(*tensor.quantParam));
  }
  return result;
}

NN_QuantParam* QuantParam_Create() {
  return Make<NN_QuantParam>("OH_NNQuantParam_Create", New<NN_QuantParam>);
}

OH_NN_ReturnCode QuantParam_SetScales(NN_QuantParam* params,
                                      const double* scales, size_t count) {
  return SetEntries("OH_NNQuantParam_SetScales", params, &QuantParams::scales,
                    scales, count);
}

OH_NN_ReturnCode QuantParam_SetZeroPoints(NN_QuantParam* params,
                                          const int32_t* zero_points,
                                          size_t count) {
  return SetEntries("OH_NNQuantParam_SetZeroPoints", params,
                    &QuantParams::zero_points, zero_points, count);
}

OH_NN_ReturnCode QuantParam_SetNumBits(NN_QuantParam* params,
                                       const uint32_t* num_bits, size_t count) {
  return SetEntries("OH_NNQuantParam_SetNumBits", params,
                    &QuantParams::num_bits, num_bits, count);
}

OH_NN_ReturnCode QuantParam_Destroy(NN_QuantParam** params) {
  return Destroy("OH_NNQuantParam_Destroy", params);
}

OH_NNModel* Model_Construct() {
  return Make<OH_NNModel>("OH_NNModel_Construct", [] {
    return New<OH_NNModel>(std::make_shared<Model>());
  });
}

OH_NN_ReturnCode Model_AddTensorToModel(OH_NNModel* model,
                                        const NN_TensorDesc* desc) {
  return Call("OH_NNModel_AddTensorToModel", [&]() -> absl::Status {
    NNRT_REQUIRE(model, desc);
    const TensorDesc& like = Unwrap(desc);
    return Unwrap(model)->AddTensor({.name = like.name,
                                     .type = like.type,
                                     .shape = like.shape(),
                                     .format = like.format});
  });
}

OH_NN_ReturnCode Model_AddTensor(OH_NNModel* model,
                                 const OH_NN_Tensor* tensor) {
  return Call("OH_NNModel_AddTensor", [&]() -> absl::Status {
    NNRT_REQUIRE(model, tensor);
    NNRT_RETURN_IF_ERROR(Unwrap(model)->CheckOpen());
    NNRT_ASSIGN_OR_RETURN(Tensor declared, ReadLegacyTensor(*tensor));
    return Unwrap(model)->AddTensor(std::move(declared));
  });
}

OH_NN_ReturnCode Model_SetTensorData(OH_NNModel* model, uint32_t index,
                                     const void* data, size_t length) {
  return Call("OH_NNModel_SetTensorData", [&]() -> absl::Status {
    NNRT_REQUIRE(model, data, length);
    return Unwrap(model)->SetTensorData(index, data, length);
  });
}

OH_NN_ReturnCode Model_SetTensorQuantParams(OH_NNModel* model, uint32_t index,
                                            NN_QuantParam* params) {
  return Call("OH_NNModel_SetTensorQuantParams", [&]() -> absl::Status {
    NNRT_REQUIRE(model, params);
    return Unwrap(model)->SetQuantParams(index, Unwrap(params));
  });
}

OH_NN_ReturnCode Model_SetTensorType(OH_NNModel* model, uint32_t index,
                                     OH_NN_TensorType type) {
  return Call("OH_NNModel_SetTensorType", [&]() -> absl::Status {
    NNRT_REQUIRE(model);
    NNRT_RETURN_IF_ERROR(CheckRole(type));
    return Unwrap(model)->SetTensorRole(index, type);
  });
}

OH_NN_ReturnCode Model_AddOperation(OH_NNModel* model, OH_NN_OperationType op,
                                    const OH_NN_UInt32Array* params,
                                    const OH_NN_UInt32Array* inputs,
                                    const OH_NN_UInt32Array* outputs) {
  return Call("OH_NNModel_AddOperation", [&]() -> absl::Status {
    NNRT_REQUIRE(model, params, inputs, outputs);
    NNRT_RETURN_IF_ERROR(Unwrap(model)->CheckOpen());
    NNRT_ASSIGN_OR_RETURN(const IndexList in, ReadIndices("inputs", *inputs));
    NNRT_ASSIGN_OR_RETURN(const IndexList out,
                          ReadIndices("outputs", *outputs));
    NNRT_ASSIGN_OR_RETURN(const IndexList settings,
                          ReadIndices("params", *params));
    return Unwrap(model)->AddOperation(RawValue(op), settings, in, out);
  });
}

OH_NN_ReturnCode Model_SpecifyInputsAndOutputs(
    OH_NNModel* model, const OH_NN_UInt32Array* inputs,
    const OH_NN_UInt32Array* outputs) {
  return Call("OH_NNModel_SpecifyInputsAndOutputs", [&]() -> absl::Status {
    NNRT_REQUIRE(model, inputs, outputs);
    NNRT_RETURN_IF_ERROR(Unwrap(model)->CheckCanSpecify());
    NNRT_ASSIGN_OR_RETURN(const IndexList in, ReadIndices("inputs", *inputs));
    NNRT_ASSIGN_OR_RETURN(const IndexList out,
                          ReadIndices("outputs", *outputs));
    return Unwrap(model)->SpecifyInputsAndOutputs(in, out);
  });
}

OH_NN_ReturnCode Model_Finish(OH_NNModel* model) {
  return Call("OH_NNModel_Finish", [&]() -> absl::Status {
    NNRT_REQUIRE(model);
    return Unwrap(model)->Finish();
  });
}

void Model_Destroy(OH_NNModel** model) {
  DestroyIfAny("OH_NNModel_Destroy", model);
}

OH_NN_ReturnCode Model_GetAvailableOperations(OH_NNModel* model,
                                              size_t device_id,
                                              const bool** supported,
                                              uint32_t* count) {
  return Call("OH_NNModel_GetAvailableOperations", [&]() -> absl::Status {
    NNRT_REQUIRE(model, supported, count);
    NNRT_RETURN_IF_ERROR(CheckCleared("supported", *supported));
    NNRT_RETURN_IF_ERROR(Unwrap(model)->CheckFinished());
    NNRT_ASSIGN_OR_RETURN(const auto* device, Devices().FindById(device_id));
    NNRT_ASSIGN_OR_RETURN(const auto flags,
                          Unwrap(model)->QuerySupport(*device->device));
    *supported = flags.data();
    *count = static_cast<uint32_t>(flags.size());
    return absl::OkStatus();
  });
}

}  // namespace nnrt::capi
