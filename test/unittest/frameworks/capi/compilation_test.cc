// Compilations: options, model files and caches.
#include <filesystem>
#include <limits>

#include "test/unittest/frameworks/capi/mock_device.h"

namespace nnrt::app {

namespace {

using std::string_literals::operator""s;
using ::testing::_;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::Pair;
using ::testing::Return;

class CompilationTest : public MockDeviceTest {
 protected:
  Compilation Compile() const {
    return Compilation(OH_NNCompilation_Construct(model_));
  }

  const Model model_ = PlusModel(1, {-1});
  const TempDirectory folder_;
};

TEST_F(CompilationTest, BuildsOnceOnTheFirstDevice) {
  const Compilation compilation = Compile();
  EXPECT_EQ(OH_NNExecutor_Construct(compilation), nullptr);
  EXPECT_CALL(device(), Prepare);
  EXPECT_OK(OH_NNCompilation_Build(compilation));
  EXPECT_INVALID(OH_NNCompilation_Build(compilation));
  EXPECT_FORBIDDEN(OH_NNCompilation_SetDevice(compilation, kNoSuchDevice));
  EXPECT_FORBIDDEN(OH_NNCompilation_SetCache(compilation, "x", 1));
  for (int i = 0; i < 2; ++i) {
    EXPECT_THAT(Apply(Executor(OH_NNExecutor_Construct(compilation)), {1}),
                ElementsAre(2));
  }
}

TEST_F(CompilationTest, UnknownDeviceFailsTheBuildAndAllowsAnother) {
  const Compilation compilation = Compile();
  EXPECT_OK(OH_NNCompilation_SetDevice(compilation, kNoSuchDevice));
  EXPECT_EQ(OH_NNCompilation_Build(compilation), OH_NN_FAILED);
  EXPECT_OK(OH_NNCompilation_SetDevice(compilation, second_id()));
  EXPECT_CALL(second_device(), Prepare);
  EXPECT_OK(OH_NNCompilation_Build(compilation));
}

TEST_F(CompilationTest, ModelMustBeFinishedByTheBuild) {
  const Model model = ModelWithTensors({{1}, {1}});
  const Compilation early(OH_NNCompilation_Construct(model));
  const Compilation late(OH_NNCompilation_Construct(model));
  EXPECT_INVALID(OH_NNCompilation_Build(early));
  EXPECT_OK(AddOperation(model, OH_NN_OPS_RELU, {0}, {1}));
  Finish(model, {0}, {1});
  EXPECT_OK(OH_NNCompilation_Build(late));
  EXPECT_INVALID(OH_NNCompilation_Build(early));
  EXPECT_INVALID(OH_NNCompilation_Build(
      Compilation(OH_NNCompilation_ConstructForCache())));
}

TEST_F(CompilationTest, OptionsReachTheDevice) {
  const Compilation compilation = Compile();
  EXPECT_OK(OH_NNCompilation_EnableFloat16(compilation, true));
  EXPECT_OK(OH_NNCompilation_SetPerformanceMode(compilation,
                                                OH_NN_PERFORMANCE_EXTREME));
  EXPECT_OK(OH_NNCompilation_SetPriority(compilation, OH_NN_PRIORITY_HIGH));
  EXPECT_OK(AddConfig(compilation, "threads", "2\0"s));
  EXPECT_OK(AddConfig(compilation, "vendor", "a"));
  EXPECT_OK(AddConfig(compilation, "vendor", "b\0"s));
  EXPECT_CALL(
      device(),
      Prepare(_, AllOf(Field(&CompileOptions::float16, true),
                       Field(&CompileOptions::performance_mode,
                             OH_NN_PERFORMANCE_EXTREME),
                       Field(&CompileOptions::priority, OH_NN_PRIORITY_HIGH),
                       Field(&CompileOptions::configs,
                             ElementsAre(Pair("threads", "2"),
                                         Pair("vendor", "a|b\0"s))))));
  EXPECT_OK(OH_NNCompilation_Build(compilation));
}

TEST_F(CompilationTest, OptionsAreStoredAndThenCheckedByTheBuild) {
  const auto build_with = [&](auto setter, auto... values) {
    const Compilation compilation = Compile();
    EXPECT_OK(setter(compilation, values...));
    return OH_NNCompilation_Build(compilation);
  };
  for (const int value : {-1, 5, 100000}) {
    EXPECT_INVALID(build_with(OH_NNCompilation_SetPerformanceMode,
                              AnyValue<OH_NN_PerformanceMode>(value)));
  }
  for (const int value : {-1, 4, 100000}) {
    EXPECT_INVALID(build_with(OH_NNCompilation_SetPriority,
                              AnyValue<OH_NN_Priority>(value)));
  }
  device().has = {};
  EXPECT_FORBIDDEN(build_with(OH_NNCompilation_SetCache, folder_.path(), 1));
  EXPECT_FORBIDDEN(build_with(OH_NNCompilation_SetCache, "absent", 1));
  EXPECT_FORBIDDEN(build_with(OH_NNCompilation_EnableFloat16, true));
  EXPECT_FORBIDDEN(
      build_with(OH_NNCompilation_SetPerformanceMode, OH_NN_PERFORMANCE_LOW));
  EXPECT_FORBIDDEN(
      build_with(OH_NNCompilation_SetPriority, OH_NN_PRIORITY_LOW));
  EXPECT_OK(build_with(OH_NNCompilation_SetCache, "", 1));
  EXPECT_OK(build_with(OH_NNCompilation_EnableFloat16, false));
  EXPECT_OK(build_with(OH_NNCompilation_SetPriority, OH_NN_PRIORITY_NONE));
}

TEST_F(CompilationTest, DeviceFaultsHaveTheirCodes) {
  EXPECT_CALL(device(), Prepare)
      .WillOnce(Return(InvalidError("too big")))
      .WillOnce(Return(absl::ResourceExhaustedError("full")));
  EXPECT_EQ(OH_NNCompilation_Build(Compile()), OH_NN_FAILED);
  EXPECT_ERROR_TEXT("too big");
  EXPECT_EQ(OH_NNCompilation_Build(Compile()), OH_NN_MEMORY_ERROR);
  EXPECT_CALL(device(), QuerySupport).WillOnce(Return(InvalidError("gone")));
  EXPECT_EQ(OH_NNCompilation_Build(Compile()), OH_NN_UNAVAILABLE_DEVICE);
}

TEST_F(CompilationTest, ListsEveryRefusedNode) {
  const Model model = ModelWithTensors({{1}, {1}, {1}, {1}});
  for (const uint32_t i : {0, 1, 2}) {
    EXPECT_OK(AddOperation(model, OH_NN_OPS_ADD, {i, i}, {i + 1}));
  }
  Finish(model, {0}, {3});
  EXPECT_CALL(device(), QuerySupport)
      .WillOnce(Return(std::vector{UnsupportedError("odd"), absl::OkStatus(),
                                   UnsupportedError("big")}));
  EXPECT_EQ(
      OH_NNCompilation_Build(Compilation(OH_NNCompilation_Construct(model))),
      OH_NN_FAILED);
  EXPECT_ERROR_TEXT("cannot run Add (node 0): odd; Add (node 2): big");
}

TEST_F(CompilationTest, FaultyGraphFails) {
  const Model model = ModelWithTensors({{2}, {3}});
  EXPECT_OK(AddOperation(model, OH_NN_OPS_ADD, {0, 0}, {1}));
  Finish(model, {0}, {1});
  EXPECT_EQ(
      OH_NNCompilation_Build(Compilation(OH_NNCompilation_Construct(model))),
      OH_NN_FAILED);
  EXPECT_ERROR_TEXT("Add (node 0)");
}

TEST_F(CompilationTest, InputShapesPinDynamicDimensions) {
  const Model model = SumModel({-1, -1, 3});
  for (const char* text : {"t0:2x?x3,t1:2x-1x3", "0=2,?,3; t1=2,?,3"}) {
    const Compilation compilation(OH_NNCompilation_Construct(model));
    EXPECT_OK(AddConfig(compilation, "input_shapes", text));
    const Executor executor = MakeExecutor(compilation);
    EXPECT_THAT(ShapeOf(Desc(OH_NNExecutor_CreateInputTensorDesc(executor, 1))),
                ElementsAre(2, -1, 3));
    EXPECT_THAT(OutputShape(executor), ElementsAre(2, -1, 3));
  }
  for (const auto& [text, cause] :
       {std::pair("2x3", "expected NAME:SHAPE"),
        {"x:1", "no input \"x\""},
        {"t0:1x1x4", "expected a shape like [?, ?, 3]"},
        {"t0:1xax3", "found \"a\""},
        {"t0:1x-2x3", "negative"}}) {
    const Compilation compilation(OH_NNCompilation_Construct(model));
    EXPECT_OK(AddConfig(compilation, "input_shapes", text));
    EXPECT_INVALID(OH_NNCompilation_Build(compilation));
    EXPECT_ERROR_TEXT(cause);
  }
}

Compilation FromFile(const std::string& path) {
  return Compilation(
      OH_NNCompilation_ConstructWithOfflineModelFile(path.c_str()));
}

TEST_F(CompilationTest, JunkOfflineModelFailsAndIsNamed) {
  const std::string junk(1000, 'j');
  WriteFile(folder_ / "junk", junk);
  WriteFile(folder_ / "empty", "");
  for (const char* name : {"junk", "empty", "absent", "."}) {
    EXPECT_EQ(OH_NNCompilation_Build(FromFile(folder_ / name)), OH_NN_FAILED);
    EXPECT_ERROR_TEXT(folder_ / name);
  }
  const Compilation compilation(
      OH_NNCompilation_ConstructWithOfflineModelBuffer(junk.data(), 28));
  ASSERT_NE(compilation.get(), nullptr);
  EXPECT_EQ(OH_NNCompilation_Build(compilation), OH_NN_FAILED);
  EXPECT_EQ(OH_NNCompilation_Build(compilation), OH_NN_FAILED);
}

TEST_F(CompilationTest, SavedModelOpensAsAFileOrABuffer) {
  const std::string path = folder_ / "model";
  EXPECT_OK(NNRT_SaveModel(model_, path.c_str()));
  const Executor from_file = MakeExecutor(FromFile(path));
  // Misaligned, and gone before the run.
  std::string bytes = " " + ReadFile(path);
  const Executor from_buffer =
      MakeExecutor(Compilation(OH_NNCompilation_ConstructWithOfflineModelBuffer(
          &bytes[1], bytes.size() - 1)));
  bytes.assign(bytes.size(), 'x');
  EXPECT_OK(NNRT_SaveModel(PlusModel(5), path.c_str()));
  EXPECT_THAT(Apply(from_file, {1, 2, 3}), ElementsAre(2, 3, 4));
  EXPECT_THAT(Apply(from_buffer, {1}), ElementsAre(2));
  EXPECT_THAT(folder_.Names(), ElementsAre("model"));
}

TEST_F(CompilationTest, SavingNeedsAWholeModelAndAPlace) {
  const std::string path = folder_ / "model";
  EXPECT_FORBIDDEN(NNRT_SaveModel(ModelWithTensors({{1}}), path.c_str()));
  EXPECT_EQ(NNRT_SaveModel(model_, (folder_ / "absent/model").c_str()),
            OH_NN_INVALID_PATH);
  EXPECT_EQ(NNRT_SaveModel(model_, folder_.path()), OH_NN_INVALID_PATH);
  const Compilation compilation = Compile();
  EXPECT_OK(AddConfig(compilation, "input_shapes", "t0:7"));
  EXPECT_FORBIDDEN(NNRT_SaveCompilation(compilation, path.c_str()));
  EXPECT_OK(OH_NNCompilation_Build(compilation));
  EXPECT_OK(NNRT_SaveCompilation(compilation, path.c_str()));
  EXPECT_THAT(ShapeOf(Desc(OH_NNExecutor_CreateInputTensorDesc(
                  MakeExecutor(FromFile(path)), 0))),
              ElementsAre(7));
}

MATCHER(IsAlignedDeviceCache, "") {
  return reinterpret_cast<uintptr_t>(arg.data()) % kAlignment == 0 &&
         arg.size() == sizeof MockDevice::kCache &&
         std::string(reinterpret_cast<const char*>(arg.data())) ==
             MockDevice::kCache;
}

class CacheTest : public CompilationTest {
 protected:
  // With no model if `model` is null.
  Compilation Cached(const OH_NNModel* model, uint32_t version = 1) const {
    Compilation compilation(model != nullptr
                                ? OH_NNCompilation_Construct(model)
                                : OH_NNCompilation_ConstructForCache());
    EXPECT_OK(OH_NNCompilation_SetCache(compilation, folder_.path(), version));
    return compilation;
  }

