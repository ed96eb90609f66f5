// The terms that move a row and a column at once, on the matrix unit: usually the proton-neutron force.
//
// A block keeps V in shared memory, less the pairs that its row spectator blocks, gathers, multiplies, and scatters
// with atomics. Lane 4g + t takes lines g and g + 8 of each set, and pairs 2t and 2t + 1 of each group of 8.
//
// From the host: BLOCKS on a multiprocessor; SETS of 16 column spectators in a tile; NARROW, whether a column jump
// fits 16 bits.
#include "spectator.h"
#include "instructions.h"
#include "matrix_unit.h"
#include "two_sided_lists.h"

// The jumps of lines g and g + 8 of each set, through one slot.
constexpr int WORDS = NARROW ? SETS : 2 * SETS;
struct alignas(4 * WORDS) LineJumps { u32 words[WORDS]; };

constexpr int PITCH = INPUTS | 8;  // an odd multiple of 8 keeps the 16-byte reads of V free of bank conflicts

// The outputs of a group that a warp merges, as [slot][line] for two rows. The padding avoids bank conflicts.
using Unmerged = Two<Sum>[4][MERGED ? 16 * SETS + 2 : 1];

struct Stage : Lists {
  RightFactor block[OUTPUTS * PITCH / 2];
  Unmerged unmerged[THREADS / 32];
};

__device__ __forceinline__ LineJumps jumps_at(const char* tile, u32 in_tile) {
  const auto* from = stepped<1>(tile, in_tile);
  LineJumps jumps;
  if constexpr (WORDS == 1) jumps.words[0] = __ldg(reinterpret_cast<const u32*>(from));
  if constexpr (WORDS == 2) reinterpret_cast<uint2&>(jumps) = __ldg(reinterpret_cast<const uint2*>(from));
  if constexpr (WORDS == 4) reinterpret_cast<uint4&>(jumps) = __ldg(reinterpret_cast<const uint4*>(from));
  return jumps;
}

// One of them, of the line g + 8 × `eighth`. Its bits are placed so that each use takes one instruction.
struct Jump {
  u32 word;
  bool upper;

  __device__ Jump(const LineJumps& jumps, int eighth) : word(jumps.words[NARROW ? eighth / 2 : eighth]), upper(NARROW && eighth % 2) {}
  __device__ u32 place() const { return upper ? word >> 16 & 0x7fff : word & (NARROW ? 0xfffe : ~1u); }
  __device__ bool open() const { return place() != 0; }
  template <class T>
  __device__ T* in(T* row) const { return upper ? stepped<sizeof(T)>(row, place()) : stepped<sizeof(T) / 2>(row, place()); }
  __device__ double sign(double value) const {
    const u32 high = __double2hiint(value);
    return __hiloint2double(upper ? high ^ (word & 1u << 31) : high + (word << 31), __double2loint(value));
  }
  __device__ Tandem sign(Tandem value) const { return flipped(value, upper ? word & 1u << 31 : word << 31); }
  __device__ SplitTandem sign(SplitTandem value) const { return with_sign(value, upper ? word >> 31 : word); }
};

// The outputs of a group, each to its own coefficient.
__device__ __forceinline__ void scatter(const Sum (&out)[SETS][4], const LineJumps (&jumps)[2], Number* const (&rows)[2], Flips flips) {
#pragma unroll
  for (int i = 0; i < 4 * SETS; i++) {
    const Jump jump(jumps[i % 2], i / 2);
    if (jump.open()) add_global(jump.in(rows[i % 2]), with_second_sign(jump.sign(out[i / 4][i % 4]), flips.of[i % 2]));
  }
}

