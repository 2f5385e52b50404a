// A sample gives the shapes and parameters of one node. The operator's
// signature gives the rest, so one sample serves every type.
//
// In a table, a line of operators' names is followed by their samples, each
// indented on a line of its own. A sample's words are:
//
//   Nx3x4          An input of random values, from -4 to 4. N and M can be
//                  dynamic. `c` marks an axis with an entry for each channel
//                  if it is quantised, and `()` is a scalar.
//   =1,0,2         An input with these values.
//   2x2:=1,0,2,3   Colons join an input's fields. The others are a range,
//                  `0..6` or in steps `0..6/0.5`; a type; NHWC or NCHW; and
//                  CONSTANT, for an input that is never fed.
//   ->INT64        An output of this type. `->same` has the type under test,
//                  and `->` the type that the signature gives.
//   axis=1         A parameter.
//   for=reals      Only for `floats`, `reals`, `signed` numbers or one type.
//   entries=own    Whether quantised operands have their `own` entries or
//                  `shared` ones. Those that only move data share them.
#ifndef NNRT_TOOLS_NNRT_CHECK_SUITE_SAMPLE_H_
#define NNRT_TOOLS_NNRT_CHECK_SUITE_SAMPLE_H_

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "ops/op_builder.h"

namespace nnrt::cli::suite {

// A column of the support matrix.
struct ElementType {
  // "FLOAT32", or "QINT8" for quantised INT8.
  const char* name = nullptr;
  DataType type = DataType::kUnknown;
  bool quantized = false;

  bool IsIn(TypeSet set) const {
    return quantized ? set.has_quantized() : set.Has(type);
  }
};

// FLOAT32 comes first, and the others by how often devices have them.
absl::Span<const ElementType> ElementTypes();
const ElementType& PlainType(DataType type);

// What N and M stand for in each run of a dynamic case. A static case takes
// the first pair.
inline constexpr std::array<int64_t, 2> kExtents[] = {{2, 7}, {5, 6}, {1, 11}};

struct SampleInput {
  // With -1 for N and -2 for M.
  Dims dims;
  std::optional<int> channel_axis;
  double low = -4;
  double high = 4;
  double step = 0;
  // Empty for random ones.
  std::vector<double> values;
  const ElementType* type = nullptr;
  OH_NN_Format format = OH_NN_FORMAT_NONE;
  bool always_constant = false;

  bool is_listed() const { return !values.empty(); }
  bool can_vary() const;
  Shape ShapeIn(size_t run) const;
};

struct SampleOutput {
  const ElementType* type = nullptr;
  bool has_tested_type = false;
};

struct Sample {
  std::shared_ptr<const OpBuilder> op;
  // Among its operator's samples, from 1.
  int number = 0;
  std::vector<SampleInput> inputs;
  std::vector<SampleOutput> outputs;
  TypeSet types = kAnyType;
  bool shares_entries = false;

  // The input that has the type under test; none if the output has it.
  std::optional<int> Subject() const;
  bool Suits(const ElementType& type) const;
};

absl::StatusOr<std::vector<Sample>> ParseSamples(absl::string_view table);

// Every operator is in one of these two.
absl::string_view StandardSamples();
absl::string_view ExtensionSamples();

}  // namespace nnrt::cli::suite

#endif  // NNRT_TOOLS_NNRT_CHECK_SUITE_SAMPLE_H_
