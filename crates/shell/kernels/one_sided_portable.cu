// The terms that move only one side, without a matrix unit. A thread takes every 32nd line of the band. Its sums stay in
// registers while it gathers the inputs, and V comes from shared memory, the same for every lane.
#include "spectator.h"
#include "instructions.h"

using Sum = Number;

__device__ __forceinline__ u32 place_of_line(u32, u32 line) { return line; }

#include "one_sided_lists.h"

// Inputs that are on their way together.
constexpr int AT_ONCE = 4;

struct alignas(16) HeldElements { Scalar of[HELD][HELD]; };

// target[outputs] += V source[inputs] across the band, for 8 × GROUPS outputs.
template <int GROUPS>
__device__ __forceinline__ void multiply(const Open* inputs, u32 count, const Open* outputs, const HeldElements& elements, u32 pitch,
                                         const Sum* source, Sum* target) {
#pragma unroll 1
  for (u32 line = lane32(); line < pitch; line += 32) {
    // Keeps the compiler from holding the lists in registers across lines, which would spill.
    asm volatile("" ::: "memory");
    Sum sums[8 * GROUPS] = {};
#pragma unroll 1
    for (u32 first = 0; first < count; first += AT_ONCE) {
      Sum values[AT_ONCE];
#pragma unroll
      for (int i = 0; i < AT_ONCE; i++) values[i] = load_if(inputs[first + i].row != BLOCKED, source + u64(inputs[first + i].row) * pitch + line);
#pragma unroll
      for (int i = 0; i < AT_ONCE; i++)
#pragma unroll
        for (int out = 0; out < 8 * GROUPS; out++) sums[out] = sums[out] + elements.of[first + i][out] * values[i];
    }
#pragma unroll
    for (int out = 0; out < 8 * GROUPS; out++)
      if (outputs[out].row != BLOCKED) add_global(target + u64(outputs[out].row) * pitch + line, sums[out]);
  }
}

template <int GROUPS = REGISTER_GROUPS, class... Arguments>
__device__ __forceinline__ void multiply_with(int groups, const Arguments&... arguments) {
  if (groups == GROUPS) multiply<GROUPS>(arguments...);
  else if constexpr (GROUPS > 1) multiply_with<GROUPS - 1>(groups, arguments...);
}

__global__ void __launch_bounds__(32 * WARPS)
    one_sided(const Band* bands, const PanelCell* cells, const PanelLink* links, const u32* jumps, const void* blocks, const void* source,
              void* target) {
  __shared__ HeldElements of_warps[WARPS];
  HeldElements& elements = of_warps[threadIdx.x / 32];
  const Band band = bands[blockIdx.y];
  with_open_pairs(band, cells, links, jumps, [&](const PanelCell& cell, const Open* open, u32 count) {
    const Scalar* block = static_cast<const Scalar*>(blocks) + cell.block;
    for (u32 out = 0; out < count; out += HELD)
      for (u32 in = 0; in < count; in += HELD) {
        const u32 inputs = (min(count - in, HELD) + AT_ONCE - 1) / AT_ONCE * AT_ONCE, groups = (min(count - out, HELD) + 7) / 8;
        sync32();
        for (u32 i = lane32() / 8; i < inputs; i += 4)
          for (u32 k = lane32() % 8; k < 8 * groups; k += 8) elements.of[i][k] = element(block, cell.width, open[in + i].pair, open[out + k].pair);
        sync32();
        multiply_with(groups, open + in, inputs, open + out, elements, band.pitch, static_cast<const Sum*>(source) + band.panel,
                      static_cast<Sum*>(target) + band.panel);
      }
  });
}
