// Products and lookups whose weights stay narrow.
#include "ops/nn/narrow.h"

#include <algorithm>
#include <utility>

#include "device/cpu/operators/lowering.h"
#include "device/cpu/operators/matmul.h"
#include "device/cpu/weights/packed_blocks.h"

namespace nnrt::cpu {

namespace {

constexpr int64_t kRoundingCost = 10;

class RoundedProduct {
 public:
  RoundedProduct(Planner& planner, const OpView& op)
      : b_(planner.kernels(), NarrowMatrix(op)),
        weights_(planner.ReadPacked(op.node(), {})),
        rows_(op.output().size() / b_.columns()),
        product_(rows_ == 1                            ? b_.kernels().one_row
                 : rows_ <= b_.kernels().few_rows.rows ? b_.kernels().few_rows
                                                       : b_.kernels().unpacked),
        tiles_(CeilDiv(rows_, product_.rows)),
        a_(AsRows(planner, planner.Read(op.node().inputs[0]), rows_,
                  b_.chunks() * kChunk)),
        rounded_(
            planner.Scratch(tiles_ * tile_chunks() * sizeof(RoundedChunk))),
        scratch_(planner.ScratchPerThread(
            tiles_ == 1 ? 0 : product_.strips * b_.unpacked_strip_bytes() / 4)),
        epilogue_{.output = op.node().outputs[0], .columns = b_.columns()},
        threads_(planner.target().threads.count) {
    Extend(planner, epilogue_);
    c_ = WriteRows(planner, epilogue_);
    const auto tile_bytes =
        static_cast<int64_t>(tile_chunks() * sizeof(RoundedChunk));
    row_blocks_ = CeilDiv(
        tiles_,
        std::max<int64_t>(planner.target().l2_bytes / 2 / tile_bytes, 8));
  }

  absl::Status operator()(const Frame& frame) const {
    Round(frame);
    const int64_t panels = b_.strips() / product_.strips;
    // Fetching a weight from memory takes as long as about 4 rows do with it.
    const int64_t cost = std::max<int64_t>(rows_, 4) / 2 * b_.columns() *
                         b_.chunks() * kChunk / row_blocks_;
    int64_t parts =
        std::min(panels, frame.workers.PartsFor(static_cast<double>(cost)));
    // Memory delivers long streams faster than short ones.
    if (tiles_ == 1) {
      parts = std::min(parts,
                       threads_ * CeilDiv<int64_t>(b_.bytes(), threads_ << 20));
    }
    frame.workers.ForEach(row_blocks_ * parts, [&](int64_t item, int thread) {
      const Range tiles = Part(tiles_, row_blocks_, item / parts);
      const Range own = Part(panels, parts, item % parts);
      const Range strips = {own.begin * product_.strips,
                            own.end * product_.strips};
      if (tiles_ == 1) {
        BlockTile tile = TileAt(frame, 0, strips.begin);
        tile.panels = own.size();
        product_.multiply(tile);
      } else {
        MultiplyUnpacked(
            frame, tiles, strips,
            reinterpret_cast<std::byte*>(scratch_.Get(frame, thread)));
      }
      const BlockTile first = TileAt(frame, tiles.begin, strips.begin);
      const int64_t columns =
          std::min(first.columns, strips.size() * b_.lanes());
      if (columns <= 0) return;
      epilogue_.activation.Apply(first.c,
                                 std::min(rows_, tiles.end * product_.rows) -
                                     tiles.begin * product_.rows,
                                 columns, c_.stride);
    });
    return absl::OkStatus();
  }

 private:
  int64_t tile_chunks() const { return product_.rows * b_.chunks(); }

  // The last row also fills the rest of its tile.
  void Round(const Frame& frame) const {
    frame.workers.ForRanges(
        tiles_, tile_chunks() * kChunk * kRoundingCost,
        [&](Range tiles, int /*thread*/) {
          for (int64_t row = tiles.begin * product_.rows;
               row < tiles.end * product_.rows; ++row) {
            b_.kernels().round(
                frame.Get(a_.ref) + std::min(row, rows_ - 1) * a_.strides[0],
                b_.chunks(),
                frame.Get<RoundedChunk>(rounded_) +
                    row / product_.rows * tile_chunks() + row % product_.rows,
                product_.rows);
          }
        });
  }

