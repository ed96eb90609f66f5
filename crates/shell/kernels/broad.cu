// The broad cells: see src/matvec/tables/broad.rs. The twin is src/matvec/cpu/broad.rs.
//
// A launch takes some spectators of one sheet, through matrices of [pair or row][spectator]. Lanes are spectators.
// From the host: the WARPS of a block; the PAIRS that it gathers, mixes or scatters; TILE_ROWS and TILE_SPECTATORS of V_J's
// product; NO_SECTOR.
#include "spectator.h"
#include "instructions.h"
#include "matrix_unit.h"

// The tables of a sheet in one work unit.
struct Sheet {
  const BroadPortion* portions;
  u32 portion_count;
  const BroadLink* links;
  const BroadSector* sectors;
  // Of the lines that move both sides, of the other rows, and of the columns.
  const u32 *two_sided_jumps, *row_jumps, *column_jumps;
  u32 is_mixed;
};

// What one spectator reaches.
struct Spectator {
  const BroadLink* links;
  // Null for a side that stays, whose line is then the spectator itself.
  const u32* jumps[2];
  u32 lines[2];
  Scalar share;

  __device__ Spectator(const Sheet& sheet, u64 index) {
    const BroadPortion portion = containing(sheet.portions, sheet.portion_count, index);
    lines[0] = (index - portion.first) / portion.columns;
    lines[1] = index - portion.first - u64(lines[0]) * portion.columns;
    const u32* tables[2] = {portion.is_two_sided ? sheet.two_sided_jumps : sheet.row_jumps, sheet.column_jumps};
#pragma unroll
    for (int side = 0; side < 2; side++)
      jumps[side] = portion.slots[side] ? tables[side] + portion.jumps[side] + u64(lines[side]) * portion.slots[side] : nullptr;
    links = sheet.links + portion.links;
    share = portion.is_halved ? 0.5 : 1.0;
  }

  // Gives `use` the position of a pair's coefficient, and a function that puts in its sign; unless it is blocked.
  template <class Use>
  __device__ __forceinline__ void follow(const Sheet& sheet, u32 pair, u32 window, Use use) const {
    const BroadLink link = links[pair];
    if (link.sector == NO_SECTOR) return;
    const BroadSector sector = sheet.sectors[link.sector];
    if (sector.distance > window) return;
    const u32 row = jumps[0] ? __ldg(jumps[0] + link.slots[0]) : 2 * lines[0];
    const u32 column = jumps[1] ? __ldg(jumps[1] + link.slots[1]) : 2 * lines[1];
    if (row == BLOCKED || column == BLOCKED) return;
    use(sector.offset + u64(row / 2) * sector.columns + column / 2,
        [&](Number value) { return with_second_sign(with_sign(value, row ^ column), link.rotated & sheet.is_mixed); });
  }
};

// A tandem as it was before `split`, which `unscale` undoes if it is not 0.
template <class T>
__device__ __forceinline__ T joined(T value, float) { return value; }
__device__ __forceinline__ Tandem joined(Tandem value, float unscale) {
  const auto half = [&](float word) { return unscale * (from_f16(__float_as_uint(word)) + 0x1p-11f * from_f16(__float_as_uint(word) >> 16)); };
  return unscale == 0 ? value : Tandem{half(value.x), half(value.y)};
}

// Calls `work` with each of this warp's pairs.
template <class Work>
__device__ __forceinline__ void for_each_pair(u32 pairs, Work work) {
  const u32 first = blockIdx.y * PAIRS + threadIdx.x / 32 * (PAIRS / WARPS);
#pragma unroll 4
  for (u32 pair = first; pair < min(pairs, first + PAIRS / WARPS); pair++) work(pair);
}

// One row of C or Cᵀ times a spectator's column of a matrix.
__device__ __forceinline__ Number mixed(PairMixture mixture, const void* weights, const u32* places, const Number* column, u32 pitch) {
  Number sum{};
  for (u32 i = 0; i < mixture.count; i++)
    sum = sum + load(static_cast<const Scalar*>(weights) + mixture.weights + i) * load(column + u64(__ldg(places + mixture.places + i)) * pitch);
  return sum;
}

__global__ void __launch_bounds__(32 * WARPS)
    gather(const BroadPortion* portions, u32 portion_count, const BroadLink* links, const BroadSector* sectors, const u32* two_sided_jumps,
           const u32* row_jumps, const u32* column_jumps, u32 is_mixed, u64 first, u32 spectators, u32 pairs, u32 pitch, float unscale,
           const void* x, void* gathered) {
  const u32 lane = 32 * blockIdx.x + threadIdx.x % 32;
  if (lane >= spectators) return;
  const Sheet sheet = {portions, portion_count, links, sectors, two_sided_jumps, row_jumps, column_jumps, is_mixed};
  const Spectator spectator(sheet, first + lane);
  for_each_pair(pairs, [&](u32 pair) {
    Number value{};
    spectator.follow(sheet, pair, ~0u, [&](u64 position, auto with_signs) { value = with_signs(joined(load(static_cast<const Number*>(x) + position), unscale)); });
    static_cast<Number*>(gathered)[u64(pair) * pitch + lane] = value;
  });
}

