// Training and export, which an inference runtime refuses.
#include "frameworks/capi/lite/handles.h"
#include "mindspore/model.h"

namespace nnrt::capi::ai {

namespace {

// Records the refusal. A function with no status gives its type's zero.
template <typename Result = OH_AI_Status>
Result Unsupported(const char* function) {
  [[maybe_unused]] const OH_AI_Status status = Call(function, [] {
    return Refuse(OH_AI_STATUS_LITE_NOT_SUPPORT,
                  "nnrt neither trains models nor exports them");
  });
  if constexpr (std::is_same_v<Result, OH_AI_Status>) {
    return status;
  } else {
    return Result();
  }
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

OH_AI_TrainCfgHandle OH_AI_TrainCfgCreate() {
  return Unsupported<OH_AI_TrainCfgHandle>(__func__);
}

void OH_AI_TrainCfgDestroy(OH_AI_TrainCfgHandle* train_cfg) {
  if (train_cfg != nullptr) *train_cfg = nullptr;
}

char** OH_AI_TrainCfgGetLossName(OH_AI_TrainCfgHandle /*train_cfg*/,
                                 size_t* num) {
  if (num != nullptr) *num = 0;
  return Unsupported<char**>(__func__);
}

void OH_AI_TrainCfgSetLossName(OH_AI_TrainCfgHandle /*train_cfg*/,
                               const char** /*loss_name*/, size_t /*num*/) {
  Unsupported<void>(__func__);
}

OH_AI_OptimizationLevel OH_AI_TrainCfgGetOptimizationLevel(
    OH_AI_TrainCfgHandle /*train_cfg*/) {
  return Unsupported<OH_AI_OptimizationLevel>(__func__);
}

void OH_AI_TrainCfgSetOptimizationLevel(OH_AI_TrainCfgHandle /*train_cfg*/,
                                        OH_AI_OptimizationLevel /*level*/) {
  Unsupported<void>(__func__);
}

OH_AI_Status OH_AI_TrainModelBuild(OH_AI_ModelHandle /*model*/,
                                   const void* /*model_data*/,
                                   size_t /*data_size*/,
                                   OH_AI_ModelType /*model_type*/,
                                   OH_AI_ContextHandle /*model_context*/,
                                   OH_AI_TrainCfgHandle /*train_cfg*/) {
  return Unsupported(__func__);
}

OH_AI_Status OH_AI_TrainModelBuildFromFile(
    OH_AI_ModelHandle /*model*/, const char* /*model_path*/,
    OH_AI_ModelType /*model_type*/, OH_AI_ContextHandle /*model_context*/,
    OH_AI_TrainCfgHandle /*train_cfg*/) {
  return Unsupported(__func__);
}

OH_AI_Status OH_AI_RunStep(OH_AI_ModelHandle /*model*/,
                           OH_AI_KernelCallBack /*before*/,
                           OH_AI_KernelCallBack /*after*/) {
  return Unsupported(__func__);
}

OH_AI_Status OH_AI_ModelSetLearningRate(OH_AI_ModelHandle /*model*/,
                                        float /*learning_rate*/) {
  return Unsupported(__func__);
}

float OH_AI_ModelGetLearningRate(OH_AI_ModelHandle /*model*/) {
  return Unsupported<float>(__func__);
}

OH_AI_TensorHandleArray OH_AI_ModelGetWeights(OH_AI_ModelHandle /*model*/) {
  return Unsupported<OH_AI_TensorHandleArray>(__func__);
}

OH_AI_Status OH_AI_ModelUpdateWeights(OH_AI_ModelHandle /*model*/,
                                      OH_AI_TensorHandleArray /*new_weights*/) {
  return Unsupported(__func__);
}

bool OH_AI_ModelGetTrainMode(OH_AI_ModelHandle /*model*/) {
  return Unsupported<bool>(__func__);
}

OH_AI_Status OH_AI_ModelSetTrainMode(OH_AI_ModelHandle /*model*/,
                                     bool /*train*/) {
  return Unsupported(__func__);
}

OH_AI_Status OH_AI_ModelSetupVirtualBatch(OH_AI_ModelHandle /*model*/,
                                          int /*virtual_batch_multiplier*/,
                                          float /*lr*/, float /*momentum*/) {
  return Unsupported(__func__);
}

OH_AI_Status OH_AI_ExportModel(OH_AI_ModelHandle /*model*/,
                               OH_AI_ModelType /*model_type*/,
                               const char* /*model_file*/,
                               OH_AI_QuantizationType /*quantization_type*/,
                               bool /*export_inference_only*/,
                               char** /*output_tensor_name*/, size_t /*num*/) {
  return Unsupported(__func__);
}

OH_AI_Status OH_AI_ExportModelBuffer(
    OH_AI_ModelHandle /*model*/, OH_AI_ModelType /*model_type*/,
    void* /*model_data*/, size_t* /*data_size*/,
    OH_AI_QuantizationType /*quantization_type*/,
    bool /*export_inference_only*/, char** /*output_tensor_name*/,
    size_t /*num*/) {
  return Unsupported(__func__);
}

OH_AI_Status OH_AI_ExportWeightsCollaborateWithMicro(
    OH_AI_ModelHandle /*model*/, OH_AI_ModelType /*model_type*/,
    const char* /*weight_file*/, bool /*is_inference*/, bool /*enable_fp16*/,
    char** /*changeable_weights_name*/, size_t /*num*/) {
  return Unsupported(__func__);
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace nnrt::capi::ai
