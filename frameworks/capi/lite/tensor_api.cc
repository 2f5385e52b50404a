#include <algorithm>

#include "frameworks/capi/lite/tensor.h"

namespace nnrt::capi::ai {

namespace {

using Made = absl::StatusOr<std::shared_ptr<Object>>;

// Its address is the handle of the one allocator. Drivers copy what they cannot
// reach, so a device needs no allocator of its own.
char heap_allocator = 0;

absl::Status Fill(Tensor& tensor, const void* data) {
  if (data == nullptr) return absl::OkStatus();
  NNRT_RETURN_IF_ERROR(tensor.Allocate());
  std::copy_n(static_cast<const std::byte*>(data), tensor.bytes(),
              tensor.data());
  return absl::OkStatus();
}

absl::Status SizeError(const Tensor& tensor, size_t size) {
  return Refuse(OH_AI_STATUS_LITE_PARAM_INVALID,
                absl::StrCat("expected ", tensor.bytes(),
                             " bytes of data, found ", size));
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

OH_AI_TensorHandle OH_AI_TensorCreate(const char* name, OH_AI_DataType type,
                                      const int64_t* shape, size_t shape_num,
                                      const void* data, size_t data_len) {
  return NewHandle(__func__, [&]() -> Made {
    if (name == nullptr) return NullError("'name'");
    if (shape == nullptr) return NullError("'shape'");
    if (data == nullptr && data_len != 0) return NullError("'data'");
    auto tensor = Create<Tensor>();
    tensor->name = name;
    tensor->type = RawValue(type);
    tensor->dims.assign(shape, shape + shape_num);
    if (tensor->View().type == DataType::kUnknown) {
      return InvalidError(tensor->type, " is not a type of number");
    }
    if (data != nullptr && data_len != tensor->bytes()) {
      return SizeError(*tensor, data_len);
    }
    NNRT_RETURN_IF_ERROR(Fill(*tensor, data));
    return tensor;
  });
}

void OH_AI_TensorDestroy(OH_AI_TensorHandle* tensor) {
  Release<Tensor>(tensor);
}

OH_AI_TensorHandle OH_AI_TensorClone(OH_AI_TensorHandle tensor) {
  return NewHandle(__func__, [&]() -> Made {
    const auto original = Lookup<Tensor>(tensor);
    if (original == nullptr) return NullError("'tensor'");
    auto clone = Create<Tensor>();
    clone->name = original->name + "_duplicate";
    clone->type = original->type;
    clone->dims = original->dims;
    clone->format = original->format;
    NNRT_RETURN_IF_ERROR(Fill(*clone, original->data()));
    return clone;
  });
}

void OH_AI_TensorSetName(OH_AI_TensorHandle tensor, const char* name) {
  With<Tensor>(__func__, tensor, [&](Tensor& object) {
    if (name == nullptr) return NullError("'name'");
    object.name = name;
    return absl::OkStatus();
  });
}

const char* OH_AI_TensorGetName(OH_AI_TensorHandle tensor) {
  return Read<Tensor, const char*>(
      __func__, tensor, nullptr,
      [](const Tensor& object) { return object.name.c_str(); });
}

void OH_AI_TensorSetDataType(OH_AI_TensorHandle tensor, OH_AI_DataType type) {
  Write(__func__, tensor, &Tensor::type, RawValue(type));
}

OH_AI_DataType OH_AI_TensorGetDataType(OH_AI_TensorHandle tensor) {
  return static_cast<OH_AI_DataType>(Read<Tensor, int32_t>(
      __func__, tensor, OH_AI_DATATYPE_UNKNOWN, &Tensor::type));
}

void OH_AI_TensorSetShape(OH_AI_TensorHandle tensor, const int64_t* shape,
                          size_t shape_num) {
  With<Tensor>(__func__, tensor, [&](Tensor& object) {
    if (shape == nullptr) return NullError("'shape'");
    // By a copy, since `shape` may be the tensor's own.
    object.dims = Dims(shape, shape + shape_num);
    return absl::OkStatus();
  });
}

const int64_t* OH_AI_TensorGetShape(OH_AI_TensorHandle tensor,
                                    size_t* shape_num) {
  if (shape_num == nullptr) return nullptr;
  *shape_num = 0;
  return Read<Tensor, const int64_t*>(__func__, tensor, nullptr,
                                      [&](const Tensor& object) {
                                        *shape_num = object.dims.size();
                                        return object.dims.data();
                                      });
}

void OH_AI_TensorSetFormat(OH_AI_TensorHandle tensor, OH_AI_Format format) {
  Write(__func__, tensor, &Tensor::format, RawValue(format));
}

OH_AI_Format OH_AI_TensorGetFormat(OH_AI_TensorHandle tensor) {
  return static_cast<OH_AI_Format>(Read<Tensor, int32_t>(
      __func__, tensor, OH_AI_FORMAT_NHWC, &Tensor::format));
}

void OH_AI_TensorSetData(OH_AI_TensorHandle tensor, void* data) {
  With<Tensor>(__func__, tensor,
               [&](Tensor& object) { object.Lend(data, std::nullopt); });
}

const void* OH_AI_TensorGetData(OH_AI_TensorHandle tensor) {
  return Read<Tensor, const void*>(__func__, tensor, nullptr, &Tensor::data);
}

void* OH_AI_TensorGetMutableData(OH_AI_TensorHandle tensor) {
  void* data = nullptr;
  With<Tensor>(__func__, tensor, [&](Tensor& object) {
    absl::Status status = object.Allocate();
    data = object.data();
    return status;
  });
  return data;
}

int64_t OH_AI_TensorGetElementNum(OH_AI_TensorHandle tensor) {
  return Read<Tensor, int64_t>(__func__, tensor, 0, &Tensor::elements);
}

size_t OH_AI_TensorGetDataSize(OH_AI_TensorHandle tensor) {
  return Read<Tensor, size_t>(__func__, tensor, 0, &Tensor::bytes);
}

OH_AI_Status OH_AI_TensorSetUserData(OH_AI_TensorHandle tensor, void* data,
                                     size_t data_size) {
  return With<Tensor>(__func__, tensor, [&](Tensor& object) {
    if (data == nullptr) return NullError("'data'");
    if (object.bytes() != 0 && data_size != object.bytes()) {
      return SizeError(object, data_size);
    }
    object.Lend(data, data_size);
    return absl::OkStatus();
  });
}

OH_AI_AllocatorHandle OH_AI_TensorGetAllocator(OH_AI_TensorHandle tensor) {
  return Read<Tensor, void*>(__func__, tensor, nullptr,
                             [](const Tensor&) { return &heap_allocator; });
}

OH_AI_Status OH_AI_TensorSetAllocator(OH_AI_TensorHandle tensor,
                                      OH_AI_AllocatorHandle allocator) {
  return With<Tensor>(__func__, tensor, [&](const Tensor&) {
    if (allocator == nullptr) return NullError("'allocator'");
    if (allocator == &heap_allocator) return absl::OkStatus();
    return Refuse(OH_AI_STATUS_LITE_PARAM_INVALID,
                  "the allocator is not from OH_AI_TensorGetAllocator");
  });
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace nnrt::capi::ai
