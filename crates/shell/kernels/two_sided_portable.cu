// The terms that move a row and a column at once, without a matrix unit.
//
// A thread takes one column spectator. Its sums stay in registers while it gathers the inputs, and V comes from shared
// memory, the same for every lane.
//
// From the host: BLOCKS on a multiprocessor, or one less in f64; NARROW, whether a column jump fits 16 bits.
#include "spectator.h"
#include "instructions.h"
#include "two_sided_lists.h"

// Twice the index of the determinant reached plus 2, plus 1 for a minus sign; or 0 where it is blocked.
using Jump = Either<NARROW, unsigned short, u32>::Type;

// Inputs that are on their way together.
constexpr int AT_ONCE = 4;

struct Stage : Lists {
  alignas(16) Scalar block[INPUTS][OUTPUTS];
};

template <int GROUPS>
__device__ __forceinline__ void sweep(const Stage& stage, const char* tiles, const Number* x, Number* y) {
  const Part& part = stage.part;
#pragma unroll 1
  for (u32 index = threadIdx.x / 32; index < stage.item.tiles; index += THREADS / 32) {
    // Keeps the compiler from holding the stage in registers across tiles, which would spill.
    asm volatile("" ::: "memory");
    const char* tile = tiles + stage.item.first_tile + u64(index) * stage.item.tile_bytes + lane32() * sizeof(Jump);
    const auto jump_of = [&](int two, int k) -> u32 { return __ldg(reinterpret_cast<const Jump*>(stepped<1>(tile, stage.slots[two].of[k]))); };
    const auto signed_for = [&](Number value, u32 jump, int two, int k) { return with_second_sign(with_sign(value, jump), stage.flips_at(two).of[k]); };

    Number sums[8 * GROUPS] = {};
#pragma unroll 1
    for (int first = 0; first < 8 * part.input_groups; first += AT_ONCE) {
      const int two = part.first_input + first / 2;
      u32 jumps[AT_ONCE];
      Number inputs[AT_ONCE];
#pragma unroll
      for (int i = 0; i < AT_ONCE; i++) jumps[i] = jump_of(two + i / 2, i % 2);
#pragma unroll
      for (int i = 0; i < AT_ONCE; i++) inputs[i] = load_if(jumps[i] != 0, x + stage.rows[two + i / 2].of[i % 2] + jumps[i] / 2);
#pragma unroll
      for (int i = 0; i < AT_ONCE; i++) {
        const Number input = signed_for(inputs[i], jumps[i], two + i / 2, i % 2);
#pragma unroll
        for (int out = 0; out < 8 * GROUPS; out++) sums[out] = sums[out] + stage.block[first + i][out] * input;
      }
    }
#pragma unroll
    for (int group = 0; group < GROUPS; group++) {
      const int two = part.first_output + 4 * group;
      u32 jumps[8];
#pragma unroll
      for (int i = 0; i < 8; i++) jumps[i] = jump_of(two + i / 2, i % 2);
#pragma unroll
      for (int i = 0; i < 8; i++)
        if (jumps[i] != 0) add_global(y + stage.rows[two + i / 2].of[i % 2] + jumps[i] / 2, signed_for(sums[8 * group + i], jumps[i], two + i / 2, i % 2));
    }
  }
}

template <int GROUPS = OUTPUTS / 8>
__device__ __forceinline__ void sweep_with(int groups, const Stage& stage, const char* tiles, const Number* x, Number* y) {
  if (groups == GROUPS) sweep<GROUPS>(stage, tiles, x, y);
  else if constexpr (GROUPS > 1) sweep_with<GROUPS - 1>(groups, stage, tiles, x, y);
}

__global__ void __launch_bounds__(THREADS, SINGLE ? BLOCKS : BLOCKS - 1)
    two_sided(const RowClass* classes, u32 class_count, u64 first_block, const WorkItem* items, const TwoSidedLink* links,
              const u32* row_jumps, u32 window, u32 is_mixed, const u32* tiles, const void* blocks, float, const void* x, void* y) {
  __shared__ Stage stage;
  for_each_part(stage, classes, class_count, first_block + blockIdx.x, items, links, row_jumps, window, is_mixed, [&](const Part& part) {
    const Scalar* block = static_cast<const Scalar*>(blocks) + stage.item.block;
    for (int in = threadIdx.x / 8; in < 8 * part.input_groups; in += THREADS / 8)
      for (int out = threadIdx.x % 8; out < 8 * part.output_groups; out += 8)
        stage.block[in][out] = element(block, stage.item.width, stage.pairs[2 * part.first_input + in], stage.pairs[2 * part.first_output + out]);
    __syncthreads();
    sweep_with(part.output_groups, stage, reinterpret_cast<const char*>(tiles), static_cast<const Number*>(x), static_cast<Number*>(y));
  });
}
