// A tile of product.comp in cooperative matrices: float16 products with float32
// sums. The workgroup is four full subgroups, each with a quarter of the tile.

layout(constant_id = 24) const int kM = 16;
layout(constant_id = 25) const int kN = 16;
layout(constant_id = 26) const int kK = 16;
const int kTileQuads = 8;
// The padding spreads the loads over the banks, and keeps 16-byte alignment.
const int kPitch = kTileQuads + 2;
const int kDown = kTileRows / 2 / kM;
const int kAlong = kTileColumns / 2 / kN;
const int kQuadsInMatrix = kM * kN / 4;

#define MATRIX(type, rows, columns, use) \
  coopmat<type, gl_ScopeSubgroup, rows, columns, gl_MatrixUse##use>

shared uvec2 tile_rows[kTileRows * kPitch];
shared uvec2 tile_columns[kTileColumns * kPitch];
shared vec4 results[4 * kQuadsInMatrix];
MATRIX(float, kM, kN, Accumulator) sums[kDown * kAlong];

int OwnRow(int i) { return (int(gl_SubgroupID) / 2 * kDown + i) * kM; }
int OwnColumn(int i) { return (int(gl_SubgroupID) % 2 * kAlong + i) * kN; }

void KeepRow(int row, int quad, vec4 x) {
  tile_rows[row * kPitch + quad] = ToHalves(x);
}
void KeepColumn(int column, int quad, vec4 x) {
  tile_columns[column * kPitch + quad] = ToHalves(x);
}

void Clear() {
  [[unroll]] for (int i = 0; i < kDown * kAlong; ++i) {
    sums[i] = MATRIX(float, kM, kN, Accumulator)(0.0);
  }
}

void Multiply() {
  [[unroll]] for (int quad = 0; quad < kTileQuads; quad += kK / 4) {
    MATRIX(float16_t, kK, kN, B) b[kAlong];
    [[unroll]] for (int c = 0; c < kAlong; ++c) {
      coopMatLoad(b[c], tile_columns, OwnColumn(c) * kPitch + quad, kPitch,
                  gl_CooperativeMatrixLayoutColumnMajor);
    }
    [[unroll]] for (int r = 0; r < kDown; ++r) {
      MATRIX(float16_t, kM, kK, A) a;
      coopMatLoad(a, tile_rows, OwnRow(r) * kPitch + quad, kPitch,
                  gl_CooperativeMatrixLayoutRowMajor);
      [[unroll]] for (int c = 0; c < kAlong; ++c) {
        sums[r * kAlong + c] = coopMatMulAdd(a, b[c], sums[r * kAlong + c]);
      }
    }
  }
}

// Which thread holds which element is unknown, so they pass through memory.
void DeliverTile() {
  const int own = int(gl_SubgroupID) * kQuadsInMatrix;
  [[unroll]] for (int i = 0; i < kDown * kAlong; ++i) {
    coopMatStore(sums[i], results, own, kN / 4,
                 gl_CooperativeMatrixLayoutRowMajor);
    barrier();
    for (int j = int(gl_SubgroupInvocationID); j < kQuadsInMatrix;
         j += kThreads / 4) {
      Deliver(OwnRow(i / kAlong) + 4 * j / kN,
              OwnColumn(i % kAlong) + 4 * j % kN, results[own + j]);
    }
    barrier();
  }
}
