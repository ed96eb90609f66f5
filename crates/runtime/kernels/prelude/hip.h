// The wave primitives of AMD GPUs. A wavefront runs in lockstep, and lanes that have branched away are masked out.
#define DEUTERON_HIP 1
#define DEUTERON_EXPORT __attribute__((used, visibility("default")))

constexpr int WAVE_LANES = DEUTERON_WAVE_LANES;

namespace deuteron {

__device__ __forceinline__ int wave_lane() { return __lane_id(); }
__device__ __forceinline__ u64 wave_ballot(bool vote) { return __ballot(vote); }
__device__ __forceinline__ u32 shuffle_word(u32 word, int lane) { return __shfl(word, lane, WAVE_LANES); }
__device__ __forceinline__ u32 shuffle_word_xor(u32 word, int mask) { return __shfl_xor(word, mask, WAVE_LANES); }
__device__ __forceinline__ void wave_sync() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

}  // namespace deuteron
