#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "frameworks/capi/lite/context.h"
#include "frameworks/capi/lite/tensor.h"
#include "mindspore/model.h"

namespace nnrt::capi::ai {

namespace {

using Tensors = std::vector<std::shared_ptr<Tensor>>;

// MindSpore Lite returns it, and its header has no name for it.
constexpr auto kRebuild = static_cast<OH_AI_Status>(0xFFFFFFF4);

absl::Status ParameterError(absl::string_view message) {
  return Refuse(OH_AI_STATUS_LITE_PARAM_INVALID, message);
}

// Tensors, and the array of them that apps see. They put tensors of their own
// in it, so nothing here reads it.
struct TensorList {
  TensorList() = default;
  TensorList(const std::vector<lite::Operand>& operands, Tensor::Role role) {
    for (const lite::Operand& operand : operands) {
      tensors.emplace_back(Tensor::Like(operand))->role = role;
      handles.push_back(tensors.back()->handle());
    }
  }

  OH_AI_TensorHandleArray array() { return {handles.size(), handles.data()}; }

  // Also refills the entries whose tensors the app has destroyed.
  OH_AI_TensorHandleArray Mended() {
    for (size_t i = 0; i < handles.size(); ++i) {
      if (Object::Find(handles[i]) == nullptr) {
        handles[i] = tensors[i]->handle();
      }
    }
    return array();
  }

  void* Find(const char* name) const {
    for (const auto& tensor : tensors) {
      if (name != nullptr && tensor->name == name) return tensor->handle();
    }
    return nullptr;
  }

  // Whether the tensor has this list's role in another model.
  bool IsForeign(const std::shared_ptr<Tensor>& tensor) const {
    return tensor->role == tensors[0]->role &&
           std::ranges::find(tensors, tensor) == tensors.end();
  }

  Tensors tensors;
  std::vector<void*> handles;
};

// Copies from a pointer that may be junk. The kernel reports a fault where the
// processor would raise one.
bool TryCopy(void* from, std::vector<void*>& to) {
  const size_t bytes = to.size() * sizeof(void*);
  const iovec local = {to.data(), bytes};
  const iovec remote = {from, bytes};
  const ssize_t copied = process_vm_readv(getpid(), &local, 1, &remote, 1, 0);
  if (copied >= 0 || errno == EFAULT) return std::cmp_equal(copied, bytes);
  // Emulators and some sandboxes lack the call.
  std::memcpy(to.data(), from, bytes);
  return true;
}

void Notify(OH_AI_KernelCallBack callback, lite::Step& step) {
  if (callback == nullptr) return;
  const auto show = [](const std::vector<lite::Operand>& operands) {
    TensorList list(operands, Tensor::Role::kApps);
    for (size_t i = 0; i < operands.size(); ++i) {
      list.tensors[i]->Lend(operands[i].view.data, list.tensors[i]->bytes());
    }
    return list;
  };
  if (!callback(show(step.inputs).array(), show(step.outputs).array(),
                {step.name.data(), step.type.data()})) {
    NNRT_PrivateLiteTable.log(NNRT_LOG_WARNING,
                              "a node's callback returned false");
  }
}

class Model final : public Object {
 public:
  // `source` has the path or the bytes.
  absl::Status Build(const lite::Settings& source, int32_t type,
                     const void* context_handle) {
    if (context_handle == nullptr) return NullError("'model_context'");
    if (static_cast<uint32_t>(type) == OH_AI_MODELTYPE_INVALID) {
      return ParameterError("the model's type is OH_AI_MODELTYPE_INVALID");
    }
    const auto context = Lookup<Context>(context_handle);
    NNRT_RETURN_IF_ERROR(Own(context));
    if (session_ != nullptr) {
      return Refuse(kRebuild, "the model is already built");
    }
    if (source.path == nullptr && source.bytes.empty()) {
      return Refuse(OH_AI_STATUS_LITE_INPUT_PARAM_INVALID, "'data_size' is 0");
    }
    NNRT_ASSIGN_OR_RETURN(lite::Settings settings, SettingsOf(*context));
    settings.path = source.path;
    settings.bytes = source.bytes;
    NNRT_ASSIGN_OR_RETURN(auto session,
                          NNRT_PrivateLiteTable.open_session(settings));
    TensorList new_inputs(session->inputs(), Tensor::Role::kInput);
    outputs = {session->outputs(), Tensor::Role::kOutput};
    inputs = std::move(new_inputs);
    session_ = std::move(session);
    return absl::OkStatus();
  }

