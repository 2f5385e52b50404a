#include "frameworks/language/hub_model.h"

#include <algorithm>
#include <numbers>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "frameworks/language/json_file.h"
#include "frameworks/language/safetensors.h"
#include "graph/limits.h"
#include "ops/op_view.h"

namespace nnrt::language {

namespace {

constexpr char kWeights[] = "/model.safetensors";
constexpr char kIndex[] = "/model.safetensors.index.json";

std::string GgufName(const std::string& name) {
  return absl::StrReplaceAll(name, {{"model.embed_tokens.", "token_embd."},
                                    {"model.norm.", "output_norm."},
                                    {"lm_head.", "output."},
                                    {"model.layers.", "blk."},
                                    {"input_layernorm", "attn_norm"},
                                    {"post_attention_layernorm", "ffn_norm"},
                                    {"self_attn.q_proj", "attn_q"},
                                    {"self_attn.k_proj", "attn_k"},
                                    {"self_attn.v_proj", "attn_v"},
                                    {"self_attn.o_proj", "attn_output"},
                                    {"self_attn.q_norm", "attn_q_norm"},
                                    {"self_attn.k_norm", "attn_k_norm"},
                                    {"mlp.gate_proj", "ffn_gate"},
                                    {"mlp.up_proj", "ffn_up"},
                                    {"mlp.down_proj", "ffn_down"}});
}

void ReadSizes(const Json& config, Architecture& model) {
  model.context = CountOf(config.at("max_position_embeddings"));
  model.width = CountOf(config.at("hidden_size"));
  model.heads = CountOf(config.at("num_attention_heads"));
  model.shared_heads = CountOr(config, "num_key_value_heads", model.heads);
  model.head_size = CountOr(config, "head_dim",
                            model.width / std::max<int64_t>(model.heads, 1));
}

// Llama 3.1's slows the long waves, spares the short ones, and blends between.
absl::Status ReadRopeScaling(const Json& rope, Architecture& model) {
  const auto type = MemberOr(rope, "rope_type",
                             MemberOr<std::string>(rope, "type", "default"));
  if (type == "default") return absl::OkStatus();
  if (type != "linear" && type != "llama3") {
    return UnsupportedError("the rope_type ", Quoted(type),
                            " is not supported");
  }
  const auto factor = rope.at("factor").get<double>();
  for (int64_t pair = 0; pair < model.head_size / 2; ++pair) {
    double spared = 0;
    if (type == "llama3") {
      const double turns =
          rope.at("original_max_position_embeddings").get<double>() *
          model.Frequency(pair) / (2 * std::numbers::pi);
      const auto low = rope.at("low_freq_factor").get<double>();
      spared = std::clamp(
          (turns - low) / (rope.at("high_freq_factor").get<double>() - low),
          0.0, 1.0);
    }
    model.rope_divisors.push_back(
        static_cast<float>(1 / ((1 - spared) / factor + spared)));
  }
  return absl::OkStatus();
}

absl::Status CheckUsual(const Json& config, const Json& rope) {
  const std::pair<const char*, bool> differences[] = {
      {"hidden_act",
       MemberOr<std::string>(config, "hidden_act", "silu") != "silu"},
      {"use_sliding_window", MemberOr(config, "use_sliding_window", false)},
      {"layer_types", std::ranges::any_of(Member(config, "layer_types"),
                                          [](const Json& type) {
                                            return type != "full_attention";
                                          })},
      {"partial_rotary_factor",
       MemberOr(rope, "partial_rotary_factor",
                MemberOr(config, "partial_rotary_factor", 1.0)) != 1},
      {"rope_interleaved", MemberOr(config, "rope_interleaved", false)},
      {"is_causal", !MemberOr(config, "is_causal", true)},
      {"quantization_config",
       !Member(config, "quantization_config").is_null()}};
  for (const auto& [name, differs] : differences) {
    if (differs) return UnsupportedError("its ", name, " is not supported");
  }
  return absl::OkStatus();
}

absl::Status ReadArchitecture(const Json& config, Architecture& model) {
  NNRT_ASSIGN_OR_RETURN(model.family,
                        FindFamily(config.at("model_type").get<std::string>()));
  const Json& scaling = Member(config, "rope_scaling");
  const Json& rope =
      scaling.is_null() ? Member(config, "rope_parameters") : scaling;
  NNRT_RETURN_IF_ERROR(CheckUsual(config, rope));
  ReadSizes(config, model);
  model.layers = CountOf(config.at("num_hidden_layers"));
  model.inner_width = CountOf(config.at("intermediate_size"));
  model.epsilon = MemberOr(config, "rms_norm_eps", 1e-6F);
  model.rope_base =
      MemberOr(rope, "rope_theta", MemberOr(config, "rope_theta", 10000.0));
  NNRT_RETURN_IF_ERROR(model.Check());
  return ReadRopeScaling(rope, model);
}

absl::StatusOr<std::set<std::string>> WeightFiles(const std::string& folder) {
  std::set<std::string> paths;
  if (Exists(folder + kWeights)) return std::set{folder + kWeights};
  NNRT_RETURN_IF_ERROR(ReadJsonFile(folder + kIndex, [&](const Json& index) {
    for (const Json& entry : index.at("weight_map")) {
      const auto name = entry.get<std::string>();
      if (absl::StrContains(name, '/'))
        return InvalidError(Quoted(name), " is not in the model's folder");
      paths.insert(absl::StrCat(folder, "/", name));
    }
    return CheckInRange("files", std::ssize(paths), 1, kMaxFiles);
  }));
  return paths;
}

}  // namespace

bool HasSafetensors(const std::string& folder) {
  return Exists(folder + kWeights) || Exists(folder + kIndex);
}

absl::StatusOr<Checkpoint> ReadHubCheckpoint(const std::string& folder) {
  Checkpoint checkpoint;
  bool is_tied = false;
  NNRT_RETURN_IF_ERROR(
      ReadJsonFile(folder + "/config.json", [&](const Json& config) {
        is_tied = MemberOr(config, "tie_word_embeddings", false);
        return ReadArchitecture(config, checkpoint.architecture);
      }));
  NNRT_ASSIGN_OR_RETURN(const std::set<std::string> paths, WeightFiles(folder));
  for (const std::string& path : paths) {
    NNRT_ASSIGN_OR_RETURN(checkpoint.files.emplace_back(), File::Open(path));
    const auto tensors = ReadSafetensors(checkpoint.files.back());
    NNRT_RETURN_IF_ERROR(
        InContext(Quoted(path.substr(folder.size() + 1)), tensors.status()));
    for (const auto& [name, tensor] : *tensors) {
      // Old files hold what follows from the configuration.
      if (name.ends_with("rotary_emb.inv_freq")) continue;
      if (!checkpoint.tensors.emplace(GgufName(name), tensor).second) {
        return InvalidError("it has the tensor ", Quoted(name), " twice");
      }
    }
  }
  if (is_tied) {
    checkpoint.tensors.erase("output.weight");
  } else if (!checkpoint.tensors.contains("output.weight")) {
    return InvalidError(
        "it has no lm_head.weight, and does not tie its embeddings");
  }
  return checkpoint;
}

absl::StatusOr<OnnxExport> FindOnnxExport(const std::string& folder,
                                          const std::string& path) {
  OnnxExport found = {path};
  std::string name =
      Exists(folder + "/model.onnx") ? "model.onnx" : "onnx/model.onnx";
  const bool is_genai = Exists(folder + "/genai_config.json");
  if (path.empty() && !is_genai && !Exists(absl::StrCat(folder, "/", name))) {
    return InvalidError(
        "the folder has no model.safetensors and no model.onnx; name a GGUF "
        "file itself");
  }
  NNRT_RETURN_IF_ERROR(ReadJsonFile(
      folder + (is_genai ? "/genai_config.json" : "/config.json"),
      [&](const Json& config) {
        Architecture model;
        if (is_genai) {
          const Json& decoder = config.at("model").at("decoder");
          name = decoder.at("filename").get<std::string>();
          model.context = CountOf(config.at("model").at("context_length"));
          model.shared_heads = CountOf(decoder.at("num_key_value_heads"));
          model.head_size = CountOf(decoder.at("head_size"));
          if (absl::StrContains(name, '/'))
            return InvalidError(Quoted(name), " is not in the model's folder");
        } else {
          NNRT_RETURN_IF_ERROR(
              FindFamily(config.at("model_type").get<std::string>()).status());
          ReadSizes(config, model);
        }
        found = {path.empty() ? absl::StrCat(folder, "/", name) : path,
                 model.context, model.shared_heads, model.head_size};
        NNRT_RETURN_IF_ERROR(
            CheckInRange("key and value heads", found.shared_heads, 1, 1024));
        NNRT_RETURN_IF_ERROR(
            CheckInRange("head size", found.head_size, 1, 1024));
        return CheckInRange("context length", found.context, 1,
                            kMaxWindowValue);
      }));
  return found;
}

}  // namespace nnrt::language
