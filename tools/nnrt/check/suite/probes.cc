#include "tools/nnrt/check/suite/probes.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <functional>
#include <future>
#include <memory>
#include <thread>
#include <utility>
#include <vector>

#include "frameworks/runtime/fallback.h"
#include "frameworks/runtime/memory_runner.h"
#include "tools/nnrt/check/suite/state_probe.h"
#include "tools/nnrt/inputs/random_input.h"
#include "tools/nnrt/session.h"

namespace nnrt::cli::suite {

namespace {

using Clock = StopToken::Clock;
using Model = std::shared_ptr<const CompiledModel>;

// Fills each output before a run, and these many bytes after it.
constexpr std::byte kUnwritten{0xa5};
constexpr size_t kGuardBytes = 64;

// Whatever its code, an error after a claim is a failure.
absl::Status Fault(absl::string_view context, const absl::Status& status) {
  return status.ok() ? status : InvalidError(context, ": ", status.message());
}

absl::Status CheckClaimed(const Graph& graph, const Trial& trial) {
  const auto support = SupportOf(*trial.device().device, graph);
  NNRT_RETURN_IF_ERROR(Fault("asked what it supports", support.status()));
  for (const absl::Status& answer : *support) {
    if (!answer.ok()) return UnsupportedError(answer.message());
  }
  return absl::OkStatus();
}

CompileOptions BaseOptions(const Trial& trial) {
  CompileOptions options =
      CompileOptionsFor(trial.device(), trial.options().model);
  // The CPU would hide a claim that the device cannot keep.
  options.configs.erase(kFallbackConfig);
  return options;
}

absl::StatusOr<Model> Compile(const Graph& graph, const Trial& trial,
                              const CompileOptions& options,
                              const Buffer& cache = {}) {
  CompiledModel::Result model =
      CompiledModel::Compile(graph, trial.device().device, options, cache);
  NNRT_RETURN_IF_ERROR(Fault(cache.has_value()
                                 ? "it cannot restore its own cache"
                                 : "it claims the graph, but cannot compile it",
                             model.status()));
  return model;
}

absl::StatusOr<Model> CompileIfClaimed(const Graph& graph, const Trial& trial) {
  NNRT_RETURN_IF_ERROR(CheckClaimed(graph, trial));
  return Compile(graph, trial, BaseOptions(trial));
}

// An executor as an app has it, on memory that the device allocates.
class AppExecutor {
 public:
  static absl::StatusOr<AppExecutor> Create(const Model& model) {
    absl::StatusOr<Runner> runner = Runner::Create(model);
    NNRT_RETURN_IF_ERROR(Fault("it cannot make an executor", runner.status()));
    return AppExecutor(*std::move(runner));
  }

  // Each output gets as much room as its counterpart in `like` takes.
  absl::StatusOr<Arrays> Run(const Arrays& inputs, const Arrays& like,
                             const StopToken& stop = {}) {
    NNRT_RETURN_IF_ERROR(Bind(inputs, like));
    NNRT_RETURN_IF_ERROR(runner_.Compute(stop));
    NNRT_RETURN_IF_ERROR(runner_.Deliver());
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (std::memcmp(memory_[i].data(), inputs[i].data.data(),
                      inputs[i].data.size()) != 0) {
        return InvalidError("it changed ", runner_.model().InputLabel(i));
      }
    }
    Arrays outputs = runner_.model().outputs();
    for (size_t i = 0; i < outputs.size(); ++i) {
      const std::byte* data = memory_[inputs.size() + i].data();
      const std::byte* guard = data + like[i].data.size();
      if (std::cmp_not_equal(std::count(guard, guard + kGuardBytes, kUnwritten),
                             kGuardBytes)) {
        return InvalidError("it wrote past the end of ",
                            runner_.model().OutputLabel(i));
      }
      const TensorView& result = runner_.result(i);
      outputs[i].type = result.type;
      outputs[i].shape = result.shape;
      NNRT_ASSIGN_OR_RETURN(outputs[i].data,
                            Buffer::CopyOf(data, result.bytes()));
    }
    return outputs;
  }

 private:
  explicit AppExecutor(Runner runner) : runner_(std::move(runner)) {}

  absl::Status Bind(const Arrays& inputs, const Arrays& like) {
    memory_.clear();
    for (const Arrays* arrays : {&inputs, &like}) {
      for (const Tensor& array : *arrays) {
        NNRT_ASSIGN_OR_RETURN(
            SharedMemory memory,
            runner_.model().device().Allocate(array.data.size() + kGuardBytes));
        std::fill_n(memory.data(), memory.size(), kUnwritten);
        memory_.push_back(std::move(memory));
      }
    }
    for (size_t i = 0; i < inputs.size(); ++i) {
      std::copy_n(inputs[i].data.data(), inputs[i].data.size(),
                  memory_[i].data());
      runner_.BindInput(i, inputs[i].View(), memory_[i]);
    }
    for (size_t i = 0; i < like.size(); ++i) {
      runner_.BindOutput(i, memory_[inputs.size() + i], like[i].data.size());
    }
    return absl::OkStatus();
  }

