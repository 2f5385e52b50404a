#include "tools/nnrt/check/suite/supervisor.h"

#include <algorithm>
#include <filesystem>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "frameworks/runtime/model_file.h"
#include "tools/nnrt/check/cases.h"
#include "tools/nnrt/check/suite/matrix.h"
#include "tools/nnrt/io/npy.h"
#include "tools/nnrt/io/report_file.h"
#include "tools/nnrt/session.h"

namespace nnrt::cli::suite {

namespace {

// Starting a driver may take longer than a short --timeout.
constexpr double kLeastStartSeconds = 60;

// A worker's message is a number, a space, and text.
std::pair<double, std::string> SplitMessage(absl::string_view message) {
  const std::pair<absl::string_view, std::string> parts =
      absl::StrSplit(message, absl::MaxSplits(' ', 1));
  double number = 0;
  return {absl::SimpleAtod(parts.first, &number) ? number : 0, parts.second};
}

// The number of a worker's first message. Its text is the device's name, or
// the error.
enum Greeting { kNoDevice, kInFloat32, kInFloat16 };

absl::Status Save(const Specimen& specimen,
                  const std::filesystem::path& folder) {
  if (std::error_code error;
      std::filesystem::create_directories(folder, error), error) {
    return InvalidError("cannot make ", Quoted(folder.native()), ": ",
                        error.message());
  }
  NNRT_RETURN_IF_ERROR(SaveModelFile(specimen.graph, folder / "model.nnrt"));
  NNRT_ASSIGN_OR_RETURN(const std::vector<Arrays> expected,
                        ExpectedOutputs(specimen));
  for (size_t run = 0; run < expected.size(); ++run) {
    for (const auto& [noun, arrays] :
         {std::pair("_input", &specimen.feeds[run]),
          std::pair("_expected", &expected[run])}) {
      for (size_t i = 0; i < arrays->size(); ++i) {
        NNRT_RETURN_IF_ERROR(
            WriteNpy((*arrays)[i].View(),
                     folder / absl::StrCat("run", run, noun, i, ".npy")));
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Supervisor::Start(CheckReport& report) {
  NNRT_ASSIGN_OR_RETURN(suite_, MakeSuite());
  const size_t hidden =
      std::erase_if(suite_->cases, [&](const SuiteCase& source) {
        return !PassesFilters(source.path, source.name, options_.check.filters);
      });
  if (suite_->cases.empty()) return NoneMatchError(hidden);
  report.support.emplace();
  return StartWorker(report);
}

void Supervisor::Serve(const Worker::Send& send) const {
  const absl::StatusOr<const RegisteredDevice*> device =
      ChooseDevice(options_.model);
  if (!device.ok()) {
    return send(absl::StrCat(kNoDevice, " ", device.status().message()));
  }
  const Trial trial(**device, options_);
  send(absl::StrCat(trial.in_float16() ? kInFloat16 : kInFloat32, " ",
                    (*device)->info.short_name));
  for (const SuiteCase& source : absl::MakeSpan(suite_->cases).subspan(next_)) {
    for (const Recipe& recipe : source.recipes) {
      const CaseResult result =
          Decide([&] { return Attempt(source, recipe, trial); });
      send(absl::StrCat(static_cast<int>(result.outcome), " ", result.seconds,
                        " ", result.message));
      if (result.outcome != Outcome::kUnsupported) break;
    }
  }
}

absl::Status Supervisor::StartWorker(CheckReport& report) {
  NNRT_ASSIGN_OR_RETURN(
      worker_,
      Worker::Start([this](const Worker::Send& send) { Serve(send); }));
  const absl::StatusOr<std::string> message =
      worker_->Receive(std::max(options_.check.timeout, kLeastStartSeconds));
  NNRT_RETURN_IF_ERROR(InContext("loading the drivers", message.status()));
  const auto [greeting, text] = SplitMessage(*message);
  if (static_cast<int>(greeting) == kNoDevice) return InvalidError(text);
  report.device = text;
  report.support->in_float16 = static_cast<int>(greeting) == kInFloat16;
  return absl::OkStatus();
}

absl::Status Supervisor::RunNext(CheckReport& report) {
  if (worker_ == nullptr) NNRT_RETURN_IF_ERROR(StartWorker(report));
  const SuiteCase& source = suite_->cases[next_];
  CaseResult result = {source.path, source.name, Outcome::kUnsupported};
  for (const Recipe& recipe : source.recipes) {
    const absl::StatusOr<std::string> message =
        worker_->Receive(options_.check.timeout);
    std::string text(message.status().message());
    result.outcome = Outcome::kFailed;
    if (message.ok()) {
      const auto [outcome, rest] = SplitMessage(*message);
      const auto [seconds, remark] = SplitMessage(rest);
      result.outcome = static_cast<Outcome>(static_cast<int>(outcome));
      result.seconds += seconds;
      text = remark;
    } else {
      worker_.reset();
    }
    if (result.outcome == Outcome::kFailed) {
      result.directions = Directions(source, recipe, report.device);
    }
    // Of several refusals, the first is for the commonest type.
    if (result.outcome != Outcome::kUnsupported || result.message.empty()) {
      result.message = text;
    }
    if (result.outcome != Outcome::kUnsupported) break;
  }

  Enter(source, result.outcome, *report.support);
  report.results.push_back(std::move(result));
  ++next_;
  return absl::OkStatus();
}

std::vector<std::string> Supervisor::Directions(
    const SuiteCase& source, const Recipe& recipe,
    const std::string& device) const {
  const uint32_t seed = options_.inputs.random.seed;
  const absl::StatusOr<Specimen> specimen = MakeSpecimen(recipe, seed);
  if (!specimen.ok()) return {};
  const std::string title = CaseTitle(source.path, source.name);
  std::vector<std::string> lines = {
      "graph: " + Describe(specimen->graph),
      absl::StrCat("again: nnrt check --device ", device, " --filter \"", title,
                   "\"", seed == 0 ? "" : absl::StrCat(" --seed ", seed),
                   options_.model.float16 ? " --float16" : "")};
  if (!options_.check.save) return lines;
  const std::filesystem::path folder =
      std::filesystem::path(*options_.check.save) / SafeFileName(title);
  const absl::Status saved = Save(*specimen, folder);
  lines.push_back(saved.ok() ? "saved: " + folder.native()
                             : absl::StrCat("not saved: ", saved.message()));
  return lines;
}

}  // namespace nnrt::cli::suite
