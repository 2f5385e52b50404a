#include "device/npu/openvino/model.h"

#include <algorithm>
#include <cstring>
#include <exception>
#include <string_view>
#include <utility>

#include "device/npu/openvino/error.h"

namespace nnrt::openvino {

namespace {

bool NeedsFloat32(const Node& node) {
  const Rule* const rule = FindRule(node);
  return rule != nullptr && rule->Has(kNeedsFloat32);
}

// Why a node has no translation, or an empty text and its `sample`.
std::string TrySample(const Plugin& plugin, const Translator& translator,
                      size_t node, Values& sample) {
  try {
    sample = translator.Sample(node);
  } catch (const std::exception&) {
    const Error error = CurrentError();
    if (error.code() == OH_NN_MEMORY_ERROR) throw;
    return error.what();
  }
  const bool inexact =
      NeedsFloat32(translator.graph().nodes[node]) && !plugin.HasFloat32();
  return inexact ? "the device cannot sum its products exactly" : "";
}

}  // namespace

std::vector<std::string> FindRefusals(const Plugin& plugin,
                                      const Translator& translator) {
  const size_t count = translator.graph().nodes.size();
  std::vector<std::string> refusals(count);
  std::vector<Values> samples(count);
  for (size_t i = 0; i < count; ++i) {
    refusals[i] = TrySample(plugin, translator, i, samples[i]);
  }
  const std::vector<std::string> missing = plugin.FindMissing(samples);
  for (size_t i = 0; i < count; ++i) {
    if (!missing[i].empty()) {
      refusals[i] = "OpenVINO cannot run this " + missing[i] + " on the device";
    }
  }
  return refusals;
}

Model::Model(const Plugin& plugin, const NNRT_Graph& graph,
             const Options& options, std::span<const char> cache)
    : plugin_(plugin), translator_(graph), options_(options) {
  if (!options.float16 && !plugin.HasFloat32()) {
    Refuse("the device computes in float16, which the app must enable");
  }
  const Graph& copy = translator_.graph();
  // A part of a graph may lack the shape arithmetic that a node was claimed in.
  for (size_t i = 0; i < copy.nodes.size(); ++i) {
    Values sample;
    const std::string refusal = TrySample(plugin, translator_, i, sample);
    if (!refusal.empty()) Refuse(copy.nodes[i].Label(), ": ", refusal);
    if (NeedsFloat32(copy.nodes[i])) options_.float16 = false;
  }

  std::vector<Feed> feeds;
  for (const int32_t id : copy.inputs) {
    if (!copy.tensors[id].shape.IsStatic() || translator_.NeedsValue(id)) {
      return;
    }
    feeds.push_back({copy.tensors[id].shape.dims()});
  }
  const std::string header = CacheHeader();
  const bool is_ours =
      std::string_view(cache.data(), cache.size()).starts_with(header);
  fixed_ = MakeVariant(feeds, false,
                       is_ours ? cache.subspan(header.size()) : cache.first(0));
}

std::shared_ptr<const Variant> Model::VariantFor(NNRT_Call& call,
                                                 std::span<const Feed> feeds,
                                                 bool wide) {
  if (fixed_ != nullptr && !wide) return fixed_;
  const std::string key = KeyOf(feeds, wide);
  const auto find = [&]() -> std::shared_ptr<const Variant> {
    const auto found = std::ranges::find(variants_, key, &Variant::key);
    if (found == variants_.end()) return nullptr;
    variants_.splice(variants_.begin(), variants_, found);
    return variants_.front();
  };
  std::unique_lock lock(mutex_);
  if (auto known = find()) return known;
  // Executors of other shapes go on meanwhile.
  lock.unlock();
  std::string news = "OpenVINO compiles for the input shapes";
  for (const Feed& feed : feeds) {
    absl::StrAppend(&news, " ", ToString(feed.dims));
  }
  call.log(&call, NNRT_LOG_INFO, news.c_str());
  std::shared_ptr<const Variant> made = MakeVariant(feeds, wide, {});
  lock.lock();
  if (auto raced = find()) return raced;
  variants_.push_front(made);
  if (variants_.size() > kMostVariants) variants_.pop_back();
  return made;
}

std::string Model::Export() const {
  if (fixed_ == nullptr || !fixed_->network) return "";
  return CacheHeader() + fixed_->network->Export();
}

bool Model::CompilesIn(size_t input, bool wide) const {
  const int32_t id = translator_.graph().inputs[input];
  const Tensor& tensor = translator_.graph().tensors[id];
  return translator_.NeedsValue(id) ||
         (wide && translator_.IsRead(id) && !IsFloat(tensor.type));
}

std::string Model::KeyOf(std::span<const Feed> feeds, bool wide) const {
  const Graph& graph = translator_.graph();
  std::string key = wide ? "wide" : "";
  for (size_t i = 0; i < feeds.size(); ++i) {
    key += ToString(feeds[i].dims);
    if (!CompilesIn(i, wide)) continue;
    key.append(
        static_cast<const char*>(feeds[i].data),
        CountOf(feeds[i].dims) * SizeOf(graph.tensors[graph.inputs[i]].type));
  }
  return key;
}

std::shared_ptr<const Variant> Model::MakeVariant(
    std::span<const Feed> feeds, bool wide,
    std::span<const char> exported) const {
  const Graph& graph = translator_.graph();
  auto variant = std::make_shared<Variant>();
  variant->key = KeyOf(feeds, wide);
  Values inputs;
  Values parameters;
  for (size_t i = 0; i < feeds.size(); ++i) {
    const int32_t id = graph.inputs[i];
    const DataType type = graph.tensors[id].type;
    if (CompilesIn(i, wide) || CountOf(feeds[i].dims) == 0) {
      inputs.push_back(Copy(type, feeds[i].dims, feeds[i].data));
      continue;
    }
    inputs.push_back(Parameter(type, feeds[i].dims));
    if (!translator_.IsRead(id)) continue;
    parameters.push_back(inputs.back());
    variant->fed.push_back(i);
  }

  const Translation& translation = variant->translation =
      translator_.Translate(inputs);
  Values results;
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    const Value& y = translation.outputs[i];
    const auto input = std::ranges::find(inputs, y.node, &Value::node);
    variant->copies.push_back(input == inputs.end()
                                  ? std::nullopt
                                  : std::optional(input - inputs.begin()));
    if (!y.is_constant() && input == inputs.end()) results.push_back(y);
  }
  for (const Guard& guard : translation.guards) results.push_back(guard.failed);
  results.insert(results.end(), translation.overflows.begin(),
                 translation.overflows.end());
  if (results.empty()) return variant;
  variant->network =
      exported.empty()
          ? plugin_.Compile(parameters, results, options_)
          : plugin_.Import(exported, parameters, results, options_);
  return variant;
}

