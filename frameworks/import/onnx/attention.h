// What ONNX's attention operators and ONNX Runtime's own have in common.
#ifndef NNRT_FRAMEWORKS_IMPORT_ONNX_ATTENTION_H_
#define NNRT_FRAMEWORKS_IMPORT_ONNX_ATTENTION_H_

#include <limits>
#include <optional>

#include "frameworks/import/onnx/converter.h"

namespace nnrt::onnx {

inline constexpr float kNever = -std::numeric_limits<float>::infinity();

// The masks have rank 4, and broadcast to [B, heads, queries, keys].
struct Scoring {
  // By default, one over the root of a head's size.
  std::optional<float> scale;
  float cap = 0;
  std::optional<Term> bias;
  std::optional<Term> visible;
  // By head: a score that takes its share of the softmax, and has no value.
  std::optional<Term> sinks;
  // A query whose bias hides every key gives zeros.
  bool zeroes_blind = false;
};

struct Attended {
  Term y;
  // The scores as scaled, capped and masked, and then the weights.
  Terms stages;
};

// All are [B, heads, T, size]; queries may share heads of keys. The results
// have the query's type. It writes the chain that the compiler recognises.
Attended Attend(const Term& query, const Term& key, const Term& value,
                const Scoring& scoring);

// Turns the first `width` elements of each head of x, or all for 0. The tables
// broadcast to x but for the last axis, which has an entry for each pair.
Term Rotate(NodeReader& node, const Term& x, const Term& cos, const Term& sin,
            int64_t width, bool interleaved);

// Where a node has the inputs of com.microsoft.Attention.
struct AttentionInputs {
  int mask;
  int past;
  std::optional<int> bias;
};
// That operator, from its queries, keys and values side by side.
TensorIds AttendToProjected(NodeReader& node, const Term& projected,
                            AttentionInputs inputs);

}  // namespace nnrt::onnx

#endif  // NNRT_FRAMEWORKS_IMPORT_ONNX_ATTENTION_H_
