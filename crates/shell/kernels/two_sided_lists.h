// The pairs that a block's row spectator leaves open, for both kernels of the terms that move a row and a column.
//
// A block takes one row spectator and a work item of column spectators. Blocks are in the order of their row
// spectators, so that those in flight share rows in the L2 cache.
//
// From the host: THREADS; LIST, the most pairs in a list of inputs or outputs, and MERGED in that of merged outputs;
// INPUTS and OUTPUTS, the most multiplied at once.

constexpr int IN = 0, OUT = 1, TO_MERGE = 2;
// The lists share arrays. Merged outputs end where the others start.
constexpr int FIRST_OUTPUT = LIST + MERGED, LISTED = FIRST_OUTPUT + LIST;

// What is multiplied at once: where its inputs and outputs start in the lists, counted in twos, and their groups of 8.
struct Part { int first_input, first_output, input_groups, output_groups; };

// 1 where the second half of a tandem has the opposite sign: at an image, if the signatures differ.
using Flips = Two<unsigned char>;

// Values that rarely change are here too, to leave the registers to the coefficients.
struct Lists {
  // For each pair: the start of the row that it leads to, less 1, and where its jumps are in a tile.
  Two<i64> rows[LISTED / 2];
  Two<u32> slots[LISTED / 2];
  Flips flips[TANDEM ? LISTED / 2 : 1];
  // Twice its place in the channel plus its sign, or BLOCKED for padding.
  u32 pairs[LISTED];
  u32 count[3];
  Part part;
  WorkItem item;

  __device__ Flips flips_at(int two) const { return TANDEM ? flips[two] : Flips{}; }
};

// Puts a pair in the lists. Padding takes the first slot of a tile, which is blocked.
__device__ __forceinline__ void enter(Lists& lists, u32 place, i64 row = 0, u32 in_tile = 0, u32 pair = BLOCKED, u32 flip = 0) {
  lists.rows[place / 2].of[place % 2] = row;
  lists.slots[place / 2].of[place % 2] = in_tile;
  lists.pairs[place] = pair;
  if (TANDEM) lists.flips[place / 2].of[place % 2] = flip;
}

// One warp lists the pairs that the row spectator leaves open.
__device__ __forceinline__ void list_open_pairs(Lists& lists, int list, const WorkItem& item, const TwoSidedLink* links, const u32* row_jumps,
                                                u32 window, u32 is_mixed) {
  const u32 link_count = item.link_count[list], first_place = list == IN ? 0 : FIRST_OUTPUT;
  const bool to_merge = MERGED && list == TO_MERGE;
  links += item.links[list];
  if (to_merge) {
    for (u32 place = LIST + lane32(); place < FIRST_OUTPUT; place += 32) enter(lists, place);
    sync32();
  }
  // One load or atomic takes every other pair of a group. Neighbouring links share sectors, so they go there.
  const auto place_of = [&](u32 rank) { return first_place + ((rank & ~7u) | (rank & 3) << 1 | (rank >> 2 & 1)); };
  u32 count = 0;
#pragma unroll
  for (u32 first = 0; first < (LIST > MERGED ? LIST : MERGED); first += 32) {
    if (first >= link_count) break;
    const u32 index = first + lane32();
    const TwoSidedLink link = links[min(index, link_count - 1)];
    const bool is_wanted = index < link_count && link.row_slot != BLOCKED && (list == IN || link.distance <= window);
    const u32 jump = is_wanted ? __ldg(row_jumps + link.row_slot) : BLOCKED;
    u32 place;
    if (to_merge && first == 0) {
      // Two families of four rows by four slots. Open rows go two to a group.
      const u32 rows = ballot32(jump != BLOCKED) & 0x11111111, own = rows >> (lane32() & 16);
      const u32 sizes[2] = {(__popc(rows & 0xffff) + 1u) / 2 * 8, (__popc(rows >> 16) + 1u) / 2 * 8};
      const u32 rank = __popc(own & ((1u << (lane32() & 12)) - 1));
      place = FIRST_OUTPUT - sizes[0] - (lane32() < 16 ? 0 : sizes[1]) + rank / 2 * 8 + 2 * (lane32() & 3) + rank % 2;
      count = sizes[0] + sizes[1];
    } else {
      place = place_of(compact(jump != BLOCKED, count));
    }
    if (jump == BLOCKED) continue;
    enter(lists, place, link.sector_offset + u64(jump / 2) * link.columns - 1, link.in_tile, link.pair == BLOCKED ? BLOCKED : 2 * link.pair + jump % 2,
          link.rotated & is_mixed);
  }
  // The last group of each part may reach past the end.
  const u32 end = min(count + 8 * (LIST / INPUTS), u32(LIST));
  for (u32 rank = count + lane32(); rank < end && !to_merge; rank += 32) enter(lists, place_of(rank));
  if (lane32() == 0) lists.count[list] = count;
}

// Open pairs that are too many to be held at once go in parts. False if there is none of this number.
__device__ __forceinline__ bool find_part(const Lists& lists, u32 number, Part& part) {
  const u32 merged = MERGED ? lists.count[TO_MERGE] : 0;
  const u32 inputs = (lists.count[IN] + 7) / 8, outputs = (merged + lists.count[OUT] + 7) / 8;
  const u32 parts[2] = {(inputs + INPUTS / 8 - 1) / (INPUTS / 8), (outputs + OUTPUTS / 8 - 1) / (OUTPUTS / 8)};
  if (number >= parts[IN] * parts[OUT]) return false;
  part = {0, int(FIRST_OUTPUT - merged) / 2, int(inputs), int(outputs)};
  if (parts[IN] * parts[OUT] == 1) return true;
  const u32 groups = (inputs + parts[IN] - 1) / parts[IN], done = number / parts[IN] * (OUTPUTS / 8);
  part = {int(number % parts[IN] * 4 * groups), part.first_output + int(4 * done), int(groups), min(int(outputs - done), OUTPUTS / 8)};
  return true;
}

// `containing`, with a warp's 32 guesses at a time.
__device__ __forceinline__ const RowClass& class_of(const RowClass* classes, u32 count, u64 block) {
  while (count > 1) {
    const u32 step = (count + 31) / 32, guess = step * lane32();
    const u32 skipped = step * (__popc(ballot32(guess < count && classes[guess].first <= block)) - 1);
    classes += skipped;
    count = min(count - skipped, step);
  }
  return *classes;
}

// Fills the lists, and has the whole block `multiply` each part. Outputs beyond the window are left out.
template <class Multiply>
__device__ __forceinline__ void for_each_part(Lists& lists, const RowClass* classes, u32 class_count, u64 block, const WorkItem* items,
                                              const TwoSidedLink* links, const u32* row_jumps, u32 window, u32 is_mixed, Multiply multiply) {
  const RowClass rows = class_of(classes, class_count, block);
  const u64 index = block - rows.first;
  const WorkItem& item = items[rows.first_item + index % rows.items];
  const int list = threadIdx.x / 32;
  if (list <= (MERGED ? TO_MERGE : OUT))
    list_open_pairs(lists, list, item, links, row_jumps + rows.jumps + index / rows.items * rows.slots, window, is_mixed);
  if (threadIdx.x == THREADS - 1) lists.item = item;
  __syncthreads();

  Part part;
#pragma unroll 1
  for (u32 number = 0; find_part(lists, number, part); number++) {
    if (number > 0) __syncthreads();
    if (threadIdx.x == THREADS - 1) lists.part = part;
    multiply(part);
  }
}
