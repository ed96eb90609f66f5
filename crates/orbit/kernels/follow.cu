// Follows markers. Each lane holds one in registers, and takes the next from a queue when it ends.
// model.h is full_orbit.h or guiding_centre.h.
#include "model.h"
#include "score.h"
#include "wall.h"

// The first row of counters, which src/engine.rs reads. The others are copies of the heating profiles.
enum Counter { TAKEN, ENDED, STEPS };
constexpr u32 NO_MARKER = 0;

struct Lanes {
  Marker marker{};
  // A marker cannot meet the wall before it has gone this far in the poloidal plane.
  Real clearance{};
  // One more than the index of each lane's record.
  Word held{};
  // A bit for each lane with a marker. The others compute on what they last held, and nothing reads it.
  u32 active = 0;

  INLINE void hold(int i, const Record* records, u32 index, Scores& scores) {
    marker.load(i, records[index]);
    set_lane(scores.rate, i, records[index].rate);
    set_lane(clearance, i, 0.0);
    set_lane(held, i, index + 1);
    active |= 1 << i;
  }

  INLINE void take(int i, const Record* records, u32 count, u64* counters, Scores& scores) {
    set_lane(held, i, NO_MARKER);
    active &= ~(1 << i);
    for (u64 index; (index = atomicAdd(counters + TAKEN, u64(1))) < count;)
      if (records[index].end == RUNNING) return hold(i, records, index, scores);
  }

  // Why lane `i` ends, if it does, after a step from (R, phi, Z). A lost marker is put back on the wall.
  INLINE u32 fate(int i, const Wall& wall, double R, double phi, double Z, bool is_slow, bool is_late, u32& segment) {
    const double R1 = lane(marker.R, i), Z1 = lane(marker.Z, i), length = fabs(R1 - R) + fabs(Z1 - Z);
    if (!(length < INFINITY)) {
      set_lane(marker.R, i, R), set_lane(marker.phi, i, phi), set_lane(marker.Z, i, Z);
      return SINGULAR;
    }
    const double left = wall.clearance(R, Z) - length;
    set_lane(clearance, i, left);
    if (left <= 0) {
      const Crossing crossing = first_crossing(wall, R, Z, R1, Z1);
      if (crossing.part <= 1) {
        set_lane(marker.R, i, fma(crossing.part, R1 - R, R));
        set_lane(marker.phi, i, fma(crossing.part, lane(marker.phi, i) - phi, phi));
        set_lane(marker.Z, i, fma(crossing.part, Z1 - Z, Z));
        segment = crossing.segment;
        return WALL;
      }
      if (!wall.is_on_grid(R1, Z1)) return OFF_GRID;
    }
    return is_slow ? ENERGY : is_late ? TIME : RUNNING;
  }
};

// On AMD's GPUs the second bound would count waves, and leave too few registers.
#ifdef DEUTERON_HIP
#define BOUNDS __launch_bounds__(BLOCK_THREADS)
#else
#define BOUNDS __launch_bounds__(BLOCK_THREADS, BLOCKS_PER_MULTIPROCESSOR)
#endif

// Advances every lane by up to `steps` steps. Between launches, `held` remembers each lane's marker.
__global__ void BOUNDS
follow(const Setup setup, const double* flux, const double* current, const double* kicks, const double* clearances,
       const u32* starts, const u32* segments, const double* corners, Record* records, u32 count, u32* held,
       u64* counters, u32 steps) {
  const Physics physics{setup.motion, {setup.field, flux, current}, {setup.collisions, kicks}};
  const Wall wall{setup.wall, clearances, starts, segments, corners};
  Scores scores(setup.scoring, counters + (1 + blockIdx.x % HEATING_COPIES) * COUNTER_ROW);
  Lanes lanes;
  Marker& marker = lanes.marker;
  held += (blockIdx.x * blockDim.x + threadIdx.x) * LANES;
  for (int i = 0; i < LANES; i++) {
    if (held[i] != NO_MARKER) lanes.hold(i, records, held[i] - 1, scores);
    else lanes.take(i, records, count, counters, scores);
  }

  u32 taken = 0;
  for (u32 step = 0; step < steps && lanes.active; step++) {
    const Real R = marker.R, phi = marker.phi, Z = marker.Z;
    marker.extend();
    advance(physics, marker, [&](const Sample& sample) { scores.add(sample, marker, lanes.active); });
    marker.steps += 1;
    taken += LANES == 1 ? 1 : __popc(lanes.active);
    lanes.clearance -= magnitude(marker.R - R) + magnitude(marker.Z - Z);

    const u32 slow = HAS_COLLISIONS ? lanes_of(u_squared(marker) < setup.motion.lowest_u2) : 0;
    const u32 late = lanes_of(marker.steps == setup.motion.steps);
    for (u32 due = lanes.active & (slow | late | ~lanes_of(lanes.clearance > 0)); due; due &= due - 1) {
      const int i = LANES == 1 ? 0 : __ffs(due) - 1;
      u32 segment = 0;
      const u32 end = lanes.fate(i, wall, lane(R, i), lane(phi, i), lane(Z, i), slow >> i & 1, late >> i & 1, segment);
      if (end != RUNNING) {
        Record& record = records[lane(lanes.held, i) - 1];
        marker.store(i, record);
        record.end = end, record.segment = segment;
        atomicAdd(counters + ENDED, u64(1));
        lanes.take(i, records, count, counters, scores);
      }
      if (LANES == 1) break;
    }
  }

  for (int i = 0; i < LANES; i++) {
    held[i] = lane(lanes.held, i);
    if (held[i] != NO_MARKER) marker.store(i, records[held[i] - 1]);
  }
  if (taken) atomicAdd(counters + STEPS, u64(taken));
}
