#include "device/cpu/loops.h"

#include <algorithm>
#include <cstring>

namespace nnrt::cpu {

namespace {

struct MatrixStrides {
  int64_t row;
  int64_t column;
};

template <typename T>
void CopyMatrix(const std::byte* from_bytes, MatrixStrides from_strides,
                std::byte* to_bytes, MatrixStrides to_strides, int64_t rows,
                int64_t columns) {
  // A photograph's pixels are too short for a call of memcpy each.
  if (sizeof(T) == 1 && from_strides.column == 1 && to_strides.column == 1 &&
      columns >= 2 && columns <= 4) {
    for (; rows > 0;
         --rows, from_bytes += from_strides.row, to_bytes += to_strides.row) {
      std::memcpy(to_bytes, from_bytes, 2);
      std::memcpy(to_bytes + columns - 2, from_bytes + columns - 2, 2);
    }
    return;
  }
  for (int64_t row = 0; row < rows; ++row) {
    const T* from =
        reinterpret_cast<const T*>(from_bytes) + row * from_strides.row;
    T* to = reinterpret_cast<T*>(to_bytes) + row * to_strides.row;
    if (from_strides.column == 1 && to_strides.column == 1) {
      std::memcpy(to, from, columns * sizeof(T));
      continue;
    }
    for (int64_t i = 0; i < columns; ++i) {
      to[i * to_strides.column] = from[i * from_strides.column];
    }
  }
}

// Makes the axis along which the source is dense the second last, if the last
// is not that one.
void FaceTheSource(Dims& extents, Dims& from, Dims& to) {
  const size_t dense = std::find(from.begin(), from.end(), 1) - from.begin();
  if (from.back() == 1 || dense == from.size()) return;
  for (Dims* list : {&extents, &from, &to}) {
    std::swap((*list)[dense], list->end()[-2]);
  }
}

}  // namespace

void ForRowsOfBlocks(Workers& workers, int64_t blocks, int64_t rows,
                     int64_t row_cost,
                     absl::FunctionRef<void(int64_t, Range, int)> body) {
  workers.ForRanges(blocks * rows, row_cost, [&](Range range, int thread) {
    for (int64_t row = range.begin; row < range.end;) {
      const int64_t first = row % rows;
      const int64_t count = std::min(rows - first, range.end - row);
      body(row / rows, {first, first + count}, thread);
      row += count;
    }
  });
}

void MatrixLoop::Run(Workers& workers, int64_t element_cost,
                     absl::FunctionRef<void(const Piece&)> body) const {
  const int64_t all_rows =
      Shape(extents_).Product(0, static_cast<int>(extents_.size()) - 1);
  if (all_rows == 0) return;
  if (all_rows == 1) {
    constexpr int64_t kChunk = 4 * kMaxLanes;
    workers.ForRanges(CeilDiv(columns(), kChunk), kChunk * element_cost,
                      [&](Range chunks, int) {
                        body({0,
                              {0, 1},
                              {chunks.begin * kChunk,
                               std::min(chunks.end * kChunk, columns())}});
                      });
    return;
  }
  ForRowsOfBlocks(workers, all_rows / rows(), rows(), columns() * element_cost,
                  [&](int64_t matrix, Range rows, int /*thread*/) {
                    body({matrix, rows, {0, columns()}});
                  });
}

Task CopyTask(const Target& target, const Strided& from, const Strided& to) {
  Dims extents = from.shape.dims();
  Dims from_strides = from.strides;
  Dims to_strides = to.strides;
  Coalesce(extents, {&from_strides, &to_strides}, 2);
  FaceTheSource(extents, from_strides, to_strides);
  // A matrix of a few short rows is not worth its own call.
  if (extents.size() > 2 && extents.end()[-2] <= 4 && extents.end()[-3] > 4 &&
      from_strides.back() == 1 && extents.back() <= 128) {
    for (Dims* list : {&extents, &from_strides, &to_strides}) {
      std::swap(list->end()[-2], list->end()[-3]);
    }
  }
  const MatrixStrides source = {from_strides.end()[-2], from_strides.back()};
  const MatrixStrides sink = {to_strides.end()[-2], to_strides.back()};
  const auto size = static_cast<int64_t>(SizeOf(from.type));
  const bool transposes =
      source.row == 1 && source.column != 1 && sink.column == 1;
  // A call of memcpy would take longer than such a row does.
  const int64_t floats = extents.back() * size / 4;
  const bool has_short_rows =
      (source.row | sink.row) * size % 4 == 0 && source.column == 1 &&
      sink.column == 1 && floats <= 128 &&
      (target.kernels->spares_lanes || floats >= target.kernels->lanes);
  const bool interleaves = size == 1 && source.row == 1 && sink.column == 1 &&
                           sink.row == 3 && extents.back() == 3;
  const auto copy = size == 1   ? CopyMatrix<uint8_t>
                    : size == 2 ? CopyMatrix<uint16_t>
                    : size == 4 ? CopyMatrix<uint32_t>
                                : CopyMatrix<uint64_t>;
  return [=, loop = MatrixLoop(extents), from = from.ref, to = to.ref,
          kernels = target.kernels](const Frame& frame) {
    loop.Run(frame.workers, kMoveCost, [&](const MatrixLoop::Piece& piece) {
      const std::byte* in =
          frame.Get<std::byte>(from) + loop.Offset(piece, from_strides) * size;
      std::byte* out =
          frame.Get<std::byte>(to) + loop.Offset(piece, to_strides) * size;
      const bool is_in_floats =
          piece.columns.size() * size % 4 == 0 &&
          (reinterpret_cast<uintptr_t>(in) | reinterpret_cast<uintptr_t>(out)) %
                  4 ==
              0;
      if (transposes && size == 1 && kernels->transpose_bytes != nullptr &&
          std::min(piece.rows.size(), piece.columns.size()) >= kByteSquare) {
        kernels->transpose_bytes(reinterpret_cast<const uint8_t*>(in),
                                 source.column, piece.columns.size(),
                                 piece.rows.size(),
                                 reinterpret_cast<uint8_t*>(out), sink.row);
      } else if (transposes && size == sizeof(float)) {
        kernels->transpose(reinterpret_cast<const float*>(in), source.column,
                           piece.columns.size(), piece.rows.size(),
                           reinterpret_cast<float*>(out), sink.row);
      } else if (has_short_rows && is_in_floats) {
        kernels->copy_rows(reinterpret_cast<const float*>(in),
                           source.row * size / 4, piece.rows.size(),
                           piece.columns.size() * size / 4,
                           reinterpret_cast<float*>(out), sink.row * size / 4);
      } else if (interleaves) {
        kernels->interleave(reinterpret_cast<const uint8_t*>(in), source.column,
                            piece.rows.size(), reinterpret_cast<uint8_t*>(out));
      } else {
        copy(in, source, out, sink, piece.rows.size(), piece.columns.size());
      }
    });
    return absl::OkStatus();
  };
}

}  // namespace nnrt::cpu
