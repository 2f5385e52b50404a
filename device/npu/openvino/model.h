// A prepared model: the graph, and the static networks made from it so far.
#ifndef NNRT_DEVICE_NPU_OPENVINO_MODEL_H_
#define NNRT_DEVICE_NPU_OPENVINO_MODEL_H_

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "device/npu/openvino/plugin.h"
#include "device/npu/openvino/translate.h"
#include "nnrt/driver.h"

namespace nnrt::openvino {

// For each node, why the device cannot run it, or an empty text.
std::vector<std::string> FindRefusals(const Plugin& plugin,
                                      const Translator& translator);

// What is compiled for one set of input shapes.
struct Variant {
  // The shapes, and the values that are compiled in.
  std::string key;
  // The positions of the inputs that are the network's parameters.
  std::vector<size_t> fed;
  // For each output, the input that it is a copy of.
  std::vector<std::optional<size_t>> copies;
  // The network's results are the outputs that are neither copies nor
  // constants, then the guards, then the overflows.
  Translation translation;
  // Absent if there are no such results.
  std::optional<Network> network;
};

struct Feed {
  Dims dims;
  // Null before the first run.
  void* data = nullptr;
};

// Many threads may use one at once.
class Model {
 public:
  // The networks that a model keeps; the least recently used one goes first.
  static constexpr size_t kMostVariants = 8;

  // Compiles at once if the shapes are static, unless `cache` has the result.
  Model(const Plugin& plugin, const NNRT_Graph& graph, const Options& options,
        std::span<const char> cache);

  const Translator& translator() const { return translator_; }

  // With `wide`, the values of all integers are compiled in, so that the host
  // does their arithmetic in 64 bits.
  std::shared_ptr<const Variant> VariantFor(NNRT_Call& call,
                                            std::span<const Feed> feeds,
                                            bool wide);

  // Empty for dynamic shapes.
  std::string Export() const;

 private:
  bool CompilesIn(size_t input, bool wide) const;
  std::string KeyOf(std::span<const Feed> feeds, bool wide) const;
  std::shared_ptr<const Variant> MakeVariant(
      std::span<const Feed> feeds, bool wide,
      std::span<const char> exported) const;
  std::string CacheHeader() const;

  const Plugin& plugin_;
  Translator translator_;
  Options options_;
  // The one for static shapes, which is never dropped.
  std::shared_ptr<const Variant> fixed_;

  std::mutex mutex_;
  std::list<std::shared_ptr<const Variant>> variants_;
};

// The state of one executor.
class Execution {
 public:
  explicit Execution(Model& model) : model_(model) {}

  void Run(NNRT_Call& call, const NNRT_RunArgs& args);

 private:
  Request& RequestFor(const std::shared_ptr<const Variant>& variant);
  // Whether all INT64 results fitted the device.
  bool Compute(NNRT_Call& call, const std::shared_ptr<const Variant>& variant,
               std::span<const Feed> feeds, std::span<void* const> outputs);

  Model& model_;
  // Each lasts until the model has dropped its variant.
  std::list<std::pair<std::weak_ptr<const Variant>, Request>> requests_;
};

}  // namespace nnrt::openvino

#endif  // NNRT_DEVICE_NPU_OPENVINO_MODEL_H_
