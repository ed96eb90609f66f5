// y = α op(A) x + β y for blocks of M × N. Several vectors are interleaved: number i of vector v is at
// i · vectors + v.
#include "scalar.h"
#include "tile.h"
#include "update.h"

// The pieces of a long row end where those of the next begin.
struct LongRow { u32 row, first_piece; };

constexpr int common_divisor(int a, int b) { return b ? common_divisor(b, a % b) : a; }

// A row of a block is CHUNKS loads of WIDTH numbers.
constexpr int WIDTH = common_divisor(N, 16 / sizeof(T)), CHUNKS = N / WIDTH;
struct alignas(WIDTH * sizeof(T)) Chunk { T of[WIDTH]; };

// The numbers of PACK neighbouring vectors in one row of x or y, which one lane takes together.
struct alignas(PACK == 1 ? alignof(T) : 16) Pack { T of[PACK]; };
// The numbers that a chunk multiplies.
struct alignas(PACK == 1 ? alignof(Chunk) : 16) Slab { Pack of[WIDTH]; };

// Unless x is one vector that is ALIGNED for chunks and fills its last block, its rows are read one by one, and the
// padding is zero.
template <bool ALIGNED>
__device__ __forceinline__ Slab slab_of(const Pack* x, u64 chunk, u64 width, u32 packs) {
  if constexpr (ALIGNED) return reinterpret_cast<const Slab*>(x)[chunk];
  Slab found = {};
#pragma unroll
  for (int i = 0; i < WIDTH; i++)
    if (!PADDED || chunk * WIDTH + i < width) found.of[i] = x[(chunk * WIDTH + i) * packs];
  return found;
}

// Adds to `sums` a strip of ROWS rows, from `top` on, of every `stride`-th block in [begin, end) times x.
// The loads of x for AHEAD blocks are in flight together.
template <int ROWS, bool ALIGNED>
__device__ __forceinline__ void add_strips(Pack (&sums)[ROWS], const Chunk* values, const u32* columns, u32 begin,
                                           u32 end, u32 stride, u32 top, const Pack* x, u64 width, u32 packs) {
  // A short row is unrolled whole, and a long one as far as the registers allow.
  constexpr bool IS_SHORT = CHUNKS * PACK <= 8 || CHUNKS * sizeof(Slab) <= 80;
  constexpr int UNROLLED = IS_SHORT ? CHUNKS : sizeof(Pack) < 16 ? 4 : sizeof(Slab) < 64 ? 2 : 1;
  // Lanes start at different chunks of their rows, and so in different banks. Those of several vectors share a block.
  const u32 rotation = PACK > 1 ? 0 : threadIdx.x % 8 * common_divisor(CHUNKS, 8) / 8;
#pragma unroll 1
  for (u32 first = begin; first < end; first += AHEAD * stride) {
    u32 blocks[AHEAD], column[AHEAD];
#pragma unroll
    for (u32 i = 0; i < AHEAD; i++) {
      blocks[i] = first + i * stride < end ? first + i * stride : first;
      column[i] = columns[blocks[i]];
    }
#pragma unroll UNROLLED
    for (u32 step = 0; step < CHUNKS; step++) {
      const u32 chunk = CHUNKS % 2 ? step : (step + rotation) % CHUNKS;
      Slab right[AHEAD];
#pragma unroll
      for (u32 i = 0; i < AHEAD; i++) right[i] = slab_of<ALIGNED>(x, u64(column[i]) * CHUNKS + chunk, width, packs);
#pragma unroll
      for (u32 i = 0; i < AHEAD; i++)
#pragma unroll
        for (u32 r = 0; r < ROWS; r++) {
          const Chunk left = values[(blocks[i] * M + (M % ROWS ? min(top + r, M - 1) : top + r)) * CHUNKS + chunk];
#pragma unroll
          for (int c = 0; c < WIDTH; c++)
#pragma unroll
            for (int v = 0; v < PACK; v++)
              if (first + i * stride < end) sums[r].of[v] += left.of[c] * right[i].of[c].of[v];
        }
    }
  }
}

