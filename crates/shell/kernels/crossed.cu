// The terms that move a row and a column at once: usually the proton-neutron force.
//
// A block takes one row spectator and a run of column spectators. It keeps V in shared memory, less the
// pairs that the row spectator blocks, gathers, multiplies, and scatters with atomics. Blocks are in the
// order of their row spectators, so that those in flight share rows in the L2 cache.
//
// From the host: CROSSED_THREADS, CROSSED_BLOCKS; MOST_GROUPS, the groups of 8 pairs that a run can have;
// TILED, whether any channel is cut into several lists; NARROW, whether a column hop fits 16 bits.
#include "spectator.h"

// These mirror src/gpu/crossed.rs.
struct RowClass { u64 first, hops; u32 slots, first_run, runs, unused; };
struct Run { u64 tile_hops; u32 tiles, slots, block, width, links[2], link_count[2]; };
struct CrossedLink { u64 sector_offset; u32 columns, pair, row_slot, column_slot; };

template <bool> struct HopsOfTwo { using Both = u64; using One = u32; };
template <> struct HopsOfTwo<true> { using Both = u32; using One = u16; };
using TwoHops = HopsOfTwo<NARROW>::Both;  // of lines g and g + 8
using Hop = HopsOfTwo<NARROW>::One;

constexpr int PAIRS = 8 * MOST_GROUPS;
constexpr int PITCH = PAIRS | 8;  // an odd multiple of 8 keeps the 16-byte reads of V free of bank conflicts
constexpr int IN = 0, OUT = TILED ? 1 : 0;

// Per pair, the start of its row times 2^16 plus its column slot.
struct alignas(16) TwoPlaces { u64 of[2]; };

struct Stage {
  double2 block[PAIRS * PITCH / 2];
  TwoPlaces places[OUT + 1][PAIRS / 2];
  u32 pairs[OUT + 1][PAIRS];
  u32 count[OUT + 1];
};

__device__ __forceinline__ Hop hop_of(TwoHops hops, int half) { return Hop(hops >> 8 * sizeof(Hop) * half); }

// Keeps the compiler from holding every place in a register across the loop, which would spill.
__device__ __forceinline__ void reread_shared() { asm volatile("" ::: "memory"); }

template <int GROUPS>
__device__ void sweep(const Stage& stage, const Run& run, const TwoHops* tile_hops, const double* x, double* y) {
  const int t = lane32() & 3, g = lane32() >> 2;
  for (u32 tile = threadIdx.x / 32; tile < run.tiles; tile += CROSSED_THREADS / 32) {
    const TwoHops* hops_by_slot = tile_hops + run.tile_hops + u64(tile) * run.slots * 8 + g;
    TwoHops hops[GROUPS][2];
    double in[GROUPS][4];
    reread_shared();
#pragma unroll
    for (int group = 0; group < GROUPS; group++) {
      const TwoPlaces places = stage.places[IN][4 * group + t];
#pragma unroll
      for (int k = 0; k < 2; k++) hops[group][k] = __ldg(hops_by_slot + 8 * u32(places.of[k] & 0xFFFF));
#pragma unroll
      for (int i = 0; i < 4; i++) {
        const Hop hop = hop_of(hops[group][i / 2], i % 2);
        in[group][i] = hop == Hop(BLOCKED) ? 0 : __ldg(x + (places.of[i / 2] >> 16) + hop / 2);
      }
    }
#pragma unroll
    for (int group = 0; group < GROUPS; group++)
#pragma unroll
      for (int i = 0; i < 4; i++) in[group][i] = with_sign(in[group][i], hop_of(hops[group][i / 2], i % 2));

#pragma unroll
    for (int group = 0; group < GROUPS; group++) {
      double out[4] = {};
      reread_shared();
#pragma unroll
      for (int from = 0; from < GROUPS; from++) {
        const double2 v = stage.block[(8 * group + g) * (PITCH / 2) + 4 * from + t];
        const double elements[2] = {v.x, v.y};
        mma_16x8x8(out, in[from], elements);
      }
      const TwoPlaces places = stage.places[OUT][4 * group + t];
#pragma unroll
      for (int i = 0; i < 4; i++) {
        const TwoHops both = TILED ? __ldg(hops_by_slot + 8 * u32(places.of[i % 2] & 0xFFFF)) : hops[group][i % 2];
        const Hop hop = hop_of(both, i / 2);
        if (hop != Hop(BLOCKED)) atomicAdd(y + (places.of[i % 2] >> 16) + hop / 2, with_sign(out[i], hop));
      }
    }
  }
}

