// What a linear solver does with vectors that lie `stride` numbers apart.
#include "scalar.h"

// partial[band · count + j] = this band's share of ⟨first + j | right⟩, for j below count ≤ LEFTS.
template <int LEFTS>
__global__ void __launch_bounds__(THREADS, LEFTS > 2 ? 2 : 4)
    inner_products(const T* vectors, u64 stride, u64 length, u32 first, u32 count, u32 right, Wide* partial) {
  __shared__ Wide shares[LEFTS][THREADS / 32];
  Wide sums[LEFTS] = {};
#pragma unroll 4
  for (u64 i = thread_index(); i < length; i += gridDim.x * u64(THREADS)) {
    const Wide value = convert<Wide>(vectors[right * stride + i]);
#pragma unroll
    for (u32 j = 0; j < LEFTS; j++)
      if (LEFTS == 1 || j < count) sums[j] += conjugate(convert<Wide>(vectors[(first + j) * stride + i])) * value;
  }
#pragma unroll
  for (int j = 0; j < LEFTS; j++) {
    for (int mask = 16; mask; mask /= 2) sums[j] += shuffle_xor32(sums[j], mask);
    if (lane32() == 0) shares[j][threadIdx.x / 32] = sums[j];
  }
  __syncthreads();
  if (threadIdx.x >= count) return;
  Wide sum = {};
  for (int group = 0; group < THREADS / 32; group++) sum += shares[threadIdx.x][group];
  partial[blockIdx.x * count + threadIdx.x] = sum;
}

struct Weights { Wide of[TERMS]; };
struct Sources { u32 of[TERMS]; };

// target = Σ weight · source over `count` terms. The target may be a source.
__global__ void __launch_bounds__(THREADS)
    combine(T* vectors, u64 stride, u64 length, Weights weights, Sources sources, u32 count, u32 target) {
  const u64 i = thread_index();
  if (i >= length) return;
  T values[TERMS] = {};
#pragma unroll
  for (u32 j = 0; j < TERMS; j++)
    if (j < count) values[j] = vectors[sources.of[j] * stride + i];
  Wide sum = {};
#pragma unroll
  for (u32 j = 0; j < TERMS; j++)
    if (j < count) sum += weights.of[j] * convert<Wide>(values[j]);
  vectors[target * stride + i] = convert<T>(sum);
}
