static_assert(COUNT == 3 && IS_ON && LOWEST < 0 && sizeof(LOWEST) == 8 && SMALL == -5 && sizeof(Real) == 4);
static_assert(few.size() == 3 && few[2] == 30 && none.size() == 0 && COIL.turns == 40 && matrix[1][0] == 3);

// Every array is read at an index that is unknown when compiling.
__global__ void copy_constants(double* doubles, Real* floats, Coil* coils, i64* integers) {
  const int i = threadIdx.x;
  if (i < awkward.size()) doubles[i] = awkward[i];
  if (i < awkward_floats.size()) floats[i] = awkward_floats[i];
  if (i == 0) doubles[awkward.size()] = THIRD;
  if (i < COUNT) {
    coils[i] = i == 0 ? COIL : winding[i - 1];
    coils[i].centre[i] += COIL.centre[i];
    integers[i] = i ? few[i] + matrix[i - 1][1] : LOWEST;
  }
}
