#include "device/plan/memory_planner.h"

#include <numeric>

#include "ops/shape/concat.h"

namespace nnrt {

Ref MemoryPlanner::AddStorage(const Storage& storage, size_t bytes) {
  plan_.storages.push_back(storage);
  usages_.push_back({{bytes, step_, step_}});
  return {static_cast<int32_t>(usages_.size() - 1)};
}

Ref MemoryPlanner::Touch(Ref ref) {
  Usage& usage = usages_[ref.storage];
  usage.touches = usage.item.last == step_ ? usage.touches + 1 : 1;
  usage.item.last = step_;
  return ref;
}

Strided MemoryPlanner::Outside(TensorId id) {
  const TensorView& view = stage_.View(id);
  const Ref ref =
      AddStorage({.kind = view.data != nullptr ? Storage::Kind::kConstant
                                               : Storage::Kind::kLive,
                  .constant = view.data,
                  .tensor = id});
  return {ref, StoredType(id), view.shape,
          DenseStrides(stage_.RoomOf(id).Around(view.shape))};
}

const Strided& MemoryPlanner::Peek(TensorId id) {
  auto place = places_.find(id);
  if (place == places_.end()) place = places_.emplace(id, Outside(id)).first;
  return place->second;
}

Strided MemoryPlanner::Read(TensorId id) {
  const Strided& place = Peek(id);
  Touch(place.ref);
  return place;
}

Ref MemoryPlanner::ReadDense(TensorId id) {
  Strided value = Read(id);
  if (!value.IsDense()) {
    value = Densify(value);
    Alias(id, value);
  }
  return value.ref;
}

Strided MemoryPlanner::NewPlace(TensorId id) {
  const Shape& shape = stage_.View(id).shape;
  const DataType type = StoredType(id);
  return Strided::Dense(Scratch(shape.NumElements() * SizeOf(type)), type,
                        shape);
}

Strided MemoryPlanner::Write(TensorId id) {
  const auto reserved = reserved_.extract(id);
  Strided place = reserved ? reserved.mapped() : NewPlace(id);
  Touch(place.ref);
  Alias(id, place);
  return place;
}

std::optional<Strided> MemoryPlanner::PlaceBeforeTranspose(
    TensorId id, const OpView& transpose) {
  if (transpose.input(1).data == nullptr) return std::nullopt;
  const Selection selection = *BuilderOf(transpose.node()).Select(transpose, 0);
  if (selection.axes.empty() ||
      selection.axes.back().source != transpose.shape(0).rank() - 1) {
    return std::nullopt;
  }
  const Dims dense = DenseStrides(transpose.output().shape);
  Strided place = NewPlace(id);
  for (size_t axis = 0; axis < dense.size(); ++axis) {
    place.strides[selection.axes[axis].source] = dense[axis];
  }
  return place;
}

std::optional<Strided> MemoryPlanner::PlaceInConcat(TensorId id,
                                                    const OpView& concat) {
  const TensorView& whole = concat.output();
  const int64_t axis = AttrsOf<ConcatAttrs>(concat.node()).axis;
  if (axis != -1 && axis != whole.shape.rank() - 1) return std::nullopt;
  const auto [entry, added] = reserved_.try_emplace(concat.node().outputs[0]);
  if (added) entry->second = NewPlace(entry->first);
  int64_t start = 0;
  for (int i = 0; concat.node().inputs[i] != id; ++i) {
    start += concat.shape(i).back();
  }
  return SliceOf(entry->second, whole.shape.rank() - 1, start,
                 stage_.View(id).shape.back());
}

Strided MemoryPlanner::WriteRows(TensorId id) {
  const Node* reader = stage_.SoleReader(id);
  // Each producer reads all of its reader's inputs.
  constexpr size_t kMostInputs = 256;
  if (reader == nullptr || reader->inputs.size() > kMostInputs ||
      stage_.View(id).shape.rank() == 0) {
    return Write(id);
  }
  BoundNode bound = stage_.Bind(*reader);
  std::optional<Strided> place;
  if (reader->type() == OH_NN_OPS_TRANSPOSE) {
    place = PlaceBeforeTranspose(id, bound.view());
  }
  if (reader->type() == OH_NN_OPS_CONCAT) {
    place = PlaceInConcat(id, bound.view());
  }
  if (place) reserved_.emplace(id, *std::move(place));
  return Write(id);
}

std::optional<Strided> MemoryPlanner::Grow(TensorId id) {
  if (stage_.RoomOf(id).is_dense() || reserved_.contains(id)) {
    return std::nullopt;
  }
  grown_.insert(id);
  return Read(id);
}

Ref MemoryPlanner::Scratch(size_t bytes) { return AddStorage({}, bytes); }

Strided MemoryPlanner::Densify(const Strided& value) {
  Strided dense =
      Strided::Dense(Scratch(value.shape.NumElements() * SizeOf(value.type)),
                     value.type, value.shape);
  EmitCopy(value, dense);
  // The caller is its first reader, which MayOverwrite must count.
  Touch(dense.ref);
  return dense;
}

void MemoryPlanner::MayOverwrite(Ref input, Ref output) {
  const Usage& from = usages_[input.storage];
  const Usage& to = usages_[output.storage];
  if (input.bytes == 0 && output.bytes == 0 && from.touches == 1 &&
      from.item.bytes == to.item.bytes && to.item.first == from.item.last) {
    overwrites_.push_back({input.storage, output.storage});
  }
}

void MemoryPlanner::Export(TensorId id) {
  if (grown_.contains(id)) return;
  const Strided value = Read(id);
  Storage& storage = plan_.storages[value.ref.storage];
  const bool whole = value.IsDense() && value.type == StoredType(id) &&
                     usages_[value.ref.storage].item.bytes ==
                         value.shape.NumElements() * SizeOf(value.type);
  if (storage.kind == Storage::Kind::kArena && whole &&
      stage_.RoomOf(id).is_dense()) {
    // Its step writes it where it is wanted.
    storage = {.kind = Storage::Kind::kLive, .tensor = id};
  } else {
    EmitCopy(value, Outside(id));
  }
}

void MemoryPlanner::LayOut(size_t alignment) {
  const auto in_arena = [&](int32_t i) {
    return plan_.storages[i].kind == Storage::Kind::kArena;
  };
  std::vector<ArenaItem> items;
  items.reserve(usages_.size());
  for (int32_t i = 0; i < std::ssize(usages_); ++i) {
    items.push_back(in_arena(i) ? usages_[i].item : ArenaItem());
    items.back().bytes = RoundUp(items.back().bytes, alignment);
  }
  std::vector<int32_t> owners(items.size());
  std::iota(owners.begin(), owners.end(), 0);
  for (const auto [input, output] : overwrites_) {
    if (!in_arena(input) || !in_arena(output) || owners[output] != output ||
        usages_[input].item.last != usages_[output].item.first) {
      continue;
    }
    owners[output] = owners[input];
    items[owners[input]].last = items[output].last;
    items[output].bytes = 0;
  }
  const ArenaLayout layout = LayOutArena(items);
  for (size_t i = 0; i < items.size(); ++i) {
    plan_.storages[i].offset = layout.offsets[owners[i]];
    plan_.storages[i].bytes = usages_[i].item.bytes;
  }
  plan_.arena_bytes = layout.bytes;
}

}  // namespace nnrt
