#include "python/native/arrays.h"

#include <cstddef>

#include "absl/container/inlined_vector.h"

namespace nnrt::python {

namespace {

nb::dlpack::dtype DtypeOf(DataType type) {
  using Code = nb::dlpack::dtype_code;
  const Code code = type == DataType::kBool    ? Code::Bool
                    : IsFloat(type)            ? Code::Float
                    : type >= DataType::kUint8 ? Code::UInt
                                               : Code::Int;
  return {static_cast<uint8_t>(code), static_cast<uint8_t>(8 * SizeOf(type)),
          1};
}

// What keeps an array's memory alive.
struct Loan {
  Buffer memory;
  std::weak_ptr<Buffer> spare;
};

void EndLoan(void* pointer) noexcept {
  const std::unique_ptr<Loan> loan(static_cast<Loan*>(pointer));
  if (const std::shared_ptr<Buffer> spare = loan->spare.lock();
      spare != nullptr && spare->size() < loan->memory.size()) {
    *spare = std::move(loan->memory);
  }
}

}  // namespace

TensorView ViewOf(const DenseArray& array) {
  TensorView view = {
      .shape = Shape(absl::MakeConstSpan(array.shape_ptr(), array.ndim())),
      .data = const_cast<void*>(array.data())};
  // An empty array may have any address, or none.
  static int64_t nothing = 0;
  if (array.size() == 0) view.data = &nothing;
  for (int code = 1; code < kDataTypeCount; ++code) {
    const auto type = static_cast<DataType>(code);
    if (array.dtype() == DtypeOf(type) &&
        reinterpret_cast<uintptr_t>(view.data) % SizeOf(type) == 0) {
      view.type = type;
    }
  }
  return view;
}

bool ReadInput(nb::handle value, const Tensor& declared, DenseArray& array,
               TensorView& view) {
  if (!nb::try_cast(value, array, /*convert=*/false) || !array.is_valid()) {
    return false;
  }
  view = ViewOf(array);
  // ONNX Runtime takes a list of one for a scalar.
  if (declared.shape == Shape() && view.shape == Shape{1}) view.shape = Shape();
  return view.type == declared.type;
}

Description Describe(const Tensor& tensor) {
  std::optional<std::vector<int64_t>> dims;
  if (tensor.shape.has_rank()) {
    dims.emplace(tensor.shape.dims().begin(), tensor.shape.dims().end());
  }
  return {ToBytes(tensor.name), static_cast<int>(tensor.type), std::move(dims)};
}

Buffer ResultPool::OfferTo(OutputBuffer& result) {
  // A decoder's cache would outgrow its block in every run.
  if (creep_ > 0 && spare_->size() < bytes_ + creep_) {
    const size_t roomy = bytes_ + bytes_ / 4;
    if (Block block; block.Reserve(roomy).ok()) {
      *spare_ = {std::move(block), roomy};
    }
  }
  result.Offer(const_cast<std::byte*>(spare_->data()), spare_->size());
  return std::exchange(*spare_, {});
}

Array ResultPool::ToArray(OutputBuffer& result, Buffer offered) {
  const TensorView& view = result.view();
  const size_t before = std::exchange(bytes_, view.bytes());
  if (bytes_ != before) {
    creep_ =
        bytes_ > before && bytes_ - before < bytes_ / 8 ? bytes_ - before : 0;
  }
  Buffer memory = result.fits_offer() ? std::move(offered) : result.Release();
  // A small array that is kept must not hold on to a large block.
  if (view.bytes() < memory.size() / 2) {
    *spare_ =
        std::exchange(memory, Check(Buffer::CopyOf(view.data, view.bytes())));
  }
  if (high_water_.ShouldRelease(view.bytes())) *spare_ = {};
  void* const data = const_cast<std::byte*>(memory.data());
  const nb::capsule owner(new Loan{std::move(memory), spare_}, EndLoan);
  const absl::InlinedVector<size_t, 8> shape(view.shape.dims().begin(),
                                             view.shape.dims().end());
  return {data, shape.size(), shape.data(), owner, nullptr, DtypeOf(view.type)};
}

}  // namespace nnrt::python