template <int GROUPS = MOST_GROUPS>
__device__ __forceinline__ void sweep_with(int groups, const Stage& stage, const Run& run, const TwoHops* tile_hops, const double* x, double* y) {
  if (groups == GROUPS) sweep<GROUPS>(stage, run, tile_hops, x, y);
  else if constexpr (GROUPS > 1) sweep_with<GROUPS - 1>(groups, stage, run, tile_hops, x, y);
}

// One warp lists the pairs that the row spectator leaves open. Padding takes the last slot, which is blocked.
__device__ void list_open_pairs(Stage& stage, int list, const Run& run, const CrossedLink* links, const u32* row_hops) {
  u64* places = stage.places[list][0].of;
  const u32 link_count = list ? run.link_count[1] : run.link_count[0];
  links += list ? run.links[1] : run.links[0];
  u32 count = 0;
#pragma unroll
  for (int first = 0; first < PAIRS; first += 32) {
    const u32 index = first + lane32();
    const CrossedLink link = links[min(index, link_count - 1)];
    const u32 hop = index < link_count ? __ldg(row_hops + link.row_slot) : BLOCKED;
    const u32 place = compact(hop != BLOCKED, count);
    if (hop == BLOCKED) continue;
    places[place] = (link.sector_offset + u64(hop / 2) * link.columns) << 16 | link.column_slot;
    stage.pairs[list][place] = 2 * link.pair + hop % 2;
  }
  for (u32 place = count + lane32(); place < PAIRS; place += 32) {
    places[place] = run.slots - 1;
    stage.pairs[list][place] = BLOCKED;
  }
  if (lane32() == 0) stage.count[list] = count;
}

__global__ void __launch_bounds__(CROSSED_THREADS, CROSSED_BLOCKS)
    crossed(const RowClass* classes, u32 class_count, u64 first_block, const Run* runs, const CrossedLink* links,
            const u32* row_hops, const u32* tile_hops, const double* blocks, const double* x, double* y) {
  __shared__ Stage stage;
  const RowClass rows = containing(classes, class_count, first_block + blockIdx.x);
  const u64 index = first_block + blockIdx.x - rows.first;
  const Run run = runs[rows.first_run + index % rows.runs];
  if (threadIdx.x / 32 <= OUT) list_open_pairs(stage, threadIdx.x / 32, run, links, row_hops + rows.hops + index / rows.runs * rows.slots);
  __syncthreads();
  if (stage.count[IN] == 0 || stage.count[OUT] == 0) return;

  const int groups = (max(stage.count[IN], stage.count[OUT]) + 7) / 8;
  for (int in = lane32(); in < 4 * groups; in += 32) {
    const u32 even = stage.pairs[IN][2 * in], odd = stage.pairs[IN][2 * in + 1];
#pragma unroll 4
    for (int out = threadIdx.x / 32; out < 8 * groups; out += CROSSED_THREADS / 32) {
      const u32 pair = stage.pairs[OUT][out];
      stage.block[out * (PITCH / 2) + in] = {element(blocks + run.block, run.width, pair, even), element(blocks + run.block, run.width, pair, odd)};
    }
  }
  __syncthreads();
  sweep_with(groups, stage, run, reinterpret_cast<const TwoHops*>(tile_hops), x, y);
}
