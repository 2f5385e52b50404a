// A built model as MindSpore Lite's API thinks of one: it has a current shape
// for each input and output, and shows its nodes to callbacks.
#ifndef NNRT_FRAMEWORKS_LITE_SESSION_H_
#define NNRT_FRAMEWORKS_LITE_SESSION_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "graph/tensor.h"

namespace nnrt::lite {

struct Settings {
  // The file, or else the bytes.
  const char* path = nullptr;
  absl::string_view bytes;

  // A listed device, which the CPU helps out; or the CPU alone.
  std::optional<size_t> device_id;
  int32_t threads = 0;
  // These are wishes, which a device that lacks the feature ignores.
  bool float16 = false;
  int32_t performance_mode = OH_NN_PERFORMANCE_NONE;
  int32_t priority = OH_NN_PRIORITY_NONE;
  std::map<std::string, std::string> extensions;
};

inline constexpr char kCachePath[] = "CachePath";
inline constexpr char kCacheVersion[] = "CacheVersion";

struct Operand {
  std::string name;
  TensorView view;
};

// A node, before or after it is computed.
struct Step {
  std::string name;
  std::string type;
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;
  bool is_computed = false;
};

// It serves one call at a time. Its methods are virtual so that another library
// can call them.
class Session {
 public:
  using Observer = std::function<void(Step&)>;
  using Place = absl::Span<std::byte>;

  virtual ~Session() = default;

  virtual const std::vector<Operand>& inputs() const = 0;
  // After a run, they have its results until the next call.
  virtual const std::vector<Operand>& outputs() const = 0;

  // Takes a static shape for each input. A failure changes nothing.
  virtual absl::Status Resize(absl::Span<const Shape> shapes) = 0;

  virtual absl::Status CheckInput(size_t index,
                                  const TensorView& value) const = 0;
  // The inputs have passed CheckInput. Each result goes in its place if that is
  // large enough, aligned, and apart from the other operands. With an observer
  // the reference kernels run, since no other device keeps its nodes apart.
  virtual absl::Status Run(absl::Span<const TensorView> inputs,
                           absl::Span<const Place> places,
                           const Observer& observer) = 0;
};

absl::StatusOr<std::unique_ptr<Session>> OpenSession(const Settings& settings);

}  // namespace nnrt::lite

#endif  // NNRT_FRAMEWORKS_LITE_SESSION_H_
