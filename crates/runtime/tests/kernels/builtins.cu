// Uses the built-in functions that the guide promises. `one` is 1, but the compiler cannot know.
__device__ __noinline__ double hypotenuse(double2 sides) { return sqrt(fma(sides.x, sides.x, sides.y * sides.y)); }

__global__ void builtins(u32 one, i64* whole, double* real, u32* cells) {
  const u64 high = u64(one) << 40;
  const i64 integers[] = {
      __popcll(high + 3), __ffs(8 * one), __ffsll(high), __clz(one), __clzll(high), __clz(one - 1),
      __umulhi(one << 31, 6u), i64(__umul64hi(high, high)), __float_as_int(float(one)),
      __double_as_longlong(2.0 * one), __double2hiint(-1.0 * one), i64(min(high, u64(7))), max(-i64(high), i64(-7))};
  const double reals[] = {
      hypotenuse(make_double2(3 * one, 4)), rsqrt(4.0 * one), fmaxf(one, 0.5f), min(2.0 * one, 3.0),
      __int_as_float(0x3FC00000 * one), __longlong_as_double(0x4008000000000000 * one), exp(1.0 - one), floor(-0.5 * one)};
  for (int i = 0; i < 13; i++) whole[i] = integers[i];
  for (int i = 0; i < 8; i++) real[i] = reals[i];

  *reinterpret_cast<uint4*>(cells) = make_uint4(12, 12, 12, 12);
  __threadfence();
  atomicSub(cells, one);
  atomicAnd(cells + 1, 6u);
  atomicXor(cells + 2, 6u);
  atomicExch(cells + 3, atomicAdd(cells, one));
}
