// A whole driver: the device "example" runs Add, Mul and Relu on FLOAT32
// tensors of one static shape. docs/drivers.md walks through it.
#include <nnrt/driver.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

// How many elements are computed between two looks for a cancellation.
enum { kPiece = 1 << 16 };

// A node, as the "hardware" wants it. Its operands are positions of tensors.
typedef struct {
  int32_t op;
  int32_t activation;
  int32_t a, b, result;
  size_t elements;
} Instruction;

// A tensor of the graph.
typedef struct {
  const void* constant;
  int32_t rank;
  int64_t dims[16];
  // Which input feeds it and which output takes it first, or -1.
  int32_t input, output;
  // Where a node's result that is no output lies in an execution's scratch.
  size_t offset;
} Slot;

// The graph is gone once `prepare` returns, so this has all that runs need.
typedef struct {
  Slot* slots;
  size_t slot_count;
  Instruction* program;
  size_t length;
  int32_t* outputs;
  size_t scratch_elements;
} Model;

typedef struct {
  float* scratch;
  // Where each tensor is during a run.
  void** data;
} Execution;

static OH_NN_ReturnCode ListDevices(NNRT_Call* call,
                                    NNRT_ListDevicesArgs* args) {
  const NNRT_DeviceInfo info = {.struct_size = sizeof info,
                                .name = "example",
                                .vendor = "nnrt",
                                .version_major = 1,
                                .description = "Add, Mul and Relu in plain C",
                                .type = OH_NN_ACCELERATOR};
  args->add_device(call, &info);
  return OH_NN_SUCCESS;
}

// Why the device cannot run the node, or NULL if it can.
static const char* Objection(const NNRT_Graph* graph, const NNRT_Node* node) {
  if (!node->is_standard ||
      (node->type != OH_NN_OPS_ADD && node->type != OH_NN_OPS_MUL &&
       node->type != OH_NN_OPS_RELU)) {
    return "the device has only Add, Mul and Relu";
  }
  const NNRT_GraphTensor* result = graph->tensors[node->outputs[0]];
  if (result->type != OH_NN_FLOAT32) return "the device has only FLOAT32";
  for (size_t i = 0; i < node->input_count; ++i) {
    const NNRT_GraphTensor* input = graph->tensors[node->inputs[i]];
    if (input->rank == NNRT_DYNAMIC) return "a rank is dynamic";
    if (input->rank != result->rank) return "the device does not broadcast";
    for (int32_t axis = 0; axis < input->rank; ++axis) {
      if (input->dims[axis] == NNRT_DYNAMIC) return "a dimension is dynamic";
      if (input->dims[axis] != result->dims[axis]) {
        return "the device does not broadcast";
      }
    }
  }
  return NULL;
}

static OH_NN_ReturnCode QuerySupport(NNRT_Call* call,
                                     NNRT_QuerySupportArgs* args) {
  for (size_t i = 0; i < args->graph->node_count; ++i) {
    const char* objection = Objection(args->graph, args->graph->nodes[i]);
    if (objection != NULL) args->refuse(call, i, objection);
  }
  return OH_NN_SUCCESS;
}

static void ReleaseModel(void* handle) {
  Model* model = handle;
  if (model == NULL) return;
  free(model->slots);
  free(model->program);
  free(model->outputs);
  free(model);
}

static void ReadTensors(const NNRT_Graph* graph, Model* model) {
  model->slot_count = graph->tensor_count;
  for (size_t i = 0; i < graph->tensor_count; ++i) {
    const NNRT_GraphTensor* tensor = graph->tensors[i];
    Slot* slot = &model->slots[i];
    *slot = (Slot){.constant = tensor->data,
                   .rank = tensor->rank,
                   .input = -1,
                   .output = -1};
    for (int32_t axis = 0; axis < tensor->rank; ++axis) {
      slot->dims[axis] = tensor->dims[axis];
    }
  }
  for (size_t i = 0; i < graph->input_count; ++i) {
    model->slots[graph->inputs[i]].input = (int32_t)i;
  }
  for (size_t i = graph->output_count; i-- > 0;) {
    model->outputs[i] = graph->outputs[i];
    model->slots[graph->outputs[i]].output = (int32_t)i;
  }
}

static void ReadNodes(const NNRT_Graph* graph, Model* model) {
  model->length = graph->node_count;
  for (size_t i = 0; i < graph->node_count; ++i) {
    const NNRT_Node* node = graph->nodes[i];
    const NNRT_Attribute* fused = NNRT_FindAttribute(node, "activation");
    Slot* result = &model->slots[node->outputs[0]];
    size_t elements = 1;
    for (int32_t axis = 0; axis < result->rank; ++axis) {
      elements *= (size_t)result->dims[axis];
    }
    model->program[i] =
        (Instruction){.op = node->type,
                      .activation = fused != NULL ? (int32_t)fused->ints[0]
                                                  : OH_NN_FUSED_RELU,
                      .a = node->inputs[0],
                      .b = node->inputs[node->input_count - 1],
                      .result = node->outputs[0],
                      .elements = elements};
    result->offset = model->scratch_elements;
    if (result->output < 0) model->scratch_elements += elements;
  }
}

