// What NVIDIA and AMD GPUs share: values cross lanes one 32-bit word at a time.
namespace deuteron {

template <class T, class Move>
__device__ __forceinline__ T move_words(T value, Move move) {
  constexpr int COUNT = (sizeof(T) + 3) / 4;
  u32 words[COUNT] = {};
  memcpy(words, &value, sizeof(T));
#pragma unroll
  for (int i = 0; i < COUNT; i++) words[i] = move(words[i]);
  memcpy(&value, words, sizeof(T));
  return value;
}
template <class T>
__device__ __forceinline__ T wave_shuffle(T value, int lane) {
  return move_words(value, [lane](u32 word) { return shuffle_word(word, lane); });
}
template <class T>
__device__ __forceinline__ T wave_shuffle_xor(T value, int mask) {
  return move_words(value, [mask](u32 word) { return shuffle_word_xor(word, mask); });
}

}  // namespace deuteron

// The block's share of the memory that the launch asked for with `Grid::shared_bytes`.
template <class T>
__device__ __forceinline__ T* dynamic_shared() {
  extern __shared__ __attribute__((aligned(16))) u8 deuteron_dynamic_shared[];
  return reinterpret_cast<T*>(deuteron_dynamic_shared);
}
