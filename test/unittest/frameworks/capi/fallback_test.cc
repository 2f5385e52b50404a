// The fallback against devices that misbehave. test/random_graphs checks its
// results.
#include <algorithm>
#include <chrono>
#include <future>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "device/hal/shared_memory.h"
#include "test/unittest/frameworks/capi/mock_device.h"

namespace nnrt::app {

namespace {

using ::testing::AtMost;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Return;

class FallbackTest : public MockDeviceTest {
 protected:
  // Each node doubles its input.
  static Compilation Doublings(uint32_t nodes) {
    const Model model = ModelWithTensors(std::vector<Ints>(nodes + 1, {-1}));
    for (uint32_t i = 0; i < nodes; ++i) {
      EXPECT_OK(AddOperation(model, OH_NN_OPS_ADD, {i, i}, {i + 1}));
    }
    Finish(model, {0}, {nodes});
    Compilation compilation(OH_NNCompilation_Construct(model));
    EXPECT_OK(AddConfig(compilation, "fallback", "cpu"));
    return compilation;
  }

  static std::vector<NNRT_NodePlacement> PlacementOf(
      const Compilation& compilation) {
    std::vector<NNRT_NodePlacement> nodes(200);
    size_t count = 0;
    EXPECT_OK(
        NNRT_GetPlacement(compilation, nodes.data(), nodes.size(), &count));
    nodes.resize(count);
    return nodes;
  }

  static std::vector<std::string> PartsOf(const Compilation& compilation) {
    std::vector<std::string> parts;
    for (const NNRT_NodePlacement& node : PlacementOf(compilation)) {
      parts.push_back(absl::StrCat(node.part, " ", node.device));
    }
    return parts;
  }

  void Refuse(int32_t index) {
    ON_CALL(device(), QuerySupport).WillByDefault([index](const Graph& graph) {
      std::vector<absl::Status> support(graph.nodes.size());
      for (size_t i = 0; i < support.size(); ++i) {
        if (graph.nodes[i].index == index) support[i] = UnsupportedError("no");
      }
      return support;
    });
  }

