#include "python/native/language.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "absl/cleanup/cleanup.h"
#include "frameworks/language/reply.h"
#include "frameworks/runtime/errors.h"
#include "python/native/arrays.h"
#include "python/native/interrupt.h"

namespace nnrt::python {

namespace {

using language::Tokens;
using nb::literals::operator""_a;

// The result of work(stop), which runs without the GIL and may be interrupted.
template <typename Work>
auto Await(const Work& work, nb::handle check = nb::none()) {
  decltype(work(StopToken())) result;
  Check(Interruptibly(check, [&](const StopToken& stop) {
    result = work(stop);
    return absl::OkStatus();
  }));
  return Check(std::move(result));
}

class Model {
 public:
  Model(const nb::bytes& path, language::LoadOptions options,
        const std::optional<nb::bytes>& cache_dir, const nb::object& progress) {
    if (cache_dir) options.cache_folder = ToString(*cache_dir);
    double share = 0;
    const nb::object check = progress.is_none()
                                 ? progress
                                 : nb::cpp_function([&] { progress(share); });
    model_ = Await(
        [&, name = ToString(path)](const StopToken& stop) {
          options.progress = [&](double now) {
            share = now;
            return !stop.stopped();
          };
          return language::LanguageModel::Load(name, options);
        },
        check);
  }

  const std::shared_ptr<const language::LanguageModel>& get() const {
    return model_;
  }

 private:
  std::shared_ptr<const language::LanguageModel> model_;
};

class Sequence {
 public:
  explicit Sequence(const Model& model)
      : sequence_(Check(language::Sequence::Create(model.get()))) {}

  language::Sequence& Idle() {
    if (is_running_) {
      Check(ForbiddenError("the sequence is in the middle of a run"));
    }
    return *sequence_;
  }

  // Awaits work(sequence, stop).
  template <typename Work>
  auto Use(const Work& work) {
    language::Sequence& sequence = Idle();
    is_running_ = true;
    const absl::Cleanup end = [this] { is_running_ = false; };
    return Await([&](const StopToken& stop) { return work(sequence, stop); });
  }

 private:
  std::unique_ptr<language::Sequence> sequence_;
  bool is_running_ = false;
};

class Reply {
 public:
  Reply(Sequence& sequence, Tokens prompt, language::Sampling sampling)
      : sequence_(sequence),
        reply_(Check(language::Reply::Start(sequence.Idle(), std::move(prompt),
                                            std::move(sampling)))) {}

  std::optional<
      std::tuple<std::string, int, std::vector<std::pair<int, float>>>>
  Next() {
    const std::optional<language::Piece> piece = sequence_.Use(
        [&](language::Sequence& /*sequence*/, const StopToken& stop) {
          return reply_->Next(stop);
        });
    if (!piece) return std::nullopt;
    std::vector<std::pair<int, float>> logprobs;
    for (const auto& [token, score] : piece->logprobs) {
      logprobs.emplace_back(token, score);
    }
    return std::tuple(piece->text, piece->token, logprobs);
  }

  std::tuple<std::string, int64_t, int64_t, int64_t, double, double> Facts() {
    sequence_.Idle();
    const auto& [ending, prompt_tokens, reused, tokens, prompt_seconds,
                 seconds] = reply_->facts();
    return {Name(ending), prompt_tokens,  reused,
            tokens,       prompt_seconds, seconds};
  }

