#include "ops/registry.h"

#include <algorithm>
#include <array>

#include "ops/control/control_flow.h"
#include "ops/elementwise/affine.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/choose.h"
#include "ops/elementwise/compare.h"
#include "ops/elementwise/convert.h"
#include "ops/elementwise/functions.h"
#include "ops/elementwise/quantize.h"
#include "ops/elementwise/unary.h"
#include "ops/extension_types.h"
#include "ops/nn/algebra.h"
#include "ops/nn/conv.h"
#include "ops/nn/detection.h"
#include "ops/nn/matmul.h"
#include "ops/nn/narrow.h"
#include "ops/nn/norm.h"
#include "ops/nn/patches.h"
#include "ops/nn/pool.h"
#include "ops/nn/recurrent.h"
#include "ops/nn/resample.h"
#include "ops/nn/resize_bilinear.h"
#include "ops/nn/sequence.h"
#include "ops/nn/suppression.h"
#include "ops/nn/transformer.h"
#include "ops/reduce/largest.h"
#include "ops/reduce/reduce.h"
#include "ops/reduce/series.h"
#include "ops/shape/axes.h"
#include "ops/shape/blocks.h"
#include "ops/shape/concat.h"
#include "ops/shape/generate.h"
#include "ops/shape/index.h"
#include "ops/shape/pad.h"
#include "ops/shape/random.h"
#include "ops/shape/reshape.h"
#include "ops/shape/scatter.h"
#include "ops/shape/slice.h"
#include "ops/shape/split.h"
#include "ops/shape/unique.h"

namespace nnrt {

namespace {

template <typename... A, typename... B>
constexpr OpList<A..., B...> operator+(OpList<A...> /*a*/, OpList<B...> /*b*/) {
  return {};
}

template <typename... Families>
constexpr auto Flatten() {
  return (Families() + ...);
}

// clang-format off
constexpr auto kAllOps = Flatten<
    AffineOps,
    AlgebraOps,
    AxesOps,
    BinaryOps,
    BlockOps,
    ChooseOps,
    CompareOps,
    ConcatOps,
    ControlFlowOps,
    ConvOps,
    ConvertOps,
    DetectionOps,
    FunctionOps,
    GenerateOps,
    IndexOps,
    LargestOps,
    MatMulOps,
    NarrowOps,
    NormOps,
    PadOps,
    PatchOps,
    PoolOps,
    QuantizeOps,
    RandomOps,
    RecurrentOps,
    ReduceOps,
    ResampleOps,
    ReshapeOps,
    ResizeOps,
    ScatterOps,
    SequenceOps,
    SeriesOps,
    SliceOps,
    SplitOps,
    SuppressionOps,
    TransformerOps,
    UnaryOps,
    UniqueOps>();
// clang-format on

struct Entry {
  const Signature* signature;
  OpBuilder* (*create)();
};

template <typename... Builders>
constexpr auto SortedEntries(OpList<Builders...> /*ops*/) {
  std::array entries = {Entry{&Builders::kSignature,
                              []() -> OpBuilder* { return new Builders; }}...};
  std::sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) {
    return a.signature->type < b.signature->type;
  });
  return entries;
}

constexpr auto kEntries = SortedEntries(kAllOps);

constexpr auto kSignatures = [] {
  std::array<const Signature*, kEntries.size()> signatures{};
  std::transform(kEntries.begin(), kEntries.end(), signatures.begin(),
                 [](const Entry& entry) { return entry.signature; });
  return signatures;
}();

}  // namespace

std::unique_ptr<OpBuilder> CreateBuilder(OpType type) {
  const auto* entry = std::partition_point(
      kEntries.begin(), kEntries.end(),
      [type](const Entry& other) { return other.signature->type < type; });
  if (entry == kEntries.end() || entry->signature->type != type) return nullptr;
  return std::unique_ptr<OpBuilder>(entry->create());
}

absl::Span<const Signature* const> AllSignatures() { return kSignatures; }

bool IsStandard(const OpBuilder& builder) {
  if (builder.type() >= kFirstExtensionOp) return false;
  const std::unique_ptr<OpBuilder> plain = CreateBuilder(builder.type());
  const auto& params = builder.signature().params;
  return std::all_of(params.begin(), params.end(), [&](const ParamSpec& param) {
    return !param.is_extension() ||
           builder.GetAttribute(param) == plain->GetAttribute(param);
  });
}

}  // namespace nnrt
