#include "device/cpu/cpu_device.h"

#include <algorithm>
#include <optional>

#include "absl/strings/numbers.h"
#include "device/cpu/machine.h"
#include "device/cpu/planner.h"
#include "device/cpu/runner.h"
#include "device/reference/evaluate.h"
#include "graph/high_water.h"

namespace nnrt::cpu {

namespace {

constexpr int kMaxThreads = 1024;
constexpr std::chrono::milliseconds kExtremeSpin{20};

absl::StatusOr<ThreadSettings> ChooseThreads(const CompileOptions& options) {
  ThreadSettings threads = {.count = 0};
  if (const auto config = options.configs.find("threads");
      config != options.configs.end()) {
    if (!absl::SimpleAtoi(config->second, &threads.count) ||
        threads.count < 0 || threads.count > kMaxThreads) {
      return WithReturnCode(
          InvalidError("config \"threads\": expected a number from 1 to ",
                       kMaxThreads, ", or 0 for the default, found ",
                       Quoted(config->second)),
          OH_NN_INVALID_PARAMETER);
    }
  }
  const OH_NN_PerformanceMode mode = options.performance_mode;
  if (threads.count == 0) {
    threads.count =
        mode == OH_NN_PERFORMANCE_LOW
            ? 1
            : CeilDiv(UsableCores(), mode == OH_NN_PERFORMANCE_MEDIUM ? 2 : 1);
  }
  if (mode == OH_NN_PERFORMANCE_LOW) threads.spin = {};
  if (mode == OH_NN_PERFORMANCE_EXTREME) threads.spin = kExtremeSpin;
  return threads;
}

class CpuExecution final : public Execution {
 public:
  explicit CpuExecution(const Program& program)
      : target_(program.target()),
        main_(program.main()),
        runner_(program.target(), program.main()) {}

  absl::Status Run(absl::Span<const TensorView> inputs,
                   absl::Span<OutputBuffer> outputs,
                   const StopToken& stop) override {
    const PriorityScope priority(target_.priority);
    Workers workers(target_.threads, stop, target_.priority);
    size_t largest_block = 0;
    absl::Status status = runner_.Run(
        inputs, outputs, {workers, stop, priority, profile_, largest_block});
    if (high_water_.ShouldRelease(largest_block)) runner_.ReleaseMemory();
    return status;
  }

  absl::StatusOr<std::unique_ptr<State>> KeepState(
      size_t input, size_t output, const TensorView& first) override {
    const std::optional<int> axis = main_.GrowthAxis(input, output);
    if (!axis) return KeepInMemory(first);
    return KeepInMemory(first, Growth{*axis, [=, this](Room room) {
                                        runner_.SetRoom(input, output, room);
                                      }});
  }

  void RecordInto(Profile* profile) override { profile_ = profile; }

 private:
  const Target& target_;
  const Routine& main_;
  Runner runner_;
  HighWater high_water_;
  Profile* profile_ = nullptr;
};

class CpuModel final : public PreparedModel {
 public:
  explicit CpuModel(std::unique_ptr<Program> program)
      : program_(std::move(program)) {}

  absl::StatusOr<std::unique_ptr<Execution>> CreateExecution() const override {
    return std::make_unique<CpuExecution>(*program_);
  }

  absl::StatusOr<Buffer> ExportCache() const override {
    return program_->packed_weights();
  }

  const Program& program() const { return *program_; }

 private:
  std::unique_ptr<Program> program_;
};

class CpuDevice final : public Device {
 public:
  explicit CpuDevice(std::optional<int64_t> l2_bytes) : l2_bytes_(l2_bytes) {}

  DeviceInfo info() const override {
    return {"cpu", "cpu_nnrt_v1_0", OH_NN_CPU,
            absl::StrCat(ProcessorName(), ", ", BestKernels().target,
                         " kernels, ", UsableCores(), " thread(s)")};
  }

  Capabilities capabilities() const override {
    return {.float16 = true,
            .performance_modes = true,
            .priorities = true,
            .caches = true,
            .async_runs = true,
            .accepts_rewrites = true,
            .defers_weights = true};
  }

  absl::StatusOr<std::vector<absl::Status>> QuerySupport(
      const Graph& graph) const override {
    return reference::SupportOfKernels(graph);
  }

  Prepared Prepare(Graph graph, const CompileOptions& options) const override {
    return Restore(std::move(graph), options, {});
  }

  Prepared Restore(Graph graph, const CompileOptions& options,
                   const Buffer& cache) const override {
    NNRT_ASSIGN_OR_RETURN(const ThreadSettings threads, ChooseThreads(options));
    const Target target = {&BestKernels(), l2_bytes_.value_or(L2CacheBytes()),
                           threads, options.priority, options.float16};
    NNRT_ASSIGN_OR_RETURN(auto program,
                          Program::Compile(std::move(graph), target, cache));
    return std::make_unique<CpuModel>(std::move(program));
  }

 private:
  std::optional<int64_t> l2_bytes_;
};

}  // namespace

std::shared_ptr<Device> CreateDevice() {
  return std::make_shared<CpuDevice>(std::nullopt);
}

std::shared_ptr<Device> CreateDeviceForCache(int64_t l2_bytes) {
  return std::make_shared<CpuDevice>(l2_bytes);
}

absl::StatusOr<ArenaSize> MeasureArena(const PreparedModel& model) {
  const auto* own = dynamic_cast<const CpuModel*>(&model);
  if (own == nullptr) return UnsupportedError("only the cpu device tells it");
  const Program& program = own->program();
  const Graph& graph = *program.main().graph;
  NNRT_ASSIGN_OR_RETURN(const Plan plan,
                        Planner::MakePlan(program.target(), program.main(),
                                          program.main().FirstValues(), 0));
  return ArenaSize{plan.arena_bytes, plan.end == graph.nodes.size()};
}

}  // namespace nnrt::cpu
