// MindSpore Lite's C API, in libmindspore_lite_ndk.so: models.
//
// For a handle that is NULL or destroyed, a setter does nothing, a getter gives
// NULL, 0 or a default, and a call with a status gives NULLPTR. A Destroy call
// takes the address of the handle and stores NULL there. Statuses are named
// here without OH_AI_STATUS_LITE_.
#ifndef MINDSPORE_MODEL_H
#define MINDSPORE_MODEL_H

// NOLINTBEGIN: a C interface, with C's names and style.

#include "context.h"
#include "status.h"
#include "tensor.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef void* OH_AI_ModelHandle;
typedef void* OH_AI_TrainCfgHandle;

typedef struct OH_AI_TensorHandleArray {
  size_t handle_num;
  OH_AI_TensorHandle* handle_list;
} OH_AI_TensorHandleArray;

#define OH_AI_MAX_SHAPE_NUM 32

typedef struct OH_AI_ShapeInfo {
  size_t shape_num;
  int64_t shape[OH_AI_MAX_SHAPE_NUM];
} OH_AI_ShapeInfo;

typedef struct OH_AI_CallBackParam {
  char* node_name;
  char* node_type;
} OH_AI_CallBackParam;

/// Sees a node before or after it runs; before, its outputs have no data. The
/// arguments are for reading, and last until it returns. False logs a warning,
/// and the run goes on.
typedef bool (*OH_AI_KernelCallBack)(const OH_AI_TensorHandleArray inputs,
                                     const OH_AI_TensorHandleArray outputs,
                                     const OH_AI_CallBackParam kernel_Info);

// Inference

OH_AI_ModelHandle OH_AI_ModelCreate(void);
void OH_AI_ModelDestroy(OH_AI_ModelHandle* model);

/// Takes any format that nnrt loads, and copies the bytes. The context is the
/// model's from then on, even if they prove faulty, which gives ERROR. A
/// context with no device gives NULLPTR, another model's PARAM_INVALID, a size
/// of 0 INPUT_PARAM_INVALID, and a second build -12.
OH_AI_Status OH_AI_ModelBuild(OH_AI_ModelHandle model, const void* model_data,
                              size_t data_size, OH_AI_ModelType model_type,
                              const OH_AI_ContextHandle model_context);
OH_AI_Status OH_AI_ModelBuildFromFile(OH_AI_ModelHandle model,
                                      const char* model_path,
                                      OH_AI_ModelType model_type,
                                      const OH_AI_ContextHandle model_context);

/// Takes a shape for each input, in order, and gives the outputs theirs. Ask
/// for the tensors' data again afterwards. A negative dimension gives
/// PARAM_INVALID, and shapes that the graph cannot take ERROR; neither changes
/// anything.
OH_AI_Status OH_AI_ModelResize(OH_AI_ModelHandle model,
                               const OH_AI_TensorHandleArray inputs,
                               OH_AI_ShapeInfo* shape_infos,
                               size_t shape_info_num);

/// Sets `*outputs`, which may be uninitialised, to the model's outputs. But if
/// it lists one of the app's tensors for each output, those get the results.
/// The callbacks may be NULL. An input that has no data, does not fit, or is
/// another model's input gives INPUT_TENSOR_ERROR. A model that is in another
/// call gives ERROR.
OH_AI_Status OH_AI_ModelPredict(OH_AI_ModelHandle model,
                                const OH_AI_TensorHandleArray inputs,
                                OH_AI_TensorHandleArray* outputs,
                                const OH_AI_KernelCallBack before,
                                const OH_AI_KernelCallBack after);

/// The arrays and their tensors are the model's, and stay the same from call to
/// call. Before a build they are empty.
OH_AI_TensorHandleArray OH_AI_ModelGetInputs(const OH_AI_ModelHandle model);
OH_AI_TensorHandleArray OH_AI_ModelGetOutputs(const OH_AI_ModelHandle model);
OH_AI_TensorHandle OH_AI_ModelGetInputByTensorName(
    const OH_AI_ModelHandle model, const char* tensor_name);
