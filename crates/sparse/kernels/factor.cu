// The numeric pass of an incomplete factorisation with N × N blocks. src/factors/eliminate.rs is its twin, and
// gives the formulas. 32 lanes eliminate a row W in place, in the memory of L, D⁻¹ and U.
#include "scalar.h"
#include "search.h"

constexpr u32 AREA = N * N;
constexpr Real REPLACEMENT = 1.618;
// The thread blocks on a multiprocessor, for which a column of a block leaves enough registers.
constexpr int RESIDENT = N * sizeof(T) <= 24 && !COMPLEX ? 3 : N * sizeof(T) <= 64 ? 2 : 1;
// The numbers of A.
using GivenReal = Choose<GIVEN_SINGLE, float, double>::Type;
using Given = Choose<COMPLEX, Complex<GivenReal>, GivenReal>::Type;

__device__ __forceinline__ Real real_part(Real x) { return x; }
__device__ __forceinline__ Real real_part(Complex<Real> z) { return z.re; }
__device__ __forceinline__ T from_real(Real x) { return T{x}; }

// The blocks of W are numbered through L, the diagonal and U.
struct Row {
  u32 own, diagonal, count;
  const u32 *lower_columns, *upper_columns;
  T *lower, *pivot, *upper;

  __device__ T* block(u32 index) const {
    return index < diagonal ? lower + u64(index) * AREA : index == diagonal ? pivot : upper + u64(index - diagonal - 1) * AREA;
  }

  // The block in this column, or `count`.
  __device__ u32 find(u32 column) const {
    if (column == own) return diagonal;
    const u32* columns = column < own ? lower_columns : upper_columns;
    const u32 length = column < own ? diagonal : count - diagonal - 1, at = first_from(columns, 0u, length, column);
    return at == length || columns[at] != column ? count : column < own ? at : diagonal + 1 + at;
  }
};

// A block of another row that lies in the pattern of W.
struct Match { u32 source, target; };

// Calls visit(block of the other row, entry, that entry in W) for the entries of those of `length` blocks that W has
// too. Each lane looks for one block, and then neighbouring lanes take neighbouring entries.
template <class ColumnOf, class Visit>
__device__ __forceinline__ void for_matches(const Row& row, Match* matches, u32 length, ColumnOf column_of, Visit visit) {
  const u32 lane = lane32();
  for (u32 first = 0; first < length; first += 32) {
    const u32 target = first + lane < length ? row.find(column_of(first + lane)) : row.count;
    const u32 found = ballot32(target < row.count);
    if (target < row.count) matches[__popc(found & ((1u << lane) - 1))] = {first + lane, target};
    sync32();
    for (u32 item = lane; item < __popc(found) * AREA; item += 32) {
      const Match match = matches[item / AREA];
      visit(match.source, item % AREA, row.block(match.target)[item % AREA]);
    }
    sync32();
  }
}

// For lane r, the largest entry in line r of W.
__device__ __forceinline__ Real largest_of_line(const Row& row) {
  Real own = 0;
  for (u32 r = 0; r < N; r++) {
    Real most = 0;
    for (u64 item = lane32(); item < u64(row.count) * N; item += 32)
      most = fmax(most, magnitude(row.block(item / N)[r * N + item % N]));
    for (int mask = 16; mask; mask /= 2) most = fmax(most, shuffle_xor32(most, mask));
    if (lane32() == r) own = most;
  }
  return own;
}

// The twin of `invert_pivot` in src/factors/blocks.rs. Lane r brings the scales of line r and of column r.
__device__ __forceinline__ bool invert_pivot(T* a, Real scale, Real column_scale, Real tolerance, bool is_cholesky) {
  const u32 lane = lane32();
  u32 exchanged = 0;
  bool is_sound = true;
  for (u32 k = 0; k < N; k++) {
    const bool is_candidate = lane < N && (is_cholesky ? lane == k : lane >= k);
    const T entry = lane < N ? a[lane * N + k] : T{};
    const Real own_merit = scale == 0 ? 0 : (is_cholesky ? real_part(entry) : magnitude(entry)) / scale;
    Real merit = is_candidate ? own_merit : -1;
    for (int mask = 1; mask < N; mask *= 2) merit = fmax(merit, shuffle_xor32(merit, mask));
    const u32 winners = ballot32(is_candidate && own_merit == merit), best = winners ? __ffs(winners) - 1 : k;
    const Real best_scale = shuffle32(scale, best), moved_scale = shuffle32(scale, k);
    T pivot = shuffle32(entry, best);
    const Real best_merit = shuffle32(own_merit, best), of_column = shuffle32(column_scale, k);
    const bool is_large = best_merit > tolerance || (!is_cholesky && magnitude(pivot) > tolerance * of_column);
    if (!is_large || !isfinite(magnitude(pivot))) {
      pivot = from_real(best_scale != 0 && isfinite(best_scale) ? REPLACEMENT * best_scale : 1);
      is_sound = false;
    }
    if (lane == k) exchanged = best;
    if (lane == best) scale = moved_scale;
    sync32();
    // From here on a lane has a column. Column k is read from the lanes that hold it in `entry`.
    T top = {};
    if (lane < N) {
      top = reciprocal(pivot) * (lane == k ? from_real(1) : a[best * N + lane]);
      a[best * N + lane] = a[k * N + lane];
      a[k * N + lane] = top;
    }
    for (u32 r = 0; r < N; r++) {
      const T factor = shuffle32(entry, r == best ? k : r);
      if (lane < N && r != k) a[r * N + lane] = (lane == k ? T{} : a[r * N + lane]) - factor * top;
    }
    sync32();
  }
  for (int k = N - 1; k >= 0; k--) {
    const u32 other = shuffle32(exchanged, k);
    if (lane >= N || other == k) continue;
    const T kept = a[lane * N + k];
    a[lane * N + k] = a[lane * N + other], a[lane * N + other] = kept;
  }
  sync32();
  return is_sound;
}

