#include "frameworks/language/language_model.h"

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <thread>
#include <unordered_map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "device/hal/log.h"
#include "frameworks/import/file_kinds.h"
#include "frameworks/language/decoder_names.h"
#include "frameworks/language/gguf.h"
#include "frameworks/language/gguf_model.h"
#include "frameworks/language/hub_model.h"
#include "frameworks/language/hub_tokenizer.h"
#include "frameworks/language/transformer.h"
#include "frameworks/language/weight_cache.h"
#include "frameworks/runtime/devices.h"
#include "frameworks/runtime/digest.h"
#include "frameworks/runtime/fallback.h"
#include "frameworks/runtime/model_file.h"
#include "ops/nn/narrow.h"

namespace nnrt::language {

namespace {

namespace fs = std::filesystem;

bool IsFolder(const std::string& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

absl::StatusOr<TransformerOptions> ReadChoices(const LoadOptions& options) {
  TransformerOptions choices;
  const std::string quantize = absl::AsciiStrToLower(options.quantize);
  for (const BlockFormat format : {BlockFormat::kQ40, BlockFormat::kQ80}) {
    if (quantize == TraitsOf(format).name) choices.quantize = format;
  }
  if (!quantize.empty() && choices.quantize == BlockFormat::kNone) {
    return InvalidError("expected to quantize to q8_0 or q4_0, found ",
                        Quoted(options.quantize));
  }
  if (options.cache_type == "float16") choices.cache_type = DataType::kFloat16;
  if (options.cache_type == "float32") choices.cache_type = DataType::kFloat32;
  if (!options.cache_type.empty() && choices.cache_type == DataType::kUnknown) {
    return InvalidError("expected the cache type float16 or float32, found ",
                        Quoted(options.cache_type));
  }
  NNRT_RETURN_IF_ERROR(CheckChatFormat(options.chat_format));
  return choices;
}

std::optional<size_t> IndexOf(const std::vector<Tensor>& tensors,
                              const std::string& name) {
  const auto found = std::ranges::find(tensors, name, &Tensor::name);
  return found != tensors.end() ? std::optional<size_t>(found - tensors.begin())
                                : std::nullopt;
}

absl::StatusOr<LanguageModel::Ports> FindPorts(const CompiledModel& model,
                                               int64_t heads,
                                               int64_t head_size) {
  const std::vector<Tensor>& inputs = model.inputs();
  const std::optional<size_t> tokens = IndexOf(inputs, kTokensInput);
  const std::optional<size_t> logits = IndexOf(model.outputs(), kLogitsOutput);
  if (!tokens || !logits) {
    return InvalidError("a decoder has the input ", kTokensInput,
                        " and the output ", kLogitsOutput);
  }
  LanguageModel::Ports ports = {
      *tokens, *logits, IndexOf(inputs, kPositionsInput),
      IndexOf(inputs, kMaskInput), IndexOf(inputs, kWantedInput)};
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (i == tokens || i == ports.positions || i == ports.mask ||
        i == ports.wanted) {
      continue;
    }
    absl::string_view name = inputs[i].name;
    const std::optional<size_t> output =
        absl::ConsumePrefix(&name, kPastPrefix)
            ? IndexOf(model.outputs(), absl::StrCat(kPresentPrefix, name))
            : std::nullopt;
    if (!output) {
      return UnsupportedError("a decoder with ", model.InputLabel(i),
                              " is not supported");
    }
    static int64_t nothing = 0;
    ports.caches.push_back(
        {i, *output, {inputs[i].type, {1, heads, 0, head_size}, &nothing}});
  }
  if (ports.caches.empty()) {
    return UnsupportedError(
        "it has no cache; export it with the task text-generation-with-past");
  }
  return ports;
}

}  // namespace

class Loader {
 public:
  Loader(const LoadOptions& options, LanguageModel& model)
      : options_(options), model_(model) {}

  absl::Status Load(const std::string& path) {
    NNRT_ASSIGN_OR_RETURN(choices_, ReadChoices(options_));
    NNRT_ASSIGN_OR_RETURN(device_, options_.device.empty()
                                       ? Devices().FindById(0)
                                       : Devices().FindByName(options_.device));
    model_.chat_format_ = options_.chat_format;
    if (IsFolder(path)) {
      return HasSafetensors(path) ? LoadSafetensors(path) : LoadOnnx(path, "");
    }
    NNRT_ASSIGN_OR_RETURN(const File file, File::Open(path));
    if (IsGguf(file)) {
      Checkpoint checkpoint;
      Vocabulary vocabulary;
      NNRT_RETURN_IF_ERROR(ReadGgufModel(file, path, checkpoint, vocabulary));
      NNRT_RETURN_IF_ERROR(SetTokenizer(std::move(vocabulary)));
      return LoadCheckpoint(std::move(checkpoint));
    }
    NNRT_ASSIGN_OR_RETURN(const std::string ends, ReadEnds(file));
    if (const FileKind* kind = KindOfFile(ends)) {
      return InvalidError("it is ", kind->name, "; ", kind->advice);
    }
    if (!path.ends_with(".onnx")) {
      return InvalidError(
          "expected a GGUF file, an ONNX export or a model's folder");
    }
    // Hubs keep their exports one folder down.
    const fs::path folder = fs::path(AbsolutePath(path)).parent_path();
    return LoadOnnx(
        folder.filename() == "onnx" &&
                access((folder / "tokenizer.json").c_str(), F_OK) != 0
            ? folder.parent_path()
            : folder,
        path);
  }

