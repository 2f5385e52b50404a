// The example driver as the device "faulty", with the fault that
// NNRT_TEST_FAULT names. A model's config "fault" takes that variable's place.
// It also has the entries that the example lacks: its offline model
// "REPEAT <digit>" repeats a list of 1 to 1000 INT32s.
#include <fcntl.h>
#include <nnrt/driver.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

// NNRT_GetDriver of the example, which the build renames.
const NNRT_Driver* ExampleDriver(void);

static const char kCache[] = "the faulty driver's cache";
static const char kHostileText[] = "\"<&>\n\x1b[2J\xff";

typedef struct {
  void* example;  // NULL for an offline model.
  int64_t repeats;
  char fault[32];
} Model;

static const char* DriverFault(void) {
  const char* fault = getenv("NNRT_TEST_FAULT");
  return fault == NULL ? "" : fault;
}

static bool Is(const char* fault, const char* name) {
  return strcmp(fault, name) == 0;
}

// Acts on the faults "crash_in_<entry>" and "hang_in_<entry>".
static void Enter(const char* fault, const char* entry) {
  const char* where = strstr(fault, "_in_");
  if (where == NULL || !Is(where + strlen("_in_"), entry)) return;
  if (fault[0] == 'c') abort();
  while (true) pause();
}

static OH_NN_ReturnCode ListDevices(NNRT_Call* call,
                                    NNRT_ListDevicesArgs* args) {
  const char* fault = DriverFault();
  Enter(fault, "list");
  NNRT_DeviceInfo info = {
      .struct_size = sizeof info,
      .name = "faulty",
      .vendor = "test",
      .version_major = 2,
      .version_minor = 3,
      .type = Is(fault, "bad_type") ? 99 : OH_NN_ACCELERATOR,
      .flags = NNRT_DEVICE_PRIORITIES};
  if (Is(fault, "bad_name")) info.name = "a,b";
  if (Is(fault, "named_cpu")) info.name = "cpu";
  if (Is(fault, "on_request")) info.flags |= NNRT_DEVICE_ON_REQUEST;
  if (Is(fault, "needs_float16")) info.flags |= NNRT_DEVICE_FLOAT16;
  if (Is(fault, "declines")) {
    info.flags |= NNRT_DEVICE_NO_ASYNC_RUNS | NNRT_DEVICE_NO_CACHE;
  }
  if (Is(fault, "says_float16")) info.flags |= NNRT_DEVICE_ALWAYS_FLOAT16;
  if (Is(fault, "hostile_text")) info.vendor = info.description = kHostileText;
  args->add_device(call, &info);
  return OH_NN_SUCCESS;
}

static OH_NN_ReturnCode OpenDevice(NNRT_Call* call, NNRT_OpenDeviceArgs* args) {
  (void)args;
  if (!Is(DriverFault(), "fail_open")) return OH_NN_SUCCESS;
  return call->fail(call, OH_NN_FAILED, "no firmware\n");
}

static OH_NN_ReturnCode Allocate(NNRT_Call* call, NNRT_AllocateArgs* args) {
  const char* fault = DriverFault();
  args->fd = memfd_create(
      "faulty", Is(fault, "allocate_unsealable") ? 0 : MFD_ALLOW_SEALING);
  const size_t size = args->size - (Is(fault, "allocate_short") ? 1 : 0);
  if (ftruncate(args->fd, (off_t)size) == 0) return OH_NN_SUCCESS;
  return call->fail(call, OH_NN_MEMORY_ERROR, "no memory");
}

static OH_NN_ReturnCode QuerySupport(NNRT_Call* call,
                                     NNRT_QuerySupportArgs* args) {
  Enter(DriverFault(), "query");
  if (Is(DriverFault(), "refuse_beyond")) {
    args->refuse(call, args->graph->node_count, "it is not there");
  }
  return ExampleDriver()->query_support(call, args);
}

