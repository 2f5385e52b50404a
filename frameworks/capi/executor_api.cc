#include <vector>

#include "frameworks/capi/boundary.h"
#include "frameworks/runtime/compilation.h"
#include "frameworks/runtime/errors.h"
#include "frameworks/runtime/executor.h"
#include "neural_network_runtime/neural_network_core.h"
#include "nnrt/extensions.h"

namespace nnrt::capi {

namespace {

// The array may be NULL only for a model that has no inputs.
absl::StatusOr<Executor::Tensors> ReadTensors(const char* name,
                                              NN_Tensor* const* tensors,
                                              size_t count) {
  if (tensors == nullptr && count != 0) {
    return InvalidError("'", name, "' is NULL");
  }
  return Executor::Tensors(reinterpret_cast<SharedTensor* const*>(tensors),
                           count);
}

NN_TensorDesc* MakeDesc(const char* function, const OH_NNExecutor* executor,
                        size_t index,
                        absl::StatusOr<TensorDesc> (Executor::*describe)(size_t)
                            const) {
  return Make<NN_TensorDesc>(function, [&]() -> absl::StatusOr<NN_TensorDesc*> {
    NNRT_REQUIRE(executor);
    NNRT_ASSIGN_OR_RETURN(TensorDesc desc, (Unwrap(executor).*describe)(index));
    return New<NN_TensorDesc>(std::move(desc));
  });
}

template <typename Callback>
OH_NN_ReturnCode SetCallback(const char* function, OH_NNExecutor* executor,
                             std::atomic<Callback> Executor::Callbacks::*field,
                             Callback callback) {
  return Call(function, [&]() -> absl::Status {
    NNRT_REQUIRE(executor, callback);
    NNRT_ASSIGN_OR_RETURN(auto* callbacks, Unwrap(executor).callbacks());
    callbacks->*field = callback;
    return absl::OkStatus();
  });
}

// Tells the app how an asynchronous run ended. It does not touch the executor,
// which either callback may destroy.
struct Completion {
  void operator()(const absl::Status& status) {
    const OH_NN_ReturnCode code =
        status.ok() ? OH_NN_SUCCESS : Report("OH_NNExecutor_RunAsync", status);
    if (absl::IsUnavailable(status) && on_service_died != nullptr) {
      on_service_died(user_data);
    }
    on_run_done(user_data, code, outputs.data(),
                static_cast<int32_t>(outputs.size()));
  }

