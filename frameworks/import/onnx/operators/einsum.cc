// Einsum, as sums, transposes and one MatMul for each further operand.
#include <algorithm>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "frameworks/import/onnx/converter.h"
#include "graph/limits.h"
#include "ops/nn/matmul.h"

namespace nnrt::onnx {

namespace {

// One character per axis. Those under an ellipsis are numbered down from
// kMaxRank, from the right, and so they sort before the letters.
using Labels = std::string;

constexpr std::string_view kEllipsis = "...";

bool Has(const Labels& labels, char label) {
  return labels.find(label) != Labels::npos;
}

template <typename Predicate>
Labels Filter(Labels labels, const Predicate& keep) {
  std::erase_if(labels, [&](char label) { return !keep(label); });
  return labels;
}

// None if the text is not letters with at most one ellipsis.
std::optional<Labels> Parse(std::string text, int hidden_axes) {
  const size_t dots = text.find(kEllipsis);
  if (dots != std::string::npos) text.erase(dots, kEllipsis.size());
  if (!std::all_of(text.begin(), text.end(), absl::ascii_isalpha)) {
    return std::nullopt;
  }
  for (int i = 0; i < hidden_axes && dots != std::string::npos; ++i) {
    text.insert(dots, 1, static_cast<char>(kMaxRank - i));
  }
  return text;
}

struct Operand {
  Term value;
  Labels labels;

  int axis(char label) const { return static_cast<int>(labels.find(label)); }
  int64_t dim(char label) const { return value.dim(axis(label)); }

  Term InOrder(const Labels& order) const {
    Dims perm;
    for (const char label : order) perm.push_back(axis(label));
    return value.Transpose(perm);
  }

  void SumAllBut(const Labels& kept) {
    Dims axes;
    for (const char label : labels) {
      if (!Has(kept, label)) axes.push_back(axis(label));
    }
    value = value.Sum(axes);
    labels = Filter(labels, [&](char label) { return Has(kept, label); });
  }

  // A diagonal is every (n + 1)th element of a flattened square.
  void TakeDiagonals() {
    for (int second = static_cast<int>(labels.size()) - 1; second > 0;
         --second) {
      const int first = axis(labels[second]);
      if (first == second) continue;
      Dims perm = AxisRange(0, static_cast<int>(labels.size()));
      perm.erase(perm.begin() + second);
      perm.insert(perm.begin() + first + 1, second);
      RequireEqual(value.Extent(first), value.Extent(second),
                   absl::StrCat("a diagonal of ", value.shape().ToString(),
                                " has axes of different extents"));
      value = value.Transpose(perm)
                  .Merge(first, first + 2)
                  .Slice(first, value.Int(0), value.Int(Term::kEnd),
                         value.Extent(first) + 1.0);
      labels.erase(second, 1);
    }
  }
};

// The product of two operands, summed over the labels that are not `needed`.
Operand Contract(Operand a, Operand b, const Labels& needed) {
  // Where one side broadcasts, the other can be summed by itself.
  const Labels shared = Filter(a.labels, [&](char label) {
    return Has(b.labels, label) && (a.dim(label) == 1) == (b.dim(label) == 1);
  });
  for (const char label : shared) {
    if (!MayEqual(a.dim(label), b.dim(label))) {
      a.value.graph().Fail(
          InvalidError("the operands ", a.value.shape().ToString(), " and ",
                       b.value.shape().ToString(), " do not fit the equation"));
    }
  }
  a.SumAllBut(needed + shared);
  b.SumAllBut(needed + shared);
  const Labels inner =
      Filter(shared, [&](char label) { return !Has(needed, label); });
  const Labels batch = Filter(needed, [&](char label) {
    return Has(a.labels, label) && Has(b.labels, label);
  });
  const Labels rows =
      Filter(a.labels, [&](char label) { return !Has(b.labels, label); });
  const Labels columns =
      Filter(b.labels, [&](char label) { return !Has(a.labels, label); });
  const auto outer = static_cast<int>(batch.size());
  const auto matrices = [&](const Operand& x, const Labels& down,
                            const Labels& across) {
    const int middle = outer + static_cast<int>(down.size());
    return x.InOrder(batch + down + across)
        .Merge(middle, middle + static_cast<int>(across.size()))
        .Merge(outer, middle);
  };
  Term product =
      matrices(a, rows, inner).With<MatMulBuilder>(matrices(b, inner, columns));
  if (rows.size() != 1 || columns.size() != 1) {
    Terms extents = product.Extents(0, outer);
    for (const char label : rows) {
      extents.push_back(a.value.Extent(a.axis(label)));
    }
    for (const char label : columns) {
      extents.push_back(b.value.Extent(b.axis(label)));
    }
    product = product.Reshape(extents);
  }
  return {product, batch + rows + columns};
}

Labels Distinct(const Labels& labels) {
  Labels result;
  for (const char label : labels) {
    if (!Has(result, label)) result += label;
  }
  return result;
}

// The ellipsis, and then the letters that appear once, in order.
Labels ImplicitOutput(Labels all) {
  std::sort(all.begin(), all.end());
  return Filter(Distinct(all), [&](char label) {
    return label <= kMaxRank || std::count(all.begin(), all.end(), label) == 1;
  });
}

TensorId Einsum(NodeReader& node) {
  const std::string equation = node.String("equation", "");
  const auto invalid = [&] {
    return node.Invalid("the equation ", Quoted(equation),
                        " is malformed, or does not fit the inputs");
  };
  const std::vector<std::string> sides =
      absl::StrSplit(absl::StrReplaceAll(equation, {{" ", ""}}), "->");
  const std::vector<std::string> terms = absl::StrSplit(sides[0], ',');
  if (sides.size() > 2 || std::ssize(terms) != node.input_count()) {
    return invalid();
  }
  std::vector<Operand> operands;
  Labels all;
  int most_hidden = 0;
  for (int i = 0; i < node.input_count(); ++i) {
    const int letters = static_cast<int>(
        std::count_if(terms[i].begin(), terms[i].end(), absl::ascii_isalpha));
    const int rank = Has(terms[i], '.') ? node.Rank(i) : letters;
    const std::optional<Labels> labels = Parse(terms[i], rank - letters);
    if (!labels || std::ssize(*labels) != rank || rank > kMaxRank) {
      return invalid();
    }
    most_hidden = std::max(most_hidden, rank - letters);
    all += *labels;
    operands.push_back({node.Operand(i, rank).Widened(), *labels});
    operands.back().TakeDiagonals();
  }
  const std::optional<Labels> output =
      sides.size() == 2 ? Parse(sides[1], most_hidden) : ImplicitOutput(all);
  if (!output || Filter(Distinct(*output), [&](char label) {
                   return Has(all, label);
                 }) != *output) {
    return invalid();
  }
  // By operand: the labels of those after it, and of the output.
  std::vector<Labels> needed(operands.size(), *output);
  for (size_t i = operands.size() - 1; i > 0; --i) {
    needed[i - 1] = Distinct(*output + operands[i].labels + needed[i]);
  }
  Operand result = operands[0];
  for (size_t i = 1; i < operands.size() && node.graph().status().ok(); ++i) {
    result = Contract(result, operands[i], needed[i]);
  }
  result.SumAllBut(*output);
  return result.InOrder(*output).Cast(node.Operand(0).type());
}

constexpr Converter kConverters[] = {{"Einsum", One<Einsum>}};

}  // namespace

Converters EinsumConverters() { return kConverters; }

}  // namespace nnrt::onnx
