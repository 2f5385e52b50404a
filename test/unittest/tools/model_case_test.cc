#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

#include "absl/algorithm/container.h"
#include "device/reference/reference_device.h"
#include "frameworks/runtime/model_file.h"
#include "ops/registry.h"
#include "tools/nnrt/check/cases.h"
#include "tools/nnrt/check/onnx_wire.h"

namespace nnrt::cli {

namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr int kLength = 9;

// Computes one node as Abs. With `fuses`, it does so only if it need not
// deliver the node's input.
class FaultyDevice final : public Device {
 public:
  FaultyDevice(int faulty, bool fuses) : faulty_(faulty), fuses_(fuses) {}

  DeviceInfo info() const override { return {"faulty"}; }
  Capabilities capabilities() const override { return {}; }
  absl::StatusOr<std::vector<absl::Status>> QuerySupport(
      const Graph& graph) const override {
    return reference_->QuerySupport(graph);
  }
  Prepared Prepare(Graph graph, const CompileOptions& options) const override {
    for (Node& node : graph.nodes) {
      const bool exposed = absl::c_linear_search(graph.outputs, node.inputs[0]);
      if (node.index == faulty_ && !(fuses_ && exposed)) {
        node.op = CreateBuilder(OH_NN_OPS_ABS);
      }
    }
    return reference_->Prepare(std::move(graph), options);
  }

 private:
  int faulty_;
  bool fuses_;
  std::shared_ptr<Device> reference_ = reference::CreateDevice();
};

class ModelCaseTest : public ::testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    OnnxModel chain = {.opsets = {{"", 19}},
                       .inputs = {{"0", DataType::kFloat32, {64}}},
                       .outputs = {absl::StrCat(kLength)}};
    for (int i = 0; i < kLength; ++i) {
      chain.nodes.push_back({"Sin", {absl::StrCat(i)}, {absl::StrCat(i + 1)}});
    }
    const absl::StatusOr<Graph> graph = ImportModel(chain);
    ASSERT_EQ(graph.status(), absl::OkStatus());
    ASSERT_EQ(SaveModelFile(*graph, path_), absl::OkStatus());
  }
  void TearDown() override { std::remove(path_.c_str()); }

  std::string Failure(bool fuses) const {
    const RegisteredDevice device = {
        .device = std::make_shared<FaultyDevice>(GetParam(), fuses)};
    const Options options;
    Trial trial(device, options);
    return std::string(ModelCase(path_).run(trial).status().message());
  }

  static auto BlamesTheNode() {
    return HasSubstr(absl::StrCat("to stray is Sin (node ", GetParam(), ")"));
  }

 private:
  const std::string path_ =
      absl::StrCat(::testing::TempDir(), "chain", getpid(), ".nnrt");
};

TEST_P(ModelCaseTest, NamesAFaultyNode) {
  EXPECT_THAT(Failure(/*fuses=*/false),
              AllOf(BlamesTheNode(), Not(HasSubstr("fusion"))));
}

TEST_P(ModelCaseTest, NamesANodeThatIsFaultyOnlyWhenFused) {
  const std::string failure = Failure(/*fuses=*/true);
  EXPECT_THAT(failure, BlamesTheNode());
  // The first node reads the model's input, which no run exposes.
  EXPECT_EQ(failure.find("fusion") != std::string::npos, GetParam() > 0);
}

INSTANTIATE_TEST_SUITE_P(EachPosition, ModelCaseTest,
                         ::testing::Range(0, kLength));

}  // namespace

}  // namespace nnrt::cli
