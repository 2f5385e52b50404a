// What cases of every kind need: a device to run on, and a way to judge it.
#ifndef NNRT_TOOLS_NNRT_CHECK_TRIAL_H_
#define NNRT_TOOLS_NNRT_CHECK_TRIAL_H_

#include <functional>
#include <string>
#include <vector>

#include "device/hal/registry.h"
#include "tools/nnrt/check/compare.h"
#include "tools/nnrt/check/results.h"
#include "tools/nnrt/options.h"

namespace nnrt::cli {

// The device that others are judged by.
inline constexpr char kReferenceDevice[] = "reference";

using Arrays = std::vector<Tensor>;

// A pass says what was compared. kUnimplemented means that the case is
// unsupported, and any other error that it failed.
using Verdict = absl::StatusOr<std::string>;

// The default bounds for a result of each type.
using Tolerances = std::function<Tolerance(DataType)>;

// Times `run`, and gives all of its result but the path and the name.
CaseResult Decide(const std::function<Verdict()>& run);

// Compiles the graph and runs it once. The outputs have their names.
absl::StatusOr<Arrays> RunOnReference(const Graph& graph, const Arrays& inputs);

class Trial {
 public:
  Trial(const RegisteredDevice& device, const Options& options)
      : device_(device), options_(options) {}

  const RegisteredDevice& device() const { return device_; }
  const Options& options() const { return options_; }
  // Whether the device's floats are held only to the precision of FLOAT16.
  bool in_float16() const;
  // Whether the reference device has been its own judge.
  bool judged_itself() const { return judged_itself_; }

  absl::StatusOr<Arrays> Run(const Graph& graph, const Arrays& inputs) const;
  absl::StatusOr<Arrays> RunOnReference(const Graph& graph,
                                        const Arrays& inputs);

  // The command line's bounds replace the defaults.
  absl::StatusOr<double> Compare(const Tensor& found, const Tensor& expected,
                                 const Tolerances& defaults) const;
  Verdict Judge(const Arrays& found, const Arrays& expected,
                const Tolerances& defaults) const;

 private:
  const RegisteredDevice& device_;
  const Options& options_;
  bool judged_itself_ = false;
};

// The same bounds for every type.
Tolerances FixedTolerances(double absolute, double relative);

// For a device against the reference. FLOAT16 gets wider bounds.
Tolerances ReferenceTolerances(double relative, bool sums);

struct Case {
  // The file or test folder.
  std::string path;
  // Within that; empty if the case is all of it.
  std::string name;
  std::function<Verdict(Trial&)> run;
};

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_CHECK_TRIAL_H_
