// A panel holds a band of lines as [moving determinant][line], in whole sets of 16 lines.

// This mirrors src/gpu/one_sided.rs.
struct Band { u64 panel; u32 first_line, lines, pitch, first_strip, strips, first_cell, cells, spectators; };

// Where lines g and g + 8 of a set lie, side by side, in the source panel. The four rows that a warp loads
// at once fall in different banks of the L1 cache if they differ modulo 4.
__device__ __forceinline__ u32 source_place(u32 row, u32 g) { return 2 * g ^ 4 * (row & 3); }