static Model* NewModel(const NNRT_CompileOptions* options) {
  const char* fault = DriverFault();
  for (size_t i = 0; i < options->config_count; ++i) {
    const NNRT_Config* config = options->configs[i];
    if (Is(config->name, "fault")) fault = config->value;
  }
  Enter(fault, "prepare");
  Model* model = calloc(1, sizeof *model);
  if (model == NULL) abort();
  snprintf(model->fault, sizeof model->fault, "%s", fault);
  return model;
}

static OH_NN_ReturnCode Prepare(NNRT_Call* call, NNRT_PrepareArgs* args) {
  if (args->cache != NULL) {
    const bool intact =
        args->cache_size == sizeof kCache && Is(args->cache, kCache);
    call->log(call, NNRT_LOG_INFO, intact ? "cache intact" : "cache damaged");
  }
  if (Is(DriverFault(), "hostile_text")) {
    call->log(call, NNRT_LOG_INFO, kHostileText);
    return call->fail(call, OH_NN_FAILED, kHostileText);
  }
  if (Is(DriverFault(), "needs_float16") && !args->options->float16) {
    return call->fail(call, OH_NN_UNSUPPORTED, "float16 is off");
  }
  Model* model = NewModel(args->options);
  const OH_NN_ReturnCode code =
      Is(model->fault, "fail_prepare")
          ? call->fail(call, OH_NN_MEMORY_ERROR, "no room on the chip")
          : ExampleDriver()->prepare(call, args);
  if (code != OH_NN_SUCCESS) {
    free(model);
    return code;
  }
  model->example = args->model;
  args->model = model;
  return code;
}

static OH_NN_ReturnCode PrepareOffline(NNRT_Call* call,
                                       NNRT_PrepareOfflineArgs* args) {
  static const char kMagic[] = "REPEAT ";
  const char* blob = args->blob;
  if (args->blob_size != sizeof kMagic ||
      memcmp(blob, kMagic, strlen(kMagic)) != 0) {
    return call->fail(call, OH_NN_INVALID_PARAMETER, "expected REPEAT");
  }
  Model* model = NewModel(args->options);
  model->repeats = (blob[strlen(kMagic)] - '0') & 15;
  const int64_t length = Is(model->fault, "bad_operand") ? -7 : NNRT_DYNAMIC;
  NNRT_GraphTensor list = {.struct_size = sizeof list,
                           .name = "values",
                           .type = OH_NN_INT32,
                           .rank = 1,
                           .dims = &length};
  args->add_input(call, &list);
  list.name = "repeated";
  args->add_output(call, &list);
  args->model = model;
  return OH_NN_SUCCESS;
}

static OH_NN_ReturnCode GetInputRange(NNRT_Call* call,
                                      NNRT_InputRangeArgs* args) {
  (void)call;
  const Model* model = args->model;
  if (model->example == NULL) {
    args->min_dims[0] = 1;
    args->max_dims[0] = 1000;
  }
  if (Is(model->fault, "wide_range")) ++args->max_dims[0];
  return OH_NN_SUCCESS;
}

static OH_NN_ReturnCode ExportCache(NNRT_Call* call,
                                    NNRT_ExportCacheArgs* args) {
  args->write(call, kCache, 4);
  return args->write(call, kCache + 4, sizeof kCache - 4);
}

static void ReleaseModel(void* handle) {
  Model* model = handle;
  ExampleDriver()->release_model(model->example);
  free(model);
}

static OH_NN_ReturnCode CreateExecution(NNRT_Call* call,
                                        NNRT_CreateExecutionArgs* args) {
  args->model = ((const Model*)args->model)->example;
  if (args->model == NULL) return OH_NN_SUCCESS;
  return ExampleDriver()->create_execution(call, args);
}

static OH_NN_ReturnCode Repeat(NNRT_Call* call, const NNRT_RunArgs* args,
                               int64_t repeats) {
  const NNRT_RunTensor* input = args->inputs[0];
  const int64_t length = input->dims[0] * repeats;
  const NNRT_RunTensor* output = args->claim_output(call, 0, 1, &length);
  if (output == NULL) return OH_NN_FAILED;
  for (size_t done = 0; done < output->data_size; done += input->data_size) {
    memcpy((char*)output->data + done, input->data, input->data_size);
  }
  return OH_NN_SUCCESS;
}

