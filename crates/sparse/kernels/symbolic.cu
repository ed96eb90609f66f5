// The pattern of C = A B. Each kernel runs twice: to count the blocks of its rows, then to WRITE their columns.

constexpr u32 EMPTY = ~0u, SLOTS = 2 * LIGHT_ROW;

// A group of 32 lanes collects a row in a hash table. A row of more than LIGHT_ROW blocks is counted as
// LIGHT_ROW + 1, and left to `heavy_rows`.
template <bool WRITE>
__global__ void __launch_bounds__(THREADS)
    light_rows(const u64* __restrict__ a_offsets, const u32* __restrict__ a_columns, const u64* __restrict__ b_offsets,
               const u32* __restrict__ b_columns, u64 rows, u32* counts, const u64* c_offsets, u32* c_columns) {
  __shared__ u32 tables[THREADS / 32][SLOTS];
  const u64 row = blockIdx.x * u64(THREADS / 32) + threadIdx.x / 32;
  if (row >= rows || (WRITE && (counts[row] == 0 || counts[row] > LIGHT_ROW))) return;
  const u32 lane = lane32();
  u32* table = tables[threadIdx.x / 32];
  for (u32 slot = lane; slot < SLOTS; slot += 32) table[slot] = EMPTY;
  sync32();

  u32 found = 0;
  for (u64 first = a_offsets[row], end = a_offsets[row + 1]; first < end && found <= LIGHT_ROW; first += 32) {
    const u32 inner = first + lane < end ? a_columns[first + lane] : EMPTY;
    const u64 own_begin = inner == EMPTY ? 0 : b_offsets[inner];
    const u32 own_length = inner == EMPTY ? 0 : b_offsets[inner + u64(1)] - own_begin;
    for (u32 waiting = ballot32(own_length > 0); waiting; waiting &= waiting - 1) {
      const u64 begin = shuffle32(own_begin, __ffs(waiting) - 1);
      const u32 length = shuffle32(own_length, __ffs(waiting) - 1);
      for (u32 done = 0; done < length && found <= LIGHT_ROW; done += 32) {
        bool is_new = false;
        if (done + lane < length) {
          const u32 column = b_columns[begin + done + lane];
          for (u32 slot = __umulhi(column * 0x9E3779B1u, SLOTS);; slot = (slot + 1) % SLOTS) {
            const u32 seen = atomicCAS(table + slot, EMPTY, column);
            is_new = seen == EMPTY;
            if (is_new || seen == column) break;
          }
        }
        found += __popc(ballot32(is_new));
      }
    }
  }
  if constexpr (!WRITE) {
    if (lane == 0) counts[row] = min(found, u32(LIGHT_ROW + 1));
  } else {
    // Move the columns to the front, then put each in the place that its rank gives.
    sync32();
    for (u32 slot = lane, kept = 0; slot < SLOTS; slot += 32) {
      const u32 column = table[slot], used = ballot32(column != EMPTY);
      sync32();
      if (column != EMPTY) table[kept + __popc(used & ((1u << lane) - 1))] = column;
      kept += __popc(used);
    }
    sync32();
    for (u32 i = lane; i < found; i += 32) {
      const u32 column = table[i];
      u32 rank = 0;
#pragma unroll 8
      for (u32 j = 0; j < found; j++) rank += table[j] < column;
      c_columns[c_offsets[row] + rank] = column;
    }
  }
}

// A thread block marks a row in its own bitmap of `words` words, which it finds and leaves clear.
template <bool WRITE>
__global__ void __launch_bounds__(THREADS)
    heavy_rows(const u64* __restrict__ a_offsets, const u32* __restrict__ a_columns, const u64* __restrict__ b_offsets,
               const u32* __restrict__ b_columns, const u32* rows, u64 count, u32* bitmaps, u64 words, u32* counts,
               const u64* c_offsets, u32* c_columns) {
  __shared__ u32 lowest, highest, shares[THREADS];
  u32* bitmap = bitmaps + blockIdx.x * words;
  for (u64 index = blockIdx.x; index < count; index += gridDim.x) {
    const u64 row = rows[index];
    if (threadIdx.x == 0) lowest = EMPTY, highest = 0;
    __syncthreads();
    u32 low = EMPTY, high = 0;
    for (u64 a = a_offsets[row] + threadIdx.x / 32; a < a_offsets[row + 1]; a += THREADS / 32)
      for (u64 inner = a_columns[a], b = b_offsets[inner] + threadIdx.x % 32; b < b_offsets[inner + 1]; b += 32) {
        const u32 word = b_columns[b] / 32;
        atomicOr(bitmap + word, 1u << b_columns[b] % 32);
        low = min(low, word), high = max(high, word);
      }
    atomicMin(&lowest, low);
    atomicMax(&highest, high);
    __syncthreads();

    const u32 span = (highest - lowest) / THREADS + 1;
    const u32 begin = lowest + threadIdx.x * span, end = min(begin + span, highest + 1);
    u32 own = 0, before = 0;
    for (u32 word = begin; word < end; word++) own += __popc(bitmap[word]);
    shares[threadIdx.x] = own;
    __syncthreads();
    for (u32 thread = 0; thread < threadIdx.x; thread++) before += shares[thread];
    if (!WRITE && threadIdx.x == THREADS - 1) counts[row] = before + own;
    for (u32 word = begin; word < end; word++) {
      for (u32 bits = bitmap[word]; WRITE && bits; bits &= bits - 1)
        c_columns[c_offsets[row] + before++] = 32 * word + __ffs(bits) - 1;
      bitmap[word] = 0;
    }
  }
}
