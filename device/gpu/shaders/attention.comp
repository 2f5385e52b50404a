#version 450
#extension GL_GOOGLE_include_directive : require
// Attention with a running softmax, so that no scores reach memory. A workgroup
// has 32 queries and takes 64 keys at a time; a thread has four of each.
#include "scores.glsl"

// Of 64 columns of the values. Further ones go to other workgroups.
layout(constant_id = 21) const int kPanels = 1;
// The depth, or the values, that shared memory has at once.
const int kSlice = 16;
const int kQuads = kSlice / 4;
const int kFetchedLines = kThreads / kQuads;

// The padding spreads the stores over the banks.
const int kQueryPitch = kTileQueries + 1;
const int kKeyPitch = kTileKeys + 1;
const int kWeightPitch = kTileKeys / 4 + 1;
shared vec4 query_tile[kQuads * kQueryPitch];
shared vec4 key_tile[kQuads * kKeyPitch];
// It also passes a value for each of a thread's queries along its row.
shared vec4 weights[kTileQueries * kWeightPitch];

vec4 AlongRow(bool takes_largest, vec4 x) {
  const ivec2 own = PlaceInGrid(16);
  weights[16 * own.y + own.x] = x;
  barrier();
  x = weights[16 * own.y];
  [[unroll]] for (int i = 1; i < 16; ++i) {
    const vec4 other = weights[16 * own.y + i];
    x = takes_largest ? max(x, other) : x + other;
  }
  barrier();
  return x;
}

// The next slice of the keys or of the values, which is on its way while the
// last is multiplied.
uvec4 fetched[kSlice / 8];

void FetchKeys(int first, int end, int start) {
  [[unroll]] for (int i = 0; i < fetched.length(); ++i) {
    fetched[i] = FETCH_ROW(2, first + Thread() / kQuads + i * kFetchedLines,
                           end, start + 4 * (Thread() % kQuads));
  }
}

void FetchValues(int first, int end, int first_column) {
  [[unroll]] for (int i = 0; i < fetched.length(); ++i) {
    fetched[i] = FETCH_ROW(3, first + Thread() / 16 + 8 * i, end,
                           first_column + 4 * (Thread() % 16));
  }
}

void main() {
  int batch = Group();
  const int first_column =
      64 * kPanels * TakeDigit(batch, CeilDiv(args.width, 64 * kPanels));
  const int first_query =
      kTileQueries * TakeDigit(batch, CeilDiv(args.queries, kTileQueries));
  const int tx = PlaceInGrid(16).x, ty = PlaceInGrid(16).y;
  FindMatrices(batch);
  const int last_query = args.queries - 1;
  const int keys = KeysSeenBy(min(first_query + kTileQueries - 1, last_query));

  vec4 largest = vec4(-INFINITY), total = vec4(0);
  mat4 sums[kPanels];
  [[unroll]] for (int p = 0; p < kPanels; ++p) sums[p] = mat4(0);
  FetchKeys(0, keys, 0);
  for (int first_key = 0; first_key < keys; first_key += kTileKeys) {
    mat4 scores = mat4(0);
    for (int start = 0; start < max(args.depth, 1); start += kSlice) {
      const int quad = Thread() % kQuads;
      query_tile[quad * kQueryPitch + Thread() / kQuads] = READ_ROW(
          1, first_query + Thread() / kQuads, args.queries, start + 4 * quad);
      [[unroll]] for (int i = 0; i < fetched.length(); ++i) {
        const int line = Thread() / kQuads + i * kFetchedLines;
        key_tile[quad * kKeyPitch + line % 4 * 16 + line / 4] =
            Decode(kForm2, fetched[i]);
      }
      barrier();
      if (start + kSlice < args.depth) {
        FetchKeys(first_key, keys, start + kSlice);
      } else {
        FetchValues(first_key, keys, first_column);
      }
      [[unroll]] for (int q = 0; q < kQuads; ++q) {
        mat4 four;
        [[unroll]] for (int j = 0; j < 4; ++j) four[j] =
            key_tile[q * kKeyPitch + 16 * j + tx];
        four = transpose(four);
        [[unroll]] for (int r = 0; r < 4; ++r) {
          const vec4 own = query_tile[q * kQueryPitch + 4 * ty + r];
          [[unroll]] for (int j = 0; j < 4; ++j) scores[r] += own[j] * four[j];
        }
      }
      barrier();
    }

    vec4 now = largest;
    [[unroll]] for (int r = 0; r < 4; ++r) {
      const int query = min(first_query + 4 * ty + r, last_query);
      const int key = first_key + 4 * tx;
      scores[r] = Seen(query, key, Scores(batch, query, key, scores[r]));
      now[r] = max(now[r], LargestOf(scores[r]));
    }
    now = AlongRow(true, now);
    const vec4 shift = Shift(now), decay = exp(largest - shift);
    largest = now;
    [[unroll]] for (int r = 0; r < 4; ++r) {
      const vec4 own = exp(scores[r] - shift[r]);
      weights[(4 * ty + r) * kWeightPitch + tx] = own;
      total[r] = total[r] * decay[r] + dot(own, vec4(1));
      [[unroll]] for (int p = 0; p < kPanels; ++p) sums[p][r] *= decay[r];
    }

    const int count = min(kTileKeys, keys - first_key);
    for (int start = 0; start < count; start += kSlice) {
      [[unroll]] for (int p = 0; p < kPanels; ++p) {
        [[unroll]] for (int i = 0; i < fetched.length(); ++i) {
          key_tile[i * kThreads + Thread()] = Decode(kForm3, fetched[i]);
        }
        barrier();
        if (p + 1 < kPanels) {
          FetchValues(first_key + start, keys, first_column + 64 * (p + 1));
        } else if (start + kSlice < count) {
          FetchValues(first_key + start + kSlice, keys, first_column);
        } else {
          FetchKeys(first_key + kTileKeys, keys, 0);
        }
        [[unroll]] for (int q = 0; q < kQuads; ++q) {
          mat4 four;
          [[unroll]] for (int j = 0; j < 4; ++j) four[j] =
              key_tile[(4 * q + j) * 16 + tx];
          [[unroll]] for (int r = 0; r < 4; ++r) {
            const vec4 own =
                weights[(4 * ty + r) * kWeightPitch + start / 4 + q];
            [[unroll]] for (int j = 0; j < 4; ++j) sums[p][r] +=
                own[j] * four[j];
          }
        }
        barrier();
      }
    }
  }
  total = AlongRow(false, total);
  [[unroll]] for (int i = 0; i < 4 * kPanels; ++i) {
    WriteMean(batch, first_query + 4 * ty + i % 4,
              first_column + 64 * (i / 4) + 4 * tx, sums[i / 4][i % 4],
              total[i % 4]);
  }
}