  // What the model adds to its input.
  static float AddendOf(OH_NNCompilation* compilation) {
    return Apply(MakeExecutor(compilation), {0, 0}).at(0);
  }

  std::string Export() const {
    const Compilation compilation = Compile();
    std::string bytes = "x";
    size_t size = 0;
    const auto export_cache = [&] {
      return OH_NNCompilation_ExportCacheToBuffer(compilation, bytes.data(),
                                                  bytes.size(), &size);
    };
    EXPECT_INVALID(export_cache());
    EXPECT_OK(OH_NNCompilation_Build(compilation));
    EXPECT_INVALID(export_cache());
    EXPECT_EQ(bytes, "x");
    bytes.resize(size);
    EXPECT_OK(export_cache());
    return bytes;
  }

  static Compilation Import(const std::string& bytes) {
    Compilation compilation(OH_NNCompilation_ConstructForCache());
    EXPECT_OK(OH_NNCompilation_ImportCacheFromBuffer(compilation, bytes.data(),
                                                     bytes.size()));
    return compilation;
  }
};

TEST_F(CacheTest, CompilesOnceAndRestoresWithOrWithoutTheModel) {
  EXPECT_INVALID(OH_NNCompilation_Build(Cached(nullptr)));
  EXPECT_CALL(device(), Prepare).Times(1);
  EXPECT_CALL(device(), Restore(_, _, IsAlignedDeviceCache())).Times(2);
  EXPECT_EQ(AddendOf(Cached(model_)), 1);
  EXPECT_THAT(folder_.Names(), ElementsAre("0.nncache", "cache_info.nncache"));
  EXPECT_EQ(AddendOf(Cached(PlusModel(1, {-1}))), 1);
  EXPECT_EQ(AddendOf(Cached(nullptr)), 1);
}

TEST_F(CacheTest, OtherWeightsOrAnotherFileCompileAfresh) {
  const std::string path = folder_ / "model";
  for (const float addend : {1.F, 2.F, 3.F}) {
    EXPECT_EQ(AddendOf(Cached(PlusModel(addend))), addend);
  }
  EXPECT_CALL(device(), Restore).Times(1);
  for (const float addend : {4.F, 5.F, 5.F}) {
    EXPECT_OK(NNRT_SaveModel(PlusModel(addend), path.c_str()));
    const Compilation compilation = FromFile(path);
    EXPECT_OK(OH_NNCompilation_SetCache(compilation, folder_.path(), 1));
    EXPECT_EQ(AddendOf(compilation), addend);
  }
}

TEST_F(CacheTest, DeviceDataServesOnlyItsOwnOptionsAndDevice) {
  EXPECT_CALL(device(), Restore).Times(0);
  EXPECT_CALL(second_device(), Restore).Times(0);
  for (const OH_NNModel* model :
       {model_.get(), static_cast<OH_NNModel*>(nullptr)}) {
    EXPECT_EQ(AddendOf(Cached(model_)), 1);
    const Compilation half = Cached(model);
    EXPECT_OK(OH_NNCompilation_EnableFloat16(half, true));
    EXPECT_EQ(AddendOf(half), 1);
    const Compilation elsewhere = Cached(model);
    EXPECT_OK(OH_NNCompilation_SetDevice(elsewhere, second_id()));
    EXPECT_EQ(OH_NNCompilation_Build(elsewhere),
              model != nullptr ? OH_NN_SUCCESS : OH_NN_INVALID_PARAMETER);
  }
}

TEST_F(CacheTest, VersionsOnlyRise) {
  EXPECT_CALL(device(), Restore).Times(0);
  EXPECT_OK(OH_NNCompilation_Build(Cached(model_, 1)));
  EXPECT_OK(OH_NNCompilation_Build(Cached(model_, 2)));
  const std::string before = ReadFile(folder_ / "0.nncache");
  EXPECT_FORBIDDEN(OH_NNCompilation_Build(Cached(model_, 1)));
  EXPECT_FORBIDDEN(OH_NNCompilation_Build(Cached(nullptr, 1)));
  EXPECT_INVALID(OH_NNCompilation_Build(
      Cached(model_, std::numeric_limits<uint32_t>::max())));
  EXPECT_EQ(ReadFile(folder_ / "0.nncache"), before);
  EXPECT_INVALID(OH_NNCompilation_Build(Cached(nullptr, 3)));
  EXPECT_THAT(folder_.Names(), ElementsAre("0.nncache"));
}

TEST_F(CacheTest, DamageCausesARebuild) {
  EXPECT_CALL(device(), Restore).Times(0);
  EXPECT_OK(OH_NNCompilation_Build(Cached(model_)));
  for (const char* name : {"0.nncache", "cache_info.nncache"}) {
    const std::string good = ReadFile(folder_ / name);
    std::string flipped = good;
    flipped[good.size() / 2] ^= 1;
    for (const std::string& bad :
         {std::string(), good.substr(0, 40), flipped}) {
      WriteFile(folder_ / name, bad);
      EXPECT_INVALID(OH_NNCompilation_Build(Cached(nullptr)));
      EXPECT_ERROR_TEXT(name);
      EXPECT_EQ(AddendOf(Cached(model_)), 1);
      EXPECT_EQ(ReadFile(folder_ / name), good);
    }
  }
}

TEST_F(CacheTest, SaveThatDiedBetweenItsTwoFilesStillServes) {
  EXPECT_OK(OH_NNCompilation_Build(Cached(model_, 1)));
  const std::string old_index = ReadFile(folder_ / "cache_info.nncache");
  EXPECT_OK(OH_NNCompilation_Build(Cached(PlusModel(2), 2)));
  WriteFile(folder_ / "cache_info.nncache", old_index);
  EXPECT_EQ(AddendOf(Cached(nullptr, 2)), 2);
}

TEST_F(CacheTest, DataThatTheDeviceRefusesIsRebuiltFromTheGraph) {
  EXPECT_OK(OH_NNCompilation_Build(Cached(model_)));
  EXPECT_CALL(device(), Restore).Times(2).WillRepeatedly([](auto&&...) {
    return InvalidError("another CPU");
  });
  EXPECT_CALL(device(), ExportCache).Times(1);
  EXPECT_EQ(AddendOf(Cached(nullptr)), 1);
  EXPECT_EQ(AddendOf(Cached(model_)), 1);
}

TEST_F(CacheTest, FailureToSaveLeavesAWorkingModel) {
  const Compilation nowhere = Compile();
  EXPECT_OK(
      OH_NNCompilation_SetCache(nowhere, (folder_ / "absent").c_str(), 1));
  EXPECT_INVALID(OH_NNCompilation_Build(nowhere));
  EXPECT_THAT(Apply(Executor(OH_NNExecutor_Construct(nowhere)), {1}),
              ElementsAre(2));
  std::filesystem::create_directory(folder_ / "cache_info.nncache");
  EXPECT_EQ(OH_NNCompilation_Build(Cached(model_)), OH_NN_INVALID_FILE);
  EXPECT_CALL(device(), ExportCache).WillOnce(Return(InvalidError("no")));
  EXPECT_EQ(OH_NNCompilation_Build(Cached(model_)), OH_NN_SAVE_CACHE_EXCEPTION);
}

TEST_F(CacheTest, ModelNameIsOnlyAPrefix) {
  const std::string names[] = {"a\0"s, "b/c", "b%2fc", std::string(300, 'n')};
  for (const bool restore : {false, true}) {
    float addend = 0;
    for (const std::string& name : names) {
      const Model model = PlusModel(++addend);
      const Compilation compilation = Cached(restore ? nullptr : model.get());
      EXPECT_OK(AddConfig(compilation, "ModelName", name));
      EXPECT_EQ(AddendOf(compilation), addend);
    }
  }
  EXPECT_THAT(folder_.Names(),
              AllOf(::testing::SizeIs(8),
                    ::testing::IsSupersetOf({"a0.nncache", "b%2fc0.nncache"})));
}

TEST_F(CacheTest, BufferRestoresHereAndRebuildsElsewhere) {
  std::string bytes = Export();
  EXPECT_CALL(device(), Restore(_, _, IsAlignedDeviceCache()));
  EXPECT_EQ(AddendOf(Import(bytes)), 1);
  const Compilation elsewhere = Import(bytes);
  EXPECT_OK(OH_NNCompilation_SetDevice(elsewhere, second_id()));
  EXPECT_CALL(second_device(), Prepare);
  EXPECT_EQ(AddendOf(elsewhere), 1);
  bytes.back() ^= 1;
  EXPECT_EQ(OH_NNCompilation_Build(Import(bytes)), OH_NN_FAILED);
  EXPECT_ERROR_TEXT("checksum");
}

TEST_F(CacheTest, BuffersAreACapability) {
  const std::string bytes = Export();
  device().has.caches = false;
  const Compilation compilation = Compile();
  EXPECT_OK(OH_NNCompilation_Build(compilation));
  size_t size = 0;
  EXPECT_EQ(
      OH_NNCompilation_ExportCacheToBuffer(compilation, "read-only", 10, &size),
      OH_NN_UNSUPPORTED);
  EXPECT_EQ(OH_NNCompilation_Build(Import(bytes)), OH_NN_FAILED);
}

TEST_F(CacheTest, BufferBesideAModelIsRefusedUnread) {
  const Compilation compilation = Compile();
  EXPECT_OK(OH_NNCompilation_ImportCacheFromBuffer(compilation, "too short",
                                                   size_t{1} << 30));
  EXPECT_INVALID(OH_NNCompilation_Build(compilation));
}

}  // namespace
}  // namespace nnrt::app
