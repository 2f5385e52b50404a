#include "tools/nnrt/inputs/feeds.h"

#include <unistd.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "tools/nnrt/console.h"
#include "tools/nnrt/inputs/digits.h"
#include "tools/nnrt/inputs/extents.h"
#include "tools/nnrt/inputs/image_input.h"
#include "tools/nnrt/inputs/random_input.h"
#include "tools/nnrt/io/array.h"
#include "tools/nnrt/io/content.h"
#include "tools/nnrt/io/model_config.h"
#include "tools/nnrt/io/npy.h"
#include "tools/nnrt/io/npz.h"
#include "tools/nnrt/io/wav.h"

namespace nnrt::cli {

namespace {

struct Argument {
  std::optional<size_t> input;
  InputFile file;
};

std::string ListInputs(const CompiledModel& model) {
  if (model.inputs().empty()) return "the model has no inputs";
  return "the model takes " +
         absl::StrJoin(model.inputs(), ", ",
                       [](std::string* text, const Tensor& input) {
                         absl::StrAppend(text, Quoted(input.name), " (",
                                         input.View().ToString(), ")");
                       });
}

// Both names and paths may hold '=', so the model's names decide.
absl::StatusOr<Argument> ParseArgument(const CompiledModel& model,
                                       const std::string& text) {
  Argument argument = {.file = {text}};
  for (size_t i = 0; i < model.inputs().size(); ++i) {
    const std::string prefix = model.inputs()[i].name + "=";
    if (absl::StartsWith(text, prefix) &&
        text.size() - prefix.size() < argument.file.path.size()) {
      argument = {i, {text.substr(prefix.size())}};
    }
  }
  const size_t equals = text.find('=');
  if (!argument.input && equals != std::string::npos &&
      access(text.c_str(), F_OK) != 0) {
    return InvalidError("there is no file ", Quoted(text), " and no input ",
                        Quoted(text.substr(0, equals)), "; ",
                        ListInputs(model));
  }
  return argument;
}

struct ArrayChoice {
  std::optional<size_t> input;
  std::string name;
};

// Arrays go to the inputs whose names they have. Failing that, a lone array
// counts as a file would, and so do those that NumPy numbered.
absl::StatusOr<std::vector<ArrayChoice>> ChooseArrays(
    const CompiledModel& model, std::optional<size_t> given,
    const std::vector<std::string>& names) {
  std::vector<ArrayChoice> chosen;
  for (size_t i = 0; i < model.inputs().size(); ++i) {
    const std::string& name = model.inputs()[i].name;
    if (given.value_or(i) == i &&
        std::count(names.begin(), names.end(), name) > 0) {
      chosen.push_back({i, name});
    }
  }
  if (!chosen.empty()) return chosen;
  if (names.size() == 1) return std::vector<ArrayChoice>{{given, names[0]}};
  for (const std::string& name : names) {
    if (!given && name == absl::StrCat("arr_", chosen.size())) {
      chosen.push_back({std::nullopt, name});
    }
  }
  if (!chosen.empty() && chosen.size() == names.size()) return chosen;
  constexpr size_t kMostListed = 16;
  return InvalidError(
      "no array is named after ", given ? model.InputLabel(*given) : "an input",
      "; the file has ",
      absl::StrJoin(absl::MakeSpan(names).subspan(0, kMostListed), ", ",
                    [](std::string* text, const std::string& name) {
                      *text += Quoted(name);
                    }),
      names.empty()                ? "none"
      : names.size() > kMostListed ? ", ..."
                                   : "",
      ", and ", ListInputs(model));
}

// A .npz file stands for its arrays.
absl::Status AddOrUnpack(const CompiledModel& model, const Argument& argument,
                         std::vector<Argument>& arguments) {
  const std::string& path = argument.file.path;
  // A file that cannot be read fails when its run comes.
  if (!IsNpz(ReadEnds(path).value_or(""))) {
    arguments.push_back(argument);
    return absl::OkStatus();
  }
  NNRT_ASSIGN_OR_RETURN(const Buffer file, ReadInput(path));
  NNRT_ASSIGN_OR_RETURN(const std::vector<std::string> names,
                        ListNpz(AsText(file)));
  NNRT_ASSIGN_OR_RETURN(const std::vector<ArrayChoice> chosen,
                        ChooseArrays(model, argument.input, names));
  if (chosen.size() < names.size() && !argument.input) {
    Note(Quoted(path), ": left out ", names.size() - chosen.size(),
         " array(s) that are named after no input");
  }
  for (const auto& [input, name] : chosen) {
    NNRT_ASSIGN_OR_RETURN(Buffer bytes, ExtractNpz(AsText(file), name));
    arguments.push_back(
        {input, {absl::StrCat(path, "[", name, "]"), std::move(bytes)}});
  }
  return absl::OkStatus();
}

// Named files go first, and the others fill the remaining inputs in order.
absl::StatusOr<Feed> AssignFiles(const CompiledModel& model,
                                 std::vector<Argument> arguments) {
  std::stable_partition(
      arguments.begin(), arguments.end(),
      [](const Argument& argument) { return argument.input.has_value(); });
  std::vector<std::optional<InputFile>> files(model.inputs().size());
  const auto first_free = [&] {
    return static_cast<size_t>(
        std::find(files.begin(), files.end(), std::nullopt) - files.begin());
  };
  for (Argument& argument : arguments) {
    const size_t input = argument.input.value_or(first_free());
    if (input == files.size()) {
      return InvalidError("no input is left for ", Quoted(argument.file.path),
                          "; ", ListInputs(model));
    }
    if (files[input]) {
      return InvalidError(model.InputLabel(input), " is given twice");
    }
    files[input] = std::move(argument.file);
  }
  if (const size_t missing = first_free(); missing < files.size()) {
    return InvalidError(model.InputLabel(missing), " has no file; ",
                        ListInputs(model));
  }
  Feed feed;
  for (std::optional<InputFile>& file : files) {
    feed.files.push_back(*std::move(file));
  }
  return feed;
}

absl::StatusOr<Tensor> ArrayInput(const InputFile& file,
                                  absl::string_view bytes,
                                  const Tensor& input) {
  NNRT_ASSIGN_OR_RETURN(Tensor array, DecodeNpy(bytes));
  if (array.shape.rank() + 1 == input.shape.rank()) {
    if (Shape batched = Shape{1}.Append(array.shape);
        Merge(batched, input.shape)) {
      Note(Quoted(file.path), ": added a batch axis to ",
           array.shape.ToString());
      array.shape = std::move(batched);
    }
  }
  // The model's own check reports a wrong shape.
  if (array.type == input.type || !Merge(array.shape, input.shape)) {
    return array;
  }
  absl::StatusOr<Tensor> converted = ConvertArray(array, input.type);
  if (converted.ok()) {
    Note(Quoted(file.path), ": converted ", Name(array.type), " to ",
         Name(input.type));
  }
  return converted;
}

absl::StatusOr<Tensor> SoundInput(const InputFile& file, const Tensor& input,
                                  std::optional<int> rate) {
  NNRT_ASSIGN_OR_RETURN(Sound sound, DecodeWav(AsText(file.bytes)));
  if (!rate) {
    Note(Quoted(file.path), ": fed at its own ", sound.rate,
         " Hz; --rate converts it");
  } else if (*rate != sound.rate) {
    Note(Quoted(file.path), ": resampled from ", sound.rate, " Hz to ", *rate);
    NNRT_ASSIGN_OR_RETURN(sound, Resample(std::move(sound), *rate));
  }
  // The samples lie along the last axis that is not 1.
  Shape shape(Dims(std::max(input.shape.rank(), 1), 1));
  int axis = shape.rank() - 1;
  while (axis > 0 && input.shape[axis] == 1) --axis;
  shape[axis] = std::ssize(sound.samples);
  if (!IsFloat(input.type) || !Merge(shape, input.shape)) {
    return InvalidError(shape[axis], " samples of sound cannot fill ",
                        input.View().ToString());
  }
  return MakeArray(input.type, shape, [&](const TensorView& view) {
    ConvertElements(DataType::kFloat32, sound.samples.data(), view.type,
                    view.data, view.size());
  });
}

absl::StatusOr<std::vector<Tensor>> InputsThatSuit(
    const Session& session, const RandomOptions& options) {
  const CompiledModel& model = *session.model;
  NNRT_ASSIGN_OR_RETURN(
      Extents extents,
      Extents::Guess(model.inputs(), model.metadata(), options));
  const auto attempt = [&](const std::vector<Tensor>& inputs) -> absl::Status {
    NNRT_ASSIGN_OR_RETURN(const std::vector<Tensor> values,
                          RandomInputs(inputs, options));
    NNRT_ASSIGN_OR_RETURN(Runner runner, Runner::Create(session.model));
    std::vector<OutputBuffer> results(model.outputs().size());
    return runner.Run(ViewsOf(values), absl::MakeSpan(results));
  };
  NNRT_RETURN_IF_ERROR(
      InContext("cannot run on random inputs",
                extents.Settle(session.known_extents, attempt)));
  return RandomInputs(extents.Inputs(), options);
}

bool AnyIsSet(const ImageOptions& options) {
  return !options.mean.empty() || !options.deviation.empty() || options.crop ||
         options.imagenet || options.bgr;
}

absl::StatusOr<Tensor> DecodeInput(const Session& session,
                                   const InputFile& file, const Tensor& input,
                                   const InputOptions& all) {
  const ImageOptions& options = all.image;
  const absl::string_view bytes = AsText(file.bytes);
  if (IsWav(bytes)) return SoundInput(file, input, SampleRate(session, all));
  if (bytes.empty()) return InvalidError("the file is empty");
  if (IsNpy(bytes)) {
    if (AnyIsSet(options)) {
      Note(Quoted(file.path),
           ": the image options do not apply to a .npy file");
    }
    return ArrayInput(file, bytes, input);
  }
  if (!IsImage(bytes)) {
    const char* kind = UnsupportedKind(bytes);
    return InvalidError("expected a .npy, PNG, JPEG, WebP or WAV file, found ",
                        kind != nullptr ? kind : "something else");
  }
  NNRT_ASSIGN_OR_RETURN(const Image image, Image::Decode(bytes));
  return session.is_built_in() && !AnyIsSet(options)
             ? DigitInput(image)
             : ImageInput(image, input, options);
}

}  // namespace

std::optional<int> SampleRate(const Session& session,
                              const InputOptions& options) {
  return options.rate || session.is_built_in() ? options.rate
                                               : FindSampleRate(session.path);
}

std::string Feed::Title(const InputOptions& options) const {
  if (files.empty()) {
    return absl::StrCat("random inputs (seed ", options.random.seed, ")");
  }
  return absl::StrJoin(files, ", ",
                       [](std::string* text, const InputFile& file) {
                         *text += Printable(file.path);
                       });
}

absl::StatusOr<std::vector<Feed>> PlanFeeds(const Session& session) {
  std::vector<Feed> feeds;
  if (session.input_arguments.empty()) {
    if (!session.is_built_in()) return std::vector<Feed>(1);
    for (const auto& [name, bytes] : DigitSampleFiles()) {
      feeds.emplace_back().files.push_back(
          {name, Buffer(nullptr, bytes.data(), bytes.size())});
    }
    return feeds;
  }
  std::vector<Argument> arguments;
  for (const std::string& text : session.input_arguments) {
    NNRT_ASSIGN_OR_RETURN(const Argument argument,
                          ParseArgument(*session.model, text));
    NNRT_RETURN_IF_ERROR(
        InContext(Quoted(argument.file.path),
                  AddOrUnpack(*session.model, argument, arguments)));
  }
  if (session.model->inputs().size() == 1) {
    for (Argument& argument : arguments) {
      feeds.emplace_back().files.push_back(std::move(argument.file));
    }
  } else {
    NNRT_ASSIGN_OR_RETURN(feeds.emplace_back(),
                          AssignFiles(*session.model, std::move(arguments)));
  }
  return feeds;
}

absl::StatusOr<std::vector<Tensor>> ReadFeed(const Session& session,
                                             const Feed& feed,
                                             const InputOptions& options) {
  const CompiledModel& model = *session.model;
  if (feed.files.empty()) return InputsThatSuit(session, options.random);
  std::vector<Tensor> values;
  for (InputFile file : feed.files) {
    const size_t index = values.size();
    if (!file.bytes.has_value()) {
      NNRT_ASSIGN_OR_RETURN(file.bytes, ReadInput(file.path));
    }
    absl::StatusOr<Tensor> value =
        DecodeInput(session, file, model.inputs()[index], options);
    NNRT_RETURN_IF_ERROR(InContext(
        Quoted(file.path),
        value.ok() ? model.CheckInput(index, value->View()) : value.status()));
    values.push_back(*std::move(value));
  }
  return values;
}

std::vector<TensorView> ViewsOf(const std::vector<Tensor>& values) {
  std::vector<TensorView> views;
  views.reserve(values.size());
  for (const Tensor& value : values) views.push_back(value.View());
  return views;
}

}  // namespace nnrt::cli
