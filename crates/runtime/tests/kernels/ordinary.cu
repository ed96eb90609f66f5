// CUDA as people write it. Each kernel runs as one block of 64 threads, and records the line of a check that fails.
#include <cuda_runtime.h>
#include <device_launch_parameters.h>
#include <cuComplex.h>
#include <math_constants.h>
#include <thrust/complex.h>
#include <deuteron/philox.h>

#include <algorithm>
#include <cassert>
#include <cfloat>
#include <climits>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstdio>
#include <limits>
#include <type_traits>
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

// The first counts the checks, and the second is the last line that failed.
#define EXPECT(...) (atomicAdd(outcome, 1), (__VA_ARGS__) ? 0 : atomicMax(outcome + 1, __LINE__))

__global__ void standard_headers(int* outcome) {
  const std::int64_t two = 2 + threadIdx.y;
  const size_t count = 3;
  static_assert(sizeof(uint8_t) == 1 && sizeof(std::uintptr_t) == 8 && std::is_same<std::uint32_t, unsigned>::value, "");
  EXPECT(std::sqrt(two * 8) == 4 && sqrt(9) == 3 && fabs(std::pow(two, 3) - 8) < 1e-14 && fmax(1.5f, 2.0) == 2);
  EXPECT(std::abs(-1.5) == 1.5 && abs(-2) == 2 && std::fabs(-1.0f) == 1 && std::isnan(CUDART_NAN) && std::floor(-0.5f) == -1);
  EXPECT(1 + DBL_EPSILON > 1 && FLT_MAX > 3.4e38 && INT_MAX == 2147483647 && UINT64_MAX == ~0ull && INT8_MIN == -128);
  EXPECT(std::numeric_limits<double>::max() == DBL_MAX && std::numeric_limits<int>::min() == INT_MIN);
  EXPECT(std::min(1, 2) == 1 && std::max(1.0, 2.0) == 2 && min(count, size_t(2)) == 2 && CUDART_PI == M_PI);
  if (count == 4 + threadIdx.x) printf("never %d\n", 1);
  assert(count == 3);
}

template <class T>
__device__ T block_sum(T value) {
  extern __shared__ __align__(8) unsigned char bytes[];
  T* partial = reinterpret_cast<T*>(bytes);
  partial[threadIdx.x] = value;
  __syncthreads();
  for (unsigned step = blockDim.x / 2; step > 0; step >>= 1) {
    if (threadIdx.x < step) partial[threadIdx.x] += partial[threadIdx.x + step];
    __syncthreads();
  }
  const T sum = partial[0];
  __syncthreads();
  return sum;
}

extern __shared__ int at_file_scope[];

extern "C" __global__ void shared_memory(int* outcome) {
  extern __shared__ volatile float reversed[];
  __shared__ extern float rows[][8];
  __shared__ unsigned ring, counter;
  EXPECT(block_sum<double>(threadIdx.x) == 2016 && block_sum(1) == 64);
  reversed[63 - threadIdx.x] = threadIdx.x;
  if (threadIdx.x == 0) ring = counter = 0;
  __syncthreads();
  EXPECT(reversed[threadIdx.x] == 63 - threadIdx.x && rows[7][5] == 2 && at_file_scope[62] == __float_as_int(1.0f));
  atomicInc(&ring, 9);
  atomicDec(&counter, 99);
  EXPECT(__syncthreads_count(threadIdx.x % 4 == 0) == 16);
  EXPECT(ring == 4 && counter == 36);
  EXPECT(__syncthreads_or(threadIdx.x == 63));
  EXPECT(!__syncthreads_and(threadIdx.x > 0));
}

__global__ void warps(int* outcome) {
  const unsigned all = 0xffffffff;
  const int thread = threadIdx.x, lane = thread % warpSize, first = thread - lane;
  double sum = thread;
  for (int offset = warpSize / 2; offset > 0; offset /= 2) sum += __shfl_down_sync(all, sum, offset);
  EXPECT(__shfl_sync(all, sum, 0) == 496 + 32 * first);
  EXPECT(__shfl_up_sync(all, thread, 3, 8) == (lane % 8 < 3 ? thread : thread - 3));
  EXPECT(__shfl_down_sync(all, thread, 3, 16) == (lane % 16 > 12 ? thread : thread + 3));
  EXPECT(__shfl_xor_sync(all, 0.5f * thread, 5) == 0.5f * (thread ^ 5));
  EXPECT(__shfl_sync(all, 1ll << thread % 60, 9, 4) == 1ll << (thread / 4 * 4 + 1) % 60);
  EXPECT(__ballot_sync(all, thread % 3 == 0) == (first ? 0x92492492u : 0x49249249u));
  EXPECT(!__any_sync(all, thread == 40) == !first);
  EXPECT(!__all_sync(all, thread < 40) == !!first);
  EXPECT(__match_any_sync(all, thread / 8) == 0xffu << lane / 8 * 8);

  // Parts of a warp on ways of their own.
  const unsigned odd = __ballot_sync(all, lane % 2);
  if (lane % 2) EXPECT(__shfl_sync(odd, thread, 7) == first + 7);
  else EXPECT(__popc(__ballot_sync(~odd, lane < 10)) == 5);
  __shared__ int passed[64];
  passed[thread] = thread;
  __syncwarp();
  EXPECT(passed[thread ^ 1] == (thread ^ 1));
}

