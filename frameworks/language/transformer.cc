#include "frameworks/language/transformer.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "frameworks/language/decoder_names.h"
#include "frameworks/language/vocabulary.h"
#include "frameworks/writer/narrow_weights.h"
#include "frameworks/writer/term.h"
#include "ops/elementwise/unary.h"
#include "ops/nn/transformer.h"

namespace nnrt::language {

namespace {

constexpr DataType kReal = DataType::kFloat32;

// The rows of the tensors, one after another.
absl::Status ReadRows(const std::vector<StoredTensor>& parts, Encoding encoding,
                      std::byte* to) {
  constexpr int64_t kPiece = 1 << 16;
  std::vector<float> floats;
  for (const StoredTensor& part : parts) {
    const int64_t size = part.shape.NumElements();
    if (part.encoding == encoding) {
      NNRT_RETURN_IF_ERROR(
          part.file.ReadInto(part.offset, encoding.BytesOf(size), to));
    }
    for (int64_t done = 0; part.encoding != encoding && done < size;
         done += kPiece) {
      floats.resize(std::min(kPiece, size - done));
      NNRT_RETURN_IF_ERROR(
          part.ReadFloats(done, std::ssize(floats), floats.data()));
      EncodeBlocks(encoding.blocks, floats.data(), std::ssize(floats),
                   to + encoding.BytesOf(done));
    }
    to += encoding.BytesOf(size);
  }
  return absl::OkStatus();
}

class TransformerWriter : public GraphWriter {
 public:
  TransformerWriter(Graph& graph, Checkpoint checkpoint,
                    const TransformerOptions& options)
      : GraphWriter(graph),
        graph_(graph),
        model_(std::move(checkpoint.architecture)),
        stored_(std::move(checkpoint.tensors)),
        options_(options),
        cache_type_(options.cache_type) {
    bool has_blocks = false;
    for (const auto& [name, tensor] : stored_) {
      has_blocks |= tensor.encoding.has_blocks();
    }
    const bool quantizes = options.quantize != BlockFormat::kNone;
    if (has_blocks && quantizes) {
      Fail(InvalidError("its weights are quantised already"));
    }
    if (cache_type_ == DataType::kUnknown) {
      cache_type_ = has_blocks || quantizes ? DataType::kFloat16 : kReal;
    }
  }

  absl::Status Write() {
    const Term tokens = Input(kTokensInput, DataType::kInt64, {1, kDynamic});
    const Term positions =
        Input(kPositionsInput, DataType::kInt64, {1, kDynamic});
    const Term wanted = Input(kWantedInput, DataType::kInt64, {kDynamic});
    Output(kLogitsOutput, kNoTensor);
    const StoredTensor table =
        Take("token_embd.weight", {kDynamic, model_.width});
    NNRT_RETURN_IF_ERROR(status());
    NNRT_RETURN_IF_ERROR(
        CheckInRange("vocabulary", table.shape[0], 1, kMaxVocabulary));
    const Matrix embeddings = Load({table}, EncodingFor(table, true));
    Term x =
        tokens.Apply<BlockGatherBuilder>({embeddings.codes}, embeddings.attrs);
    const Term angles =
        positions.Cast(kReal).Unsqueeze(2).Unsqueeze(3) * Frequencies();
    const Terms turn = {angles.Apply<CosBuilder>(), angles.Apply<SinBuilder>()};
    for (layer_ = 0; layer_ < model_.layers && status().ok(); ++layer_) {
      prefix_ = absl::StrCat("blk.", layer_, ".");
      SetOrigin({.index = layer_ + 1, .name = absl::StrCat("layer ", layer_)});
      Term seen = Attend(Norm("attn_norm", x, model_.width), turn);
      if (layer_ + 1 == model_.layers) {
        seen = seen.Take(1, wanted);
        x = x.Take(1, wanted);
      }
      x = x + Project(seen, model_.heads * model_.head_size,
                      {{"attn_output", model_.width}})[0];
      x = x + FeedForward(Norm("ffn_norm", x, model_.width));
    }
    prefix_.clear();
    SetOrigin({.index = layer_ + 1, .name = "output"});
    x = Norm("output_norm", x, model_.width);
    if (stored_.contains("output.weight")) {
      const StoredTensor head = Take("output.weight", table.shape);
      graph_.outputs[0] = Multiply(x, Load({head}, EncodingFor(head, true)));
    } else {
      graph_.outputs[0] = Multiply(x, embeddings);
    }
    if (!stored_.empty()) {
      Fail(UnsupportedError("the tensor ", Quoted(stored_.begin()->first),
                            " has no place in a ", model_.family->name,
                            " model"));
    }
    return Finish();
  }

