// A driver in this process, as devices of the HAL.
#ifndef NNRT_DEVICE_HAL_DRIVER_ADAPTER_H_
#define NNRT_DEVICE_HAL_DRIVER_ADAPTER_H_

#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "device/hal/device.h"
#include "device/hal/driver/adapted_model.h"
#include "device/hal/driver/contract.h"
#include "device/hal/fork_safe_mutex.h"
#include "nnrt/driver.h"
#include "ops/inference.h"

namespace nnrt::driver {

class AdaptedDevice final : public Device {
 public:
  AdaptedDevice(const NNRT_Driver& table, Evaluator evaluate, Listing listing,
                void* handle)
      : table_(table),
        evaluate_(evaluate),
        listing_(std::move(listing)),
        handle_(handle) {}

  const Listing& listing() const { return listing_; }

  DeviceInfo info() const override { return listing_.info; }
  Capabilities capabilities() const override { return listing_.capabilities; }
  absl::StatusOr<std::vector<absl::Status>> QuerySupport(
      const Graph& graph) const override;
  Prepared Prepare(Graph graph, const CompileOptions& options) const override {
    return Restore(std::move(graph), options, {});
  }
  Prepared Restore(Graph graph, const CompileOptions& options,
                   const Buffer& cache) const override {
    return Compile(std::move(graph), options, cache);
  }
  absl::StatusOr<OfflineModel> PrepareOffline(
      const Buffer& blob, const CompileOptions& options) const override;
  absl::StatusOr<SharedMemory> Allocate(size_t bytes) const override;

  // Restore and PrepareOffline, for a caller that needs the model's Interface.
  AdaptedModel::Result Compile(Graph graph, const CompileOptions& options,
                               const Buffer& cache) const;
  AdaptedModel::Result Load(const Buffer& blob,
                            const CompileOptions& options) const;

 private:
  absl::Status Open() const;

  const NNRT_Driver table_;
  const Evaluator evaluate_;
  const Listing listing_;
  void* const handle_;
  mutable ForkSafeMutex open_mutex_{ForkSafeMutex::kLong};
  mutable bool is_open_ = false;
};

using AdaptedDevices = std::vector<std::shared_ptr<AdaptedDevice>>;

// Checks the table and lists its devices. `evaluate` folds the constants of
// the graphs that they are asked about.
absl::StatusOr<AdaptedDevices> Adapt(const NNRT_Driver* table,
                                     Evaluator evaluate);

// Adapt for the library at an absolute path, which then stays loaded.
absl::StatusOr<AdaptedDevices> LoadDriver(const std::string& path,
                                          Evaluator evaluate);

}  // namespace nnrt::driver

#endif  // NNRT_DEVICE_HAL_DRIVER_ADAPTER_H_
