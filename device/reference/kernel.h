// What a reference kernel is given. Infer has checked all but the values that
// it did not read.
#ifndef NNRT_DEVICE_REFERENCE_KERNEL_H_
#define NNRT_DEVICE_REFERENCE_KERNEL_H_

#include <cstdint>
#include <map>
#include <random>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "device/hal/stop_token.h"
#include "graph/buffer.h"
#include "ops/op_builder.h"

namespace nnrt::reference {

// What kernels share during a run. It keeps its memory, so that a repeated run
// allocates nothing.
class Environment {
 public:
  virtual ~Environment() = default;

  // Runs `node.subgraphs[index]`, the way the device runs any graph.
  virtual absl::Status RunSubgraph(const Node& node, int index,
                                   absl::Span<const TensorView> inputs,
                                   absl::Span<OutputBuffer> outputs);

  // For ParallelFor. ForEach calls body(part) for each part, perhaps at the
  // same time, unless the run is stopped first.
  virtual int threads() const { return 1; }
  virtual void ForEach(int64_t parts, absl::FunctionRef<void(int64_t)> body) {
    for (int64_t part = 0; part < parts; ++part) body(part);
  }

  // Uninitialised memory, valid until the next call of ReuseScratch.
  absl::StatusOr<void*> Scratch(size_t bytes);
  void ReuseScratch() { blocks_in_use_ = 0; }
  void ReleaseScratch() {
    ReuseScratch();
    blocks_.clear();
  }

  // Those of the operator Random, by stream.
  using Generators = std::map<int64_t, std::mt19937_64>;
  virtual Generators& generators() { return generators_; }

  void set_stop(const StopToken& stop) { stop_ = &stop; }
  const StopToken& stop() const { return *stop_; }

 private:
  static inline const StopToken kNeverStops;

  const StopToken* stop_ = &kNeverStops;
  std::vector<Block> blocks_;
  size_t blocks_in_use_ = 0;
  Generators generators_;
};

class KernelContext : public OpView {
 public:
  KernelContext(const OpView& op, Environment& environment,
                absl::Span<OutputBuffer> results)
      : OpView(op), environment_(environment), results_(results) {}

  template <typename Attrs>
  const Attrs& attrs() const {
    return AttrsOf<Attrs>(node());
  }
  template <typename T>
  const T* In(int index) const {
    return input(index).As<T>();
  }
  template <typename T>
  T* Out(int index = 0) const {
    return output(index).As<T>();
  }

  template <typename T>
  absl::StatusOr<absl::Span<T>> Scratch(size_t count) const {
    NNRT_ASSIGN_OR_RETURN(void* const data,
                          environment_.Scratch(count * sizeof(T)));
    return absl::MakeSpan(static_cast<T*>(data), count);
  }

  // A kernel that can run long calls this now and then.
  absl::Status CheckStop() const { return environment_.stop().Check(); }

  // For a kRaw kernel whose Infer leaves a shape open: sets it, and the data.
  absl::Status AllocateOutput(int index, const Shape& shape) const;

  // A kernel with subgraphs fills `results` in place of the outputs.
  Environment& environment() const { return environment_; }
  absl::Span<OutputBuffer> results() const { return results_; }

 private:
  Environment& environment_;
  absl::Span<OutputBuffer> results_;
};

// The types that a kernel sees. Operands are converted there and back for it,
// so one short kernel serves every type.
enum class Domain : uint8_t {
  // Each operand as it is.
  kRaw,
  // For kernels that move elements of any size: as it is, unless the operands
  // are quantised differently, and then those are FLOAT32.
  kBytes,
  // FLOAT16 and quantised operands are FLOAT32; BOOL and the integers are
  // INT64, but for UINT64. Read indices with TensorView::Int.
  kMath,
  // kMath, and an INT32 input 2 is a bias in units of scale 0 times scale 1.
  kWeighted,
};

struct Kernel {
  OpType type;
  Domain domain;
  absl::Status (*run)(const KernelContext& op);
};

using Kernels = absl::Span<const Kernel>;

}  // namespace nnrt::reference

#endif  // NNRT_DEVICE_REFERENCE_KERNEL_H_
