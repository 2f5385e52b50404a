// The config "fallback": the CPU runs what the app's device cannot.
#ifndef NNRT_FRAMEWORKS_RUNTIME_FALLBACK_H_
#define NNRT_FRAMEWORKS_RUNTIME_FALLBACK_H_

#include <memory>

#include "device/hal/device.h"
#include "frameworks/runtime/placement.h"

namespace nnrt {

inline constexpr char kFallbackConfig[] = "fallback";

// Lets NNRT_FALLBACK stand in for the config, where an app gives none.
void AddDefaultFallback(CompileOptions& options);

// Whether the options ask for a fallback, and `device` is not the CPU itself.
absl::StatusOr<bool> WantsFallback(const CompileOptions& options,
                                   const Device& device);

// Device::Restore for an inferred graph that the device and the CPU share;
// Prepare if `cache` has no value.
Device::Prepared PrepareWithFallback(
    const Graph& graph, const std::shared_ptr<const Device>& device,
    CompileOptions options, const Buffer& cache, Placement& placement);

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_RUNTIME_FALLBACK_H_
