// Lanes of a wave that score into one cell at the same moment add up first, and make one atomic update.
#pragma once

namespace deuteron::tally {

// The lanes that happen to be here together. No result depends on which they are.
struct Lanes {
#ifdef DEUTERON_CUDA
  using Mask = u32;
  const Mask present = __activemask();

  __device__ Mask ballot(bool vote) const { return __ballot_sync(present, vote); }
  template <class T>
  __device__ T shuffle(T value, int lane) const { return __shfl_sync(present, value, lane); }
  template <class T>
  __device__ Mask matching(T key) const { return __match_any_sync(present, key); }
#else
  using Mask = u64;

  __device__ Mask ballot(bool vote) const { return wave_ballot(vote); }
  template <class T>
  __device__ T shuffle(T value, int lane) const { return wave_shuffle(value, lane); }
  // Without an instruction for it, only the lanes that agree with the first are found.
  template <class T>
  __device__ Mask matching(T key) const {
    const bool agrees = key == shuffle(key, __ffsll(ballot(true)) - 1);
    const Mask agreeing = ballot(agrees);
    return agrees ? agreeing : Mask(1) << wave_lane();
  }
#endif
};

// Gives the lowest of the lanes that share a cell their sum, and returns how many they are; the others get 0.
// In each round, the lanes of even rank in a group take in the next lane, and those of odd rank leave.
template <class Cell, class Amount, class Add>
__device__ __forceinline__ u32 combine(Cell cell, Amount& amount, Add add) {
  using Mask = Lanes::Mask;
  const Lanes lanes;
  const Mask group = lanes.matching(cell), below = (Mask(1) << wave_lane()) - 1;
  const u32 rank = __popcll(group & below);
  Mask above = group & ~below & ~(below + 1);
  for (u32 stride = 1; lanes.ballot(above != 0); stride *= 2) {
    const bool stays = (rank & (2 * stride - 1)) == 0;
    const Amount next = lanes.shuffle(amount, above ? __ffsll(above) - 1 : wave_lane());
    if (stays && above) amount = add(amount, next);
    above &= lanes.ballot(stays);
  }
  return rank == 0 ? __popcll(group) : 0;
}

}  // namespace deuteron::tally
