#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "graph/file.h"
#include "graph/metadata.h"
#include "tools/nnrt/commands.h"
#include "tools/nnrt/console.h"
#include "tools/nnrt/io/array.h"
#include "tools/nnrt/io/content.h"
#include "tools/nnrt/io/labels.h"
#include "tools/nnrt/io/npz.h"
#include "tools/nnrt/json.h"
#include "tools/nnrt/saver.h"
#include "tools/nnrt/top_classes.h"

namespace nnrt::cli {

namespace {

using Labels = std::vector<std::string>;

absl::StatusOr<Labels> ReadLabels(const std::optional<std::string>& path) {
  if (!path) return Labels();
  NNRT_ASSIGN_OR_RETURN(const Buffer bytes, ReadInput(*path));
  absl::StatusOr<Labels> labels = DecodeLabels(AsText(bytes));
  NNRT_RETURN_IF_ERROR(InContext(Quoted(*path), labels.status()));
  return labels;
}

// Those in the archive that ends a TFLite file. They are only an aid, so any
// fault gives none.
Labels AttachedLabels(const Session& session) {
  const Metadata* metadata = session.model->metadata();
  if (metadata == nullptr ||
      !metadata->properties.contains(kLabelsFileProperty)) {
    return {};
  }
  const absl::StatusOr<Buffer> model = ReadInput(session.path);
  if (!model.ok()) return {};
  const absl::StatusOr<Buffer> text = ExtractZipped(
      AsText(*model), metadata->properties.at(kLabelsFileProperty));
  return text.ok() ? DecodeLabels(AsText(*text)).value_or(Labels()) : Labels();
}

// With labels, only the outputs that they fit are ranked.
absl::Status AddTopClasses(const RunOptions& options, const Labels& labels,
                           const std::vector<Tensor>& declared,
                           const std::vector<OutputBuffer>& results,
                           std::vector<OutputReport>& outputs) {
  constexpr int64_t kDefaultTop = 5;
  const bool is_asked = options.top || options.labels || options.softmax;
  std::vector<std::string> misfits;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const int64_t classes = ClassCount(outputs[i].shape);
    const bool fits = !labels.empty() && classes == std::ssize(labels);
    if (options.labels && !fits) {
      misfits.push_back(
          absl::StrCat(Quoted(outputs[i].name), " has ", classes, " classes"));
    } else if (is_asked ||
               (fits && outputs[i].shape.NumElements() == classes)) {
      TensorView scores = results[i].view();
      scores.quantization = declared[i].View().quantization;
      outputs[i].top = TopClasses(scores, options.top.value_or(kDefaultTop),
                                  options.softmax, fits ? labels : Labels());
    }
  }
  if (misfits.size() < outputs.size()) return absl::OkStatus();
  return InvalidError(Quoted(*options.labels), " has ", labels.size(),
                      " labels, but output ",
                      absl::StrJoin(misfits, ", and output "));
}

void PrintOutput(const OutputReport& output) {
  PrintLine("  ", Heading(output),
            output.file ? ", saved as " + Printable(*output.file) : "");
  for (size_t row = 0; row < output.top.size(); ++row) {
    if (output.top.size() > 1) PrintLine("    row ", row);
    for (const ClassScore& entry : output.top[row]) {
      PrintLine(absl::StrFormat("  %10.4f %6d", entry.score, entry.index),
                entry.label ? "  " + *entry.label : "");
    }
  }
  const TensorView first = output.first_values.View();
  if (!output.top.empty() || first.size() == 0) return;
  std::string values;
  for (int64_t i = 0; i < first.size(); ++i) {
    absl::StrAppend(&values, " ", ElementText(first, i));
  }
  const bool complete = first.size() == output.shape.NumElements();
  PrintLine("   ", values, complete ? "" : " ...");
  if (!complete) {
    PrintLine("    min ", output.min, ", max ", output.max, ", mean ",
              output.mean);
  }
}

void PrintRun(const std::string& title, const RunReport& run) {
  const OutputReport& first = run.outputs.front();
  if (run.outputs.size() == 1 && !first.file && first.top.size() == 1 &&
      first.top[0].size() == 1) {
    const ClassScore& best = first.top[0][0];
    PrintLine(title, ": ", best.label.value_or(absl::StrCat(best.index)),
              absl::StrFormat(" (%.4f)", best.score));
    return;
  }
  PrintLine(title);
  for (const InputReport& input : run.inputs) {
    if (!input.file) PrintLine("  input ", Heading(input));
  }
  for (const OutputReport& output : run.outputs) PrintOutput(output);
}

}  // namespace

absl::Status RunCommand(const Options& options) {
  RunOptions wanted = options.run;
  NNRT_ASSIGN_OR_RETURN(Labels labels, ReadLabels(wanted.labels));
  NNRT_ASSIGN_OR_RETURN(const Session session, OpenSession(options.model));
  if (!wanted.labels) labels = AttachedLabels(session);
  if (session.is_built_in()) {
    Note(
        "no model is named, so the built-in digit classifier runs; see nnrt "
        "run --help");
    wanted.top = wanted.top.value_or(1);
  }
  NNRT_ASSIGN_OR_RETURN(const std::vector<Feed> feeds, PlanFeeds(session));
  NNRT_ASSIGN_OR_RETURN(Runner runner, Runner::Create(session.model));
  const std::vector<Tensor>& outputs = session.model->outputs();
  std::vector<OutputBuffer> results(outputs.size());
  Saver saver(wanted.output.value_or(""), feeds.size(),
              SampleRate(session, options.inputs));
  const bool is_piped = wanted.output == "-" || wanted.output == "/dev/stdout";
  if (is_piped && options.json) {
    return InvalidError("--json and --output cannot both have standard output");
  }
  std::vector<RunReport> runs;
  for (const Feed& feed : feeds) {
    const std::string title = feed.Title(options.inputs);
    NNRT_ASSIGN_OR_RETURN(const std::vector<Tensor> values,
                          ReadFeed(session, feed, options.inputs));
    NNRT_RETURN_IF_ERROR(
        InContext("cannot run on " + title,
                  runner.Run(ViewsOf(values), absl::MakeSpan(results))));
    RunReport run = {DescribeInputs(session, feed, values)};
    for (size_t i = 0; i < outputs.size(); ++i) {
      run.outputs.push_back(DescribeOutput(outputs[i].name, results[i].view()));
    }
    NNRT_RETURN_IF_ERROR(
        AddTopClasses(wanted, labels, outputs, results, run.outputs));
    if (wanted.output) {
      NamedArrays arrays;
      for (size_t i = 0; i < outputs.size(); ++i) {
        arrays.emplace_back(outputs[i].name, results[i].view());
      }
      NNRT_ASSIGN_OR_RETURN(const auto files, saver.Save(arrays));
      for (size_t i = 0; i < files.size(); ++i) run.outputs[i].file = files[i];
    }
    if (!options.json && !is_piped) PrintRun(title, run);
    runs.push_back(std::move(run));
  }
  if (options.json) PrintLine(ToJson(session, runs));
  return absl::OkStatus();
}

}  // namespace nnrt::cli
