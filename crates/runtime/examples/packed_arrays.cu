// A block takes row i, and a thread takes (j, k). The packs' arrays are bound by name.

__global__ void transform() {
  const int i = blockIdx.x, j = threadIdx.y, k = threadIdx.x;
  const double sum = a(i, j, k) + b(i, j, k), difference = c(i, j, k) - d(i, j, k);
  a(i, j, k) = sum;
  b(i, j, k) *= 2;
  c(i, j, k) = difference;
  d(i, j, k) += 1;
}

// Source row i gives row 2i, a copy, and row 2i + 1, its negative.
template <bool EVEN, bool ODD>
__global__ void double_rows() {
  const int i = blockIdx.x, j = threadIdx.y, k = threadIdx.x;
  const auto fill = [=](const Array<double, 3>& from, const Array<double, 3>& to) {
    if (EVEN) to(2 * i, j, k) = from(i, j, k);
    if (ODD) to(2 * i + 1, j, k) = -from(i, j, k);
  };
  fill(a, tall_a);
  fill(b, tall_b);
  fill(c, tall_c);
  fill(d, tall_d);
}

// What not to do: every thread declares the four arrays for itself.
template <class Real>
__global__ void private_copies(int row) {
  Real own[4][ROWS][64][5];
  const Array<double, 3>* shared[] = {&a, &b, &c, &d};
  for (int n = 0; n < 4; n++)
    for (int at = 0; at < ROWS * 320; at++) own[n][at / 320][at / 5 % 64][at % 5] = shared[n]->data()[at];
  tall_a(blockIdx.x, threadIdx.y, threadIdx.x) = own[row % 4][row][threadIdx.y][threadIdx.x];
}
