// Reads eight pairs for each thread. They are at most ½, so nothing is written, but the compiler cannot know.
__global__ void read_all(double2* pairs) {
  double2* own = pairs + blockIdx.x * u64(8 * blockDim.x) + threadIdx.x;
  double sum = 0;
#pragma unroll
  for (int i = 0; i < 8; i++) {
    const double2 pair = own[i * blockDim.x];
    sum += pair.x + pair.y;
  }
  if (sum > 16) own->x = 0;
}
