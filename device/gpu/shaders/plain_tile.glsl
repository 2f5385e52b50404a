// A tile of product.comp in each thread's registers.

const int kOwnQuads = kOwnColumns / 4;
const int kPadding = kFetchesInLine == 4 ? 2 : 1;
vec4 sums[kOwnRows * kOwnQuads];

int RowAt(int row, int quad) { return quad * (kTileRows + kPadding) + row; }
// Columns are dealt into four piles, so that neighbouring threads read
// neighbours.
int ColumnAt(int four, int j, int quad) {
  return RowAt(0, kFetchesInLine) + quad * (kTileColumns + kPadding) +
         j * kTileQuads + four;
}
int Team() {
  return kTeams == 1 ? 0 : PlaceInGrid(kWorkersAlong).y / kWorkersDown;
}
int OwnRow(int i) {
  return PlaceInGrid(kWorkersAlong).y % kWorkersDown + i * kWorkersDown;
}
int OwnFour(int i) { return PlaceInGrid(kWorkersAlong).x + i * kWorkersAlong; }

void KeepRow(int row, int quad, uvec4 bits[1]) {
  tile[RowAt(row, quad)] = floatBitsToUint(Decode(kForm1, bits[0]));
}
void KeepColumn(int column, int quad, uvec4 bits[1]) {
  tile[ColumnAt(column >> 2, column & 3, quad)] =
      floatBitsToUint(Decode(kColumnForm, bits[0]));
}

void Clear() {
  [[unroll]] for (int i = 0; i < kOwnRows * kOwnQuads; ++i) sums[i] = vec4(0);
}

void Multiply() {
  const int kQuads = kFetchesInLine / kTeams;
  [[unroll]] for (int i = 0; i < kQuads; ++i) {
    const int quad = Team() * kQuads + i;
    mat4 b[kOwnQuads];
    [[unroll]] for (int c = 0; c < kOwnQuads; ++c) {
      [[unroll]] for (int j = 0; j < 4; ++j) b[c][j] =
          uintBitsToFloat(tile[ColumnAt(OwnFour(c), j, quad)]);
      b[c] = transpose(b[c]);
    }
    [[unroll]] for (int r = 0; r < kOwnRows; ++r) {
      const vec4 a = uintBitsToFloat(tile[RowAt(OwnRow(r), quad)]);
      [[unroll]] for (int c = 0; c < kOwnQuads; ++c) {
        [[unroll]] for (int k = 0; k < 4; ++k) sums[r * kOwnQuads + c] +=
            a[k] * b[c][k];
      }
    }
  }
}

void KeepSums(int band) {
  [[unroll]] for (int r = 0; r < kOwnRows; ++r) {
    if (r * kBands / kOwnRows != band) continue;
    [[unroll]] for (int c = 0; c < kOwnQuads; ++c) {
      tile[SumAt(Team(), OwnRow(r), OwnFour(c))] =
          floatBitsToUint(sums[r * kOwnQuads + c]);
    }
  }
}
