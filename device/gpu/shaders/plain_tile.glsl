// A tile of product.comp in each thread's registers.

layout(constant_id = 24) const int kOwnRows = 4;
layout(constant_id = 25) const int kOwnQuads = 1;
const int kTileQuads = 4;
const int kThreadsInRow = kTileColumns / 4 / kOwnQuads;
const int kThreadsInColumn = kTileRows / kOwnRows;

// The padding spreads the stores over the banks. Columns are dealt into four
// piles, so that neighbouring threads read neighbours.
shared vec4 tile_rows[kTileQuads * (kTileRows + 2)];
shared vec4 tile_columns[kTileQuads * (kTileColumns + 2)];
vec4 sums[kOwnRows * kOwnQuads];

int RowAt(int row, int quad) { return quad * (kTileRows + 2) + row; }
int ColumnAt(int four, int j, int quad) {
  return quad * (kTileColumns + 2) + j * (kTileColumns / 4) + four;
}
int OwnRow(int i) { return Thread() / kThreadsInRow + i * kThreadsInColumn; }
int OwnFour(int i) { return Thread() % kThreadsInRow + i * kThreadsInRow; }

void KeepRow(int row, int quad, vec4 x) { tile_rows[RowAt(row, quad)] = x; }
void KeepColumn(int column, int quad, vec4 x) {
  tile_columns[ColumnAt(column >> 2, column & 3, quad)] = x;
}

void Clear() {
  [[unroll]] for (int i = 0; i < kOwnRows * kOwnQuads; ++i) sums[i] = vec4(0);
}

void Multiply() {
  [[dont_unroll]] for (int quad = 0; quad < kTileQuads; ++quad) {
    mat4 b[kOwnQuads];
    [[unroll]] for (int c = 0; c < kOwnQuads; ++c) {
      [[unroll]] for (int j = 0; j < 4; ++j) b[c][j] =
          tile_columns[ColumnAt(OwnFour(c), j, quad)];
      b[c] = transpose(b[c]);
    }
    [[unroll]] for (int r = 0; r < kOwnRows; ++r) {
      const vec4 a = tile_rows[RowAt(OwnRow(r), quad)];
      [[unroll]] for (int c = 0; c < kOwnQuads; ++c) {
        [[unroll]] for (int k = 0; k < 4; ++k) sums[r * kOwnQuads + c] +=
            a[k] * b[c][k];
      }
    }
  }
}

// A tail is too long to repeat for each row, and an index that varies would put
// the sums in memory. So they move up instead.
void DeliverTile() {
  [[dont_unroll]] for (int r = 0; r < kOwnRows; ++r) {
    [[unroll]] for (int c = 0; c < kOwnQuads; ++c)
        Deliver(OwnRow(r), 4 * OwnFour(c), sums[c]);
    [[unroll]] for (int i = kOwnQuads; i < kOwnRows * kOwnQuads; ++i)
        sums[i - kOwnQuads] = sums[i];
  }
}
