// Collectives over aligned groups of 32 lanes. Every lane of a group that has not returned must make the same call.
// The two groups of a 64-lane wave are independent.

namespace deuteron {
// The first lane of this thread's group, within its wave.
__device__ __forceinline__ int group_start() { return WAVE_LANES == 32 ? 0 : wave_lane() & 32; }
}  // namespace deuteron

// This thread's place in its group.
__device__ __forceinline__ int lane32() { return deuteron::wave_lane() & 31; }

// Bit i is the vote of lane i; a lane that has returned votes 0.
__device__ __forceinline__ u32 ballot32(bool vote) { return u32(deuteron::wave_ballot(vote) >> deuteron::group_start()); }

// The `value` of lane `lane` mod 32.
template <class T>
__device__ __forceinline__ T shuffle32(T value, int lane) {
  static_assert(sizeof(T) <= 64, "a shuffle moves at most 64 bytes");
  return deuteron::wave_shuffle(value, deuteron::group_start() | (lane & 31));
}

// The `value` of lane `lane32() ^ mask`.
template <class T>
__device__ __forceinline__ T shuffle_xor32(T value, int mask) {
  static_assert(sizeof(T) <= 64, "a shuffle moves at most 64 bytes");
  return deuteron::wave_shuffle_xor(value, mask & 31);
}

// Makes the group's earlier writes to shared memory visible to all its lanes.
__device__ __forceinline__ void sync32() { deuteron::wave_sync(); }

// D += A B for a 16×8 A and an 8×8 B, spread over all 32 lanes of a group. Lane 4g + t holds
//   a = {A[g][t], A[g+8][t], A[g][t+4], A[g+8][t+4]},  b = {B[t][g], B[t+4][g]},
//   d = {D[g][2t], D[g][2t+1], D[g+8][2t], D[g+8][2t+1]}.
// This is the plain twin of `mma_16x8x8`: 32 shuffles and 32 multiply-adds a lane.
__device__ __forceinline__ void mma_16x8x8_plain(double (&d)[4], const double (&a)[4], const double (&b)[2]) {
  const int g = lane32() >> 2, t = lane32() & 3;
#pragma unroll
  for (int k = 0; k < 8; k++) {
    const double upper = shuffle32(a[k / 4 * 2], 4 * g + k % 4), lower = shuffle32(a[k / 4 * 2 + 1], 4 * g + k % 4);
#pragma unroll
    for (int j = 0; j < 2; j++) {
      const double right = shuffle32(b[k / 4], 4 * (2 * t + j) + k % 4);
      d[j] = fma(upper, right, d[j]);
      d[2 + j] = fma(lower, right, d[2 + j]);
    }
  }
}

__device__ __forceinline__ void mma_16x8x8(double (&d)[4], const double (&a)[4], const double (&b)[2]) {
#if defined(DEUTERON_CUDA) && __CUDA_ARCH__ >= 900
  asm volatile("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
               : "+d"(d[0]), "+d"(d[1]), "+d"(d[2]), "+d"(d[3])
               : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
#elif defined(DEUTERON_CUDA) && __CUDA_ARCH__ >= 800
  // a[i] is the fragment of the 8×4 quarter of A in row half i % 2 and column half i / 2.
#pragma unroll
  for (int i = 0; i < 4; i++)
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
                 : "+d"(d[i % 2 * 2]), "+d"(d[i % 2 * 2 + 1])
                 : "d"(a[i]), "d"(b[i / 2]));
#elif defined(DEUTERON_HOST)
  // One exchange of whole fragments costs one fiber switch, where the plain twin costs 32.
  struct Fragments { double a[4], b[2]; };
  const auto& exchange = deuteron::publish(Fragments{{a[0], a[1], a[2], a[3]}, {b[0], b[1]}});
  const auto of = [&](int lane) -> const Fragments& {
    return *reinterpret_cast<const Fragments*>(exchange.slots[deuteron::group_start() + lane]);
  };
  const int g = lane32() >> 2, t = lane32() & 3;
  double sum[4] = {d[0], d[1], d[2], d[3]};
#pragma GCC unroll 8
  for (int k = 0; k < 8; k++)
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
      sum[i] = fma(of(4 * g + k % 4).a[k / 4 * 2 + i / 2], of(4 * (2 * t + i % 2) + k % 4).b[k / 4], sum[i]);
  memcpy(d, sum, sizeof sum);
#else
  mma_16x8x8_plain(d, a, b);
#endif
}