  // The inputs', then the outputs'.
  std::vector<SharedMemory> memory_;
  MemoryRunner runner_;
};

Verdict Judge(const absl::StatusOr<Arrays>& found, const Arrays& expected,
              const Trial& trial, bool in_float16 = false) {
  NNRT_RETURN_IF_ERROR(found.status());
  const Tolerances usual = ReferenceTolerances(1e-4, /*sums=*/true);
  in_float16 = in_float16 || trial.in_float16();
  return trial.Judge(*found, expected, [&](DataType type) {
    return usual(in_float16 ? DataType::kFloat16 : type);
  });
}

// Whether the inputs lie within the ranges that the device has stated.
absl::Status CheckInRanges(const CompiledModel& model, const Arrays& inputs) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    NNRT_RETURN_IF_ERROR(model.CheckInput(i, inputs[i].View()));
  }
  return absl::OkStatus();
}

Verdict RunAll(const Model& model, const Specimen& specimen, const Trial& trial,
               bool in_float16 = false) {
  NNRT_ASSIGN_OR_RETURN(const std::vector<Arrays> expected,
                        ExpectedOutputs(specimen));
  NNRT_ASSIGN_OR_RETURN(AppExecutor executor, AppExecutor::Create(model));
  const bool dynamic =
      std::any_of(model->inputs().begin(), model->inputs().end(),
                  [](const Tensor& input) { return !input.shape.IsStatic(); });
  Verdict verdict =
      UnsupportedError("no run's shapes are within the device's ranges");
  for (size_t run = 0; run < expected.size(); ++run) {
    const Arrays& inputs = specimen.feeds[run];
    const absl::Status in_ranges = CheckInRanges(*model, inputs);
    if (!in_ranges.ok() && dynamic) continue;
    verdict = in_ranges.ok() ? Judge(executor.Run(inputs, expected[run]),
                                     expected[run], trial, in_float16)
                             : in_ranges;
    NNRT_RETURN_IF_ERROR(
        Fault(absl::StrCat("run ", run,
                           dynamic ? " on " + inputs[0].shape.ToString() : ""),
              verdict.status()));
  }
  return verdict;
}

// A copy, as a cache is when it comes from a file.
absl::StatusOr<Buffer> ExportedCache(const CompiledModel& model) {
  const absl::StatusOr<Buffer> cache = model.prepared().ExportCache();
  NNRT_RETURN_IF_ERROR(Fault("it cannot export a cache", cache.status()));
  return cache->has_value() ? Buffer::CopyOf(cache->data(), cache->size())
                            : cache;
}

// Makes the run that `run` starts stop after `delay`.
using StoppedRun = std::function<absl::StatusOr<Arrays>(const StopToken&)>;
using Stopper = absl::StatusOr<Arrays> (*)(const StoppedRun& run,
                                           Clock::duration delay);

// A chain's rounding errors add up, so the device is held to its own results.
Verdict SurvivesStops(const Specimen& specimen, const Trial& trial,
                      Stopper stopper) {
  NNRT_ASSIGN_OR_RETURN(const Model model,
                        CompileIfClaimed(specimen.graph, trial));
  NNRT_ASSIGN_OR_RETURN(AppExecutor executor, AppExecutor::Create(model));
  const Arrays& inputs = specimen.feeds[0];
  // A chain's output is as large as its input.
  const Arrays like = {inputs[0]};
  const auto start = Clock::now();
  const absl::StatusOr<Arrays> expected = executor.Run(inputs, like);
  const Clock::duration whole = Clock::now() - start;
  NNRT_RETURN_IF_ERROR(Fault("the first run", expected.status()));

  int stopped = 0;
  constexpr int kStops = 4;
  for (int i = 0; i < kStops; ++i) {
    const absl::StatusOr<Arrays> found = stopper(
        [&](const StopToken& stop) { return executor.Run(inputs, like, stop); },
        whole * i / (2 * kStops));
    if (absl::IsCancelled(found.status()) ||
        absl::IsDeadlineExceeded(found.status())) {
      ++stopped;
    } else {
      NNRT_RETURN_IF_ERROR(Fault("a run that ended before its stop",
                                 Judge(found, *expected, trial).status()));
    }
    NNRT_RETURN_IF_ERROR(
        Fault("the run after a stopped one",
              Judge(executor.Run(inputs, like), *expected, trial).status()));
  }
  return absl::StrCat(stopped, " of ", kStops,
                      " runs were stopped, and each next one was right");
}

}  // namespace

Verdict ComputesRightly(const Specimen& specimen, const Trial& trial) {
  NNRT_ASSIGN_OR_RETURN(const Model model,
                        CompileIfClaimed(specimen.graph, trial));
  return RunAll(model, specimen, trial);
}

