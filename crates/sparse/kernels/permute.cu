// The two ends of a solve with incomplete factors of N × N blocks. The vectors may have another precision.
// SEVERAL are interleaved, as in apply.cu.
#include "scalar.h"

using GivenReal = Choose<GIVEN_SINGLE, float, double>::Type;
using Given = Choose<COMPLEX, Complex<GivenReal>, GivenReal>::Type;

// work = D⁻¹ P b
__global__ void enter(const Given* __restrict__ b, u64 order, const u32* __restrict__ rows, const T* __restrict__ inverses,
                      T* __restrict__ work, u32 count) {
  const u32 vectors = SEVERAL ? count : 1;
  const u64 i = thread_index() / vectors, vector = thread_index() % vectors;
  if (i / N * N >= order) return;
  const u64 first = u64(rows[i / N]) * N;
  T sum = {};
#pragma unroll
  for (u32 c = 0; c < N; c++)
    if (first + c < order) sum += inverses[i * N + c] * convert<T>(b[(first + c) * vectors + vector]);
  work[thread_index()] = sum;
}

// x = Pᵀ work
__global__ void leave(const T* __restrict__ work, u64 order, const u32* __restrict__ places, Given* __restrict__ x,
                      u32 count) {
  const u32 vectors = SEVERAL ? count : 1;
  const u64 i = thread_index() / vectors, vector = thread_index() % vectors;
  if (i < order) x[thread_index()] = convert<Given>(work[(u64(places[i / N]) * N + i % N) * vectors + vector]);
}
