// The files of language models.
#include <filesystem>

#include "frameworks/language/reply.h"
#include "frameworks/language/utf8.h"
#include "test/fuzz/targets.h"

namespace nnrt::fuzz {

namespace {

void UseModel(const std::string& path) {
  const auto model =
      language::LanguageModel::Load(path, {.threads = 1, .cache_folder = ""});
  if (!Accepted(model.status())) return;
  Accepted((*model)
               ->EncodeChat({{"user", "hi"}, {"assistant", " a"}, {"user", ""}})
               .status());
  const auto prompt = (*model)->tokenizer().EncodePrompt(
      {"It's 12  <s>\u00e9\u4e2d<|im_end|>\n", true});
  const auto sequence = language::Sequence::Create(*model);
  if (!Accepted(prompt.status()) || !Accepted(sequence.status())) return;
  Accepted((*model)->tokenizer().Decode(*prompt).status());
  const auto reply = language::Reply::Start(
      **sequence, *prompt, {.max_tokens = 3, .seed = 1, .logprobs = 2});
  while (Accepted(reply.status())) {
    const auto piece = (*reply)->Next({});
    if (!Accepted(piece.status()) || !*piece) return;
    Require(language::CheckUtf8((*piece)->text).ok(), "a reply is UTF-8");
  }
}

}  // namespace

void FuzzGguf(absl::string_view input) {
  UseModel(WriteScratchFile("model.gguf", input));
}

// The input is the files, with a 0 after each but the last.
void FuzzFolder(absl::string_view input) {
  for (const char* name :
       {"config.json", "tokenizer.json", "tokenizer_config.json"}) {
    const size_t end = std::min(input.find('\0'), input.size());
    WriteScratchFile(name, input.substr(0, end));
    input.remove_prefix(std::min(end + 1, input.size()));
  }
  UseModel(std::filesystem::path(WriteScratchFile("model.safetensors", input))
               .parent_path());
}

}  // namespace nnrt::fuzz