  void FailToCompile(const absl::Status& failure, bool (*fails)(const Graph&)) {
    ON_CALL(device(), Prepare)
        .WillByDefault(
            [=, this](Graph graph,
                      const CompileOptions& options) -> Device::Prepared {
              if (fails(graph)) return failure;
              return second_device().Prepare(std::move(graph), options);
            });
  }
};

TEST_F(FallbackTest, OnlyTheNodeThatFailsToCompileMoves) {
  FailToCompile(InvalidError("compiler bug"), [](const Graph& graph) {
    return std::any_of(graph.nodes.begin(), graph.nodes.end(),
                       [](const Node& node) { return node.index == 3; });
  });
  const Compilation compilation = Doublings(6);
  EXPECT_THAT(Apply(MakeExecutor(compilation), {1, -2}), ElementsAre(64, -128));
  EXPECT_THAT(PartsOf(compilation), ElementsAre("0 mock", "0 mock", "0 mock",
                                                "1 cpu", "2 mock", "2 mock"));
  EXPECT_THAT(PlacementOf(compilation)[3].reason, HasSubstr("compiler bug"));
}

TEST_F(FallbackTest, APartThatIsTooLargeIsCut) {
  FailToCompile(absl::ResourceExhaustedError("no room on the chip"),
                [](const Graph& graph) { return graph.nodes.size() > 2; });
  const Compilation compilation = Doublings(4);
  EXPECT_THAT(Apply(MakeExecutor(compilation), {1}), ElementsAre(16));
  EXPECT_THAT(PartsOf(compilation),
              ElementsAre("0 mock", "0 mock", "1 mock", "1 mock"));
}

TEST_F(FallbackTest, ADeviceThatCompilesNothingIsNotAskedForEveryNode) {
  EXPECT_CALL(device(), Prepare).Times(AtMost(270)).WillRepeatedly([] {
    return InvalidError("no");
  });
  const Compilation compilation = Doublings(190);
  EXPECT_THAT(Apply(MakeExecutor(compilation), {0}), ElementsAre(0));
  EXPECT_EQ(PartsOf(compilation), std::vector<std::string>(190, "0 cpu"));
}

TEST_F(FallbackTest, ADriverThatDiesOrHangsFailsTheBuild) {
  EXPECT_CALL(device(), Prepare)
      .WillOnce(Return(WithReturnCode(absl::UnavailableError("died"),
                                      OH_NN_UNAVAILABLE_DEVICE)))
      .WillOnce(Return(absl::DeadlineExceededError("hangs")));
  EXPECT_EQ(OH_NNCompilation_Build(Doublings(3)), OH_NN_UNAVAILABLE_DEVICE);
  EXPECT_EQ(OH_NNCompilation_Build(Doublings(3)), OH_NN_TIMEOUT);
}

TEST_F(FallbackTest, TensorsBetweenPartsLieInSharedMemoryOnceTheirSizeIsKnown) {
  Refuse(1);
  const Executor executor = MakeExecutor(Doublings(3));
  const Floats ones(1000, 1);
  EXPECT_EQ(Apply(executor, ones), Floats(1000, 8));
  EXPECT_CALL(device(), Run)
      .Times(2)
      .WillRepeatedly([](Execution& real, MockDevice::Inputs inputs,
                         MockDevice::Outputs outputs, const StopToken& stop) {
        absl::Status status = real.Run(inputs, outputs, stop);
        for (const TensorView& view : {inputs[0], outputs[0].view()}) {
          EXPECT_TRUE(SharedMemory::Find(view.data, view.bytes()).has_value());
        }
        return status;
      });
  EXPECT_EQ(Apply(executor, ones), Floats(1000, 8));
}

TEST_F(FallbackTest, TheDevicesRangesBindTheModelsInputs) {
  Refuse(1);
  ON_CALL(device(), InputRanges)
      .WillByDefault(Return(std::vector<DimRange>{{{1}, {2}}}));
  const Executor executor = MakeExecutor(Doublings(2));
  EXPECT_INVALID(RunSync(executor, {MakeTensor({3})}, {MakeTensor({3})}));
  EXPECT_ERROR_TEXT("the device takes 1 to 2 on axis 0");
}

TEST_F(FallbackTest, AResultOfTheWrongTypeDoesNotReachTheNextPart) {
  Refuse(1);
  EXPECT_CALL(device(), Run)
      .WillOnce([](Execution&, MockDevice::Inputs, MockDevice::Outputs outputs,
                   const StopToken&) {
        return outputs[0].Claim({DataType::kInt8, {2}});
      });
  EXPECT_EQ(
      RunSync(MakeExecutor(Doublings(2)), {MakeTensor({2})}, {MakeTensor({2})}),
      OH_NN_UNAVAILABLE_DEVICE);
  EXPECT_ERROR_TEXT("found INT8 [2]");
}

TEST_F(FallbackTest, NoPartStartsAfterTheTimeout) {
  Refuse(1);
  EXPECT_CALL(device(), Run)
      .Times(AtMost(1))
      .WillOnce([](Execution& real, MockDevice::Inputs inputs,
                   MockDevice::Outputs outputs, const StopToken& stop) {
        while (!stop.stopped()) {
          std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
        return real.Run(inputs, outputs, {});
      });
  std::promise<OH_NN_ReturnCode> result;
  std::future<OH_NN_ReturnCode> done = result.get_future();
  const Tensor x = MakeTensor({2});
  const Tensor y = MakeTensor({2});
  const Executor executor = MakeExecutor(Doublings(3));
  EXPECT_OK(OH_NNExecutor_SetOnRunDone(
      executor, [](void* promise, OH_NN_ReturnCode code, void**, int32_t) {
        static_cast<std::promise<OH_NN_ReturnCode>*>(promise)->set_value(code);
      }));
  NN_Tensor* input = x;
  NN_Tensor* output = y;
  ASSERT_EQ(
      OH_NNExecutor_RunAsync(executor, &input, 1, &output, 1, 20, &result),
      OH_NN_SUCCESS);
  EXPECT_EQ(done.get(), OH_NN_TIMEOUT);
}

TEST_F(FallbackTest, PlacementNeedsABuildAndItsPointers) {
  const Compilation compilation = Doublings(1);
  size_t count = 0;
  EXPECT_FORBIDDEN(NNRT_GetPlacement(compilation, nullptr, 0, &count));
  EXPECT_OK(OH_NNCompilation_Build(compilation));
  EXPECT_INVALID(NNRT_GetPlacement(nullptr, nullptr, 0, &count));
  EXPECT_INVALID(NNRT_GetPlacement(compilation, nullptr, 1, &count));
  EXPECT_INVALID(NNRT_GetPlacement(compilation, nullptr, 0, nullptr));
}

}  // namespace

}  // namespace nnrt::app
