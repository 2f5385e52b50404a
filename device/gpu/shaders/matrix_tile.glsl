// A tile of product.comp in the cooperative matrices of full subgroups.

const int kPitch = kFetchesInLine + 1;
const int kDown = kOwnRows / kM;
const int kAlong = kOwnColumns / kN;
SUMS sums[kDown * kAlong];

int Team() {
  return kTeams == 1 ? 0 : int(gl_SubgroupID / (kWorkersAlong * kWorkersDown));
}
int OwnRow(int i) {
  return (int(gl_SubgroupID / kWorkersAlong % kWorkersDown) +
          i * kWorkersDown) *
         kM;
}
int OwnColumn(int i) {
  return (int(gl_SubgroupID % kWorkersAlong) * kAlong + i) * kN;
}

void KeepRow(int row, int eight, uvec4 bits[2]) {
  tile[row * kPitch + eight] = EightHalves(kForm1, bits[0], bits[1]);
}
void KeepColumn(int column, int eight, uvec4 bits[2]) {
  tile[(kTileRows + column) * kPitch + eight] =
      EightHalves(kColumnForm, bits[0], bits[1]);
}

void Clear() {
  [[unroll]] for (int i = 0; i < kDown * kAlong; ++i) sums[i] = SUMS(0.0);
}

void Multiply() {
  const int kPiece = kFetchesInLine / kTeams;
  [[unroll]] for (int i = 0; i < kPiece; i += kK / 8) {
    const int eight = Team() * kPiece + i;
    RIGHT_MATRIX b[kAlong];
    [[unroll]] for (int c = 0; c < kAlong; ++c) {
      coopMatLoad(b[c], tile, (kTileRows + OwnColumn(c)) * kPitch + eight,
                  kPitch, kByColumns);
    }
    [[unroll]] for (int r = 0; r < kDown; ++r) {
      LEFT_MATRIX a;
      coopMatLoad(a, tile, OwnRow(r) * kPitch + eight, kPitch, kByRows);
      [[unroll]] for (int c = 0; c < kAlong; ++c) {
        sums[r * kAlong + c] = coopMatMulAdd(a, b[c], sums[r * kAlong + c]);
      }
    }
  }
}

void KeepSums(int band) {
  [[unroll]] for (int r = 0; r < kDown; ++r) {
    if (r * kBands / kDown != band) continue;
    [[unroll]] for (int c = 0; c < kAlong; ++c) {
      coopMatStore(sums[r * kAlong + c], tile,
                   SumAt(Team(), OwnRow(r), OwnColumn(c) / 4), kSumPitch,
                   kByRows);
    }
  }
}
