// The terms that move only one side, on the matrix unit, with V in registers. Lane 4g + t takes lines g and g + 8 of
// each 16, and pairs 2t and 2t + 1 of each group of 8.
#include "spectator.h"
#include "instructions.h"
#include "matrix_unit.h"
#include "panel.h"

__device__ __forceinline__ u32 place_of_line(u32 row, u32 line) { return (line & ~15u) + source_place(row, line & 7) + (line >> 3 & 1); }

#include "one_sided_lists.h"

// target[outputs] += V source[inputs] across the band, for 8 × GROUPS pairs each.
template <int GROUPS>
__device__ void multiply(const Open* inputs, const Open* outputs, const Element* block, u32 width, u32 pitch, const Input* source, Sum* target) {
  const int t = lane32() & 3, g = lane32() >> 2;
  Element elements[GROUPS][GROUPS][2];
  u32 in_rows[GROUPS][2], out_rows[GROUPS][2];
#pragma unroll
  for (int from = 0; from < GROUPS; from++)
#pragma unroll
    for (int k = 0; k < 2; k++) {
      const Open input = inputs[8 * from + 2 * t + k], output = outputs[8 * from + 2 * t + k];
      in_rows[from][k] = input.row;
      out_rows[from][k] = output.row;
#pragma unroll
      for (int to = 0; to < GROUPS; to++) elements[to][from][k] = element(block, width, outputs[8 * to + g].pair, input.pair);
    }

  for (u32 line = 0; line < pitch; line += 16) {
    Input in[GROUPS][4];
#pragma unroll
    for (int from = 0; from < GROUPS; from++)
#pragma unroll
      for (int k = 0; k < 2; k++) {
        const u32 row = in_rows[from][k];
        const Two<Input> two = load_if(row != BLOCKED, reinterpret_cast<const Two<Input>*>(source + u64(row) * pitch + line + source_place(row, g)));
        in[from][2 * k] = two.of[0];
        in[from][2 * k + 1] = two.of[1];
      }
#pragma unroll
    for (int to = 0; to < GROUPS; to++) {
      Sum out[4] = {};
#pragma unroll
      for (int from = 0; from < GROUPS; from++) multiply_add(out, in[from], right_factor(elements[to][from][0], elements[to][from][1]));
#pragma unroll
      for (int i = 0; i < 4; i++) {
        const u32 row = out_rows[to][i % 2];
        if (row != BLOCKED) add_global(target + u64(row) * pitch + line + 8 * (i / 2) + g, out[i]);
      }
    }
  }
}

template <int GROUPS = REGISTER_GROUPS, class... Arguments>
__device__ __forceinline__ void multiply_with(int groups, Arguments... arguments) {
  if (groups == GROUPS) multiply<GROUPS>(arguments...);
  else if constexpr (GROUPS > 1) multiply_with<GROUPS - 1>(groups, arguments...);
}

__global__ void __launch_bounds__(32 * WARPS, TANDEM ? 4 : 5)
    one_sided(const Band* bands, const PanelCell* cells, const PanelLink* links, const u32* jumps, const void* blocks, const void* source,
              void* target) {
  const Band band = bands[blockIdx.y];
  with_open_pairs(band, cells, links, jumps, [&](const PanelCell& cell, const Open* open, u32 count) {
    for (u32 out = 0; out < count; out += HELD)
      for (u32 in = 0; in < count; in += HELD) {
        const int groups = (min(count - min(in, out), HELD) + 7) / 8;
        multiply_with(groups, open + in, open + out, static_cast<const Element*>(blocks) + cell.block, cell.width, band.pitch,
                      static_cast<const Input*>(source) + band.panel, static_cast<Sum*>(target) + band.panel);
      }
  });
}
