// The SIZE × SIZE diagonal blocks of a matrix of M × N blocks. Its twins are src/diagonal.rs and src/jacobi.rs.
#include "scalar.h"
#include "search.h"

__device__ T entry_at(const u64* offsets, const u32* columns, const T* values, u64 i, u64 j) {
  const u64 end = offsets[i / M + 1], block = first_from(columns, offsets[i / M], end, j / N);
  return block < end && columns[block] == j / N ? values[(block * M + i % M) * N + j % N] : T{};
}

// Unless the blocks are whole, only their diagonals are copied.
__global__ void copy_diagonal(const u64* offsets, const u32* columns, const T* values, u64 order, bool is_whole, T* blocks,
                              u64 count) {
  const u64 place = thread_index(), i = place / SIZE, j = i / SIZE * SIZE + place % SIZE;
  if (place >= count) return;
  blocks[place] = i < order && j < order && (is_whole || i == j) ? entry_at(offsets, columns, values, i, j) : T{};
}

__device__ void exchange(T& a, T& b) {
  const T kept = a;
  a = b, b = kept;
}

// One thread eliminates one block, in place. `singular` receives the least block that has no inverse.
__global__ void invert_diagonal(const u64* offsets, const u32* columns, const T* values, u64 order, T one,
                                double tolerance, T* inverses, u32* singular) {
  const u64 first = thread_index() * SIZE;
  if (first >= order) return;
  const int size = order - first < SIZE ? order - first : SIZE;
  T* a = inverses + first * SIZE;
  Real row_sizes[SIZE] = {}, column_sizes[SIZE] = {};
  u8 pivots[SIZE];
  for (int r = 0; r < size; r++)
    for (int c = 0; c < size; c++) {
      a[r * SIZE + c] = entry_at(offsets, columns, values, first + r, first + c);
      row_sizes[r] = max(row_sizes[r], magnitude(a[r * SIZE + c]));
      column_sizes[c] = max(column_sizes[c], magnitude(a[r * SIZE + c]));
    }
  for (int k = 0; k < size; k++) {
    int best = k;
    for (int r = k + 1; r < size; r++)
      if (magnitude(a[r * SIZE + k]) / row_sizes[r] > magnitude(a[best * SIZE + k]) / row_sizes[best]) best = r;
    if (!(magnitude(a[best * SIZE + k]) > tolerance * min(row_sizes[best], column_sizes[k]))) {
      atomicMin(singular, u32(thread_index()));
      return;
    }
    pivots[k] = best, row_sizes[best] = row_sizes[k];
    for (int c = 0; c < size; c++) exchange(a[k * SIZE + c], a[best * SIZE + c]);
    const T inverse = reciprocal(a[k * SIZE + k]);
    a[k * SIZE + k] = one;
    for (int c = 0; c < size; c++) a[k * SIZE + c] = inverse * a[k * SIZE + c];
    for (int r = 0; r < size; r++) {
      if (r == k) continue;
      const T factor = a[r * SIZE + k];
      a[r * SIZE + k] = T{};
      for (int c = 0; c < size; c++) a[r * SIZE + c] = a[r * SIZE + c] - factor * a[k * SIZE + c];
    }
  }
  for (int k = size - 1; k >= 0; k--)
    for (int r = 0; r < size; r++) exchange(a[r * SIZE + k], a[r * SIZE + pivots[k]]);
}
