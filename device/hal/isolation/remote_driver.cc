#include "device/hal/isolation/remote_driver.h"

#include <cstdint>
#include <new>

#include "device/hal/arena_message.h"
#include "device/hal/driver/contract.h"
#include "device/hal/isolation/messages.h"
#include "device/hal/isolation/remote_execution.h"

namespace nnrt::driver {

namespace {

absl::StatusOr<Line> CallOnNewLine(std::shared_ptr<HostProcess> host,
                                   const wire::Request& request,
                                   absl::Span<const int> files,
                                   Answer& answer) {
  NNRT_ASSIGN_OR_RETURN(Line line, Line::Open(std::move(host)));
  NNRT_RETURN_IF_ERROR(line.Call(request, files, answer));
  return line;
}

// As opposed to a host that hung, which is not worth a second wait.
bool HostDied(const absl::Status& status) {
  return PinnedReturnCode(status) == OH_NN_UNAVAILABLE_DEVICE;
}

absl::Status CheckOneFile(const Answer& answer) {
  if (answer.files.size() == 1) return absl::OkStatus();
  return InvalidError("expected a file, found ", answer.files.size());
}

// It lives and dies with one host.
class RemoteModel final : public PreparedModel {
 public:
  RemoteModel(std::shared_ptr<HostProcess> host, uint64_t id,
              Interface interface)
      : host_(std::move(host)), id_(id), interface_(std::move(interface)) {}
  RemoteModel(const RemoteModel&) = delete;
  RemoteModel& operator=(const RemoteModel&) = delete;

  ~RemoteModel() override {
    try {
      wire::Request request;
      request.set_release_model(id_);
      if (absl::StatusOr<Line> line = Line::Open(host_); line.ok()) {
        line->Post(request);
      }
    } catch (const std::bad_alloc&) {
      // The host keeps the model until it ends.
    }
  }

  const Interface& interface() const { return interface_; }

  absl::StatusOr<std::unique_ptr<Execution>> CreateExecution() const override {
    wire::Request request;
    request.set_create_execution(id_);
    Answer answer;
    NNRT_ASSIGN_OR_RETURN(Line line, CallOnNewLine(host_, request, {}, answer));
    return std::make_unique<RemoteExecution>(std::move(line), interface_);
  }

  absl::StatusOr<std::vector<DimRange>> InputRanges() const override {
    return interface_.ranges;
  }

  absl::StatusOr<Buffer> ExportCache() const override {
    wire::Request request;
    request.set_export_cache(id_);
    Answer answer;
    NNRT_ASSIGN_OR_RETURN(const Line line,
                          CallOnNewLine(host_, request, {}, answer));
    NNRT_RETURN_IF_ERROR(line.Vet(CheckOneFile(answer)));
    return line.Vet(MapSealedFile(answer.files[0]));
  }

 private:
  const std::shared_ptr<HostProcess> host_;
  const uint64_t id_;
  const Interface interface_;
};

struct DeviceRequest : ArenaMessage<wire::Request> {
  explicit DeviceRequest(const Listing& listing) {
    *(*this)->mutable_device() = listing.info.short_name;
  }
};

class RemoteDevice final : public Device {
 public:
  RemoteDevice(std::shared_ptr<RemoteDriver> driver, Listing listing)
      : driver_(std::move(driver)), listing_(std::move(listing)) {}

  DeviceInfo info() const override { return listing_.info; }
  Capabilities capabilities() const override { return listing_.capabilities; }

  absl::StatusOr<std::vector<absl::Status>> QuerySupport(
      const Graph& graph) const override {
    NNRT_ASSIGN_OR_RETURN(const Descriptor file, driver_->WriteGraph(graph));
    const DeviceRequest request(listing_);
    request->mutable_query_support();
    Answer answer;
    NNRT_ASSIGN_OR_RETURN(const Line line,
                          driver_->Call(*request, {file.get()}, answer));
    return line.Vet(ReadSupport(answer.reply, graph.nodes.size()));
  }

  Prepared Prepare(Graph graph, const CompileOptions& options) const override {
    return Restore(std::move(graph), options, {});
  }

  Prepared Restore(Graph graph, const CompileOptions& options,
                   const Buffer& cache) const override {
    NNRT_ASSIGN_OR_RETURN(const Descriptor file, driver_->WriteGraph(graph));
    NNRT_ASSIGN_OR_RETURN(const Descriptor cache_file,
                          WriteSealedFile({cache}));
    Interface interface = Interface::Of(graph);
    graph = {};  // The file has the weights now.
    const DeviceRequest request(listing_);
    Write(options, *request->mutable_prepare());
    return Compile(*request, {file.get(), cache_file.get()},
                   std::move(interface));
  }

