// The preconditioner; its twin is src/matvec/cpu/precondition.rs. From the host: FACTORS per partition, SOFTENING.
#include "spectator.h"

__global__ void precondition(const PreconditionedBlock* blocks, u32 block_count, const u32* row_partitions, const float* row_factors,
                     const u32* column_partitions, const float* column_factors, float shift, void* numbers, u64 length) {
  Number* vector = static_cast<Number*>(numbers);
  const u64 index = blockIdx.x * u64(blockDim.x) + threadIdx.x;
  if (index >= length) return;
  const Number value = vector[index];
  const PreconditionedBlock block = containing(blocks, block_count, index);
  const u64 row = (index - block.first) / block.columns, column = index - block.first - row * block.columns;
  row_factors += u64(row_partitions[block.first_row + row]) * FACTORS;
  column_factors += u64(column_partitions[block.first_column + column]) * FACTORS;
  float energy = 0;
#pragma unroll
  for (int i = 0; i < FACTORS; i++) energy += row_factors[i] * column_factors[i];
  vector[index] = value * (1 / (fmaxf(energy - shift, 0.0f) + SOFTENING));
}
