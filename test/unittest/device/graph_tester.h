// Builds a graph on seeded random data and runs it on devices.
#ifndef NNRT_TEST_UNITTEST_DEVICE_GRAPH_TESTER_H_
#define NNRT_TEST_UNITTEST_DEVICE_GRAPH_TESTER_H_

#include <gmock/gmock.h>

#include <random>
#include <string>
#include <vector>

#include "device/hal/device.h"
#include "frameworks/writer/graph_writer.h"
#include "test/unittest/status_matchers.h"

namespace nnrt {

class GraphTester {
 public:
  using Results = absl::StatusOr<std::vector<Tensor>>;

  explicit GraphTester(uint32_t seed = 1) : random_(seed) {}

  GraphWriter* operator->() { return &writer_; }
  GraphWriter& writer() { return writer_; }
  int64_t Between(int64_t low, int64_t high) {
    return std::uniform_int_distribution<int64_t>(low, high)(random_);
  }

  // Both hold normally distributed values.
  TensorId Constant(const Shape& shape, float deviation = 1,
                    DataType type = DataType::kFloat32);
  TensorId Input(const Shape& shape, float deviation = 1,
                 DataType type = DataType::kFloat32);
  // Turns a constant into an input that is fed with its value.
  TensorId Fed(TensorId constant);
  // Overwrites one element of an input.
  void Poke(size_t input, int64_t index, float value);

  // The inferred graph with these outputs.
  Graph Finish(const TensorIds& outputs);
  std::vector<Tensor>& feeds() { return feeds_; }

  // Each input and each offered output ends at a page that may not be touched.
  // `like` gives the sizes of the outputs to offer.
  Results Run(Execution& execution, const std::vector<Tensor>& like = {}) const;
  Results Run(const Device& device, const Graph& graph,
              const CompileOptions& options = {}) const;
  Results RunReference(const Graph& graph) const;

  // Checks `cpu`, on one thread and on three, against `reference`, and that the
  // two runs agree exactly. Gives the kernels that ran, in order.
  std::vector<std::string> ExpectCpuAgrees(const Graph& graph,
                                           double tolerance = 1e-5,
                                           bool float16 = false) const;
  // The same for the graph as a compilation rewrites it, which must leave its
  // results alone, and so must decomposing that again.
  std::vector<std::string> ExpectRewrittenAgrees(const Graph& graph) const;

 private:
  std::mt19937 random_;
  Graph graph_;
  GraphWriter writer_{graph_};
  std::vector<Tensor> feeds_;
};

// Types and shapes are equal, NaN and infinity are in the same places, and no
// other element is further off than `tolerance` times its own size plus the
// tensor's root mean square.
::testing::AssertionResult Agree(const GraphTester::Results& found,
                                 const GraphTester::Results& expected,
                                 double tolerance);

// Runs each test once per instruction set that this machine has.
class EachSimdTarget : public ::testing::TestWithParam<int64_t> {
 public:
  static std::vector<int64_t> Targets();
  static std::string Name(const ::testing::TestParamInfo<int64_t>& info);

 protected:
  void SetUp() override;
  void TearDown() override;
};

#define NNRT_TEST_ON_EACH_SIMD_TARGET(suite)                               \
  using suite = EachSimdTarget; /* NOLINT(bugprone-macro-parentheses) */   \
  INSTANTIATE_TEST_SUITE_P(Simd, suite,                                    \
                           ::testing::ValuesIn(EachSimdTarget::Targets()), \
                           EachSimdTarget::Name)

}  // namespace nnrt

#endif  // NNRT_TEST_UNITTEST_DEVICE_GRAPH_TESTER_H_
