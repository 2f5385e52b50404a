// A sample made into a graph, with values to feed it.
#ifndef NNRT_TOOLS_NNRT_CHECK_SUITE_SPECIMEN_H_
#define NNRT_TOOLS_NNRT_CHECK_SUITE_SPECIMEN_H_

#include <cstdint>
#include <string>
#include <vector>

#include "tools/nnrt/check/suite/sample.h"
#include "tools/nnrt/check/trial.h"

namespace nnrt::cli::suite {

// Which of a sample's inputs are fed, and not constants.
enum class Form {
  // Those with an N or an M, or else the first random one.
  kStatic,
  // The same ones, with N and M left open and changed from run to run.
  kDynamic,
  // All random ones: weights too.
  kFedWeights,
  // Axes, shapes and the like too.
  kFedLists,
};

const char* Name(Form form);

// False if the form repeats an earlier one, or if the runtime would fold the
// node and leave the device nothing to do.
bool HasForm(const Sample& sample, Form form);

struct Recipe {
  const Sample* sample = nullptr;
  const ElementType* type = nullptr;
  Form form = Form::kStatic;
  // More than 1 makes a chain, in which each node's first input is the last
  // one's output.
  int nodes = 1;
  // Makes the graph invalid.
  void (*spoil)(Graph&) = nullptr;
};

struct Specimen {
  // Its outputs are declared in full, as an app's are.
  Graph graph;
  // The inputs of each run.
  std::vector<Arrays> feeds;
};

// Floats are all exact in float16, and so are the real values of quantised
// inputs. So no device's rounding can move one across a step of Floor or TopK.
absl::StatusOr<Specimen> MakeSpecimen(const Recipe& recipe, uint32_t seed);

// The reference device's outputs for each run.
absl::StatusOr<std::vector<Arrays>> ExpectedOutputs(const Specimen& specimen);

// "Softmax(x FLOAT32 [2, 7], axis = [0]) -> y FLOAT32 [2, 7]", for the first
// node.
std::string Describe(const Graph& graph);

}  // namespace nnrt::cli::suite

#endif  // NNRT_TOOLS_NNRT_CHECK_SUITE_SPECIMEN_H_
