// What nnrt adds to the OH_NN API, in libneural_network_core.so. OpenHarmony
// has none of it.
#ifndef NNRT_EXTENSIONS_H
#define NNRT_EXTENSIONS_H

// NOLINTBEGIN: a C interface, with C's names and style.

#include <stddef.h>
#include <stdint.h>

#include "neural_network_runtime/neural_network_runtime_type.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/// Why the latest failed call on this thread failed, or "" if none has. In
/// NN_OnRunDone, why the run failed. The text lasts until the thread's next
/// failure.
const char* NNRT_GetLastError(void);

typedef enum {
  /// A call failed; the message is that of NNRT_GetLastError.
  NNRT_LOG_ERROR = 0,
  /// Something was wrong, and the call went on without it.
  NNRT_LOG_WARNING = 1,
  /// A decision, such as whether a cache was used.
  NNRT_LOG_INFO = 2,
} NNRT_LogLevel;

/// `message` is one line of UTF-8, valid until the callback returns.
typedef void (*NNRT_LogCallback)(void* user_data, NNRT_LogLevel level,
                                 const char* message);

/// Sends the messages of all threads to `callback`, one at a time; NULL turns
/// that off. Once this returns, no other thread is in the previous callback.
/// Setting NNRT_LOG in the environment also prints them to stderr.
void NNRT_SetLogCallback(NNRT_LogCallback callback, void* user_data);

/// Saves a finished model as a .nnrt file, which
/// OH_NNCompilation_ConstructWithOfflineModelFile opens for any device. An
/// existing file is replaced in one step. Gives OH_NN_OPERATION_FORBIDDEN for
/// an unfinished model, OH_NN_INVALID_PATH if the file cannot be created, and
/// OH_NN_FAILED if writing fails.
OH_NN_ReturnCode NNRT_SaveModel(const OH_NNModel* model, const char* path);

/// NNRT_SaveModel for the model of a built compilation, which may have come
/// from an ONNX file or a cache. Shapes that "input_shapes" pinned stay pinned.
OH_NN_ReturnCode NNRT_SaveCompilation(const OH_NNCompilation* compilation,
                                      const char* path);

/// Where one node runs. The texts last as long as the compilation.
typedef struct NNRT_NodePlacement {
  /// The operation's position in the app's model, or the node's in the ONNX
  /// file. The nodes that one ONNX node became share it, and its name.
  uint32_t index;
  /// Parts count from 0 and run in that order, each in one call of its device.
  uint32_t part;
  /// "" if the node has none.
  const char* name;
  /// Such as "Conv2D".
  const char* operation;
  /// As NNRT_DEVICES spells it, such as "cpu".
  const char* device;
  /// Why it does not run on the compilation's device, or "" if it does.
  const char* reason;
} NNRT_NodePlacement;

/// Says what runs where in a built compilation, which the extension config
/// "fallback" may have split. Sets `*count` to the number of nodes, and writes
/// the first `capacity` of them, part by part; `nodes` may be NULL if that is
/// 0. Nodes that compilation folded into constants, or that no output needs,
/// are left out. Gives OH_NN_OPERATION_FORBIDDEN before OH_NNCompilation_Build.
OH_NN_ReturnCode NNRT_GetPlacement(const OH_NNCompilation* compilation,
                                   NNRT_NodePlacement* nodes, size_t capacity,
                                   size_t* count);

/// OH_NNExecutor_RunSync for outputs whose sizes the app does not know. It
/// fills `outputs` with new tensors that hold the results and have their
/// shapes, or with NULL for a state. The app destroys them. A failure makes
/// none.
OH_NN_ReturnCode NNRT_RunAndCreateOutputs(OH_NNExecutor* executor,
                                          NN_Tensor* inputs[],
                                          size_t input_count,
                                          NN_Tensor* outputs[],
                                          size_t output_count);

/// Makes an input and an output one state, such as a decoder's cache: what a
/// run gives for the output, the next gets for the input. Runs then take NULL
/// for both, and one that fails leaves the state as it was. It starts as a copy
/// of `first`, which for a cache has an extent of 0. Other calls name the state
/// by its input.
OH_NN_ReturnCode NNRT_KeepState(OH_NNExecutor* executor, size_t input,
                                size_t output, const NN_Tensor* first);

/// Sets every state to its first value.
OH_NN_ReturnCode NNRT_ResetStates(OH_NNExecutor* executor);

/// Keeps only the first `length` positions of a state along `axis`.
OH_NN_ReturnCode NNRT_CutState(OH_NNExecutor* executor, size_t input,
                               size_t axis, size_t length);

/// A new tensor with the value of a state, for OH_NNTensor_Destroy to free; or
/// NULL.
NN_Tensor* NNRT_CopyState(OH_NNExecutor* executor, size_t input);

/// Sets a state to a copy of `value`.
OH_NN_ReturnCode NNRT_SetState(OH_NNExecutor* executor, size_t input,
                               const NN_Tensor* value);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

// NOLINTEND

#endif  // NNRT_EXTENSIONS_H