Verdict Refuses(const Specimen& specimen, const Trial& trial) {
  // Apps may ask about any graph. Both answers are right; no answer is not.
  const absl::Status claim = CheckClaimed(specimen.graph, trial);
  if (!claim.ok() && !absl::IsUnimplemented(claim)) return claim;
  NNRT_ASSIGN_OR_RETURN(const Arrays inputs, RandomInputs(specimen.graph, {}));
  const absl::Status status = trial.Run(specimen.graph, inputs).status();
  if (status.ok()) return InvalidError("it ran an invalid graph");
  if (absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status)) {
    return status;
  }
  return std::string(status.message());
}

Verdict RestoresFromCache(const Specimen& specimen, const Trial& trial) {
  const Capabilities has = trial.device().device->capabilities();
  if (!has.caches) {
    return UnsupportedError("the device keeps no cache");
  }
  NNRT_ASSIGN_OR_RETURN(Model model, CompileIfClaimed(specimen.graph, trial));
  Buffer cache;
  for (const char* round : {"restored", "restored twice"}) {
    NNRT_ASSIGN_OR_RETURN(cache, ExportedCache(*model));
    // A cache must not lean on the model that it came from.
    model.reset();
    NNRT_ASSIGN_OR_RETURN(
        model, Compile(specimen.graph, trial, BaseOptions(trial), cache));
    NNRT_RETURN_IF_ERROR(Fault(round, RunAll(model, specimen, trial).status()));
  }
  return absl::StrCat("restored twice from ", cache.size(), " bytes");
}

Verdict SurvivesCancelling(const Specimen& specimen, const Trial& trial) {
  return SurvivesStops(
      specimen, trial, [](const StoppedRun& run, Clock::duration delay) {
        StopToken stop;
        if (delay == Clock::duration::zero()) stop.Cancel();
        const std::future<void> canceller = std::async(std::launch::async, [&] {
          std::this_thread::sleep_for(delay);
          stop.Cancel();
        });
        return run(stop);
      });
}

Verdict SurvivesDeadlines(const Specimen& specimen, const Trial& trial) {
  return SurvivesStops(specimen, trial,
                       [](const StoppedRun& run, Clock::duration delay) {
                         return run(StopToken(Clock::now() + delay));
                       });
}

Verdict KeepsResultsInEachMode(const Specimen& specimen, const Trial& trial) {
  NNRT_RETURN_IF_ERROR(CheckClaimed(specimen.graph, trial));
  const Capabilities has = trial.device().device->capabilities();
  std::vector<std::pair<std::string, CompileOptions>> modes;
  const auto add = [&](std::string name) -> CompileOptions& {
    return modes.emplace_back(std::move(name), BaseOptions(trial)).second;
  };
  add("an unknown config").configs["no_device_knows_this"] = "1";
  if (has.float16) add("float16 mode").float16 = true;
  for (int i = OH_NN_PERFORMANCE_LOW;
       has.performance_modes && i <= OH_NN_PERFORMANCE_EXTREME; ++i) {
    add(absl::StrCat("performance mode ", i)).performance_mode =
        static_cast<OH_NN_PerformanceMode>(i);
  }
  for (int i = OH_NN_PRIORITY_LOW; has.priorities && i <= OH_NN_PRIORITY_HIGH;
       ++i) {
    add(absl::StrCat("priority ", i)).priority = static_cast<OH_NN_Priority>(i);
  }
  for (const auto& [name, options] : modes) {
    const absl::StatusOr<Model> model = Compile(specimen.graph, trial, options);
    NNRT_RETURN_IF_ERROR(Fault(
        "with " + name,
        model.ok() ? RunAll(*model, specimen, trial, options.float16).status()
                   : model.status()));
  }
  return absl::StrCat(modes.size(), " mode(s)");
}

Verdict KeepsState(const Specimen& specimen, const Trial& trial) {
  NNRT_ASSIGN_OR_RETURN(const Model model,
                        CompileIfClaimed(specimen.graph, trial));
  const Arrays& first = specimen.feeds[0];
  if (!CheckInRanges(*model, first).ok()) {
    return UnsupportedError("the shapes are outside the device's ranges");
  }
  Verdict verdict = TryState(model, first, trial);
  NNRT_RETURN_IF_ERROR(Fault("with a state", verdict.status()));
  return verdict;
}

Verdict RunsConcurrently(const Specimen& specimen, const Trial& trial) {
  constexpr int kThreads = 4;
  constexpr int kExecutorsEach = 5;
  NNRT_ASSIGN_OR_RETURN(const Model model,
                        CompileIfClaimed(specimen.graph, trial));
  std::vector<std::future<absl::Status>> threads(kThreads);
  for (std::future<absl::Status>& thread : threads) {
    thread = std::async(std::launch::async, [&] {
      absl::Status status;
      for (int i = 0; i < kExecutorsEach; ++i) {
        status.Update(RunAll(model, specimen, trial).status());
      }
      return status;
    });
  }
  for (std::future<absl::Status>& thread : threads) {
    NNRT_RETURN_IF_ERROR(thread.get());
  }
  return absl::StrCat(kThreads, " threads agreed with the reference");
}

}  // namespace nnrt::cli::suite
