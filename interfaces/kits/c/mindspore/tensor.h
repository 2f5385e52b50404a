// Tensors. model.h has the rules that all calls share.
#ifndef MINDSPORE_TENSOR_H
#define MINDSPORE_TENSOR_H

// NOLINTBEGIN: a C interface, with C's names and style.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "data_type.h"
#include "format.h"
#include "status.h"
#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef void* OH_AI_TensorHandle;
typedef void* OH_AI_AllocatorHandle;

/// Copies `data`, which has exactly the tensor's size, or is NULL with a length
/// of 0. The type is a number or BOOL.
OH_AI_TensorHandle OH_AI_TensorCreate(const char* name, OH_AI_DataType type,
                                      const int64_t* shape, size_t shape_num,
                                      const void* data, size_t data_len);

/// A model's tensor lasts as long as the model, and only the handle is cleared.
void OH_AI_TensorDestroy(OH_AI_TensorHandle* tensor);

/// Copies the data too. The name gets "_duplicate" at its end.
OH_AI_TensorHandle OH_AI_TensorClone(OH_AI_TensorHandle tensor);
void OH_AI_TensorSetName(OH_AI_TensorHandle tensor, const char* name);
const char* OH_AI_TensorGetName(const OH_AI_TensorHandle tensor);
void OH_AI_TensorSetDataType(OH_AI_TensorHandle tensor, OH_AI_DataType type);
OH_AI_DataType OH_AI_TensorGetDataType(const OH_AI_TensorHandle tensor);
void OH_AI_TensorSetShape(OH_AI_TensorHandle tensor, const int64_t* shape,
                          size_t shape_num);

/// A dimension that is not known yet is -1.
const int64_t* OH_AI_TensorGetShape(const OH_AI_TensorHandle tensor,
                                    size_t* shape_num);

/// A label, NHWC by default, that never moves the data.
void OH_AI_TensorSetFormat(OH_AI_TensorHandle tensor, OH_AI_Format format);
OH_AI_Format OH_AI_TensorGetFormat(const OH_AI_TensorHandle tensor);

/// Lends memory that is large enough for the shape; the app still owns it. NULL
/// takes it back.
void OH_AI_TensorSetData(OH_AI_TensorHandle tensor, void* data);

/// NULL until the tensor has memory for its shape.
const void* OH_AI_TensorGetData(const OH_AI_TensorHandle tensor);

/// Allocates zeros if the tensor has no memory for its shape. NULL if its size
/// is 0.
void* OH_AI_TensorGetMutableData(const OH_AI_TensorHandle tensor);

/// This and the size are 0 while a dimension is not known.
int64_t OH_AI_TensorGetElementNum(const OH_AI_TensorHandle tensor);
size_t OH_AI_TensorGetDataSize(const OH_AI_TensorHandle tensor);

/// OH_AI_TensorSetData with a size, which gives PARAM_INVALID if the tensor has
/// another.
OH_AI_Status OH_AI_TensorSetUserData(OH_AI_TensorHandle tensor, void* data,
                                     size_t data_size);

/// All tensors have the same allocator, and it is the only one that they take.
OH_AI_AllocatorHandle OH_AI_TensorGetAllocator(OH_AI_TensorHandle tensor);
OH_AI_Status OH_AI_TensorSetAllocator(OH_AI_TensorHandle tensor,
                                      OH_AI_AllocatorHandle allocator);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

// NOLINTEND

#endif  // MINDSPORE_TENSOR_H
