#include "device/hal/driver/adapter.h"

#include <dlfcn.h>

#include <algorithm>

#include "device/hal/driver/call.h"
#include "device/hal/driver/graph_export.h"
#include "graph/budget.h"

namespace nnrt::driver {

namespace {

constexpr char kOfflineOnly[] = "the device runs only its vendor's own models";

absl::Status CheckTable(const NNRT_Driver& table) {
  if (table.abi_major != NNRT_DRIVER_ABI_MAJOR ||
      table.abi_minor > NNRT_DRIVER_ABI_MINOR) {
    return UnsupportedError("it needs version ", table.abi_major, ".",
                            table.abi_minor,
                            " of the driver ABI, and this release has ",
                            NNRT_DRIVER_ABI_MAJOR, ".", NNRT_DRIVER_ABI_MINOR);
  }
  const bool compiles = table.prepare != nullptr;
  const bool keeps_states = table.keep_state != nullptr;
  const std::pair<const char*, bool> needs[] = {
      {"list_devices", table.list_devices != nullptr},
      {"prepare", compiles || table.prepare_offline != nullptr},
      {"query_support", !compiles || table.query_support != nullptr},
      {"release_model", table.release_model != nullptr},
      {"release_execution",
       table.create_execution == nullptr || table.release_execution != nullptr},
      {"run", table.run != nullptr},
      {"create_execution", !keeps_states || table.create_execution != nullptr},
      {"write_state", !keeps_states || table.write_state != nullptr},
      {"read_state", !keeps_states || table.read_state != nullptr},
      {"cut_state", !keeps_states || table.cut_state != nullptr}};
  for (const auto& [entry, is_met] : needs) {
    if (!is_met) return InvalidError("its table lacks '", entry, "'");
  }
  return absl::OkStatus();
}

// What a driver is shown of a graph that inference may refuse, and the answers
// for that graph's nodes.
class SupportQuery {
 public:
  explicit SupportQuery(const Graph& graph)
      : shown_(graph),
        answers_(graph.nodes.size()),
        producers_(graph.tensors.size()) {
    for (size_t i = 0; i < graph.nodes.size(); ++i) {
      for (const TensorId id : graph.nodes[i].outputs) producers_[id] = i;
    }
  }

