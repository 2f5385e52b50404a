#include "device/hal/driver/contract.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "absl/strings/ascii.h"
#include "device/hal/dim_range.h"
#include "device/hal/log.h"
#include "ops/op_view.h"

namespace nnrt::driver {

namespace {

constexpr size_t kMaxNameSize = 64;
constexpr size_t kMaxTextSize = 4096;

bool IsNameCharacter(char c) {
  return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.';
}

// Whether `inner` is a range of the same rank within `outer`.
bool Contains(const DimRange& outer, const DimRange& inner) {
  const size_t rank = outer.min.size();
  if (inner.min.size() != rank || inner.max.size() != rank) return false;
  for (size_t axis = 0; axis < rank; ++axis) {
    if (inner.min[axis] < outer.min[axis] ||
        inner.max[axis] > outer.max[axis] ||
        inner.min[axis] > inner.max[axis]) {
      return false;
    }
  }
  return true;
}

absl::StatusOr<TensorView> OperandOfShape(const char* noun,
                                          const std::vector<Tensor>& operands,
                                          size_t index, Shape shape) {
  if (index >= operands.size()) {
    return InvalidError("there is no ", noun, " ", index);
  }
  TensorView view = operands[index].View();
  NNRT_RETURN_IF_ERROR(CheckLimits(shape));
  // OpenHarmony's apps declare [1] for a scalar.
  if (view.shape == Shape{1} && shape == Shape()) return view;
  bool fits = shape.IsStatic() && view.type != DataType::kUnknown;
  if (view.shape.has_rank()) {
    const Dims& declared = view.shape.dims();
    fits =
        fits && std::equal(declared.begin(), declared.end(),
                           shape.dims().begin(), shape.dims().end(), MayEqual);
  }
  if (!fits) {
    return InvalidError(noun, " ", index, ": expected ", view.ToString(),
                        ", found ", shape.ToString());
  }
  view.shape = std::move(shape);
  return view;
}

}  // namespace

std::string TextOf(const char* text) {
  if (text == nullptr) return "";
  return Printable({text, strnlen(text, kMaxTextSize)});
}

void LogForDriver(int32_t level, const char* text) {
  level = std::clamp<int32_t>(level, NNRT_LOG_ERROR, NNRT_LOG_INFO);
  Log(static_cast<NNRT_LogLevel>(level), TextOf(text));
}

absl::StatusOr<Listing> ListingOf(const NNRT_DeviceInfo& info) {
  NNRT_RETURN_IF_ERROR(CheckInRange("type", info.type, 0, OH_NN_ACCELERATOR));
  const std::string name = TextOf(info.name);
  if (name.empty() || name.size() > kMaxNameSize ||
      !std::all_of(name.begin(), name.end(), IsNameCharacter)) {
    return InvalidError("expected a device name of 1 to ", kMaxNameSize,
                        " letters, digits, '-', '_' and '.', found ",
                        Quoted(name));
  }
  const auto has = [&](uint32_t flag) { return (info.flags & flag) != 0; };
  return Listing{
      .info = {.short_name = name,
               .name =
                   absl::StrCat(name, "_", TextOf(info.vendor), "_v",
                                info.version_major, "_", info.version_minor),
               .type = static_cast<OH_NN_DeviceType>(info.type),
               .description = TextOf(info.description),
               .on_request = has(NNRT_DEVICE_ON_REQUEST)},
      .capabilities = {.float16 = has(NNRT_DEVICE_FLOAT16),
                       .performance_modes = has(NNRT_DEVICE_PERFORMANCE_MODES),
                       .priorities = has(NNRT_DEVICE_PRIORITIES),
                       .caches = !has(NNRT_DEVICE_NO_CACHE),
                       .async_runs = !has(NNRT_DEVICE_NO_ASYNC_RUNS),
                       .always_float16 = has(NNRT_DEVICE_ALWAYS_FLOAT16)},
      .flags = info.flags};
}

Interface Interface::Of(const Graph& graph) {
  Interface interface;
  for (const TensorId id : graph.inputs) {
    interface.inputs.emplace_back(graph.tensors[id]).data = {};
  }
  for (const TensorId id : graph.outputs) {
    interface.outputs.emplace_back(graph.tensors[id]).data = {};
  }
  return interface;
}

absl::Status CheckInterface(const Interface& interface) {
  if (interface.ranges.empty()) return absl::OkStatus();
  if (interface.ranges.size() != interface.inputs.size()) {
    return InvalidError("the driver gave ", interface.ranges.size(),
                        " ranges for ", interface.inputs.size(), " input(s)");
  }
  for (size_t i = 0; i < interface.ranges.size(); ++i) {
    const Shape& shape = interface.inputs[i].shape;
    if (!Contains(RangeOf(shape), interface.ranges[i])) {
      return InvalidError("the driver's range for input ", i,
                          " is empty or goes beyond ", shape.ToString());
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<TensorView> InputOfShape(const Interface& interface,
                                        size_t index, Shape shape) {
  NNRT_ASSIGN_OR_RETURN(
      TensorView view,
      OperandOfShape("input", interface.inputs, index, std::move(shape)));
  if (interface.ranges.empty()) return view;
  const DimRange& range = interface.ranges[index];
  for (size_t axis = 0; axis < range.min.size(); ++axis) {
    const size_t dim = view.shape.dims()[axis];
    if (dim < range.min[axis] || dim > range.max[axis]) {
      return InvalidError("input ", index, ": ", view.shape.ToString(),
                          " is outside the device's range");
    }
  }
  return view;
}

absl::StatusOr<TensorView> OutputOfShape(const Interface& interface,
                                         size_t index, Shape shape) {
  return OperandOfShape("output", interface.outputs, index, std::move(shape));
}

}  // namespace nnrt::driver