  BlockTile TileAt(const Frame& frame, int64_t tile, int64_t strip) const {
    const int64_t row = tile * product_.rows;
    const int64_t column = std::min(strip * b_.lanes(), b_.columns());
    return {.a = frame.Get<RoundedChunk>(rounded_) + tile * tile_chunks(),
            .chunks = b_.chunks(),
            .rows = std::min<int64_t>(product_.rows, rows_ - row),
            .b = frame.Get<std::byte>(weights_) + strip * b_.strip_bytes(),
            .strip_bytes = b_.strip_bytes(),
            .panels = 1,
            .c = frame.Get(c_.ref) + row * c_.stride + column,
            .c_stride = c_.stride,
            .columns = b_.columns() - column,
            .finish = Shifted(epilogue_.Bind(frame), row, column)};
  }

  void MultiplyUnpacked(const Frame& frame, Range tiles, Range strips,
                        std::byte* scratch) const {
    constexpr int64_t kCacheLine = 64;
    const int64_t panel_bytes = product_.strips * b_.strip_bytes();
    for (int64_t strip = strips.begin; strip < strips.end;
         strip += product_.strips) {
      BlockTile tile = TileAt(frame, tiles.begin, strip);
      b_.kernels().unpack(tile.b, product_.strips * b_.chunks(), scratch);
      // The tiles draw in the next panel meanwhile.
      tile.prefetch = reinterpret_cast<uintptr_t>(tile.b) + panel_bytes;
      tile.prefetch_step = std::min(
          CeilDiv(panel_bytes, tiles.size() * b_.chunks()), kCacheLine);
      tile.b = scratch;
      tile.strip_bytes = b_.unpacked_strip_bytes();
      for (int64_t index = tiles.begin;;) {
        product_.multiply(tile);
        if (++index == tiles.end) break;
        tile.a += tile_chunks();
        tile.rows =
            std::min<int64_t>(product_.rows, rows_ - index * product_.rows);
        tile.c += product_.rows * c_.stride;
        tile.finish = Shifted(tile.finish, product_.rows, 0);
        tile.prefetch += tile.prefetch_step * b_.chunks();
      }
    }
  }

