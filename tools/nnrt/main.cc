// The command line. CLI11 compiles slowly, so no other file includes it.
#include <CLI/CLI.hpp>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <new>
#include <utility>

#include "absl/strings/numbers.h"
#include "graph/file.h"
#include "tools/nnrt/commands.h"
#include "tools/nnrt/console.h"
#include "tools/nnrt/io/wav.h"

namespace nnrt::cli {

namespace {

constexpr int kFailure = 1;
constexpr int kUsageError = 2;

// CLI::Range lets NaN through, and its messages print limits in full.
CLI::Validator Number(const std::string& expected, bool (*accepts)(double)) {
  return {[=](const std::string& text) {
            double value = 0;
            const bool valid = absl::SimpleAtod(text, &value) &&
                               std::isfinite(value) && accepts(value);
            return valid ? ""
                         : absl::StrCat("expected ", expected, ", found ",
                                        Quoted(text));
          },
          ""};
}

CLI::Validator Positive() {
  return Number("a number above 0", [](double value) { return value > 0; });
}

CLI::Validator NotNegative() {
  return Number("0 or more", [](double value) { return value >= 0; });
}

// CLI11 takes an integer with a leading zero for octal.
CLI::Validator Decimal() {
  return {[](std::string& text) {
            if (int64_t value = 0; absl::SimpleAtoi(text, &value)) {
              text = absl::StrCat(value);
            }
            return std::string();
          },
          ""};
}

// CLI11 takes an empty value for no value.
CLI::Validator NotEmpty() {
  return {[](const std::string& text) {
            return std::string(text.empty() ? "the value is empty" : "");
          },
          ""};
}

void AddDeviceOptions(CLI::App& command, ModelOptions& options) {
  command
      .add_option("-d,--device", options.device,
                  "One of `nnrt devices` (default: the first)")
      ->type_name("NAME")
      ->check(NotEmpty());
  command
      .add_option("-t,--threads", options.threads,
                  "Threads for the device (default: its choice)")
      ->type_name("N")
      ->transform(Decimal())
      ->check(Positive());
  command
      .add_option("--fallback", options.fallback,
                  "What runs the nodes that the device cannot (default: none)")
      ->type_name("DEVICE")
      ->check(CLI::IsMember({"cpu", "none"}));
}

void AddModelOptions(CLI::App& command, ModelOptions& options) {
  AddDeviceOptions(command, options);
  command.add_flag("--float16", options.float16,
                   "Let the device compute in float16");
  command
      .add_option("--shape", options.shapes,
                  "Fix dynamic dimensions, as in ids:1x128")
      ->type_name("NAME:DIMS")
      ->allow_extra_args(false);
}

void AddImageOptions(CLI::App& command, ImageOptions& options) {
  const std::string group =
      "Images (pixels are scaled to 0..1, then normalised)";
  const auto per_channel = [&](const char* name, std::vector<double>& values,
                               const char* help) {
    return command.add_option(name, values, help)
        ->type_name("R,G,B")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->group(group);
  };
  per_channel("--mean", options.mean,
              "Subtract this: one value, or one per channel")
      ->check(Number("a number from 0 to 1, the scale of the pixels",
                     [](double value) { return value >= 0 && value <= 1; }));
  per_channel("--std", options.deviation, "Then divide by this")
      ->check(Positive());
  command
      .add_option("--crop", options.crop,
                  "Keep this share of the centre, undistorted")
      ->type_name("SHARE")
      ->check(Number("a number above 0, up to 1",
                     [](double value) { return value > 0 && value <= 1; }))
      ->group(group);
  command
      .add_flag("--imagenet", options.imagenet,
                "ImageNet's mean and std, and --crop 0.875")
      ->group(group);
  command.add_flag("--bgr", options.bgr, "Order the channels blue, green, red")
      ->group(group);
}

CLI::Option* AddDynamicSize(CLI::App& command, RandomOptions& random) {
  return command
      .add_option("--dynamic-size", random.dynamic_size,
                  "For dynamic dimensions (default: what suits)")
      ->type_name("N")
      ->transform(Decimal())
      ->check(NotNegative());
}

void AddRandomOptions(CLI::App& command, RandomOptions& random,
                      const std::string& group) {
  command
      .add_option("--seed", random.seed, "The same seed gives the same values")
      ->type_name("N")
      ->capture_default_str()
      ->transform(Decimal())
      ->check(NotNegative())
      ->group(group);
  AddDynamicSize(command, random)->group(group);
}

// What `run` and `bench` share.
void AddModelAndInputs(CLI::App& command, Options& options) {
  command
      .add_option(
          "files", options.model.files,
          "[MODEL] [INPUT...]. The model is ONNX, TFLite, .ms or .nnrt.\n"
          "An input is a .npy, .npz, PNG, JPEG, WebP or WAV file,\n"
          "in the model's order or as NAME=FILE; - is a pipe.")
      ->type_name("");
  AddModelOptions(command, options.model);
  command
      .add_option("--rate", options.inputs.rate,
                  "The model's samples a second, for WAV files")
      ->type_name("HZ")
      ->transform(Decimal())
      ->check(CLI::Range(kLowestRate, kHighestRate).description(""));
  AddImageOptions(command, options.inputs.image);
  AddRandomOptions(command, options.inputs.random,
                   "Random inputs (used when no input is given)");
}

void DeclareRun(CLI::App& command, Options& options) {
  AddModelAndInputs(command, options);
  const std::string group = "Results";
  RunOptions& run = options.run;
  command
      .add_option("-k,--top", run.top,
                  "Show the K best classes (5 with labels)")
      ->type_name("K")
      ->transform(Decimal())
      ->check(Positive())
      ->group(group);
  command
      .add_option("-l,--labels", run.labels,
                  "Class names, one to a line, or a config.json")
      ->type_name("FILE")
      ->check(NotEmpty())
      ->group(group);
  command
      .add_flag("--softmax", run.softmax,
                "Show the classes' scores as probabilities")
      ->group(group);
  command
      .add_option("-o,--output", run.output,
                  "Save in a folder, a .npy, .npz or .wav file, or -")
      ->type_name("PATH")
      ->check(NotEmpty())
      ->group(group);
  command.footer(
      R"(With no model, the built-in digit classifier runs. A model with one input runs
once for each file.

Examples:
  nnrt run                      Classify the sample digits
  nnrt run seven.png            Classify a digit of your own
  nnrt run resnet18.onnx cat.jpg dog.jpg --imagenet --labels labels.txt
  nnrt run bert.onnx input_ids=ids.npy attention_mask=mask.npy -o results)");
}

template <typename T>
CLI::Option* AddCount(CLI::App& command, const char* name, T& value,
                      const char* help) {
  return command.add_option(name, value, help)
      ->type_name("N")
      ->transform(Decimal())
      ->check(NotNegative());
}

void AddWeightOptions(CLI::App& command, LanguageOptions& options,
                      const std::string& group) {
  command
      .add_option("-q,--quantize", options.quantize,
                  "Round float weights to q8_0 or q4_0")
      ->type_name("FORMAT")
      ->check(NotEmpty())
      ->group(group);
  command
      .add_option("--cache-type", options.cache_type,
                  "Keys and values as float16 or float32")
      ->type_name("TYPE")
      ->check(NotEmpty())
      ->group(group);
  CLI::Option* folder =
      command
          .add_option("--cache-dir", options.cache_dir,
                      "For packed weights (default: ~/.cache/nnrt)")
          ->type_name("FOLDER")
          ->check(NotEmpty())
          ->group(group);
  command
      .add_flag_callback(
          "--no-cache", [&options] { options.cache_dir = ""; },
          "Keep no packed weights")
      ->excludes(folder)
      ->group(group);
}

// What `generate` and `chat` share.
void AddLanguageModel(CLI::App& command, Options& options) {
  command
      .add_option_function<std::string>(
          "model",
          [&options](const std::string& path) { options.model.files = {path}; },
          "A GGUF file, or a safetensors or ONNX folder")
      ->type_name("")
      ->required();
  AddDeviceOptions(command, options.model);
  AddWeightOptions(command, options.language, "Options");
  AddCount(command, "-c,--context", options.language.context,
           "The most tokens in all (default: the model's)")
      ->check(Positive());
  const std::string group = "Sampling";
  language::Sampling& sampling = options.language.sampling;
  const auto share = [&](const char* name, double& value, const char* help) {
    command.add_option(name, value, help)
        ->type_name("X")
        ->capture_default_str()
        ->group(group);
  };
  AddCount(command, "-n,--max-tokens", sampling.max_tokens,
           "The most tokens in a reply")
      ->group(group);
  share("--temperature", sampling.temperature,
        "0 always takes the likeliest token");
  AddCount(command, "--top-k", sampling.top_k,
           "Keep this many tokens; 0 for all")
      ->capture_default_str()
      ->group(group);
  share("--top-p", sampling.top_p, "Keep this share of the probability");
  share("--min-p", sampling.min_p, "Drop what is below this share of the best");
  share("--repetition-penalty", sampling.repetition_penalty,
        "Above 1, against tokens that came before");
  AddCount(command, "--seed", sampling.seed,
           "The same seed gives the same text")
      ->group(group);
  command.add_option("--stop", sampling.stop, "End a reply before this text")
      ->type_name("TEXT")
      ->allow_extra_args(false)
      ->group(group);
  AddCount(command, "--logprobs", sampling.logprobs,
           "With --json, list the N likeliest tokens")
      ->needs("--json")
      ->group(group);
}

void DeclareGenerate(CLI::App& command, Options& options) {
  AddLanguageModel(command, options);
  CLI::Option* prompt = command
                            .add_option("-p,--prompt", options.language.prompt,
                                        "The text to go on from")
                            ->type_name("TEXT");
  command
      .add_option("-f,--file", options.language.prompt_file,
                  "Or a file of it (default: standard input)")
      ->type_name("FILE")
      ->check(NotEmpty())
      ->excludes(prompt);
  command.add_flag("--special", options.language.special,
                   "Read the names of control tokens as those");
  command.footer(R"(Examples:
  nnrt generate model.gguf --prompt "Once upon a time" --max-tokens 200
  nnrt generate smol --file story.txt --temperature 0 --json)");
}

void DeclareChat(CLI::App& command, Options& options) {
  AddLanguageModel(command, options);
  LanguageOptions& language = options.language;
  command.add_option("-s,--system", language.system, "The system message")
      ->type_name("TEXT");
  command
      .add_option("--chat-format", language.chat_format,
                  "chatml or llama3 (default: the model's)")
      ->type_name("NAME")
      ->check(NotEmpty());
  command
      .add_option("--session", language.session,
                  "Go on from this file, and save each turn in it")
      ->type_name("FILE")
      ->check(NotEmpty());
  command.footer(
      R"(Each line is a message; one that ends in \ goes on. /clear starts again. Ctrl-C
stops a reply, and Ctrl-D or /exit the chat.

Examples:
  nnrt chat smol --quantize q8_0
  nnrt chat model.gguf --system "Answer in French." --session talk.nnrt)");
}

void DeclareBench(CLI::App& command, Options& options) {
  AddModelAndInputs(command, options);
  const std::string group = "Timing";
  BenchOptions& bench = options.bench;
  CLI::Option* seconds = command
                             .add_option("--seconds", bench.seconds,
                                         "Time runs for about this long")
                             ->type_name("S")
                             ->capture_default_str()
                             ->check(Positive())
                             ->group(group);
  command.add_option("--runs", bench.runs, "Time exactly N runs")
      ->type_name("N")
      ->transform(Decimal())
      ->check(Positive())
      ->excludes(seconds)
      ->group(group);
  command.add_option("--warmup", bench.warmup, "Untimed runs after the first")
      ->type_name("N")
      ->capture_default_str()
      ->transform(Decimal())
      ->check(NotNegative())
      ->group(group);
  command
      .add_option("--vary", bench.lengths,
                  "Make each run one longer, through N lengths")
      ->type_name("N")
      ->transform(Decimal())
      ->check(Positive())
      ->group(group);
  command
      .add_option("--size", options.inputs.random.sizes,
                  "A random input's shape, which stays dynamic")
      ->type_name("NAME:DIMS")
      ->allow_extra_args(false)
      ->group(group);
  command.add_flag("--profile", bench.profile, "Show the time of each node")
      ->group(group);
  command
      .add_option("--trace", bench.trace,
                  "Save the nodes' times as a Chrome trace")
      ->type_name("FILE")
      ->check(NotEmpty())
      ->group(group);
  const std::string language = "Language models (a GGUF file or a folder)";
  AddCount(command, "--prompt-tokens", options.language.prompt_tokens,
           "Time a prompt of N tokens (default: 128)")
      ->group(language);
  AddCount(command, "--context", options.language.context,
           "Time new tokens after N (default: 32)")
      ->group(language);
  AddWeightOptions(command, options.language, language);
  command.footer(R"(Examples:
  nnrt bench resnet50.onnx --threads 1
  nnrt bench model.gguf --prompt-tokens 512 --context 512
  nnrt bench resnet50.onnx --profile --trace trace.json
  nnrt bench bert.onnx --dynamic-size 128 --runs 100 --json
  nnrt bench bert.onnx --dynamic-size 16 --vary 100)");
}

void AddModelFile(CLI::App& command, Options& options) {
  command
      .add_option_function<std::string>(
          "model",
          [&options](const std::string& path) { options.model.files = {path}; },
          "An ONNX, TFLite, .ms or .nnrt file")
      ->type_name("")
      ->required();
}

void DeclareCompile(CLI::App& command, Options& options) {
  AddModelFile(command, options);
  command
      .add_option("-o,--output", options.compiled_path,
                  "The .nnrt file to write")
      ->type_name("FILE")
      ->required()
      ->check(NotEmpty());
  AddModelOptions(command, options.model);
  command.footer(
      R"(The model must compile for the device, and the file then loads on any device.

Examples:
  nnrt compile resnet50.onnx -o resnet50.nnrt
  nnrt compile detector.onnx --shape image:1x3x640x640 -o detector.nnrt)");
}

void DeclareInspect(CLI::App& command, Options& options) {
  AddModelFile(command, options);
  AddModelOptions(command, options.model);
  AddDynamicSize(command, options.inputs.random);
  command
      .add_option("--dot", options.drawing_path,
                  "Save a Graphviz drawing; - prints only that")
      ->type_name("FILE")
      ->check(NotEmpty());
  command.footer(R"(Examples:
  nnrt inspect bert.onnx --dynamic-size 128
  nnrt inspect bert.onnx --device npu-emulated --shape ids:1x128
  nnrt inspect resnet18.onnx --dot - | dot -Tsvg > resnet18.svg)");
}

void DeclareCheck(CLI::App& command, Options& options) {
  CheckOptions& check = options.check;
  CLI::Option* paths =
      command
          .add_option("paths", options.model.files,
                      "ONNX Runtime Web .jsonc files, ATK .json files,\n"
                      "ONNX test folders, models, or folders of them")
          ->type_name("");
  AddModelOptions(command, options.model);
  command
      .add_option("-f,--filter", check.filters,
                  "Only cases whose path or name has this text")
      ->type_name("TEXT")
      ->allow_extra_args(false)
      ->check(NotEmpty());
  command
      .add_option("--atol", check.absolute, "A float may be off by this much")
      ->type_name("X")
      ->check(NotNegative());
  command
      .add_option("--rtol", check.relative,
                  "Or by this share of the expected value")
      ->type_name("X")
      ->check(NotNegative());
  command.add_option("--junit", check.junit, "Save the results as JUnit XML")
      ->type_name("FILE")
      ->check(NotEmpty());
  command.add_flag("-v,--verbose", check.verbose,
                   "List the cases that pass too");
  const std::string group = "The built-in suite (runs when no path is given)";
  command
      .add_option("--timeout", check.timeout,
                  "A case that takes longer has hung")
      ->type_name("S")
      ->capture_default_str()
      ->check(Positive())
      ->excludes(paths)
      ->group(group);
  command
      .add_option("--save", check.save,
                  "Save each failed case's model and arrays")
      ->type_name("FOLDER")
      ->check(NotEmpty())
      ->excludes(paths)
      ->group(group);
  AddRandomOptions(command, options.inputs.random, "Random inputs");
  command.footer(
      R"(The last line is "N passed, N failed, N unsupported". The exit code is 1 if a
case failed or none passed.

Examples:
  nnrt check --device my-npu    Run the built-in suite on a driver
  nnrt check cases/ --device cpu --junit results.xml
  nnrt check cases/ --filter conv --atol 1e-2
  nnrt check resnet18.onnx      Compare the device with the reference)");
}

void DeclareDevices(CLI::App& command, Options& /*options*/) {
  command.footer(
      "NNRT_DEVICES=reference,cpu chooses which are listed, and their order.");
}

struct Subcommand {
  const char* name;
  const char* summary;
  void (*declare)(CLI::App&, Options&);
  absl::Status (*execute)(const Options&);
};

constexpr Subcommand kSubcommands[] = {
    {"run", "Run a model on files or random inputs", DeclareRun, RunCommand},
    {"chat", "Talk with a language model", DeclareChat, ChatCommand},
    {"generate", "Let a language model go on from a text", DeclareGenerate,
     GenerateCommand},
    {"bench", "Time a model", DeclareBench, BenchCommand},
    {"compile", "Check a model and save it as a .nnrt file", DeclareCompile,
     CompileCommand},
    {"inspect", "Describe a model, or draw it", DeclareInspect, InspectCommand},
    {"check", "Check a device against operator cases or the reference",
     DeclareCheck, CheckCommand},
    {"devices", "List the devices; the first is the default", DeclareDevices,
     DevicesCommand},
};

int Execute(const Subcommand& subcommand, const Options& options) {
  const ReadLog inputs;  // For CheckSparesInputs.
  absl::Status status;
  try {
    status = subcommand.execute(options);
  } catch (const std::bad_alloc&) {
    status = absl::ResourceExhaustedError("out of memory");
  }
  if (status.ok() && (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)) {
    status = absl::DataLossError("cannot write to standard output");
  }
  if (status.ok()) return 0;
  if (status != ReportedFailure()) Note("error: ", status.message());
  return kFailure;
}

int Main(int argc, char** argv) {
  Options options;
  CLI::App app(
      "Runs neural networks from ONNX, TFLite, .ms and .nnrt files, and "
      "language models.",
      "nnrt");
  app.set_version_flag("--version", "nnrt " NNRT_VERSION);
  app.require_subcommand(0, 1);
  for (const Subcommand& subcommand : kSubcommands) {
    CLI::App& command =
        *app.add_subcommand(subcommand.name, subcommand.summary);
    command.add_flag("--json", options.json, "Print the result as JSON");
    subcommand.declare(command, options);
  }
  app.footer(R"(Examples:
  nnrt run                      Classify the sample digits
  nnrt run model.onnx           Run a model on random inputs
  nnrt bench model.onnx         Time it
  nnrt chat model.gguf          Talk with a language model
  nnrt run --help               See all that a subcommand takes)");
  // CLI11 would end the subcommand at "--", so such files get a plain name.
  std::vector<std::string> words;
  bool are_files = false;
  for (const std::string word : absl::MakeSpan(argv, argc).subspan(1)) {
    if (word == "--" && !std::exchange(are_files, true)) continue;
    words.insert(words.begin(), are_files && word.size() > 1 && word[0] == '-'
                                    ? "./" + word
                                    : word);
  }
  try {
    app.parse(words);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    Note("error: ", error.what(), "; see --help");
    return kUsageError;
  }
  options.model.seed = options.inputs.random.seed;
  for (const Subcommand& subcommand : kSubcommands) {
    if (app.got_subcommand(subcommand.name)) {
      return Execute(subcommand, options);
    }
  }
  std::fputs(app.help().c_str(), stderr);
  return kUsageError;
}

}  // namespace

}  // namespace nnrt::cli

int main(int argc, char** argv) { return nnrt::cli::Main(argc, argv); }
