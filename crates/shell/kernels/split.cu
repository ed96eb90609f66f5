// Turns a tandem into the `SplitTandem` of matrix_unit.h, in place. From the host: THREADS, and the SCALE of its numbers.
#include "numbers.h"
#include "matrix_unit.h"

__device__ __forceinline__ u32 word(float coefficient) {
  const float value = SCALE * coefficient;
  const u32 high = to_f16(value);
  return high | to_f16(0x1p11f * (value - from_f16(high))) << 16;
}

__global__ void __launch_bounds__(THREADS) split(void* vector, u64 length) {
  const u64 index = blockIdx.x * u64(THREADS) + threadIdx.x;
  if (index >= length) return;
  const Tandem both = static_cast<const Tandem*>(vector)[index];
  static_cast<SplitTandem*>(vector)[index] = {word(both.x), word(both.y)};
}
