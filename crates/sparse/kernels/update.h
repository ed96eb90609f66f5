// y = α sum + β y. With β = 0 the old value is never read.
__device__ __forceinline__ void update(T* y, T alpha, T sum, T beta) {
  *y = magnitude(beta) == 0 ? alpha * sum : alpha * sum + beta * *y;
}