 private:
  absl::Status SetTokenizer(absl::StatusOr<Vocabulary> vocabulary) {
    NNRT_RETURN_IF_ERROR(vocabulary.status());
    NNRT_ASSIGN_OR_RETURN(model_.tokenizer_,
                          Tokenizer::Create(*std::move(vocabulary)));
    // Reading it left many small holes, which the weights cannot use.
    malloc_trim(0);
    return absl::OkStatus();
  }

  absl::Status SetContext(int64_t most) {
    model_.context_ = options_.context == 0 ? most : options_.context;
    return CheckInRange("context", model_.context_, 1, most);
  }

  absl::Status Compile(Graph graph, const Buffer& cache, int64_t heads,
                       int64_t head_size) {
    CompileOptions options;
    if (options_.threads != 0) {
      options.configs["threads"] = absl::StrCat(options_.threads);
    }
    if (!options_.fallback.empty()) {
      options.configs[kFallbackConfig] = options_.fallback;
    }
    AddDefaultFallback(options);
    NNRT_ASSIGN_OR_RETURN(
        model_.compiled_,
        CompiledModel::Compile(std::move(graph), device_->device, options,
                               cache));
    NNRT_ASSIGN_OR_RETURN(model_.ports_,
                          FindPorts(*model_.compiled_, heads, head_size));
    const Tensor& output = model_.compiled_->outputs()[model_.ports_.logits];
    if (!IsFloat(output.type) || output.shape.rank() != 3 ||
        output.shape.back() < 1) {
      return InvalidError(
          "expected logits [batch, tokens, a fixed vocabulary], found ",
          output.View().ToString());
    }
    model_.vocabulary_size_ = output.shape.back();
    return absl::OkStatus();
  }

  bool on_cpu() const { return device_->info.short_name == "cpu"; }

  absl::Status CompileWithCache(Graph graph, std::vector<FileFacts> sources,
                                const std::string& variant, int64_t heads,
                                int64_t head_size) {
    NNRT_RETURN_IF_ERROR(WatchWeights(graph));
    const std::string folder =
        on_cpu() ? options_.cache_folder.value_or(DefaultCacheFolder()) : "";
    const WeightCache cache(folder, std::move(sources), variant);
    const Buffer cached = folder.empty() ? Buffer() : cache.Find();
    NNRT_RETURN_IF_ERROR(Compile(std::move(graph), cached, heads, head_size));
    if (folder.empty()) return absl::OkStatus();
    NNRT_ASSIGN_OR_RETURN(const Buffer packed,
                          model_.compiled_->prepared().ExportCache());
    if (packed.data() == cached.data()) {
      Log(NNRT_LOG_INFO, "mapped the packed weights from their cache");
    } else if (const absl::Status stored = cache.Store(packed); !stored.ok()) {
      Log(NNRT_LOG_WARNING,
          "cannot cache the packed weights: ", stored.message());
    }
    return absl::OkStatus();
  }

  // Any thread may call it. Only the loading one tells the app.
  absl::Status Advance(double share) {
    const double now = done_ += share;
    const bool goes_on = std::this_thread::get_id() != caller_ ||
                         !options_.progress ||
                         options_.progress(std::min(now, 1.0));
    return goes_on ? absl::OkStatus()
                   : absl::CancelledError("the load was cancelled");
  }

  // Makes the loading of each deferred matrix count as progress.
  absl::Status WatchWeights(Graph& graph) {
    std::unordered_map<const std::byte*, Buffer> watched;
    double total = 0;
    for (const Tensor& tensor : graph.tensors) {
      if (tensor.data.is_deferred() &&
          watched.emplace(tensor.data.data(), Buffer()).second) {
        total += static_cast<double>(tensor.data.size());
      }
    }
    for (Tensor& tensor : graph.tensors) {
      if (!tensor.data.is_deferred()) continue;
      Buffer& own = watched[tensor.data.data()];
      if (!own.has_value()) {
        NNRT_ASSIGN_OR_RETURN(
            own,
            Buffer::Deferred(tensor.data.size(),
                             [this, total, inner = tensor.data](std::byte* to) {
                               NNRT_RETURN_IF_ERROR(inner.Fill(to));
                               return Advance(
                                   static_cast<double>(inner.size()) / total);
                             }));
      }
      tensor.data = own;
    }
    return Advance(0);
  }

