#include "tools/nnrt/inspect/graphviz.h"

#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "ops/registry.h"

namespace nnrt::cli {

namespace {

// Graphviz expands backslashes and entities, and limits a string's length.
std::string Label(const std::vector<std::string>& lines) {
  constexpr size_t kMaxLines = 12;
  constexpr size_t kMaxLineBytes = 160;
  std::vector<std::string> escaped;
  for (const std::string& line : absl::MakeSpan(lines).subspan(0, kMaxLines)) {
    if (line.empty()) continue;
    escaped.push_back(
        absl::StrReplaceAll(Printable(line.substr(0, kMaxLineBytes)),
                            {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}}));
    if (line.size() > kMaxLineBytes) escaped.back() += "...";
  }
  if (lines.size() > kMaxLines) escaped.emplace_back("...");
  return absl::StrCat("label=\"", absl::StrJoin(escaped, "\\n"), "\"");
}

class Drawing {
 public:
  // Gives the vertices of the graph's outputs.
  std::vector<std::string> Draw(const Graph& graph) {
    std::vector<std::string> sources(graph.tensors.size());
    const auto terminal = [&](const std::string& name, TensorId id) {
      return AddVertex({name, graph.tensors[id].View().ToString()},
                       ", shape=ellipse");
    };
    const auto connect = [&](TensorId id, const std::string& to) {
      if (id != kNoTensor && !sources[id].empty()) {
        AddEdge(sources[id], to, Label({graph.tensors[id].shape.ToString()}));
      }
    };
    for (const TensorId id : graph.inputs) {
      sources[id] = terminal(graph.tensors[id].name, id);
    }
    for (const Node& node : graph.nodes) {
      const std::string vertex = DrawNode(graph, node);
      for (const TensorId id : node.inputs) connect(id, vertex);
      for (const TensorId id : node.outputs) sources[id] = vertex;
    }
    std::vector<std::string> outputs;
    for (size_t i = 0; i < graph.outputs.size(); ++i) {
      outputs.push_back(terminal(graph.OutputName(i), graph.outputs[i]));
      connect(graph.outputs[i], outputs.back());
    }
    return outputs;
  }

  const std::string& text() const { return text_; }

 private:
  std::string DrawNode(const Graph& graph, const Node& node) {
    std::vector<std::string> lines = {node.op->name(), node.name};
    for (const TensorId id : node.inputs) {
      if (id != kNoTensor && graph.tensors[id].is_constant()) {
        lines.push_back(graph.tensors[id].View().ToString());
      }
    }
    std::string vertex = AddVertex(
        lines,
        IsStandard(BuilderOf(node)) ? "" : ", style=filled, fillcolor=orange");
    for (size_t i = 0; i < node.subgraphs.size(); ++i) {
      absl::StrAppend(&text_, "  subgraph cluster_", vertex, "_", i, " {\n  ",
                      Label({absl::StrCat("subgraph ", i)}), ";\n");
      const std::vector<std::string> results = Draw(node.subgraphs[i]);
      text_ += "  }\n";
      for (const std::string& result : results) {
        AddEdge(result, vertex, "style=dashed");
      }
    }
    return vertex;
  }

  std::string AddVertex(const std::vector<std::string>& lines,
                        absl::string_view style) {
    std::string vertex = absl::StrCat("v", vertices_++);
    absl::StrAppend(&text_, "  ", vertex, " [", Label(lines), style, "];\n");
    return vertex;
  }

  void AddEdge(const std::string& from, const std::string& to,
               const std::string& style) {
    absl::StrAppend(&text_, "  ", from, " -> ", to, " [", style, "];\n");
  }

  std::string text_;
  int64_t vertices_ = 0;
};

}  // namespace

std::string ToGraphviz(const Graph& graph) {
  Drawing drawing;
  drawing.Draw(graph);
  return absl::StrCat("digraph model {\n  node [shape=box];\n", drawing.text(),
                      "}\n");
}

}  // namespace nnrt::cli
