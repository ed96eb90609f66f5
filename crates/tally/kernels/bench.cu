// The same updates by plain atomics and through a tally. They fall evenly on the first `spread` cells.
#include "tally/timed.h"

template <class Add>
__device__ __forceinline__ void for_each_update(u32 updates, u32 spread, Add add) {
  for (u32 n = blockIdx.x * blockDim.x + threadIdx.x; n < updates; n += gridDim.x * blockDim.x)
    add(__umulhi(deuteron::tally::fingerprint(n) >> 32, spread), 0.25 * (1 + n % 4));
}

__global__ void plain(double* cells, u32 updates, u32 spread) {
  for_each_update(updates, spread, [=](u32 cell, double score) { atomicAdd(cells + cell, score); });
}

__global__ void one_call(u32 updates, u32 spread) {
  for_each_update(updates, spread, [](u32 cell, double score) { timed.add_at(cell, score); });
}

template <class Scorer>
__global__ void held(u32 updates, u32 spread) {
  Scorer scorer;
  for_each_update(updates, spread, [&](u32 cell, double score) { scorer.add_at(cell, score); });
}
