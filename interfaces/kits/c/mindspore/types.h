// The settings of contexts and builds. Enums whose values pass INT_MAX are an
// extension of C11, and are marked so.
#ifndef MINDSPORE_TYPES_H
#define MINDSPORE_TYPES_H

// NOLINTBEGIN: a C interface, with C's names and style.

/// A model's format is told from its content; MINDIR stands for any.
__extension__ typedef enum OH_AI_ModelType {
  OH_AI_MODELTYPE_MINDIR = 0,
  OH_AI_MODELTYPE_INVALID = 0xFFFFFFFF,
} OH_AI_ModelType;

/// Models run on CPU and NNRT only.
typedef enum OH_AI_DeviceType {
  OH_AI_DEVICETYPE_CPU = 0,
  OH_AI_DEVICETYPE_GPU = 1,
  OH_AI_DEVICETYPE_KIRIN_NPU = 2,
  OH_AI_DEVICETYPE_NNRT = 60,
  OH_AI_DEVICETYPE_INVALID = 100,
} OH_AI_DeviceType;

typedef enum OH_AI_NNRTDeviceType {
  OH_AI_NNRTDEVICE_OTHERS = 0,
  OH_AI_NNRTDEVICE_CPU = 1,
  OH_AI_NNRTDEVICE_GPU = 2,
  OH_AI_NNRTDEVICE_ACCELERATOR = 3,
} OH_AI_NNRTDeviceType;

typedef enum OH_AI_PerformanceMode {
  OH_AI_PERFORMANCE_NONE = 0,
  OH_AI_PERFORMANCE_LOW = 1,
  OH_AI_PERFORMANCE_MEDIUM = 2,
  OH_AI_PERFORMANCE_HIGH = 3,
  OH_AI_PERFORMANCE_EXTREME = 4,
} OH_AI_PerformanceMode;

typedef enum OH_AI_Priority {
  OH_AI_PRIORITY_NONE = 0,
  OH_AI_PRIORITY_LOW = 1,
  OH_AI_PRIORITY_MEDIUM = 2,
  OH_AI_PRIORITY_HIGH = 3,
} OH_AI_Priority;

__extension__ typedef enum OH_AI_OptimizationLevel {
  OH_AI_KO0 = 0,
  OH_AI_KO2 = 2,
  OH_AI_KO3 = 3,
  OH_AI_KAUTO = 4,
  OH_AI_KOPTIMIZATIONTYPE = 0xFFFFFFFF,
} OH_AI_OptimizationLevel;

__extension__ typedef enum OH_AI_QuantizationType {
  OH_AI_NO_QUANT = 0,
  OH_AI_WEIGHT_QUANT = 1,
  OH_AI_FULL_QUANT = 2,
  OH_AI_UNKNOWN_QUANT_TYPE = 0xFFFFFFFF,
} OH_AI_QuantizationType;

typedef struct NNRTDeviceDesc NNRTDeviceDesc;

// NOLINTEND

#endif  // MINDSPORE_TYPES_H
