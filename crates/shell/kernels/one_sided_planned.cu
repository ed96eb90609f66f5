// The terms that move only one side, for passes with many lines: see src/matvec/gpu/one_sided_planned.rs.
//
// A block takes a band of lines through a list of turns. In each, every warp multiplies up to 16 pairs, and
// no two warps have an output in common. Sums wait in shared memory from turn to turn, where and for as long
// as the host has planned, so that few of them need an atomic.
//
// V is the left factor here: lane 4g + t takes outputs g and g + 8 for lines 2t and 2t + 1 of each eight.
//
// From the host: WARPS a block; LINES a band.
#include "spectator.h"
#include "panel.h"
#include "instructions.h"
#include "matrix_unit.h"

// `Task` in src/matvec/gpu/turn_plan.rs, cut into what one lane loads at once.
struct alignas(16) TwoOutputs { u32 row[2], bits[2]; };
struct alignas(16) FourInputs { u32 bits[4]; };
struct Task { TwoOutputs outputs[8]; FourInputs inputs[4]; };

constexpr u32 OPEN = 1 << 30, STORES = 1 << 29, LOADS = 1 << 28, SPECTATOR = 15 << 24;
constexpr int EIGHTS = LINES / 8, AT_ONCE = 4;

__device__ __forceinline__ void gather(Input (&in)[EIGHTS][2][2], const Input* source, const FourInputs& inputs) {
#pragma unroll
  for (int i = 0; i < 4; i++) {
    const u32 row = inputs.bits[i] >> 7 & 0x1ffff;
    const auto* first = reinterpret_cast<const Two<Input>*>(stepped<8>(source, row * LINES + source_place(row, lane32() >> 2)));
#pragma unroll
    for (int set = 0; set < LINES / 16; set++) {
      const Two<Input> two = load_if(inputs.bits[i] & OPEN, first + 8 * set);
      in[2 * set][i / 2][i % 2] = two.of[0];
      in[2 * set + 1][i / 2][i % 2] = two.of[1];
    }
  }
}

// V is zero between the pairs of different spectators.
__device__ __forceinline__ void load_elements(Element (&elements)[2][4], Skippable<Element> held, const TwoOutputs& outputs, const FourInputs& inputs) {
#pragma unroll
  for (int i = 0; i < 8; i++) {
    const u32 output = outputs.bits[i % 2], input = inputs.bits[i / 2];
    const Element element = held[output & 0x3fff][input & 0x7f].load_if(((output ^ input) & (OPEN | SPECTATOR)) == 0);
    elements[i / 4][i % 4] = with_sign(element, (output ^ input) >> 31);
  }
}

__global__ void __launch_bounds__(32 * WARPS, 1)
    one_sided_planned(const Band* bands, const u32* first_turns, const Task* tasks, const HeldBlock* held_blocks, u32 block_count, u32 slots,
           const void* all_blocks, const void* source_panels, void* target_panels) {
  const Element* blocks = static_cast<const Element*>(all_blocks);
  Element* const held = dynamic_shared<Element>() + slots * LINES;
  for (u32 index = threadIdx.x / 32; index < block_count; index += WARPS) {
    const HeldBlock block = held_blocks[index];
    // Sixteen loads at a time, because nothing else runs on this multiprocessor yet.
    for (u32 first = lane32(); first < block.length; first += 32 * 16) {
      Element elements[16];
#pragma unroll
      for (int i = 0; i < 16; i++) elements[i] = load_if(first + 32 * i < block.length, blocks + block.from + first + 32 * i);
#pragma unroll
      for (int i = 0; i < 16; i++)
        if (first + 32 * i < block.length) held[block.to + first + 32 * i] = elements[i];
    }
  }
  const int t = lane32() & 3, g = lane32() >> 2;
  const Skippable<Element> all_elements(held);
  const Skippable<Two<Sum>> waiting(dynamic_shared<Two<Sum>>() + t);
  const Input* source = static_cast<const Input*>(source_panels) + bands[blockIdx.y].panel;
  Sum* target = static_cast<Sum*>(target_panels) + bands[blockIdx.y].panel + t;

  const Task* task = tasks + u64(first_turns[blockIdx.x]) * WARPS + threadIdx.x / 32;
  FourInputs next_inputs = task->inputs[t];
  TwoOutputs next_outputs = task->outputs[g];
  __syncthreads();
  for (u32 left = first_turns[blockIdx.x + 1] - first_turns[blockIdx.x]; left > 0; left--) {
    const FourInputs inputs = next_inputs;
    const TwoOutputs outputs = next_outputs;
    if (left > 1) task += WARPS;
    next_inputs = task->inputs[t];
    next_outputs = task->outputs[g];
    Input in[EIGHTS][2][2];
    Element elements[2][4];
    gather(in, source, inputs);
    load_elements(elements, all_elements, outputs, inputs);
    __syncthreads();

    // Two neighbouring outputs use different banks if their slots differ in parity.
    const auto place = [&](int output, int eight) {
      const u32 slot = outputs.bits[output] >> 14 & 0x3ff;
      return waiting[slot * (LINES / 2) + 4 * ((eight ^ slot) & 1)][eight / 2 * 8];
    };
#pragma unroll
    for (int first = 0; first < EIGHTS; first += AT_ONCE) {
      Sum sums[AT_ONCE][4];
#pragma unroll
      for (int i = 0; i < 2 * AT_ONCE; i++) {
        const Two<Sum> two = place(i % 2, first + i / 2).load_if(outputs.bits[i % 2] & LOADS);
        sums[i / 2][i % 2 * 2] = two.of[0];
        sums[i / 2][i % 2 * 2 + 1] = two.of[1];
      }
#pragma unroll
      for (int i = 0; i < 2 * AT_ONCE; i++) multiply_add(sums[i % AT_ONCE], elements[i / AT_ONCE], in[first + i % AT_ONCE][i / AT_ONCE]);
#pragma unroll
      for (int i = 0; i < 2 * AT_ONCE; i++)
        place(i % 2, first + i / 2).store_if(outputs.bits[i % 2] & STORES, {{sums[i / 2][i % 2 * 2], sums[i / 2][i % 2 * 2 + 1]}});
      // The even lines of each eight go first, so that four lanes fill a sector.
#pragma unroll
      for (int output = 0; output < 2; output++) {
        if (outputs.row[output] == BLOCKED) continue;
        Sum* const row = stepped<8 * LINES>(target, outputs.row[output]) + 8 * first;
#pragma unroll
        for (int i = 0; i < 2 * AT_ONCE; i++) add_global(row + 4 * i, sums[i / 2][2 * output + i % 2]);
      }
    }
  }
}
