// Single instructions of NVIDIA's GPUs that their compiler would not choose, each with its plain twin.

// base + STRIDE bytes × index. The compiler would merge the sums that made `base` into every use.
template <int STRIDE, class T>
__device__ __forceinline__ T* stepped(T* base, u32 index) {
#ifdef DEUTERON_CUDA
  asm("mad.wide.u32 %0, %1, %2, %0;" : "+l"(base) : "r"(index), "n"(STRIDE));
  return base;
#else
  return (T*)((const char*)base + u64(index) * STRIDE);
#endif
}

// *from if `open`, or else 0, without a branch. No kernel that is running may write there.
template <class T>
__device__ __forceinline__ T load_if(bool open, const T* from) {
  return open ? __ldg(from) : T{};
}

// `atomicAdd` in global memory. Behind `stepped`, the compiler would test at run time which memory it is.
template <class Real>
__device__ __forceinline__ void add_global(Real* to, double value) {
#ifdef DEUTERON_CUDA
  if constexpr (sizeof(Real) == 8) asm volatile("red.global.add.f64 [%0], %1;" ::"l"(to), "d"(value));
  else asm volatile("red.global.add.f32 [%0], %1;" ::"l"(to), "f"(float(value)));
#else
  atomicAdd(to, Real(value));
#endif
}

// Shared memory where a load or a store may be skipped. The compiler would branch around each.
template <class T>
struct Skippable {
#ifdef DEUTERON_CUDA
  u32 address;

  __device__ explicit Skippable(T* first) : address(__cvta_generic_to_shared(first)) { asm("" : "+r"(address)); }
  __device__ void advance(u32 count) { address += count * sizeof(T); }
  __device__ T load_if(bool open) const {
    T value{};
    if constexpr (sizeof(T) == 8)
      asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p ld.shared.f64 %0, [%2]; }" : "+d"(value) : "r"(u32(open)), "r"(address) : "memory");
    else
      asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0; @p ld.shared.v2.f64 {%0, %1}, [%3]; }"
                   : "+d"(value.x), "+d"(value.y) : "r"(u32(open)), "r"(address) : "memory");
    return value;
  }
  __device__ void store_if(bool open, T value) const {
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0; @p st.shared.v2.f64 [%3], {%0, %1}; }"
                 :: "d"(value.x), "d"(value.y), "r"(u32(open)), "r"(address) : "memory");
  }
#else
  T* address;

  __device__ explicit Skippable(T* first) : address(first) {}
  __device__ void advance(u32 count) { address += count; }
  __device__ T load_if(bool open) const { return open ? *address : T{}; }
  __device__ void store_if(bool open, T value) const {
    if (open) *address = value;
  }
#endif
  __device__ Skippable operator[](u32 index) const {
    Skippable other = *this;
    other.advance(index);
    return other;
  }
};