 private:
  struct Matrix {
    TensorId codes;
    NarrowAttrs attrs;
  };
  struct Projection {
    std::string name;
    int64_t rows;
    bool needs_bias = false;
  };

  Term Input(const std::string& name, DataType type, const Shape& shape) {
    return {*this, graph_.inputs.emplace_back(AddTensor({name, type, shape}))};
  }
  void Output(const std::string& name, TensorId id) {
    graph_.outputs.push_back(id);
    graph_.output_names.push_back(name);
  }

  StoredTensor Take(const std::string& name, const Shape& shape) {
    auto entry = stored_.extract(prefix_ + name);
    if (entry && Merge(entry.mapped().shape, shape)) {
      return std::move(entry.mapped());
    }
    Fail(entry ? InvalidError("tensor ", Quoted(entry.key()), ": expected ",
                              shape.ToString(), ", found ",
                              entry.mapped().shape.ToString())
               : InvalidError("the tensor ", Quoted(prefix_ + name),
                              " is missing"));
    return {.shape = shape};
  }

  // Appends zeros if the tensor is not there and need not be.
  void ReadVector(const std::string& name, int64_t size, bool is_needed,
                  std::vector<float>& values) {
    values.resize(values.size() + size);
    if (!is_needed && !stored_.contains(prefix_ + name)) return;
    const StoredTensor vector = Take(name, {size});
    if (!status().ok()) return;
    const absl::Status read =
        vector.ReadFloats(0, size, &values[values.size() - size]);
    if (!read.ok()) Fail(read);
  }
  Term Vector(const std::vector<float>& values) {
    return {*this, Constant(kReal, {std::ssize(values)}, kReal, values.data())};
  }

  Term Frequencies() {
    const int64_t pairs = model_.head_size / 2;
    std::vector<float> each(model_.head_size);
    for (int64_t i = 0; i < model_.head_size; ++i) {
      const int64_t pair = model_.is_interleaved ? i / 2 : i % pairs;
      const double divisor =
          model_.rope_divisors.empty() ? 1 : model_.rope_divisors[pair];
      if (!(divisor > 0)) {
        Fail(InvalidError("a factor of the rotary angles is ", divisor));
      }
      each[i] = static_cast<float>(model_.Frequency(pair) / divisor);
    }
    return Vector(each);
  }

  // Errors in the vocabulary's matrices go straight into the logits, so they
  // keep 8 bits.
  Encoding EncodingFor(const StoredTensor& matrix,
                       bool is_vocabulary = false) const {
    if (options_.quantize == BlockFormat::kNone ||
        matrix.shape.back() % kChunk != 0) {
      return matrix.encoding;
    }
    return Encoding::Of(is_vocabulary ? BlockFormat::kQ80 : options_.quantize);
  }

  Matrix Load(const std::vector<StoredTensor>& parts, Encoding encoding) {
    if (!status().ok()) return {AddTensor({})};
    int64_t rows = 0;
    for (const StoredTensor& part : parts) rows += part.shape[0];
    const int64_t depth = parts[0].shape[1];
    const int64_t row_bytes = encoding.BytesOf(depth);
    absl::StatusOr<Buffer> data = Buffer::Deferred(
        rows * row_bytes,
        [=](std::byte* to) { return ReadRows(parts, encoding, to); });
    // The passes and the planner may read what is small.
    if (data.ok() && rows * depth < kLeastNarrowWeights) {
      data = data->Load();
    }
    if (!data.ok()) return {Fail(data.status())};
    const TensorId codes =
        AddTensor({.type = encoding.type,
                   .shape = {rows, encoding.has_blocks() ? row_bytes : depth},
                   .data = *std::move(data)});
    const WeightFormat format =
        encoding.has_blocks()                 ? WeightFormat::kUint8
        : encoding.type == kReal              ? WeightFormat::kFloat32
        : encoding.type == DataType::kFloat16 ? WeightFormat::kFloat16
                                              : WeightFormat::kBfloat16;
    return {codes, {.format = format, .blocks = encoding.blocks}};
  }