  absl::Status LoadSafetensors(const std::string& folder) {
    NNRT_ASSIGN_OR_RETURN(Checkpoint checkpoint, ReadHubCheckpoint(folder));
    NNRT_RETURN_IF_ERROR(SetTokenizer(ReadHubVocabulary(folder)));
    return LoadCheckpoint(std::move(checkpoint));
  }

  absl::Status LoadCheckpoint(Checkpoint checkpoint) {
    const Architecture shape = checkpoint.architecture;
    NNRT_RETURN_IF_ERROR(SetContext(shape.context));
    const std::string variant = absl::StrCat(
        static_cast<int>(choices_.quantize), " ", checkpoint.tensors.size());
    std::vector<FileFacts> sources;
    sources.reserve(checkpoint.files.size());
    for (const File& file : checkpoint.files) sources.push_back(*file.facts());
    model_.digest_ = [files = checkpoint.files,
                      settings = absl::StrCat(
                          variant, " ", shape.epsilon, " ", shape.rope_base,
                          " ", absl::StrJoin(shape.rope_divisors, ","))] {
      return DigestOfScan([&](PieceVisitor visit) {
        visit({nullptr, settings.data(), settings.size()});
        for (const File& file : files) {
          NNRT_RETURN_IF_ERROR(file.Scan(file.size(), visit));
        }
        return absl::OkStatus();
      });
    };
    NNRT_ASSIGN_OR_RETURN(Graph graph,
                          BuildTransformer(std::move(checkpoint), choices_));
    model_.can_check_drafts_ =
        on_cpu() && std::ranges::all_of(graph.nodes, [](const Node& node) {
          return node.type() != kOpBlockMatMul ||
                 AttrsOf<NarrowAttrs>(node).blocks != BlockFormat::kNone;
        });
    return CompileWithCache(std::move(graph), std::move(sources), variant,
                            shape.shared_heads, shape.head_size);
  }

  absl::Status LoadOnnx(const std::string& folder, const std::string& named) {
    NNRT_ASSIGN_OR_RETURN(const OnnxExport found,
                          FindOnnxExport(folder, named));
    if (!options_.quantize.empty()) {
      return UnsupportedError("an ONNX export cannot be quantised at load");
    }
    NNRT_RETURN_IF_ERROR(SetContext(found.context));
    NNRT_RETURN_IF_ERROR(SetTokenizer(ReadHubVocabulary(folder)));
    NNRT_ASSIGN_OR_RETURN(const File file, File::Open(found.path));
    const std::string path = AbsolutePath(found.path);
    model_.digest_ = [=] {
      return DigestOfScan(
          [&](PieceVisitor visit) { return ScanImport(file, path, visit); });
    };
    const std::vector<FileFacts>& read = ReadLog::Current()->files();
    const auto before = std::ssize(read);
    NNRT_ASSIGN_OR_RETURN(Graph graph,
                          Import(file, {.path = path, .is_decoder = true}));
    std::vector<FileFacts> sources = {*file.facts()};
    sources.insert(sources.end(), read.begin() + before, read.end());
    NNRT_RETURN_IF_ERROR(CompileWithCache(std::move(graph), std::move(sources),
                                          "", found.shared_heads,
                                          found.head_size));
    const DataType own = model_.ports_.caches[0].empty.type;
    if (choices_.cache_type != DataType::kUnknown &&
        choices_.cache_type != own) {
      return UnsupportedError(
          "an ONNX export fixes its cache's type, and this one's is ",
          Name(own));
    }
    return absl::OkStatus();
  }

  const LoadOptions& options_;
  LanguageModel& model_;
  TransformerOptions choices_;
  const RegisteredDevice* device_ = nullptr;
  std::thread::id caller_ = std::this_thread::get_id();
  std::atomic<double> done_ = 0;
};

absl::StatusOr<std::string> LanguageModel::ContentDigest() const {
  const std::lock_guard lock(mutex_);
  if (known_digest_.empty()) {
    NNRT_ASSIGN_OR_RETURN(known_digest_, digest_());
  }
  return known_digest_;
}

bool LanguageModel::Recognises(const std::string& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return IsFolder(path);
  const absl::StatusOr<File> file = File::Open(path);
  return file.ok() && IsGguf(*file);
}

absl::StatusOr<std::shared_ptr<const LanguageModel>> LanguageModel::Load(
    const std::string& path, const LoadOptions& options) {
  auto model = std::make_shared<LanguageModel>();
  const ReadLog log;
  NNRT_RETURN_IF_ERROR(InContext("cannot load " + Quoted(path),
                                 Loader(options, *model).Load(path)));
  model->files_ = log.files();
  if (options.progress) options.progress(1);
  return model;
}

}  // namespace nnrt::language
