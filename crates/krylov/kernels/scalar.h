// The number type T, real or complex, that the constants SINGLE and COMPLEX choose.

template <bool FIRST, class A, class B>
struct Choose { using Type = A; };
template <class A, class B>
struct Choose<false, A, B> { using Type = B; };

template <class R>
struct Complex {
  R re, im;
  __device__ Complex operator+(Complex z) const { return {re + z.re, im + z.im}; }
  __device__ Complex operator-(Complex z) const { return {re - z.re, im - z.im}; }
  __device__ Complex operator*(Complex z) const { return {re * z.re - im * z.im, re * z.im + im * z.re}; }
  __device__ void operator+=(Complex z) { re += z.re, im += z.im; }
};

using Real = Choose<SINGLE, float, double>::Type;
using T = Choose<COMPLEX, Complex<Real>, Real>::Type;
// T in double precision.
using Wide = Choose<COMPLEX, Complex<double>, double>::Type;

template <class R> __device__ R conjugate(R x) { return x; }
template <class R> __device__ Complex<R> conjugate(Complex<R> z) { return {z.re, -z.im}; }

// |re| + |im|
template <class R> __device__ R magnitude(R x) { return fabs(x); }
template <class R> __device__ R magnitude(Complex<R> z) { return fabs(z.re) + fabs(z.im); }

template <class R> __device__ R reciprocal(R x) { return 1 / x; }
template <class R> __device__ Complex<R> reciprocal(Complex<R> z) {
  const R size = magnitude(z), re = z.re / size, im = z.im / size, norm = (re * re + im * im) * size;
  return {re / norm, -im / norm};
}

template <class To, class R> __device__ To convert(R x) { return To(x); }
template <class To, class R> __device__ To convert(Complex<R> z) {
  return {decltype(To::re)(z.re), decltype(To::re)(z.im)};
}

template <class R> __device__ void atomic_add(R* to, R x) { atomicAdd(to, x); }
template <class R> __device__ void atomic_add(Complex<R>* to, Complex<R> z) {
  atomicAdd(&to->re, z.re);
  atomicAdd(&to->im, z.im);
}

__device__ __forceinline__ u64 thread_index() { return blockIdx.x * u64(blockDim.x) + threadIdx.x; }