// The outputs of a group of four slots and one or two rows, which reach many coefficients twice or more. Each
// lane sums those of one column at a time: see `Merge` in src/matvec/gpu/tiles.rs.
__device__ __forceinline__ void merge(const Sum (&out)[SETS][4], Unmerged& unmerged, const uint2* merges, const uint2 (&ahead)[2], Number* const (&rows)[2],
                                      Flips flips, bool both) {
  Two<Sum>* const own = &unmerged[lane32() & 3][lane32() / 4];
  sync32();
#pragma unroll
  for (int i = 0; i < 2 * SETS; i++) own[8 * i] = {{out[i / 2][i % 2 * 2], out[i / 2][i % 2 * 2 + 1]}};
  sync32();
  uint2 now = ahead[0], next = ahead[1];
#pragma unroll 1
  for (merges += 64;; merges += 32) {
    const u32 column = now.x & ~(1u << 31);
    Two<Sum> terms[4];
#pragma unroll
    for (int slot = 0; slot < 4; slot++) {
      const u32 line = now.y >> 8 * slot;
      terms[slot] = line & 0x40 ? unmerged[slot][line & 0x3f] : Two<Sum>{};
    }
    const auto sum = [&](int row) {
      const auto term = [&](int slot) { return with_sign(terms[slot].of[row], now.y >> (8 * slot + 7)); };
      return with_second_sign((term(0) + term(1)) + (term(2) + term(3)), flips.of[row]);
    };
    const Sum sums[2] = {sum(0), sum(1)};
    if (column != 0) {
      add_global(stepped<sizeof(Number)>(rows[0], column), sums[0]);
      if (both) add_global(stepped<sizeof(Number)>(rows[1], column), sums[1]);
    }
    if (now.x >> 31 == 0) break;
    now = next;
    if (now.x >> 31) next = __ldg(merges);
  }
}

// V between the pairs of a part. Four threads take an output.
template <int GROUPS>
__device__ __forceinline__ void stage_elements(Stage& stage, const Part& part, const Element* block) {
  const int t = threadIdx.x % 4;
  const u32* inputs = stage.pairs + 2 * (part.first_input + t);
#pragma unroll 1
  for (int out = threadIdx.x / 4; out < 8 * part.output_groups; out += THREADS / 4) {
    const u32 output = stage.pairs[2 * part.first_output + out];
    const Element* row = stepped<8>(block, output / 2 * stage.item.width);
    Element elements[GROUPS][2];
#pragma unroll
    for (int i = 0; i < 2 * GROUPS; i++) {
      const u32 input = inputs[i / 2 * 8 + i % 2];
      elements[i / 2][i % 2] = with_sign(load_if(output != BLOCKED && input != BLOCKED, stepped<8>(row, input / 2)), output ^ input);
    }
#pragma unroll
    for (int group = 0; group < GROUPS; group++) stage.block[out * (PITCH / 2) + 4 * group + t] = right_factor(elements[group][0], elements[group][1]);
  }
}

