// Single instructions of NVIDIA's GPUs that their compiler would not choose, each with its plain twin.

#ifdef DEUTERON_CUDA
template <class To, class From>
__device__ __forceinline__ To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}
#endif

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

// *from, through the read-only cache. No kernel that is running may write there.
template <class T>
__device__ __forceinline__ T load(const T* from) {
#ifdef DEUTERON_CUDA
  using Words = typename Either<sizeof(T) == 4, u32, typename Either<sizeof(T) == 8, double, double2>::Type>::Type;
  return same_bits<T>(__ldg(reinterpret_cast<const Words*>(from)));
#else
  return *from;
#endif
}

// The same if `open`, or else 0, without a branch.
template <class T>
__device__ __forceinline__ T load_if(bool open, const T* from) {
  return open ? load(from) : T{};
}

// V between two pairs, each given as twice its place in the channel plus its sign, or BLOCKED for padding.
template <class T>
__device__ __forceinline__ T element(const T* block, u32 width, u32 out, u32 in) {
  return out == BLOCKED || in == BLOCKED ? T{} : with_sign(load(block + out / 2 * width + in / 2), out ^ in);
}

// `atomicAdd` in global memory. Behind `stepped`, the compiler would test at run time which memory it is.
__device__ __forceinline__ void add_global(double* to, double value) {
#ifdef DEUTERON_CUDA
  asm volatile("red.global.add.f64 [%0], %1;" ::"l"(to), "d"(value));
#else
  atomicAdd(to, value);
#endif
}

__device__ __forceinline__ void add_global(float* to, float value) {
#ifdef DEUTERON_CUDA
  asm volatile("red.global.add.f32 [%0], %1;" ::"l"(to), "f"(value));
#else
  atomicAdd(to, value);
#endif
}

// Where it takes two atomics, a lone vector saves the second.
__device__ __forceinline__ void add_global(Tandem* to, Tandem value) {
#if defined(DEUTERON_CUDA) && __CUDA_ARCH__ >= 900
  asm volatile("red.global.add.v2.f32 [%0], {%1, %2};" ::"l"(to), "f"(value.x), "f"(value.y));
#else
  add_global(&to->x, value.x);
  if (value.y != 0) add_global(&to->y, value.y);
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
    if constexpr (sizeof(T) == 8) {
      double value = 0;
      asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p ld.shared.f64 %0, [%2]; }" : "+d"(value) : "r"(u32(open)), "r"(address) : "memory");
      return same_bits<T>(value);
    } else {
      double2 value{};
      asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0; @p ld.shared.v2.f64 {%0, %1}, [%3]; }"
                   : "+d"(value.x), "+d"(value.y) : "r"(u32(open)), "r"(address) : "memory");
      return same_bits<T>(value);
    }
  }
  __device__ void store_if(bool open, T two) const {
    const double2 value = same_bits<double2>(two);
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
