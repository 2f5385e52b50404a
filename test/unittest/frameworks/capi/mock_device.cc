#include "test/unittest/frameworks/capi/mock_device.h"

#include <utility>

#include "device/reference/reference_device.h"
#include "frameworks/runtime/devices.h"

namespace nnrt {

namespace {

class MockExecution final : public Execution {
 public:
  MockExecution(const MockDevice& device, std::unique_ptr<Execution> real)
      : device_(device), real_(std::move(real)) {}

  absl::Status Run(MockDevice::Inputs inputs, MockDevice::Outputs outputs,
                   const StopToken& stop) override {
    return device_.Run(*real_, inputs, outputs, stop);
  }

 private:
  const MockDevice& device_;
  std::unique_ptr<Execution> real_;
};

class MockModel final : public PreparedModel {
 public:
  MockModel(const MockDevice& device, Graph graph)
      : device_(device),
        real_(*reference::CreateDevice()->Prepare(std::move(graph), {})) {}

  absl::StatusOr<std::unique_ptr<Execution>> CreateExecution() const override {
    return std::make_unique<MockExecution>(device_, *real_->CreateExecution());
  }
  absl::StatusOr<std::vector<DimRange>> InputRanges() const override {
    return device_.InputRanges();
  }
  absl::StatusOr<Buffer> ExportCache() const override {
    return device_.ExportCache();
  }

 private:
  const MockDevice& device_;
  std::unique_ptr<PreparedModel> real_;
};

}  // namespace

MockDevice::MockDevice(std::string name)
    : has(reference::CreateDevice()->capabilities()), name_(std::move(name)) {
  const auto prepare = [this](Graph graph,
                              const auto&... /*rest*/) -> Prepared {
    return std::make_unique<MockModel>(*this, std::move(graph));
  };
  ON_CALL(*this, Prepare).WillByDefault(prepare);
  ON_CALL(*this, Restore).WillByDefault(prepare);
  ON_CALL(*this, QuerySupport).WillByDefault([](const Graph& graph) {
    return std::vector<absl::Status>(graph.nodes.size());
  });
  ON_CALL(*this, Allocate).WillByDefault(SharedMemory::Create);
  ON_CALL(*this, InputRanges).WillByDefault([] {
    return std::vector<DimRange>();
  });
  ON_CALL(*this, ExportCache).WillByDefault([] {
    return Buffer(nullptr, kCache, sizeof kCache);
  });
  ON_CALL(*this, Run)
      .WillByDefault([](Execution& real, Inputs inputs, Outputs outputs,
                        const StopToken& stop) {
        return real.Run(inputs, outputs, stop);
      });
}

MockDevice::~MockDevice() = default;

DeviceInfo MockDevice::info() const {
  return {name_, name_ + "_test_v2_0", OH_NN_ACCELERATOR, "a stand-in"};
}

MockDeviceTest::MockDeviceTest()
    : first_(std::make_shared<::testing::NiceMock<MockDevice>>()),
      second_(std::make_shared<::testing::NiceMock<MockDevice>>("second")),
      registry_({first_, second_}) {
  SetDevicesForTesting(&registry_);
}

MockDeviceTest::~MockDeviceTest() { SetDevicesForTesting(nullptr); }

}  // namespace nnrt
