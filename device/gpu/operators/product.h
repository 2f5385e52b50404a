#ifndef NNRT_DEVICE_GPU_OPERATORS_PRODUCT_H_
#define NNRT_DEVICE_GPU_OPERATORS_PRODUCT_H_

#include <vector>

#include "device/gpu/operators/kernel.h"

namespace nnrt::gpu {

// For each batch, x [rows, depth] times the transpose of a matrix [columns,
// depth].
struct Product {
  int32_t kind = kPlainRows;
  Strided x;
  std::vector<MatrixPiece> matrix;
  int64_t batches = 1;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t depth = 0;
  // For windows. Their channels are those of one group.
  Slide down = {};
  Slide along = {};
  int64_t channels = 0;
};

void EmitProduct(Planner& planner, const Product& product, const Tail& tail);

// Of weights [rows, ..], packed or not.
std::vector<MatrixPiece> ReadMatrix(Planner& planner, TensorId id);

}  // namespace nnrt::gpu

#endif  // NNRT_DEVICE_GPU_OPERATORS_PRODUCT_H_
