// Asynchronous runs, and what real apps do on each real device.
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <future>
#include <thread>

#include "frameworks/runtime/devices.h"
#include "test/unittest/frameworks/capi/mock_device.h"

namespace nnrt::app {

namespace {

using ::testing::DoDefault;
using ::testing::ElementsAre;
using ::testing::Return;

// One asynchronous run, which is its own user data.
struct AsyncRun {
  static void OnDone(void* user_data, OH_NN_ReturnCode code, void* outputs[],
                     int32_t count) {
    auto& run = *static_cast<AsyncRun*>(user_data);
    EXPECT_THAT(std::vector(outputs, outputs + count), ElementsAre(run.tensor));
    run.error = NNRT_GetLastError();
    run.then();
    run.code.set_value(code);
  }

  OH_NN_ReturnCode Start(OH_NNExecutor* executor, int32_t timeout = 0) {
    std::vector<NN_Tensor*> tensors = {tensor};
    return OH_NNExecutor_RunAsync(executor, tensors.data(), 1, tensors.data(),
                                  1, timeout, this);
  }
  OH_NN_ReturnCode Wait() { return result.get(); }
  bool done() const {
    return result.wait_for(std::chrono::seconds(0)) ==
           std::future_status::ready;
  }

  NN_Tensor* tensor;  // Both the input and the output.
  std::function<void()> then = [] {};
  std::string error;
  std::promise<OH_NN_ReturnCode> code;
  std::shared_future<OH_NN_ReturnCode> result = code.get_future();
};

class AsyncTest : public MockDeviceTest {
 protected:
  AsyncTest() {
    EXPECT_OK(OH_NNExecutor_SetOnRunDone(executor_, AsyncRun::OnDone));
  }

  // A run that only its stop token can end.
  auto Endless() {
    return [this](auto&, auto, auto, const StopToken& stop) {
      started_.set_value();
      while (!stop.stopped()) std::this_thread::yield();
      return stop.Check();
    };
  }

