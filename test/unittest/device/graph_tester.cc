#include "test/unittest/device/graph_tester.h"

#include <hwy/targets.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <cstring>

#include "device/cpu/cpu_device.h"
#include "device/cpu/kernels/float/kernels.h"
#include "device/reference/evaluate.h"
#include "device/reference/reference_device.h"
#include "frameworks/compiler/decompose.h"
#include "frameworks/compiler/optimize.h"
#include "ops/inference.h"

namespace nnrt {

namespace {

// Full of NaN, and followed by a page that faults.
Buffer GuardedMemory(size_t bytes) {
  const size_t page = sysconf(_SC_PAGESIZE);
  const size_t usable = RoundUp(bytes, page);
  auto* start = static_cast<std::byte*>(
      mmap(nullptr, usable + page, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  std::memset(start, 0xff, usable);
  mprotect(start + usable, page, PROT_NONE);
  return {std::shared_ptr<void>(start,
                                [=](void* at) { munmap(at, usable + page); }),
          start + usable - bytes, bytes};
}

std::vector<double> Doubles(const Tensor& tensor) {
  std::vector<double> values(tensor.shape.NumElements());
  ConvertElements(tensor.type, tensor.data.data(), DataType::kFloat64,
                  values.data(), std::ssize(values));
  return values;
}

double RootMeanSquare(const std::vector<double>& values) {
  double sum = 0;
  for (const double value : values) {
    sum += std::isfinite(value) ? value * value : 0;
  }
  return std::sqrt(sum /
                   static_cast<double>(std::max<size_t>(values.size(), 1)));
}

}  // namespace

TensorId GraphTester::Constant(const Shape& shape, float deviation,
                               DataType type) {
  std::normal_distribution<float> normal(0, deviation);
  std::vector<float> values(shape.NumElements());
  for (float& value : values) value = normal(random_);
  return writer_.Constant(type, shape, DataType::kFloat32, values.data());
}

TensorId GraphTester::Input(const Shape& shape, float deviation,
                            DataType type) {
  return Fed(Constant(shape, deviation, type));
}

TensorId GraphTester::Fed(TensorId constant) {
  Tensor& feed = feeds_.emplace_back(graph_.tensors[constant]);
  const Buffer value = std::exchange(graph_.tensors[constant].data, {});
  feed.data = GuardedMemory(value.size());
  std::memcpy(feed.View().data, value.data(), value.size());
  graph_.inputs.push_back(constant);
  return constant;
}

void GraphTester::Poke(size_t input, int64_t index, float value) {
  const TensorView view = feeds_[input].View();
  ConvertElements(DataType::kFloat32, &value, view.type, view.At(index), 1);
}

Graph GraphTester::Finish(const TensorIds& outputs) {
  graph_.outputs.assign(outputs.begin(), outputs.end());
  EXPECT_THAT(writer_.Finish(), IsOk());
  EXPECT_THAT(InferGraph(graph_, reference::EvaluateConstant), IsOk());
  return graph_;
}

GraphTester::Results GraphTester::Run(Execution& execution,
                                      const std::vector<Tensor>& like) const {
  std::vector<TensorView> inputs;
  inputs.reserve(feeds_.size());
  for (const Tensor& feed : feeds_) inputs.push_back(feed.View());
  std::vector<OutputBuffer> outputs(graph_.outputs.size());
  std::vector<Tensor> results(outputs.size());
  for (size_t i = 0; i < like.size(); ++i) {
    results[i].data = GuardedMemory(like[i].data.size());
    outputs[i].Offer(results[i].View().data, like[i].data.size());
  }
  NNRT_RETURN_IF_ERROR(execution.Run(inputs, absl::MakeSpan(outputs), {}));
  for (size_t i = 0; i < outputs.size(); ++i) {
    results[i].type = outputs[i].view().type;
    results[i].shape = outputs[i].view().shape;
    if (!outputs[i].fits_offer()) results[i].data = outputs[i].Release();
  }
  return results;
}

GraphTester::Results GraphTester::Run(const Device& device, const Graph& graph,
                                      const CompileOptions& options) const {
  NNRT_ASSIGN_OR_RETURN(const auto model, device.Prepare(graph, options));
  NNRT_ASSIGN_OR_RETURN(const auto execution, model->CreateExecution());
  return Run(*execution);
}

GraphTester::Results GraphTester::RunReference(const Graph& graph) const {
  return Run(*reference::CreateDevice(), graph);
}

std::vector<std::string> GraphTester::ExpectCpuAgrees(const Graph& graph,
                                                      double tolerance,
                                                      bool float16) const {
  if (::testing::Test::HasFailure()) return {};
  const Results expected = RunReference(graph);
  const auto model = cpu::CreateDevice()->Prepare(
      graph, {.float16 = float16, .configs = {{"threads", "1"}}});
  EXPECT_THAT(expected, IsOk());
  EXPECT_THAT(model, IsOk());
  if (!expected.ok() || !model.ok()) return {};
  const std::unique_ptr<Execution> execution = *(*model)->CreateExecution();
  const Results first = Run(*execution, *expected);
  EXPECT_TRUE(Agree(first, expected, tolerance));
  // The second run finds the first one's leavings in the arena.
  Profile profile;
  execution->RecordInto(&profile);
  EXPECT_TRUE(Agree(Run(*execution, *expected), first, 0));
  EXPECT_TRUE(Agree(Run(*cpu::CreateDevice(), graph,
                        {.float16 = float16, .configs = {{"threads", "3"}}}),
                    first, 0));
  std::vector<std::string> kernels;
  for (const ProfileEntry& entry : profile) kernels.emplace_back(entry.kernel);
  return kernels;
}

std::vector<std::string> GraphTester::ExpectRewrittenAgrees(
    const Graph& graph) const {
  const Results expected = RunReference(graph);
  Graph rewritten = graph;
  EXPECT_THAT(OptimizeWidely(rewritten), IsOk());
  EXPECT_TRUE(Agree(RunReference(rewritten), expected, 1e-5));
  Graph plain = rewritten;
  EXPECT_THAT(Decompose(plain, std::vector(plain.nodes.size(),
                                           UnsupportedError("refused"))),
              IsOk());
  EXPECT_FALSE(HasComposite(plain));
  EXPECT_TRUE(Agree(RunReference(plain), expected, 1e-5));
  return ExpectCpuAgrees(rewritten);
}

::testing::AssertionResult Agree(const GraphTester::Results& found,
                                 const GraphTester::Results& expected,
                                 double tolerance) {
  if (!found.ok() || !expected.ok()) {
    return ::testing::AssertionFailure()
           << found.status() << " and " << expected.status();
  }
  for (size_t i = 0; i < expected->size(); ++i) {
    const std::string form = found->at(i).View().ToString();
    if (form != expected->at(i).View().ToString()) {
      return ::testing::AssertionFailure()
             << "output " << i << " is " << form << ", not "
             << expected->at(i).View().ToString();
    }
    const std::vector<double> got = Doubles(found->at(i));
    const std::vector<double> want = Doubles(expected->at(i));
    const double typical = RootMeanSquare(want);
    for (size_t at = 0; at < want.size(); ++at) {
      const bool close = std::isfinite(want[at]) &&
                         std::abs(got[at] - want[at]) <=
                             tolerance * (std::abs(want[at]) + typical);
      if (close || got[at] == want[at] ||
          (std::isnan(got[at]) && std::isnan(want[at]))) {
        continue;
      }
      return ::testing::AssertionFailure()
             << "output " << i << ", " << form << ", has " << got[at] << " at "
             << at << ", not " << want[at];
    }
  }
  return ::testing::AssertionSuccess();
}

std::vector<int64_t> EachSimdTarget::Targets() {
  std::vector<int64_t> targets;
  for (int64_t left = hwy::SupportedTargets(); left != 0; left &= left - 1) {
    const int64_t target = left & -left;
    hwy::SetSupportedTargetsForTest(target);
    // The kernels are not compiled for every target that Highway knows.
    if (std::string(cpu::BestKernels().target) == hwy::TargetName(target)) {
      targets.push_back(target);
    }
  }
  hwy::SetSupportedTargetsForTest(0);
  return targets;
}

std::string EachSimdTarget::Name(
    const ::testing::TestParamInfo<int64_t>& info) {
  return hwy::TargetName(info.param);
}

void EachSimdTarget::SetUp() { hwy::SetSupportedTargetsForTest(GetParam()); }

void EachSimdTarget::TearDown() { hwy::SetSupportedTargetsForTest(0); }

}  // namespace nnrt
