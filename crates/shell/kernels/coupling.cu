// The change between coupled vectors and the M-scheme, which src/matvec/coupling/mod.rs explains. The twins are in
// src/matvec/cpu/coupling.rs. From the host: THREADS, ABSENT, and the SQUARE of numbers that a block transposes.
#include "spectator.h"

// A thread takes one pair of multiplets through every M and J. Each half of a tandem has its own `starts`, and its
// weights lie `weights_apart`.
template <bool EXPANDS>
__global__ void __launch_bounds__(THREADS) couple(const CouplingTile* __restrict__ tiles, u32 count, u64 pairs,
                                                  const Projection* __restrict__ projections, const CouplingTerm* __restrict__ terms,
                                                  const void* all_weights, u64 weights_apart, const u32* __restrict__ tables,
                                                  const u64* __restrict__ starts, u32 window, void* coupled_numbers, void* z_numbers) {
  const u64 index = blockIdx.x * u64(THREADS) + threadIdx.x;
  if (index >= pairs) return;
  const CouplingTile tile = containing(tiles, count, index);
  const u64 within = index - tile.first;
  const u32 row = within / tile.columns;
  Scalar* __restrict__ coupled = static_cast<Scalar*>(coupled_numbers) + within;
  struct alignas(sizeof(Number)) Entry { Scalar of[HALVES]; };
  Entry* __restrict__ z = static_cast<Entry*>(z_numbers) + tile.first_column + (within - u64(row) * tile.columns);
  const Scalar* __restrict__ weights = static_cast<const Scalar*>(all_weights) + tile.weights;
  projections += tile.first_projection;
  terms += tile.first_term;
  tables += tile.first_row + row;
  // The sectors in the window follow each other.
  u32 begin = 0, end = tile.projections;
  while (!EXPANDS && begin < end && projections[begin].distance > window) begin++;
  while (!EXPANDS && begin < end && projections[end - 1].distance > window) end--;

  // So many M at a time stay in registers, while the J go by.
  constexpr int HELD = 8;
  for (u32 first = begin; first < end; first += HELD) {
    const u32 held = end - first;
    Entry values[HELD] = {};
    const auto place = [&](int m) {
      const Projection sector = projections[first + m];
      return sector.offset + u64(tables[sector.places] / 2) * sector.pitch;
    };
    if (!EXPANDS && tile.terms > 0) {
#pragma unroll
      for (int m = 0; m < HELD; m++)
        if (m < held) values[m] = z[place(m)];
    }
    for (u32 t = 0; t < tile.terms; t++) {
#pragma unroll
      for (int half = 0; half < HALVES; half++) {
        const u64 start = starts[HALVES * terms[t].spin + half];
        if (start == ABSENT) continue;
        Scalar& number = coupled[start + terms[t].offset];
        Scalar value = EXPANDS || first > begin ? number : 0;
#pragma unroll
        for (int m = 0; m < HELD; m++) {
          if (m >= held) continue;
          const Scalar weight = weights[half * weights_apart + (first + m) * tile.terms + t];
          if (EXPANDS) values[m].of[half] += weight * value;
          else value += weight * values[m].of[half];
        }
        if (!EXPANDS) number = value;
      }
    }
    if (EXPANDS) {
#pragma unroll
      for (int m = 0; m < HELD; m++)
        if (m < held) z[place(m)] = values[m];
    }
  }
}

// Multiplies the numbers of a group of at most MOST lines by its matrix, in registers.
template <int MOST>
__device__ __forceinline__ void mix(Number* numbers, u64 length, const u32* __restrict__ members, u32 size, const Scalar* __restrict__ matrix) {
  Number inputs[MOST];
#pragma unroll
  for (int i = 0; i < MOST; i++) inputs[i] = i < size ? numbers[members[i] * length] : Number{};
  for (u32 row = 0; row < size; row++, matrix += size) {
    Number sum{};
#pragma unroll
    for (int i = 0; i < MOST; i++)
      if (i < size) sum = sum + matrix[i] * inputs[i];
    numbers[members[row] * length] = sum;
  }
}