 private:
  Sequence& sequence_;
  std::unique_ptr<language::Reply> reply_;
};

void BindModel(nb::module_& module) {
  using Text = const std::string&;
  nb::class_<Model>(module, "LanguageModel")
      .def(
          "__init__",
          [](Model* self, const nb::bytes& path, Text device, Text fallback,
             int threads, Text quantize, Text cache_type, int64_t context,
             Text chat_format, const std::optional<nb::bytes>& cache_dir,
             const nb::object& progress) {
            new (self) Model(path,
                             {device, fallback, threads, quantize, cache_type,
                              context, chat_format},
                             cache_dir, progress);
          },
          "path"_a, "device"_a, "fallback"_a, "threads"_a, "quantize"_a,
          "cache_type"_a, "context"_a, "chat_format"_a, "cache_dir"_a.none(),
          "progress"_a.none())
      .def_prop_ro("context",
                   [](const Model& self) { return self.get()->context(); })
      .def_prop_ro(
          "vocabulary_size",
          [](const Model& self) { return self.get()->vocabulary_size(); })
      .def(
          "tokenize",
          [](const Model& self, const nb::bytes& text, bool special,
             bool start) {
            const language::TextPart part = {ToString(text), special};
            const language::Tokenizer& tokenizer = self.get()->tokenizer();
            return Await([&](const StopToken& /*stop*/) {
              return start ? tokenizer.EncodePrompt(part)
                           : tokenizer.Encode({&part, 1});
            });
          },
          "text"_a, "special"_a, "start"_a)
      .def(
          "tokenize_chat",
          [](const Model& self,
             const std::vector<std::pair<nb::bytes, nb::bytes>>& given) {
            std::vector<language::Message> messages;
            messages.reserve(given.size());
            for (const auto& [role, content] : given) {
              messages.push_back({ToString(role), ToString(content)});
            }
            return Await([&](const StopToken& /*stop*/) {
              return self.get()->EncodeChat(messages);
            });
          },
          "messages"_a)
      .def(
          "detokenize",
          [](const Model& self, const Tokens& tokens) {
            return Check(self.get()->tokenizer().Decode(tokens));
          },
          "tokens"_a);
}

void BindSequence(nb::module_& module) {
  nb::class_<Sequence>(module, "TokenSequence")
      .def(nb::init<const Model&>(), "model"_a)
      .def("tokens", [](Sequence& self) { return self.Idle().tokens(); })
      .def(
          "feed",
          [](Sequence& self, const Tokens& tokens) {
            const auto logits = self.Use(
                [&](language::Sequence& sequence, const StopToken& stop) {
                  return sequence.Feed(tokens, stop);
                });
            OutputBuffer copy;
            Check(copy.CopyFrom({DataType::kFloat32,
                                 {std::ssize(logits)},
                                 const_cast<float*>(logits.data())}));
            return ResultPool().ToArray(copy, {});
          },
          "tokens"_a)
      .def(
          "rewind",
          [](Sequence& self, int64_t length) {
            Check(self.Idle().Rewind(length));
          },
          "length"_a)
      .def(
          "save",
          [](Sequence& self, const nb::bytes& path) {
            self.Use([name = ToString(path)](language::Sequence& sequence,
                                             const StopToken& /*stop*/) {
              return sequence.Save(name);
            });
          },
          "path"_a)
      .def(
          "restore",
          [](Sequence& self, const nb::bytes& path) {
            self.Use([name = ToString(path)](language::Sequence& sequence,
                                             const StopToken& /*stop*/) {
              return sequence.Restore(name);
            });
          },
          "path"_a);
}

void BindReply(nb::module_& module) {
  using language::Sampling;
  nb::class_<Sampling>(module, "Sampling")
      .def(nb::init<>())
      .def_rw("max_tokens", &Sampling::max_tokens)
      .def_rw("temperature", &Sampling::temperature)
      .def_rw("top_k", &Sampling::top_k)
      .def_rw("top_p", &Sampling::top_p)
      .def_rw("min_p", &Sampling::min_p)
      .def_rw("repetition_penalty", &Sampling::repetition_penalty)
      .def_rw("seed", &Sampling::seed)
      .def_rw("stop", &Sampling::stop)
      .def_rw("logprobs", &Sampling::logprobs)
      .def_rw("drafts", &Sampling::drafts);
  nb::class_<Reply>(module, "Reply")
      .def(nb::init<Sequence&, Tokens, Sampling>(), "sequence"_a, "prompt"_a,
           "sampling"_a, nb::keep_alive<1, 2>())
      .def("next", &Reply::Next)
      .def("facts", &Reply::Facts);
}

}  // namespace

void BindLanguage(nb::module_& module) {
  BindModel(module);
  BindSequence(module);
  BindReply(module);
}

}  // namespace nnrt::python
