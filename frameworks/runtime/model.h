#ifndef NNRT_FRAMEWORKS_RUNTIME_MODEL_H_
#define NNRT_FRAMEWORKS_RUNTIME_MODEL_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "device/hal/device.h"
#include "ops/op_builder.h"

namespace nnrt {

// An NN_QuantParam: three lists that nothing has checked yet.
struct QuantParams {
  // Null if there are no entries.
  absl::StatusOr<std::shared_ptr<const Quantization>> ToQuantization() const;

  std::vector<double> scales;
  std::vector<int32_t> zero_points;
  std::vector<uint32_t> num_bits;
};

// The API's limits on the shape of a tensor that an app declares.
absl::Status CheckDeclaredShape(const Tensor& tensor);

// An OH_NNModel: a graph that an app builds call by call. It makes only the
// checks that OpenHarmony makes; compilation makes the rest.
class Model {
 public:
  bool finished() const { return finished_; }
  const Graph& graph() const { return graph_; }

  // Fails once the model is finished, as all calls that change it do.
  absl::Status CheckOpen() const;
  absl::Status CheckFinished() const;

  absl::Status AddTensor(Tensor tensor);
  absl::Status SetTensorData(uint32_t index, const void* data, size_t size);
  absl::Status SetQuantParams(uint32_t index, const QuantParams& params);
  absl::Status SetTensorRole(uint32_t index, OH_NN_TensorType role);
  absl::Status AddOperation(OpType type, IndexList params, IndexList inputs,
                            IndexList outputs);
  absl::Status CheckCanSpecify() const;
  absl::Status SpecifyInputsAndOutputs(IndexList inputs, IndexList outputs);
  absl::Status Finish();

  // One flag per operation, valid until the next call.
  absl::StatusOr<absl::Span<const bool>> QuerySupport(const Device& device);

 private:
  absl::StatusOr<Tensor*> TensorToChange(uint32_t index);
  absl::Status CheckList(const char* noun, IndexList indices) const;
  absl::Status CheckLists(IndexList inputs, IndexList outputs) const;

  Graph graph_;
  bool finished_ = false;
  absl::InlinedVector<bool, 8> supported_;
};

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_RUNTIME_MODEL_H_
