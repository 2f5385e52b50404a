#include "tools/nnrt/json.h"

#include <nlohmann/json.hpp>

namespace nnrt::cli {

namespace {

using Json = nlohmann::ordered_json;

// All in ASCII, so that no name can put a control character on a terminal.
std::string Dump(const Json& json) {
  return json.dump(2, ' ', /*ensure_ascii=*/true,
                   Json::error_handler_t::replace);
}

template <typename T>
Json OrNull(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

template <typename Items, typename Convert>
Json ArrayOf(const Items& items, const Convert& convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

template <typename Report>
Json TensorJson(const Report& report) {
  return {{"name", report.name},
          {"type", Name(report.type)},
          {"shape", report.shape.dims()},
          {"file", OrNull(report.file)}};
}

Json ValuesJson(const TensorView& view) {
  Json values = Json::array();
  for (int64_t i = 0; i < view.size(); ++i) {
    values.push_back(IsFloat(view.type) ? Json(view.Real(i))
                     : view.type == DataType::kUint64
                         ? Json(view.As<uint64_t>()[i])
                         : Json(view.Int(i)));
  }
  return values;
}

Json ClassJson(const ClassScore& entry) {
  return {{"index", entry.index},
          {"score", entry.score},
          {"label", OrNull(entry.label)}};
}

Json OutputJson(const OutputReport& report) {
  Json json = TensorJson(report);
  json["first_values"] = ValuesJson(report.first_values.View());
  json["min"] = report.min;
  json["max"] = report.max;
  json["mean"] = report.mean;
  json["top"] = ArrayOf(
      report.top, [](const auto& row) { return ArrayOf(row, ClassJson); });
  return json;
}

Json RunJson(const RunReport& run) {
  return {{"inputs", ArrayOf(run.inputs, TensorJson<InputReport>)},
          {"outputs", ArrayOf(run.outputs, OutputJson)}};
}

Json DeviceJson(const RegisteredDevice& device) {
  // As text, because many JSON readers round 64-bit integers.
  return {{"name", device.info.short_name},
          {"type", DeviceTypeName(device.info.type)},
          {"description", device.info.description},
          {"api_name", device.info.name},
          {"api_id", absl::StrCat(device.id)}};
}

Json EntryJson(const ProfileEntry& entry) {
  const Node* node = entry.node;
  return {{"index", node == nullptr ? Json() : Json(node->index)},
          {"name", node == nullptr ? "" : node->name},
          {"operator", OperatorName(entry)},
          {"kernel", entry.kernel},
          {"shape", entry.output.dims()},
          {"flops", entry.flops}};
}

Json ProfileJson(const ProfileReport& report) {
  const auto row_json = [&](const ProfileRow& row) {
    Json json = EntryJson(row.first);
    json.update({{"flops", row.flops},
                 {"calls", row.calls},
                 {"ms", row.ms},
                 {"share", row.ms / report.run_ms},
                 {"gflops", row.gflops()}});
    return json;
  };
  return {{"runs", report.runs},
          {"run_ms", report.run_ms},
          {"other_ms", report.other_ms},
          {"nodes", ArrayOf(report.rows, row_json)}};
}

Json CaseJson(const CaseResult& result) {
  return {{"path", result.path},
          {"name", result.name},
          {"outcome", OutcomeName(result.outcome)},
          {"message", result.message},
          {"seconds", result.seconds},
          {"directions", result.directions}};
}

template <typename Counts>
Json CountsJson(const Counts& counts) {
  Json json;
  for (const Outcome outcome : kOutcomes) {
    json[OutcomeName(outcome)] = counts.Count(outcome);
  }
  return json;
}

template <typename Rows>
Json TalliesJson(const Rows& rows) {
  Json json = Json::object();
  for (const auto& [name, tally] : rows) json[name] = CountsJson(tally);
  return json;
}

Json SupportJson(const SupportMatrix& matrix) {
  Json operators = Json::object();
  for (const auto& [name, columns] : matrix.operators) {
    operators[name] = TalliesJson(columns);
  }
  return {{"float16", matrix.in_float16},
          {"operators", operators},
          {"groups", TalliesJson(matrix.groups)}};
}

Json DeclarationJson(const Tensor& tensor) {
  return {
      {"name", tensor.name},
      {"type", Name(tensor.type)},
      {"shape", tensor.shape.has_rank() ? Json(tensor.shape.dims()) : Json()}};
}

Json NodeJson(const Node& node) {
  return {{"operator", node.op->name()},
          {"index", node.index},
          {"name", node.name}};
}

void SetEstimate(Json& json, const std::string& key,
                 const std::optional<Estimate>& estimate) {
  json[key] = estimate ? Json(estimate->value) : Json();
  if (estimate && estimate->value < 0x1p63) {
    json[key] = static_cast<int64_t>(estimate->value);
  }
  json[key + "_complete"] = estimate && estimate->complete;
}

std::string DumpWithSession(const Session& session, const Json& rest) {
  Json json = {{"model", session.is_built_in() ? Json() : Json(session.path)},
               {"device", session.device->info.short_name}};
  json.update(rest);
  return Dump(json);
}

Json PlacementJson(const ModelSummary& summary) {
  if (!summary.placement) return {};
  const auto share_json = [&](const Share& share) -> Json {
    return {{"device", share.device},
            {"nodes", share.nodes},
            {"flops", summary.flops ? Json(share.flops) : Json()},
            {"flops_share", OrNull(summary.Fraction(share))}};
  };
  const auto placed_json = [&](const PlacedNode& placed) {
    Json json = NodeJson(placed.node);
    json.update({{"part", placed.part},
                 {"device", summary.parts[placed.part].device},
                 {"reason", placed.reason}});
    return json;
  };
  return {{"needs_fallback", summary.needs_fallback()},
          {"devices", ArrayOf(summary.devices, share_json)},
          {"parts", ArrayOf(summary.parts, share_json)},
          {"nodes", ArrayOf(summary.placement->nodes, placed_json)}};
}

}  // namespace

std::string ToJson(const Session& session, const std::vector<RunReport>& runs) {
  return DumpWithSession(session, {{"runs", ArrayOf(runs, RunJson)}});
}

std::string ToJson(const Session& session, const BenchReport& report) {
  return DumpWithSession(
      session,
      {{"threads", OrNull(report.threads)},
       {"inputs", ArrayOf(report.inputs, TensorJson<InputReport>)},
       {"lengths", report.lengths},
       {"runs", report.runs},
       {"load_ms", report.load_ms},
       {"first_run_ms", report.first_run_ms},
       {"min_ms", report.min_ms},
       {"median_ms", report.median_ms},
       {"p90_ms", report.p90_ms},
       {"mean_ms", report.mean_ms},
       {"peak_memory_bytes", report.peak_memory_bytes},
       {"profile", report.profile ? ProfileJson(*report.profile) : Json()}});
}

std::string ToJson(const Session& session, const CompileReport& report) {
  return DumpWithSession(session,
                         {{"file", report.file}, {"bytes", report.bytes}});
}

std::string ToJson(absl::Span<const RegisteredDevice> devices) {
  return Dump({{"devices", ArrayOf(devices, DeviceJson)}});
}

std::string ToChromeTrace(const std::vector<RecordedRun>& runs) {
  using Microseconds = std::chrono::duration<double, std::micro>;
  Json events = Json::array();
  const auto add = [&](const std::string& name, const char* category,
                       const auto& interval, const Json& details) {
    events.push_back(
        {{"name", name},
         {"cat", category},
         {"ph", "X"},
         {"pid", 1},
         {"tid", 1},
         {"ts", Microseconds(interval.start - runs.front().start).count()},
         {"dur", Microseconds(interval.end - interval.start).count()},
         {"args", details}});
  };
  for (const RecordedRun& run : runs) {
    add("run", "run", run, Json::object());
    for (const ProfileEntry& entry : run.entries) {
      const bool named = entry.node != nullptr && !entry.node->name.empty();
      add(named ? entry.node->name : OperatorName(entry), "node", entry,
          EntryJson(entry));
    }
  }
  return Dump({{"traceEvents", events}}) + "\n";
}

std::string ToJson(const CheckReport& report) {
  Json json = {{"device", report.device},
               {"cases", ArrayOf(report.results, CaseJson)}};
  json.update(CountsJson(report));
  json["support"] = report.support ? SupportJson(*report.support) : Json();
  return Dump(json);
}

std::string ToJson(const ModelSummary& summary) {
  Json json = {{"model", summary.model},
               {"refusal", nullptr},
               {"device", summary.device},
               {"inputs", ArrayOf(summary.inputs, DeclarationJson)},
               {"outputs", ArrayOf(summary.outputs, DeclarationJson)},
               {"nodes", summary.nodes},
               {"operators", summary.operators},
               {"standard", summary.extension_nodes.empty()},
               {"extension_nodes", ArrayOf(summary.extension_nodes, NodeJson)},
               {"weights",
                {{"tensors", summary.weight_tensors},
                 {"elements", summary.weight_elements},
                 {"bytes", summary.weight_bytes}}},
               {"measured_shapes",
                ArrayOf(summary.assumed_shapes,
                        [](const Shape& shape) { return shape.dims(); })}};
  SetEstimate(json, "flops", summary.flops);
  SetEstimate(json, "arena_bytes", summary.arena_bytes);
  json["placement"] = PlacementJson(summary);
  return Dump(json);
}

std::string ToJson(const std::string& model, const Outline& outline,
                   const absl::Status& refusal) {
  Json json = {{"model", model},
               {"refusal", std::string(refusal.message())},
               {"inputs", ArrayOf(outline.inputs, DeclarationJson)},
               {"outputs", ArrayOf(outline.outputs, DeclarationJson)},
               {"operators", Json::object()},
               {"missing", Json::array()}};
  for (const auto& [name, found] : outline.operators) {
    json["operators"][name] = found.nodes;
    if (found.is_missing) json["missing"].push_back(name);
  }
  return Dump(json);
}

const char* DeviceTypeName(OH_NN_DeviceType type) {
  switch (type) {
    case OH_NN_CPU:
      return "cpu";
    case OH_NN_GPU:
      return "gpu";
    case OH_NN_ACCELERATOR:
      return "accelerator";
    default:
      return "other";
  }
}

}  // namespace nnrt::cli