// Multiplies a tile by x, and calls finish(block row of the tile, row of the block, pack, sums) once for each result.
// A unit of work is a strip of ROWS rows of a block row, for one pack of vectors. Where a tile has fewer units than
// threads, 2^split lanes share the blocks of each.
template <int ROWS, bool ALIGNED, class Finish>
__device__ __forceinline__ void multiply_tile(const Staged& tile, const T* x, u64 width, u32 packs, Finish finish) {
  constexpr u32 STRIPS = (M + ROWS - 1) / ROWS;
  const u32 units = tile.rows * STRIPS * packs;
  u32 split = 0;
  while (split < 5 && units <= THREADS >> (split + 1) && tile.rows << split < tile.blocks) split++;
  const u32 side_by_side = 32 >> split, lane = threadIdx.x % 32, share = lane >> (5 - split);
  await_copies();

  for (u32 first = threadIdx.x / 32 * side_by_side; first < units; first += THREADS >> split) {
    const u32 unit = first + (lane & (side_by_side - 1));
    const u32 pack = unit % packs, top = unit / packs % STRIPS * ROWS, row = unit / packs / STRIPS;
    Pack sums[ROWS] = {};
    if (unit < units) {
      const u32 begin = row > 0 ? tile.ends[row - 1] : 0, end = tile.is_whole() ? tile.ends[row] : tile.blocks;
      add_strips<ROWS, ALIGNED>(sums, reinterpret_cast<const Chunk*>(tile.values), tile.columns, begin + share, end,
                                1 << split, top, reinterpret_cast<const Pack*>(x) + pack, width, packs);
    }
    for (u32 mask = side_by_side; mask < 32; mask *= 2)
#pragma unroll
      for (u32 r = 0; r < ROWS; r++)
#pragma unroll
        for (int v = 0; v < PACK; v++) sums[r].of[v] += shuffle_xor32(sums[r].of[v], mask);
    if (share != 0 || unit >= units) continue;
#pragma unroll
    for (u32 r = 0; r < ROWS; r++)
      if (M % ROWS == 0 || top + r < M) finish(row, top + r, pack, sums[r]);
  }
}

template <int ROWS, bool SEVERAL, bool ALIGNED>
__global__ void __launch_bounds__(THREADS, 8)
    multiply(const Tile* __restrict__ tiles, const u16* __restrict__ all_ends, const u32* __restrict__ all_columns,
             const T* __restrict__ all_values, const T* __restrict__ x, T* __restrict__ y, T* __restrict__ pieces,
             T alpha, T beta, u64 height, u64 width, u32 count) {
  const Staged tile(tiles + blockIdx.x, all_ends, all_columns, all_values);
  const u32 packs = SEVERAL ? count / PACK : 1;
  multiply_tile<ROWS, ALIGNED>(tile, x, width, packs, [&](u32 row, u32 line, u32 pack, const Pack& sums) {
    const u64 i = u64(tile.first_row + row) * M + line;
    if (PADDED && i >= height) return;
    if (!tile.is_whole()) {
      reinterpret_cast<Pack*>(pieces)[(u64(tile.piece) * M + line) * packs + pack] = sums;
      return;
    }
    Pack* to = reinterpret_cast<Pack*>(y) + i * packs + pack;
    Pack result = magnitude(beta) == 0 ? Pack{} : *to;
#pragma unroll
    for (int v = 0; v < PACK; v++) update(result.of + v, alpha, sums.of[v], beta);
    *to = result;
  });
}

// A counter has a sector of memory to itself, since many thread blocks poll it.
struct alignas(32) Counter { u32 value; };

