// D += A B on the matrix unit, where one factor is coefficients and the other is V. The lanes hold what they do for
// `mma_16x8x8`.
//
// One vector is multiplied in f64. A tandem is multiplied in f16, with 22 bits and sums in f32. Each coefficient is
// split into two f16, x = h + 2⁻¹¹ l, which share a word and count as two steps of the inner dimension. So the word
// (v, 2⁻¹¹ v) as the other factor gives v x, and two instructions do that for the two f16 of V = v + v′.

// A tandem after `split`.
struct alignas(8) SplitTandem { u32 x, y; };
// The words of v and v′, which the host has made.
struct alignas(8) SplitElement { u32 high, low; };

// Those of both f16 in a word.
constexpr u32 SIGN_BITS = 0x80008000;

__device__ __forceinline__ SplitElement with_sign(SplitElement value, u32 sign) { return {value.high ^ sign % 2 * SIGN_BITS, value.low ^ sign % 2 * SIGN_BITS}; }
__device__ __forceinline__ SplitTandem with_sign(SplitTandem value, u32 sign) { return {value.x ^ sign % 2 * SIGN_BITS, value.y ^ sign % 2 * SIGN_BITS}; }
__device__ __forceinline__ SplitTandem with_second_sign(SplitTandem value, u32 sign) { return {value.x, value.y ^ sign * SIGN_BITS}; }

// An entry of the source vector; the same in a register; a sum of products; and an element of V.
using Source = Either<TANDEM, SplitTandem, Number>::Type;
using Input = Either<TANDEM, SplitTandem, double>::Type;
using Sum = Either<TANDEM, Tandem, double>::Type;
using Element = Either<TANDEM, SplitElement, double>::Type;

// A lane's two elements of V as the right factor, in the order in which the instruction takes them.
struct alignas(16) SplitFactor { u32 high[2], low[2]; };
using RightFactor = Either<TANDEM, SplitFactor, Two<double>>::Type;

__device__ __forceinline__ Two<double> right_factor(double first, double second) { return {{first, second}}; }
__device__ __forceinline__ SplitFactor right_factor(SplitElement first, SplitElement second) { return {{first.high, second.high}, {first.low, second.low}}; }

// An f16 has the bits of an f32 that is 2¹¹² times smaller, subnormal or not. The twins are in src/matvec/gpu/matrix.rs.
__device__ __forceinline__ float from_f16(u32 bits) { return __uint_as_float((bits & 0x8000) << 16 | (bits & 0x7fff) << 13) * 0x1p112f; }

__device__ __forceinline__ u32 to_f16(float value) {
  const u32 bits = __float_as_uint(value * 0x1p-112f);
  return (bits >> 16 & 0x8000) | ((bits & 0x7fffffff) + 0x1000) >> 13;
}

__device__ __forceinline__ void mma_f16(float (&d)[4], const u32 (&a)[4], const u32 (&b)[2]) {
#if defined(DEUTERON_CUDA) && __CUDA_ARCH__ >= 800
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
#else
  double sums[4] = {d[0], d[1], d[2], d[3]};
  for (int shift = 0; shift < 32; shift += 16) {
    const double left[4] = {from_f16(a[0] >> shift), from_f16(a[1] >> shift), from_f16(a[2] >> shift), from_f16(a[3] >> shift)};
    const double right[2] = {from_f16(b[0] >> shift), from_f16(b[1] >> shift)};
    mma_16x8x8(sums, left, right);
  }
  for (int i = 0; i < 4; i++) d[i] = sums[i];
#endif
}

__device__ __forceinline__ void multiply_add(double (&d)[4], const double (&a)[4], const Two<double>& b) { mma_16x8x8(d, a, b.of); }
__device__ __forceinline__ void multiply_add(double (&d)[4], const double (&a)[4], const double (&b)[2]) { mma_16x8x8(d, a, b); }

// Each instruction takes the two halves of line g, or of line g + 8, as its rows g and g + 8.
__device__ __forceinline__ void multiply_add(Tandem (&d)[4], const SplitTandem (&a)[4], const SplitFactor& b) {
#pragma unroll
  for (int line = 0; line < 2; line++) {
    const u32 inputs[4] = {a[line].x, a[line].y, a[2 + line].x, a[2 + line].y};
    float sums[4] = {d[2 * line].x, d[2 * line + 1].x, d[2 * line].y, d[2 * line + 1].y};
    mma_f16(sums, inputs, b.low);
    mma_f16(sums, inputs, b.high);
    d[2 * line] = {sums[0], sums[2]};
    d[2 * line + 1] = {sums[1], sums[3]};
  }
}

__device__ __forceinline__ void multiply_add(Tandem (&d)[4], const SplitElement (&a)[4], const SplitTandem (&b)[2]) {
  const u32 high[4] = {a[0].high, a[1].high, a[2].high, a[3].high}, low[4] = {a[0].low, a[1].low, a[2].low, a[3].low};
  const u32 inputs[2][2] = {{b[0].x, b[1].x}, {b[0].y, b[1].y}};
  float sums[2][4] = {{d[0].x, d[1].x, d[2].x, d[3].x}, {d[0].y, d[1].y, d[2].y, d[3].y}};
#pragma unroll
  for (int half = 0; half < 2; half++) {
    mma_f16(sums[half], low, inputs[half]);
    mma_f16(sums[half], high, inputs[half]);
  }
#pragma unroll
  for (int i = 0; i < 4; i++) d[i] = {sums[0][i], sums[1][i]};
}
