#include "device/hal/host_state.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace nnrt {

namespace {

struct Value {
  std::byte* data() const { return const_cast<std::byte*>(memory.data()); }

  Buffer memory;
  Room room;
};

absl::StatusOr<Value> Copy(const TensorView& value, Room from, Room to) {
  const size_t bytes = TensorView{value.type, to.Around(value.shape)}.bytes();
  Block block;
  if (to.is_dense()) {
    NNRT_RETURN_IF_ERROR(block.Reserve(bytes));
  } else {
    NNRT_ASSIGN_OR_RETURN(block, Block::WithGaps(bytes));
  }
  CopyBetween(value, from, block.data(), to);
  return Value{{std::move(block), bytes}, to};
}

class HostState final : public State {
 public:
  HostState(const TensorView& first, Value copy, std::optional<Growth> growth)
      : State(first), growth_(std::move(growth)), values_{std::move(copy)} {}

  absl::Status Read(void* to) override {
    CopyBetween(View(), now().room, to, {});
    return absl::OkStatus();
  }

  absl::Status Reserve(int64_t extent) override {
    if (!growth_ || now().room.extent >= extent) return absl::OkStatus();
    const TensorView value = View();
    const Room room = {growth_->axis,
                       2 * std::max(extent, value.shape[growth_->axis])};
    NNRT_RETURN_IF_ERROR(CheckLimits(room.Around(value.shape)));
    NNRT_ASSIGN_OR_RETURN(now(), Copy(value, now().room, room));
    next() = now();
    return absl::OkStatus();
  }

 private:
  Value& now() { return values_[slot()]; }
  Value& next() { return values_[next_slot()]; }
  TensorView View() {
    TensorView view = Describe();
    view.data = now().data();
    return view;
  }

  absl::Status Store(const TensorView& value) override {
    NNRT_ASSIGN_OR_RETURN(next(), Copy(value, {}, {}));
    return absl::OkStatus();
  }

  absl::Status StorePart(const TensorView& like, int axis) override {
    Value whole = now();
    if (like.size() == 0) return Store(like);
    if (!whole.room.is_dense() && whole.room.axis == axis) {
      next() = whole;
      return absl::OkStatus();
    }
    if (!whole.room.is_dense()) {
      NNRT_ASSIGN_OR_RETURN(whole, Copy(View(), whole.room, {}));
    }
    NNRT_ASSIGN_OR_RETURN(next(), Copy({like.type, like.shape, whole.data()},
                                       {axis, Describe().shape[axis]}, {}));
    return absl::OkStatus();
  }

  void Place(TensorView& input, OutputBuffer& output) override {
    input.data = now().data();
    if (growth_) {
      growth_->set_room(now().room);
      next() = now().room.is_dense() ? Value() : now();
    }
    output.Offer(next().data(), next().memory.size());
  }

  absl::Status StoreResult(OutputBuffer& result) override {
    constexpr int64_t kLeastRoom = 16;
    if (result.fits_offer()) return absl::OkStatus();
    const TensorView& value = result.view();
    if (!growth_ || value.size() == 0) {
      next() = {result.Release()};
      return absl::OkStatus();
    }
    const int64_t extent = value.shape[growth_->axis];
    NNRT_ASSIGN_OR_RETURN(
        next(),
        Copy(value, {},
             {growth_->axis, std::max(extent + extent / 2, kLeastRoom)}));
    std::ignore = result.Release();
    return absl::OkStatus();
  }

  std::optional<Growth> growth_;
  // By slot.
  Value values_[2];
};

}  // namespace

absl::StatusOr<std::unique_ptr<State>> KeepInMemory(
    const TensorView& first, std::optional<Growth> growth) {
  NNRT_ASSIGN_OR_RETURN(Value copy, Copy(first, {}, {}));
  return std::make_unique<HostState>(first, std::move(copy), std::move(growth));
}

}  // namespace nnrt
