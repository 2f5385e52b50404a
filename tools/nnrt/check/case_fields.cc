#include "tools/nnrt/check/case_fields.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "tools/nnrt/io/array.h"

namespace nnrt::cli {

namespace {

constexpr std::pair<absl::string_view, DataType> kAliases[] = {
    {"fp16", DataType::kFloat16}, {"half", DataType::kFloat16},
    {"fp32", DataType::kFloat32}, {"float", DataType::kFloat32},
    {"fp64", DataType::kFloat64}, {"double", DataType::kFloat64},
    {"int", DataType::kInt32},    {"long", DataType::kInt64}};

// The starts of their names.
constexpr absl::string_view kForeignTypes[] = {
    "bf16",     "bfloat16", "complex", "float4", "float8", "fp8",   "hf32",
    "hifloat8", "int2",     "int4",    "string", "tf32",   "uint2", "uint4"};

}  // namespace

absl::StatusOr<DataType> ReadType(const JsonNode& name) {
  NNRT_ASSIGN_OR_RETURN(std::string text, name.Text());
  absl::AsciiStrToLower(&text);
  const absl::string_view word = absl::StripPrefix(text, "torch.");
  for (int code = 1; code < kDataTypeCount; ++code) {
    const auto type = static_cast<DataType>(code);
    if (absl::EqualsIgnoreCase(word, Name(type))) return type;
  }
  for (const auto& [alias, type] : kAliases) {
    if (word == alias) return type;
  }
  for (const absl::string_view start : kForeignTypes) {
    if (absl::StartsWith(word, start)) {
      return UnsupportedError("data type ", Quoted(word), " is not supported");
    }
  }
  return name.Mismatch("a data type");
}

absl::StatusOr<Shape> ReadShape(const JsonNode& list) {
  NNRT_ASSIGN_OR_RETURN(const std::vector<int64_t> extents,
                        list.List(&JsonNode::Integer));
  if (std::any_of(extents.begin(), extents.end(),
                  [](int64_t extent) { return extent < 0; })) {
    return list.Locate(InvalidError("a dimension is negative"));
  }
  const Shape shape(absl::MakeConstSpan(extents));
  if (const absl::Status status = CheckLimits(shape); !status.ok()) {
    return list.Locate(InvalidError(status.message()));
  }
  return shape;
}

absl::Status StoreElement(const TensorView& view, int64_t index,
                          long double value) {
  if (IsFloat(view.type)) {
    SetElement(view, index, static_cast<double>(value));
    return absl::OkStatus();
  }
  if (value >= INT64_MIN && value <= UINT64_MAX) {
    const uint64_t bits =
        value < 0 ? static_cast<uint64_t>(static_cast<int64_t>(value))
                  : static_cast<uint64_t>(value);
    ConvertElements(DataType::kUint64, &bits, view.type, view.At(index), 1);
    if (ExactElement(view, index) == value) return absl::OkStatus();
  }
  return InvalidError(absl::StrFormat("%.15g", value), " does not fit ",
                      Name(view.type));
}

}  // namespace nnrt::cli
