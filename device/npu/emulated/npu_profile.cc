#include "device/npu/emulated/npu_profile.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "graph/buffer.h"
#include "graph/file.h"
#include "graph/text.h"
#include "ops/extension_types.h"
#include "ops/registry.h"

namespace nnrt::emulated {

namespace {

constexpr char kDefault[] = R"(
name = npu-emulated
operators = Abs, Add, ArgMax, AvgPool, BatchNorm, BatchToSpaceND, BiasAdd,
  BroadcastTo, Cast, Clip, Concat, Conv2D, Conv2DTranspose, DepthToSpace,
  DepthwiseConv2DNative, DequantizeLinear, Div, Eltwise, Equal, Exp, ExpandDims,
  Flatten, FullConnection, Gather, Gelu, Greater, GreaterEqual, HardSigmoid,
  HSwish, InstanceNorm, L2Normalize, LayerNorm, LeakyRelu, Less, LessEqual, Log,
  LogSoftmax, MatMul, Maximum, MaxPool, Minimum, Mul, Neg, NotEqual, Pad, Pow,
  PRelu, QuantDTypeCast, QuantizeLinear, Reciprocal, ReduceMax, ReduceMean,
  ReduceMin, ReduceSum, Reinterpret, Relu, Relu6, Reshape, ResizeBilinear,
  Rsqrt, Scale, Select, Sigmoid, Slice, Softmax, SpaceToBatchND, SpaceToDepth,
  Split, Sqrt, Square, SquaredDifference, Squeeze, Stack, StridedSlice, Sub,
  Swish, Tanh, Tile, Transpose, Unsqueeze, Unstack, Where
types = FLOAT32, FLOAT16, INT32, INT8, UINT8, BOOL
extension_parameters = no
static_shapes = yes
float16_rounding = yes
)";

constexpr size_t kMaxFileSize = size_t{1} << 20;
constexpr size_t kMaxNameSize = 64;

struct Word {
  absl::string_view text;
  int line = 0;

  bool Is(absl::string_view other) const {
    return absl::EqualsIgnoreCase(text, other);
  }
  absl::Status Unexpected(absl::string_view expected) const {
    return InvalidError("line ", line, ": expected ", expected, ", found ",
                        Quoted(text));
  }
};

struct Setting {
  Word key;
  std::vector<Word> values;
};

absl::StatusOr<std::vector<Setting>> SplitSettings(absl::string_view text) {
  std::vector<Setting> settings;
  int number = 0;
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    line = line.substr(0, line.find('#'));
    if (const size_t equals = line.find('=');
        equals != absl::string_view::npos) {
      settings.push_back(
          {{absl::StripAsciiWhitespace(line.substr(0, equals)), number}});
      line.remove_prefix(equals + 1);
    }
    // A line with no key continues the list before it.
    for (const absl::string_view word :
         absl::StrSplit(line, absl::ByAnyChar(", \t"), absl::SkipEmpty())) {
      if (settings.empty()) return Word{line, number}.Unexpected("KEY = VALUE");
      settings.back().values.push_back({word, number});
    }
  }
  return settings;
}

absl::StatusOr<Word> OnlyValue(const Setting& setting) {
  if (setting.values.size() == 1) return setting.values[0];
  if (setting.values.empty()) {
    return InvalidError("line ", setting.key.line, ": ",
                        Quoted(setting.key.text), " has no value");
  }
  return setting.values[1].Unexpected(
      absl::StrCat("no second value for ", Quoted(setting.key.text)));
}

absl::Status ReadName(const Setting& setting, NpuProfile& profile) {
  NNRT_ASSIGN_OR_RETURN(const Word name, OnlyValue(setting));
  const auto is_allowed = [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("-_.", c);
  };
  if (name.text.size() > kMaxNameSize ||
      !std::all_of(name.text.begin(), name.text.end(), is_allowed)) {
    return name.Unexpected("up to 64 letters, digits, '-', '_' and '.'");
  }
  if (name.Is("cpu") || name.Is("reference")) {
    return name.Unexpected("a name that no built-in device has");
  }
  profile.name = std::string(name.text);
  return absl::OkStatus();
}

template <bool NpuProfile::*kFlag>
absl::Status ReadFlag(const Setting& setting, NpuProfile& profile) {
  NNRT_ASSIGN_OR_RETURN(const Word value, OnlyValue(setting));
  return absl::SimpleAtob(value.text, &(profile.*kFlag))
             ? absl::OkStatus()
             : value.Unexpected("yes or no");
}

absl::StatusOr<std::set<OpType>> OperatorsOf(const Setting& setting) {
  std::set<OpType> operators;
  for (const Word& word : setting.values) {
    bool known = false;
    for (const Signature* signature : AllSignatures()) {
      if (word.Is(signature->name) || word.Is("all") ||
          (word.Is("standard") && signature->type < kFirstExtensionOp)) {
        operators.insert(signature->type);
        known = true;
      }
    }
    if (!known) {
      return word.Unexpected(
          R"(an operator of docs/operators.md, such as Conv2D, or "standard" or "all")");
    }
  }
  return operators;
}

absl::Status ReadOperators(const Setting& setting, NpuProfile& profile) {
  NNRT_ASSIGN_OR_RETURN(profile.operators, OperatorsOf(setting));
  return absl::OkStatus();
}