static OH_NN_ReturnCode Prepare(NNRT_Call* call, NNRT_PrepareArgs* args) {
  const NNRT_Graph* graph = args->graph;
  // The rest relies on these checks, and they are cheap to repeat.
  for (size_t i = 0; i < graph->node_count; ++i) {
    const char* objection = Objection(graph, graph->nodes[i]);
    if (objection != NULL) {
      return call->fail(call, OH_NN_UNSUPPORTED, objection);
    }
  }
  Model* model = calloc(1, sizeof *model);
  if (model != NULL) {
    // One more of each, since calloc may give NULL for none.
    model->slots = calloc(graph->tensor_count + 1, sizeof(Slot));
    model->program = calloc(graph->node_count + 1, sizeof(Instruction));
    model->outputs = calloc(graph->output_count + 1, sizeof(int32_t));
  }
  if (model == NULL || model->slots == NULL || model->program == NULL ||
      model->outputs == NULL) {
    ReleaseModel(model);
    return call->fail(call, OH_NN_MEMORY_ERROR, "no memory for the program");
  }
  ReadTensors(graph, model);
  ReadNodes(graph, model);
  args->model = model;
  args->keeps_constants = true;
  return OH_NN_SUCCESS;
}

static void ReleaseExecution(void* handle) {
  Execution* execution = handle;
  if (execution == NULL) return;
  free(execution->scratch);
  free(execution->data);
  free(execution);
}

static OH_NN_ReturnCode CreateExecution(NNRT_Call* call,
                                        NNRT_CreateExecutionArgs* args) {
  const Model* model = args->model;
  Execution* execution = calloc(1, sizeof *execution);
  if (execution != NULL) {
    execution->scratch = calloc(model->scratch_elements + 1, sizeof(float));
    execution->data = calloc(model->slot_count + 1, sizeof(void*));
  }
  if (execution == NULL || execution->scratch == NULL ||
      execution->data == NULL) {
    ReleaseExecution(execution);
    return call->fail(call, OH_NN_MEMORY_ERROR, "no memory for the tensors");
  }
  args->execution = execution;
  return OH_NN_SUCCESS;
}

// False if the run was stopped.
static bool Execute(NNRT_Call* call, const Instruction* step, void** data) {
  const float* a = data[step->a];
  const float* b = data[step->b];
  float* result = data[step->result];
  for (size_t i = 0; i < step->elements; ++i) {
    if (i % kPiece == 0 && call->should_stop(call)) return false;
    float value = a[i];
    if (step->op == OH_NN_OPS_ADD) value += b[i];
    if (step->op == OH_NN_OPS_MUL) value *= b[i];
    if (step->activation != OH_NN_FUSED_NONE && value < 0) value = 0;
    if (step->activation == OH_NN_FUSED_RELU6 && value > 6) value = 6;
    result[i] = value;
  }
  return true;
}

static const NNRT_RunTensor* Claim(NNRT_Call* call, const NNRT_RunArgs* args,
                                   size_t output) {
  const Model* model = args->model;
  const Slot* slot = &model->slots[model->outputs[output]];
  if (slot->input < 0) {
    return args->claim_output(call, output, slot->rank, slot->dims);
  }
  const NNRT_RunTensor* input = args->inputs[slot->input];
  return args->claim_output(call, output, input->rank, input->dims);
}

// Whether a node writes straight into the output. Others are copies of an
// input, a constant or an earlier output.
static bool IsComputed(const Model* model, size_t output) {
  const Slot* slot = &model->slots[model->outputs[output]];
  return slot->input < 0 && slot->constant == NULL &&
         slot->output == (int32_t)output;
}

static OH_NN_ReturnCode Run(NNRT_Call* call, NNRT_RunArgs* args) {
  const Model* model = args->model;
  const Execution* execution = args->execution;
  void** data = execution->data;
  for (size_t i = 0; i < model->slot_count; ++i) {
    const Slot* slot = &model->slots[i];
    data[i] = execution->scratch + slot->offset;
    if (slot->constant != NULL) data[i] = (void*)slot->constant;
    if (slot->input >= 0) data[i] = args->inputs[slot->input]->data;
  }
  for (size_t i = 0; i < args->output_count; ++i) {
    if (!IsComputed(model, i)) continue;
    const NNRT_RunTensor* output = Claim(call, args, i);
    if (output == NULL) return OH_NN_FAILED;
    data[model->outputs[i]] = output->data;
  }
  for (size_t i = 0; i < model->length; ++i) {
    if (!Execute(call, &model->program[i], data)) return OH_NN_FAILED;
  }
  for (size_t i = 0; i < args->output_count; ++i) {
    if (IsComputed(model, i)) continue;
    const NNRT_RunTensor* output = Claim(call, args, i);
    if (output == NULL) return OH_NN_FAILED;
    memcpy(output->data, data[model->outputs[i]], output->data_size);
  }
  return OH_NN_SUCCESS;
}

const NNRT_Driver* NNRT_GetDriver(void) {
  static const NNRT_Driver kDriver = {.struct_size = sizeof kDriver,
                                      .abi_major = NNRT_DRIVER_ABI_MAJOR,
                                      .abi_minor = NNRT_DRIVER_ABI_MINOR,
                                      .list_devices = ListDevices,
                                      .query_support = QuerySupport,
                                      .prepare = Prepare,
                                      .release_model = ReleaseModel,
                                      .create_execution = CreateExecution,
                                      .release_execution = ReleaseExecution,
                                      .run = Run};
  return &kDriver;
}
