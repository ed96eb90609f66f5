// Operations on the values of M × N blocks, whose places the host has worked out.
#include "scalar.h"

constexpr u64 ABSENT = ~u64(0);

__global__ void scale(T* values, u64 count, T factor) {
  if (thread_index() < count) values[thread_index()] = factor * values[thread_index()];
}

// Block k of the result is α A[sources[2k]] + β B[sources[2k + 1]]. With one pattern there are no sources.
__global__ void add(const T* a, const T* b, const u64* sources, bool same_pattern, T alpha, T beta, T* sum, u64 count) {
  const u64 i = thread_index(), block = i / (M * N), within = i % (M * N);
  if (i >= count) return;
  const u64 left = same_pattern ? block : sources[2 * block], right = same_pattern ? block : sources[2 * block + 1];
  T value = {};
  if (left != ABSENT) value += alpha * a[left * (M * N) + within];
  if (right != ABSENT) value += beta * b[right * (M * N) + within];
  sum[i] = value;
}

// Block k of the result, N × M, is the transpose of A[sources[k]].
__global__ void transpose(const T* a, const u64* sources, bool is_adjoint, T* transposed, u64 count) {
  const u64 i = thread_index(), within = i % (M * N);
  if (i >= count) return;
  const T value = a[sources[i / (M * N)] * (M * N) + within % M * N + within / M];
  transposed[i] = is_adjoint ? conjugate(value) : value;
}
