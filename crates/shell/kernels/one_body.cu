// One-body terms between two bases; the twins are in src/matvec/cpu/one_body.rs. From the host: THREADS, BLOCK.
#include "spectator.h"
#include "instructions.h"

// y += weights[term] · term · x. Each half of a tandem has its own weights.
__global__ void __launch_bounds__(THREADS) one_body(const Patch* patches, u32 patch_count, u64 first_block, const Entry* entries,
                                                    const void* source, void* target, const void* weights) {
  const Patch patch = containing(patches, patch_count, first_block + blockIdx.x);
  const Number* x = static_cast<const Number*>(source) + patch.offsets[0];
  Number* y = static_cast<Number*>(target) + patch.offsets[1];
  const Two<Scalar> weight = static_cast<const Two<Scalar>*>(weights)[patch.term];
  const u64 start = (first_block + blockIdx.x - patch.first) * BLOCK;
  const u32 first_row = start / patch.counts[1], first_column = start % patch.counts[1];
#pragma unroll 4
  for (u32 step = threadIdx.x; step < BLOCK; step += THREADS) {
    const u32 index = first_row + (first_column + step) / patch.counts[1];
    if (index >= patch.counts[0]) continue;
    const Entry row = entries[patch.entries[0] + index], column = entries[patch.entries[1] + (first_column + step) % patch.counts[1]];
    const Number value = with_sign(load(x + u64(row.index) * patch.pitches[0] + column.index), row.jump ^ column.jump);
    Number* reached = y + u64(row.jump / 2) * patch.pitches[1] + column.jump / 2;
    add_global(reached, scaled(value, weight.of[0], weight.of[1]));
  }
}
