// The operators that both formats take from TensorFlow.
#ifndef NNRT_FRAMEWORKS_IMPORT_FLAT_FORMULAS_H_
#define NNRT_FRAMEWORKS_IMPORT_FLAT_FORMULAS_H_

#include "frameworks/import/flat/node_reader.h"
#include "ops/nn/conv.h"
#include "ops/shape/scatter.h"

namespace nnrt::flat {

// Inputs 0 to 2 are the image, the filters [O, kH, kW, C / groups] and any
// bias. Large FLOAT16 filters stay so.
Term Convolve(NodeReader& node, ConvAttrs attrs);
// The same for filters that are read already.
Term Convolve(const Term& x, const Term& filters, const Term& bias,
              ConvAttrs attrs);
// Zeros if the input is left out.
Term BiasOr0(NodeReader& node, int input, int64_t count);

// Adds input 2, if it is there.
Term PlusBias(NodeReader& node, const Term& x);

// A FullConnection by weights [N, K], with any input 2 as its bias. Only that
// operator adds one in integers.
Term Dense(NodeReader& node, const Term& x, const Term& weights);

// Resizes an image to `size`. TFLite picks by float arithmetic, which may fall
// just short of a whole index.
Term PickNearest(Term x, const Term& size, bool corners, bool half_pixel);

// `pads` is [rank, 2].
Term PadWith(const Term& x, const Term& pads, const Term& value);

Term Sign(const Term& x);
Term Reversed(Term x, absl::Span<const int64_t> axes);
// Like Gather, but the first `batch` axes of x and the indices go together.
Term GatherInBatches(const Term& x, const Term& indices, int axis, int batch);
// Input 0 with its first input 1 steps in reverse, for each sequence.
Term ReverseSequences(NodeReader& node, int64_t step_axis, int64_t batch_axis);
// Input 0's rows, joined by the segments that input 1 gives them.
Term JoinSegments(NodeReader& node, const Term& count, Update update);

// Of input 0, [N, spatial.., rest..]. `margins` is [blocks, 2].
Term SpaceToBatch(NodeReader& node, const Dims& blocks, const Term& margins);
Term BatchToSpace(NodeReader& node, const Dims& blocks, const Term& margins);

// These take their inputs in TensorFlow's order.
Term AddN(NodeReader& node);
Term FloorDiv(NodeReader& node);
Term FloorMod(NodeReader& node);
Term ZerosLike(NodeReader& node);
// The indices of the elements that are not 0, as [count, rank].
Term TrueIndices(NodeReader& node);
Term SparseToDense(NodeReader& node);
// The values, and the place of each element among them.
TensorIds Unique(NodeReader& node);

}  // namespace nnrt::flat

#endif  // NNRT_FRAMEWORKS_IMPORT_FLAT_FORMULAS_H_
