// The first place in [begin, end) whose column is at least `column`, or else `end`.
template <class Index>
__device__ __forceinline__ Index first_from(const u32* columns, Index begin, Index end, u32 column) {
  while (begin < end) {
    const Index middle = begin + (end - begin) / 2;
    if (columns[middle] < column) begin = middle + 1;
    else end = middle;
  }
  return begin;
}
