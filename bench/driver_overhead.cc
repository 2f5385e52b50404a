// What a run on a driver costs besides the driver's work, for tensors of 16
// bytes to 256 MiB. The driver claims its output and returns at once. The
// difference that NNRT_DRIVER_IN_PROCESS=1 makes is the price of isolation.
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "bench/check.h"
#include "neural_network_runtime/neural_network_runtime.h"

namespace {

using nnrt::bench::Check;

constexpr int kRuns = 10000;

OH_NNExecutor* MakeRelu(const NN_TensorDesc* desc) {
  uint32_t tensors[] = {0, 1};
  const OH_NN_UInt32Array no_parameters = {};
  const OH_NN_UInt32Array x = {&tensors[0], 1};
  const OH_NN_UInt32Array y = {&tensors[1], 1};
  OH_NNModel* model = OH_NNModel_Construct();
  OH_NNModel_AddTensorToModel(model, desc);
  OH_NNModel_AddTensorToModel(model, desc);
  OH_NNModel_AddOperation(model, OH_NN_OPS_RELU, &no_parameters, &x, &y);
  OH_NNModel_SpecifyInputsAndOutputs(model, &x, &y);
  Check(OH_NNModel_Finish(model));
  OH_NNCompilation* compilation = OH_NNCompilation_Construct(model);
  Check(OH_NNCompilation_Build(compilation));
  OH_NNExecutor* executor = OH_NNExecutor_Construct(compilation);
  OH_NNCompilation_Destroy(&compilation);
  OH_NNModel_Destroy(&model);
  return executor;
}

void Measure(int32_t floats) {
  NN_TensorDesc* desc = OH_NNTensorDesc_Create();
  OH_NNTensorDesc_SetDataType(desc, OH_NN_FLOAT32);
  OH_NNTensorDesc_SetShape(desc, &floats, 1);
  OH_NNExecutor* executor = MakeRelu(desc);
  NN_Tensor* x = OH_NNTensor_Create(0, desc);
  NN_Tensor* y = OH_NNTensor_Create(0, desc);
  std::vector<double> times(kRuns);
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    Check(OH_NNExecutor_RunSync(executor, &x, 1, &y, 1));
    time = std::chrono::duration<double, std::micro>(
               std::chrono::steady_clock::now() - start)
               .count();
  }
  const double first = times.front();
  std::sort(times.begin(), times.end());
  std::printf("%10zu %10.1f %10.1f %10.1f\n", floats * sizeof(float),
              times[kRuns / 2], times[kRuns * 99 / 100], first);
  OH_NNExecutor_Destroy(&executor);
  OH_NNTensor_Destroy(&x);
  OH_NNTensor_Destroy(&y);
  OH_NNTensorDesc_Destroy(&desc);
}

}  // namespace

int main() {
  setenv("NNRT_DRIVER_PATH", NNRT_TEST_DRIVERS, 1);
  setenv("NNRT_DEVICES", "faulty", 1);
  setenv("NNRT_TEST_FAULT", "no_work", 1);
  std::puts("     bytes  median us     99% us   first us");
  for (const int32_t floats : {1 << 2, 1 << 10, 1 << 18, 1 << 26}) {
    Measure(floats);
  }
}
