#include "frameworks/language/sequence.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "frameworks/language/decoder_names.h"
#include "frameworks/runtime/atomic_file.h"
#include "frameworks/runtime/nnrt_format.h"
#include "ops/op_view.h"

namespace nnrt::language {

namespace {

constexpr char kSavedKind[] = "sequence";

}  // namespace

Sequence::Sequence(std::shared_ptr<const LanguageModel> model, Runner runner)
    : model_(std::move(model)),
      runner_(std::move(runner)),
      inputs_(runner_.model().inputs().size()),
      outputs_(runner_.model().outputs().size()),
      lists_(inputs_.size()) {}

absl::StatusOr<std::unique_ptr<Sequence>> Sequence::Create(
    std::shared_ptr<const LanguageModel> model) {
  NNRT_ASSIGN_OR_RETURN(Runner runner, Runner::Create(model->compiled()));
  auto sequence =
      std::make_unique<Sequence>(std::move(model), std::move(runner));
  for (const auto& [input, output, empty] : sequence->model().ports().caches) {
    NNRT_RETURN_IF_ERROR(sequence->states_.Keep(input, output, empty));
  }
  return sequence;
}

absl::Status Sequence::CheckFits(int64_t length) const {
  if (length <= model_->context()) return absl::OkStatus();
  return InvalidError("the context is full: it holds ", model_->context(),
                      " tokens, and this needs ", length);
}

absl::Status Sequence::Run(absl::Span<const Token> tokens, int64_t wanted,
                           const StopToken& stop) {
  const LanguageModel::Ports& ports = model_->ports();
  const int64_t count = std::ssize(tokens);
  const auto give = [&](std::optional<size_t> input, const Shape& shape,
                        const auto& value_at) {
    if (!input) return;
    std::vector<int64_t>& list = lists_[*input];
    list.resize(shape.back() + 1);  // Even an empty value has an address.
    for (int64_t i = 0; i < shape.back(); ++i) list[i] = value_at(i);
    inputs_[*input] = {DataType::kInt64, shape, list.data()};
  };
  const int64_t past = std::ssize(tokens_);
  give(ports.tokens, {1, count}, [&](int64_t i) { return tokens[i]; });
  give(ports.positions, {1, count}, [&](int64_t i) { return past + i; });
  give(ports.mask, {1, past + count}, [](int64_t /*i*/) { return 1; });
  give(ports.wanted, {wanted}, [&](int64_t i) { return count - wanted + i; });
  NNRT_RETURN_IF_ERROR(
      states_.Bind(absl::MakeSpan(inputs_), absl::MakeSpan(outputs_)));
  NNRT_RETURN_IF_ERROR(runner_.Run(inputs_, absl::MakeSpan(outputs_), stop));
  NNRT_RETURN_IF_ERROR(states_.Advance(absl::MakeSpan(outputs_)));
  tokens_.insert(tokens_.end(), tokens.begin(), tokens.end());
  return absl::OkStatus();
}

absl::StatusOr<absl::Span<const float>> Sequence::Feed(
    absl::Span<const Token> tokens, const StopToken& stop, int64_t wanted) {
  const int64_t before = std::ssize(tokens_);
  const int64_t length = before + std::ssize(tokens);
  const int64_t vocabulary = model_->vocabulary_size();
  if (tokens.empty()) return InvalidError("there are no tokens to feed");
  NNRT_RETURN_IF_ERROR(CheckFits(length));
  for (const Token token : tokens) {
    NNRT_RETURN_IF_ERROR(CheckInRange("token", token, 0, vocabulary - 1));
  }
  tokens_.reserve(RoundUp(length, 1024));
  NNRT_RETURN_IF_ERROR(states_.Reserve(length));
  // A run's memory grows with its tokens, and most of all if it gives the
  // logits of each.
  const bool gives_all =
      !model_->ports().wanted &&
      runner_.model().outputs()[model_->ports().logits].shape[1] != 1;
  const size_t most = gives_all ? 64 : 128;
  for (size_t runs = CeilDiv(tokens.size(), most); runs > 0; --runs) {
    const size_t count = CeilDiv(tokens.size(), runs);
    if (absl::Status status =
            Run(tokens.first(count), runs == 1 ? wanted : 0, stop);
        !status.ok()) {
      NNRT_RETURN_IF_ERROR(Rewind(before));
      return status;
    }
    tokens.remove_prefix(count);
  }
  const TensorView& logits = outputs_[model_->ports().logits].view();
  const int64_t size = wanted * vocabulary;
  NNRT_RETURN_IF_ERROR(
      CheckInRange("logits", logits.size(), size, logits.size()));
  const std::byte* first = logits.At(logits.size() - size);
  if (logits.type == DataType::kFloat32) {
    return absl::MakeConstSpan(reinterpret_cast<const float*>(first), size);
  }
  widened_.resize(size);
  ConvertElements(logits.type, first, DataType::kFloat32, widened_.data(),
                  size);
  return absl::MakeConstSpan(widened_);
}

absl::Status Sequence::Rewind(int64_t length) {
  NNRT_RETURN_IF_ERROR(CheckInRange("length", length, 0, std::ssize(tokens_)));
  if (length == std::ssize(tokens_)) return absl::OkStatus();
  for (const auto& cache : model_->ports().caches) {
    absl::Status status = states_.Cut(cache.input, kCacheTokenAxis, length);
    if (status.ok()) continue;
    // Caches of different lengths must not be read.
    tokens_.clear();
    NNRT_RETURN_IF_ERROR(states_.Reset());
    return status;
  }
  tokens_.resize(length);
  return absl::OkStatus();
}

// The file is a graph of constants: the tokens, named by the note, and the
// caches.
absl::Status Sequence::Save(const std::string& path, const std::string& note) {
  NNRT_RETURN_IF_ERROR(CheckSpares(path, model_->files()));
  NNRT_ASSIGN_OR_RETURN(const std::string digest, model_->ContentDigest());
  Graph saved;
  NNRT_ASSIGN_OR_RETURN(
      const Buffer tokens,
      Buffer::CopyOf(tokens_.data(), tokens_.size() * sizeof(Token)));
  saved.outputs.push_back(
      saved.AddTensor({note, DataType::kInt32, {std::ssize(tokens_)}, tokens}));
  for (const auto& cache : model_->ports().caches) {
    NNRT_ASSIGN_OR_RETURN(const TensorView like, states_.Describe(cache.input));
    OutputBuffer copy;
    NNRT_RETURN_IF_ERROR(copy.Claim(like));
    NNRT_RETURN_IF_ERROR(states_.Read(cache.input, copy.view().data));
    saved.outputs.push_back(
        saved.AddTensor({"", like.type, like.shape, copy.Release()}));
  }
  NNRT_ASSIGN_OR_RETURN(
      const FileImage image,
      Encode({std::move(saved),
              CacheStamp{.device = kSavedKind, .model_digest = digest}}));
  // A conversation is private.
  return WriteFileAtomically(path, image.pieces, {.everyone = false});
}

absl::Status Sequence::Adopt(const Graph& saved) {
  const auto& caches = model_->ports().caches;
  const auto value = [&](size_t i) {
    return saved.tensors[saved.outputs[i]].View();
  };
  if (saved.outputs.size() != caches.size() + 1 ||
      value(0).type != DataType::kInt32 || value(0).data == nullptr) {
    return InvalidError("it does not have this model's caches");
  }
  const Tokens tokens(value(0).As<Token>(),
                      value(0).As<Token>() + value(0).size());
  NNRT_RETURN_IF_ERROR(CheckFits(std::ssize(tokens)));
  for (const Token token : tokens) {
    NNRT_RETURN_IF_ERROR(
        CheckInRange("token", token, 0, model_->vocabulary_size() - 1));
  }
  for (size_t i = 0; i < caches.size(); ++i) {
    TensorView wanted = caches[i].empty;
    wanted.shape[kCacheTokenAxis] = std::ssize(tokens);
    if (value(i + 1).data == nullptr ||
        value(i + 1).ToString() != wanted.ToString()) {
      return InvalidError("expected a cache of ", wanted.ToString(), ", found ",
                          value(i + 1).ToString());
    }
  }
  absl::Status status;
  for (size_t i = 0; i < caches.size() && status.ok(); ++i) {
    status = states_.Set(caches[i].input, value(i + 1));
  }
  tokens_ = status.ok() ? tokens : Tokens();
  if (!status.ok()) NNRT_RETURN_IF_ERROR(states_.Reset());
  return status;
}

absl::StatusOr<std::string> Sequence::Restore(const std::string& path) {
  const auto restore = [&]() -> absl::StatusOr<std::string> {
    NNRT_ASSIGN_OR_RETURN(const File bytes, File::Open(path));
    if (!Container::Recognises(bytes)) {
      return InvalidError("it is no saved sequence");
    }
    NNRT_ASSIGN_OR_RETURN(const NnrtFile file, Decode(bytes));
    if (!file.graph || !file.stamp || file.stamp->device != kSavedKind) {
      return InvalidError("it is no saved sequence");
    }
    NNRT_ASSIGN_OR_RETURN(const std::string digest, model_->ContentDigest());
    if (file.stamp->model_digest != digest) {
      return InvalidError(
          "it was saved with another model, or another quantisation");
    }
    NNRT_RETURN_IF_ERROR(Adopt(*file.graph));
    return file.graph->tensors[file.graph->outputs[0]].name;
  };
  absl::StatusOr<std::string> note = restore();
  return note.ok() ? note
                   : InContext("cannot restore " + Quoted(path), note.status());
}

}  // namespace nnrt::language
