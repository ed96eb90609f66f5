// Every way to score from a kernel. Each entry is its coordinates followed by its score.
#include "tally/direct.h"
#include "tally/merged.h"
#include "tally/unchecked.h"
#include "tally/combined.h"

constexpr int AXES = direct_tally::AXES;
struct Entry { double x[AXES], score; };

__device__ inline u64 thread_number() { return blockIdx.x * u64(blockDim.x) + threadIdx.x; }
__device__ inline Entry entry_at(const double* entries, u64 number) { return reinterpret_cast<const Entry*>(entries)[number]; }

// The lanes of a wave take different branches, and leave at different times.
__global__ void score(const double* entries, u64 count) {
  merged_tally::Scorer scorer;
  unchecked_tally::UncheckedScorer unchecked_scorer;
  for (u64 n = thread_number(); n < count; n += gridDim.x * u64(blockDim.x)) {
    const Entry entry = entry_at(entries, n);
    if (n % 3 == 0) {
      direct.add_at(direct.cell(entry.x), entry.score);
      if (n % 5 == 0) scorer.flush();
    }
    scorer.add(entry.score, entry.x);
    unchecked_scorer.add_at(unchecked.cell(entry.x), entry.score);
    if (n % 3 != 0) direct.add(entry.score, entry.x);
  }
}

// `add` does not combine lanes on the host, so this does it, in waves whose lanes stay together.
__global__ void combine(const double* entries, u64 count) {
  if (thread_number() >= count) return;
  const Entry entry = entry_at(entries, thread_number());
  const auto cell = combined.cell(entry.x);
  using Amount = combined_tally::Amount;
  Amount amount;
  if (!combined.admit(cell, entry.score, amount)) return;
  const u32 lanes = deuteron::tally::combine(cell, amount, [=](Amount a, Amount b) { return combined.sum(cell, a, b); });
  if (lanes) combined.deposit(combined.words(), cell, amount, lanes);
}