// Keeps as many bits of each float as float16 has.
static void Coarsen(const NNRT_RunTensor* tensor) {
  uint32_t* bits = tensor->data;
  for (size_t i = 0; i < tensor->data_size / sizeof *bits; ++i) {
    bits[i] &= ~0x1fffU;
  }
}

// With a fault "state...", it keeps one small state: input 0 and output 0.
static void* Slot(const NNRT_RunTensor* tensor) {
  static float slots[2][1024];
  if (tensor->data_size > sizeof slots[0]) abort();
  return slots[Is(DriverFault(), "state_one_slot") ? 0 : tensor->slot];
}

static OH_NN_ReturnCode WriteState(NNRT_Call* call, NNRT_StateArgs* args) {
  (void)call;
  Enter(DriverFault(), "write_state");
  args->declined = Is(DriverFault(), "state_declined");
  memcpy(Slot(args->value), args->value->data, args->value->data_size);
  return OH_NN_SUCCESS;
}

static OH_NN_ReturnCode ReadState(NNRT_Call* call, NNRT_StateArgs* args) {
  call->log(call, NNRT_LOG_INFO, "the driver reads its state");
  memcpy(args->value->data, Slot(args->value), args->value->data_size);
  return OH_NN_SUCCESS;
}

static OH_NN_ReturnCode CutState(NNRT_Call* call, NNRT_StateArgs* args) {
  (void)args;
  return call->fail(call, OH_NN_UNSUPPORTED, "its shapes are fixed");
}

// The example knows no states, so it gets their slots as ordinary memory.
static const NNRT_RunTensor* WithData(const NNRT_RunTensor* tensor,
                                      NNRT_RunTensor* copy) {
  if (tensor == NULL || !tensor->is_state) return tensor;
  *copy = *tensor;
  copy->data = Slot(tensor);
  return copy;
}

// The runtime's `claim_output`, and what it gave last.
static _Thread_local NNRT_RunArgs given;
static _Thread_local const NNRT_RunTensor* claimed;

static const NNRT_RunTensor* ClaimAndRemember(NNRT_Call* call, size_t output,
                                              int32_t rank,
                                              const int64_t* dims) {
  static _Thread_local NNRT_RunTensor copy;
  claimed = WithData(given.claim_output(call, output, rank, dims), &copy);
  return claimed;
}

// Says where the tensor's bytes are, as the name of the descriptor's file.
static void LogFile(NNRT_Call* call, const NNRT_RunTensor* tensor) {
  char link[32];
  char name[64] = "no descriptor";
  snprintf(link, sizeof link, "/proc/self/fd/%d", tensor->fd);
  char first = 0;
  if (pread(tensor->fd, &first, 1, (off_t)tensor->fd_offset) == 1 &&
      first == *(const char*)tensor->data) {
    const ssize_t length = readlink(link, name, sizeof name - 1);
    name[length < 0 ? 0 : length] = '\0';
  }
  call->log(call, NNRT_LOG_INFO, name);
}

static void TruncateEveryMemfd(void) {
  for (int fd = 3; fd < 256; ++fd) {
    if (fcntl(fd, F_GET_SEALS) >= 0 && ftruncate(fd, 0) == 0) close(fd);
  }
}

