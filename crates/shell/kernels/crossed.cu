// The terms that move a row and a column at once: usually the proton-neutron force.
//
// A block takes one row spectator and a run of column spectators. It keeps V in shared memory, less the
// pairs that the row spectator blocks, gathers, multiplies, and scatters with atomics. Blocks are in the
// order of their row spectators, so that those in flight share rows in the L2 cache.
//
// From the host: THREADS; LIST, the most pairs in a list of inputs or outputs; PAIRS, the most multiplied at once;
// NARROW, whether a column hop fits 16 bits.
#include "spectator.h"

// These mirror src/gpu/crossed.rs.
struct RowClass { u64 first, hops; u32 slots, first_run, runs, unused; };
struct Run { u64 tile_hops; u32 tiles, slots, block, width, links[2], link_count[2]; };
struct CrossedLink { u64 sector_offset; u32 columns, pair, row_slot, column_slot; };

template <bool> struct HopsOfTwo { using Both = u64; using One = u32; };
template <> struct HopsOfTwo<true> { using Both = u32; using One = u16; };
using TwoHops = HopsOfTwo<NARROW>::Both;  // of lines g and g + 8
using Hop = HopsOfTwo<NARROW>::One;

constexpr int MOST_GROUPS = PAIRS / 8;
constexpr int PITCH = PAIRS | 8;  // an odd multiple of 8 keeps the 16-byte reads of V free of bank conflicts
constexpr int IN = 0, OUT = 1;

// Two neighbouring pairs: the start of the row that each leads to, and where its hops start in a tile.
struct alignas(16) TwoRows { u64 of[2]; };
struct alignas(8) TwoSlots { u32 of[2]; };

struct Stage {
  double2 block[PAIRS * PITCH / 2];
  TwoRows rows[2][LIST / 2];
  TwoSlots slots[2][LIST / 2];
  u32 pairs[2][LIST];
  u32 count[2];
};

// One of two hops: its coefficient, whether it has one, and its sign in the lowest bit.
struct Place {
  Real* coefficient;
  bool open;
  u32 sign;
};

// The first hop is used in place, as twice its index, which saves a shift.
__device__ __forceinline__ Place place_of(Real* row, TwoHops hops, int half) {
  constexpr int BITS = 8 * sizeof(Hop);
  const u32 offset = half ? u32(hops >> (BITS + 1)) : u32(hops) & Hop(~1);
  char* coefficient = reinterpret_cast<char*>(row) + u64(offset) * (sizeof(Real) / (half ? 1 : 2));
  return {reinterpret_cast<Real*>(coefficient), offset != (half ? Hop(BLOCKED) / 2 : Hop(~1)), u32(hops >> BITS * half)};
}

// `first` is where the inputs and the outputs start in their lists, counted in twos.
template <int GROUPS>
__device__ void sweep(const Stage& stage, const int (&first)[2], const Run& run, const TwoHops* tile_hops, const Real* x, Real* y) {
  const int t = lane32() & 3, g = lane32() >> 2;
  for (u32 tile = threadIdx.x / 32; tile < run.tiles; tile += THREADS / 32) {
    const TwoHops* hops_by_slot = tile_hops + run.tile_hops + u64(tile) * run.slots * 8 + g;
    // Keeps the compiler from holding the stage in registers across tiles, which would spill.
    asm volatile("" ::: "memory");
    TwoHops hops[GROUPS][2];
    double in[GROUPS][4];
#pragma unroll
    for (int group = 0; group < GROUPS; group++) {
      const TwoSlots slots = stage.slots[IN][first[IN] + 4 * group + t];
#pragma unroll
      for (int k = 0; k < 2; k++) hops[group][k] = __ldg(hops_by_slot + slots.of[k]);
    }
#pragma unroll
    for (int group = 0; group < GROUPS; group++) {
      const TwoRows rows = stage.rows[IN][first[IN] + 4 * group + t];
#pragma unroll
      for (int i = 0; i < 4; i++) {
        const Place place = place_of(const_cast<Real*>(x) + rows.of[i / 2], hops[group][i / 2], i % 2);
        in[group][i] = place.open ? __ldg(place.coefficient) : 0;
      }
    }
#pragma unroll
    for (int group = 0; group < GROUPS; group++)
#pragma unroll
      for (int i = 0; i < 4; i++) in[group][i] = with_sign(in[group][i], place_of(nullptr, hops[group][i / 2], i % 2).sign);

    // Reading the hops again from the L1 cache is faster than the spills from keeping them.
#pragma unroll 2
    for (int group = 0; group < GROUPS; group++) {
      const TwoSlots slots = stage.slots[OUT][first[OUT] + 4 * group + t];
      const TwoHops two[2] = {__ldg(hops_by_slot + slots.of[0]), __ldg(hops_by_slot + slots.of[1])};
      double out[4] = {};
#pragma unroll
      for (int from = 0; from < GROUPS; from++) {
        const double2 v = stage.block[(8 * group + g) * (PITCH / 2) + 4 * from + t];
        const double elements[2] = {v.x, v.y};
        mma_16x8x8(out, in[from], elements);
      }
      const TwoRows rows = stage.rows[OUT][first[OUT] + 4 * group + t];
#pragma unroll
      for (int i = 0; i < 4; i++) {
        const Place place = place_of(y + rows.of[i % 2], two[i % 2], i / 2);
        if (place.open) atomicAdd(place.coefficient, Real(with_sign(out[i], place.sign)));
      }
    }
  }
}