// Multiplies the blocks beside the diagonal by D⁻¹. A lane takes a column of a block.
__device__ __forceinline__ void divide_by_pivot(const Row& row) {
  constexpr int UNROLLED = N <= 8 ? N : 1;
  for (u64 item = lane32(); item < u64(row.count) * N; item += 32) {
    if (item / N == row.diagonal) continue;
    T* column = row.block(item / N) + item % N;
    T old[N];
#pragma unroll
    for (u32 m = 0; m < N; m++) old[m] = column[m * N];
#pragma unroll UNROLLED
    for (u32 r = 0; r < N; r++) {
      T sum = {};
#pragma unroll
      for (u32 m = 0; m < N; m++) sum += row.pivot[r * N + m] * old[m];
      column[r * N] = sum;
    }
  }
}

// Eliminates the rows of `wavefronts` wavefronts. Several need a grid of one thread block. `failed` counts the rows
// whose pivots failed, and lists them.
__global__ void __launch_bounds__(THREADS, RESIDENT)
    eliminate(const u64* __restrict__ starts, u64 wavefronts, const u64* __restrict__ offsets,
              const u32* __restrict__ columns, const Given* __restrict__ values, u64 order, const u32* __restrict__ rows,
              const u32* __restrict__ places, const u64* __restrict__ lower_offsets,
              const u32* __restrict__ lower_columns, T* lower, T* inverses, const u64* __restrict__ upper_offsets,
              const u32* __restrict__ upper_columns, T* upper, double shift, double tolerance, bool is_cholesky,
              bool is_equilibrated, u32* failed) {
  __shared__ Match all_matches[THREADS];
  Match* matches = all_matches + threadIdx.x / 32 * 32;
  // The shuffle shows the compiler that all lanes take the same path, so it need not test that at each collective.
  const u32 lane = lane32(), group = shuffle32(u32(thread_index() / 32), 0);
  for (u64 wavefront = 0; wavefront < wavefronts; wavefront++) {
    if (wavefront > 0) __syncthreads();
    const u64 own = starts[wavefront] + group;
    if (own >= starts[wavefront + 1]) continue;
    const u64 first_lower = lower_offsets[own], first_upper = upper_offsets[own];
    const u32 diagonal = lower_offsets[own + 1] - first_lower, count = diagonal + 1 + (upper_offsets[own + 1] - first_upper);
    const Row row = {u32(own), diagonal, count, lower_columns + first_lower, upper_columns + first_upper,
                     lower + first_lower * AREA, inverses + own * AREA, upper + first_upper * AREA};

    const u64 original = rows[own], first = offsets[original];
    const u32 given = offsets[original + 1] - first;
    if (given < count)
      for (u64 item = lane; item < u64(count) * AREA; item += 32) row.block(item / AREA)[item % AREA] = T{};
    sync32();
    for_matches(
        row, matches, given, [&](u32 block) { return places[columns[first + block]]; },
        [&](u32 block, u32 entry, T& to) { to = convert<T>(values[(first + block) * AREA + entry]); });
    Real scale = 0, column_scale = is_equilibrated ? INFINITY : 0;
    if (lane < N) {
      T& entry = row.pivot[lane * (N + 1)];
      entry = original * N + lane < order ? from_real(1 + shift) * entry : from_real(1);
      scale = real_part(entry);
      for (u32 r = 0; r < N; r++) column_scale = fmax(column_scale, magnitude(row.pivot[r * N + lane]));
    }
    sync32();

    // Each lane fetches where one pivot's row of U is, so that the loop over pivots does not wait for that.
    for (u32 done = 0; done < diagonal; done += 32) {
      const u32 pivot = row.lower_columns[min(done + lane, diagonal - 1)];
      const u64 its_start = upper_offsets[pivot];
      const u32 its_length = upper_offsets[pivot + 1] - its_start;
      for (u32 k = 0; k < min(diagonal - done, 32u); k++) {
        const u64 start = shuffle32(its_start, k);
        const T* left = row.lower + u64(done + k) * AREA;
        for_matches(
            row, matches, shuffle32(its_length, k), [&](u32 block) { return upper_columns[start + block]; },
            [&](u32 block, u32 entry, T& to) {
              const T* right = upper + (start + block) * AREA + entry % N;
              T sum = to;
#pragma unroll 8
              for (u32 m = 0; m < N; m++) sum = sum - left[entry / N * N + m] * right[m * N];
              to = sum;
            });
      }
    }

    if (!is_cholesky) scale = largest_of_line(row);
    const bool is_sound = invert_pivot(row.pivot, scale, column_scale, tolerance, is_cholesky);
    if (!is_sound && lane == 0) failed[1 + atomicAdd(failed, 1u)] = own;
    divide_by_pivot(row);
  }
}
