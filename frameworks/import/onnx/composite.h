// Sequences and optionals. The graph has only tensors, so such a value is a few
// of them, and a constant that nothing reads stands for it among the names.
#ifndef NNRT_FRAMEWORKS_IMPORT_ONNX_COMPOSITE_H_
#define NNRT_FRAMEWORKS_IMPORT_ONNX_COMPOSITE_H_

#include <optional>
#include <unordered_map>
#include <vector>

#include "frameworks/writer/term.h"

namespace nnrt::onnx {

struct Composite {
  enum Form : uint8_t {
    // The parts are the items.
    kList,
    // A tensor, and the list of the sizes that it is cut to along `axis`.
    kPieces,
    // All elements in a list, and a matrix with each item's shape in a row.
    // Only this form of a sequence can pass through a Loop or an If.
    kFlat,
    // A BOOL that says if there is a value, and the value or a stand-in.
    kOptional,
  };

  Form form = kList;
  TensorIds parts;
  // Of the items.
  DataType type = DataType::kUnknown;
  std::optional<int> rank;
  int axis = 0;
  // The pieces lose that axis.
  bool squeezes = false;
};

// How a value is spread over tensors at the edge of a subgraph.
struct Spreading {
  bool is_optional = false;
  bool is_sequence = false;
  std::optional<int> rank;
};

class Composites {
 public:
  TensorId Add(GraphWriter& graph, Composite value);
  // Null for a plain tensor.
  const Composite* Find(const Tensor& tensor) const;

  // Gives the tensors of `values`, and sets `spreadings`. A value at whose
  // place there is an optional already becomes one.
  TensorIds Spread(GraphWriter& graph, const TensorIds& values,
                   std::vector<Spreading>& spreadings) const;
  // The inverse. Tensors past those that `spreadings` take are passed on.
  TensorIds Collect(GraphWriter& graph, const TensorIds& tensors,
                    const std::vector<Spreading>& spreadings);

 private:
  struct Entry {
    Buffer identity;
    Composite value;
  };

  std::unordered_map<const std::byte*, Entry> entries_;
};

// A sequence in the form kFlat.
struct FlatSequence {
  FlatSequence(GraphWriter& graph, const Composite& sequence);

  Composite AsComposite() const;
  Term Length() const { return shapes.Extent(0); }
  // Where each item's elements start, and then where the last one's end.
  Term Starts() const;
  // The items joined along an axis that they have, or along a new one.
  Term Joined(int axis, bool is_new) const;

  Term elements;
  Term shapes;
  std::optional<int> rank;
};

}  // namespace nnrt::onnx

#endif  // NNRT_FRAMEWORKS_IMPORT_ONNX_COMPOSITE_H_
