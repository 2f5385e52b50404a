#include "tools/driver_host/service.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <new>
#include <string>

#include "device/hal/isolation/messages.h"
#include "device/reference/evaluate.h"
#include "frameworks/runtime/nnrt_format.h"
#include "ops/inference.h"

namespace nnrt::driver {

namespace {

absl::StatusOr<Buffer> MapAttachment(const Descriptors& files, size_t index) {
  if (index >= files.size()) return InvalidError("a file is missing");
  return MapSealedFile(files[index]);
}

absl::StatusOr<Graph> ReadGraph(const Descriptors& files) {
  NNRT_ASSIGN_OR_RETURN(const Buffer bytes, MapAttachment(files, 0));
  NNRT_ASSIGN_OR_RETURN(NnrtFile file, Decode(bytes));
  if (!file.graph) return InvalidError("a file holds no graph");
  return *std::move(file.graph);
}

bool CanShrink(const Descriptor& file) {
  struct stat info {};
  if (fstat(file.get(), &info) == 0 && !S_ISREG(info.st_mode)) return false;
  const int seals = fcntl(file.get(), F_GET_SEALS);
  return seals < 0 || (seals & F_SEAL_SHRINK) == 0;
}

}  // namespace

uint64_t Service::Add(std::shared_ptr<const AdaptedModel> model) {
  const std::lock_guard lock(mutex_);
  models_[++last_id_] = std::move(model);
  return last_id_;
}

absl::StatusOr<std::shared_ptr<const AdaptedModel>> Service::Find(
    uint64_t id) const {
  const std::lock_guard lock(mutex_);
  const auto found = models_.find(id);
  if (found == models_.end()) return InvalidError("there is no model ", id);
  return found->second;
}

void Service::Remove(uint64_t id) {
  // The driver releases it after the lock is given up.
  decltype(models_)::node_type removed;
  const std::lock_guard lock(mutex_);
  removed = models_.extract(id);
}

struct Session::Exchange {
  const wire::Request& request;
  Descriptors request_files;
  wire::Reply& reply;
  Descriptors& reply_files;
  const StopToken& stop;
};

void Session::Handle(const wire::Request& request, Descriptors& files,
                     wire::Reply& reply, const StopToken& stop) {
  reply.Clear();
  Exchange exchange = {request, std::exchange(files, {}), reply, files, stop};
  absl::Status status;
  try {
    status = Dispatch(exchange);
  } catch (const std::bad_alloc&) {
    status = absl::ResourceExhaustedError("");
  }
  if (!status.ok()) files.clear();
  Write(status, reply);
}

absl::Status Session::Dispatch(Exchange& exchange) {
  NNRT_RETURN_IF_ERROR(service_.devices().status());
  const wire::Request& request = exchange.request;
  switch (request.call_case()) {
    case wire::Request::kListDevices:
      for (const auto& device : *service_.devices()) {
        Write(device->listing(), *exchange.reply.add_devices());
      }
      return absl::OkStatus();
    case wire::Request::kExportCache:
      return ExportCache(exchange);
    case wire::Request::kReleaseModel:
      service_.Remove(request.release_model());
      return absl::OkStatus();
    case wire::Request::kCreateExecution:
      return CreateExecution(request.create_execution());
    case wire::Request::kRun:
      return Run(exchange);
    case wire::Request::kState:
      return ServeState(exchange);
    default:
      break;
  }
  for (const auto& device : *service_.devices()) {
    if (device->listing().info.short_name == request.device()) {
      return ServeDevice(*device, exchange);
    }
  }
  return InvalidError("the driver has no device ", Quoted(request.device()));
}

absl::Status Session::ServeDevice(const AdaptedDevice& device,
                                  Exchange& exchange) {
  switch (exchange.request.call_case()) {
    case wire::Request::kAllocate: {
      NNRT_ASSIGN_OR_RETURN(const SharedMemory memory,
                            device.Allocate(exchange.request.allocate()));
      NNRT_ASSIGN_OR_RETURN(const int fd, memory.Export());
      Descriptor copy(fcntl(fd, F_DUPFD_CLOEXEC, 0));
      if (copy.get() < 0) return ResourceError("share memory");
      exchange.reply_files.push_back(std::move(copy));
      return absl::OkStatus();
    }
    case wire::Request::kQuerySupport: {
      NNRT_ASSIGN_OR_RETURN(const Graph graph,
                            ReadGraph(exchange.request_files));
      NNRT_ASSIGN_OR_RETURN(const auto support, device.QuerySupport(graph));
      for (const absl::Status& answer : support) {
        exchange.reply.add_refusals(std::string(answer.message()));
      }
      return absl::OkStatus();
    }
    case wire::Request::kPrepare:
    case wire::Request::kPrepareOffline:
      return Prepare(device, exchange);
    default:
      return InvalidError("the request is unknown");
  }
}

absl::Status Session::Prepare(const AdaptedDevice& device, Exchange& exchange) {
  const wire::Request& request = exchange.request;
  const bool offline = request.has_prepare_offline();
  NNRT_ASSIGN_OR_RETURN(
      const CompileOptions options,
      ReadOptions(offline ? request.prepare_offline() : request.prepare()));
  // The vendor's model, or the cache.
  NNRT_ASSIGN_OR_RETURN(const Buffer bytes,
                        MapAttachment(exchange.request_files, offline ? 0 : 1));
  std::shared_ptr<const AdaptedModel> model;
  if (offline) {
    NNRT_ASSIGN_OR_RETURN(model, device.Load(bytes, options));
  } else {
    NNRT_ASSIGN_OR_RETURN(Graph graph, ReadGraph(exchange.request_files));
    NNRT_RETURN_IF_ERROR(InferGraph(graph, reference::EvaluateConstant));
    NNRT_ASSIGN_OR_RETURN(model,
                          device.Compile(std::move(graph), options, bytes));
  }
  wire::Model& described = *exchange.reply.mutable_model();
  Write(model->interface(), offline, described);
  described.set_id(service_.Add(std::move(model)));
  return absl::OkStatus();
}

absl::Status Session::ExportCache(Exchange& exchange) const {
  NNRT_ASSIGN_OR_RETURN(const auto model,
                        service_.Find(exchange.request.export_cache()));
  NNRT_ASSIGN_OR_RETURN(const Buffer cache, model->ExportCache());
  NNRT_ASSIGN_OR_RETURN(exchange.reply_files.emplace_back(),
                        WriteSealedFile({cache}));
  return absl::OkStatus();
}

absl::Status Session::CreateExecution(uint64_t id) {
  states_.clear();
  execution_ = nullptr;
  NNRT_ASSIGN_OR_RETURN(model_, service_.Find(id));
  inputs_.resize(model_->interface().inputs.size());
  outputs_.resize(model_->interface().outputs.size());
  states_.resize(inputs_.size());
  paired_outputs_.resize(inputs_.size());
  output_states_.assign(outputs_.size(), nullptr);
  NNRT_ASSIGN_OR_RETURN(execution_, model_->CreateExecution());
  return absl::OkStatus();
}

absl::Status Session::Remap(const wire::Run& run, Descriptors& files) {
  if (run.unmap_all()) mappings_.clear();
  for (const uint64_t key : run.unmap()) mappings_.erase(key);
  if (std::ssize(files) != run.map_size()) {
    return InvalidError("expected ", run.map_size(), " files, found ",
                        files.size());
  }
  for (int i = 0; i < run.map_size(); ++i) {
    const wire::Mapping& wanted = run.map(i);
    NNRT_ASSIGN_OR_RETURN(
        SharedMemory memory,
        SharedMemory::Map(files[i].get(), wanted.offset(), wanted.size(),
                          wanted.writable() ? SharedMemory::Access::kReadWrite
                                            : SharedMemory::Access::kRead));
    // A driver that cut the app's own file short would kill the app, so it gets
    // only the mapping of one.
    if (CanShrink(files[i])) files[i] = {};
    mappings_.insert_or_assign(
        wanted.key(),
        Mapping{std::move(files[i]), std::move(memory), wanted.writable()});
  }
  return absl::OkStatus();
}

absl::StatusOr<std::byte*> Session::Locate(const wire::Operand& operand,
                                           size_t size, DataType type,
                                           bool writes) const {
  const auto found = mappings_.find(operand.mapping());
  if (found == mappings_.end() || (writes && !found->second.writable)) {
    return InvalidError("a tensor's memory is not mapped");
  }
  const SharedMemory& memory = found->second.memory;
  if (operand.offset() > memory.size() ||
      size > memory.size() - operand.offset()) {
    return InvalidError("a tensor goes beyond its memory");
  }
  if (type != DataType::kUnknown &&
      (memory.offset() + operand.offset()) % SizeOf(type) != 0) {
    return InvalidError("a tensor is not aligned");
  }
  return memory.data() + operand.offset();
}

absl::Status Session::Run(Exchange& exchange) {
  const wire::Run& run = exchange.request.run();
  if (execution_ == nullptr || run.inputs_size() != std::ssize(inputs_) ||
      run.outputs_size() != std::ssize(outputs_)) {
    return InvalidError("the run does not suit an execution");
  }
  NNRT_RETURN_IF_ERROR(Remap(run, exchange.request_files));
  const Interface& interface = model_->interface();
  for (int i = 0; i < run.inputs_size(); ++i) {
    TensorView& input = inputs_[i];
    if (State* state = states_[i].get()) {
      NNRT_RETURN_IF_ERROR(state->Select(run.inputs(i).slot()));
      state->Bind(input, outputs_[paired_outputs_[i]]);
      NNRT_RETURN_IF_ERROR(InputOfShape(interface, i, input.shape).status());
      continue;
    }
    NNRT_ASSIGN_OR_RETURN(Shape shape, ReadShape(run.inputs(i).dims()));
    NNRT_ASSIGN_OR_RETURN(input, InputOfShape(interface, i, std::move(shape)));
    NNRT_ASSIGN_OR_RETURN(
        input.data, Locate(run.inputs(i), input.bytes(), input.type, false));
  }
  for (int i = 0; i < run.outputs_size(); ++i) {
    if (output_states_[i] != nullptr) continue;
    const wire::Operand& output = run.outputs(i);
    NNRT_ASSIGN_OR_RETURN(
        std::byte* const data,
        Locate(output, output.capacity(), interface.outputs[i].type, true));
    outputs_[i].Offer(data, output.capacity());
  }
  NNRT_RETURN_IF_ERROR(
      execution_->Run(inputs_, absl::MakeSpan(outputs_), exchange.stop));
  for (size_t i = 0; i < outputs_.size(); ++i) {
    OutputBuffer& output = outputs_[i];
    const Dims& dims = output.view().shape.dims();
    exchange.reply.add_results()->mutable_dims()->Add(dims.begin(), dims.end());
    if (State* state = output_states_[i]) {
      NNRT_RETURN_IF_ERROR(state->Take(output));
    } else if (!output.fits_offer()) {
      NNRT_ASSIGN_OR_RETURN(exchange.reply_files.emplace_back(),
                            WriteSealedFile({output.Release()}));
    }
  }
  return absl::OkStatus();
}

absl::Status Session::KeepState(size_t input, size_t output,
                                const TensorView& first) {
  if (states_[input] != nullptr || output >= outputs_.size() ||
      output_states_[output] != nullptr ||
      model_->interface().outputs[output].type != first.type) {
    return InvalidError("the pair cannot be a state");
  }
  NNRT_ASSIGN_OR_RETURN(states_[input],
                        execution_->KeepState(input, output, first));
  output_states_[output] = states_[input].get();
  paired_outputs_[input] = output;
  return absl::OkStatus();
}

absl::Status Session::ServeState(Exchange& exchange) {
  using Call = wire::StateCall;
  const Call& call = exchange.request.state();
  if (execution_ == nullptr) return InvalidError("there is no execution");
  NNRT_ASSIGN_OR_RETURN(Shape shape, ReadShape(call.dims()));
  // A result may be outside the input's range, and can still be read.
  TensorView value;
  if (call.action() != Call::READ) {
    NNRT_ASSIGN_OR_RETURN(value, InputOfShape(model_->interface(), call.input(),
                                              std::move(shape)));
  }
  Buffer bytes;
  if (call.action() == Call::KEEP || call.action() == Call::WRITE) {
    NNRT_ASSIGN_OR_RETURN(bytes, MapValue(exchange.request_files, value));
    value.data = const_cast<std::byte*>(bytes.data());
  }
  if (call.action() == Call::KEEP) {
    return KeepState(call.input(), call.output(), value);
  }
  if (call.input() >= states_.size() || states_[call.input()] == nullptr) {
    return InvalidError("input ", call.input(), " is not a state");
  }
  State& state = *states_[call.input()];
  NNRT_RETURN_IF_ERROR(state.Select(call.slot()));
  if (call.action() == Call::WRITE) return state.Write(value);
  if (call.action() == Call::CUT) {
    NNRT_RETURN_IF_ERROR(
        CheckInRange("axis", call.axis(), 0, value.shape.rank() - 1));
    return state.Cut(call.axis(), value.shape[call.axis()]);
  }
  OutputBuffer copy;
  NNRT_RETURN_IF_ERROR(copy.Claim(state.Describe()));
  NNRT_RETURN_IF_ERROR(state.Read(copy.view().data));
  NNRT_ASSIGN_OR_RETURN(exchange.reply_files.emplace_back(),
                        WriteSealedFile({copy.Release()}));
  return absl::OkStatus();
}

}  // namespace nnrt::driver
