// Arithmetic with a chosen rounding, where there is no instruction for it. Each operation is rounded to nearest, and
// then moved by one place if the sign of its exact error says so.
namespace deuteron {

enum Rounding { rn, rz, ru, rd };

#ifdef __clang__
#define DEUTERON_UNFUSED _Pragma("clang fp contract(off)")
#else
#define DEUTERON_UNFUSED
#endif

// a + b, and what its rounding loses (Knuth).
__device__ inline double two_sum(double a, double b, double& lost) {
  const double sum = a + b, part = sum - a;
  lost = (a - (sum - part)) + (b - part);
  return sum;
}

// A number with the sign of a b + c − r, for an r next to a b + c or 0. The larger term is scaled to about 1, and the
// smaller to at least 2⁻²⁰⁰, so that the error of `fma` is exact (Boldo and Muller, IEEE Trans. Comput. 60 (2011) 157).
__device__ inline double excess(double a, double b, double c, double r) {
  DEUTERON_UNFUSED
  if (!(isfinite(a) && isfinite(b) && isfinite(c))) return 0;
  int of_a, of_b, of_c;
  a = frexp(a, &of_a), b = frexp(b, &of_b), c = frexp(c, &of_c);
  const int top = a * b == 0 ? of_c : c == 0 ? of_a + of_b : max(of_a + of_b, of_c);
  a = ldexp(a, max(min(of_a + of_b - top, 0), -200));
  c = ldexp(c, max(of_c - top, -200));
  double first_lost, second_lost;
  const double product = a * b, fused = fma(a, b, c);
  const double sum = two_sum(product, two_sum(c, fma(a, b, -product), first_lost), second_lost);
  return (fused - ldexp(r, -top)) + (((sum - fused) + second_lost) + first_lost);
}

// `error` is the exact value less `nearest`.
template <Rounding MODE, class T>
__device__ inline T directed(T nearest, double error) {
  const bool rises = error > 0 && (MODE == ru || (MODE == rz && nearest < 0));
  const bool falls = error < 0 && (MODE == rd || (MODE == rz && nearest > 0));
  return rises || falls ? nextafter(nearest, T(rises ? __builtin_inf() : -__builtin_inf())) : nearest;
}

template <Rounding MODE, class T>
__device__ inline T rounded_fma(T a, T b, T c) {
  // Rounding down, terms that cancel give −0.
  if constexpr (MODE == rd) return -rounded_fma<ru>(-a, b, -c);
  else return MODE == rn ? fma(a, b, c) : directed<MODE>(fma(a, b, c), excess(a, b, c, fma(a, b, c)));
}
template <Rounding MODE, class T>
__device__ inline T rounded_sum(T a, T b) { return MODE == rn ? a + b : rounded_fma<MODE>(a, T(1), b); }
template <Rounding MODE, class T>
__device__ inline T rounded_product(T a, T b) { return MODE == rn ? a * b : directed<MODE>(a * b, excess(a, b, 0, a * b)); }
template <Rounding MODE, class T>
__device__ inline T rounded_quotient(T a, T b) {
  const T nearest = a / b;
  if (MODE == rn || !isfinite(a) || b == 0) return nearest;
  return directed<MODE>(nearest, isinf(nearest) ? -nearest : excess(-nearest, b, a, 0) * copysign(1.0, double(b)));
}
template <Rounding MODE, class T>
__device__ inline T rounded_root(T x) { return MODE == rn ? sqrt(x) : directed<MODE>(sqrt(x), excess(-sqrt(x), sqrt(x), x, 0)); }

#undef DEUTERON_UNFUSED

}  // namespace deuteron

#define DEUTERON_ARITHMETIC(T, t, fused, mode)                                                                    \
  __device__ inline T __##t##add_##mode(T a, T b) { return deuteron::rounded_sum<deuteron::mode>(a, b); }         \
  __device__ inline T __##t##sub_##mode(T a, T b) { return deuteron::rounded_sum<deuteron::mode>(a, -b); }        \
  __device__ inline T __##t##mul_##mode(T a, T b) { return deuteron::rounded_product<deuteron::mode>(a, b); }     \
  __device__ inline T __##t##div_##mode(T a, T b) { return deuteron::rounded_quotient<deuteron::mode>(a, b); }    \
  __device__ inline T __##t##rcp_##mode(T x) { return deuteron::rounded_quotient<deuteron::mode>(T(1), x); }      \
  __device__ inline T __##t##sqrt_##mode(T x) { return deuteron::rounded_root<deuteron::mode>(x); }               \
  __device__ inline T __##fused##_##mode(T a, T b, T c) { return deuteron::rounded_fma<deuteron::mode>(a, b, c); }
#define DEUTERON_BOTH(mode) DEUTERON_ARITHMETIC(float, f, fmaf, mode) DEUTERON_ARITHMETIC(double, d, fma, mode)
DEUTERON_BOTH(rz) DEUTERON_BOTH(ru) DEUTERON_BOTH(rd)

// HIP has the rest.
#ifdef DEUTERON_HOST
DEUTERON_BOTH(rn)

namespace deuteron {

// It saturates. As in PTX's `cvt`, NaN gives 0 if both types have 32 bits, and otherwise the top bit alone.
template <Rounding MODE, class Whole, class Real>
inline Whole to_whole(Real given) {
  constexpr Whole FOR_NAN = sizeof(Real) == 4 && sizeof(Whole) == 4 ? 0 : Whole(1ull << (8 * sizeof(Whole) - 1));
  constexpr bool IS_SIGNED = Whole(-1) < 0;
  constexpr Whole MOST = ~0ull >> (64 - 8 * sizeof(Whole) + IS_SIGNED), LEAST = ~MOST;
  const double x = MODE == rn ? rint(given) : MODE == rz ? trunc(given) : MODE == ru ? ceil(given) : floor(given);
  return x != x ? FOR_NAN : x >= double(MOST) ? MOST : x <= double(LEAST) ? LEAST : Whole(x);
}
template <Rounding MODE, class Real, class Whole>
inline Real from_whole(Whole x) { return MODE == rn ? Real(x) : directed<MODE>(Real(x), double((__int128)x - (__int128)Real(x))); }

}  // namespace deuteron

#define DEUTERON_CONVERSION(Real, Whole, name, mode)                                                               \
  inline Whole __##Real##2##name##_##mode(Real x) { return deuteron::to_whole<deuteron::mode, Whole>(x); }         \
  inline Real __##name##2##Real##_##mode(Whole x) { return deuteron::from_whole<deuteron::mode, Real>(x); }
#define DEUTERON_CONVERSIONS(mode)                                                                                 \
  DEUTERON_CONVERSION(float, i32, int, mode) DEUTERON_CONVERSION(float, u32, uint, mode)                           \
  DEUTERON_CONVERSION(float, i64, ll, mode) DEUTERON_CONVERSION(float, u64, ull, mode)                             \
  DEUTERON_CONVERSION(double, i32, int, mode) DEUTERON_CONVERSION(double, u32, uint, mode)                         \
  DEUTERON_CONVERSION(double, i64, ll, mode) DEUTERON_CONVERSION(double, u64, ull, mode)                           \
  inline float __double2float_##mode(double x) { return deuteron::directed<deuteron::mode>(float(x), x - float(x)); }
DEUTERON_CONVERSIONS(rn) DEUTERON_CONVERSIONS(rz) DEUTERON_CONVERSIONS(ru) DEUTERON_CONVERSIONS(rd)
#undef DEUTERON_CONVERSIONS
#undef DEUTERON_CONVERSION
#endif
#undef DEUTERON_BOTH
#undef DEUTERON_ARITHMETIC