  absl::StatusOr<OfflineModel> PrepareOffline(
      const Buffer& blob, const CompileOptions& options) const override {
    NNRT_ASSIGN_OR_RETURN(const Descriptor file, WriteSealedFile({blob}));
    const DeviceRequest request(listing_);
    Write(options, *request->mutable_prepare_offline());
    NNRT_ASSIGN_OR_RETURN(auto model, Compile(*request, {file.get()}, {}));
    const Interface& interface = model->interface();
    return OfflineModel{std::move(model), interface.inputs, interface.outputs};
  }

  absl::StatusOr<SharedMemory> Allocate(size_t bytes) const override {
    if (!listing_.allocates) return Device::Allocate(bytes);
    const DeviceRequest request(listing_);
    request->set_allocate(bytes);
    Answer answer;
    NNRT_ASSIGN_OR_RETURN(const Line line, driver_->Call(*request, {}, answer));
    NNRT_RETURN_IF_ERROR(line.Vet(CheckOneFile(answer)));
    return SharedMemory::Adopt(answer.files[0].Release(), bytes);
  }

 private:
  absl::StatusOr<std::unique_ptr<RemoteModel>> Compile(
      const wire::Request& request, absl::Span<const int> files,
      Interface known) const {
    Answer answer;
    NNRT_ASSIGN_OR_RETURN(const Line line,
                          driver_->Call(request, files, answer));
    const wire::Model& model = answer.reply.model();
    NNRT_ASSIGN_OR_RETURN(Interface interface,
                          line.Vet(ReadInterface(model, std::move(known))));
    return std::make_unique<RemoteModel>(line.host(), model.id(),
                                         std::move(interface));
  }

  const std::shared_ptr<RemoteDriver> driver_;
  const Listing listing_;
};

}  // namespace

absl::StatusOr<std::vector<std::shared_ptr<Device>>>
RemoteDriver::ListDevices() {
  const ArenaMessage<wire::Request> request;
  request->mutable_list_devices();
  Answer answer;
  absl::Status status = Call(*request, {}, answer).status();
  // The list is made once, and a killed host would keep its devices off it.
  if (HostDied(status)) status = Call(*request, {}, answer).status();
  NNRT_RETURN_IF_ERROR(status);
  NNRT_ASSIGN_OR_RETURN(std::vector<Listing> listings,
                        ReadListings(answer.reply));
  std::vector<std::shared_ptr<Device>> devices;
  devices.reserve(listings.size());
  for (Listing& listing : listings) {
    devices.push_back(
        std::make_shared<RemoteDevice>(shared_from_this(), std::move(listing)));
  }
  return devices;
}

void RemoteDriver::Rest() {
  std::shared_ptr<HostProcess> host;
  const std::lock_guard lock(mutex_);
  host_.swap(host);
}

std::shared_ptr<HostProcess> RemoteDriver::RunningHost() {
  std::unique_lock lock(mutex_);
  std::shared_ptr<HostProcess> host = host_;
  lock.unlock();
  if (host == nullptr || host->IsAlive()) return host;
  host->Kill();  // Its models may outlive it by far.
  lock.lock();
  if (host_ == host) host_ = nullptr;
  return host_;
}

absl::StatusOr<std::shared_ptr<HostProcess>> RemoteDriver::StartHost() {
  NNRT_ASSIGN_OR_RETURN(const auto host,
                        HostProcess::Start(program_, library_));
  const std::lock_guard lock(mutex_);
  if (host_ == nullptr) host_ = host;  // Or another thread was quicker.
  return host_;
}

absl::StatusOr<Line> RemoteDriver::Call(const wire::Request& request,
                                        absl::Span<const int> files,
                                        Answer& answer) {
  std::shared_ptr<HostProcess> host = RunningHost();
  if (host != nullptr) {
    absl::StatusOr<Line> line = CallOnNewLine(host, request, files, answer);
    // It may have been dying of something else when the call began.
    if (!HostDied(line.status())) return line;
    host = RunningHost();
  }
  if (host == nullptr) {
    NNRT_ASSIGN_OR_RETURN(host, StartHost());
  }
  return CallOnNewLine(std::move(host), request, files, answer);
}

absl::StatusOr<Descriptor> RemoteDriver::WriteGraph(const Graph& graph) const {
  NNRT_ASSIGN_OR_RETURN(const std::vector<Buffer> pieces, encode_(graph));
  return WriteSealedFile(pieces);
}

}  // namespace nnrt::driver
