#include "device/hal/isolation/messages.h"

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>

#include "device/hal/driver/graph_import.h"
#include "ops/op_view.h"

namespace nnrt::driver {

namespace {

void Write(const Tensor& tensor, wire::Tensor& out) {
  out.set_name(tensor.name);
  out.set_type(static_cast<int32_t>(tensor.type));
  out.set_format(tensor.format);
  out.set_unknown_rank(!tensor.shape.has_rank());
  out.mutable_dims()->Add(tensor.shape.dims().begin(),
                          tensor.shape.dims().end());
  if (tensor.quantization == nullptr) return;
  const std::vector<double>& scales = tensor.quantization->scales;
  const std::vector<int32_t>& zero_points = tensor.quantization->zero_points;
  out.mutable_scales()->Add(scales.begin(), scales.end());
  out.mutable_zero_points()->Add(zero_points.begin(), zero_points.end());
}

absl::Status ReadOperands(
    const google::protobuf::RepeatedPtrField<wire::Tensor>& in,
    std::vector<Tensor>& operands) {
  for (const wire::Tensor& tensor : in) {
    if (tensor.scales_size() != tensor.zero_points_size()) {
      return InvalidError("expected as many zero points as scales");
    }
    NNRT_ASSIGN_OR_RETURN(
        operands.emplace_back(),
        ImportOperand(
            {.name = tensor.name().c_str(),
             .type = tensor.type(),
             .format = tensor.format(),
             .rank = tensor.unknown_rank() ? NNRT_DYNAMIC : tensor.dims_size(),
             .dims = tensor.dims().data(),
             .quantization_count = static_cast<size_t>(tensor.scales_size()),
             .scales = tensor.scales().data(),
             .zero_points = tensor.zero_points().data()}));
  }
  return absl::OkStatus();
}

}  // namespace

void Write(const CompileOptions& options, wire::Options& out) {
  out.set_float16(options.float16);
  out.set_performance_mode(options.performance_mode);
  out.set_priority(options.priority);
  for (const auto& [name, value] : options.configs) {
    wire::Config& config = *out.add_configs();
    *config.mutable_name() = name;
    *config.mutable_value() = value;
  }
}

absl::StatusOr<CompileOptions> ReadOptions(const wire::Options& in) {
  NNRT_RETURN_IF_ERROR(CheckInRange("performance_mode", in.performance_mode(),
                                    0, OH_NN_PERFORMANCE_EXTREME));
  NNRT_RETURN_IF_ERROR(
      CheckInRange("priority", in.priority(), 0, OH_NN_PRIORITY_HIGH));
  CompileOptions options = {
      in.float16(), static_cast<OH_NN_PerformanceMode>(in.performance_mode()),
      static_cast<OH_NN_Priority>(in.priority())};
  for (const wire::Config& config : in.configs()) {
    options.configs[config.name()] = config.value();
  }
  return options;
}

void Write(const absl::Status& status, wire::Reply& out) {
  out.set_code(status.raw_code());
  if (!status.ok()) out.set_message(std::string(status.message()));
}

absl::Status ReadStatus(const wire::Reply& in) {
  if (in.code() == 0) return absl::OkStatus();
  using enum absl::StatusCode;
  for (const absl::StatusCode code :
       {kCancelled, kInvalidArgument, kDeadlineExceeded, kResourceExhausted,
        kUnimplemented}) {
    if (in.code() == static_cast<int>(code)) {
      return {code, TextOf(in.message().c_str())};
    }
  }
  return absl::InternalError(TextOf(in.message().c_str()));
}

void ReplayLog(const wire::Reply& in) {
  for (const wire::LogLine& line : in.log()) {
    LogForDriver(line.level(), line.text().c_str());
  }
}

void Write(const Listing& listing, wire::Device& out) {
  const auto& [info, can, flags, allocates] = listing;
  out.set_short_name(info.short_name);
  out.set_name(info.name);
  out.set_description(info.description);
  out.set_type(info.type);
  out.set_flags(flags);
  out.set_offline_models(can.offline_models);
  out.set_allocates(allocates);
}

absl::StatusOr<std::vector<Listing>> ReadListings(const wire::Reply& in) {
  std::vector<Listing> listings;
  for (const wire::Device& device : in.devices()) {
    NNRT_ASSIGN_OR_RETURN(
        Listing listing, ListingOf({.name = device.short_name().c_str(),
                                    .description = device.description().c_str(),
                                    .type = device.type(),
                                    .flags = device.flags()}));
    listing.info.name = TextOf(device.name().c_str());
    listing.capabilities.offline_models = device.offline_models();
    listing.allocates = device.allocates();
    listings.push_back(std::move(listing));
  }
  return listings;
}

absl::StatusOr<std::vector<absl::Status>> ReadSupport(const wire::Reply& in,
                                                      size_t nodes) {
  if (std::cmp_not_equal(in.refusals_size(), nodes)) {
    return InvalidError("expected ", nodes, " answers, found ",
                        in.refusals_size());
  }
  std::vector<absl::Status> support;
  for (const std::string& refusal : in.refusals()) {
    support.push_back(refusal.empty()
                          ? absl::OkStatus()
                          : UnsupportedError(TextOf(refusal.c_str())));
  }
  return support;
}

void Write(const Interface& interface, bool offline, wire::Model& out) {
  for (const auto& [min, max] : interface.ranges) {
    wire::Range& range = *out.add_ranges();
    range.mutable_min()->Add(min.begin(), min.end());
    range.mutable_max()->Add(max.begin(), max.end());
  }
  if (!offline) return;
  for (const Tensor& input : interface.inputs) Write(input, *out.add_inputs());
  for (const Tensor& output : interface.outputs) {
    Write(output, *out.add_outputs());
  }
}

absl::StatusOr<Interface> ReadInterface(const wire::Model& in,
                                        Interface interface) {
  if (interface.inputs.empty() && interface.outputs.empty()) {
    NNRT_RETURN_IF_ERROR(ReadOperands(in.inputs(), interface.inputs));
    NNRT_RETURN_IF_ERROR(ReadOperands(in.outputs(), interface.outputs));
  }
  for (const wire::Range& range : in.ranges()) {
    interface.ranges.push_back({{range.min().begin(), range.min().end()},
                                {range.max().begin(), range.max().end()}});
  }
  NNRT_RETURN_IF_ERROR(CheckInterface(interface));
  return interface;
}

absl::StatusOr<Shape> ReadShape(absl::Span<const int64_t> dims) {
  return ImportShape(static_cast<int32_t>(dims.size()), dims.data());
}

absl::StatusOr<Buffer> MapValue(const Descriptors& files,
                                const TensorView& like) {
  if (files.size() != 1) return InvalidError("a value's file is missing");
  NNRT_ASSIGN_OR_RETURN(Buffer bytes, MapSealedFile(files[0]));
  if (bytes.size() == like.bytes()) return bytes;
  return InvalidError(bytes.size(), " bytes do not fit ", like.ToString());
}

absl::Status ReadResults(const wire::Reply& in, const Descriptors& files,
                         const Interface& interface,
                         absl::Span<const OutputRoom> rooms,
                         absl::Span<OutputBuffer> outputs) {
  if (std::cmp_not_equal(in.results_size(), outputs.size())) {
    return InvalidError("expected ", outputs.size(), " results, found ",
                        in.results_size());
  }
  auto file = files.begin();
  for (int i = 0; i < in.results_size(); ++i) {
    NNRT_ASSIGN_OR_RETURN(Shape shape, ReadShape(in.results(i).dims()));
    NNRT_ASSIGN_OR_RETURN(const TensorView like,
                          OutputOfShape(interface, i, std::move(shape)));
    if (rooms[i].is_state) {
      outputs[i].Describe(like);
      continue;
    }
    Buffer result(nullptr, rooms[i].data, rooms[i].capacity);
    if (like.bytes() > result.size() && file != files.end()) {
      NNRT_ASSIGN_OR_RETURN(result, MapSealedFile(*file++));
    }
    if (like.bytes() > result.size()) {
      return InvalidError("output ", i, ": ", result.size(),
                          " bytes cannot hold ", like.ToString());
    }
    NNRT_RETURN_IF_ERROR(outputs[i].Claim(like));
    void* const claimed = outputs[i].view().data;
    if (claimed != result.data() && like.bytes() > 0) {
      std::memcpy(claimed, result.data(), like.bytes());
    }
  }
  return absl::OkStatus();
}

}  // namespace nnrt::driver