  // Nodes that fold count as supported. So do those that follow an invalid
  // one, which leaves the fault as the one thing that Build reports. Fails only
  // for a lack of memory.
  absl::Status KeepValidNodes(Evaluator evaluate) {
    absl::Status sorted = SortNodes(shown_);
    if (std::any_of(shown_.nodes.begin(), shown_.nodes.end(),
                    [](const Node& node) { return node.outputs.empty(); })) {
      sorted.Update(InvalidError("a node has no output"));
    }
    if (!sorted.ok()) {
      std::fill(answers_.begin(), answers_.end(), sorted);
      shown_ = {};
      return absl::OkStatus();
    }
    const Budget budget(shown_);
    std::vector<bool> unusable(shown_.tensors.size());
    const auto is_unusable = [&](TensorId id) {
      return id != kNoTensor && unusable[id];
    };
    for (const TensorId id : shown_.inputs) shown_.tensors[id].data = {};
    for (Node& node : shown_.nodes) {
      if (std::none_of(node.inputs.begin(), node.inputs.end(), is_unusable)) {
        const absl::StatusOr<bool> folded =
            InferAndFold(shown_, node, evaluate);
        if (absl::IsResourceExhausted(folded.status())) return folded.status();
        if (folded.ok()) {
          if (*folded) node.op = nullptr;
          continue;
        }
        AnswerFor(node) = folded.status();
      }
      for (const TensorId id : node.outputs) unusable[id] = true;
      node.op = nullptr;
    }
    std::erase_if(shown_.nodes, [](const Node& node) { return !node.op; });
    std::erase_if(shown_.outputs, is_unusable);
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<absl::Status>> Ask(const NNRT_Driver& table,
                                                void* device) && {
    if (shown_.nodes.empty()) return std::move(answers_);
    const ExportedGraph exported(shown_);
    NNRT_QuerySupportArgs args = {.device = device, .graph = exported.get()};
    args.refuse = [](NNRT_Call* call, size_t node, const char* reason) {
      Call::Serve<SupportQuery>(
          call, [&](SupportQuery& self) { return self.Refuse(node, reason); });
    };
    NNRT_RETURN_IF_ERROR(Call(this).Invoke(table.query_support, args));
    return std::move(answers_);
  }

 private:
  absl::Status Refuse(size_t position, const char* reason) {
    if (position >= shown_.nodes.size()) {
      return InvalidError("it refused node ", position, " of ",
                          shown_.nodes.size());
    }
    const std::string text = TextOf(reason);
    AnswerFor(shown_.nodes[position]) =
        UnsupportedError(text.empty() ? "the driver gave no reason" : text);
    return absl::OkStatus();
  }

  // Inference sorts and drops nodes, and keeps the tensors' ids.
  absl::Status& AnswerFor(const Node& node) {
    return answers_[producers_[node.outputs[0]]];
  }

  Graph shown_;
  std::vector<absl::Status> answers_;
  // By TensorId, the position of its node among the answers.
  std::vector<size_t> producers_;
};

// Whether a node reads only constants, and was left because folding was costly.
bool HasUnfoldedNode(const Graph& graph) {
  return std::any_of(
      graph.nodes.begin(), graph.nodes.end(), [&](const Node& node) {
        return std::all_of(
            node.inputs.begin(), node.inputs.end(), [&](TensorId id) {
              return id == kNoTensor || graph.tensors[id].is_constant();
            });
      });
}

}  // namespace

absl::Status AdaptedDevice::Open() const {
  const std::lock_guard lock(open_mutex_);
  if (is_open_ || table_.open_device == nullptr) return absl::OkStatus();
  NNRT_OpenDeviceArgs args = {.device = handle_};
  Call call;
  absl::Status status = call.Invoke(table_.open_device, args);
  is_open_ = call.entry_succeeded();
  if (status.ok()) return status;
  return InContext("cannot open device " + Quoted(listing_.info.short_name),
                   status);
}

absl::StatusOr<std::vector<absl::Status>> AdaptedDevice::QuerySupport(
    const Graph& graph) const {
  if (table_.prepare == nullptr) {
    return std::vector(graph.nodes.size(), UnsupportedError(kOfflineOnly));
  }
  NNRT_RETURN_IF_ERROR(Open());
  SupportQuery query(graph);
  NNRT_RETURN_IF_ERROR(query.KeepValidNodes(evaluate_));
  return std::move(query).Ask(table_, handle_);
}

AdaptedModel::Result AdaptedDevice::Compile(Graph graph,
                                            const CompileOptions& options,
                                            const Buffer& cache) const {
  if (table_.prepare == nullptr) return UnsupportedError(kOfflineOnly);
  NNRT_RETURN_IF_ERROR(Open());
  // QuerySupport, with a Budget of its own, may have folded it unseen.
  if (HasUnfoldedNode(graph)) {
    NNRT_ASSIGN_OR_RETURN(const auto answers,
                          SupportQuery(graph).Ask(table_, handle_));
    for (size_t i = 0; i < answers.size(); ++i) {
      if (!answers[i].ok()) {
        return InContext(graph.nodes[i].Label(), answers[i]);
      }
    }
  }
  return AdaptedModel::Prepare(table_, handle_, std::move(graph), options,
                               cache);
}

AdaptedModel::Result AdaptedDevice::Load(const Buffer& blob,
                                         const CompileOptions& options) const {
  if (table_.prepare_offline == nullptr) {
    return Device::PrepareOffline(blob, options).status();
  }
  NNRT_RETURN_IF_ERROR(Open());
  return AdaptedModel::PrepareOffline(table_, handle_, blob, options);
}

absl::StatusOr<OfflineModel> AdaptedDevice::PrepareOffline(
    const Buffer& blob, const CompileOptions& options) const {
  NNRT_ASSIGN_OR_RETURN(std::unique_ptr<AdaptedModel> model,
                        Load(blob, options));
  const Interface& interface = model->interface();
  return OfflineModel{std::move(model), interface.inputs, interface.outputs};
}

absl::StatusOr<SharedMemory> AdaptedDevice::Allocate(size_t bytes) const {
  if (table_.allocate == nullptr) return Device::Allocate(bytes);
  NNRT_RETURN_IF_ERROR(Open());
  NNRT_AllocateArgs args = {.device = handle_, .size = bytes, .fd = -1};
  NNRT_RETURN_IF_ERROR(Call().Invoke(table_.allocate, args));
  if (args.fd < 0) return Device::Allocate(bytes);
  absl::StatusOr<SharedMemory> memory = SharedMemory::Adopt(args.fd, bytes);
  if (memory.ok()) return memory;
  return InContext("the driver is at fault", memory.status());
}

absl::StatusOr<AdaptedDevices> Adapt(const NNRT_Driver* table,
                                     Evaluator evaluate) {
  if (table == nullptr) return InvalidError("NNRT_GetDriver returned NULL");
  struct State {
    NNRT_Driver table;
    Evaluator evaluate;
    AdaptedDevices devices;
  } state = {Upgraded(table), evaluate};
  NNRT_RETURN_IF_ERROR(CheckTable(state.table));
  NNRT_ListDevicesArgs args = {};
  args.add_device = [](NNRT_Call* call, const NNRT_DeviceInfo* given) {
    Call::Serve<State>(call, [&](State& driver) -> absl::Status {
      const NNRT_DeviceInfo info = Upgraded(given);
      NNRT_ASSIGN_OR_RETURN(Listing listing, ListingOf(info));
      listing.capabilities.offline_models =
          driver.table.prepare_offline != nullptr;
      listing.allocates = driver.table.allocate != nullptr;
      driver.devices.push_back(std::make_shared<AdaptedDevice>(
          driver.table, driver.evaluate, std::move(listing), info.handle));
      return absl::OkStatus();
    });
  };
  NNRT_RETURN_IF_ERROR(Call(&state).Invoke(state.table.list_devices, args));
  return std::move(state.devices);
}

absl::StatusOr<AdaptedDevices> LoadDriver(const std::string& path,
                                          Evaluator evaluate) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return InvalidError(TextOf(dlerror()));
  const auto get_driver = reinterpret_cast<decltype(&NNRT_GetDriver)>(
      dlsym(library, "NNRT_GetDriver"));
  if (get_driver == nullptr) {
    return InvalidError("it does not export NNRT_GetDriver");
  }
  return Adapt(get_driver(), evaluate);
}

}  // namespace nnrt::driver
