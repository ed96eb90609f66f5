// What both kernels share for the terms that move only a row, or only a column: usually the forces between like nucleons.
//
// The side that stays gives the lines. A band of them is packed into a panel, [moving determinant][line],
// small enough for the L2 cache, so that every gather and every atomic is of whole aligned sectors. A warp
// takes one spectator across the band.
//
// From the host: WARPS a block; MOST_LINKS of a cell; REGISTER_GROUPS, the groups of 8 pairs held at once.
// From the kernel: Sum, the entry of a panel; `place_of_line` in a row of the source panel.

constexpr u32 HELD = 8 * REGISTER_GROUPS;

// Copies 32 determinants of a band from `x` to the source panel and clears the target panel, or with
// UNPACK adds the target panel to `y`. Where the lines are rows, it transposes through shared memory.
// With `evens_first`, the target panel has the even lines of each eight before the odd.
template <bool LINES_ARE_ROWS, bool UNPACK>
__global__ void __launch_bounds__(256) repack(const Band* bands, const PanelStrip* strips, u64 vector, void* source_panel, void* target_panel,
                                              u32 evens_first, float scale) {
  // A split tandem is only copied, so it can pass for a Sum.
  Sum *source = static_cast<Sum*>(source_panel), *target = static_cast<Sum*>(target_panel);
  __shared__ Sum tile[32][33];
  const Band band = bands[blockIdx.y];
  const PanelStrip strip = containing(strips + band.first_strip, band.strips, 32 * blockIdx.x);
  const u32 first = 32 * blockIdx.x - strip.first, fast = threadIdx.x % 32, slow = threadIdx.x / 32;
  if (first >= strip.length) return;
  const u32 count = min(strip.length - first, 32u);
  const u64 panel = band.panel + u64(32 * blockIdx.x) * band.pitch;
  const auto coefficient = [&](u32 determinant, u32 line) -> Number& {
    const u64 moving = first + determinant, staying = band.first_line + line;
    return reinterpret_cast<Number*>(vector)[strip.sector_offset + (LINES_ARE_ROWS ? staying * strip.columns + moving : moving * strip.columns + staying)];
  };

  for (u32 base = 0; base < band.pitch; base += 32) {
    // Runs `action` on a tile, with the lanes along a row of the vector or of the panel.
    const auto over_tile = [&](bool lanes_are_determinants, auto action) {
#pragma unroll
      for (u32 step = 0; step < 32; step += 8) {
        const u32 determinant = lanes_are_determinants ? fast : slow + step, line = lanes_are_determinants ? slow + step : fast;
        if (determinant < count && base + line < band.pitch) action(determinant, base + line, tile[determinant][line]);
      }
      __syncthreads();
    };
    if constexpr (UNPACK) {
      over_tile(false, [&](u32 determinant, u32 line, Sum& held) {
        held = target[panel + determinant * band.pitch + (evens_first ? (line & ~7u) | (line & 1) << 2 | (line & 7) >> 1 : line)];
      });
      over_tile(LINES_ARE_ROWS, [&](u32 determinant, u32 line, Sum& held) {
        // Another launch may be adding to this coefficient.
        if (line < band.lines) add_global(&coefficient(determinant, line), rescaled(held, scale));
      });
    } else {
      over_tile(LINES_ARE_ROWS, [&](u32 determinant, u32 line, Sum& held) {
        held = line < band.lines ? load(&coefficient(determinant, line)) : Number{};
      });
      over_tile(false, [&](u32 determinant, u32 line, Sum& held) {
        source[panel + determinant * band.pitch + place_of_line(determinant, line)] = held;
        target[panel + determinant * band.pitch + line] = {};
      });
    }
  }
}

// A pair that the spectator leaves open: its row of the panel, and twice its place in the channel plus its sign.
struct Open { u32 row, pair; };

// Lists those of this warp's spectator, with HELD blocked ones after them. Then it calls `multiply` with the cell, the
// list and its length.
template <class Multiply>
__device__ __forceinline__ void with_open_pairs(const Band& band, const PanelCell* cells, const PanelLink* links, const u32* jumps, Multiply multiply) {
  __shared__ Open lists[WARPS][MOST_LINKS + HELD];
  Open* open = lists[threadIdx.x / 32];
  const u32 spectator = blockIdx.x * WARPS + threadIdx.x / 32;
  if (spectator >= band.spectators) return;
  const PanelCell cell = containing(cells + band.first_cell, band.cells, spectator);
  jumps += cell.jumps + u64(spectator - cell.first) * cell.slots;

  u32 count = 0;
  for (u32 first = 0; first < cell.link_count; first += 32) {
    const u32 index = first + lane32();
    const PanelLink link = links[cell.links + min(index, cell.link_count - 1)];
    const u32 jump = index < cell.link_count ? __ldg(jumps + link.slot) : BLOCKED;
    const u32 place = compact(jump != BLOCKED, count);
    if (jump != BLOCKED) open[place] = {link.strip_first + jump / 2, 2 * link.pair + jump % 2};
  }
  if (lane32() < HELD) open[count + lane32()] = {BLOCKED, BLOCKED};
  sync32();
  multiply(cell, open, count);
}
