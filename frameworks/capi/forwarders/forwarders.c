// The whole of the runtime library. It is C, where an enum argument may hold
// any value that a caller gives it.
#include "frameworks/capi/runtime_table.h"

#define NNRT_FORWARD_WITH_RESULT(result, name, params, args) \
  result OH_NN##name params { return NNRT_PrivateRuntimeTable.name args; }
NNRT_RUNTIME_FUNCTIONS_WITH_RESULT(NNRT_FORWARD_WITH_RESULT)

#define NNRT_FORWARD(result, name, params, args) \
  result OH_NN##name params { NNRT_PrivateRuntimeTable.name args; }
NNRT_RUNTIME_FUNCTIONS_WITHOUT_RESULT(NNRT_FORWARD)