// x = (I + A)⁻¹ x, for a strictly triangular A. Thread blocks draw its tiles in order, and copy each while they wait
// for the wavefront before it, so memory stays busy. They wait only for tiles that running blocks have drawn.
// Counter 0 counts the draws, and counter w + 2 the unfinished tiles of wavefront w. Those on either side hold 0.
template <int ROWS, bool SEVERAL>
__global__ void __launch_bounds__(THREADS, 8)
    substitute(const Tile* __restrict__ tiles, const u16* __restrict__ all_ends, const u32* __restrict__ all_columns,
               const T* __restrict__ all_values, T* x, const u32* __restrict__ wavefronts, u32 tile_count,
               Counter* counters, bool is_backward, u32 count) {
  __shared__ u32 drawn;
  const u32 packs = SEVERAL ? count / PACK : 1;
  while (true) {
    if (threadIdx.x == 0) drawn = atomicAdd(&counters->value, 1u);
    __syncthreads();
    if (drawn >= tile_count) return;
    const u32 index = is_backward ? tile_count - 1 - drawn : drawn;
    Counter* unfinished = counters + 2 + wavefronts[index];
    // The thread block of a long row's first piece takes them all.
    const Tile* own = tiles + index;
    const bool is_piece = own->piece != WHOLE_ROWS;
    u32 pieces = is_piece && index > 0 && own[-1].first_row == own->first_row ? 0 : 1;
    while (is_piece && pieces > 0 && own[pieces].first_row == own->first_row) pieces++;
    if (pieces == 0) __syncthreads();
    for (u32 done = 0; done < pieces; done++) {
      const Staged tile(own + done, all_ends, all_columns, all_values);
      if (threadIdx.x == 0) {
        const volatile u32* awaited = &unfinished[is_backward ? 1 : -1].value;
        while (*awaited != 0) {}
        __threadfence();
      }
      multiply_tile<ROWS, !SEVERAL>(tile, x, 0, packs, [&](u32 row, u32 line, u32 pack, const Pack& sums) {
        Pack* to = reinterpret_cast<Pack*>(x) + (u64(tile.first_row + row) * M + line) * packs + pack;
        Pack result = *to;
#pragma unroll
        for (int v = 0; v < PACK; v++) result.of[v] = result.of[v] - sums.of[v];
        *to = result;
      });
      __syncthreads();
    }
    if (threadIdx.x == 0) {
      __threadfence();
      atomicSub(&unfinished->value, 1u);
    }
  }
}

// Adds up the pieces of each long row, in order.
__global__ void join(const LongRow* __restrict__ rows, u64 count, const T* __restrict__ pieces, T* y, T alpha, T beta,
                     u64 height, u32 vectors) {
  const u64 size = M * vectors, index = thread_index() / size, within = thread_index() % size;
  if (index >= count) return;
  const u64 place = rows[index].row * size + within;
  if (place >= height * vectors) return;
  T sum = {};
#pragma unroll 8
  for (u32 piece = rows[index].first_piece; piece < rows[index + 1].first_piece; piece++)
    sum += pieces[piece * size + within];
  update(y + place, alpha, sum, beta);
}

// y += α Aᵀ x, or with the adjoint. A thread takes a column of a block, so that neighbouring lanes add to
// neighbouring numbers of y.
template <bool CONJUGATE, bool SEVERAL>
__global__ void __launch_bounds__(THREADS)
    multiply_transposed(const Tile* __restrict__ tiles, const u16* __restrict__ all_ends,
                        const u32* __restrict__ all_columns, const T* __restrict__ all_values, const T* __restrict__ x,
                        T* y, T alpha, u64 height, u64 width, u32 count) {
  const Staged tile(tiles + blockIdx.x, all_ends, all_columns, all_values);
  const u32 vectors = SEVERAL ? count : 1;
  await_copies();

  u32 row = 0;
#pragma unroll 2
  for (u32 item = threadIdx.x; item < tile.blocks * N * vectors; item += THREADS) {
    const u32 vector = item % vectors, c = item / vectors % N, block = item / vectors / N;
    for (u32 last = tile.rows - 1; row < last;) {
      const u32 middle = (row + last) / 2;
      if (tile.ends[middle] > block) last = middle;
      else row = middle + 1;
    }
    const u64 top = u64(tile.first_row + row) * M, j = u64(tile.columns[block]) * N + c;
    T sum = {};
#pragma unroll
    for (u32 step = 0; step < M; step++) {
      // Blocks that start in the same bank are read from different rows on.
      const u32 r = M * N * sizeof(T) % 64 ? step : (step + block) % M;
      const T value = tile.values[(block * M + r) * N + c];
      if (!PADDED || top + r < height) sum += (CONJUGATE ? conjugate(value) : value) * x[(top + r) * vectors + vector];
    }
    if (!PADDED || j < width) atomic_add(y + j * vectors + vector, alpha * sum);
  }
}