absl::Status ReadWithout(const Setting& setting, NpuProfile& profile) {
  NNRT_ASSIGN_OR_RETURN(const std::set<OpType> lacking, OperatorsOf(setting));
  for (const OpType type : lacking) profile.operators.erase(type);
  return absl::OkStatus();
}

absl::Status ReadTypes(const Setting& setting, NpuProfile& profile) {
  profile.types.clear();
  for (const Word& word : setting.values) {
    bool known = false;
    for (int code = OH_NN_BOOL; code < kDataTypeCount; ++code) {
      const auto type = static_cast<DataType>(code);
      if (!word.Is(Name(type)) && !word.Is("all")) continue;
      profile.types.insert(type);
      known = true;
    }
    if (!known) return word.Unexpected(R"(a type, such as FLOAT16, or "all")");
  }
  return absl::OkStatus();
}

struct Key {
  const char* name;
  absl::Status (*read)(const Setting&, NpuProfile&);
};

// In the order in which they take effect.
constexpr Key kKeys[] = {
    {"name", ReadName},
    {"operators", ReadOperators},
    {"without", ReadWithout},
    {"types", ReadTypes},
    {"extension_parameters", ReadFlag<&NpuProfile::extension_parameters>},
    {"static_shapes", ReadFlag<&NpuProfile::static_shapes>},
    {"float16_rounding", ReadFlag<&NpuProfile::float16_rounding>}};

absl::Status Apply(absl::string_view text, NpuProfile& profile) {
  NNRT_ASSIGN_OR_RETURN(const std::vector<Setting> settings,
                        SplitSettings(text));
  std::map<const Key*, const Setting*> by_key;
  for (const Setting& setting : settings) {
    const Key* key = std::find_if(
        std::begin(kKeys), std::end(kKeys),
        [&](const Key& known) { return setting.key.Is(known.name); });
    if (key == std::end(kKeys)) {
      std::string names;
      for (const Key& known : kKeys) {
        absl::StrAppend(&names, names.empty() ? "one of " : ", ", known.name);
      }
      return setting.key.Unexpected(names);
    }
    if (const auto [first, is_new] = by_key.emplace(key, &setting); !is_new) {
      return InvalidError("line ", setting.key.line, ": ", Quoted(key->name),
                          " is set on line ", first->second->key.line,
                          " already");
    }
  }
  for (const auto& [key, setting] : by_key) {
    NNRT_RETURN_IF_ERROR(key->read(*setting, profile));
  }
  return absl::OkStatus();
}

absl::Status ApplyFile(const Buffer& file, NpuProfile& profile) {
  if (file.size() > kMaxFileSize) {
    return InvalidError("it has ", file.size(),
                        " bytes, too many for a profile");
  }
  NNRT_ASSIGN_OR_RETURN(
      const std::string text,
      DecodeText({reinterpret_cast<const char*>(file.data()), file.size()}));
  if (absl::StrContains(text, '\0')) {
    return InvalidError("it is not text, or is UTF-16 with no byte order mark");
  }
  return Apply(text, profile);
}

std::string OperandRefusal(const NpuProfile& profile,
                           const NNRT_GraphTensor& tensor) {
  // A device's compiler converts constants, such as a list of INT64 axes.
  if (tensor.data != nullptr) return "";
  const auto type = static_cast<DataType>(tensor.type);
  if (!profile.types.contains(type)) {
    return absl::StrCat("the device has no ", Name(type), " tensors");
  }
  const bool dynamic =
      tensor.rank == NNRT_DYNAMIC ||
      std::count(tensor.dims, tensor.dims + tensor.rank, NNRT_DYNAMIC) != 0;
  return dynamic && profile.static_shapes
             ? "a shape is dynamic, and the device needs static ones"
             : "";
}

}  // namespace

std::string NpuProfile::Refusal(const NNRT_Graph& graph,
                                const NNRT_Node& node) const {
  if (!operators.contains(node.type)) {
    return absl::StrCat("the device has no ", node.type_name);
  }
  if (!node.is_standard && node.type < kFirstExtensionOp &&
      !extension_parameters) {
    return "it needs a parameter that OpenHarmony's operator lacks";
  }
  for (const auto ids :
       {absl::MakeConstSpan(node.inputs, node.input_count),
        absl::MakeConstSpan(node.outputs, node.output_count)}) {
    for (const int32_t id : ids) {
      if (id == NNRT_NO_TENSOR) continue;
      std::string refusal = OperandRefusal(*this, *graph.tensors[id]);
      if (!refusal.empty()) return refusal;
    }
  }
  for (const NNRT_Graph* body :
       absl::MakeConstSpan(node.subgraphs, node.subgraph_count)) {
    for (const NNRT_Node* inner :
         absl::MakeConstSpan(body->nodes, body->node_count)) {
      const std::string refusal = Refusal(*body, *inner);
      if (!refusal.empty()) {
        return absl::StrCat("for ", inner->type_name, " in its subgraph, ",
                            refusal);
      }
    }
  }
  return "";
}

NpuProfile DefaultProfile() {
  NpuProfile profile;
  Apply(kDefault, profile).IgnoreError();  // It is valid.
  return profile;
}

absl::StatusOr<NpuProfile> LoadProfile(const std::string& path) {
  NNRT_ASSIGN_OR_RETURN(const Buffer file, ReadFile(path));
  NpuProfile profile = DefaultProfile();
  NNRT_RETURN_IF_ERROR(InContext(Quoted(path), ApplyFile(file, profile)));
  return profile;
}

}  // namespace nnrt::emulated
