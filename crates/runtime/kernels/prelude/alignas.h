// CUDA accepts `__shared__ alignas(16) T x`. GCC and Clang accept only an attribute in that place.
namespace deuteron {
template <class T>
constexpr u64 alignment() { return alignof(T); }
template <u64 BYTES>
constexpr u64 alignment() { return BYTES; }
}  // namespace deuteron

#ifdef __clang__
#pragma clang diagnostic ignored "-Wkeyword-macro"
#endif
#define alignas(...) __attribute__((aligned(::deuteron::alignment<__VA_ARGS__>())))