std::string Model::CacheHeader() const {
  // Its length keeps the network aligned.
  constexpr size_t kSize = 256;
  std::string header =
      absl::StrCat("nnrt ", NNRT_VERSION, ", OpenVINO ", OpenVinoBuild(),
                   options_.float16 ? ", float16" : "");
  header.resize(kSize, '\n');
  return header;
}

void Execution::Run(NNRT_Call& call, const NNRT_RunArgs& args) {
  const Translator& translator = model_.translator();
  std::vector<Feed> feeds;
  bool wide = false;
  for (size_t i = 0; i < args.input_count; ++i) {
    const NNRT_RunTensor& input = *args.inputs[i];
    const int32_t id = translator.graph().inputs[i];
    feeds.push_back({Dims(input.dims, input.dims + input.rank), input.data});
    wide = wide || (translator.IsRead(id) && !translator.NeedsValue(id) &&
                    !FitsDevice({static_cast<DataType>(input.type),
                                 Shape(feeds[i].dims), input.data}));
  }
  const std::shared_ptr<const Variant> variant =
      model_.VariantFor(call, feeds, wide);
  std::vector<void*> outputs;
  for (const Value& y : variant->translation.outputs) {
    const NNRT_RunTensor* const output =
        args.claim_output(&call, outputs.size(), y.rank(), y.dims.data());
    Require(output != nullptr, "the runtime refused an output of shape ",
            ToString(y.dims));
    outputs.push_back(output->data);
  }
  Require(Compute(call, variant, feeds, outputs) ||
              (!wide && Compute(call, model_.VariantFor(call, feeds, true),
                                feeds, outputs)),
          "an INT64 result needs more than the 32 bits that OpenVINO keeps");
}

Request& Execution::RequestFor(const std::shared_ptr<const Variant>& variant) {
  requests_.remove_if([](const auto& entry) { return entry.first.expired(); });
  for (auto& [owner, request] : requests_) {
    if (owner.lock() == variant) return request;
  }
  return requests_.emplace_back(variant, Request(*variant->network)).second;
}

bool Execution::Compute(NNRT_Call& call,
                        const std::shared_ptr<const Variant>& variant,
                        std::span<const Feed> feeds,
                        std::span<void* const> outputs) {
  const auto should_stop = [&call] { return call.should_stop(&call); };
  Require(!should_stop(), "the run was stopped");
  const Translation& translation = variant->translation;
  std::vector<void*> results;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Value& y = translation.outputs[i];
    if (y.is_constant()) {
      std::memcpy(outputs[i], y.data(), y.bytes());
    } else if (const std::optional<size_t> input = variant->copies[i]) {
      std::memcpy(outputs[i], feeds[*input].data, y.bytes());
    } else {
      results.push_back(outputs[i]);
    }
  }
  if (!variant->network) return true;

  std::vector<uint8_t> flags(translation.guards.size() +
                             translation.overflows.size());
  for (uint8_t& flag : flags) results.push_back(&flag);
  std::vector<void*> inputs;
  for (const size_t input : variant->fed) inputs.push_back(feeds[input].data);
  RequestFor(variant).Run(inputs, results, should_stop);

  const auto overflows = std::span(flags).subspan(translation.guards.size());
  if (std::ranges::any_of(overflows, [](uint8_t flag) { return flag != 0; })) {
    return false;
  }
  for (size_t i = 0; i < translation.guards.size(); ++i) {
    Require(flags[i] == 0, translation.guards[i].message);
  }
  return true;
}

}  // namespace nnrt::openvino
