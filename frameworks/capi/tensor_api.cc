#include "frameworks/capi/boundary.h"
#include "frameworks/runtime/devices.h"
#include "frameworks/runtime/errors.h"
#include "frameworks/runtime/shared_tensor.h"
#include "neural_network_runtime/neural_network_core.h"

namespace nnrt::capi {

namespace {

constexpr size_t kMaxDescRank = 10;

// `create` takes the device and the descriptor.
template <typename Create>
NN_Tensor* MakeTensor(const char* function, size_t device_id,
                      const NN_TensorDesc* desc, const Create& create) {
  return Make<NN_Tensor>(function, [&]() -> absl::StatusOr<NN_Tensor*> {
    NNRT_REQUIRE(desc);
    NNRT_ASSIGN_OR_RETURN(const auto* device, Devices().FindById(device_id));
    NNRT_ASSIGN_OR_RETURN(auto tensor, create(*device->device, Unwrap(desc)));
    return Wrap<NN_Tensor>(tensor.release());
  });
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

NN_TensorDesc* OH_NNTensorDesc_Create() {
  return Make<NN_TensorDesc>(__func__, New<NN_TensorDesc>);
}

OH_NN_ReturnCode OH_NNTensorDesc_Destroy(NN_TensorDesc** desc) {
  return Destroy(__func__, desc);
}

OH_NN_ReturnCode OH_NNTensorDesc_SetName(NN_TensorDesc* desc,
                                         const char* name) {
  return Call(__func__, [&]() -> absl::Status {
    NNRT_REQUIRE(desc, name);
    Unwrap(desc).name = name;
    return absl::OkStatus();
  });
}

OH_NN_ReturnCode OH_NNTensorDesc_GetName(const NN_TensorDesc* desc,
                                         const char** name) {
  return Call(__func__, [&]() -> absl::Status {
    NNRT_REQUIRE(desc, name);
    NNRT_RETURN_IF_ERROR(CheckCleared("name", *name));
    *name = Unwrap(desc).name.c_str();
    return absl::OkStatus();
  });
}

OH_NN_ReturnCode OH_NNTensorDesc_SetDataType(NN_TensorDesc* desc,
                                             OH_NN_DataType type) {
  return Call(__func__, [&]() -> absl::Status {
    NNRT_REQUIRE(desc);
    NNRT_RETURN_IF_ERROR(
        CheckEnum("OH_NN_DataType", RawValue(type), OH_NN_FLOAT64));
    Unwrap(desc).type = static_cast<DataType>(type);
    return absl::OkStatus();
  });
}

OH_NN_ReturnCode OH_NNTensorDesc_GetDataType(const NN_TensorDesc* desc,
                                             OH_NN_DataType* type) {
  return Get(__func__, desc, type, [](const TensorDesc& self) {
    return static_cast<OH_NN_DataType>(self.type);
  });
}

OH_NN_ReturnCode OH_NNTensorDesc_SetShape(NN_TensorDesc* desc,
                                          const int32_t* shape, size_t rank) {
  return Call(__func__, [&]() -> absl::Status {
    NNRT_REQUIRE(desc, shape);
    if (rank == 0 || rank > kMaxDescRank) {
      return InvalidError("expected 1 to ", kMaxDescRank, " dimensions, found ",
                          rank);
    }
    // Through a copy: `shape` may be the descriptor's own storage.
    Unwrap(desc).set_shape(Shape(Dims(shape, shape + rank)));
    return absl::OkStatus();
  });
}

OH_NN_ReturnCode OH_NNTensorDesc_GetShape(const NN_TensorDesc* desc,
                                          int32_t** shape, size_t* rank) {
  return Call(__func__, [&]() -> absl::Status {
    NNRT_REQUIRE(desc, shape, rank);
    NNRT_RETURN_IF_ERROR(CheckCleared("shape", *shape));
    *rank = Unwrap(desc).dims.size();
    if (*rank != 0) *shape = Unwrap(desc).dims.data();
    return absl::OkStatus();
  });
}

OH_NN_ReturnCode OH_NNTensorDesc_SetFormat(NN_TensorDesc* desc,
                                           OH_NN_Format format) {
  return Call(__func__, [&]() -> absl::Status {
    NNRT_REQUIRE(desc);
    NNRT_RETURN_IF_ERROR(
        CheckEnum("OH_NN_Format", RawValue(format), OH_NN_FORMAT_ND));
    Unwrap(desc).format = format;
    return absl::OkStatus();
  });
}

OH_NN_ReturnCode OH_NNTensorDesc_GetFormat(const NN_TensorDesc* desc,
                                           OH_NN_Format* format) {
  return Get(__func__, desc, format,
             [](const TensorDesc& self) { return self.format; });
}

OH_NN_ReturnCode OH_NNTensorDesc_GetElementCount(const NN_TensorDesc* desc,
                                                 size_t* count) {
  return Call(__func__, [&]() -> absl::Status {
    NNRT_REQUIRE(desc, count);
    NNRT_ASSIGN_OR_RETURN(*count, Unwrap(desc).ElementCount());
    if (*count != 0) return absl::OkStatus();
    return WithReturnCode(
        InvalidError("shape ", Unwrap(desc).shape().ToString(),
                     " is dynamic or empty"),
        OH_NN_DYNAMIC_SHAPE);
  });
}

OH_NN_ReturnCode OH_NNTensorDesc_GetByteSize(const NN_TensorDesc* desc,
                                             size_t* size) {
  return Call(__func__, [&]() -> absl::Status {
    NNRT_REQUIRE(desc, size);
    const absl::StatusOr<size_t> bytes = Unwrap(desc).ByteSize();
    *size = bytes.value_or(0);
    return bytes.status();
  });
}

NN_Tensor* OH_NNTensor_Create(size_t device_id, NN_TensorDesc* desc) {
  return MakeTensor(
      __func__, device_id, desc,
      [](const Device& device, const TensorDesc& like) -> SharedTensor::Result {
        NNRT_ASSIGN_OR_RETURN(const size_t size, like.ByteSize());
        if (!like.shape().IsStatic()) {
          return InvalidError("shape ", like.shape().ToString(),
                              " gives no size; use OH_NNTensor_CreateWithSize");
        }
        return SharedTensor::Create(device, like, size);
      });
}

NN_Tensor* OH_NNTensor_CreateWithSize(size_t device_id, NN_TensorDesc* desc,
                                      size_t size) {
  return MakeTensor(__func__, device_id, desc,
                    [&](const Device& device, const TensorDesc& like) {
                      return SharedTensor::Create(device, like, size);
                    });
}

NN_Tensor* OH_NNTensor_CreateWithFd(size_t device_id, NN_TensorDesc* desc,
                                    int fd, size_t size, size_t offset) {
  return MakeTensor(__func__, device_id, desc,
                    [&](const Device& /*device*/, const TensorDesc& like) {
                      return SharedTensor::Map(like, fd, offset, size);
                    });
}

OH_NN_ReturnCode OH_NNTensor_Destroy(NN_Tensor** tensor) {
  return Destroy(__func__, tensor);
}

NN_TensorDesc* OH_NNTensor_GetTensorDesc(const NN_Tensor* tensor) {
  NN_TensorDesc* desc = nullptr;
  Get(__func__, tensor, &desc,
      [](SharedTensor& self) { return Wrap<NN_TensorDesc>(&self.desc); });
  return desc;
}

void* OH_NNTensor_GetDataBuffer(const NN_Tensor* tensor) {
  void* data = nullptr;
  Get(__func__, tensor, &data,
      [](const SharedTensor& self) { return self.memory.data(); });
  return data;
}

OH_NN_ReturnCode OH_NNTensor_GetFd(const NN_Tensor* tensor, int* fd) {
  return Call(__func__, [&]() -> absl::Status {
    NNRT_REQUIRE(tensor, fd);
    NNRT_ASSIGN_OR_RETURN(*fd, Unwrap(tensor).memory.Export());
    return absl::OkStatus();
  });
}

OH_NN_ReturnCode OH_NNTensor_GetSize(const NN_Tensor* tensor, size_t* size) {
  return Get(__func__, tensor, size, [](const SharedTensor& self) {
    return self.memory.offset() + self.memory.size();
  });
}

OH_NN_ReturnCode OH_NNTensor_GetOffset(const NN_Tensor* tensor,
                                       size_t* offset) {
  return Get(__func__, tensor, offset,
             [](const SharedTensor& self) { return self.memory.offset(); });
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace nnrt::capi
