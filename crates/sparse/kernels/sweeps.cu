// The vector operations of Chebyshev's sweeps, whose numbers T may have another precision than those given.
#include "scalar.h"

using GivenReal = Choose<GIVEN_SINGLE, float, double>::Type;
using Given = Choose<COMPLEX, Complex<GivenReal>, GivenReal>::Type;

__global__ void from_given(const Given* __restrict__ from, T* __restrict__ to, u64 count) {
  if (thread_index() < count) to[thread_index()] = convert<T>(from[thread_index()]);
}

__global__ void to_given(const T* __restrict__ from, Given* __restrict__ to, u64 count) {
  if (thread_index() < count) to[thread_index()] = convert<Given>(from[thread_index()]);
}

__global__ void accumulate(const T* __restrict__ from, T* __restrict__ to, u64 count) {
  if (thread_index() < count) to[thread_index()] += from[thread_index()];
}
