// The number types as the host compiler's vectors, of the widest kind that the processor has.
#pragma once

#if defined(__AVX512DQ__)
#define LANE_COUNT 8
#elif defined(__AVX2__) && defined(__FMA__)
#define LANE_COUNT 4
#else
#define LANE_COUNT 2
#endif
constexpr int LANES = LANE_COUNT;

typedef double Real __attribute__((vector_size(8 * LANES)));
typedef u64 Bits __attribute__((vector_size(8 * LANES)));
// 32 bits of use. In a product, what stands above them is ignored.
using Word = Bits;
using Mask = decltype(Real{} < Real{});

template <class Vector>
INLINE auto lane(const Vector& vector, int i) { return +vector[i]; }
template <class Vector, class T>
INLINE void set_lane(Vector& to, int i, T value) { to[i] = value; }
INLINE Real splat(double value) { return value - Real{}; }
INLINE Bits bits_of(Real x) { return (Bits)x; }
INLINE Real from_bits(Bits bits) { return (Real)bits; }
INLINE Word low_word(Bits bits) { return bits; }
INLINE Bits widened(Word word) { return word; }
INLINE Real magnitude(Real x) { return from_bits(bits_of(x) & (~u64(0) >> 1)); }

#if LANE_COUNT > 2
// The intrinsics' header would bring in the C library, and the compilers' builtins differ.
INLINE Real root(Real x) { return ({ asm("vsqrtpd %0, %0" : "+v"(x)); x; }); }
INLINE Real mul_add(Real a, Real b, Real c) {
  asm("vfmadd213pd %2, %1, %0" : "+v"(a) : "v"(b), "v"(c));
  return a;
}
INLINE Bits wide_product(Word a, u32 b) {
  asm("vpmuludq %1, %0, %0" : "+v"(a) : "v"(Bits{} + b));
  return a;
}
#else
INLINE Real root(Real x) { return Real{sqrt(x[0]), sqrt(x[1])}; }
INLINE Real mul_add(Real a, Real b, Real c) { return Real{mul_add(a[0], b[0], c[0]), mul_add(a[1], b[1], c[1])}; }
INLINE Bits wide_product(Word a, u32 b) { return (a & 0xFFFFFFFF) * b; }
#endif
INLINE Real inverse_root(Real x) { return 1 / root(x); }

// A bit for each lane that is set.
INLINE u32 lanes_of(Mask mask) {
#if LANE_COUNT == 8
  typedef long long Signs __attribute__((vector_size(64)));
  return __builtin_ia32_cvtq2mask512((Signs)mask);
#elif LANE_COUNT == 4
  return __builtin_ia32_movmskpd256((Real)mask);
#else
  return (mask[0] & 1) | (mask[1] & 2);
#endif
}

// For each lane, four numbers from `offset` on, in a row of `WIDTH`: loaded in pairs, then interleaved.
template <int WIDTH = 4>
INLINE Four<Real> gather(const double* table, Word row, int offset) {
  const auto at = [&](int i) { return table + row[i] * WIDTH + offset; };
  Real columns[4];
#if LANE_COUNT > 2 && (defined(__clang__) || __GNUC__ >= 12)
  typedef double Pair __attribute__((vector_size(16), may_alias));
  for (int k = 0; k < 4; k += 2) {
    const auto two = [&](int i) {
      return __builtin_shufflevector(*(const Pair*)(at(i) + k), *(const Pair*)(at(i + 2) + k), 0, 1, 2, 3);
    };
#if LANE_COUNT == 4
    const Real even = two(0), odd = two(1);
    columns[k] = __builtin_shufflevector(even, odd, 0, 4, 2, 6);
    columns[k + 1] = __builtin_shufflevector(even, odd, 1, 5, 3, 7);
#else
    const Real even = __builtin_shufflevector(two(0), two(4), 0, 1, 2, 3, 4, 5, 6, 7);
    const Real odd = __builtin_shufflevector(two(1), two(5), 0, 1, 2, 3, 4, 5, 6, 7);
    columns[k] = __builtin_shufflevector(even, odd, 0, 8, 2, 10, 4, 12, 6, 14);
    columns[k + 1] = __builtin_shufflevector(even, odd, 1, 9, 3, 11, 5, 13, 7, 15);
#endif
  }
#else
  for (int k = 0; k < 4; k++)
    for (int i = 0; i < LANES; i++) columns[k][i] = at(i)[k];
#endif
  return {columns[0], columns[1], columns[2], columns[3]};
}