  static Term Multiply(const Term& x, const Matrix& matrix) {
    return x.Apply<BlockMatMulBuilder>({matrix.codes}, matrix.attrs);
  }

  // Neighbours of one encoding are one product.
  Terms Project(const Term& x, int64_t depth,
                const std::vector<Projection>& projections) {
    std::vector<StoredTensor> all;
    all.reserve(projections.size());
    for (const Projection& each : projections) {
      all.push_back(Take(each.name + ".weight", {each.rows, depth}));
    }
    Terms results;
    for (auto begin = all.begin(), end = begin; begin != all.end();
         begin = end) {
      const Encoding encoding = EncodingFor(*begin);
      end = std::find_if(begin, all.end(), [&](const StoredTensor& next) {
        return EncodingFor(next) != encoding;
      });
      const auto own =
          absl::MakeSpan(projections).subspan(begin - all.begin(), end - begin);
      Term y = Multiply(x, Load({begin, end}, encoding));
      std::vector<float> bias;
      for (const Projection& each : own) {
        ReadVector(each.name + ".bias", each.rows, each.needs_bias, bias);
      }
      if (std::ranges::count(bias, 0) < std::ssize(bias)) y = y + Vector(bias);
      for (int64_t start = 0; const Projection& each : own) {
        results.push_back(
            own.size() == 1 ? y : y.Slice(2, start, start + each.rows));
        start += each.rows;
      }
    }
    return results;
  }

  Term Norm(const std::string& name, const Term& x, int64_t width) {
    std::vector<float> gamma;
    ReadVector(name + ".weight", width, true, gamma);
    return x.Apply<RmsNormBuilder>({Vector(gamma)}, {model_.epsilon});
  }

  Term Attend(const Term& x, const Terms& turn) {
    const int64_t size = model_.head_size;
    const int64_t shared = model_.shared_heads;
    const bool biased = model_.family->has_attention_biases;
    Terms parts = Project(x, model_.width,
                          {{"attn_q", model_.heads * size, biased},
                           {"attn_k", shared * size, biased},
                           {"attn_v", shared * size, biased}});
    for (int i = 0; i < 3; ++i) {
      parts[i] = {*this,
                  Reshape(parts[i],
                          {1, kDynamic, i == 0 ? model_.heads : shared, size})};
      if (i == 2) break;
      if (model_.family->normalizes_heads) {
        parts[i] = Norm(i == 0 ? "attn_q_norm" : "attn_k_norm", parts[i], size);
      }
      parts[i] = parts[i].Apply<RotaryBuilder>({turn[0], turn[1]},
                                               {model_.is_interleaved});
    }
    const auto past = [&](const char* kind) {
      return Input(absl::StrCat(kPastPrefix, layer_, kind), cache_type_,
                   {1, shared, kDynamic, size});
    };
    const TensorIds results = Add(
        CacheAttentionBuilder::Make({1 / std::sqrt(static_cast<float>(size))}),
        {parts[0], parts[1], parts[2], past(".key"), past(".value")},
        std::vector<DataType>(3));
    Output(absl::StrCat(kPresentPrefix, layer_, ".key"), results[1]);
    Output(absl::StrCat(kPresentPrefix, layer_, ".value"), results[2]);
    return {*this, Reshape(results[0], {1, kDynamic, model_.heads * size})};
  }

  Term FeedForward(const Term& x) {
    const Terms parts = Project(
        x, model_.width,
        {{"ffn_gate", model_.inner_width}, {"ffn_up", model_.inner_width}});
    return Project(parts[0].Apply<SwishBuilder>() * parts[1],
                   model_.inner_width, {{"ffn_down", model_.width}})[0];
  }

  Graph& graph_;
  const Architecture model_;
  // Those that have not been used.
  std::map<std::string, StoredTensor> stored_;
  const TransformerOptions& options_;
  DataType cache_type_;
  int32_t layer_ = 0;
  std::string prefix_;
};

}  // namespace

absl::StatusOr<Graph> BuildTransformer(Checkpoint checkpoint,
                                       const TransformerOptions& options) {
  Graph graph = {.is_optimized = true};
  NNRT_RETURN_IF_ERROR(
      TransformerWriter(graph, std::move(checkpoint), options).Write());
  return graph;
}

}  // namespace nnrt::language
