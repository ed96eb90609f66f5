// Whether one marker's step crosses the wall. src/wall.rs makes the tables.
#pragma once
#include "lanes.h"

struct Wall {
  WallShape shape;
  // For each cell: a distance within which there is no wall and no edge of the grid, and where its list starts.
  const double* clearances;
  const u32 *starts, *segments;
  // R and Z of each corner. The first comes again at the end.
  const double* corners;

  INLINE int cell(int axis, double x) const {
    return int(fmin(fmax((x - shape.low[axis]) * shape.cells_per_metre[axis], 0.0), WALL_CELLS - 1.0));
  }
  INLINE double clearance(double R, double Z) const { return clearances[cell(1, Z) * WALL_CELLS + cell(0, R)]; }
  INLINE bool is_on_grid(double R, double Z) const {
    return R >= shape.low[0] && R <= shape.high[0] && Z >= shape.low[1] && Z <= shape.high[1];
  }
};

struct Crossing {
  // The part of the step before the wall; above 1 if there is no crossing.
  double part;
  u32 segment;
};

// The explicit fma gives a corner the same side in both of its segments, so no step slips between them.
INLINE double side(double R, double Z, double along_R, double along_Z) { return fma(along_R, Z, -(along_Z * R)); }

INLINE Crossing first_crossing(const Wall& wall, double R0, double Z0, double R1, double Z1) {
  Crossing first{2, 0};
  const int left = wall.cell(0, fmin(R0, R1)), right = wall.cell(0, fmax(R0, R1)), top = wall.cell(1, fmax(Z0, Z1));
#pragma unroll 1
  for (int row = wall.cell(1, fmin(Z0, Z1)); row <= top; row++) {
    const u32 end = wall.starts[row * WALL_CELLS + right + 1];
#pragma unroll 1
    for (u32 entry = wall.starts[row * WALL_CELLS + left]; entry < end; entry++) {
      const u32 segment = wall.segments[entry];
      const double* at = wall.corners + 2 * segment;
      const double from = side(at[0] - R0, at[1] - Z0, R1 - R0, Z1 - Z0);
      const double to = side(at[2] - R0, at[3] - Z0, R1 - R0, Z1 - Z0);
      if ((from < 0) == (to < 0)) continue;
      const double before = side(R0 - at[0], Z0 - at[1], at[2] - at[0], at[3] - at[1]);
      const double after = side(R1 - at[0], Z1 - at[1], at[2] - at[0], at[3] - at[1]);
      if (before * after > 0) continue;
      const double part = before / (before - after);
      if (part < first.part) first = {part, segment};
    }
  }
  return first;
}
