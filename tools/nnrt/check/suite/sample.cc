#include "tools/nnrt/check/suite/sample.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "ops/registry.h"

namespace nnrt::cli::suite {

namespace {

constexpr ElementType kElementTypes[] = {
    {"FLOAT32", DataType::kFloat32},  {"FLOAT16", DataType::kFloat16},
    {"QINT8", DataType::kInt8, true}, {"QUINT8", DataType::kUint8, true},
    {"INT32", DataType::kInt32},      {"INT64", DataType::kInt64},
    {"BOOL", DataType::kBool},        {"INT8", DataType::kInt8},
    {"UINT8", DataType::kUint8},      {"INT16", DataType::kInt16},
    {"UINT16", DataType::kUint16},    {"UINT32", DataType::kUint32},
    {"UINT64", DataType::kUint64},    {"FLOAT64", DataType::kFloat64}};

const ElementType* TypeNamed(absl::string_view name) {
  for (const ElementType& type : kElementTypes) {
    if (name == type.name) return &type;
  }
  return nullptr;
}

absl::StatusOr<TypeSet> TypesNamed(absl::string_view name) {
  if (name == "floats") return kFloats;
  if (name == "reals") return kReals;
  if (name == "signed") {
    return kReals | kIndices | TypeSet{DataType::kInt8, DataType::kInt16};
  }
  if (const ElementType* type = TypeNamed(name)) return TypeSet{type->type};
  return InvalidError("no types are called ", Quoted(name));
}

absl::StatusOr<std::vector<double>> Numbers(
    const std::vector<absl::string_view>& words) {
  std::vector<double> numbers;
  for (const absl::string_view word : words) {
    if (!absl::SimpleAtod(word, &numbers.emplace_back())) {
      return InvalidError("expected a number, found ", Quoted(word));
    }
  }
  return numbers;
}

absl::Status ReadShape(absl::string_view text, SampleInput& input) {
  if (text == "()") return absl::OkStatus();
  for (absl::string_view word : absl::StrSplit(text, 'x')) {
    if (absl::ConsumeSuffix(&word, "c")) input.channel_axis = input.dims.size();
    int64_t& dim = input.dims.emplace_back(word == "N" ? -1 : -2);
    if (word != "N" && word != "M" && !absl::SimpleAtoi(word, &dim)) {
      return InvalidError("expected a dimension, found ", Quoted(word));
    }
  }
  return absl::OkStatus();
}

absl::Status ReadRange(absl::string_view text, SampleInput& input) {
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(text, '/');
  const std::pair<absl::string_view, absl::string_view> ends =
      absl::StrSplit(parts.first, "..");
  NNRT_ASSIGN_OR_RETURN(const std::vector<double> numbers,
                        Numbers({ends.first, ends.second,
                                 parts.second.empty() ? "0" : parts.second}));
  input.low = numbers[0];
  input.high = numbers[1];
  input.step = numbers[2];
  return absl::OkStatus();
}

absl::Status ReadInput(absl::string_view word, SampleInput& input) {
  bool has_shape = false;
  for (absl::string_view field : absl::StrSplit(word, ':')) {
    if (const ElementType* type = TypeNamed(field)) {
      input.type = type;
    } else if (field == "NHWC" || field == "NCHW") {
      input.format = field == "NHWC" ? OH_NN_FORMAT_NHWC : OH_NN_FORMAT_NCHW;
    } else if (field == "CONSTANT") {
      input.always_constant = true;
    } else if (absl::ConsumePrefix(&field, "=")) {
      NNRT_ASSIGN_OR_RETURN(input.values, Numbers(absl::StrSplit(field, ',')));
    } else if (absl::StrContains(field, "..")) {
      NNRT_RETURN_IF_ERROR(ReadRange(field, input));
    } else {
      NNRT_RETURN_IF_ERROR(ReadShape(field, input));
      has_shape = true;
    }
  }
  if (!has_shape) input.dims = {std::ssize(input.values)};
  if (input.is_listed() &&
      Shape(input.dims).NumElements() != std::ssize(input.values)) {
    return InvalidError("the values do not fill the shape of ", Quoted(word));
  }
  return absl::OkStatus();
}

absl::Status ReadParam(absl::string_view name, absl::string_view text,
                       OpBuilder& op) {
  NNRT_ASSIGN_OR_RETURN(const std::vector<double> numbers,
                        Numbers(absl::StrSplit(text, ',')));
  for (const ParamSpec& param : op.signature().params) {
    if (name != param.name) continue;
    Attribute value;
    if (IsFloat(param.type)) {
      value.floats.assign(numbers.begin(), numbers.end());
    } else {
      value.ints.assign(numbers.begin(), numbers.end());
    }
    return op.SetAttribute(param, value);
  }
  return InvalidError(op.name(), " has no parameter ", Quoted(name));
}

absl::Status ReadWord(absl::string_view word, OpBuilder& op, Sample& sample) {
  if (absl::ConsumePrefix(&word, "->")) {
    sample.outputs.push_back({TypeNamed(word), word == "same"});
    return absl::OkStatus();
  }
  if (!absl::ascii_islower(word[0])) {
    return ReadInput(word, sample.inputs.emplace_back());
  }
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(word, '=');
  const auto& [name, value] = parts;
  if (name == "for") {
    NNRT_ASSIGN_OR_RETURN(sample.types, TypesNamed(value));
  } else if (name == "entries") {
    sample.shares_entries = value == "shared";
  } else {
    return ReadParam(name, value, op);
  }
  return absl::OkStatus();
}

absl::StatusOr<Sample> ReadSample(absl::string_view name,
                                  absl::string_view line) {
  const auto signatures = AllSignatures();
  const auto* const found =
      std::find_if(signatures.begin(), signatures.end(),
                   [&](const Signature* other) { return name == other->name; });
  if (found == signatures.end()) return InvalidError("there is no ", name);
  const Signature& signature = **found;

  std::unique_ptr<OpBuilder> op = CreateBuilder(signature.type);
  Sample sample = {.shares_entries = signature.Has(kMovesData)};
  for (const absl::string_view word :
       absl::StrSplit(line, ' ', absl::SkipEmpty())) {
    NNRT_RETURN_IF_ERROR(ReadWord(word, *op, sample));
  }
  if (sample.outputs.empty()) sample.outputs.resize(signature.outputs.size());
  sample.op = std::move(op);
  return sample;
}

}  // namespace

absl::Span<const ElementType> ElementTypes() { return kElementTypes; }

const ElementType& PlainType(DataType type) { return *TypeNamed(Name(type)); }

bool SampleInput::can_vary() const {
  return std::any_of(dims.begin(), dims.end(),
                     [](int64_t dim) { return dim < 0; });
}

Shape SampleInput::ShapeIn(size_t run) const {
  Shape shape(dims);
  for (int64_t& dim : shape.dims()) {
    if (dim < 0) dim = kExtents[run][-1 - dim];
  }
  return shape;
}

std::optional<int> Sample::Subject() const {
  std::optional<int> first;
  for (int i = 0; i < std::ssize(inputs); ++i) {
    if (inputs[i].type != nullptr) continue;
    // Indices and conditions have neither type.
    const TypeSet allowed = op->signature().input(i).types;
    if (allowed.Has(DataType::kFloat32) || allowed.Has(DataType::kInt8)) {
      return i;
    }
    if (!first) first = i;
  }
  return first;
}

bool Sample::Suits(const ElementType& type) const {
  const std::optional<int> subject = Subject();
  const Signature& signature = op->signature();
  return type.IsIn(types) && type.IsIn(subject ? signature.input(*subject).types
                                               : signature.outputs[0].types);
}

absl::StatusOr<std::vector<Sample>> ParseSamples(absl::string_view table) {
  std::vector<Sample> samples;
  std::vector<absl::string_view> names;
  std::map<absl::string_view, int> counts;
  bool after_sample = false;
  for (const absl::string_view line :
       absl::StrSplit(table, '\n', absl::SkipWhitespace())) {
    const bool is_sample = line[0] == ' ';
    if (!is_sample) {
      if (after_sample) names.clear();
      for (const absl::string_view name : absl::StrSplit(line, ' ')) {
        names.push_back(name);
      }
    }
    after_sample = is_sample;
    for (size_t i = 0; is_sample && i < names.size(); ++i) {
      absl::StatusOr<Sample> sample = ReadSample(names[i], line);
      NNRT_RETURN_IF_ERROR(
          InContext("sample " + Quoted(line), sample.status()));
      samples.push_back(*std::move(sample));
      samples.back().number = ++counts[names[i]];
    }
  }
  return samples;
}

}  // namespace nnrt::cli::suite