template <int GROUPS>
__device__ __forceinline__ void sweep(Stage& stage, float scale, const char* tiles, const Source* x, Number* y) {
  const Part& part = stage.part;
  const WorkItem& item = stage.item;
  const int t = lane32() & 3, g = lane32() >> 2;
  for (u32 index = threadIdx.x / 32; index < item.tiles; index += THREADS / 32) {
    // Keeps the compiler from holding the stage in registers across tiles, which would spill.
    asm volatile("" ::: "memory");
    const char* tile = tiles + item.first_tile + u64(index) * item.tile_bytes;
    const auto load_two = [&](LineJumps (&two)[2], int first) {
      const Two<u32> slots = stage.slots[first + t];
#pragma unroll
      for (int k = 0; k < 2; k++) two[k] = jumps_at(tile + g * sizeof(LineJumps), slots.of[k]);
    };
    LineJumps jumps[GROUPS][2];
#pragma unroll
    for (int group = 0; group < GROUPS; group++) load_two(jumps[group], part.first_input + 4 * group);
    Input in[GROUPS][SETS][4];
#pragma unroll
    for (int group = 0; group < GROUPS; group++) {
      const Two<i64> rows = stage.rows[part.first_input + 4 * group + t];
#pragma unroll
      for (int i = 0; i < 4 * SETS; i++) {
        const int k = i / (2 * SETS), eighth = i % (2 * SETS);
        const Jump jump(jumps[group][k], eighth);
        in[group][eighth / 2][2 * k + eighth % 2] = load_if(jump.open(), jump.in(x + rows.of[k]));
      }
    }
#pragma unroll
    for (int group = 0; group < GROUPS; group++) {
      const Flips flips = stage.flips_at(part.first_input + 4 * group + t);
#pragma unroll
      for (int i = 0; i < 4 * SETS; i++) {
        Input& value = in[group][i / 4][i % 4];
        value = with_second_sign(Jump(jumps[group][i % 4 / 2], i / 4 * 2 + i % 2).sign(value), flips.of[i % 4 / 2]);
      }
    }

    // Reading the jumps again from the L1 cache is faster than the spills from keeping them.
    int first = stage.part.first_output;
    const int end = first + 4 * stage.part.output_groups;
    const RightFactor* block = stage.block + g * (PITCH / 2) + t;
    const auto multiply = [&](Sum (&out)[SETS][4]) {
#pragma unroll
      for (int from = 0; from < GROUPS; from++) {
        const RightFactor elements = block[4 * from];
#pragma unroll
        for (int set = 0; set < SETS; set++) multiply_add(out[set], in[from][set], elements);
      }
#pragma unroll
      for (int i = 0; i < 4 * SETS; i++) out[i / 4][i % 4] = rescaled(out[i / 4][i % 4], scale);
      block += 8 * (PITCH / 2);
    };
    if constexpr (MERGED > 0) {
      const int last = min(end, FIRST_OUTPUT / 2) - 4;
      const auto merges_of = [&](int first) { return reinterpret_cast<const uint2*>(tile + stage.slots[first + t].of[0]) + lane32(); };
      if (first <= last) {
        uint2 ahead[2] = {__ldg(merges_of(first)), __ldg(merges_of(first) + 32)};
#pragma unroll 1
        for (; first <= last; first += 4) {
          Sum out[SETS][4] = {};
          multiply(out);
          const Two<i64> offsets = stage.rows[first + t];
          Number* const rows[2] = {y + offsets.of[0], y + offsets.of[1]};
          merge(out, stage.unmerged[threadIdx.x / 32], merges_of(first), ahead, rows, stage.flips_at(first + t), stage.slots[first + t].of[1] != 0);
          if (first < last) ahead[0] = __ldg(merges_of(first + 4)), ahead[1] = __ldg(merges_of(first + 4) + 32);
        }
      }
    }
    LineJumps two[2];
    if (first < end) load_two(two, first);
#pragma unroll 1
    for (; first < end; first += 4) {
      Sum out[SETS][4] = {};
      const Two<i64> offsets = stage.rows[first + t];
      multiply(out);
      Number* const rows[2] = {y + offsets.of[0], y + offsets.of[1]};
      scatter(out, two, rows, stage.flips_at(first + t));
      if (first + 4 < end) load_two(two, first + 4);
    }
  }
}

template <int GROUPS = INPUTS / 8>
__device__ __forceinline__ void multiply_part(Stage& stage, const Part& part, const Element* block, float scale, const char* tiles, const Source* x, Number* y) {
  if (part.input_groups == GROUPS) {
    stage_elements<GROUPS>(stage, part, block);
    __syncthreads();
    sweep<GROUPS>(stage, scale, tiles, x, y);
  } else if constexpr (GROUPS > 1) {
    multiply_part<GROUPS - 1>(stage, part, block, scale, tiles, x, y);
  }
}

__global__ void __launch_bounds__(THREADS, BLOCKS)
    two_sided(const RowClass* classes, u32 class_count, u64 first_block, const WorkItem* items, const TwoSidedLink* links,
              const u32* row_jumps, u32 window, u32 is_mixed, const u32* tiles, const void* blocks, float scale, const void* x, void* y) {
  __shared__ Stage stage;
  for_each_part(stage, classes, class_count, first_block + blockIdx.x, items, links, row_jumps, window, is_mixed, [&](const Part& part) {
    multiply_part(stage, part, static_cast<const Element*>(blocks) + stage.item.block, scale, reinterpret_cast<const char*>(tiles),
                  static_cast<const Source*>(x), static_cast<Number*>(y));
  });
}
