// A thread block takes a tile: as many whole block rows as fill its shared memory, or one piece of a longer row.
// So every thread block has the same work, and reads one contiguous range whatever the block's shape.

constexpr u32 WHOLE_ROWS = ~0u;
// A tile ends where the next begins.
struct Tile { u64 first_block; u32 first_row, piece; };

#if defined(DEUTERON_CUDA) && __CUDA_ARCH__ >= 800
// The copy needs no registers, so all of a tile is in flight at once. What it reads leaves L2 before x does.
__device__ __forceinline__ void start_copy(uint4* to, const uint4* from) {
  u64 policy;
  asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
  asm volatile("cp.async.cg.shared.global.L2::cache_hint [%0], [%1], 16, %2;" ::"r"(u32(__cvta_generic_to_shared(to))),
               "l"(from), "l"(policy));
}
__device__ __forceinline__ void await_copies() {
  asm volatile("cp.async.wait_all;" ::: "memory");
  __syncthreads();
}
#else
__device__ __forceinline__ void start_copy(uint4* to, const uint4* from) { *to = *from; }
__device__ __forceinline__ void await_copies() { __syncthreads(); }
#endif

// Starts to copy `count` elements from `first` on to `room`, which it advances, and says where they will be. The
// range is widened to start on a multiple of LINE bytes and end on one of 16, which its buffer must have to spare.
template <u32 LINE, class E>
__device__ __forceinline__ const E* stage(uint4*& room, const E* all, u64 first, u32 count) {
  const u32 skipped = first * sizeof(E) % LINE, units = (skipped + count * u32(sizeof(E)) + 15) / 16;
  const uint4* from = reinterpret_cast<const uint4*>(all) + first * sizeof(E) / LINE * (LINE / 16);
  uint4* to = room;
#pragma unroll 4
  for (u32 i = threadIdx.x; i < units; i += THREADS) start_copy(to + i, from + i);
  room += units;
  return reinterpret_cast<const E*>(reinterpret_cast<u8*>(to) + skipped);
}

// A tile whose arrays are in shared memory after `await_copies`.
struct Staged : Tile {
  u32 blocks, rows;
  const T* values;
  const u32* columns;
  // The end of each whole row, in blocks from the start of the tile.
  const u16* ends;

  __device__ __forceinline__ Staged(const Tile* tile, const u16* all_ends, const u32* all_columns, const T* all_values)
      : Tile(*tile) {
    const Tile next = tile[1];
    blocks = next.first_block - first_block, rows = is_whole() ? next.first_row - first_row : 1;
    uint4* room = dynamic_shared<uint4>();
    values = stage<LINE_BYTES>(room, all_values, first_block * (M * N), blocks * (M * N));
    columns = stage<16>(room, all_columns, first_block, blocks);
    ends = stage<16>(room, all_ends, first_row, rows);
  }

  __device__ bool is_whole() const { return piece == WHOLE_ROWS; }
};
