// Builds a two-layer network call by call, and runs it on the first device:
//
//   h = relu([a + b, a + b - 1])
//   y = h[0] - 2 * h[1]
//
// For bits, a + b is 0, 1 or 2, so h is [0, 0], [1, 0] or [2, 1], and y is
// a XOR b. The program fails if the device says otherwise.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "neural_network_runtime/neural_network_runtime.h"
#include "nnrt/extensions.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define CHECK(call) Require((call) == OH_NN_SUCCESS, #call)

enum { kFirstDevice = 0, kRows = 4 };

static void Require(bool succeeded, const char* what) {
  if (succeeded) return;
  fprintf(stderr, "%s failed: %s\n", what, NNRT_GetLastError());
  exit(EXIT_FAILURE);
}

// A model knows its tensors by the order in which they were added.
typedef struct {
  OH_NNModel* model;
  uint32_t tensor_count;
} Network;

// `data` is the value of a constant, or NULL.
static uint32_t AddTensor(Network* network, OH_NN_DataType type,
                          const int32_t* shape, size_t rank, const void* data) {
  const uint32_t index = network->tensor_count++;
  NN_TensorDesc* desc = OH_NNTensorDesc_Create();
  CHECK(OH_NNTensorDesc_SetDataType(desc, type));
  CHECK(OH_NNTensorDesc_SetShape(desc, shape, rank));
  CHECK(OH_NNModel_AddTensorToModel(network->model, desc));
  if (data != NULL) {
    size_t bytes = 0;
    CHECK(OH_NNTensorDesc_GetByteSize(desc, &bytes));
    CHECK(OH_NNModel_SetTensorData(network->model, index, data, bytes));
  }
  CHECK(OH_NNTensorDesc_Destroy(&desc));
  return index;
}

static uint32_t AddMatrix(Network* network, int32_t rows, int32_t columns,
                          const float* data) {
  const int32_t shape[] = {rows, columns};
  return AddTensor(network, OH_NN_FLOAT32, shape, COUNT(shape), data);
}

// An operator's parameter is a constant tensor that is marked with its role.
static uint32_t AddParameter(Network* network, OH_NN_TensorType role,
                             OH_NN_DataType type, const void* value) {
  const int32_t one = 1;
  const uint32_t index = AddTensor(network, type, &one, 1, value);
  CHECK(OH_NNModel_SetTensorType(network->model, index, role));
  return index;
}

// Returns activation(x * transpose(weights) + bias).
static uint32_t AddLayer(Network* network, uint32_t x, int32_t width,
                         int32_t units, const float* weights, const float* bias,
                         OH_NN_FuseType activation) {
  const bool has_bias = true;
  const int8_t fused = (int8_t)activation;
  uint32_t params[2];
  params[0] = AddParameter(network, OH_NN_FULL_CONNECTION_HAS_BIAS, OH_NN_BOOL,
                           &has_bias);
  params[1] = AddParameter(network, OH_NN_FULL_CONNECTION_ACTIVATIONTYPE,
                           OH_NN_INT8, &fused);
  uint32_t inputs[3] = {x};
  inputs[1] = AddMatrix(network, units, width, weights);
  inputs[2] = AddTensor(network, OH_NN_FLOAT32, &units, 1, bias);
  uint32_t y = AddMatrix(network, kRows, units, NULL);
  CHECK(OH_NNModel_AddOperation(network->model, OH_NN_OPS_FULL_CONNECTION,
                                &(OH_NN_UInt32Array){params, COUNT(params)},
                                &(OH_NN_UInt32Array){inputs, COUNT(inputs)},
                                &(OH_NN_UInt32Array){&y, 1}));
  return y;
}

static OH_NNModel* BuildModel(void) {
  const float hidden_weights[] = {1, 1, 1, 1};
  const float hidden_bias[] = {0, -1};
  const float output_weights[] = {1, -2};
  const float output_bias[] = {0};

  Network network = {OH_NNModel_Construct(), 0};
  uint32_t x = AddMatrix(&network, kRows, 2, NULL);
  uint32_t h = AddLayer(&network, x, 2, 2, hidden_weights, hidden_bias,
                        OH_NN_FUSED_RELU);
  uint32_t y = AddLayer(&network, h, 2, 1, output_weights, output_bias,
                        OH_NN_FUSED_NONE);
  CHECK(OH_NNModel_SpecifyInputsAndOutputs(
      network.model, &(OH_NN_UInt32Array){&x, 1}, &(OH_NN_UInt32Array){&y, 1}));
  CHECK(OH_NNModel_Finish(network.model));
  return network.model;
}

// The executor outlives the model and the compilation.
static OH_NNExecutor* CreateExecutor(void) {
  OH_NNModel* model = BuildModel();
  OH_NNCompilation* compilation = OH_NNCompilation_Construct(model);
  CHECK(OH_NNCompilation_SetDevice(compilation, kFirstDevice));
  CHECK(OH_NNCompilation_Build(compilation));
  OH_NNExecutor* executor = OH_NNExecutor_Construct(compilation);
  Require(executor != NULL, "OH_NNExecutor_Construct");
  OH_NNCompilation_Destroy(&compilation);
  OH_NNModel_Destroy(&model);
  return executor;
}

// Destroys `desc`.
static NN_Tensor* CreateTensor(NN_TensorDesc* desc) {
  NN_Tensor* tensor = OH_NNTensor_Create(kFirstDevice, desc);
  Require(tensor != NULL, "OH_NNTensor_Create");
  CHECK(OH_NNTensorDesc_Destroy(&desc));
  return tensor;
}

int main(void) {
  const float bits[kRows][2] = {{0, 0}, {0, 1}, {1, 0}, {1, 1}};
  const float expected[kRows] = {0, 1, 1, 0};

  OH_NNExecutor* executor = CreateExecutor();
  NN_Tensor* input =
      CreateTensor(OH_NNExecutor_CreateInputTensorDesc(executor, 0));
  NN_Tensor* output =
      CreateTensor(OH_NNExecutor_CreateOutputTensorDesc(executor, 0));
  memcpy(OH_NNTensor_GetDataBuffer(input), bits, sizeof(bits));
  CHECK(OH_NNExecutor_RunSync(executor, &input, 1, &output, 1));

  const float* y = OH_NNTensor_GetDataBuffer(output);
  bool right = true;
  for (int row = 0; row < kRows; ++row) {
    printf("%g XOR %g = %g\n", bits[row][0], bits[row][1], y[row]);
    right = right && y[row] == expected[row];
  }

  CHECK(OH_NNTensor_Destroy(&input));
  CHECK(OH_NNTensor_Destroy(&output));
  OH_NNExecutor_Destroy(&executor);
  return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
