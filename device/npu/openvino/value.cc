#include "device/npu/openvino/value.h"

#include <algorithm>
#include <utility>

#include "device/npu/openvino/error.h"
#include "openvino/core/attribute_visitor.hpp"
#include "openvino/op/constant.hpp"
#include "openvino/op/parameter.hpp"
#include "openvino/opsets/opset.hpp"

namespace nnrt::openvino {

namespace {

using ConstantNode = ov::op::v0::Constant;

// By DataType.
constexpr ov::element::Type kElements[] = {
    ov::element::dynamic, ov::element::boolean, ov::element::i8,
    ov::element::i16,     ov::element::i32,     ov::element::i64,
    ov::element::u8,      ov::element::u16,     ov::element::u32,
    ov::element::u64,     ov::element::f16,     ov::element::f32,
    ov::element::f64};

ov::element::Type ElementOf(DataType type) {
  return kElements[static_cast<int>(type)];
}

ov::Shape ShapeOf(const Dims& dims) {
  CountOf(dims);
  return {dims.begin(), dims.end()};
}

Value Wrap(const ov::Output<ov::Node>& output) {
  const auto* const info =
      std::ranges::find(kElements, output.get_element_type());
  const ov::Shape& shape = output.get_shape();
  Value value = {.node = output.get_node_shared_ptr(),
                 .port = output.get_index(),
                 .type = static_cast<DataType>(info - kElements),
                 .dims = Dims(shape.begin(), shape.end())};
  CountOf(value.dims);
  return value;
}

// Gives a new node its settings, and leaves the others at their defaults.
class Setter final : public ov::AttributeVisitor {
 public:
  Setter(std::initializer_list<Setting> settings) : settings_(settings) {}

  bool used_all() const { return used_ == settings_.size(); }

  void on_adapter(const std::string& name,
                  ov::ValueAccessor<void>& to) override {
    const auto setting = std::ranges::find_if(
        settings_, [&](const Setting& entry) { return name == entry.name; });
    if (setting == settings_.end()) return;
    ++used_;
    std::visit([&](const auto& value) { Set(to, value); }, setting->value);
  }

 private:
  template <typename T>
  static void Set(ov::ValueAccessor<void>& to, const T& value) {
    to.set_as_any(value);
  }
  static void Set(ov::ValueAccessor<void>& to, const Dims& value) {
    to.set_as_any(std::vector<int64_t>(value.begin(), value.end()));
  }

  std::initializer_list<Setting> settings_;
  size_t used_ = 0;
};

}  // namespace

int64_t CountOf(const Dims& dims) {
  int64_t count = std::ranges::count(dims, 0) > 0 ? 0 : 1;
  for (const int64_t extent : dims) {
    if (extent < 0 || extent > kMostElements ||
        (count *= extent) > kMostElements) {
      Require(false, "expected a shape of 0 to ", kMostElements,
              " elements, found ", ToString(dims));
    }
  }
  return count;
}

std::string OpenVinoName(DataType type) {
  return ElementOf(type).get_type_name();
}

const void* Value::data() const {
  const auto* const constant = ov::as_type<ConstantNode>(node.get());
  if (constant == nullptr) return nullptr;
  return size() == 0 ? constant : constant->get_data_ptr();
}

Dims Value::Ints() const {
  Require(is_constant(), "an operand's value is not known before the run");
  return View().Ints();
}

Value Value::Sibling(size_t other_port) const {
  return Wrap(node->output(other_port));
}

Value Make(const char* operation, const Values& inputs,
           std::initializer_list<Setting> settings) {
  const std::shared_ptr<ov::Node> node(ov::get_opset15().create(operation));
  if (node == nullptr) Refuse("this OpenVINO has no operation ", operation);
  ov::OutputVector arguments;
  for (const Value& input : inputs) {
    arguments.emplace_back(input.node, input.port);
  }
  node->set_arguments(arguments);
  Setter setter(settings);
  node->visit_attributes(setter);
  if (!setter.used_all()) {
    Refuse("this OpenVINO's ", operation, " lacks a setting");
  }
  node->constructor_validate_and_infer_types();
  return Wrap(node->output(0));
}

Value Parameter(DataType type, const Dims& dims) {
  return Wrap(
      std::make_shared<ov::op::v0::Parameter>(ElementOf(type), ShapeOf(dims)));
}

Value Borrow(DataType type, const Dims& dims, const void* data) {
  if (CountOf(dims) == 0) return Constant(type, dims, {});
  return Wrap(std::make_shared<ConstantNode>(ElementOf(type), ShapeOf(dims),
                                             data, std::shared_ptr<void>()));
}

Value Copy(DataType type, const Dims& dims, const void* data) {
  if (CountOf(dims) == 0) return Constant(type, dims, {});
  return Wrap(
      std::make_shared<ConstantNode>(ElementOf(type), ShapeOf(dims), data));
}

Value Constant(DataType type, const Dims& dims,
               const std::vector<double>& values) {
  if (type ==
      DataType::kFloat32) {  // OpenVINO's own conversion refuses infinity.
    const std::vector<float> floats(values.begin(), values.end());
    return Wrap(std::make_shared<ConstantNode>(ov::element::f32, ShapeOf(dims),
                                               floats));
  }
  return Wrap(
      std::make_shared<ConstantNode>(ElementOf(type), ShapeOf(dims), values));
}

Value Scalar(DataType type, double value) {
  return Constant(type, {}, {value});
}

Value List(const Dims& values) {
  return Copy(DataType::kInt64, {std::ssize(values)}, values.data());
}

void KeepAsDivision(const Value& quotient) {
  quotient.node->get_rt_info()["nonconvertable_divide_0"] = true;
}

}  // namespace nnrt::openvino
