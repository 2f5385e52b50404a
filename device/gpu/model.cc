#include "device/gpu/model.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "device/gpu/operators/lowering.h"
#include "device/gpu/support.h"
#include "device/gpu/vulkan/uploader.h"

namespace nnrt::gpu {

absl::StatusOr<std::unique_ptr<Model>> Model::Create(std::shared_ptr<Gpu> gpu,
                                                     Graph graph,
                                                     bool float16) {
  auto model = std::make_unique<Model>();
  model->gpu_ = std::move(gpu);
  model->graph_ = std::move(graph);
  model->float16_ = float16;
  model->AssignRoles();
  std::vector<Upload> uploads = model->PackMatrices();
  NNRT_RETURN_IF_ERROR(model->SortOutConstants(uploads));
  NNRT_RETURN_IF_ERROR(model->Send(uploads));
  std::vector<std::string> tags;
  for (const Role& role : model->roles_) {
    tags.push_back(absl::StrCat(Name(role.stored), role.is_on_host,
                                role.matrix ? role.matrix->Key() : ""));
  }
  model->index_ = GraphIndex(model->graph_, tags);
  return model;
}

void Model::AssignRoles() {
  const std::vector<bool> is_on_host = FindHostValues(graph_);
  for (size_t id = 0; id < graph_.tensors.size(); ++id) {
    const DataType type = graph_.tensors[id].type;
    roles_.push_back({StorageFor(type).value_or(type), is_on_host[id]});
  }
  if (!float16_) return;
  // Masks, positions and their angles come before any layer, and need float32.
  std::vector<bool> follows_layer(graph_.tensors.size());
  for (const Node& node : graph_.nodes) {
    if (is_on_host[node.outputs[0]]) continue;
    const bool follows = FindLowering(node)->is_layer ||
                         std::ranges::any_of(node.inputs, [&](TensorId id) {
                           return id != kNoTensor && follows_layer[id];
                         });
    for (const TensorId id : node.outputs) {
      follows_layer[id] = follows;
      const Tensor& tensor = graph_.tensors[id];
      // Single halves are slow to write.
      const bool has_quads =
          tensor.shape.rank() > 0 && tensor.shape.back() % 4 == 0;
      if (follows && has_quads && tensor.type == DataType::kFloat32) {
        roles_[id].stored = DataType::kFloat16;
      }
    }
  }
  for (const TensorId id : graph_.outputs) {
    if (IsFloat(graph_.tensors[id].type)) {
      roles_[id].stored = graph_.tensors[id].type;
    }
  }
}

std::vector<Model::Upload> Model::PackMatrices() {
  std::vector<Upload> uploads;
  std::map<std::string, TensorId> packed;
  for (Node& node : graph_.nodes) {
    if (roles_[node.outputs[0]].is_on_host ||
        FindLowering(node)->packing == nullptr) {
      continue;
    }
    BoundNode bound = AsDeclared(graph_, node);
    std::optional<Packing> packing =
        FindLowering(node)->packing(bound.view(), float16_);
    if (!packing) continue;
    TensorId& id = node.inputs[packing->input];
    const auto [entry, is_new] = packed.try_emplace(
        absl::StrCat(id, packing->matrix.Key(), packing->source),
        graph_.tensors.size());
    if (is_new) {
      Tensor tensor = graph_.tensors[id];
      tensor.data = {};
      graph_.tensors.push_back(std::move(tensor));
      roles_.push_back(
          {.stored = packing->matrix.type, .matrix = packing->matrix});
      uploads.push_back({entry->second, *std::move(packing)});
    }
    id = entry->second;
    // The matrix has their factors.
    if (node.type() == kOpBlockMatMul || node.type() == kOpBlockGather) {
      node.inputs.resize(2);
    }
  }
  return uploads;
}

absl::Status Model::SortOutConstants(std::vector<Upload>& uploads) {
  // Up to this size, each plan that reads one has a copy.
  constexpr size_t kMostOnHost = 256;
  const std::vector<int32_t> uses = CountUses(graph_);
  std::vector<bool> is_output(uses.size());
  for (const TensorId id : graph_.outputs) is_output[id] = true;
  for (TensorId id = 0; id < std::ssize(uses); ++id) {
    Tensor& tensor = graph_.tensors[id];
    if (!tensor.is_constant()) continue;
    const TensorView value = tensor.View();
    tensor.data = {};
    if (uses[id] == 0) continue;
    if (roles_[id].is_on_host || is_output[id] ||
        value.bytes() <= kMostOnHost) {
      NNRT_ASSIGN_OR_RETURN(tensor.data,
                            Buffer::CopyOf(value.data, value.bytes()));
    } else {
      uploads.push_back({id, PackElements(value, roles_[id].stored)});
    }
  }
  return absl::OkStatus();
}

absl::Status Model::Send(const std::vector<Upload>& uploads) {
  // Devices limit both the number of allocations and their sizes.
  constexpr size_t kBlock = 256 << 20;
  const auto size_of = [&](size_t i) {
    return PaddedSize(uploads[i].packing.matrix.bytes());
  };
  Uploader uploader(*gpu_);
  std::vector<std::byte> chunk;
  for (size_t i = 0, end = 0, offset = 0; i < uploads.size();
       offset += size_of(i++)) {
    if (i == end) {
      size_t bytes = size_of(end++);
      while (end < uploads.size() && bytes + size_of(end) <= kBlock) {
        bytes += size_of(end++);
      }
      NNRT_ASSIGN_OR_RETURN(
          weights_.emplace_back(),
          Memory::Allocate(*gpu_, bytes, Memory::Use::kDevice));
      offset = 0;
    }
    roles_[uploads[i].tensor].region =
        weights_.back().region().Part(offset, size_of(i));
    const Packing& packing = uploads[i].packing;
    const size_t pitch = packing.matrix.row_bytes();
    for (int64_t first = 0, rows = 0; first < packing.matrix.rows && pitch > 0;
         first += rows) {
      rows = std::min<int64_t>(packing.matrix.rows - first,
                               CeilDiv(Uploader::kChunk, pitch));
      chunk.assign(rows * pitch, std::byte{0});
      for (int64_t row = 0; row < rows; ++row) {
        packing.pack_row(first + row, &chunk[row * pitch]);
      }
      NNRT_RETURN_IF_ERROR(uploader.Write(
          weights_.back(), offset + first * pitch, chunk.data(), chunk.size()));
    }
  }
  return absl::OkStatus();
}

}  // namespace nnrt::gpu
