#include "frameworks/capi/runtime_table.h"

#include "frameworks/capi/runtime_api.h"

#define NNRT_ADDRESS(result, name, params, args) nnrt::capi::name,
const NnrtRuntimeTable NNRT_PrivateRuntimeTable = {
    NNRT_RUNTIME_FUNCTIONS(NNRT_ADDRESS)};
