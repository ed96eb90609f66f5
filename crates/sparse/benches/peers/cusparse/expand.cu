// The same matrix in the two other forms that cuSPARSE takes: CSR, and blocks stored by columns.
template <class T>
__global__ void expand(const int* offsets, const int* columns, const T* values, int height, int m, int n,
                       int* csr_offsets, int* csr_columns, T* csr_values, T* by_columns) {
  const int row = blockIdx.x, r = row % m, first = offsets[row / m], length = (offsets[row / m + 1] - first) * n;
  const int start = first * m * n + r * length;
  if (threadIdx.x == 0) csr_offsets[row] = start;
  if (threadIdx.x == 0 && row == height - 1) csr_offsets[height] = start + length;
  for (int i = threadIdx.x; i < length; i += blockDim.x) {
    const int block = first + i / n, c = i % n;
    csr_columns[start + i] = columns[block] * n + c;
    csr_values[start + i] = by_columns[(block * n + c) * m + r] = values[(block * m + r) * n + c];
  }
}
