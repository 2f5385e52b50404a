// Short runs of nodes that many converters need. Each gives a constant where
// the shapes that it reads are known, and works where they are not. Extents and
// positions are INT64.
#ifndef NNRT_FRAMEWORKS_ONNX_IDIOMS_H_
#define NNRT_FRAMEWORKS_ONNX_IDIOMS_H_

#include "frameworks/compiler/graph_writer.h"

namespace nnrt::onnx::idiom {

TensorId Int64(GraphWriter& graph, int64_t value);
TensorId Int64List(GraphWriter& graph, const Dims& values);
// A scalar of x's type.
TensorId Like(GraphWriter& graph, TensorId x, double value);

TensorId ShapeOf(GraphWriter& graph, TensorId x);
TensorId RankOf(GraphWriter& graph, TensorId x);
// The number of elements.
TensorId CountOf(GraphWriter& graph, TensorId x);
// A scalar. The axis may be negative.
TensorId Extent(GraphWriter& graph, TensorId x, int64_t axis);

// 0, 1, and so on, short of the scalar `count`.
TensorId Iota(GraphWriter& graph, TensorId count);
// A list, as a tensor of `rank` axes that runs along one of them.
TensorId Along(GraphWriter& graph, TensorId list, int axis, int rank);
// Iota of an extent of x, shaped to broadcast with x. The axis is checked.
TensorId Positions(GraphWriter& graph, TensorId x, int axis);

// One position of the first axis, which is dropped.
TensorId At(GraphWriter& graph, TensorId x, int64_t index);
TensorId Reversed(GraphWriter& graph, TensorId x, int64_t axis);
// Adds the extent to the indices that are negative.
TensorId FromStart(GraphWriter& graph, TensorId indices, TensorId extent);

}  // namespace nnrt::onnx::idiom

#endif  // NNRT_FRAMEWORKS_ONNX_IDIOMS_H_