template <int GROUPS = MOST_GROUPS, class... Arguments>
__device__ __forceinline__ void sweep_with(int groups, const Arguments&... arguments) {
  if (groups == GROUPS) sweep<GROUPS>(arguments...);
  else if constexpr (GROUPS > 1) sweep_with<GROUPS - 1>(groups, arguments...);
}

// One warp lists the pairs that the row spectator leaves open. Padding takes the last slot, which is blocked.
__device__ void list_open_pairs(Stage& stage, int list, const Run& run, const CrossedLink* links, const u32* row_hops) {
  const u32 link_count = list ? run.link_count[1] : run.link_count[0];
  links += list ? run.links[1] : run.links[0];
  u32 count = 0;
#pragma unroll
  for (int first = 0; first < LIST; first += 32) {
    if (LIST > PAIRS && first >= link_count) break;
    const u32 index = first + lane32();
    const CrossedLink link = links[min(index, link_count - 1)];
    const u32 hop = index < link_count ? __ldg(row_hops + link.row_slot) : BLOCKED;
    const u32 place = compact(hop != BLOCKED, count);
    if (hop == BLOCKED) continue;
    stage.rows[list][place / 2].of[place % 2] = link.sector_offset + u64(hop / 2) * link.columns;
    stage.slots[list][place / 2].of[place % 2] = 8 * link.column_slot;
    stage.pairs[list][place] = 2 * link.pair + hop % 2;
  }
  for (u32 place = count + lane32(); place < LIST; place += 32) {
    stage.slots[list][place / 2].of[place % 2] = 8 * (run.slots - 1);
    stage.rows[list][place / 2].of[place % 2] = 0;
    stage.pairs[list][place] = BLOCKED;
  }
  if (lane32() == 0) stage.count[list] = count;
}

__global__ void __launch_bounds__(THREADS, 4)
    crossed(const RowClass* classes, u32 class_count, u64 first_block, const Run* runs, const CrossedLink* links,
            const u32* row_hops, const u32* tile_hops, const double* blocks, const void* x, void* y) {
  __shared__ Stage stage;
  const RowClass rows = containing(classes, class_count, first_block + blockIdx.x);
  const u64 index = first_block + blockIdx.x - rows.first;
  const Run run = runs[rows.first_run + index % rows.runs];
  const int list = threadIdx.x / 32;
  row_hops += rows.hops + index / rows.runs * rows.slots;
  if (list <= OUT) list_open_pairs(stage, list, run, links, row_hops);
  __syncthreads();
  if (stage.count[IN] == 0 || stage.count[OUT] == 0) return;

  // Open pairs that are too many to be held at once go in equal parts.
  const int all_groups = (max(stage.count[IN], stage.count[OUT]) + 7) / 8;
  const int parts = LIST > PAIRS ? (all_groups + MOST_GROUPS - 1) / MOST_GROUPS : 1, groups = (all_groups + parts - 1) / parts;
  for (int part = 0; part < parts * parts; part++) {
    const int first[2] = {part / parts * 4 * groups, part % parts * 4 * groups};
    if (part > 0) __syncthreads();
    for (int in = lane32(); in < 4 * groups; in += 32) {
      const u32 even = stage.pairs[IN][2 * (first[IN] + in)], odd = stage.pairs[IN][2 * (first[IN] + in) + 1];
#pragma unroll 4
      for (int out = threadIdx.x / 32; out < 8 * groups; out += THREADS / 32) {
        const u32 pair = stage.pairs[OUT][2 * first[OUT] + out];
        stage.block[out * (PITCH / 2) + in] = {element(blocks + run.block, run.width, pair, even), element(blocks + run.block, run.width, pair, odd)};
      }
    }
    __syncthreads();
    sweep_with(groups, stage, first, run, reinterpret_cast<const TwoHops*>(tile_hops), static_cast<const Real*>(x), static_cast<Real*>(y));
  }
}
