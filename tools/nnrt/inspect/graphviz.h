#ifndef NNRT_TOOLS_NNRT_INSPECT_GRAPHVIZ_H_
#define NNRT_TOOLS_NNRT_INSPECT_GRAPHVIZ_H_

#include <string>

#include "graph/graph.h"

namespace nnrt::cli {

// The graph in the DOT language. Constants are listed in the nodes that read
// them, extension operators are filled, and subgraphs are boxed.
std::string ToGraphviz(const Graph& graph);

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_INSPECT_GRAPHVIZ_H_
