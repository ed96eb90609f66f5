// Each group writes the product of its own 16×8 and 8×8 matrices, by both twins.
__global__ void __launch_bounds__(128, 2) multiply(const double* __restrict__ left, const double* __restrict__ right,
                                                   double* fast, double* plain) {
  const int group = (blockIdx.x * blockDim.x + threadIdx.x) / 32, g = lane32() / 4, t = lane32() % 4;
  const double *A = left + 128 * group, *B = right + 64 * group;
  const double a[4] = {A[8 * g + t], A[8 * (g + 8) + t], A[8 * g + t + 4], A[8 * (g + 8) + t + 4]};
  const double b[2] = {__ldg(B + 8 * t + g), __ldg(B + 8 * (t + 4) + g)};
  double d[4] = {1, 1, 1, 1}, e[4] = {1, 1, 1, 1};
  mma_16x8x8(d, a, b);
  mma_16x8x8_plain(e, a, b);
#pragma unroll
  for (int i = 0; i < 4; i++) {
    const int at = 128 * group + 8 * (g + i / 2 * 8) + 2 * t + i % 2;
    fast[at] = d[i];
    plain[at] = e[i];
  }
}

// Neighbouring groups take different branches, and the last five lanes of each return at once.
__global__ void diverge(u32* out) {
  const u32 rank = threadIdx.y * blockDim.x + threadIdx.x;
  if (lane32() >= 27) return;
  if (rank / 32 % 2) out[rank] = ballot32(rank % 3 == 0);
  else out[rank] = shuffle32(make_uint2(rank, 1000), 5).x + ballot32(true);
}

// Sums through shuffles, shared memory and atomics. Groups beyond `groups` leave before the barrier.
template <class T>
__global__ void sum(const T* values, u64 count, u32 groups, T* total) {
  __shared__ alignas(16) T partial[32];
  if (threadIdx.x / 32 >= groups) return;
  T own = 0;
  const u64 block = blockIdx.y * gridDim.x + blockIdx.x, width = 32 * groups;
  for (u64 i = block * width + threadIdx.x; i < count; i += width * gridDim.x * gridDim.y) own += values[i];
  for (int mask = 16; mask; mask /= 2) own += shuffle_xor32(own, mask);
  if (lane32() == 0) partial[threadIdx.x / 32] = own;
  __syncthreads();
  if (threadIdx.x < groups) atomicAdd(total, partial[groups - 1 - threadIdx.x]);
}

// Reverses each group's values through dynamic shared memory, at its far end.
__global__ void reverse(double* values, u32 skipped) {
  double* staged = dynamic_shared<double>() + skipped;
  const double own = values[threadIdx.x];
  staged[threadIdx.x] = __hiloint2double(__double2hiint(own), __double2loint(own));
  sync32();
  values[threadIdx.x] = staged[threadIdx.x ^ 31];
}