OH_AI_TensorHandle OH_AI_ModelGetOutputByTensorName(
    const OH_AI_ModelHandle model, const char* tensor_name);

/// Checks that the file can be read. Its settings have no effect.
OH_AI_Status OH_AI_ModelLoadConfig(OH_AI_ModelHandle model,
                                   const char* config_path);

/// OH_AI_ModelPredict; `config` has no effect.
OH_AI_Status OH_AI_ModelPredictWithConfig(OH_AI_ModelHandle model,
                                          const OH_AI_TensorHandleArray inputs,
                                          OH_AI_TensorHandleArray* outputs,
                                          const char* config,
                                          const OH_AI_KernelCallBack before,
                                          const OH_AI_KernelCallBack after);

// Training and export are not supported: these give NOT_SUPPORT, NULL, false
// or 0.

OH_AI_TrainCfgHandle OH_AI_TrainCfgCreate(void);
void OH_AI_TrainCfgDestroy(OH_AI_TrainCfgHandle* train_cfg);
char** OH_AI_TrainCfgGetLossName(OH_AI_TrainCfgHandle train_cfg, size_t* num);
void OH_AI_TrainCfgSetLossName(OH_AI_TrainCfgHandle train_cfg,
                               const char** loss_name, size_t num);
OH_AI_OptimizationLevel OH_AI_TrainCfgGetOptimizationLevel(
    OH_AI_TrainCfgHandle train_cfg);
void OH_AI_TrainCfgSetOptimizationLevel(OH_AI_TrainCfgHandle train_cfg,
                                        OH_AI_OptimizationLevel level);
OH_AI_Status OH_AI_TrainModelBuild(OH_AI_ModelHandle model,
                                   const void* model_data, size_t data_size,
                                   OH_AI_ModelType model_type,
                                   const OH_AI_ContextHandle model_context,
                                   const OH_AI_TrainCfgHandle train_cfg);
OH_AI_Status OH_AI_TrainModelBuildFromFile(
    OH_AI_ModelHandle model, const char* model_path, OH_AI_ModelType model_type,
    const OH_AI_ContextHandle model_context,
    const OH_AI_TrainCfgHandle train_cfg);
OH_AI_Status OH_AI_RunStep(OH_AI_ModelHandle model,
                           const OH_AI_KernelCallBack before,
                           const OH_AI_KernelCallBack after);
OH_AI_Status OH_AI_ModelSetLearningRate(OH_AI_ModelHandle model,
                                        float learning_rate);
float OH_AI_ModelGetLearningRate(OH_AI_ModelHandle model);
OH_AI_TensorHandleArray OH_AI_ModelGetWeights(OH_AI_ModelHandle model);
OH_AI_Status OH_AI_ModelUpdateWeights(
    OH_AI_ModelHandle model, const OH_AI_TensorHandleArray new_weights);
bool OH_AI_ModelGetTrainMode(OH_AI_ModelHandle model);
OH_AI_Status OH_AI_ModelSetTrainMode(OH_AI_ModelHandle model, bool train);
OH_AI_Status OH_AI_ModelSetupVirtualBatch(OH_AI_ModelHandle model,
                                          int virtual_batch_multiplier,
                                          float lr, float momentum);
OH_AI_Status OH_AI_ExportModel(OH_AI_ModelHandle model,
                               OH_AI_ModelType model_type,
                               const char* model_file,
                               OH_AI_QuantizationType quantization_type,
                               bool export_inference_only,
                               char** output_tensor_name, size_t num);
OH_AI_Status OH_AI_ExportModelBuffer(OH_AI_ModelHandle model,
                                     OH_AI_ModelType model_type,
                                     void* model_data, size_t* data_size,
                                     OH_AI_QuantizationType quantization_type,
                                     bool export_inference_only,
                                     char** output_tensor_name, size_t num);
OH_AI_Status OH_AI_ExportWeightsCollaborateWithMicro(
    OH_AI_ModelHandle model, OH_AI_ModelType model_type,
    const char* weight_file, bool is_inference, bool enable_fp16,
    char** changeable_weights_name, size_t num);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

// NOLINTEND

#endif  // MINDSPORE_MODEL_H
