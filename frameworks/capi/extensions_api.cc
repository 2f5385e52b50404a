#include <algorithm>

#include "device/hal/log.h"
#include "frameworks/capi/boundary.h"
#include "frameworks/runtime/compilation.h"
#include "frameworks/runtime/errors.h"
#include "frameworks/runtime/model_file.h"
#include "nnrt/extensions.h"

namespace nnrt::capi {

namespace {

absl::Status Save(Graph graph, const char* path) {
  const absl::Status status = SaveModelFile(std::move(graph), path);
  return OrReturnCode(
      status, absl::IsNotFound(status) ? OH_NN_INVALID_PATH : OH_NN_FAILED);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

const char* NNRT_GetLastError() { return LastError(); }

void NNRT_SetLogCallback(NNRT_LogCallback callback, void* user_data) {
  SetLogCallback(callback, user_data);
}

OH_NN_ReturnCode NNRT_SaveModel(const OH_NNModel* model, const char* path) {
  return Call(__func__, [&]() -> absl::Status {
    NNRT_REQUIRE(model, path);
    NNRT_RETURN_IF_ERROR(Unwrap(model)->CheckFinished());
    return Save(Unwrap(model)->graph(), path);
  });
}

OH_NN_ReturnCode NNRT_SaveCompilation(const OH_NNCompilation* compilation,
                                      const char* path) {
  return Call(__func__, [&]() -> absl::Status {
    NNRT_REQUIRE(compilation, path);
    NNRT_RETURN_IF_ERROR(OrReturnCode(
        Unwrap(compilation).CheckSparesSource(path), OH_NN_INVALID_PATH));
    NNRT_ASSIGN_OR_RETURN(Graph graph, Unwrap(compilation).PortableGraph());
    return Save(std::move(graph), path);
  });
}

OH_NN_ReturnCode NNRT_GetPlacement(const OH_NNCompilation* compilation,
                                   NNRT_NodePlacement* nodes, size_t capacity,
                                   size_t* count) {
  return Call(__func__, [&]() -> absl::Status {
    NNRT_REQUIRE(compilation, count);
    if (capacity != 0) NNRT_REQUIRE(nodes);
    NNRT_ASSIGN_OR_RETURN(const auto model, Unwrap(compilation).compiled());
    const Placement& placement = model->placement();
    *count = placement.nodes.size();
    for (size_t i = 0; i < std::min(capacity, *count); ++i) {
      const PlacedNode& placed = placement.nodes[i];
      nodes[i] = {.index = static_cast<uint32_t>(placed.node.index),
                  .part = static_cast<uint32_t>(placed.part),
                  .name = placed.node.name.c_str(),
                  .operation = placed.node.op->name(),
                  .device = placement.devices[placed.part].c_str(),
                  .reason = placed.reason.c_str()};
    }
    return absl::OkStatus();
  });
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace nnrt::capi
