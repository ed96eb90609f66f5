// y = α op(A) x + β y for a large matrix of 1 × 1 blocks, whose speed is that of its scattered reads of x.
//
// 32 lanes take a span of SPAN entries, whatever rows they are in, and a bit marks the last entry of each row. A
// thread block takes neighbouring spans and uses no shared memory, so the part of x that it needs stays in L1.
#include "scalar.h"
#include "update.h"

// A lane takes OWN neighbouring entries at a time, and has AHEAD such reads in flight.
constexpr u32 OWN = 4, STRIDE = 32 * OWN, AHEAD = sizeof(T) <= 8 ? 2 : 1;

struct alignas(16) Columns { u32 of[OWN]; };
struct alignas(16) Values { T of[OWN]; };

// What is read only once should not push x out of L1. Parts that share a sector must pass through it, though.
template <class E>
__device__ __forceinline__ E read_once(const E* from) {
#if defined(DEUTERON_CUDA) && __CUDA_ARCH__ >= 700
  union { E whole; uint4 parts[sizeof(E) / 16]; } found;
#pragma unroll
  for (u32 i = 0; i < sizeof(E) / 16; i++) {
    uint4& to = found.parts[i];
    const uint4* part = reinterpret_cast<const uint4*>(from) + i;
    if constexpr (sizeof(E) == 16)
      asm("ld.global.nc.L1::no_allocate.v4.u32 {%0, %1, %2, %3}, [%4];"
          : "=r"(to.x), "=r"(to.y), "=r"(to.z), "=r"(to.w) : "l"(part));
    else
      asm("ld.global.nc.L1::evict_first.v4.u32 {%0, %1, %2, %3}, [%4];"
          : "=r"(to.x), "=r"(to.y), "=r"(to.z), "=r"(to.w) : "l"(part));
  }
  return found.whole;
#else
  return *from;
#endif
}

struct Entries {
  Columns columns = {};
  Values values = {};
  // Bit e says that entry e ends its row.
  u32 ends = 0;

  // Reads those from `first` on. Unless the span is WHOLE, they may reach past the last one.
  template <bool WHOLE>
  __device__ __forceinline__ void read(const u32* all_ends, const u32* all_columns, const T* all_values, u64 first, u64 count) {
    if (WHOLE || first < count) ends = all_ends[first / 32] >> first % 32 & ((1u << OWN) - 1);
    if constexpr (WHOLE) {
      columns = read_once(reinterpret_cast<const Columns*>(all_columns + first));
      values = read_once(reinterpret_cast<const Values*>(all_values + first));
    } else {
#pragma unroll
      for (u32 e = 0; e < OWN; e++)
        if (first + e < count) columns.of[e] = all_columns[first + e], values.of[e] = all_values[first + e];
    }
  }

  // How many rows end before this lane's entries. `rank` is that before all lanes, and moves past them.
  __device__ __forceinline__ u32 rank_from(u32& rank) const {
    u32 own = rank;
#pragma unroll
    for (u32 e = 0; e < OWN; e++) {
      const u32 lanes = ballot32(ends >> e & 1);
      own += __popc(lanes & ((1u << lane32()) - 1)), rank += __popc(lanes);
    }
    return own;
  }
};

// The rank of a row counts the rows before it that have entries. If GAPS, some have none.
__device__ __forceinline__ u32 row_of(const u32* rows, u32 rank) { return GAPS ? rows[rank] : rank; }

struct Whole { static constexpr bool IS_WHOLE = true; };
struct Cut { static constexpr bool IS_WHOLE = false; };

// Calls work(span, Whole or Cut) for each span of this group of lanes.
template <class Work>
__device__ __forceinline__ void for_spans(u64 count, Work work) {
  const u64 spans = (count + SPAN - 1) / SPAN, end = spans * (blockIdx.x + 1) / gridDim.x;
  // The shuffle shows the compiler that all lanes take the same path, so it need not test that at each collective.
  for (u64 span = spans * blockIdx.x / gridDim.x + shuffle32(threadIdx.x / 32, 0); span < end; span += THREADS / 32) {
    if ((span + 1) * SPAN <= count) work(span, Whole{});
    else work(span, Cut{});
  }
}