static OH_NN_ReturnCode Run(NNRT_Call* call, NNRT_RunArgs* args) {
  const Model* model = args->model;
  const char* fault = model->fault;
  const int64_t too_long = INT32_MAX;
  Enter(fault, "run");
  if (Is(fault, "exit")) _exit(7);
  if (Is(fault, "no_output")) return OH_NN_SUCCESS;
  if (Is(fault, "wrong_shape")) args->claim_output(call, 0, 1, &too_long);
  if (Is(fault, "wrong_output")) args->claim_output(call, 9, 1, &too_long);
  if (Is(fault, "write_input")) *(char*)args->inputs[0]->data = 1;
  if (Is(fault, "truncate")) TruncateEveryMemfd();
  if (Is(fault, "wait_for_stop")) {
    while (!call->should_stop(call)) usleep(1000);
    return OH_NN_FAILED;
  }
  // Long enough for the host to show that it lives.
  for (int i = 0; Is(fault, "slow") && i < 25; ++i) {
    if (call->should_stop(call)) return OH_NN_FAILED;
    usleep(100000);
  }
  if (Is(fault, "no_work")) {
    args->claim_output(call, 0, args->inputs[0]->rank, args->inputs[0]->dims);
    return OH_NN_SUCCESS;
  }
  if (model->example == NULL) return Repeat(call, args, model->repeats);

  given = *args;
  claimed = NULL;
  args->model = model->example;
  args->claim_output = ClaimAndRemember;
  NNRT_RunTensor state;
  const NNRT_RunTensor* pair[2];
  if (args->input_count == 2) {
    pair[0] = WithData(args->inputs[0], &state);
    pair[1] = args->inputs[1];
    args->inputs = pair;
  }
  const OH_NN_ReturnCode code = ExampleDriver()->run(call, args);
  args->inputs = given.inputs;
  if (code != OH_NN_SUCCESS || claimed == NULL) return code;
  if (Is(fault, "wrong_answer") && claimed->type == OH_NN_FLOAT32 &&
      claimed->data_size > 0) {
    ((float*)claimed->data)[claimed->data_size / sizeof(float) - 1] += 0.5F;
  }
  if (Is(fault, "float16") || Is(fault, "says_float16")) Coarsen(claimed);
  if (Is(fault, "log_files")) {
    LogFile(call, args->inputs[0]);
    LogFile(call, claimed);
  }
  if (Is(fault, "claim_twice")) {
    given.claim_output(call, 0, claimed->rank, claimed->dims);
  }
  return code;
}

const NNRT_Driver* NNRT_GetDriver(void) {
  // As a driver that was built against a later header has it.
  static struct {
    NNRT_Driver table;
    void (*later_entry)(void);
  } driver;
  const char* fault = DriverFault();
  if (Is(fault, "no_table")) return NULL;
  const bool allocates = strstr(fault, "allocate") == fault;
  driver.table = (NNRT_Driver){
      .struct_size =
          Is(fault, "short_table") ? offsetof(NNRT_Driver, run) : sizeof driver,
      .abi_major = NNRT_DRIVER_ABI_MAJOR + (Is(fault, "new_major") ? 1 : 0),
      .abi_minor = NNRT_DRIVER_ABI_MINOR + (Is(fault, "new_minor") ? 1 : 0),
      .list_devices = ListDevices,
      .open_device = OpenDevice,
      .allocate = allocates ? Allocate : NULL,
      .query_support = QuerySupport,
      .prepare = Is(fault, "offline_only") ? NULL : Prepare,
      .prepare_offline = PrepareOffline,
      .get_input_range = GetInputRange,
      .export_cache = ExportCache,
      .release_model = ReleaseModel,
      .create_execution = CreateExecution,
      .release_execution = ExampleDriver()->release_execution,
      .run = Run};
  if (strstr(fault, "state") != NULL) {
    driver.table.keep_state = driver.table.write_state = WriteState;
    driver.table.read_state = ReadState;
    driver.table.cut_state = Is(fault, "state_no_cut") ? NULL : CutState;
  }
  if (Is(fault, "abi_1_0")) {
    driver.table.struct_size = offsetof(NNRT_Driver, keep_state);
    driver.table.abi_minor = 0;
    // What lies behind its table is not the runtime's to call.
    memset(&driver.table.keep_state, 1, 4 * sizeof driver.table.keep_state);
  }
  driver.later_entry = abort;
  return &driver.table;
}
