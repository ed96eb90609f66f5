__global__ void nothing(const double* x, double* y, u64 n) {}

// Bound by arithmetic: x ← x·SLOPE + OFFSET, STEPS times over, in LANES independent chains.
__global__ void recur(double* values) {
  const u64 thread = blockIdx.x * u64(blockDim.x) + threadIdx.x;
  double chains[LANES], sum = 0;
  for (int lane = 0; lane < LANES; lane++) chains[lane] = values[thread] + lane;
  for (int step = 0; step < STEPS; step++)
    for (int lane = 0; lane < LANES; lane++) chains[lane] = fma(chains[lane], SLOPE, OFFSET);
  for (int lane = 0; lane < LANES; lane++) sum += chains[lane];
  values[thread] = sum / LANES;
}
