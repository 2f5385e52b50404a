// What the command line asks for. main.cc says what each option means.
#ifndef NNRT_TOOLS_NNRT_OPTIONS_H_
#define NNRT_TOOLS_NNRT_OPTIONS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "frameworks/language/sampler.h"

namespace nnrt::cli {

struct ModelOptions {
  // The model, then the inputs.
  std::vector<std::string> files;
  std::optional<std::string> device;
  std::optional<int> threads;
  std::optional<std::string> fallback;
  bool float16 = false;
  std::vector<std::string> shapes;
  // For the model's own random numbers.
  uint32_t seed = 0;
};

struct ImageOptions {
  std::vector<double> mean;
  std::vector<double> deviation;
  std::optional<double> crop;
  bool imagenet = false;
  bool bgr = false;
};

struct RandomOptions {
  uint32_t seed = 0;
  std::optional<int64_t> dynamic_size;
  std::vector<std::string> sizes;
};

struct InputOptions {
  ImageOptions image;
  RandomOptions random;
  std::optional<int> rate;
};

struct RunOptions {
  std::optional<int64_t> top;
  std::optional<std::string> labels;
  bool softmax = false;
  std::optional<std::string> output;
};

struct BenchOptions {
  int64_t warmup = 3;
  std::optional<int64_t> runs;
  double seconds = 2;
  int64_t lengths = 1;
  bool profile = false;
  std::optional<std::string> trace;
};

struct CheckOptions {
  std::vector<std::string> filters;
  std::optional<double> absolute;
  std::optional<double> relative;
  std::optional<std::string> junit;
  bool verbose = false;
  // For the built-in suite.
  double timeout = 60;
  std::optional<std::string> save;
};

struct LanguageOptions {
  std::string quantize;
  std::string cache_type;
  std::string chat_format;
  std::optional<std::string> cache_dir;
  // The limit, or for `bench` the tokens before those that are timed.
  std::optional<int64_t> context;
  std::optional<int64_t> prompt_tokens;
  std::optional<std::string> prompt;
  std::optional<std::string> prompt_file;
  bool special = false;
  std::optional<std::string> system;
  std::optional<std::string> session;
  language::Sampling sampling;
};

struct Options {
  ModelOptions model;
  InputOptions inputs;
  RunOptions run;
  BenchOptions bench;
  CheckOptions check;
  LanguageOptions language;
  std::string compiled_path;
  std::optional<std::string> drawing_path;
  bool json = false;
};

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_OPTIONS_H_