  NN_OnRunDone on_run_done;
  NN_OnServiceDied on_service_died;
  void* user_data;
  std::vector<void*> outputs;
};

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

OH_NNExecutor* OH_NNExecutor_Construct(OH_NNCompilation* compilation) {
  return Make<OH_NNExecutor>(__func__, [&]() -> absl::StatusOr<OH_NNExecutor*> {
    NNRT_REQUIRE(compilation);
    NNRT_ASSIGN_OR_RETURN(auto model, Unwrap(compilation).compiled());
    NNRT_ASSIGN_OR_RETURN(Runner runner, Runner::Create(std::move(model)));
    return New<OH_NNExecutor>(std::move(runner));
  });
}

OH_NN_ReturnCode OH_NNExecutor_GetOutputShape(OH_NNExecutor* executor,
                                              uint32_t index, int32_t** shape,
                                              uint32_t* rank) {
  return Call(__func__, [&]() -> absl::Status {
    NNRT_REQUIRE(executor, shape, rank);
    NNRT_RETURN_IF_ERROR(CheckCleared("shape", *shape));
    NNRT_ASSIGN_OR_RETURN(const absl::Span<int32_t> dims,
                          Unwrap(executor).OutputShape(index));
    if (!dims.empty()) *shape = dims.data();
    *rank = static_cast<uint32_t>(dims.size());
    return absl::OkStatus();
  });
}

void OH_NNExecutor_Destroy(OH_NNExecutor** executor) {
  DestroyIfAny(__func__, executor);
}

OH_NN_ReturnCode OH_NNExecutor_GetInputCount(const OH_NNExecutor* executor,
                                             size_t* count) {
  return Get(__func__, executor, count,
             [](const Executor& self) { return self.model().inputs().size(); });
}

OH_NN_ReturnCode OH_NNExecutor_GetOutputCount(const OH_NNExecutor* executor,
                                              size_t* count) {
  return Get(__func__, executor, count, [](const Executor& self) {
    return self.model().outputs().size();
  });
}

NN_TensorDesc* OH_NNExecutor_CreateInputTensorDesc(
    const OH_NNExecutor* executor, size_t index) {
  return MakeDesc(__func__, executor, index, &Executor::InputDesc);
}

NN_TensorDesc* OH_NNExecutor_CreateOutputTensorDesc(
    const OH_NNExecutor* executor, size_t index) {
  return MakeDesc(__func__, executor, index, &Executor::OutputDesc);
}

OH_NN_ReturnCode OH_NNExecutor_GetInputDimRange(const OH_NNExecutor* executor,
                                                size_t index, size_t** min_dims,
                                                size_t** max_dims,
                                                size_t* rank) {
  return Call(__func__, [&]() -> absl::Status {
    NNRT_REQUIRE(executor, min_dims, max_dims, rank);
    NNRT_ASSIGN_OR_RETURN(DimRange* const range,
                          Unwrap(executor).InputRange(index));
    *min_dims = range->min.data();
    *max_dims = range->max.data();
    *rank = range->min.size();
    return absl::OkStatus();
  });
}

OH_NN_ReturnCode OH_NNExecutor_SetOnRunDone(OH_NNExecutor* executor,
                                            NN_OnRunDone callback) {
  return SetCallback(__func__, executor, &Executor::Callbacks::on_run_done,
                     callback);
}

OH_NN_ReturnCode OH_NNExecutor_SetOnServiceDied(OH_NNExecutor* executor,
                                                NN_OnServiceDied callback) {
  return SetCallback(__func__, executor, &Executor::Callbacks::on_service_died,
                     callback);
}

OH_NN_ReturnCode OH_NNExecutor_RunSync(OH_NNExecutor* executor,
                                       NN_Tensor* inputs[], size_t input_count,
                                       NN_Tensor* outputs[],
                                       size_t output_count) {
  return Call(__func__, [&]() -> absl::Status {
    NNRT_REQUIRE(executor);
    NNRT_ASSIGN_OR_RETURN(const auto in,
                          ReadTensors("inputs", inputs, input_count));
    NNRT_ASSIGN_OR_RETURN(const auto out,
                          ReadTensors("outputs", outputs, output_count));
    Executor& self = Unwrap(executor);
    return self.AfterSyncRun(self.Run(in, out));
  });
}

OH_NN_ReturnCode NNRT_RunAndCreateOutputs(OH_NNExecutor* executor,
                                          NN_Tensor* inputs[],
                                          size_t input_count,
                                          NN_Tensor* outputs[],
                                          size_t output_count) {
  return Call(__func__, [&]() -> absl::Status {
    NNRT_REQUIRE(executor, outputs);
    NNRT_ASSIGN_OR_RETURN(const auto in,
                          ReadTensors("inputs", inputs, input_count));
    Executor& self = Unwrap(executor);
    NNRT_RETURN_IF_ERROR(self.model().CheckCounts(input_count, output_count));
    std::vector<std::unique_ptr<SharedTensor>> made(output_count);
    NNRT_RETURN_IF_ERROR(
        self.AfterSyncRun(self.RunAndCreate(in, absl::MakeSpan(made))));
    for (size_t i = 0; i < output_count; ++i) {
      outputs[i] = Wrap<NN_Tensor>(made[i].release());
    }
    return absl::OkStatus();
  });
}

OH_NN_ReturnCode OH_NNExecutor_RunAsync(OH_NNExecutor* executor,
                                        NN_Tensor* inputs[], size_t input_count,
                                        NN_Tensor* outputs[],
                                        size_t output_count, int32_t timeout,
                                        void* user_data) {
  return Call(__func__, [&]() -> absl::Status {
    NNRT_REQUIRE(executor, user_data);
    NNRT_ASSIGN_OR_RETURN(const auto in,
                          ReadTensors("inputs", inputs, input_count));
    NNRT_ASSIGN_OR_RETURN(const auto out,
                          ReadTensors("outputs", outputs, output_count));
    Executor& self = Unwrap(executor);
    NNRT_RETURN_IF_ERROR(self.model().CheckCounts(input_count, output_count));
    NNRT_ASSIGN_OR_RETURN(const auto* callbacks, self.callbacks());
    if (callbacks->on_run_done == nullptr) {
      return ForbiddenError(
          "no callback is set; call OH_NNExecutor_SetOnRunDone first");
    }
    return self.RunAsync(in, out, timeout,
                         Completion{callbacks->on_run_done,
                                    callbacks->on_service_died,
                                    user_data,
                                    {out.begin(), out.end()}});
  });
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace nnrt::capi
