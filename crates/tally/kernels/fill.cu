// Fills a tally from arrays. If it is small, each block gathers its entries in shared memory first.
#include "tally/filled.h"

using Columns = const double* __restrict__;

__global__ void __launch_bounds__(THREADS)
fill(Columns x0, Columns x1, Columns x2, Columns x3, Columns x4, Columns x5, Columns scores, bool has_scores, u64 count) {
  using Filled = filled_tally;
  constexpr u32 SHARED_WORDS = IS_SMALL ? Filled::CELLS + 2 : 1;
  __shared__ u64 own[SHARED_WORDS];
  if constexpr (IS_SMALL) {
    for (u32 word = threadIdx.x; word < SHARED_WORDS; word += THREADS) own[word] = 0;
    __syncthreads();
  }

  // Between the barriers `own` is reached only by `atomicAdd`. For 64 bits that is a plain load and a compare-and-swap,
  // repeated until the swap succeeds, so a load that another thread's swap overtakes changes no sum.
  const double* const columns[] = {x0, x1, x2, x3, x4, x5};
  for (u64 entry = blockIdx.x * u64(THREADS) + threadIdx.x; entry < count; entry += gridDim.x * u64(THREADS)) {
    double x[Filled::AXES];
#pragma unroll
    for (int axis = 0; axis < Filled::AXES; axis++) x[axis] = columns[axis][entry];
    const double score = has_scores ? scores[entry] : 1.0;
    const Filled::Cell cell = filled.cell(x);
    Filled::Amount amount;
    if (filled.admit(cell, score, amount)) filled.deposit_together(IS_SMALL ? own : filled.words(), cell, amount);
  }

  if constexpr (IS_SMALL) {
    __syncthreads();
    for (u32 cell = threadIdx.x; cell <= Filled::OUTSIDE; cell += THREADS) {
      Filled::Amount amount;
      memcpy(&amount, own + cell, sizeof amount);
      if (amount != 0 || cell == Filled::OUTSIDE) filled.deposit(filled.words(), cell, amount, own[SHARED_WORDS - 1]);
    }
  }
}
