// A driver's model behind the HAL.
#ifndef NNRT_DEVICE_HAL_DRIVER_ADAPTED_MODEL_H_
#define NNRT_DEVICE_HAL_DRIVER_ADAPTED_MODEL_H_

#include <memory>
#include <utility>
#include <vector>

#include "device/hal/device.h"
#include "device/hal/driver/contract.h"
#include "nnrt/driver.h"

namespace nnrt::driver {

class AdaptedModel final : public PreparedModel {
 public:
  using Result = absl::StatusOr<std::unique_ptr<AdaptedModel>>;

  // `graph` is inferred. `cache` may have no value.
  static Result Prepare(const NNRT_Driver& table, void* device, Graph graph,
                        const CompileOptions& options, const Buffer& cache);
  static Result PrepareOffline(const NNRT_Driver& table, void* device,
                               const Buffer& blob,
                               const CompileOptions& options);

  explicit AdaptedModel(const NNRT_Driver& table) : table_(table) {}
  AdaptedModel(const AdaptedModel&) = delete;
  AdaptedModel& operator=(const AdaptedModel&) = delete;
  ~AdaptedModel() override;

  const Interface& interface() const { return interface_; }

  absl::StatusOr<std::unique_ptr<Execution>> CreateExecution() const override;
  absl::StatusOr<std::vector<DimRange>> InputRanges() const override {
    return interface_.ranges;
  }
  absl::StatusOr<Buffer> ExportCache() const override;

 private:
  absl::Status ReadRanges();

  const NNRT_Driver table_;
  void* handle_ = nullptr;
  // A handle may be null.
  bool has_handle_ = false;
  Interface interface_;
  // For `keeps_constants`.
  Graph kept_graph_;
  Buffer kept_bytes_;
};

}  // namespace nnrt::driver

#endif  // NNRT_DEVICE_HAL_DRIVER_ADAPTED_MODEL_H_
