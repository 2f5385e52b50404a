#version 450
#extension GL_GOOGLE_include_directive : require
// Attention with a running softmax, so that no scores reach memory. A workgroup
// has 32 queries and takes 64 keys at a time; a thread has four of each.
#include "scores.glsl"

// Of 64 columns of the values. Further ones go to other workgroups.
layout(constant_id = 21) const int kPanels = 1;

// The first also passes a value for each of a thread's queries along its row.
shared vec4 query_tile[4 * kTileQueries];
shared vec4 key_tile[4 * kTileKeys];
shared vec4 weights[kTileQueries * kTileKeys / 4];

vec4 AlongRow(bool takes_largest, vec4 x) {
  query_tile[Thread()] = x;
  barrier();
  x = query_tile[Thread() & ~15];
  [[unroll]] for (int i = 1; i < 16; ++i) {
    const vec4 other = query_tile[(Thread() & ~15) + i];
    x = takes_largest ? max(x, other) : x + other;
  }
  barrier();
  return x;
}

void main() {
  int batch = Group();
  const int first_column =
      64 * kPanels * TakeDigit(batch, CeilDiv(args.width, 64 * kPanels));
  const int first_query =
      kTileQueries * TakeDigit(batch, CeilDiv(args.queries, kTileQueries));
  const int tx = Thread() % 16, ty = Thread() / 16;
  const int last_query = args.queries - 1;
  const int keys = KeysSeenBy(min(first_query + kTileQueries - 1, last_query));

  vec4 largest = vec4(-INFINITY), total = vec4(0);
  mat4 sums[kPanels];
  [[unroll]] for (int p = 0; p < kPanels; ++p) sums[p] = mat4(0);
  for (int first_key = 0; first_key < keys; first_key += kTileKeys) {
    mat4 scores = mat4(0);
    for (int start = 0; start < args.depth; start += 16) {
      const int quad = Thread() % 4, line = Thread() / 4, k = start + 4 * quad;
      const int query =
          batch * args.queries + min(first_query + line, last_query);
      query_tile[quad * kTileQueries + line] =
          Run1(query * args.depth + k, args.depth - k);
      [[unroll]] for (int own = 0; own < kTileKeys; own += 32) {
        const int key =
            batch * args.keys + min(first_key + own + line, keys - 1);
        key_tile[quad * kTileKeys + line % 4 * 16 + (own + line) / 4] =
            Run2(key * args.depth + k, args.depth - k);
      }
      barrier();
      [[unroll]] for (int q = 0; q < 4; ++q) {
        mat4 four;
        [[unroll]] for (int j = 0; j < 4; ++j) four[j] =
            key_tile[q * kTileKeys + 16 * j + tx];
        [[unroll]] for (int r = 0; r < 4; ++r) {
          scores[r] += query_tile[q * kTileQueries + 4 * ty + r] * four;
        }
      }
      barrier();
    }

    vec4 now = largest;
    [[unroll]] for (int r = 0; r < 4; ++r) {
      const int query = min(first_query + 4 * ty + r, last_query);
      [[unroll]] for (int j = 0; j < 4; ++j) {
        scores[r][j] =
            Score(batch, query, first_key + 4 * tx + j, scores[r][j]);
        now[r] = max(now[r], scores[r][j]);
      }
    }
    now = AlongRow(true, now);
    const vec4 shift = Shift(now), decay = exp(largest - shift);
    largest = now;
    [[unroll]] for (int r = 0; r < 4; ++r) {
      const vec4 own = exp(scores[r] - shift[r]);
      weights[(4 * ty + r) * 16 + tx] = own;
      total[r] = total[r] * decay[r] + dot(own, vec4(1));
      [[unroll]] for (int p = 0; p < kPanels; ++p) sums[p][r] *= decay[r];
    }

    for (int start = 0; start < min(kTileKeys, keys - first_key); start += 16) {
      [[unroll]] for (int p = 0; p < kPanels; ++p) {
        const int column = first_column + 64 * p + 4 * tx;
        [[unroll]] for (int own = 0; own < 16; own += 8) {
          const int key = first_key + start + own + ty;
          key_tile[(own + ty) * 16 + tx] =
              Run3((batch * args.keys + key) * args.width + column,
                   key < keys ? args.width - column : 0);
        }
        barrier();
        [[unroll]] for (int q = 0; q < 4; ++q) {
          mat4 four;
          [[unroll]] for (int j = 0; j < 4; ++j) four[j] =
              key_tile[(4 * q + j) * 16 + tx];
          [[unroll]] for (int r = 0; r < 4; ++r) {
            sums[p][r] += four * weights[(4 * ty + r) * 16 + start / 4 + q];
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