// The same for any size, from a copy in the same places of the other vector.
__device__ __forceinline__ void mix_large(Number* numbers, Number* copy, u64 length, const u32* __restrict__ members, u32 size,
                                          const Scalar* __restrict__ matrix) {
  constexpr int ROWS = 8;
  for (u32 i = 0; i < size; i++) copy[members[i] * length] = numbers[members[i] * length];
  for (u32 first = 0; first < size; first += ROWS) {
    Number sums[ROWS] = {};
    for (u32 i = 0; i < size; i++) {
      const Number input = copy[members[i] * length];
#pragma unroll
      for (int row = 0; row < ROWS; row++)
        if (first + row < size) sums[row] = sums[row] + matrix[u64(first + row) * size + i] * input;
    }
#pragma unroll
    for (int row = 0; row < ROWS; row++)
      if (first + row < size) numbers[members[first + row] * length] = sums[row];
  }
}

// A block takes 32 numbers of each line of a chunk through all stages, so they stay in the cache. Its warps share
// the groups of a stage.
template <bool EXPANDS>
__global__ void __launch_bounds__(THREADS) rotate(const RotatedChunk* __restrict__ chunks, u32 count, const u32* __restrict__ stages,
                                                  const RotatedGroup* __restrict__ groups, const u32* __restrict__ all_members,
                                                  const void* matrices, void* vector, void* scratch) {
  const RotatedChunk chunk = containing(chunks, count, blockIdx.x);
  const u64 place = (blockIdx.x - chunk.first) * 32 + threadIdx.x % 32;
  Number* numbers = static_cast<Number*>(vector) + chunk.offset + place;
  for (u32 step = 0; step < chunk.stages; step++) {
    if (step > 0) __syncthreads();
    if (place >= chunk.length) continue;
    const u32* ends = stages + chunk.first_stage + (EXPANDS ? chunk.stages - 1 - step : step);
    for (u32 index = ends[0] + threadIdx.x / 32; index < ends[1]; index += THREADS / 32) {
      const RotatedGroup group = groups[index];
      const u32* members = all_members + group.members;
      const Scalar* matrix = static_cast<const Scalar*>(matrices) + group.matrix + (EXPANDS ? group.size * group.size : 0);
      if (group.size <= 2) mix<2>(numbers, chunk.length, members, 2, matrix);
      else if (group.size <= 4) mix<4>(numbers, chunk.length, members, group.size, matrix);
      else if (group.size <= 8) mix<8>(numbers, chunk.length, members, group.size, matrix);
      else if (group.size <= 14) mix<14>(numbers, chunk.length, members, group.size, matrix);
      else mix_large(numbers, static_cast<Number*>(scratch) + chunk.offset + place, chunk.length, members, group.size, matrix);
    }
  }
}

template <bool TO_LINES>
__global__ void __launch_bounds__(THREADS) transpose(const Transposed* __restrict__ parts, u32 count, const u32* __restrict__ tables,
                                                     void* matrix_numbers, void* line_numbers) {
  const Transposed part = containing(parts, count, blockIdx.x);
  const u32 across = (part.columns + SQUARE - 1) / SQUARE, number = blockIdx.x - part.first;
  const u32 top = number / across * SQUARE, left = number % across * SQUARE;
  Number* __restrict__ matrix = static_cast<Number*>(matrix_numbers) + part.offset;
  Number* __restrict__ lines = static_cast<Number*>(line_numbers) + part.lines_offset;
  __shared__ Number square[SQUARE][SQUARE + 1];

  const auto with_matrix = [&] {
#pragma unroll
    for (u32 i = 0; i < SQUARE * SQUARE; i += THREADS) {
      const u32 row = (i + threadIdx.x) / SQUARE, column = (i + threadIdx.x) % SQUARE;
      if (top + row >= part.rows || left + column >= part.columns) continue;
      Number& value = matrix[u64(top + row) * part.columns + left + column];
      if (TO_LINES) square[row][column] = value;
      else value = square[row][column];
    }
  };
  const auto with_lines = [&] {
#pragma unroll
    for (u32 i = 0; i < SQUARE * SQUARE; i += THREADS) {
      const u32 column = (i + threadIdx.x) / SQUARE, row = (i + threadIdx.x) % SQUARE;
      if (top + row >= part.rows || left + column >= part.columns) continue;
      const u32 entry = tables[part.column_table + (left + column) * part.step];
      const u32 sign = entry ^ tables[part.row_table + top + row];
      Number& value = lines[u64(entry / 2) * part.rows + top + row];
      if (TO_LINES) value = with_sign(square[row][column], sign);
      else square[row][column] = with_sign(value, sign);
    }
  };
  if (TO_LINES) with_matrix();
  else with_lines();
  __syncthreads();
  if (TO_LINES) with_lines();
  else with_matrix();
}