  absl::Status Resize(OH_AI_TensorHandleArray given,
                      const OH_AI_ShapeInfo* infos, size_t count) {
    if (infos == nullptr) return NullError("'shape_infos'");
    NNRT_RETURN_IF_ERROR(FindInputs(given));
    if (count != fed_.size()) {
      return ParameterError(
          absl::StrCat("expected ", fed_.size(), " shape(s), found ", count));
    }
    std::vector<Shape> shapes;
    for (const OH_AI_ShapeInfo& info : absl::MakeSpan(infos, count)) {
      if (info.shape_num > OH_AI_MAX_SHAPE_NUM) {
        return ParameterError("a rank is above OH_AI_MAX_SHAPE_NUM");
      }
      const auto dims = absl::MakeConstSpan(info.shape, info.shape_num);
      if (std::ranges::any_of(dims, [](int64_t dim) { return dim < 0; })) {
        return ParameterError("a dimension is negative");
      }
      shapes.emplace_back(dims);
    }
    NNRT_RETURN_IF_ERROR(session_->Resize(shapes));
    for (size_t i = 0; i < count; ++i) {
      inputs.tensors[i]->Describe(session_->inputs()[i].view);
      fed_[i]->Describe({fed_[i]->View().type, shapes[i]});
    }
    for (size_t i = 0; i < outputs.tensors.size(); ++i) {
      outputs.tensors[i]->Describe(session_->outputs()[i].view);
    }
    return absl::OkStatus();
  }

  absl::Status Predict(OH_AI_TensorHandleArray given,
                       OH_AI_TensorHandleArray* results,
                       OH_AI_KernelCallBack before,
                       OH_AI_KernelCallBack after) {
    if (results == nullptr) return NullError("'outputs'");
    NNRT_RETURN_IF_ERROR(FindInputs(given));
    NNRT_RETURN_IF_ERROR(ReadInputs());
    const bool has_destinations = FindDestinations(*results);
    if (!has_destinations) filled_ = outputs.tensors;
    places_.clear();
    for (const auto& tensor : filled_) {
      if (has_destinations && std::ranges::count(filled_, tensor) > 1) {
        return ParameterError("one tensor is listed for two outputs");
      }
      if (!tensor->is_lent()) NNRT_RETURN_IF_ERROR(tensor->Allocate());
      places_.push_back(tensor->memory());
    }
    lite::Session::Observer observer;
    if (before != nullptr || after != nullptr) {
      observer = [=](lite::Step& step) {
        Notify(step.is_computed ? after : before, step);
      };
    }
    NNRT_RETURN_IF_ERROR(session_->Run(values_, places_, observer));
    NNRT_RETURN_IF_ERROR(Deliver());
    if (has_destinations) return absl::OkStatus();
    // Whatever the app had put in the array, the results are in these.
    for (size_t i = 0; i < filled_.size(); ++i) {
      outputs.handles[i] = filled_[i]->handle();
    }
    *results = outputs.array();
    return absl::OkStatus();
  }

  // Runs one of the calls above, unless another is under way.
  absl::Status Serve(absl::FunctionRef<absl::Status()> call) {
    if (is_busy_.exchange(true)) {
      return InvalidError("the model is in another call");
    }
    const absl::Cleanup done = [this] {
      fed_.clear();
      filled_.clear();
      is_busy_ = false;
    };
    return call();
  }

  TensorList inputs;
  TensorList outputs;

 private:
  static absl::StatusOr<lite::Settings> SettingsOf(const Context& context) {
    if (context.devices.empty()) {
      return Refuse(OH_AI_STATUS_LITE_NULLPTR, "the context has no device");
    }
    for (const auto& device : context.devices) {
      if (device->type == OH_AI_DEVICETYPE_CPU ||
          device->type == OH_AI_DEVICETYPE_NNRT) {
        lite::Settings settings = device->settings;
        settings.threads = context.threads;
        return settings;
      }
    }
    return Refuse(OH_AI_STATUS_LITE_NOT_SUPPORT,
                  "the context has neither a CPU nor an NNRT device");
  }

