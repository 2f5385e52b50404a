#include "tools/nnrt/check/trial.h"

#include <algorithm>
#include <chrono>
#include <new>
#include <utility>

#include "absl/strings/str_join.h"
#include "device/reference/reference_device.h"
#include "tools/nnrt/inputs/feeds.h"
#include "tools/nnrt/session.h"

namespace nnrt::cli {

namespace {

absl::StatusOr<Arrays> RunOn(const RegisteredDevice& device,
                             const ModelOptions& options, const Graph& graph,
                             const Arrays& inputs) {
  NNRT_ASSIGN_OR_RETURN(const auto model, CompileFor(device, options, graph));
  NNRT_ASSIGN_OR_RETURN(Runner runner, Runner::Create(model));
  Arrays outputs = model->outputs();
  std::vector<OutputBuffer> results(outputs.size());
  NNRT_RETURN_IF_ERROR(runner.Run(ViewsOf(inputs), absl::MakeSpan(results)));
  for (size_t i = 0; i < outputs.size(); ++i) {
    outputs[i].type = results[i].view().type;
    outputs[i].shape = results[i].view().shape;
    outputs[i].data = results[i].Release();
  }
  return outputs;
}

}  // namespace

absl::StatusOr<Arrays> RunOnReference(const Graph& graph,
                                      const Arrays& inputs) {
  // Not the registry's: the suite's supervisor must not look at the devices.
  const RegisteredDevice device = {.device = reference::CreateDevice()};
  absl::StatusOr<Arrays> outputs = RunOn(device, {}, graph, inputs);
  NNRT_RETURN_IF_ERROR(InContext("on the reference device", outputs.status()));
  return outputs;
}

CaseResult Decide(const std::function<Verdict()>& run) {
  const auto start = std::chrono::steady_clock::now();
  Verdict verdict;
  try {
    verdict = run();
  } catch (const std::bad_alloc&) {
    verdict = absl::ResourceExhaustedError("out of memory");
  }
  const std::chrono::duration<double> time =
      std::chrono::steady_clock::now() - start;
  return {.outcome = verdict.ok() ? Outcome::kPassed
                     : absl::IsUnimplemented(verdict.status())
                         ? Outcome::kUnsupported
                         : Outcome::kFailed,
          .message = verdict.value_or(std::string(verdict.status().message())),
          .seconds = time.count()};
}

bool Trial::in_float16() const {
  return options_.model.float16 ||
         device_.device->capabilities().always_float16;
}

absl::StatusOr<Arrays> Trial::Run(const Graph& graph,
                                  const Arrays& inputs) const {
  return RunOn(device_, options_.model, graph, inputs);
}

absl::StatusOr<Arrays> Trial::RunOnReference(const Graph& graph,
                                             const Arrays& inputs) {
  judged_itself_ |= device_.info.short_name == kReferenceDevice;
  return cli::RunOnReference(graph, inputs);
}

absl::StatusOr<double> Trial::Compare(const Tensor& found,
                                      const Tensor& expected,
                                      const Tolerances& defaults) const {
  Tolerance tolerance = defaults(expected.type);
  tolerance.absolute = options_.check.absolute.value_or(tolerance.absolute);
  tolerance.relative = options_.check.relative.value_or(tolerance.relative);
  return cli::Compare(found.View(), expected.View(), tolerance);
}

Verdict Trial::Judge(const Arrays& found, const Arrays& expected,
                     const Tolerances& defaults) const {
  if (found.size() != expected.size()) {
    return InvalidError("expected ", expected.size(), " output(s), found ",
                        found.size());
  }
  double largest = 0;
  std::vector<std::string> compared;
  for (size_t i = 0; i < found.size(); ++i) {
    const absl::StatusOr<double> error =
        Compare(found[i], expected[i], defaults);
    const std::string& name = found[i].name;
    NNRT_RETURN_IF_ERROR(InContext(
        absl::StrCat("output ", i, name.empty() ? "" : " " + Quoted(name)),
        error.status()));
    largest = std::max(largest, *error);
    compared.push_back(found[i].View().ToString());
  }
  return absl::StrCat(absl::StrJoin(compared, ", "), "; largest error ",
                      largest);
}

Tolerances FixedTolerances(double absolute, double relative) {
  return [=](DataType /*type*/) { return Tolerance{absolute, relative}; };
}

Tolerances ReferenceTolerances(double relative, bool sums) {
  return [=](DataType type) {
    const bool half = type == DataType::kFloat16;
    return Tolerance{.absolute = half ? 1e-3 : 1e-5,
                     .relative = half ? 1e-2 : relative,
                     .sums = sums,
                     .allows_one_step = true};
  };
}

}  // namespace nnrt::cli
