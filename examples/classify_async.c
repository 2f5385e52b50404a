// Loads an ONNX or .nnrt classifier, queues one asynchronous run for each input
// file, and prints the classes as the results arrive:
//
//   classify_async MODEL INPUT...
//
// The model takes one float32 tensor and gives one of scores. Its dynamic
// dimensions, such as the batch, are set to 1. An input file holds the tensor's
// bytes and nothing else, as NumPy's `tofile` writes them.
#include <errno.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "neural_network_runtime/neural_network_core.h"
#include "nnrt/extensions.h"

#define CHECK(call) \
  if ((call) != OH_NN_SUCCESS) Fail(#call, NNRT_GetLastError())

enum { kFirstDevice = 0, kMaxRank = 16, kTimeoutMs = 60000 };

_Noreturn static void Fail(const char* subject, const char* cause) {
  fprintf(stderr, "%s: %s\n", subject, cause);
  exit(EXIT_FAILURE);
}

// A run has tensors of its own, which are left alone until its callback.
typedef struct {
  const char* path;
  NN_Tensor* input;
  NN_Tensor* scores;
  OH_NN_ReturnCode code;
  sem_t done;
} Run;

static OH_NNExecutor* Load(const char* path) {
  OH_NNCompilation* compilation =
      OH_NNCompilation_ConstructWithOfflineModelFile(path);
  CHECK(OH_NNCompilation_SetDevice(compilation, kFirstDevice));
  CHECK(OH_NNCompilation_Build(compilation));
  OH_NNExecutor* executor = OH_NNExecutor_Construct(compilation);
  if (executor == NULL) Fail(path, NNRT_GetLastError());
  OH_NNCompilation_Destroy(&compilation);
  return executor;
}

// Destroys `desc`.
static NN_Tensor* CreateTensor(NN_TensorDesc* desc) {
  OH_NN_DataType type = OH_NN_UNKNOWN;
  CHECK(OH_NNTensorDesc_GetDataType(desc, &type));
  if (type != OH_NN_FLOAT32) Fail("model", "its tensors must be float32");

  int32_t* declared = NULL;
  size_t rank = 0;
  CHECK(OH_NNTensorDesc_GetShape(desc, &declared, &rank));
  int32_t shape[kMaxRank];
  for (size_t i = 0; i < rank; ++i) {
    shape[i] = declared[i] < 0 ? 1 : declared[i];
  }
  CHECK(OH_NNTensorDesc_SetShape(desc, shape, rank));

  NN_Tensor* tensor = OH_NNTensor_Create(kFirstDevice, desc);
  if (tensor == NULL) Fail("OH_NNTensor_Create", NNRT_GetLastError());
  CHECK(OH_NNTensorDesc_Destroy(&desc));
  return tensor;
}

static void Fill(NN_Tensor* tensor, const char* path) {
  size_t size = 0;
  CHECK(OH_NNTensor_GetSize(tensor, &size));
  FILE* file = fopen(path, "rb");
  if (file == NULL) Fail(path, strerror(errno));
  if (fread(OH_NNTensor_GetDataBuffer(tensor), 1, size, file) != size ||
      fgetc(file) != EOF) {
    fprintf(stderr, "%s: the model takes exactly %zu bytes\n", path, size);
    exit(EXIT_FAILURE);
  }
  fclose(file);
}

// Called on the executor's thread, in the order of the runs.
static void OnRunDone(void* user_data, OH_NN_ReturnCode code, void* outputs[],
                      int32_t output_count) {
  (void)output_count;
  Run* run = user_data;
  run->code = code;
  if (code == OH_NN_SUCCESS) {
    const float* scores = OH_NNTensor_GetDataBuffer(outputs[0]);
    size_t count = 0;
    CHECK(OH_NNTensorDesc_GetElementCount(OH_NNTensor_GetTensorDesc(outputs[0]),
                                          &count));
    size_t best = 0;
    for (size_t i = 1; i < count; ++i) {
      if (scores[i] > scores[best]) best = i;
    }
    printf("%s: class %zu, score %g\n", run->path, best, scores[best]);
  } else {
    fprintf(stderr, "%s: %s\n", run->path, NNRT_GetLastError());
  }
  sem_post(&run->done);
}

int main(int argc, char** argv) {
  if (argc < 3) Fail("usage", "classify_async MODEL INPUT...");
  OH_NNExecutor* executor = Load(argv[1]);
  CHECK(OH_NNExecutor_SetOnRunDone(executor, OnRunDone));

  const int count = argc - 2;
  Run* runs = calloc(count, sizeof(Run));
  if (runs == NULL) Fail("calloc", strerror(errno));
  for (int i = 0; i < count; ++i) {
    Run* run = &runs[i];
    run->path = argv[2 + i];
    run->input = CreateTensor(OH_NNExecutor_CreateInputTensorDesc(executor, 0));
    run->scores =
        CreateTensor(OH_NNExecutor_CreateOutputTensorDesc(executor, 0));
    sem_init(&run->done, 0, 0);
    Fill(run->input, run->path);
  }
  for (Run* run = runs; run < runs + count; ++run) {
    CHECK(OH_NNExecutor_RunAsync(executor, &run->input, 1, &run->scores, 1,
                                 kTimeoutMs, run));
  }

  // This thread is free for other work until it waits.
  bool succeeded = true;
  for (Run* run = runs; run < runs + count; ++run) {
    sem_wait(&run->done);
    succeeded = succeeded && run->code == OH_NN_SUCCESS;
    CHECK(OH_NNTensor_Destroy(&run->input));
    CHECK(OH_NNTensor_Destroy(&run->scores));
  }
  OH_NNExecutor_Destroy(&executor);
  free(runs);
  return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
