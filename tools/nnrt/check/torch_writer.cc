#include "tools/nnrt/check/torch_writer.h"

#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_split.h"
#include "tools/nnrt/check/case_fields.h"
#include "tools/nnrt/io/array.h"

namespace nnrt::cli {

namespace {

// Keyword arguments that change no value.
constexpr absl::string_view kIgnored[] = {
    "device", "inplace", "layout", "memory_format", "out", "requires_grad"};

int Category(DataType type) {
  return IsFloat(type) ? 2 : IsInteger(type) ? 1 : 0;
}

DataType Promote(DataType a, DataType b) {
  if (Category(a) != Category(b)) return Category(a) > Category(b) ? a : b;
  if (SizeOf(a) != SizeOf(b)) return SizeOf(a) > SizeOf(b) ? a : b;
  return a == b ? a : SizeOf(a) == 1 ? DataType::kInt16 : DataType::kInt64;
}

DataType TypeOfNumber(const JsonNode& number) {
  if (number.is_bool()) return DataType::kBool;
  return number.ExactInteger() ? DataType::kInt64 : DataType::kFloat32;
}

}  // namespace

TorchWriter::TorchWriter(absl::string_view parameters,
                         const std::vector<TorchArgument>& arguments) {
  const std::vector<std::string> names = absl::StrSplit(parameters, ' ');
  auto next = names.begin();
  for (const TorchArgument& argument : arguments) {
    if (absl::c_linear_search(kIgnored, argument.name)) continue;
    auto name = std::find(names.begin(), names.end(), argument.name);
    if (name == names.end()) name = next;
    if (name != names.end()) next = std::max(next, name + 1);
    if (!argument.tensor && argument.values.empty()) continue;
    if (name == names.end()) {
      Fail(UnsupportedError("the argument ", Quoted(argument.name),
                            " is not supported"));
    } else if (!bound_.emplace(*name, &argument).second) {
      Fail(InvalidError("'", *name, "' is given twice"));
    }
  }
  if (!Has("input") || !bound_["input"]->tensor) {
    Fail(InvalidError("'input' must be a tensor"));
  }
}

absl::StatusOr<TorchCall> TorchWriter::Finish(const Value& result) {
  NNRT_RETURN_IF_ERROR(status_);
  call_.model.opsets[""] = kOwnOpset;
  call_.model.nodes.push_back({"Identity", {result.name}, {"result"}});
  call_.model.outputs = {"result"};
  return std::move(call_);
}

TorchWriter::Value TorchWriter::Fail(const absl::Status& status) {
  status_.Update(status);
  return {};
}

template <typename T>
T TorchWriter::Take(absl::StatusOr<T> value) {
  status_.Update(value.status());
  return std::move(value).value_or(T());
}

const JsonNode* TorchWriter::Single(const std::string& parameter) {
  if (Has(parameter) && bound_[parameter]->values.size() == 1) {
    return bound_[parameter]->values.data();
  }
  Fail(InvalidError("'", parameter,
                    Has(parameter) ? "' must be one value" : "' is missing"));
  return nullptr;
}

void TorchWriter::RenameTensor(const std::string& from, const std::string& to) {
  if (Has(from) && bound_[from]->tensor) {
    bound_.emplace(to, bound_.extract(from).mapped());
  }
}

int TorchWriter::Rank(const std::string& parameter) const {
  return Has(parameter) && bound_.at(parameter)->tensor
             ? bound_.at(parameter)->tensor->shape.rank()
             : 0;
}

// Tensors with axes rank above those without, and those above numbers. A lower
// rank counts only if its kind (bool, integer, float) is higher.
DataType TorchWriter::CommonType(
    std::initializer_list<const char*> parameters) const {
  DataType by_rank[] = {DataType::kBool, DataType::kBool, DataType::kBool};
  for (const char* parameter : parameters) {
    if (!Has(parameter)) continue;
    const TorchArgument& argument = *bound_.at(parameter);
    DataType& type = by_rank[!argument.tensor       ? 2
                             : Rank(parameter) == 0 ? 1
                                                    : 0];
    type = Promote(type, argument.tensor ? argument.tensor->type
                                         : TypeOfNumber(argument.values[0]));
  }
  DataType common = DataType::kBool;
  for (const DataType type : by_rank) {
    if (Category(type) > Category(common)) common = type;
  }
  return common;
}

DataType TorchWriter::TypeOr(DataType fallback) {
  const JsonNode* name = Has("dtype") ? Single("dtype") : nullptr;
  if (name == nullptr) return fallback;
  const DataType type = Take(ReadType(*name));
  return status_.ok() ? type : fallback;
}

std::vector<int64_t> TorchWriter::Integers(const std::string& parameter) {
  std::vector<int64_t> integers;
  if (!Has(parameter)) return integers;
  if (bound_[parameter]->tensor) {
    Fail(UnsupportedError("a tensor as '", parameter, "' is not supported"));
  }
  for (const JsonNode& value : bound_[parameter]->values) {
    integers.push_back(Take(value.Integer()));
  }
  return integers;
}

int64_t TorchWriter::IntegerOr(const std::string& parameter, int64_t fallback) {
  const JsonNode* value = Has(parameter) ? Single(parameter) : nullptr;
  return value != nullptr ? Take(value->Integer()) : fallback;
}

std::string TorchWriter::TextOr(const std::string& parameter,
                                const std::string& fallback) {
  const JsonNode* value = Has(parameter) ? Single(parameter) : nullptr;
  return value != nullptr ? Take(value->Text()) : fallback;
}

TorchWriter::Value TorchWriter::Operand(const std::string& parameter,
                                        DataType type) {
  if (!Has(parameter) || !bound_[parameter]->tensor) {
    return Constant(Scalar(parameter, type));
  }
  return Cast(Input(*bound_[parameter]->tensor), type);
}

Tensor TorchWriter::Scalar(const std::string& parameter, DataType type) {
  const JsonNode* number = Single(parameter);
  if (number == nullptr) return {};
  const std::optional<int64_t> integer = number->ExactInteger();
  return Scalar(
      integer ? static_cast<long double>(*integer) : Take(number->Real()),
      type);
}

Tensor TorchWriter::Scalar(long double value, DataType type) {
  if (type == DataType::kBool) value = value != 0 ? 1 : 0;
  if (IsInteger(type)) value = std::trunc(value);
  return Take(MakeArray(type, {}, [&](const TensorView& view) {
    status_.Update(StoreElement(view, 0, value));
  }));
}

TorchWriter::Value TorchWriter::Input(Tensor value) {
  call_.inputs.push_back(value);
  value.data = {};
  return Constant(std::move(value));
}

TorchWriter::Value TorchWriter::Constant(Tensor value) {
  value.name = absl::StrCat("input_", call_.model.inputs.size());
  call_.model.inputs.push_back(value);
  return {value.name, value.type};
}

TorchWriter::Value TorchWriter::Constant(const std::vector<int64_t>& values) {
  return Constant(Take(MakeArray(
      DataType::kInt64, {std::ssize(values)}, [&](const TensorView& view) {
        std::copy(values.begin(), values.end(), view.As<int64_t>());
      })));
}

TorchWriter::Value TorchWriter::Cast(const Value& x, DataType type) {
  if (x.type == type) return x;
  return {Add("Cast", {x}, {{"to", OnnxTypeCode(type)}}).name, type};
}

TorchWriter::Value TorchWriter::Add(const char* op,
                                    const std::vector<Value>& inputs,
                                    std::vector<OnnxAttribute> attributes) {
  const std::string name = absl::StrCat("value_", call_.model.nodes.size());
  OnnxNode node = {op, {}, {name}, std::move(attributes)};
  for (const Value& input : inputs) node.inputs.push_back(input.name);
  call_.model.nodes.push_back(std::move(node));
  return {name, inputs[0].type};
}

}  // namespace nnrt::cli
