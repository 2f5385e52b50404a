#include "ops/reduce/reduce.h"

#include <numeric>

#include "frameworks/onnx/converter.h"

namespace nnrt::onnx {

namespace {

// `kSince` is the opset that made the axes an input.
template <typename B, int kSince = 18>
TensorId Reduce(NodeReader& node) {
  GraphWriter& graph = node.graph();
  TensorId axes = node.ListInput("axes", 1, kSince);
  const bool empty_means_all = !node.Flag("noop_with_empty_axes");
  const int64_t count = axes == kNoTensor ? 0 : graph.shape(axes).NumElements();
  if (count == kDynamic && empty_means_all)
    return node.Unsupported(
        "a list of axes whose length is known only at run time");
  if (count == 0) {
    Dims all(empty_means_all ? node.Rank(0) : 0);
    std::iota(all.begin(), all.end(), 0);
    axes = graph.Ints(all);
  }
  return graph.Add<B>({node.In(0), axes},
                      {.keep_dims = node.Flag("keepdims", true)});
}

constexpr Converter kConverters[] = {
    {"ReduceL2", One<Reduce<ReduceL2Builder>>},
    {"ReduceMax", One<Reduce<ReduceMaxBuilder>>},
    {"ReduceMean", One<Reduce<ReduceMeanBuilder>>},
    {"ReduceMin", One<Reduce<ReduceMinBuilder>>},
    {"ReduceProd", One<Reduce<ReduceProdBuilder>>},
    {"ReduceSum", One<Reduce<ReduceSumBuilder, 13>>},
};

}  // namespace

Converters ReduceConverters() { return kConverters; }

}  // namespace nnrt::onnx
