// The wave primitives of NVIDIA GPUs.
#define DEUTERON_CUDA 1
#define DEUTERON_EXPORT

constexpr int WAVE_LANES = 32;

namespace deuteron {

__device__ __forceinline__ int wave_lane() {
  int lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
}
__device__ __forceinline__ u64 wave_ballot(bool vote) { return __ballot_sync(~0u, vote); }
__device__ __forceinline__ u32 shuffle_word(u32 word, int lane) { return __shfl_sync(~0u, word, lane); }
__device__ __forceinline__ u32 shuffle_word_xor(u32 word, int mask) { return __shfl_xor_sync(~0u, word, mask); }
__device__ __forceinline__ void wave_sync() { __syncwarp(); }

}  // namespace deuteron