  const Tensor tensor_ = MakeTensor({2}, {1, 2});
  AsyncRun first_{tensor_};
  AsyncRun second_{tensor_};
  std::promise<void> started_;
  Executor executor_ = MakeExecutor(PlusModel(1, {-1}));
};

TEST_F(AsyncTest, NeedsTheCapabilityAndACallback) {
  const Executor silent = MakeExecutor(PlusModel(1));
  EXPECT_FORBIDDEN(first_.Start(silent, 60));
  device().has.async_runs = false;
  EXPECT_FORBIDDEN(OH_NNExecutor_SetOnRunDone(silent, AsyncRun::OnDone));
  EXPECT_FORBIDDEN(OH_NNExecutor_SetOnServiceDied(silent, [](void*) {}));
  EXPECT_FORBIDDEN(first_.Start(silent, 60));
  NN_Tensor* tensor = tensor_;
  EXPECT_INVALID(
      OH_NNExecutor_RunAsync(silent, &tensor, 0, &tensor, 1, 60, this));
  EXPECT_INVALID(
      OH_NNExecutor_RunAsync(silent, &tensor, 1, &tensor, 201, 60, this));
}

TEST_F(AsyncTest, RunsInOrderOnAnotherThread) {
  first_.then = [&, caller = std::this_thread::get_id()] {
    EXPECT_NE(std::this_thread::get_id(), caller);
    EXPECT_THAT(ValuesOf(tensor_), ElementsAre(2, 3));
    EXPECT_THAT(Apply(executor_, {7}), ElementsAre(8));
  };
  EXPECT_OK(first_.Start(executor_, -1));
  EXPECT_OK(second_.Start(executor_, 1000000));
  EXPECT_OK(second_.Wait());
  EXPECT_OK(first_.Wait());
  EXPECT_THAT(ValuesOf(tensor_), ElementsAre(3, 4));
  EXPECT_THAT(OutputShape(executor_), ElementsAre(2));
}

TEST_F(AsyncTest, TimeoutStopsTheRunAndTheExecutorGoesOn) {
  EXPECT_CALL(device(), Run).Times(::testing::AtMost(1)).WillOnce(Endless());
  EXPECT_OK(first_.Start(executor_, 20));
  EXPECT_EQ(first_.Wait(), OH_NN_TIMEOUT);
  EXPECT_EQ(first_.error, "OH_NNExecutor_RunAsync: the run timed out");
  EXPECT_THAT(OutputShape(executor_), ElementsAre(-1));
  EXPECT_CALL(device(), Run).WillOnce(DoDefault());
  EXPECT_OK(second_.Start(executor_));
  EXPECT_OK(second_.Wait());
}

TEST_F(AsyncTest, DestroyCancelsAndWaitsForTheCallbacks) {
  EXPECT_CALL(device(), Run).WillOnce(Endless());
  AsyncRun third{tensor_};
  second_.then = [&, executor = executor_.get()] {
    EXPECT_FORBIDDEN(third.Start(executor));
  };
  EXPECT_OK(first_.Start(executor_));
  EXPECT_OK(second_.Start(executor_));
  started_.get_future().wait();
  executor_.Destroy();
  ASSERT_TRUE(first_.done() && second_.done());
  EXPECT_EQ(first_.Wait(), OH_NN_FAILED);
  EXPECT_EQ(second_.Wait(), OH_NN_FAILED);
}

TEST_F(AsyncTest, CallbackMayStartARunAndDestroyTheExecutor) {
  first_.then = [&] {
    EXPECT_OK(second_.Start(executor_));
    executor_.Destroy();
    EXPECT_TRUE(second_.done());
  };
  EXPECT_OK(first_.Start(executor_));
  EXPECT_OK(first_.Wait());
  EXPECT_EQ(second_.Wait(), OH_NN_FAILED);
}

TEST_F(AsyncTest, DeadServiceIsReportedBeforeTheResult) {
  EXPECT_CALL(device(), Run)
      .WillOnce(Return(InvalidError("bad index")))
      .WillOnce(Return(absl::UnavailableError("the driver died")));
  EXPECT_OK(OH_NNExecutor_SetOnServiceDied(executor_, [](void* user_data) {
    auto& run = *static_cast<AsyncRun*>(user_data);
    run.then = [&run] { run.error = "died"; };
  }));
  for (AsyncRun* run : {&first_, &second_}) {
    EXPECT_OK(run->Start(executor_));
    EXPECT_EQ(run->Wait(), OH_NN_UNAVAILABLE_DEVICE);
    EXPECT_EQ(run->error == "died", run == &second_);
  }
}

TEST_F(AsyncTest, ForkedChildDestroysAnExecutorWhoseThreadItLacks) {
  EXPECT_OK(first_.Start(executor_));
  EXPECT_OK(first_.Wait());
  const pid_t child = fork();
  if (child == 0) {
    executor_.Destroy();
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

// The parameter is a device's id.
class ClientTest : public ::testing::TestWithParam<size_t> {
 protected:
  Compilation Compile(const OH_NNModel* model) const {
    Compilation compilation(OH_NNCompilation_Construct(model));
    EXPECT_OK(OH_NNCompilation_SetDevice(compilation, GetParam()));
    return compilation;
  }

  void BuildRunAndDestroy(float addend) const {
    EXPECT_THAT(Apply(MakeExecutor(Compile(PlusModel(addend))), {0, 1}),
                ElementsAre(addend, addend + 1));
  }
};

INSTANTIATE_TEST_SUITE_P(
    , ClientTest, ::testing::ValuesIn(Devices().listed_ids()),
    [](const auto& info) {
      return Devices().listed()[info.index].info.short_name;
    });

TEST_P(ClientTest, DestroysObjectsInAnyOrder) {
  std::string order = "cdm";
  do {
    Model model = PlusModel(1);
    Compilation compilation = Compile(model);
    Executor executor = MakeExecutor(compilation);
    Desc desc(OH_NNExecutor_CreateInputTensorDesc(executor, 0));
    const Tensor tensor(OH_NNTensor_Create(GetParam(), desc));
    for (const char object : order) {
      if (object == 'c') compilation.Destroy();
      if (object == 'd') desc.Destroy();
      if (object == 'm') model.Destroy();
      EXPECT_OK(RunSync(executor, {tensor}, {tensor}));
    }
    executor.Destroy();
    EXPECT_THAT(ValuesOf(tensor), ElementsAre(3, 3));
  } while (std::next_permutation(order.begin(), order.end()));
}

TEST_P(ClientTest, PassesOneTensorAsInputAndOutput) {
  const Model model = ModelWithTensors({{2, 2}, {2, 2}});
  EXPECT_OK(AddOperation(model, OH_NN_OPS_MATMUL, {0, 0}, {1}));
  Finish(model, {0}, {1});
  const Tensor tensor = MakeTensor({2, 2}, {1, 2, 3, 4});
  EXPECT_OK(RunSync(MakeExecutor(Compile(model)), {tensor}, {tensor}));
  EXPECT_THAT(ValuesOf(tensor), ElementsAre(7, 10, 15, 22));
}

TEST_P(ClientTest, FeedsAConstantAndReadsAnOutputInALaterNode) {
  const Model model = ModelWithTensors({{2}, {2}, {2}});
  const float ignored[] = {100, 100};
  EXPECT_OK(OH_NNModel_SetTensorData(model, 0, ignored, sizeof ignored));
  EXPECT_OK(AddOperation(model, OH_NN_OPS_RELU, {1}, {2}));
  EXPECT_OK(AddOperation(model, OH_NN_OPS_ADD, {0, 0}, {1}));
  Finish(model, {0}, {1, 2});
  const Tensor sum = MakeTensor({2});
  const Tensor rectified = MakeTensor({2});
  EXPECT_OK(RunSync(MakeExecutor(Compile(model)), {MakeTensor({2}, {-1, 2})},
                    {sum, rectified}));
  EXPECT_THAT(ValuesOf(sum), ElementsAre(-2, 4));
  EXPECT_THAT(ValuesOf(rectified), ElementsAre(0, 4));
}

TEST_P(ClientTest, RunsAllInFloat16) {
  const Model model(OH_NNModel_Construct());
  const Desc desc = MakeDesc({1}, OH_NN_FLOAT16);
  for (int i = 0; i < 2; ++i) {
    EXPECT_OK(OH_NNModel_AddTensorToModel(model, desc));
  }
  EXPECT_OK(AddOperation(model, OH_NN_OPS_MUL, {0, 0}, {1}));
  Finish(model, {0}, {1});
  const Compilation compilation = Compile(model);
  EXPECT_OK(OH_NNCompilation_EnableFloat16(compilation, true));
  const Tensor tensor(OH_NNTensor_Create(GetParam(), desc));
  auto& bits = *static_cast<uint16_t*>(OH_NNTensor_GetDataBuffer(tensor));
  bits = 0x3e00;  // 1.5
  EXPECT_OK(RunSync(MakeExecutor(compilation), {tensor}, {tensor}));
  EXPECT_EQ(bits, 0x4080);  // 2.25
}

TEST_P(ClientTest, KeepsDozensOfGraphsAlive) {
  std::vector<Executor> executors;
  executors.reserve(60);
  for (int i = 0; i < 60; ++i) {
    executors.push_back(
        MakeExecutor(Compile(PlusModel(static_cast<float>(i)))));
  }
  for (int i = 0; i < 60; ++i) {
    EXPECT_THAT(Apply(executors[i], {0, 1}), ElementsAre(i, i + 1));
  }
}

TEST_P(ClientTest, WorksOnSeveralThreads) {
  const Compilation compilation = Compile(PlusModel(1, {-1}));
  const Executor shared = MakeExecutor(compilation);
  const auto work = [&](int length) {
    const Executor own(OH_NNExecutor_Construct(compilation));
    const Floats values(length, static_cast<float>(length));
    for (int i = 0; i < 50; ++i) {
      EXPECT_EQ(Apply(own, values), Floats(length, values[0] + 1));
      EXPECT_EQ(Apply(shared, values), Floats(length, values[0] + 1));
      BuildRunAndDestroy(values[0]);
    }
  };
  const std::jthread threads[] = {std::jthread(work, 1), std::jthread(work, 20),
                                  std::jthread(work, 300)};
}

TEST_P(ClientTest, OneGraphPerCallLeavesNoDescriptorMappingOrThread) {
  const auto census = [] {
    const std::string maps = ReadFile("/proc/self/maps");
    return std::tuple(NamesIn("/proc/self/fd").size(), maps.find("memfd:nnrt"));
  };
  BuildRunAndDestroy(0);
  const auto before = census();
  const size_t threads = NamesIn("/proc/self/task").size();
  for (int i = 0; i < 2000; ++i) BuildRunAndDestroy(static_cast<float>(i));
  EXPECT_EQ(census(), before);
  EXPECT_LE(NamesIn("/proc/self/task").size(), threads);
}

TEST_P(ClientTest, TimeoutStopsALongRunBeforeItsResult) {
  // 130 billion operations, which would turn every element to 0.
  constexpr uint32_t kProducts = 4000;
  const Model model =
      ModelWithTensors(std::vector(kProducts + 1, Ints{256, 256}));
  for (uint32_t i = 0; i < kProducts; ++i) {
    EXPECT_OK(AddOperation(model, OH_NN_OPS_MATMUL, {i, i}, {i + 1}));
  }
  Finish(model, {0}, {kProducts});
  const Tensor tensor = MakeTensor({256, 256}, {0, 1});
  AsyncRun run{tensor};
  const Executor executor = MakeExecutor(Compile(model));
  EXPECT_OK(OH_NNExecutor_SetOnRunDone(executor, AsyncRun::OnDone));
  EXPECT_OK(run.Start(executor, 10));
  EXPECT_EQ(run.Wait(), OH_NN_TIMEOUT);
  EXPECT_EQ(ValuesOf(tensor)[1], 1);
}

TEST_P(ClientTest, OnnxFileGivesTheSameFromItsCacheAndItsNnrtFile) {
  constexpr char kModel[] = NNRT_TEST_DATA "/../../models/digits/digits.onnx";
  const TempDirectory folder;
  const std::string saved = folder / "saved";
  const auto classify = [&](OH_NNCompilation* handle, const char* cache) {
    const Compilation compilation(handle);
    EXPECT_OK(OH_NNCompilation_SetDevice(compilation, GetParam()));
    EXPECT_OK(OH_NNCompilation_SetCache(compilation, cache, 1));
    const Executor executor = MakeExecutor(compilation);
    EXPECT_OK(NNRT_SaveCompilation(compilation, saved.c_str()));
    const Tensor scores = MakeTensor({10});
    EXPECT_OK(RunSync(executor, {MakeTensor({1, 1, 8, 8}, Floats(30, 0.5))},
                      {scores}));
    return ValuesOf(scores);
  };
  const auto open = OH_NNCompilation_ConstructWithOfflineModelFile;
  const Floats expected = classify(open(kModel), folder.path());
  EXPECT_NE(expected, Floats(10));
  EXPECT_EQ(classify(open(kModel), folder.path()), expected);
  EXPECT_EQ(classify(OH_NNCompilation_ConstructForCache(), folder.path()),
            expected);
  EXPECT_EQ(classify(open(saved.c_str()), ""), expected);
}

TEST_P(ClientTest, RunsAsynchronously) {
  const Tensor tensor = MakeTensor({2}, {1, 2});
  AsyncRun run{tensor};
  const Executor executor = MakeExecutor(Compile(PlusModel(1)));
  EXPECT_OK(OH_NNExecutor_SetOnRunDone(executor, AsyncRun::OnDone));
  EXPECT_OK(run.Start(executor));
  EXPECT_OK(run.Wait());
  EXPECT_THAT(ValuesOf(tensor), ElementsAre(2, 3));
}

}  // namespace
}  // namespace nnrt::app
