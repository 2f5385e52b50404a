// What the C API itself costs, on the default device.
#include <benchmark/benchmark.h>

#include <cstdint>

#include "bench/check.h"
#include "neural_network_runtime/neural_network_runtime.h"

namespace {

using nnrt::bench::Check;

NN_TensorDesc* FourFloats() {
  const int32_t length = 4;
  NN_TensorDesc* desc = OH_NNTensorDesc_Create();
  Check(OH_NNTensorDesc_SetDataType(desc, OH_NN_FLOAT32));
  Check(OH_NNTensorDesc_SetShape(desc, &length, 1));
  return desc;
}

// Each ADD sums the model's input and the result of the one before.
OH_NNModel* ChainOfAdds(uint32_t count) {
  OH_NNModel* model = OH_NNModel_Construct();
  NN_TensorDesc* desc = FourFloats();
  uint32_t operands[] = {0, 0};
  uint32_t result = 0;
  const OH_NN_UInt32Array none = {nullptr, 0};
  const OH_NN_UInt32Array first = {operands, 1};
  const OH_NN_UInt32Array both = {operands, 2};
  const OH_NN_UInt32Array last = {&result, 1};
  Check(OH_NNModel_AddTensorToModel(model, desc));
  while (result < count) {
    operands[1] = result++;
    Check(OH_NNModel_AddTensorToModel(model, desc));
    Check(OH_NNModel_AddOperation(model, OH_NN_OPS_ADD, &none, &both, &last));
  }
  Check(OH_NNModel_SpecifyInputsAndOutputs(model, &first, &last));
  Check(OH_NNModel_Finish(model));
  Check(OH_NNTensorDesc_Destroy(&desc));
  return model;
}

// An executor of one ADD.
class Adder {
 public:
  Adder() {
    OH_NNModel* model = ChainOfAdds(1);
    OH_NNCompilation* compilation = OH_NNCompilation_Construct(model);
    Check(OH_NNCompilation_Build(compilation));
    executor_ = OH_NNExecutor_Construct(compilation);
    OH_NNCompilation_Destroy(&compilation);
    OH_NNModel_Destroy(&model);
  }
  ~Adder() { OH_NNExecutor_Destroy(&executor_); }

  void Run(NN_Tensor** input, NN_Tensor** output) {
    Check(OH_NNExecutor_RunSync(executor_, input, 1, output, 1));
  }

 private:
  OH_NNExecutor* executor_ = nullptr;
};

struct Operands {
  ~Operands() {
    Check(OH_NNTensor_Destroy(&input));
    Check(OH_NNTensor_Destroy(&output));
    Check(OH_NNTensorDesc_Destroy(&desc));
  }

  NN_TensorDesc* desc = FourFloats();
  NN_Tensor* input = OH_NNTensor_Create(0, desc);
  NN_Tensor* output = OH_NNTensor_Create(0, desc);
};

// Up to Finish, and then Destroy.
void BuildChain(benchmark::State& state) {
  for ([[maybe_unused]] auto step : state) {
    OH_NNModel* model = ChainOfAdds(state.range(0));
    OH_NNModel_Destroy(&model);
  }
}
BENCHMARK(BuildChain)->Arg(10000)->Arg(100000)->Unit(benchmark::kMillisecond);

void RunSync(benchmark::State& state) {
  Adder adder;
  Operands operands;
  for ([[maybe_unused]] auto step : state) {
    adder.Run(&operands.input, &operands.output);
  }
}
BENCHMARK(RunSync);

void CycleKeepingTensors(benchmark::State& state) {
  Operands operands;
  for ([[maybe_unused]] auto step : state) {
    Adder().Run(&operands.input, &operands.output);
  }
}
BENCHMARK(CycleKeepingTensors)->Unit(benchmark::kMicrosecond);

// Each tensor costs a file descriptor, a mapping and a page fault.
void WholeCycle(benchmark::State& state) {
  for ([[maybe_unused]] auto step : state) {
    Operands operands;
    Adder().Run(&operands.input, &operands.output);
  }
}
BENCHMARK(WholeCycle)->Unit(benchmark::kMicrosecond);

}  // namespace
