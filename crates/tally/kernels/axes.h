// The bin of a value, or -1 for one outside the axis. src/axis.rs makes `TallyAxis` and has the same functions.
// Arithmetic only estimates a bin, and comparison with its edge decides, so every device finds the same one.
#pragma once

namespace deuteron::tally {

// A product and a sum that are never fused with their neighbours.
#ifdef DEUTERON_CUDA
__device__ __forceinline__ double times(double a, double b) { return __dmul_rn(a, b); }
__device__ __forceinline__ double plus(double a, double b) { return __dadd_rn(a, b); }
#else
#ifdef DEUTERON_HIP
#define DEUTERON_UNFUSED _Pragma("clang fp contract(off)")
#else
#define DEUTERON_UNFUSED
#endif
__device__ __forceinline__ double times(double a, double b) { DEUTERON_UNFUSED return a * b; }
__device__ __forceinline__ double plus(double a, double b) { DEUTERON_UNFUSED return a + b; }
#undef DEUTERON_UNFUSED
#endif

// Adding 2⁵² rounds to the nearest edge's number, and leaves that in the low word.
__device__ __forceinline__ i32 uniform_bin(const TallyAxis axis, double x) {
  const double shifted = plus((x - axis.low) * axis.scale, 0x1p52);
  const double edge = plus(times(shifted - 0x1p52, axis.width), axis.low);
  const i32 bin = min(u32(__double2loint(shifted)) - (x < edge), u32(axis.bins - 1));
  return x >= axis.low && x <= axis.high ? bin : -1;
}

__device__ __forceinline__ i32 periodic_bin(const TallyAxis axis, double x) {
  if (!(x >= axis.low && x < axis.high)) {
    if (!isfinite(x)) return -1;
    const double period = axis.high - axis.low;
    x = fma(-floor(times(plus(x, -axis.low), 1 / period)), period, x);
    if (!(x >= axis.low && x < axis.high)) return x < axis.low ? axis.bins - 1 : 0;
  }
  return uniform_bin(axis, x);
}

// `guide` gives the lowest bin that a slot of values can be in, and a bisection of `edges` does the rest.
template <class Guide, class Edges>
__device__ __forceinline__ i32 listed_bin(const TallyAxis axis, const Guide& guide, const Edges& edges, double x) {
  if (!(x >= axis.low && x <= axis.high)) return -1;
  const double key = axis.is_keyed_by_bits ? double(__double_as_longlong(x) - __double_as_longlong(axis.low))
                                           : plus(x, -axis.low);
  i32 bin = axis.scale > 0 ? guide[i32(times(key, axis.scale))] : 0;
  for (i32 step = axis.first_step; step > 0; step /= 2) {
    const i32 probe = min(bin + step, axis.bins - 1);
    if (x >= edges[probe]) bin = probe;
  }
  return bin;
}

}  // namespace deuteron::tally