  absl::Status Own(const std::shared_ptr<Context>& context) {
    if (std::ranges::count(contexts_, context) != 0) return absl::OkStatus();
    contexts_.reserve(contexts_.size() + 1);
    if (context == nullptr || !context->TakeFromApp()) {
      return ParameterError("the context is destroyed, or another model's");
    }
    contexts_.push_back(context);
    return absl::OkStatus();
  }

  absl::Status FindInputs(OH_AI_TensorHandleArray given) {
    if (session_ == nullptr) return InvalidError("the model is not built");
    if (given.handle_num != inputs.tensors.size()) {
      return InvalidError("expected ", inputs.tensors.size(),
                          " input(s), found ", given.handle_num);
    }
    for (size_t i = 0; i < given.handle_num; ++i) {
      if (given.handle_list == nullptr) return NullError("the list of inputs");
      auto tensor = Lookup<Tensor>(given.handle_list[i]);
      if (tensor == nullptr) {
        return InputError(i, "is NULL or destroyed", OH_AI_STATUS_LITE_NULLPTR);
      }
      if (inputs.IsForeign(tensor)) return InputError(i, "is another model's");
      fed_.push_back(std::move(tensor));
    }
    return absl::OkStatus();
  }

  static absl::Status InputError(
      size_t index, const char* fault,
      OH_AI_Status code = OH_AI_STATUS_LITE_INPUT_TENSOR_ERROR) {
    return Refuse(code, absl::StrCat("input ", index, " ", fault));
  }

  absl::Status ReadInputs() {
    values_.clear();
    for (size_t i = 0; i < fed_.size(); ++i) {
      const TensorView& value = values_.emplace_back(fed_[i]->View());
      if (absl::Status fit = session_->CheckInput(i, value); !fit.ok()) {
        return Refuse(OH_AI_STATUS_LITE_INPUT_TENSOR_ERROR, fit.message());
      }
      if (value.data == nullptr && fed_[i]->bytes() != 0) {
        return InputError(i, "has no data for its shape");
      }
    }
    return absl::OkStatus();
  }

  // The struct may be uninitialised, and often holds what an earlier call left
  // on the stack: the right count, and a list that is freed or another model's.
  bool FindDestinations(const OH_AI_TensorHandleArray& given) {
    if (given.handle_num != outputs.tensors.size() ||
        given.handle_list == nullptr) {
      return false;
    }
    listed_ = outputs.handles;
    if (given.handle_list != outputs.handles.data() &&
        !TryCopy(given.handle_list, listed_)) {
      return false;
    }
    for (const void* handle : listed_) {
      auto tensor = Lookup<Tensor>(handle);
      if (tensor == nullptr || tensor->role == Tensor::Role::kInput ||
          outputs.IsForeign(tensor)) {
        return false;
      }
      filled_.push_back(std::move(tensor));
    }
    return true;
  }

  absl::Status Deliver() {
    for (size_t i = 0; i < filled_.size(); ++i) {
      Tensor& tensor = *filled_[i];
      const TensorView& result = session_->outputs()[i].view;
      tensor.Describe(result);
      if (tensor.is_lent() && tensor.data() == nullptr) {
        return InvalidError("output ", i, " needs ", tensor.bytes(),
                            " bytes, and the app has lent it ",
                            tensor.memory().size());
      }
    }
    for (size_t i = 0; i < filled_.size(); ++i) {
      Tensor& tensor = *filled_[i];
      const void* result = session_->outputs()[i].view.data;
      if (tensor.bytes() == 0 || result == tensor.data()) continue;
      NNRT_RETURN_IF_ERROR(tensor.Allocate());
      std::memmove(tensor.data(), result, tensor.bytes());
    }
    return absl::OkStatus();
  }

  std::vector<std::shared_ptr<Context>> contexts_;
  std::unique_ptr<lite::Session> session_;
  std::atomic<bool> is_busy_ = false;

