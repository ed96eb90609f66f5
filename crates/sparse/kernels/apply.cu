// y = α op(A) x + β y for blocks of M × N. Several vectors are interleaved: number i of vector v is at
// i · vectors + v.
#include "scalar.h"
#include "tile.h"

// The pieces of a long row end where those of the next begin.
struct LongRow { u32 row, first_piece; };

constexpr int common_divisor(int a, int b) { return b ? common_divisor(b, a % b) : a; }

// A row of a block is CHUNKS loads of WIDTH numbers.
constexpr int WIDTH = common_divisor(N, 16 / sizeof(T)), CHUNKS = N / WIDTH;
struct alignas(WIDTH * sizeof(T)) Chunk { T of[WIDTH]; };

// With β = 0 the old value is never read.
__device__ __forceinline__ void update(T* y, T alpha, T sum, T beta) {
  *y = magnitude(beta) == 0 ? alpha * sum : alpha * sum + beta * *y;
}

// The numbers of one vector that a chunk multiplies. Unless x is ALIGNED for chunks and fills its last block,
// they are read one by one, and the padding is zero.
template <bool ALIGNED>
__device__ __forceinline__ Chunk chunk_of(const T* __restrict__ x, u64 chunk, u64 width, u32 vectors) {
  if constexpr (ALIGNED) return reinterpret_cast<const Chunk*>(x)[chunk];
  Chunk found = {};
#pragma unroll
  for (int i = 0; i < WIDTH; i++)
    if (!PADDED || chunk * WIDTH + i < width) found.of[i] = x[(chunk * WIDTH + i) * vectors];
  return found;
}

// Adds to `sums` a strip of ROWS rows, from `top` on, of every `stride`-th block in [begin, end) times x.
// The loads of x for AHEAD blocks are in flight together.
template <int ROWS, bool ALIGNED>
__device__ __forceinline__ void add_strips(T (&sums)[ROWS], const Chunk* values, const u32* columns, u32 begin, u32 end,
                                           u32 stride, u32 top, const T* __restrict__ x, u64 width, u32 vectors) {
  constexpr int UNROLLED = CHUNKS <= 8 ? CHUNKS : 4;
  // Lanes start at different chunks of their rows, and so in different banks.
  const u32 rotation = threadIdx.x % 8 * common_divisor(CHUNKS, 8) / 8;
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
      Chunk right[AHEAD];
#pragma unroll
      for (u32 i = 0; i < AHEAD; i++) right[i] = chunk_of<ALIGNED>(x, u64(column[i]) * CHUNKS + chunk, width, vectors);
#pragma unroll
      for (u32 i = 0; i < AHEAD; i++)
#pragma unroll
        for (u32 r = 0; r < ROWS; r++) {
          const Chunk left = values[(blocks[i] * M + (M % ROWS ? min(top + r, M - 1) : top + r)) * CHUNKS + chunk];
#pragma unroll
          for (int c = 0; c < WIDTH; c++)
            if (first + i * stride < end) sums[r] += left.of[c] * right[i].of[c];
        }
    }
  }
}

// A unit of work is a strip of ROWS rows of a block row, for one vector. Where a tile has fewer units than
// threads, 2^split lanes share the blocks of each.
template <int ROWS, bool SEVERAL, bool ALIGNED>
__global__ void __launch_bounds__(THREADS, 8)
    multiply(const Tile* __restrict__ tiles, const u16* __restrict__ all_ends, const u32* __restrict__ all_columns,
             const T* __restrict__ all_values, const T* __restrict__ x, T* __restrict__ y, T* __restrict__ pieces,
             T alpha, T beta, u64 height, u64 width, u32 count) {
  constexpr u32 STRIPS = (M + ROWS - 1) / ROWS;
  const Staged tile(tiles, all_ends, all_columns, all_values);
  const u32 vectors = SEVERAL ? count : 1, units = tile.rows * STRIPS * vectors;
  u32 split = 0;
  while (split < 5 && units <= THREADS >> (split + 1) && tile.rows << split < tile.blocks) split++;
  const u32 side_by_side = 32 >> split, lane = threadIdx.x % 32, share = lane >> (5 - split);
  await_copies();

  for (u32 first = threadIdx.x / 32 * side_by_side; first < units; first += THREADS >> split) {
    const u32 unit = first + (lane & (side_by_side - 1));
    const u32 vector = unit % vectors, top = unit / vectors % STRIPS * ROWS, row = unit / vectors / STRIPS;
    T sums[ROWS] = {};
    if (unit < units) {
      const u32 begin = row > 0 ? tile.ends[row - 1] : 0, end = tile.is_whole() ? tile.ends[row] : tile.blocks;
      add_strips<ROWS, ALIGNED>(sums, reinterpret_cast<const Chunk*>(tile.values), tile.columns, begin + share, end,
                                1 << split, top, x + vector, width, vectors);
    }
    for (u32 mask = side_by_side; mask < 32; mask *= 2)
#pragma unroll
      for (u32 r = 0; r < ROWS; r++) sums[r] += shuffle_xor32(sums[r], mask);
    if (share != 0 || unit >= units) continue;
#pragma unroll
    for (u32 r = 0; r < ROWS; r++) {
      const u64 i = u64(tile.first_row + row) * M + top + r;
      if ((M % ROWS != 0 && top + r >= M) || (PADDED && i >= height)) continue;
      if (tile.is_whole()) update(y + i * vectors + vector, alpha, sums[r], beta);
      else pieces[(u64(tile.piece) * M + top + r) * vectors + vector] = sums[r];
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
  const Staged tile(tiles, all_ends, all_columns, all_values);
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
