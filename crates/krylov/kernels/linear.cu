// What a linear solver does with its vectors and scalars. src/linear/space.rs describes each operation.
#include "scalar.h"

// Scalars are complex for every T.
using Number = Complex<double>;
__device__ __forceinline__ Number as_number(double x) { return {x, 0}; }
__device__ __forceinline__ Number as_number(Number z) { return z; }
__device__ __forceinline__ double narrowed(Number z, double) { return z.re; }
__device__ __forceinline__ Number narrowed(Number z, Number) { return z; }

struct Quotient { u32 above, below; u16 is_conjugated, is_root; };
struct Weight { double factor; Quotient quotients[2]; };

__device__ __forceinline__ Wide value_of(Weight weight, const Number* scalars) {
  Number value = {weight.factor, 0};
#pragma unroll
  for (int i = 0; i < 2; i++) {
    const Quotient quotient = weight.quotients[i];
    // Scalar 0 is 1.
    if (quotient.above == 0 && quotient.below == 0) continue;
    Number part = scalars[quotient.above] * reciprocal(scalars[quotient.below]);
    if (quotient.is_root) part = {sqrt(part.re), 0};
    value = value * (quotient.is_conjugated ? conjugate(part) : part);
  }
  return isfinite(magnitude(value)) ? narrowed(value, Wide{}) : Wide{};
}

__device__ __forceinline__ Wide sum_of_lanes(Wide value) {
  for (int mask = 16; mask; mask /= 2) value += shuffle_xor32(value, mask);
  return value;
}

// results[j] = ⟨left j | right⟩ for `count` vectors that lie `stride` apart. A thread block takes one band of a
// group of up to LEFTS of them. The last of a group to arrive adds the shares in the order of the bands.
template <int LEFTS>
__global__ void __launch_bounds__(THREADS, LEFTS > 2 ? 2 : 4)
    inner_products(const T* lefts, u64 stride, u32 count, const T* right, u64 length, u32 bands, Number* shares,
                   u32* arrivals, Number* results) {
  __shared__ Wide of_warps[LEFTS][GROUP];
  __shared__ bool is_last;
  const u32 group = blockIdx.x / bands, band = blockIdx.x % bands, first = group * LEFTS;
  const u32 own = min(count - first, u32(LEFTS)), warp = threadIdx.x / 32;
  Wide sums[LEFTS] = {};
#pragma unroll 4
  for (u64 i = band * u64(THREADS) + threadIdx.x; i < length; i += bands * u64(THREADS)) {
    const Wide value = convert<Wide>(right[i]);
#pragma unroll
    for (u32 j = 0; j < LEFTS; j++)
      if (LEFTS == 1 || j < own) sums[j] += conjugate(convert<Wide>(lefts[(first + j) * stride + i])) * value;
  }
#pragma unroll
  for (int j = 0; j < LEFTS; j++) {
    const Wide sum = sum_of_lanes(sums[j]);
    if (lane32() == 0) of_warps[j][warp] = sum;
  }
  __syncthreads();
  if (threadIdx.x < own) {
    Wide sum = {};
    for (int i = 0; i < GROUP; i++) sum += of_warps[threadIdx.x][i];
    (bands == 1 ? results : shares)[u64(first + threadIdx.x) * bands + band] = as_number(sum);
    if (bands > 1) __threadfence();
  }
  if (bands == 1) return;
  __syncthreads();
  // The count wraps to 0, ready for the next launch.
  if (threadIdx.x == 0) is_last = atomicInc(arrivals + group, bands - 1) == bands - 1;
  __syncthreads();
  if (!is_last || warp >= own) return;
  __threadfence();
  const volatile Number* all = shares + u64(first + warp) * bands;
  Wide sum = {};
  for (u32 i = lane32(); i < bands; i += 32) sum += narrowed(Number{all[i].re, all[i].im}, Wide{});
  sum = sum_of_lanes(sum);
  if (lane32() == 0) results[first + warp] = as_number(sum);
}

// Calls work(k, i) for the k-th of the EACH numbers of a thread. Its loads of them all are in flight together.
template <class Work>
__device__ __forceinline__ void for_own(u64 length, Work work) {
#pragma unroll
  for (u32 k = 0; k < EACH; k++) {
    const u64 i = (u64(blockIdx.x) * EACH + k) * THREADS + threadIdx.x;
    if (i < length) work(k, i);
  }
}

struct Weights { Weight of[TERMS]; };
struct Starts { u64 of[TERMS]; };

__global__ void __launch_bounds__(THREADS)
    combine(T* vectors, u64 length, u64 target, Weights formulas, Starts sources, const Number* scalars) {
  __shared__ Wide weights[TERMS];
#pragma unroll
  for (u32 j = 0; j < TERMS; j++)
    if (threadIdx.x == 32 * j) weights[j] = value_of(formulas.of[j], scalars);
  __syncthreads();
  T values[EACH][TERMS] = {};
  for_own(length, [&](u32 k, u64 i) {
#pragma unroll
    for (u32 j = 0; j < TERMS; j++)
      if (magnitude(weights[j]) != 0) values[k][j] = vectors[sources.of[j] + i];
  });
  for_own(length, [&](u32 k, u64 i) {
    Wide sum = {};
#pragma unroll
    for (u32 j = 0; j < TERMS; j++) sum += weights[j] * convert<Wide>(values[k][j]);
    vectors[target + i] = convert<T>(sum);
  });
}

__global__ void __launch_bounds__(THREADS)
    subtract(T* target, u64 length, const T* basis, u64 stride, u64 count, const Number* weights) {
  const u64 i = thread_index();
  if (i >= length) return;
  Wide sum = convert<Wide>(target[i]);
#pragma unroll 8
  for (u64 j = 0; j < count; j++) sum = sum - narrowed(weights[j], Wide{}) * convert<Wide>(basis[j * stride + i]);
  target[i] = convert<T>(sum);
}

__global__ void __launch_bounds__(THREADS)
    advance(T* __restrict__ x, T* __restrict__ r, const T* __restrict__ direction, const T* __restrict__ image,
            u64 length, Weight formula, u64 residual, double small, const Number* scalars) {
  __shared__ Wide shared_weight;
  T values[EACH][4] = {};
  for_own(length, [&](u32 k, u64 i) {
    values[k][0] = x[i], values[k][1] = direction[i], values[k][2] = r[i], values[k][3] = image[i];
  });
  if (threadIdx.x == 0) shared_weight = sqrt(scalars[residual].re) > small ? value_of(formula, scalars) : Wide{};
  __syncthreads();
  const Wide weight = shared_weight;
  if (magnitude(weight) == 0) return;
  for_own(length, [&](u32 k, u64 i) {
    x[i] = convert<T>(convert<Wide>(values[k][0]) + weight * convert<Wide>(values[k][1]));
    r[i] = convert<T>(convert<Wide>(values[k][2]) - weight * convert<Wide>(values[k][3]));
  });
}
