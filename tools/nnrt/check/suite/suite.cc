#include "tools/nnrt/check/suite/suite.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "device/reference/evaluate.h"
#include "ops/inference.h"
#include "ops/registry.h"

namespace nnrt::cli::suite {

namespace {

// Nodes whose output is like their first input. A chain of them runs long
// enough to be stopped on its way. Shared entries spare it a run in floats.
constexpr absl::string_view kChainSamples = R"(
Conv2D
  1x32x32x16 16x3x3x16:-0.125..0.125 16 pad_mode=0 entries=shared
FullConnection
  256x128 128x128:-0.125..0.125 128 entries=shared
MatMul
  256x128 128x128:-0.125..0.125 for=reals entries=shared
Tanh Sigmoid Softmax Relu Abs Neg
  256x256 for=signed entries=shared
Add
  256x256 256x256:-1..1 for=signed entries=shared
)";
constexpr int kChainLength = 16;

// Nodes whose output can be their first input: one that stays as large, and one
// that grows.
constexpr absl::string_view kStateSamples = R"(
Add
  3xN 3xN for=signed entries=shared
Concat
  3xNx4 3xMx4 axis=1 entries=shared
)";

// Turns an operand into one that is fed, so that any type and shape fits it.
Tensor& Fed(Graph& graph, TensorId id) {
  Tensor& tensor = graph.tensors[id];
  if (tensor.is_constant()) graph.inputs.push_back(id);
  tensor.data = {};
  return tensor;
}

Tensor& FirstInput(Graph& graph) {
  return Fed(graph, graph.nodes[0].inputs.front());
}
Tensor& LastInput(Graph& graph) {
  return Fed(graph, graph.nodes[0].inputs.back());
}
Tensor& FirstOutput(Graph& graph) { return graph.tensors[graph.outputs[0]]; }

void ChangeType(Tensor& tensor) {
  tensor.type =
      tensor.type == DataType::kBool ? DataType::kFloat32 : DataType::kBool;
}

void Lengthen(Tensor& tensor) {
  Dims& dims = tensor.shape.dims();
  if (!dims.empty() && dims.back() != kDynamic) dims.back() += 3;
}

void SpoilParams(Graph& graph) {
  constexpr int64_t kFarOutside = -99;
  Node& node = graph.nodes[0];
  std::unique_ptr<OpBuilder> op = CreateBuilder(node.type());
  for (const ParamSpec& param : op->signature().params) {
    Attribute value = BuilderOf(node).GetAttribute(param);
    if (param.type == DataType::kInt64) {
      std::fill(value.ints.begin(), value.ints.end(), kFarOutside);
    }
    op->SetAttribute(param, value).IgnoreError();
  }
  node.op = std::move(op);
}

struct Flaw {
  const char* name;
  void (*spoil)(Graph&);
};

constexpr Flaw kFlaws[] = {
    {"first input's type", [](Graph& graph) { ChangeType(FirstInput(graph)); }},
    {"first input's rank",
     [](Graph& graph) { FirstInput(graph).shape.Append({3}); }},
    {"last input's type", [](Graph& graph) { ChangeType(LastInput(graph)); }},
    {"last input's extent", [](Graph& graph) { Lengthen(LastInput(graph)); }},
    {"missing input", [](Graph& graph) { graph.nodes[0].inputs.pop_back(); }},
    {"output's type", [](Graph& graph) { ChangeType(FirstOutput(graph)); }},
    {"output's extent", [](Graph& graph) { Lengthen(FirstOutput(graph)); }},
    {"parameters out of range", SpoilParams},
};

// Each type of the sample, in the plainest form that it has.
std::vector<Recipe> PlainRecipes(const Sample& sample) {
  std::vector<Recipe> recipes;
  const Form form = HasForm(sample, Form::kStatic)    ? Form::kStatic
                    : HasForm(sample, Form::kDynamic) ? Form::kDynamic
                                                      : Form::kFedLists;
  for (const ElementType& type : ElementTypes()) {
    if (sample.Suits(type)) recipes.push_back({&sample, &type, form});
  }
  return recipes;
}

// Every type gets every sample. The other forms are for the first type, and
// for every type of the first sample.
void AddOperatorCases(const Sample& sample, std::vector<SuiteCase>& cases) {
  const std::vector<Recipe> plain = PlainRecipes(sample);
  for (const Recipe& base : plain) {
    for (const Form form :
         {Form::kStatic, Form::kDynamic, Form::kFedWeights, Form::kFedLists}) {
      const bool wanted =
          form == base.form || sample.number == 1 || &base == plain.data();
      if (!wanted || !HasForm(sample, form)) continue;
      cases.push_back(
          {absl::StrCat("operators/", sample.op->name()),
           absl::StrCat(base.type->name, " #", sample.number, " ", Name(form)),
           ComputesRightly,
           {{&sample, base.type, form}}});
    }
  }
}