// The first row that ends in a span may have begun earlier, and the last may go on. Their sums go to
// rests[2 span] and rests[2 span + 1], for `join`.
__global__ void __launch_bounds__(THREADS, 1)
    multiply(const u32* __restrict__ ranks, const u32* __restrict__ rows, const u32* __restrict__ ends,
             const u32* __restrict__ columns, const T* __restrict__ values, u64 count, const T* __restrict__ x,
             T* __restrict__ y, T* __restrict__ rests, T alpha, T beta) {
  const u32 lane = lane32();
  for_spans(count, [&](u64 span, auto kind) {
    constexpr bool WHOLE = decltype(kind)::IS_WHOLE;
    const u32 first_rank = ranks[span];
    u32 next_rank = first_rank;
    T carry = {}, head = {};
    bool has_head = false;
#pragma unroll 1
    for (u32 done = 0; done < SPAN; done += AHEAD * STRIDE) {
      const u64 first = span * SPAN + done + lane * OWN;
      Entries all[AHEAD];
#pragma unroll
      for (u32 i = 0; i < AHEAD; i++) all[i].template read<WHOLE>(ends, columns, values, first + i * STRIDE, count);
#pragma unroll
      for (u32 i = 0; i < AHEAD; i++)
#pragma unroll
        for (u32 e = 0; e < OWN; e++)
          if (WHOLE || first + i * STRIDE + e < count) all[i].values.of[e] = all[i].values.of[e] * x[all[i].columns.of[e]];
#pragma unroll
      for (u32 i = 0; i < AHEAD; i++) {
        const Entries& own = all[i];
        // The sum of the row that is open after this lane: first of its own entries, then by a segmented scan.
        T open = {};
#pragma unroll
        for (u32 e = 0; e < OWN; e++) open = own.ends >> e & 1 ? T{} : open + own.values.of[e];
        const u32 closers = ballot32(own.ends != 0) << (31 - lane), reach = closers ? __clz(closers) : lane;
#pragma unroll
        for (u32 distance = 1; distance < 32; distance *= 2) {
          const T earlier = shuffle32(open, lane - distance);
          if (distance <= reach) open += earlier;
        }
        if (!closers) open += carry;
        const T before = shuffle32(open, lane - 1);
        T sum = lane == 0 ? carry : before;
        carry = shuffle32(open, 31);
        u32 rank = own.rank_from(next_rank);
#pragma unroll
        for (u32 e = 0; e < OWN; e++) {
          sum += own.values.of[e];
          if (own.ends >> e & 1) {
            if (rank == first_rank) head = sum, has_head = true;
            else update(y + row_of(rows, rank), alpha, sum, beta);
            sum = T{}, rank++;
          }
        }
        sync32();
      }
    }
    if (has_head) rests[2 * span] = head;
    if (lane == 0) rests[2 * span + 1] = carry;
    sync32();
  });
}

// A thread completes the first row that ends in a span, or else sets one of the rows without entries, which `rows`
// lists after the others.
__global__ void join(const u32* __restrict__ ranks, const u32* __restrict__ rows, u64 spans, u64 height,
                     const T* __restrict__ rests, T* y, T alpha, T beta) {
  const u64 span = thread_index();
  if (span >= spans) {
    const u64 rank = ranks[spans] + (span - spans);
    if (GAPS && rank < height) update(y + rows[rank], alpha, T{}, beta);
    return;
  }
  const u32 rank = ranks[span];
  if (ranks[span + 1] == rank) return;
  T sum = rests[2 * span];
  for (u64 earlier = span; earlier-- > 0;) {
    sum += rests[2 * earlier + 1];
    if (ranks[earlier] != rank) break;
  }
  update(y + row_of(rows, rank), alpha, sum, beta);
}

// y += α Aᵀ x, or with the adjoint. A thread block takes a span for each 32 lanes. Scattered atomics are slow, so it
// sums in shared memory the `window` numbers of y around its entry in `centres`.
__global__ void __launch_bounds__(THREADS, COMPLEX ? 1 : 2)
    multiply_transposed(const u32* __restrict__ ranks, const u32* __restrict__ rows, const u32* __restrict__ ends,
                        const u32* __restrict__ columns, const T* __restrict__ values, u64 count,
                        const u32* __restrict__ centres, u32 window, const T* __restrict__ x, T* y, T alpha,
                        bool is_adjoint) {
  T* sums = dynamic_shared<T>();
  const u32 first_column = max(centres[blockIdx.x], window / 2) - window / 2;
  for (u32 i = threadIdx.x; i < window; i += THREADS) sums[i] = T{};
  __syncthreads();
  const u64 span = thread_index() / 32;
  u32 rank = span * SPAN < count ? ranks[span] : 0;
#pragma unroll 4
  for (u32 done = 0; done < SPAN; done += 32) {
    const u64 i = span * SPAN + done + lane32();
    if (i >= count) break;
    const u32 bits = ends[i / 32], column = columns[i];
    const T right = x[row_of(rows, rank + __popc(bits & ((1u << lane32()) - 1)))];
    const T term = alpha * ((is_adjoint ? conjugate(values[i]) : values[i]) * right);
    if (column >= first_column && column - first_column < window) atomic_add(sums + (column - first_column), term);
    else atomic_add(y + column, term);
    rank += __popc(bits);
  }
  __syncthreads();
  for (u32 i = threadIdx.x; i < window; i += THREADS)
    if (magnitude(sums[i]) != 0) atomic_add(y + first_column + i, sums[i]);
}