  // Those of one call. They keep their room, so that a run allocates nothing.
  Tensors fed_;
  Tensors filled_;
  std::vector<void*> listed_;
  std::vector<TensorView> values_;
  std::vector<lite::Session::Place> places_;
};

OH_AI_Status Serve(const char* function, const void* handle,
                   absl::FunctionRef<absl::Status(Model&)> call) {
  return With<Model>(function, handle, [&](Model& model) {
    return model.Serve([&] { return call(model); });
  });
}

OH_AI_TensorHandleArray ListOf(const char* function, const void* handle,
                               TensorList Model::*list) {
  return Read<Model>(function, handle, OH_AI_TensorHandleArray(),
                     [&](Model& model) { return (model.*list).Mended(); });
}

void* FindIn(const char* function, const void* handle, TensorList Model::*list,
             const char* name) {
  return Read<Model, void*>(function, handle, nullptr, [&](const Model& model) {
    return (model.*list).Find(name);
  });
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

OH_AI_ModelHandle OH_AI_ModelCreate() {
  return NewHandle(__func__, [] { return Create<Model>(); });
}

void OH_AI_ModelDestroy(OH_AI_ModelHandle* model) { Release<Model>(model); }

OH_AI_Status OH_AI_ModelBuild(OH_AI_ModelHandle model, const void* model_data,
                              size_t data_size, OH_AI_ModelType model_type,
                              OH_AI_ContextHandle model_context) {
  return Serve(__func__, model, [&](Model& object) {
    if (model_data == nullptr) return NullError("'model_data'");
    return object.Build(
        {.bytes = {static_cast<const char*>(model_data), data_size}},
        RawValue(model_type), model_context);
  });
}

OH_AI_Status OH_AI_ModelBuildFromFile(OH_AI_ModelHandle model,
                                      const char* model_path,
                                      OH_AI_ModelType model_type,
                                      OH_AI_ContextHandle model_context) {
  return Serve(__func__, model, [&](Model& object) {
    if (model_path == nullptr) return NullError("'model_path'");
    return object.Build({.path = model_path}, RawValue(model_type),
                        model_context);
  });
}

OH_AI_Status OH_AI_ModelResize(OH_AI_ModelHandle model,
                               OH_AI_TensorHandleArray inputs,
                               OH_AI_ShapeInfo* shape_infos,
                               size_t shape_info_num) {
  return Serve(__func__, model, [&](Model& object) {
    return object.Resize(inputs, shape_infos, shape_info_num);
  });
}

OH_AI_Status OH_AI_ModelPredict(OH_AI_ModelHandle model,
                                OH_AI_TensorHandleArray inputs,
                                OH_AI_TensorHandleArray* outputs,
                                OH_AI_KernelCallBack before,
                                OH_AI_KernelCallBack after) {
  return Serve(__func__, model, [&](Model& object) {
    return object.Predict(inputs, outputs, before, after);
  });
}

OH_AI_Status OH_AI_ModelPredictWithConfig(OH_AI_ModelHandle model,
                                          OH_AI_TensorHandleArray inputs,
                                          OH_AI_TensorHandleArray* outputs,
                                          const char* /*config*/,
                                          OH_AI_KernelCallBack before,
                                          OH_AI_KernelCallBack after) {
  return OH_AI_ModelPredict(model, inputs, outputs, before, after);
}

OH_AI_Status OH_AI_ModelLoadConfig(OH_AI_ModelHandle model,
                                   const char* config_path) {
  return With<Model>(__func__, model, [&](const Model&) {
    if (config_path == nullptr) return NullError("'config_path'");
    if (access(config_path, R_OK) != 0) {
      return InvalidError("cannot read \"", config_path, "\"");
    }
    NNRT_PrivateLiteTable.log(NNRT_LOG_WARNING,
                              "MindSpore Lite's config files have no effect");
    return absl::OkStatus();
  });
}

OH_AI_TensorHandleArray OH_AI_ModelGetInputs(OH_AI_ModelHandle model) {
  return ListOf(__func__, model, &Model::inputs);
}

OH_AI_TensorHandleArray OH_AI_ModelGetOutputs(OH_AI_ModelHandle model) {
  return ListOf(__func__, model, &Model::outputs);
}

OH_AI_TensorHandle OH_AI_ModelGetInputByTensorName(OH_AI_ModelHandle model,
                                                   const char* tensor_name) {
  return FindIn(__func__, model, &Model::inputs, tensor_name);
}

OH_AI_TensorHandle OH_AI_ModelGetOutputByTensorName(OH_AI_ModelHandle model,
                                                    const char* tensor_name) {
  return FindIn(__func__, model, &Model::outputs, tensor_name);
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace nnrt::capi::ai