__global__ void __launch_bounds__(32 * WARPS)
    couple(const PairMixture* mixtures, const void* weights, const u32* places, u32 spectators, u32 pairs, u32 pitch, const void* gathered, void* coupled) {
  const u32 lane = 32 * blockIdx.x + threadIdx.x % 32;
  if (lane >= spectators) return;
  for_each_pair(pairs, [&](u32 row) {
    static_cast<Number*>(coupled)[u64(row) * pitch + lane] = mixed(mixtures[row], weights, places, static_cast<const Number*>(gathered) + lane, pitch);
  });
}

// A block takes a tile of the product with V_J, through shared memory. A warp has some of its rows.
__global__ void __launch_bounds__(32 * WARPS)
    multiply(const BroadTile* tiles, const void* blocks, u32 spectators, u32 pitch, const void* coupled, void* product) {
  constexpr int DEPTH = 16, ROWS = TILE_ROWS / WARPS, SETS = TILE_SPECTATORS / 32;
  struct alignas(16) Elements { Scalar of[DEPTH][TILE_ROWS]; };
  __shared__ Elements elements;
  __shared__ Number inputs[DEPTH][TILE_SPECTATORS];
  const BroadTile tile = tiles[blockIdx.y];
  const u32 first = TILE_SPECTATORS * blockIdx.x, lane = threadIdx.x % 32, own = threadIdx.x / 32 * ROWS;
  const Scalar* block = static_cast<const Scalar*>(blocks) + tile.block + tile.first_output;
  const Number* source = static_cast<const Number*>(coupled) + u64(tile.first_row) * pitch + first;
  const u32 outputs = tile.rows - tile.first_output;

  Number sums[ROWS][SETS] = {};
#pragma unroll 1
  for (u32 done = 0; done < tile.rows; done += DEPTH) {
    // V_J is symmetric, so its rows serve as its columns.
#pragma unroll
    for (u32 place = threadIdx.x; place < DEPTH * TILE_ROWS; place += 32 * WARPS) {
      const u32 in = place / TILE_ROWS, out = place % TILE_ROWS;
      elements.of[in][out] = load_if(done + in < tile.rows && out < outputs, block + u64(done + in) * tile.width + out);
    }
#pragma unroll
    for (u32 place = threadIdx.x; place < DEPTH * TILE_SPECTATORS; place += 32 * WARPS) {
      const u32 in = place / TILE_SPECTATORS, spectator = place % TILE_SPECTATORS;
      inputs[in][spectator] = load_if(done + in < tile.rows && first + spectator < spectators, source + u64(done + in) * pitch + spectator);
    }
    __syncthreads();
    if (own < outputs) {
#pragma unroll 4
      for (int in = 0; in < DEPTH; in++)
#pragma unroll
        for (int set = 0; set < SETS; set++) {
          const Number input = inputs[in][32 * set + lane];
#pragma unroll
          for (int row = 0; row < ROWS; row++) sums[row][set] = sums[row][set] + elements.of[in][own + row] * input;
        }
    }
    __syncthreads();
  }
  Number* target = static_cast<Number*>(product) + u64(tile.first_row + tile.first_output + own) * pitch + first + lane;
#pragma unroll
  for (int row = 0; row < ROWS; row++)
#pragma unroll
    for (int set = 0; set < SETS; set++)
      if (own + row < outputs && first + 32 * set + lane < spectators) target[u64(row) * pitch + 32 * set] = sums[row][set];
}

// Uncouples on the way.
__global__ void __launch_bounds__(32 * WARPS)
    scatter(const BroadPortion* portions, u32 portion_count, const BroadLink* links, const BroadSector* sectors, const u32* two_sided_jumps,
            const u32* row_jumps, const u32* column_jumps, u32 is_mixed, u64 first, u32 spectators, u32 pairs, u32 pitch, u32 window,
            const PairMixture* mixtures, const void* weights, const u32* places, const void* product, void* y) {
  const u32 lane = 32 * blockIdx.x + threadIdx.x % 32;
  if (lane >= spectators) return;
  const Sheet sheet = {portions, portion_count, links, sectors, two_sided_jumps, row_jumps, column_jumps, is_mixed};
  const Spectator spectator(sheet, first + lane);
  for_each_pair(pairs, [&](u32 pair) {
    spectator.follow(sheet, pair, window, [&](u64 position, auto with_signs) {
      const Number sum = mixed(mixtures[pair], weights, places, static_cast<const Number*>(product) + lane, pitch);
      add_global(static_cast<Number*>(y) + position, with_signs(spectator.share * sum));
    });
  });
}
