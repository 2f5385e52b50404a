#include "tools/nnrt/check/suite/suite.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "device/reference/reference_device.h"
#include "ops/extension_types.h"
#include "ops/registry.h"

namespace nnrt::cli::suite {

namespace {

// The reference device, but for one parameter, which it leaves at its default.
class CarelessDevice final : public Device {
 public:
  explicit CarelessDevice(const ParamSpec& ignored) : ignored_(ignored) {}

  DeviceInfo info() const override { return {"careless"}; }
  Capabilities capabilities() const override { return {}; }
  absl::StatusOr<std::vector<absl::Status>> QuerySupport(
      const Graph& graph) const override {
    return reference_->QuerySupport(graph);
  }
  Prepared Prepare(Graph graph, const CompileOptions& options) const override {
    Node& node = graph.nodes[0];
    std::unique_ptr<OpBuilder> op = CreateBuilder(node.type());
    for (const ParamSpec& param : op->signature().params) {
      if (&param == &ignored_) continue;
      NNRT_RETURN_IF_ERROR(
          op->SetAttribute(param, BuilderOf(node).GetAttribute(param)));
    }
    node.op = std::move(op);
    return reference_->Prepare(std::move(graph), options);
  }

 private:
  const ParamSpec& ignored_;
  std::shared_ptr<Device> reference_ = reference::CreateDevice();
};

class SuiteTest : public ::testing::Test {
 protected:
  void SetUp() override { ASSERT_EQ(suite_.status(), absl::OkStatus()); }

  std::vector<const SuiteCase*> CasesIn(const char* group,
                                        const Signature& signature) const {
    const std::string path = absl::StrCat(group, "/", signature.name);
    std::vector<const SuiteCase*> cases;
    for (const SuiteCase& source : (*suite_)->cases) {
      if (source.path == path) cases.push_back(&source);
    }
    return cases;
  }

  bool NoticesIgnoring(const Signature& signature,
                       const ParamSpec& param) const {
    const RegisteredDevice device = {
        .device = std::make_shared<CarelessDevice>(param)};
    Options options;
    // The wider tolerance, but for Gelu, whose two forms lie within it.
    options.model.float16 = signature.type != OH_NN_OPS_GELU;
    const Trial trial(device, options);
    const std::vector<const SuiteCase*> cases = CasesIn("operators", signature);
    return std::any_of(cases.begin(), cases.end(),
                       [&](const SuiteCase* source) {
                         const Recipe& recipe = source->recipes[0];
                         // A device may claim little more than these.
                         return (recipe.type == cases[0]->recipes[0].type ||
                                 recipe.type->quantized) &&
                                !Attempt(*source, recipe, trial).ok();
                       });
  }

 private:
  const absl::StatusOr<std::unique_ptr<Suite>> suite_ = MakeSuite();
};

TEST_F(SuiteTest, GivesEachOperatorCasesThatReachTheDevice) {
  for (const Signature* signature : AllSignatures()) {
    SCOPED_TRACE(signature->name);
    std::set<int> samples;
    for (const SuiteCase* source : CasesIn("operators", *signature)) {
      const absl::StatusOr<Specimen> specimen =
          MakeSpecimen(source->recipes[0], 0);
      ASSERT_EQ(specimen.status(), absl::OkStatus()) << source->name;
      ASSERT_EQ(specimen->graph.nodes.size(), 1) << source->name;
      EXPECT_EQ(specimen->graph.nodes[0].type(), signature->type);
      samples.insert(source->recipes[0].sample->number);
    }
    EXPECT_GE(samples.size(), 2);
    EXPECT_FALSE(CasesIn("invalid", *signature).empty());
    EXPECT_FALSE(CasesIn("cache", *signature).empty());
  }
}

TEST_F(SuiteTest, NoticesEachIgnoredParameterThatMeansSomething) {
  std::map<std::string, std::string> unnoticed;
  for (const Signature* signature : AllSignatures()) {
    if (signature->type >= kFirstExtensionOp) continue;
    for (const ParamSpec& param : signature->params) {
      if (param.is_extension() || NoticesIgnoring(*signature, param)) continue;
      absl::StrAppend(&unnoticed[signature->name], " ", param.name);
    }
  }
  // These have no effect or one valid value, or the operands repeat them.
  const std::map<std::string, std::string> expected = {
      {"Assert", " summarize"},
      {"ConstantOfShape", " type_code"},
      {"DetectionPostProcess", " input_size out_quantized"},
      {"LRN", " region"},
      {"LSTM",
       " input_size hidden_size layers directions dropout projection_size"},
      {"LayerNorm", " param_axis"},
      {"QuantDTypeCast", " source_type target_type"},
      {"ReduceAll", " coeff"},
      {"ResizeBilinear", " height exclude_outside"},
      {"Split", " output_count"}};
  EXPECT_EQ(unnoticed, expected);
}

}  // namespace

}  // namespace nnrt::cli::suite
