// The interface between nnrt and a vendor's driver: a shared library that
// exports NNRT_GetDriver and links nothing of nnrt. The same library runs in
// nnrt-driver-host or inside the app. docs/drivers.md walks through one.
//
// Rules that hold throughout:
// - Each struct opens with its size as its author compiled it, and later
//   versions only add fields at its end. Lists of structs are therefore lists
//   of pointers. Fields that a driver's struct lacks count as zero.
// - What one side passes is valid until that call returns, and the other side
//   copies what it keeps. The handles and `keeps_constants` are the exceptions.
// - Text ends with a NUL, and the runtime's is never NULL.
// - Entries may be called from many threads at once, but an execution is used
//   by one at a time. No exception may leave an entry.
#ifndef NNRT_DRIVER_H
#define NNRT_DRIVER_H

// NOLINTBEGIN: a C interface, with C's names and style.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "neural_network_runtime/neural_network_runtime_type.h"
#include "nnrt/extensions.h"

#ifdef __cplusplus
extern "C" {
#endif

#define NNRT_DRIVER_ABI_MAJOR 1
#define NNRT_DRIVER_ABI_MINOR 1

/// A dimension, or a rank, that is known only at run time.
#define NNRT_DYNAMIC (-1)
/// Stands in for an optional input that is left out.
#define NNRT_NO_TENSOR (-1)

// The graph

/// Elements are dense and row-major. Images are NHWC.
typedef struct NNRT_GraphTensor {
  size_t struct_size;
  /// May be empty, and need not be unique.
  const char* name;
  /// An OH_NN_DataType.
  int32_t type;
  /// The OH_NN_Format that the app declared. It orders a few operators' axes.
  int32_t format;
  /// From 0, a scalar, to 16; or NNRT_DYNAMIC.
  int32_t rank;
  /// Each is 0 or more, or NNRT_DYNAMIC.
  const int64_t* dims;
  /// A constant's elements, aligned to their size. NULL for other tensors.
  const void* data;
  size_t data_size;
  /// real = (q - zero_point) * scale, for INT8 and UINT8 only. There is no
  /// entry, one for the tensor, or one per channel: see `channel_axes`.
  size_t quantization_count;
  const double* scales;
  const int32_t* zero_points;
} NNRT_GraphTensor;

/// A parameter of an operator, by its name in docs/operators.md.
typedef struct NNRT_Attribute {
  size_t struct_size;
  const char* name;
  /// 1 for a scalar, 0 for an optional one that is unset, or a list's length.
  size_t count;
  /// Booleans, enumerators and integers are in `ints`, and reals in `floats`.
  /// The other is NULL, and both are if `count` is 0.
  const int64_t* ints;
  const float* floats;
  /// A later release may add attributes, whose defaults keep today's meaning.
  /// Refuse a node that has one that you do not know, unless this is set.
  bool is_default;
} NNRT_Attribute;

struct NNRT_Graph;

typedef struct NNRT_Node {
  size_t struct_size;
  /// An OH_NN_OperationType or, from 1000 on, an extension operator.
  int32_t type;
  /// As in docs/operators.md: "Conv2D". Names and numbers never change.
  const char* type_name;
  /// Whether OH_NNModel_AddOperation could have made the node: it is no
  /// extension operator, and every extension attribute has its default.
  bool is_standard;
  /// The position and the name that the user knows the node by.
  int32_t index;
  const char* name;
  /// Positions in the graph's `tensors`. An optional input is NNRT_NO_TENSOR,
  /// or is past the end of the list.
  size_t input_count;
  const int32_t* inputs;
  size_t output_count;
  const int32_t* outputs;
  /// For each input and then each output, the axis that its per-channel
  /// quantisation follows, or -1.
  const int32_t* channel_axes;
  /// Every attribute of the operator, with the defaults filled in.
  size_t attribute_count;
  const NNRT_Attribute* const* attributes;
  /// The bodies of If and Loop. One sees nothing of the graph around it: the
  /// node's last `capture_count` inputs are the last inputs of each body.
  size_t subgraph_count;
  const struct NNRT_Graph* const* subgraphs;
  size_t capture_count;
} NNRT_Node;

/// The runtime has checked the graph, inferred its types and shapes, and
/// replaced most nodes that depend only on constants by their values. Values
/// that are fed at run time, such as indices, are the driver's to check.
typedef struct NNRT_Graph {
  size_t struct_size;
  size_t tensor_count;
  const NNRT_GraphTensor* const* tensors;
  /// Each node follows those that produce its inputs.
  size_t node_count;
  const NNRT_Node* const* nodes;
  /// Positions in `tensors`. An output may also be an input or a constant, or
  /// be listed twice.
  size_t input_count;
  const int32_t* inputs;
  size_t output_count;
  const int32_t* outputs;
} NNRT_Graph;

/// The node's attribute of that name, or NULL if its operator has none.
static inline const NNRT_Attribute* NNRT_FindAttribute(const NNRT_Node* node,
                                                       const char* name) {
  for (size_t i = 0; i < node->attribute_count; ++i) {
    if (strcmp(node->attributes[i]->name, name) == 0) {
      return node->attributes[i];
    }
  }
  return NULL;
}

// Calls

/// One call of an entry. Until the entry returns, any of the driver's threads
/// may use `should_stop`; its other functions, and those in the entry's
/// arguments, take one thread at a time.
typedef struct NNRT_Call NNRT_Call;
struct NNRT_Call {
  size_t struct_size;
  /// Records why the entry fails, for NNRT_GetLastError, and returns `code`:
  /// `return call->fail(call, OH_NN_UNSUPPORTED, "no room on the chip");`
  /// OH_NN_MEMORY_ERROR and OH_NN_TIMEOUT reach the app as they are. For other
  /// codes it gets the one that the OH_NN API fixes for its call.
  OH_NN_ReturnCode (*fail)(NNRT_Call* call, OH_NN_ReturnCode code,
                           const char* text);
  /// Sends a line to the app's log. `level` is an NNRT_LogLevel.
  void (*log)(NNRT_Call* call, int32_t level, const char* text);
  /// Cancellation: whether the run was cancelled or has timed out. Ask between
  /// pieces of work, and every few milliseconds while waiting for hardware.
  /// Once it is true, stop all use of the tensors and return any failure. An
  /// isolated driver that does not return is killed.
  bool (*should_stop)(NNRT_Call* call);
};

// Devices

/// The bits of NNRT_DeviceInfo's `flags`.
enum {
  /// The device takes these three of NNRT_CompileOptions.
  NNRT_DEVICE_FLOAT16 = 1 << 0,
  NNRT_DEVICE_PERFORMANCE_MODES = 1 << 1,
  NNRT_DEVICE_PRIORITIES = 1 << 2,
  /// It is listed only if NNRT_DEVICES or `--device` names it.
  NNRT_DEVICE_ON_REQUEST = 1 << 3,
  /// It computes FLOAT32 in FLOAT16 whatever the options say, as most NPUs do.
  /// `nnrt check` then holds it to the tolerance of FLOAT16.
  NNRT_DEVICE_ALWAYS_FLOAT16 = 1 << 4,
  /// Since 1.1. The runtime gives every device asynchronous runs and caches;
  /// these decline them, and apps then get OpenHarmony's refusals.
  NNRT_DEVICE_NO_ASYNC_RUNS = 1 << 5,
  NNRT_DEVICE_NO_CACHE = 1 << 6,
};

typedef struct NNRT_DeviceInfo {
  size_t struct_size;
  /// As NNRT_DEVICES spells it: 1 to 64 letters, digits, '-', '_' and '.'.
  const char* name;
  /// The C API calls the device "<name>_<vendor>_v<major>_<minor>". A cache is
  /// used only by a device with the same full name as the one that made it.
  const char* vendor;
  uint32_t version_major;
  uint32_t version_minor;
  /// One line for `nnrt devices`, or NULL.
  const char* description;
  /// An OH_NN_DeviceType.
  int32_t type;
  uint32_t flags;
  /// The driver's own; it comes back as `device` in the arguments below.
  void* handle;
} NNRT_DeviceInfo;

typedef struct NNRT_ListDevicesArgs {
  size_t struct_size;
  void (*add_device)(NNRT_Call* call, const NNRT_DeviceInfo* info);
} NNRT_ListDevicesArgs;

typedef struct NNRT_OpenDeviceArgs {
  size_t struct_size;
  void* device;
} NNRT_OpenDeviceArgs;

typedef struct NNRT_AllocateArgs {
  size_t struct_size;
  void* device;
  size_t size;
  /// Result: a descriptor of `size` bytes or more, which the runtime maps and
  /// later closes. It must be unable to shrink: a dma-buf, or a memfd that
  /// allows sealing. Leave it at -1 for ordinary shared memory.
  int32_t fd;
} NNRT_AllocateArgs;

// Compiling

typedef struct NNRT_QuerySupportArgs {
  size_t struct_size;
  void* device;
  const NNRT_Graph* graph;
  /// Call it for each node that the device cannot run, by its position in the
  /// graph's `nodes`. Users read the reason: "the kernel is wider than 7".
  void (*refuse)(NNRT_Call* call, size_t node, const char* reason);
} NNRT_QuerySupportArgs;

/// From OH_NNCompilation_AddExtensionConfig.
typedef struct NNRT_Config {
  size_t struct_size;
  const char* name;
  /// Any bytes. A NUL follows them, which `value_size` does not count.
  const char* value;
  size_t value_size;
} NNRT_Config;

typedef struct NNRT_CompileOptions {
  size_t struct_size;
  /// Whether FLOAT32 may be computed in FLOAT16.
  bool float16;
  /// An OH_NN_PerformanceMode and an OH_NN_Priority.
  int32_t performance_mode;
  int32_t priority;
  /// Ignore those that you do not know.
  size_t config_count;
  const NNRT_Config* const* configs;
} NNRT_CompileOptions;

typedef struct NNRT_PrepareArgs {
  size_t struct_size;
  void* device;
  /// The driver refused none of its nodes.
  const NNRT_Graph* graph;
  const NNRT_CompileOptions* options;
  /// NULL, or what `export_cache` wrote for this graph and these options,
  /// perhaps on another machine. It is aligned to 64 bytes. If it is of no use,
  /// ignore it or fail; the runtime then calls again without it.
  const void* cache;
  size_t cache_size;
  /// Result: the driver's handle of the compiled model.
  void* model;
  /// Result: set it to keep the constants' `data` and the `cache` valid until
  /// `release_model`, in place of copying them.
  bool keeps_constants;
} NNRT_PrepareArgs;

typedef struct NNRT_PrepareOfflineArgs {
  size_t struct_size;
  void* device;
  /// A file or buffer that is no model that nnrt reads. It may be anything, and
  /// is aligned to 64 bytes.
  const void* blob;
  size_t blob_size;
  const NNRT_CompileOptions* options;
  /// Call these for the model's inputs and outputs, in order. `data` is unused.
  void (*add_input)(NNRT_Call* call, const NNRT_GraphTensor* tensor);
  void (*add_output)(NNRT_Call* call, const NNRT_GraphTensor* tensor);
  /// Result: the driver's handle of the model.
  void* model;
  /// Result: set it to keep `blob` valid until `release_model`.
  bool keeps_constants;
} NNRT_PrepareOfflineArgs;

typedef struct NNRT_InputRangeArgs {
  size_t struct_size;
  void* model;
  size_t input;
  /// Inclusive bounds on each dimension. They come filled with what the model
  /// allows, and the driver may narrow them. The runtime refuses other shapes.
  size_t rank;
  int64_t* min_dims;
  int64_t* max_dims;
} NNRT_InputRangeArgs;

typedef struct NNRT_ExportCacheArgs {
  size_t struct_size;
  void* model;
  /// Appends to the cache.
  OH_NN_ReturnCode (*write)(NNRT_Call* call, const void* data, size_t size);
} NNRT_ExportCacheArgs;

// Running

typedef struct NNRT_CreateExecutionArgs {
  size_t struct_size;
  void* model;
  /// Result: the driver's handle of one executor.
  void* execution;
} NNRT_CreateExecutionArgs;

/// An input or an output of a run. No output overlaps another tensor.
typedef struct NNRT_RunTensor {
  size_t struct_size;
  /// An OH_NN_DataType.
  int32_t type;
  int32_t rank;
  const int64_t* dims;
  /// NULL only for a state, and aligned to the element. An input's is
  /// read-only.
  void* data;
  size_t data_size;
  /// The same bytes for hardware that imports memory, or -1 if only `data` has
  /// them. The descriptor stays the runtime's.
  int32_t fd;
  uint64_t fd_offset;
  /// Since 1.1. In a run: it belongs to a state that the driver keeps, and its
  /// elements are in this slot of that state, and not in `data`.
  bool is_state;
  uint8_t slot;
} NNRT_RunTensor;

typedef struct NNRT_RunArgs {
  size_t struct_size;
  void* model;
  /// NULL if the driver has no `create_execution`.
  void* execution;
  /// Their types and shapes agree with the model's and with its ranges.
  size_t input_count;
  const NNRT_RunTensor* const* inputs;
  size_t output_count;
  /// States an output's shape, and gives the memory to fill: the app's own if
  /// that is large enough. Call it once for each output. NULL means that the
  /// shape contradicts the model or memory ran out; the run has then failed.
  const NNRT_RunTensor* (*claim_output)(NNRT_Call* call, size_t output,
                                        int32_t rank, const int64_t* dims);
} NNRT_RunArgs;

// States, since 1.1

/// A state is an output that is the next run's input, such as a decoder's
/// cache. A driver may keep it on its device. It then has two slots, 0 and 1,
/// which last as long as the execution. A run or an entry that fills one must
/// leave the other's value as it is, even if it fails; that is how an app's
/// failed call loses nothing. The slots may share memory: a cache that grows
/// appends behind the value that it reads, and a cut moves nothing.
typedef struct NNRT_StateArgs {
  size_t struct_size;
  void* model;
  void* execution;
  /// The pair. Each is in one state at most.
  size_t input;
  size_t output;
  /// The `slot` concerned, and the type and shape that it has or is to have.
  const NNRT_RunTensor* value;
  /// For `cut_state`: the one axis on which the slots' shapes may differ.
  int32_t axis;
  /// Result of `keep_state`: set it to leave this pair to the runtime.
  bool declined;
} NNRT_StateArgs;

// The driver

/// Optional entries may be NULL. A driver has `query_support` and `prepare`, or
/// `prepare_offline`, or all three.
typedef struct NNRT_Driver {
  size_t struct_size;
  /// The runtime skips a driver of another major version, or of a later minor
  /// one than its own. To serve older runtimes too, state the oldest version
  /// here, and check `struct_size` before touching a later field.
  uint32_t abi_major;
  uint32_t abi_minor;

  /// Called once in a process, before all else. Any app that lists its devices
  /// waits for it, so leave what is costly to `open_device`.
  OH_NN_ReturnCode (*list_devices)(NNRT_Call* call, NNRT_ListDevicesArgs* args);
  /// Optional. Called before a device's first use, one call at a time, until it
  /// succeeds. The device stays open, and the library loaded, until the process
  /// ends.
  OH_NN_ReturnCode (*open_device)(NNRT_Call* call, NNRT_OpenDeviceArgs* args);
  /// Optional. Memory for an app's tensor. Runs get other memory too.
  OH_NN_ReturnCode (*allocate)(NNRT_Call* call, NNRT_AllocateArgs* args);

  OH_NN_ReturnCode (*query_support)(NNRT_Call* call,
                                    NNRT_QuerySupportArgs* args);
  OH_NN_ReturnCode (*prepare)(NNRT_Call* call, NNRT_PrepareArgs* args);
  OH_NN_ReturnCode (*prepare_offline)(NNRT_Call* call,
                                      NNRT_PrepareOfflineArgs* args);
  /// Optional. Called for each input that has a rank.
  OH_NN_ReturnCode (*get_input_range)(NNRT_Call* call,
                                      NNRT_InputRangeArgs* args);
  /// Optional. Without it, the runtime's caches hold only the graph.
  OH_NN_ReturnCode (*export_cache)(NNRT_Call* call, NNRT_ExportCacheArgs* args);
  /// Called once for each model that was prepared, after its executions end.
  void (*release_model)(void* model);

  /// Optional, with `release_execution`. A model may have many executions,
  /// which run at the same time.
  OH_NN_ReturnCode (*create_execution)(NNRT_Call* call,
                                       NNRT_CreateExecutionArgs* args);
  void (*release_execution)(void* execution);
  /// Returns when the outputs are filled.
  OH_NN_ReturnCode (*run)(NNRT_Call* call, NNRT_RunArgs* args);

  /// Since 1.1. Optional, all four together and with `create_execution`.
  /// Without them the runtime keeps states, and runs see ordinary tensors.
  /// The first makes the state, and fills slot 0 from the value's `data`.
  OH_NN_ReturnCode (*keep_state)(NNRT_Call* call, NNRT_StateArgs* args);
  /// These two copy the value's `data` into the slot, and the slot into it.
  OH_NN_ReturnCode (*write_state)(NNRT_Call* call, NNRT_StateArgs* args);
  OH_NN_ReturnCode (*read_state)(NNRT_Call* call, NNRT_StateArgs* args);
  /// Fills the slot with the other one's first positions along `axis`.
  OH_NN_ReturnCode (*cut_state)(NNRT_Call* call, NNRT_StateArgs* args);
} NNRT_Driver;

/// The one function that a driver exports. The table lasts as long as the
/// process.
__attribute__((visibility("default"))) const NNRT_Driver* NNRT_GetDriver(void);

#ifdef __cplusplus
}
#endif

// NOLINTEND

#endif  // NNRT_DRIVER_H
