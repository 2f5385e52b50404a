// ONNX's messages for `check`, whose other files need not include protobuf.
#ifndef NNRT_TOOLS_NNRT_CHECK_ONNX_WIRE_H_
#define NNRT_TOOLS_NNRT_CHECK_ONNX_WIRE_H_

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "graph/graph.h"

namespace nnrt::cli {

// For the models whose operators `check` chooses itself.
inline constexpr int64_t kOwnOpset = 20;

struct OnnxAttribute {
  using Value = std::variant<int64_t, double, std::string, std::vector<int64_t>,
                             std::vector<double>, std::vector<std::string>>;

  std::string name;
  Value value;
};

struct OnnxNode {
  std::string op;
  // An empty name leaves an optional operand out.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<OnnxAttribute> attributes;
  std::string domain;
};

struct OnnxModel {
  // Versions by domain.
  std::map<std::string, int64_t> opsets;
  // Those with data are initializers.
  std::vector<Tensor> inputs;
  std::vector<OnnxNode> nodes;
  std::vector<std::string> outputs;
};

// TensorProto.DataType.
int64_t OnnxTypeCode(DataType type);

// Writes the model out and loads it, as a user's file would be.
absl::StatusOr<Graph> ImportModel(const OnnxModel& model);

// A file that holds one TensorProto.
absl::StatusOr<Tensor> DecodeOnnxTensor(const Buffer& bytes);

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_CHECK_ONNX_WIRE_H_
