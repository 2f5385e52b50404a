#include "frameworks/import/onnx/attention.h"

#include "ops/elementwise/binary.h"
#include "ops/elementwise/unary.h"
#include "ops/nn/matmul.h"
#include "ops/nn/norm.h"
#include "ops/nn/transformer.h"
#include "ops/reduce/reduce.h"

namespace nnrt::onnx {

Attended Attend(const Term& query, const Term& key, const Term& value,
                const Scoring& scoring) {
  // Queries that share a key get an axis of their own, over which it
  // broadcasts.
  const bool grouped = query.dim(1) == kDynamic || query.dim(1) != key.dim(1);
  const auto shared = [&](const Term& x) {
    return (grouped ? x.Unsqueeze(2) : x).Cast(query.type());
  };
  const auto by_group = [&](const Term& x) {
    return grouped ? x.Split(1, x.Extent(1).With<MinimumBuilder>(key.Extent(1)))
                   : x;
  };

  const Term product =
      (grouped ? query.Split(1, key.Extent(1)) : query)
          .Apply<MatMulBuilder>({shared(key)}, {.transpose_b = true});
  const Term scaled =
      product *
      (scoring.scale
           ? query.Like(*scoring.scale)
           : query.Extent(3).Cast(query.type()).Apply<RsqrtBuilder>());
  const double cap = scoring.cap;
  const Term capped =
      cap > 0 ? (scaled / cap).Apply<TanhBuilder>() * cap : scaled;
  Term masked = scoring.bias ? capped + by_group(*scoring.bias) : capped;
  if (scoring.visible) {
    masked = Where(by_group(*scoring.visible), masked, query.Like(kNever));
  }
  const int last = grouped ? 4 : 3;
  Term weights = masked;
  if (scoring.sinks) {
    Terms extents = masked.Extents(0, last);
    extents.push_back(query.Int(1));
    const Term sinks = by_group(scoring.sinks->Cast(query.type()).Along(1, 4));
    weights = Concat({sinks.Expand(extents), masked}, last);
  }
  weights = weights.Apply<SoftmaxBuilder>().Slice(last, scoring.sinks ? 1 : 0,
                                                  Term::kEnd);
  Term y = weights.With<MatMulBuilder>(shared(value));
  if (scoring.zeroes_blind && scoring.bias) {
    // The mask tells which those are, so that a NaN in the data is not hidden.
    const Term blind =
        IsEqual(by_group(*scoring.bias)
                    .Apply<ReduceMaxBuilder>({query.graph().Ints({-1})},
                                             {.keep_dims = true}),
                query.Like(kNever));
    for (Term* rows : {&y, &weights}) {
      *rows = Where(blind, query.Like(0), *rows);
    }
  }
  const auto by_head = [&](const Term& x) {
    return grouped ? x.Merge(1, 3) : x;
  };
  return {
      by_head(y),
      {by_head(scaled), by_head(capped), by_head(masked), by_head(weights)}};
}

Term Rotate(NodeReader& node, const Term& x, const Term& cos, const Term& sin,
            int64_t width, bool interleaved) {
  const int64_t size = x.dim(3);
  if (width < 0 || width % 2 != 0 ||
      (size != kDynamic && (width == 0 ? size % 2 != 0 : width > size))) {
    return {
        x.graph(),
        node.Invalid(
            "expected an even number of elements to rotate, within a head of ",
            x.shape().ToString())};
  }
  const Term wide = x.Widened();
  const auto table = [&](const Term& rows) {
    RequireEqual(rows.Extent(3) * 2.0, width == 0 ? x.Extent(3) : x.Int(width),
                 "expected a cosine and a sine for each pair, found " +
                     rows.shape().ToString());
    const Term each = rows.Cast(wide.type());
    // Both of a pair turn by one angle.
    return interleaved ? Stack({each, each}, 4).Merge(3, 5)
                       : Concat({each, each}, 3);
  };
  const bool whole = width == 0 || width == size;
  const Term turned =
      (whole ? wide : wide.Slice(3, 0, width))
          .Apply<RotaryBuilder>({table(cos), table(sin)}, {interleaved});
  return (whole ? turned
                : Concat({turned, wide.Slice(3, width, Term::kEnd)}, 3))
      .Cast(x.type());
}

}  // namespace nnrt::onnx
