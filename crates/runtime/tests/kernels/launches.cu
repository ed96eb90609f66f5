struct Line {
  double slope;
  float offset;
  u32 count;
};

template <class Real, int POWER>
__global__ void apply(const Real* x, Real* y, Line line, const Line* more, bool negate) {
  const u32 i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= line.count) return;
  Real value = 1;
  for (int n = 0; n < POWER; n++) value *= x[i];
  y[i] = (negate ? -1 : 1) * (line.slope * value + line.offset + more[1].slope);
}

namespace grids {
// Each thread adds its indices, as decimal digits, to its own cell.
__global__ void number(void* cells) {
  const u32 block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const u32 thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  static_cast<u32*>(cells)[block * blockDim.x * blockDim.y * blockDim.z + thread] +=
      100000 * blockIdx.z + 10000 * blockIdx.y + 1000 * blockIdx.x + 100 * threadIdx.z + 10 * threadIdx.y + threadIdx.x;
}
}  // namespace grids

extern "C" __global__ void contend(i32* whole, float* real) {
  const i32 i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(real, 1);
  atomicAdd(whole, __popc(i));
  atomicMax(whole + 1, min(i, 5000));
  atomicMin(whole + 2, max(-i, -7));
  atomicOr(whole + 3, 1 << i % 9);
  if (atomicCAS(whole + 4, 0, 1) == 0) atomicAdd(whole + 5, 1);
}
