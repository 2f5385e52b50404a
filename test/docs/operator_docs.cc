// Prints docs/operators.md from the operators' signatures. The one argument is
// neural_network_runtime_type.h, which names the enumerators.
#include <algorithm>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "graph/buffer.h"
#include "graph/file.h"
#include "ops/extension_types.h"
#include "ops/registry.h"

namespace nnrt {

namespace {

constexpr absl::string_view kIntroduction = R"(# Operators

<!-- Generated from the signatures in ops/. After changing one, build the target `operator_docs`. -->

`OH_NNModel_AddOperation` checks what OpenHarmony checks: the number of inputs and outputs, and the parameters.
`OH_NNCompilation_Build` checks types, shapes and all else, and names the node at fault.

- **Types.** A float is FLOAT16, FLOAT32 or FLOAT64. An integer has 8 to 64 bits, with or without a sign. A quantised
  type is INT8 or UINT8 with quantisation entries, one for the tensor or one per channel.
- **Arithmetic.** FLOAT16 is computed in FLOAT32 or wider. Integers are exact, and wrap on overflow. Quantised operands
  count by their real values, `(q - zero_point) * scale`, and the result is rounded to the output's entries.
- **Broadcasting** follows NumPy. Operators marked *elementwise* broadcast their inputs.
- **Axes** may be negative, and then count from the end. An input that holds axes, indices or a shape may be a constant
  or be fed at run time.
- **Parameters** are tensors with the listed tensor type, and their data is set before the operation is added. They may
  come in any order, and one that is left out has its default.
- **`activation`** is an `OH_NN_FuseType`, applied last: 0 none, 1 ReLU, 2 ReLU6.
- **Reductions** drop the reduced axes, unless `keep_dims` is set. With `reduce_to_end` they reduce every axis from
  `axes[0]` on, and multiply the result by `coeff` if its magnitude is above 1e-5.
- **Extensions** serve ONNX models. `OH_NNModel_AddOperation` cannot add an extension operator or set an extension
  parameter.

)";

using Enumerators = std::map<int, std::string>;

// The `NAME = number` lines of the enumeration that ends in `} type;`.
Enumerators ReadEnum(absl::string_view header, absl::string_view type) {
  header = header.substr(0, header.find(absl::StrCat("} ", type, ";")));
  header.remove_prefix(std::min(header.rfind("typedef enum"), header.size()));
  Enumerators names;
  for (const absl::string_view line : absl::StrSplit(header, '\n')) {
    const std::vector<absl::string_view> words =
        absl::StrSplit(line, absl::ByAnyChar(" =,"), absl::SkipEmpty());
    int value = 0;
    if (words.size() >= 2 && absl::StartsWith(words[0], "OH_NN_") &&
        absl::SimpleAtoi(words[1], &value)) {
      names[value] = std::string(words[0]);
    }
  }
  return names;
}

std::string Code(absl::string_view text) {
  return absl::StrCat("`", text, "`");
}

std::string Row(const std::vector<std::string>& cells) {
  return absl::StrCat("| ", absl::StrJoin(cells, " | "), " |\n");
}

// A summary is plain text but for its code spans, and `*` multiplies.
std::string Markdown(absl::string_view text) {
  std::string result;
  bool in_code = false;
  for (const char c : text) {
    in_code ^= c == '`';
    if (!in_code && (c == '*' || c == '<')) result += '\\';
    result += c;
  }
  return result;
}

template <typename Spec>
std::string OperandRow(const Signature& signature, absl::string_view side,
                       int index, const Spec& spec) {
  const char* arity = spec.arity == Arity::kOptional   ? ", optional"
                      : spec.arity == Arity::kRepeated ? " and on"
                                                       : "";
  return Row({absl::StrCat(side, " ", index, arity), Code(spec.name),
              spec.type_of < 0
                  ? spec.types.ToString()
                  : "as " + Code(signature.input(spec.type_of).name)});
}

std::string Values(const ParamSpec& param) {
  std::string text = Name(param.type);
  if (param.count == ParamSpec::kAny) absl::StrAppend(&text, ", any count");
  if (param.count > 1) {
    absl::StrAppend(&text, ", ", int{param.count}, " elements");
  }
  if (param.rank != ParamSpec::kAny) {
    absl::StrAppend(&text, ", rank ", int{param.rank});
  }
  if (param.max_value != ParamSpec::kAny) {
    absl::StrAppend(&text, param.max_value == 0 ? ", only " : ", 0 to ",
                    int{param.max_value});
  }
  return text;
}

std::string Default(const OpBuilder& builder, const ParamSpec& param) {
  const Attribute value = builder.GetAttribute(param);
  if (value.size() == 0) return "none";
  if (param.type == DataType::kBool) {
    return value.ints[0] != 0 ? "true" : "false";
  }
  const std::string list =
      absl::StrJoin(value.ints, ", ") + absl::StrJoin(value.floats, ", ");
  return value.size() == 1 ? list : absl::StrCat("[", list, "]");
}

std::string ParamTable(const Signature& signature, const Enumerators& roles) {
  if (signature.params.empty()) return "";
  std::string text =
      "\n| Parameter | Tensor type | Data | Default |\n|---|---|---|---|\n";
  for (const ParamSpec& param : signature.params) {
    std::vector<std::string> names;
    for (const int role : param.roles) names.push_back(Code(roles.at(role)));
    text += Row(
        {Code(param.name),
         param.is_extension() ? "*extension*" : absl::StrJoin(names, " or "),
         Values(param), Default(*CreateBuilder(signature.type), param)});
  }
  return text;
}

std::string Section(const Signature& signature, const Enumerators& ops,
                    const Enumerators& roles) {
  std::string text = absl::StrCat(
      "\n## ", signature.name, "\n\n",
      signature.type < kFirstExtensionOp ? Code(ops.at(signature.type))
                                         : "*Extension*",
      " (", signature.type, ")",
      signature.Has(kElementwise) ? ", elementwise" : "", ": ",
      Markdown(signature.summary),
      "\n\n| Operand | Name | Type |\n|---|---|---|\n");
  for (int i = 0; i < signature.inputs.size(); ++i) {
    text += OperandRow(signature, "input", i, signature.inputs[i]);
  }
  for (int i = 0; i < signature.outputs.size(); ++i) {
    text += OperandRow(signature, "output", i, signature.outputs[i]);
  }
  return text + ParamTable(signature, roles);
}

std::string Page(absl::string_view header) {
  const Enumerators ops = ReadEnum(header, "OH_NN_OperationType");
  const Enumerators roles = ReadEnum(header, "OH_NN_TensorType");
  std::map<std::string, const Signature*> by_anchor;
  for (const Signature* signature : AllSignatures()) {
    by_anchor[absl::AsciiStrToLower(signature->name)] = signature;
  }
  std::vector<std::string> standard;
  std::vector<std::string> extensions;
  std::string sections;
  for (const auto& [anchor, signature] : by_anchor) {
    (signature->type < kFirstExtensionOp ? standard : extensions)
        .push_back(absl::StrCat("[", signature->name, "](#", anchor, ")"));
    sections += Section(*signature, ops, roles);
  }
  return absl::StrCat(kIntroduction, "The ", standard.size(),
                      " standard operators:\n", absl::StrJoin(standard, ",\n"),
                      ".\n\nThe extensions:\n",
                      absl::StrJoin(extensions, ",\n"), ".\n", sections);
}

}  // namespace

}  // namespace nnrt

int main(int argc, char** argv) {
  const absl::StatusOr<nnrt::Buffer> header =
      argc == 2 ? nnrt::ReadFile(argv[1])
                : nnrt::InvalidError("expected the path of the type header");
  if (!header.ok()) {
    std::cerr << header.status().message() << "\n";
    return 1;
  }
  std::cout << nnrt::Page(
      {reinterpret_cast<const char*>(header->data()), header->size()});
  return 0;
}