  PackedBlocks b_;
  Ref weights_;
  int64_t rows_;
  BlockProduct product_;
  int64_t tiles_;
  Strided a_;
  Ref rounded_;
  ThreadScratch scratch_;
  Epilogue epilogue_;
  int64_t threads_;
  OutputRows c_;
  // The rounded rows of each stay in the L2 cache.
  int64_t row_blocks_;
};

std::optional<Packing> PackNarrowWeights(const Target& target,
                                         const OpView& op) {
  if (op.shape(1).rank() != 2 || op.input(1).size() == 0 ||
      !op.output().shape.has_rank()) {
    return std::nullopt;
  }
  const auto& attrs = AttrsOf<NarrowAttrs>(op.node());
  Packing packing = {.details = {static_cast<int>(attrs.format), attrs.block,
                                 attrs.transposed ? 1 : 0},
                     .shared_as = "narrow"};
  for (const int input : {2, 3}) {
    if (!op.has_input(input)) continue;
    if (op.input(input).data == nullptr) return std::nullopt;
    packing.takes.push_back(input);
  }
  const NarrowMatrix weights(op);
  if (attrs.blocks != BlockFormat::kNone) {
    const PackedBlocks packed(*target.kernels, weights);
    packing.bytes = packed.bytes();
    packing.variant = static_cast<int>(attrs.blocks);
    packing.pack = [packed](const void* blocks, std::byte* to) {
      packed.Pack(static_cast<const std::byte*>(blocks), to);
      return absl::OkStatus();
    };
    return packing;
  }
  const PackedMatrix packed(*target.kernels, weights);
  packing.bytes = packed.bytes();
  packing.pack = [=](const void* codes, std::byte* to) {
    packed.Pack(weights, codes, to);
    return absl::OkStatus();
  };
  return packing;
}

bool LowerBlockMatMul(Planner& planner, const OpView& op) {
  if (planner.Prepacked(op.node()) == nullptr) return false;
  const NarrowMatrix weights(op);
  if (weights.blocks() == BlockFormat::kNone) {
    LowerOneProduct(planner, op, {planner.kernels(), weights}, {});
  } else {
    planner.Emit("rounded gemm", RoundedProduct(planner, op));
  }
  return true;
}

// A table is packed only so that it is stored once: for a product that reads
// it too, or for the cache.
std::optional<Packing> PackTable(const Target& target, const OpView& op) {
  const auto shares = [&](const Node& node) {
    return node.type() == kOpBlockMatMul &&
           absl::MakeSpan(node.inputs).subspan(1) ==
               absl::MakeSpan(op.node().inputs).subspan(1);
  };
  return AttrsOf<NarrowAttrs>(op.node()).blocks != BlockFormat::kNone ||
                 std::ranges::any_of(op.graph().nodes, shares)
             ? PackNarrowWeights(target, op)
             : std::nullopt;
}

void DecodeColumn(const PackedMatrix& packed, const std::byte* weights,
                  int64_t column, float* scratch, float* to) {
  const int64_t inside = column % packed.panel();
  for (int64_t k = 0; k < packed.depth(); k += packed.block_depth()) {
    const NarrowPanels panel = packed.PanelsAt(weights, k, column - inside);
    packed.kernels()
        .narrow_gemm[static_cast<int>(packed.coding()->format)]
        .unpack(panel, scratch);
    for (int64_t i = 0; i < panel.depth; ++i) {
      *to++ = scratch[i * panel.width + inside];
    }
  }
}

// Calls decode(weights, row, scratch, to) for each index.
template <typename Decode>
void EmitLookup(Planner& planner, const OpView& op, int64_t scratch_floats,
                const Decode& decode) {
  const NarrowMatrix table(op);
  const Ref weights = planner.ReadPacked(op.node(), {});
  const Ref indices = planner.ReadDense(op.node().inputs[0]);
  const Ref scratch = planner.Scratch(scratch_floats * sizeof(float));
  const Ref y = planner.Write(op.node().outputs[0]).ref;
  planner.Emit("narrow gather", [=, given = op.input(0), node = &op.node(),
                                 rows = table.rows(), depth = table.depth()](
                                    const Frame& frame) mutable {
    given.data = frame.Get<void>(indices);
    for (int64_t i = 0, count = given.size(); i < count; ++i) {
      const int64_t index = given.Int(i);
      if (const absl::Status status =
              CheckInRange("indices", index, -rows, rows - 1);
          !status.ok()) {
        return InContext(node->FileLabel(), status);
      }
      decode(frame.Get<std::byte>(weights), index < 0 ? index + rows : index,
             frame.Get(scratch), frame.Get(y) + i * depth);
    }
    return absl::OkStatus();
  });
}

bool LowerBlockGather(Planner& planner, const OpView& op) {
  if (planner.Prepacked(op.node()) == nullptr) return false;
  const NarrowMatrix table(op);
  if (table.blocks() == BlockFormat::kNone) {
    const PackedMatrix packed(planner.kernels(), table);
    EmitLookup(planner, op, packed.block_depth() * packed.panel(),
               std::bind_front(DecodeColumn, packed));
    return true;
  }
  const PackedBlocks packed(planner.kernels(), table);
  EmitLookup(planner, op, packed.unpacked_strip_bytes() / 4,
             [packed](const std::byte* weights, int64_t row, float* scratch,
                      float* to) {
               packed.Decode(weights, row,
                             reinterpret_cast<std::byte*>(scratch), to);
             });
  return true;
}

constexpr Lowering kLowerings[] = {
    {kOpBlockGather, LowerBlockGather, PackTable},
    {kOpBlockMatMul, LowerBlockMatMul, PackNarrowWeights},
};

}  // namespace

Lowerings NarrowLowerings() { return kLowerings; }

}  // namespace nnrt::cpu
