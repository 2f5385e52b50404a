// Version 1.0 of the driver ABI, as drivers that are already built rely on it.
// A later version adds lines here, and changes none.
#include <nnrt/driver.h>
#include <stddef.h>

// The offsets are those of 64-bit systems. A type is no expression, and cannot
// be put in parentheses.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define PIN(offset, field, ...)                                        \
  _Static_assert(                                                      \
      (sizeof(void*) != 8 || offsetof(STRUCT, field) == (offset)) &&   \
          _Generic(((STRUCT*)0)->field, __VA_ARGS__ : 1, default : 0), \
      #field " has changed")
// NOLINTEND(bugprone-macro-parentheses)

#define STRUCT NNRT_GraphTensor
PIN(0, struct_size, size_t);
PIN(8, name, const char*);
PIN(16, type, int32_t);
PIN(20, format, int32_t);
PIN(24, rank, int32_t);
PIN(32, dims, const int64_t*);
PIN(40, data, const void*);
PIN(48, data_size, size_t);
PIN(56, quantization_count, size_t);
PIN(64, scales, const double*);
PIN(72, zero_points, const int32_t*);
#undef STRUCT

#define STRUCT NNRT_Attribute
PIN(0, struct_size, size_t);
PIN(8, name, const char*);
PIN(16, count, size_t);
PIN(24, ints, const int64_t*);
PIN(32, floats, const float*);
PIN(40, is_default, bool);
#undef STRUCT

#define STRUCT NNRT_Node
PIN(0, struct_size, size_t);
PIN(8, type, int32_t);
PIN(16, type_name, const char*);
PIN(24, is_standard, bool);
PIN(28, index, int32_t);
PIN(32, name, const char*);
PIN(40, input_count, size_t);
PIN(48, inputs, const int32_t*);
PIN(56, output_count, size_t);
PIN(64, outputs, const int32_t*);
PIN(72, channel_axes, const int32_t*);
PIN(80, attribute_count, size_t);
PIN(88, attributes, const NNRT_Attribute* const*);
PIN(96, subgraph_count, size_t);
PIN(104, subgraphs, const struct NNRT_Graph* const*);
PIN(112, capture_count, size_t);
#undef STRUCT

#define STRUCT NNRT_Graph
PIN(0, struct_size, size_t);
PIN(8, tensor_count, size_t);
PIN(16, tensors, const NNRT_GraphTensor* const*);
PIN(24, node_count, size_t);
PIN(32, nodes, const NNRT_Node* const*);
PIN(40, input_count, size_t);
PIN(48, inputs, const int32_t*);
PIN(56, output_count, size_t);
PIN(64, outputs, const int32_t*);
#undef STRUCT

#define STRUCT NNRT_Call
PIN(0, struct_size, size_t);
PIN(8, fail, OH_NN_ReturnCode (*)(NNRT_Call*, OH_NN_ReturnCode, const char*));
PIN(16, log, void (*)(NNRT_Call*, int32_t, const char*));
PIN(24, should_stop, bool (*)(NNRT_Call*));
#undef STRUCT

#define STRUCT NNRT_DeviceInfo
PIN(0, struct_size, size_t);
PIN(8, name, const char*);
PIN(16, vendor, const char*);
PIN(24, version_major, uint32_t);
PIN(28, version_minor, uint32_t);
PIN(32, description, const char*);
PIN(40, type, int32_t);
PIN(44, flags, uint32_t);
PIN(48, handle, void*);
#undef STRUCT

#define STRUCT NNRT_ListDevicesArgs
PIN(0, struct_size, size_t);
PIN(8, add_device, void (*)(NNRT_Call*, const NNRT_DeviceInfo*));
#undef STRUCT

#define STRUCT NNRT_OpenDeviceArgs
PIN(0, struct_size, size_t);
PIN(8, device, void*);
#undef STRUCT

#define STRUCT NNRT_AllocateArgs
PIN(0, struct_size, size_t);
PIN(8, device, void*);
PIN(16, size, size_t);
PIN(24, fd, int32_t);
#undef STRUCT

#define STRUCT NNRT_QuerySupportArgs
PIN(0, struct_size, size_t);
PIN(8, device, void*);
PIN(16, graph, const NNRT_Graph*);
PIN(24, refuse, void (*)(NNRT_Call*, size_t, const char*));
#undef STRUCT

#define STRUCT NNRT_Config
PIN(0, struct_size, size_t);
PIN(8, name, const char*);
PIN(16, value, const char*);
PIN(24, value_size, size_t);
#undef STRUCT

#define STRUCT NNRT_CompileOptions
PIN(0, struct_size, size_t);
PIN(8, float16, bool);
PIN(12, performance_mode, int32_t);
PIN(16, priority, int32_t);
PIN(24, config_count, size_t);
PIN(32, configs, const NNRT_Config* const*);
#undef STRUCT

#define STRUCT NNRT_PrepareArgs
PIN(0, struct_size, size_t);
PIN(8, device, void*);
PIN(16, graph, const NNRT_Graph*);
PIN(24, options, const NNRT_CompileOptions*);
PIN(32, cache, const void*);
PIN(40, cache_size, size_t);
PIN(48, model, void*);
PIN(56, keeps_constants, bool);
#undef STRUCT

#define STRUCT NNRT_PrepareOfflineArgs
PIN(0, struct_size, size_t);
PIN(8, device, void*);
PIN(16, blob, const void*);
PIN(24, blob_size, size_t);
PIN(32, options, const NNRT_CompileOptions*);
PIN(40, add_input, void (*)(NNRT_Call*, const NNRT_GraphTensor*));
PIN(48, add_output, void (*)(NNRT_Call*, const NNRT_GraphTensor*));
PIN(56, model, void*);
PIN(64, keeps_constants, bool);
#undef STRUCT

#define STRUCT NNRT_InputRangeArgs
PIN(0, struct_size, size_t);
PIN(8, model, void*);
PIN(16, input, size_t);
PIN(24, rank, size_t);
PIN(32, min_dims, int64_t*);
PIN(40, max_dims, int64_t*);
#undef STRUCT

#define STRUCT NNRT_ExportCacheArgs
PIN(0, struct_size, size_t);
PIN(8, model, void*);
PIN(16, write, OH_NN_ReturnCode (*)(NNRT_Call*, const void*, size_t));
#undef STRUCT

#define STRUCT NNRT_CreateExecutionArgs
PIN(0, struct_size, size_t);
PIN(8, model, void*);
PIN(16, execution, void*);
#undef STRUCT

#define STRUCT NNRT_RunTensor
PIN(0, struct_size, size_t);
PIN(8, type, int32_t);
PIN(12, rank, int32_t);
PIN(16, dims, const int64_t*);
PIN(24, data, void*);
PIN(32, data_size, size_t);
PIN(40, fd, int32_t);
PIN(48, fd_offset, uint64_t);
PIN(56, is_state, bool);
PIN(57, slot, uint8_t);
#undef STRUCT

#define STRUCT NNRT_RunArgs
PIN(0, struct_size, size_t);
PIN(8, model, void*);
PIN(16, execution, void*);
PIN(24, input_count, size_t);
PIN(32, inputs, const NNRT_RunTensor* const*);
PIN(40, output_count, size_t);
PIN(48, claim_output,
    const NNRT_RunTensor* (*)(NNRT_Call*, size_t, int32_t, const int64_t*));
#undef STRUCT

#define STRUCT NNRT_StateArgs
PIN(0, struct_size, size_t);
PIN(8, model, void*);
PIN(16, execution, void*);
PIN(24, input, size_t);
PIN(32, output, size_t);
PIN(40, value, const NNRT_RunTensor*);
PIN(48, axis, int32_t);
PIN(52, declined, bool);
#undef STRUCT

#define STRUCT NNRT_Driver
PIN(0, struct_size, size_t);
PIN(8, abi_major, uint32_t);
PIN(12, abi_minor, uint32_t);
PIN(16, list_devices, OH_NN_ReturnCode (*)(NNRT_Call*, NNRT_ListDevicesArgs*));
PIN(24, open_device, OH_NN_ReturnCode (*)(NNRT_Call*, NNRT_OpenDeviceArgs*));
PIN(32, allocate, OH_NN_ReturnCode (*)(NNRT_Call*, NNRT_AllocateArgs*));
PIN(40, query_support,
    OH_NN_ReturnCode (*)(NNRT_Call*, NNRT_QuerySupportArgs*));
PIN(48, prepare, OH_NN_ReturnCode (*)(NNRT_Call*, NNRT_PrepareArgs*));
PIN(56, prepare_offline,
    OH_NN_ReturnCode (*)(NNRT_Call*, NNRT_PrepareOfflineArgs*));
PIN(64, get_input_range,
    OH_NN_ReturnCode (*)(NNRT_Call*, NNRT_InputRangeArgs*));
PIN(72, export_cache, OH_NN_ReturnCode (*)(NNRT_Call*, NNRT_ExportCacheArgs*));
PIN(80, release_model, void (*)(void*));
PIN(88, create_execution,
    OH_NN_ReturnCode (*)(NNRT_Call*, NNRT_CreateExecutionArgs*));
PIN(96, release_execution, void (*)(void*));
PIN(104, run, OH_NN_ReturnCode (*)(NNRT_Call*, NNRT_RunArgs*));
PIN(112, keep_state, OH_NN_ReturnCode (*)(NNRT_Call*, NNRT_StateArgs*));
PIN(120, write_state, OH_NN_ReturnCode (*)(NNRT_Call*, NNRT_StateArgs*));
PIN(128, read_state, OH_NN_ReturnCode (*)(NNRT_Call*, NNRT_StateArgs*));
PIN(136, cut_state, OH_NN_ReturnCode (*)(NNRT_Call*, NNRT_StateArgs*));
#undef STRUCT

int main(void) {
  const int values[][2] = {{NNRT_DRIVER_ABI_MAJOR, 1},
                           {NNRT_DYNAMIC, -1},
                           {NNRT_NO_TENSOR, -1},
                           {NNRT_DEVICE_FLOAT16, 1},
                           {NNRT_DEVICE_PERFORMANCE_MODES, 2},
                           {NNRT_DEVICE_PRIORITIES, 4},
                           {NNRT_DEVICE_ON_REQUEST, 8},
                           {NNRT_DEVICE_ALWAYS_FLOAT16, 16},
                           {NNRT_DEVICE_NO_ASYNC_RUNS, 32},
                           {NNRT_DEVICE_NO_CACHE, 64}};
  for (size_t i = 0; i < sizeof values / sizeof *values; ++i) {
    if (values[i][0] != values[i][1]) return (int)i + 1;
  }
  return 0;
}
