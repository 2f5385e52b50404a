#ifndef NNRT_FRAMEWORKS_IMPORT_ONNX_NODE_ORDER_H_
#define NNRT_FRAMEWORKS_IMPORT_ONNX_NODE_ORDER_H_

#include <string>
#include <unordered_map>
#include <vector>

#include "absl/functional/function_ref.h"
#include "interfaces/proto/onnx_model.pb.h"

namespace nnrt::onnx {

// The nodes' positions, with each after those whose outputs it or its subgraphs
// read. ONNX demands that order, but converters do not keep it. Nodes that are
// in order stay so, and a cycle is left as it is. `is_given` tells the names
// that have a value before the first node.
std::vector<int> OrderNodes(
    const google::protobuf::RepeatedPtrField<wire::Node>& nodes,
    absl::FunctionRef<bool(const std::string&)> is_given);

// By name, how many inputs of nodes, captures and outputs read a value.
std::unordered_map<std::string, int> CountReads(const wire::Graph& graph);

}  // namespace nnrt::onnx

#endif  // NNRT_FRAMEWORKS_IMPORT_ONNX_NODE_ORDER_H_