// A flaw counts where the operator's own checks refuse it.
absl::Status AddInvalidCases(const Sample& sample,
                             std::vector<SuiteCase>& cases) {
  Recipe recipe = PlainRecipes(sample).front();
  NNRT_ASSIGN_OR_RETURN(const Specimen valid, MakeSpecimen(recipe, 0));
  for (const Flaw& flaw : kFlaws) {
    Graph graph = valid.graph;
    flaw.spoil(graph);
    if (InferGraph(graph, reference::EvaluateConstant).ok()) continue;
    recipe.spoil = flaw.spoil;
    cases.push_back({absl::StrCat("invalid/", sample.op->name()),
                     flaw.name,
                     Refuses,
                     {recipe}});
  }
  return absl::OkStatus();
}

void Append(const std::vector<Recipe>& more, std::vector<Recipe>& recipes) {
  recipes.insert(recipes.end(), more.begin(), more.end());
}

}  // namespace

absl::StatusOr<std::unique_ptr<Suite>> MakeSuite() {
  auto suite = std::make_unique<Suite>();
  NNRT_ASSIGN_OR_RETURN(
      suite->samples,
      ParseSamples(absl::StrCat(StandardSamples(), ExtensionSamples())));
  NNRT_ASSIGN_OR_RETURN(suite->chain_samples, ParseSamples(kChainSamples));
  NNRT_ASSIGN_OR_RETURN(suite->state_samples, ParseSamples(kStateSamples));
  std::stable_sort(suite->samples.begin(), suite->samples.end(),
                   [](const Sample& a, const Sample& b) {
                     return absl::AsciiStrToLower(a.op->name()) <
                            absl::AsciiStrToLower(b.op->name());
                   });

  std::vector<SuiteCase>& cases = suite->cases;
  std::vector<const Sample*> firsts;
  for (const Sample& sample : suite->samples) {
    AddOperatorCases(sample, cases);
    if (sample.number == 1) firsts.push_back(&sample);
  }
  for (const Sample* sample : firsts) {
    NNRT_RETURN_IF_ERROR(AddInvalidCases(*sample, cases));
  }
  for (const Sample* sample : firsts) {
    cases.push_back({absl::StrCat("cache/", sample->op->name()), "round trip",
                     RestoresFromCache, PlainRecipes(*sample)});
  }

  std::vector<Recipe> chains;
  for (const Sample& sample : suite->chain_samples) {
    Append(PlainRecipes(sample), chains);
  }
  for (Recipe& chain : chains) chain.nodes = kChainLength;
  cases.push_back({"cancellation", "by the app", SurvivesCancelling, chains});
  cases.push_back({"cancellation", "by a deadline", SurvivesDeadlines, chains});

  for (const Sample& sample : suite->state_samples) {
    std::vector<Recipe> recipes = PlainRecipes(sample);
    const bool grows = sample.op->type() == OH_NN_OPS_CONCAT;
    for (Recipe& recipe : recipes) {
      if (grows) recipe.form = Form::kDynamic;
    }
    cases.push_back({"states", grows ? "one that grows" : "one of a fixed size",
                     KeepsState, recipes});
  }

  // A convolution has the most state to get wrong, but any operator will do.
  std::stable_partition(firsts.begin(), firsts.end(), [](const Sample* sample) {
    return sample->op->type() == OH_NN_OPS_CONV2D;
  });
  std::vector<Recipe> any;
  for (const Sample* sample : firsts) Append(PlainRecipes(*sample), any);
  cases.push_back(
      {"modes", "each that is offered", KeepsResultsInEachMode, any});
  cases.push_back(
      {"threads", "several executors at once", RunsConcurrently, any});
  return suite;
}

Verdict Attempt(const SuiteCase& source, const Recipe& recipe,
                const Trial& trial) {
  const absl::StatusOr<Specimen> specimen =
      MakeSpecimen(recipe, trial.options().inputs.random.seed);
  if (specimen.ok()) return source.probe(*specimen, trial);
  return absl::InternalError(absl::StrCat("the suite cannot make this case: ",
                                          specimen.status().message()));
}

}  // namespace nnrt::cli::suite
