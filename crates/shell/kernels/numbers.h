// The entries of a work vector, and their arithmetic: see src/matvec/numbers.rs. The host sets SINGLE and TANDEM.

// One coefficient each of two vectors.
struct alignas(8) Tandem { float x, y; };

template <bool FIRST, class A, class B> struct Either { using Type = A; };
template <class A, class B> struct Either<false, A, B> { using Type = B; };

// What multiplies an entry, and the entry itself.
using Scalar = Either<SINGLE, float, double>::Type;
using Number = Either<TANDEM, Tandem, Scalar>::Type;
constexpr int HALVES = TANDEM ? 2 : 1;

// Neighbours that one instruction moves.
template <class T> struct alignas(2 * sizeof(T)) Two { T of[2]; };

__device__ __forceinline__ Tandem operator+(Tandem a, Tandem b) { return {a.x + b.x, a.y + b.y}; }
__device__ __forceinline__ Tandem operator*(float a, Tandem b) { return {a * b.x, a * b.y}; }

// Each half times its own factor. An entry of one vector has only the first.
__device__ __forceinline__ Scalar scaled(Scalar value, Scalar first, Scalar) { return first * value; }
__device__ __forceinline__ Tandem scaled(Tandem value, float first, float second) { return {first * value.x, second * value.y}; }

// The factors of a tandem may have been scaled, and `scale` takes that back from their sums.
template <class T>
__device__ __forceinline__ T rescaled(T sum, float) { return sum; }
__device__ __forceinline__ Tandem rescaled(Tandem sum, float scale) { return scale * sum; }

// -value if the highest bit of `mask` is set. No other is.
__device__ __forceinline__ double flipped(double value, u32 mask) { return __hiloint2double(__double2hiint(value) ^ mask, __double2loint(value)); }
__device__ __forceinline__ float flipped(float value, u32 mask) { return __uint_as_float(__float_as_uint(value) ^ mask); }
__device__ __forceinline__ Tandem flipped(Tandem value, u32 mask) { return {flipped(value.x, mask), flipped(value.y, mask)}; }

// -value if the lowest bit of `sign` is set.
template <class T>
__device__ __forceinline__ T with_sign(T value, u32 sign) { return flipped(value, sign << 31); }

// The same for the second half alone, if there is one. `sign` is 0 or 1.
template <class T>
__device__ __forceinline__ T with_second_sign(T value, u32) { return value; }
__device__ __forceinline__ Tandem with_second_sign(Tandem value, u32 sign) { return {value.x, with_sign(value.y, sign)}; }
