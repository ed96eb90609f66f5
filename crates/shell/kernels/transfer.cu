// Copies between vectors and buffers, and the reflection; the twins are in src/matvec/cpu/transfer.rs.
// From the host: THREADS, and the BLOCK of numbers that they take.
#include "spectator.h"
#include "instructions.h"

// Several ranks' sums can meet in one number, so adding is atomic.
template <bool ADDS>
__global__ void __launch_bounds__(THREADS) copy_rectangles(const Numbered* rectangles, u32 count, const void* source, void* target) {
  const Numbered numbered = containing(rectangles, count, blockIdx.x);
  const Rectangle& rectangle = numbered.rectangle;
  const Number* from = static_cast<const Number*>(source) + rectangle.offsets[0];
  Number* to = static_cast<Number*>(target) + rectangle.offsets[1];
  const u64 start = (blockIdx.x - numbered.first) * BLOCK;
  const u32 first_row = start / rectangle.columns, first_column = start % rectangle.columns;
#pragma unroll 8
  for (u32 step = threadIdx.x; step < BLOCK; step += THREADS) {
    const u64 row = first_row + (first_column + step) / rectangle.columns, column = (first_column + step) % rectangle.columns;
    if (row >= rectangle.rows) continue;
    const Number value = load(from + row * rectangle.pitches[0] + column);
    if constexpr (ADDS) add_global(to + row * rectangle.pitches[1] + column, value);
    else to[row * rectangle.pitches[1] + column] = value;
  }
}

__global__ void __launch_bounds__(THREADS) reflect(const ReflectedSector* sectors, u32 count, const u32* jumps, u64 length, double own,
                                                   double first_image, double second_image, const void* fetched, void* vector) {
  const u64 index = blockIdx.x * u64(THREADS) + threadIdx.x;
  if (index >= length) return;
  const ReflectedSector sector = containing(sectors, count, index);
  Number& value = static_cast<Number*>(vector)[sector.offsets[0] + index - sector.first];
  Number sum = Scalar(own) * value;
  if (first_image != 0) {
    const u64 line = (index - sector.first) / sector.shape[1];
    const u32 row = jumps[sector.jumps[0] + line], column = jumps[sector.jumps[1] + index - sector.first - line * sector.shape[1]];
    const u64 place = sector.offsets[1] + u64(row / 2) * sector.shape[1] + column / 2;
    sum = sum + scaled(with_sign(static_cast<const Number*>(fetched)[place], row ^ column), first_image, second_image);
  }
  value = sum;
}