__global__ void intrinsics(int* outcome) {
  const dim3 shape(4, 2), own = blockDim;
  const dim3 place = threadIdx;
  const float4 vector = make_float4(1, 2, 3, 4);
  const float one = 1 + place.y;
  EXPECT(shape.z == 1 && own.x == 64 && vector.w == 4 && make_int2(1, 2).y == 2);
  EXPECT(fabsf(__expf(one) - 2.718282f) < 1e-5f && fabsf(__logf(2 * one) - 0.693147f) < 1e-5f && fabsf(__sinf(one) - 0.841471f) < 1e-5f);
  EXPECT(fabsf(__fdividef(one, 4) - 0.25f) < 1e-6f && fabsf(__powf(2 * one, 3) - 8) < 1e-4f && __saturatef(3 * one) == 1 && fabsf(rsqrtf(4 * one) - 0.5f) < 1e-6f);
  EXPECT(__float2int_rn(2.5f * one) == 2 && __float2int_ru(2.1f * one) == 3 && __float2int_rd(-2.1f * one) == -3 && __double2ll_rz(-2.9 * one) == -2);
#ifndef DEUTERON_HIP
  const float undefined = (one - 1) / (one - 1);
  EXPECT(__float2int_rn(undefined) == 0 && __double2int_rd(undefined) == INT_MIN && __float2ull_rz(undefined) == 1ull << 63);
#endif
  EXPECT(__float2int_rz(1e20f * one) == INT_MAX && __float2uint_rn(-one) == 0 && __int2float_rz(16777219 + place.y) == 16777218);
  EXPECT(__double2float_ru(0.1 * one) > 0.1 && __double2float_rd(0.1 * one) < 0.1 && __fmaf_rn(one, 2, 3) == 5);
  EXPECT(__brev(1 + place.y) == 0x80000000u && __mul24(-3, 5 + place.y) == -15 && __byte_perm(0x03020100, 0x07060504 + place.y, 0x7531) == 0x07050301);
  EXPECT(__funnelshift_l(0x80000000u, 1 + place.y, 1) == 3 && __sad(3, 5 + place.y, 1) == 3 && __mulhi(-1, 1 + place.y) == -1);
}

__global__ void complex_numbers(int* outcome) {
  const double one = 1 + threadIdx.y;
  const cuDoubleComplex z = make_cuDoubleComplex(3 * one, 4), w = cuCdiv(cuCmul(z, z), cuConj(z));
  EXPECT(cuCabs(z) == 5 && fabs(cuCreal(w) + 4.68) < 1e-14 && fabs(cuCimag(w) - 1.76) < 1e-14);
  EXPECT(cuCrealf(cuCaddf(make_cuFloatComplex(1, 2), make_cuComplex(3, 4))) == 4);
  const thrust::complex<double> i(0, one);
  EXPECT(abs(exp(i * M_PI) + 1.0) < 1e-15 && i * i == -1.0 && abs(sqrt(2.0 * i) - (1.0 + i)) < 1e-15);
  std::complex<float> sum(1, 2);
  sum *= std::conj(sum);
  EXPECT(sum.real() == 5 && sum.imag() == 0 && std::norm(sum) == 25);
}

// The known answers of Salmon et al.
__global__ void random_numbers(int* outcome) {
  deuteron::Philox zeros(0, threadIdx.y);
  EXPECT(zeros.next() == 0x6627e8d5 && zeros.next() == 0xe169c58d && zeros.next() == 0xbc57ac4c && zeros.next() == 0x9b00dbd8);
  deuteron::Philox digits(0x299f31d0a4093822, 0x0370734413198a2e + threadIdx.y, 0x85a308d3243f6a88);
  EXPECT(digits.next() == 0xd16cfe09 && digits.next() == 0x94fdcceb && digits.next() == 0x5001e420 && digits.next() == 0x24126ea1);
  deuteron::Philox own(7, threadIdx.x);
  double mean = 0, variance = 0;
  for (int draw = 0; draw < 4000; draw++) mean += own.uniform() / 4000, variance += pow(own.normal(), 2) / 4000;
  EXPECT(fabs(mean - 0.5) < 0.025 && fabs(variance - 1) < 0.12);
}

// For each triple, five operations, each rounded down, up and towards zero.
#define EACH_WAY(name, ...) *out++ = name##_rd(__VA_ARGS__), *out++ = name##_ru(__VA_ARGS__), *out++ = name##_rz(__VA_ARGS__)
__global__ void round_floats(const float3* triples, float* out) {
  const float3 own = triples[blockIdx.x];
  out += 15 * blockIdx.x;
  EACH_WAY(__fadd, own.x, own.y), EACH_WAY(__fmul, own.x, own.y), EACH_WAY(__fdiv, own.x, own.y);
  EACH_WAY(__fsqrt, fabsf(own.x)), EACH_WAY(__fmaf, own.x, own.y, own.z);
}
__global__ void round_doubles(const double3* triples, double* out) {
  const double3 own = triples[blockIdx.x];
  out += 15 * blockIdx.x;
  EACH_WAY(__dadd, own.x, own.y), EACH_WAY(__dmul, own.x, own.y), EACH_WAY(__ddiv, own.x, own.y);
  EACH_WAY(__dsqrt, fabs(own.x)), EACH_WAY(__fma, own.x, own.y, own.z);
}
