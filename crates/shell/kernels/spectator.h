// What the kernels share.
#include "numbers.h"

// Twice the index of the determinant reached, plus 1 for a minus sign.
constexpr u32 BLOCKED = ~0u;

// The place of this lane among those that are open, counted on from `count`, which it advances.
__device__ __forceinline__ u32 compact(bool open, u32& count) {
  const u32 votes = ballot32(open), place = count + __popc(votes & ((1u << lane32()) - 1));
  count += __popc(votes);
  return place;
}

// The last of `count` items whose `first` is at most `index`.
template <class Item>
__device__ __forceinline__ const Item& containing(const Item* items, u32 count, u64 index) {
  while (count > 1) {
    const u32 half = count / 2;
    if (items[half].first <= index) items += half;
    count -= half;
  }
  return *items;
}
