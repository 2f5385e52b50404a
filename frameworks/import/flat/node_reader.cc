#include "frameworks/import/flat/node_reader.h"

#include <algorithm>
#include <cmath>

namespace nnrt::flat {

Value& NodeReader::Find(int input) {
  if (Has(input)) return scope_.Find(node_.inputs[input]);
  return missing_ = {Invalid("its input ", input, " is missing")};
}

Term NodeReader::In(int input) {
  Value& value = Find(input);
  if (value.imaginary == kNoTensor) {
    return {graph(), reads_ == Reads::kStored && value.entries != nullptr
                         ? value.stored
                         : scope_.Real(value)};
  }
  if (!node_.converter->moves) return Unsupported("a complex input");
  return {graph(),
          reads_ == Reads::kImaginary ? value.imaginary : value.stored};
}

Term NodeReader::Ranked(int input) {
  const Term x = In(input);
  return x.shape().has_rank()
             ? x
             : Unsupported("an unknown rank for input ", input);
}

Term NodeReader::In(int input, int rank) {
  const Term x = In(input);
  if (!x.shape().has_rank()) graph().tensor(x).shape = Shape::Dynamic(rank);
  if (x.rank() == rank) return x;
  return Invalid("input ", input, ": expected rank ", rank, ", found ",
                 x.shape().ToString());
}

Terms NodeReader::AllTerms() {
  Terms inputs;
  for (int i = 0; i < std::max(input_count(), 1); ++i) inputs.push_back(In(i));
  return inputs;
}

TensorIds NodeReader::AllInputs() {
  const Terms inputs = AllTerms();
  return {inputs.begin(), inputs.end()};
}

Dims NodeReader::Ints(int input, int count) {
  const Term x = In(input);
  const int64_t size = x.shape().NumElements();
  if (!graph().IsConstant(x)) {
    Unsupported("a computed value for input ", input);
  } else if (count >= 0 && size != count) {
    Invalid("input ", input, ": expected ", count, " values, found ", size);
  } else {
    return *graph().KnownInts(x);
  }
  return Dims(std::max(count, 0), 1);
}

int NodeReader::Axis(int64_t axis, int rank) {
  const absl::StatusOr<int> index = NormalizeAxis("axis", axis, rank);
  if (!index.ok()) Fail(index.status());
  return index.value_or(0);
}

float NodeReader::AsIn(float real) const {
  if (moved_ == nullptr) return real;
  return static_cast<float>(std::round(real / moved_->scales[0]) +
                            moved_->zero_points[0]);
}

bool NodeReader::MovesIntegers(const Tensor& output) {
  if (output.quantization == nullptr || output.quantization->per_channel()) {
    return false;
  }
  const auto is_alike = [&](const auto& entries, DataType type) {
    return entries != nullptr && *entries == *output.quantization &&
           type == output.type;
  };
  for (int i = 0; i < input_count(); ++i) {
    if (!Has(i)) continue;
    const Value& value = Find(i);
    const DataType type = graph().type(value.stored);
    const bool is_data = value.entries != nullptr || IsFloat(type);
    if (is_data && !is_alike(value.entries, type)) return false;
  }
  for (int i = 1; i < output_count(); ++i) {
    const Tensor other = Output(i).tensor;
    if (!is_alike(other.quantization, other.type)) return false;
  }
  return true;
}

void NodeReader::Convert() {
  const Converter& converter = *node_.converter;
  const FileTensor first = Output();
  if (converter.moves && MovesIntegers(first.tensor)) {
    reads_ = Reads::kStored;
    moved_ = first.tensor.quantization;
  }
  TensorIds results = converter.convert(*this);
  if (results.empty()) return;
  const size_t count = node_.outputs.size();
  if (first.is_complex && converter.moves) {
    reads_ = Reads::kImaginary;
    const TensorIds others = converter.convert(*this);
    results.insert(results.end(), others.begin(), others.end());
  }
  if (results.size() < count * (first.is_complex ? 2 : 1)) {
    Invalid("it cannot have ", count, first.is_complex ? " complex" : "",
            " outputs");
    return;
  }
  for (int i = 0; i < output_count(); ++i) {
    Define(i, {.stored = results[i],
               .imaginary = first.is_complex ? results[count + i] : kNoTensor});
  }
}

}  // namespace nnrt::flat
