// One of OpenVINO's devices, and the networks that it has compiled.
#ifndef NNRT_DEVICE_NPU_OPENVINO_PLUGIN_H_
#define NNRT_DEVICE_NPU_OPENVINO_PLUGIN_H_

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "device/npu/openvino/value.h"

namespace ov {
class CompiledModel;
class InferRequest;
}  // namespace ov

namespace nnrt::openvino {

// "2026.5.1-23908-...".
std::string OpenVinoBuild();

struct Options {
  bool float16 = false;
  // 0 leaves it to OpenVINO.
  int threads = 0;
};

// Many threads may share one.
class Network {
 public:
  explicit Network(std::shared_ptr<ov::CompiledModel> compiled,
                   std::span<const char> imported = {})
      : compiled_(std::move(compiled)), imported_(imported) {}

  std::string Export() const;

 private:
  friend class Request;

  std::shared_ptr<ov::CompiledModel> compiled_;
  // OpenVINO cannot read back what it exports of an imported network.
  std::span<const char> imported_;
};

// The working memory of a network's runs, for one thread at a time.
class Request {
 public:
  explicit Request(const Network& network);

  // Each address has the bytes of a parameter or a result, in their order.
  // `should_stop` is asked every few milliseconds.
  void Run(std::span<void* const> inputs, std::span<void* const> outputs,
           const std::function<bool()>& should_stop);

 private:
  std::shared_ptr<ov::CompiledModel> compiled_;
  std::shared_ptr<ov::InferRequest> request_;
};

class Plugin {
 public:
  // `name` is OpenVINO's: "NPU".
  explicit constexpr Plugin(const char* name) : name_(name) {}

  // Whether the plug-in loads, and finds its hardware.
  bool IsPresent() const;
  bool is_cpu() const;
  // An NPU takes FLOAT32 tensors, but converts them.
  bool HasFloat32() const { return is_cpu(); }

  // For each list of values, the name of an operation that they depend on and
  // the device lacks, or an empty one.
  std::vector<std::string> FindMissing(
      const std::vector<Values>& samples) const;

  Network Compile(const Values& parameters, const Values& results,
                  const Options& options) const;
  // Fails unless the network has such parameters and results. `exported` must
  // outlive it.
  Network Import(std::span<const char> exported, const Values& parameters,
                 const Values& results, const Options& options) const;

 private:
  const char* name_;
};

}  // namespace nnrt::openvino

#endif  // NNRT_DEVICE_NPU_OPENVINO_PLUGIN_H_
