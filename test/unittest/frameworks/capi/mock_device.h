#ifndef NNRT_TEST_UNITTEST_FRAMEWORKS_CAPI_MOCK_DEVICE_H_
#define NNRT_TEST_UNITTEST_FRAMEWORKS_CAPI_MOCK_DEVICE_H_

#include <gmock/gmock.h>

#include <memory>
#include <string>
#include <vector>

#include "device/hal/registry.h"
#include "test/unittest/frameworks/capi/app.h"

namespace nnrt {

// A device, with its prepared models and their executions. Until told
// otherwise, it has every capability and computes as the reference does.
class MockDevice : public Device {
 public:
  using Inputs = absl::Span<const TensorView>;
  using Outputs = absl::Span<OutputBuffer>;

  explicit MockDevice(std::string name = "mock");
  ~MockDevice() override;

  DeviceInfo info() const override;
  Capabilities capabilities() const override { return has; }

  MOCK_METHOD(absl::StatusOr<std::vector<absl::Status>>, QuerySupport,
              (const Graph&), (const, override));
  MOCK_METHOD(Prepared, Prepare, (Graph, const CompileOptions&),
              (const, override));
  MOCK_METHOD(Prepared, Restore, (Graph, const CompileOptions&, const Buffer&),
              (const, override));
  MOCK_METHOD(absl::StatusOr<SharedMemory>, Allocate, (size_t),
              (const, override));
  MOCK_METHOD(absl::StatusOr<std::vector<DimRange>>, InputRanges, (), (const));
  MOCK_METHOD(absl::StatusOr<Buffer>, ExportCache, (), (const));
  // The first argument is the reference's execution of the same graph.
  MOCK_METHOD(absl::Status, Run,
              (Execution&, Inputs, Outputs, const StopToken&), (const));

  // What ExportCache gives by default.
  static constexpr char kCache[] = "packed";

  Capabilities has;

 private:
  std::string name_;
};

// Lists two mock devices in place of the real ones.
class MockDeviceTest : public ::testing::Test {
 protected:
  MockDeviceTest();
  ~MockDeviceTest() override;

  MockDevice& device() { return *first_; }
  MockDevice& second_device() { return *second_; }
  size_t second_id() const { return registry_.listed_ids()[1]; }

 private:
  std::shared_ptr<MockDevice> first_;
  std::shared_ptr<MockDevice> second_;
  DeviceRegistry registry_;
};

}  // namespace nnrt

#endif  // NNRT_TEST_UNITTEST_FRAMEWORKS_CAPI_MOCK_DEVICE_H_
