// The values of C = A B, for blocks of M × K and K × N, on a known pattern.
//
// A group of 32 lanes sums a window of one row of C in shared memory. It takes the blocks of A in order, so the
// result repeats bit for bit. For each, a lane takes one column of one block in the matching row of B.
#include "scalar.h"
#include "search.h"

// Up to `capacity` blocks of a row, from its block `first` on.
struct Window { u32 row, first; };

// A small block of A is kept in registers.
constexpr bool KEPT = M * K * sizeof(T) <= 128;
constexpr int UNROLLED_ROWS = KEPT ? M : 2;

__global__ void __launch_bounds__(128, KEPT ? 5 : 2)
    multiply_rows(const Window* __restrict__ windows, u64 count, u32 capacity, const u64* __restrict__ a_offsets,
                  const u32* __restrict__ a_columns, const T* __restrict__ a_values, const u64* __restrict__ b_offsets,
                  const u32* __restrict__ b_columns, const T* __restrict__ b_values, const u64* __restrict__ c_offsets,
                  const u32* __restrict__ c_columns, T* __restrict__ c_values) {
  if (thread_index() / 32 >= count) return;
  const Window window = windows[thread_index() / 32];
  const u32 lane = threadIdx.x % 32, group = threadIdx.x / 32;
  const u64 row = window.row, start = c_offsets[row] + window.first;
  const u32 row_size = c_offsets[row + 1] - c_offsets[row], size = min(capacity, row_size - window.first);
  T* sums = dynamic_shared<T>() + group * capacity * (M * N);
  u32* wanted = reinterpret_cast<u32*>(dynamic_shared<T>() + blockDim.x / 32 * capacity * (M * N)) + group * capacity;
#pragma unroll 4
  for (u32 i = lane; i < size; i += 32) wanted[i] = c_columns[start + i];
  for (u32 i = lane; i < size * (M * N); i += 32) sums[i] = T{};
  sync32();

  for (u64 first = a_offsets[row], end = a_offsets[row + 1]; first < end; first += 32) {
    u64 own_begin = 0, own_end = 0;
    if (first + lane < end) {
      const u64 inner = a_columns[first + lane];
      own_begin = b_offsets[inner], own_end = b_offsets[inner + 1];
      if (size < row_size) {
        own_begin = first_from(b_columns, own_begin, own_end, wanted[0]);
        own_end = first_from(b_columns, own_begin, own_end, wanted[size - 1] + 1);
      }
    }
    for (u32 waiting = ballot32(own_begin < own_end); waiting; waiting &= waiting - 1) {
      const int owner = __ffs(waiting) - 1;
      const u64 begin = shuffle32(own_begin, owner);
      const u32 length = shuffle32(u32(own_end - own_begin), owner);
      const T* a = a_values + (first + owner) * (M * K);
      T kept[KEPT ? M * K : 1];
#pragma unroll
      for (int i = 0; KEPT && i < M * K; i++) kept[i] = a[i];

      for (u32 done = 0; done < length; done += 32) {
        const u32 items = min(length - done, 32u) * N;
        const u32 column = done + lane < length ? b_columns[begin + done + lane] : 0;
        const T* b = b_values + (begin + done) * (K * N);
        u32 own_slot = 0;
        // The loads of PASSES passes are in flight together, and the search runs while they are.
        for (u32 passed = 0; passed < items; passed += 32 * PASSES) {
          T right[PASSES][K];
#pragma unroll
          for (u32 p = 0, item = passed + lane; p < PASSES; p++, item += 32)
#pragma unroll
            for (int k = 0; k < K; k++) right[p][k] = item < items ? b[(item / N * K + k) * N + item % N] : T{};
          for (u32 left = size; passed == 0 && left > 1; left -= left / 2)
            if (wanted[own_slot + left / 2] <= column) own_slot += left / 2;
#pragma unroll
          for (u32 p = 0, item = passed + lane; p < PASSES; p++, item += 32) {
            T* to = sums + shuffle32(own_slot, item / N) * (M * N) + item % N;
            if (item >= items) continue;
#pragma unroll UNROLLED_ROWS
            for (int r = 0; r < M; r++) {
              T sum = to[r * N];
#pragma unroll
              for (int k = 0; k < K; k++) sum += (KEPT ? kept[r * K + k] : a[r * K + k]) * right[p][k];
              to[r * N] = sum;
            }
          }
        }
      }
      sync32();
    }
  }
#pragma unroll 4
  for (u32 i = lane; i < size * (M * N); i += 32) c_values[start * (M * N) + i] = sums[i];
}
