// What an operator takes and gives, declared once. Checking, inference of
// types, serialisation, the docs and the negative tests all derive from it.
#ifndef NNRT_OPS_SIGNATURE_H_
#define NNRT_OPS_SIGNATURE_H_

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string>

#include "graph/graph.h"
#include "ops/attribute.h"

namespace nnrt {

// A short list that a constexpr Signature can hold.
template <typename T, int kCapacity>
class SpecList {
 public:
  constexpr SpecList() = default;
  constexpr SpecList(std::initializer_list<T> items) {
    for (const T& item : items) push_back(item);
  }

  constexpr void push_back(const T& item) { items_[size_++] = item; }
  constexpr int size() const { return size_; }
  constexpr bool empty() const { return size_ == 0; }
  constexpr const T& operator[](int index) const { return items_[index]; }
  constexpr const T& back() const { return items_[size_ - 1]; }
  constexpr const T* begin() const { return items_.data(); }
  constexpr const T* end() const { return items_.data() + size_; }

 private:
  std::array<T, kCapacity> items_{};
  int size_ = 0;
};

// The data types that an operand may have.
class TypeSet {
 public:
  constexpr TypeSet() = default;
  constexpr TypeSet(std::initializer_list<DataType> types) {
    for (const DataType type : types) bits_ |= 1U << static_cast<int>(type);
  }
  // INT8 and UINT8, when they have quantisation entries.
  static constexpr TypeSet Quantized() { return FromBits(kQuantizedBit); }

  constexpr TypeSet operator|(TypeSet other) const {
    return FromBits(bits_ | other.bits_);
  }
  constexpr bool Has(DataType type) const {
    return (bits_ >> static_cast<int>(type) & 1U) != 0;
  }
  constexpr bool has_quantized() const { return (bits_ & kQuantizedBit) != 0; }
  bool Accepts(const TensorView& tensor) const {
    return Has(tensor.type) ||
           (has_quantized() && tensor.quantization != nullptr);
  }

  // "INT32 or INT64".
  std::string ToString() const;

 private:
  static constexpr uint32_t kQuantizedBit = 1U << kDataTypeCount;
  static constexpr TypeSet FromBits(uint32_t bits) {
    TypeSet set;
    set.bits_ = bits;
    return set;
  }

  uint32_t bits_ = 0;
};

inline constexpr TypeSet kBools = {DataType::kBool};
inline constexpr TypeSet kIndices = {DataType::kInt32, DataType::kInt64};
inline constexpr TypeSet kIntegers =
    kIndices | TypeSet{DataType::kInt8,   DataType::kInt16,  DataType::kUint8,
                       DataType::kUint16, DataType::kUint32, DataType::kUint64};
inline constexpr TypeSet kFloats = {DataType::kFloat16, DataType::kFloat32,
                                    DataType::kFloat64};
inline constexpr TypeSet kReals = kFloats | TypeSet::Quantized();
inline constexpr TypeSet kNumbers = kReals | kIntegers;
inline constexpr TypeSet kAnyType = kNumbers | kBools;

// Only a list's last operand may be kRepeated, which means one or more.
enum class Arity : uint8_t { kOne, kOptional, kRepeated };

// Returns a copy of a spec with one field changed.
template <typename Spec, typename Field>
constexpr Spec With(Spec spec, Field Spec::*field,
                    std::type_identity_t<Field> value) {
  spec.*field = value;
  return spec;
}

struct InputSpec {
  const char* name = nullptr;
  TypeSet types = kAnyType;
  // The earlier input whose type this one must have, or -1.
  int8_t type_of = -1;
  Arity arity = Arity::kOne;

  constexpr InputSpec TypeOf(int8_t input) const {
    return With(*this, &InputSpec::type_of, input);
  }
  constexpr InputSpec Optional() const {
    return With(*this, &InputSpec::arity, Arity::kOptional);
  }
  constexpr InputSpec Repeated() const {
    return With(*this, &InputSpec::arity, Arity::kRepeated);
  }
};

constexpr InputSpec In(const char* name, TypeSet types = kAnyType) {
  return {.name = name, .types = types};
}

struct OutputSpec {
  const char* name = nullptr;
  // The input whose type the output has. With -1 it has its declared type,
  // which must be among `types`, or `default_type` if none is declared.
  int8_t type_of = 0;
  TypeSet types = kAnyType;
  DataType default_type = DataType::kUnknown;
  Arity arity = Arity::kOne;

  constexpr OutputSpec TypeOf(int8_t input) const {
    return With(*this, &OutputSpec::type_of, input);
  }
  constexpr OutputSpec Declared(TypeSet allowed,
                                DataType fallback = DataType::kUnknown) const {
    return {name, -1, allowed, fallback, arity};
  }
  constexpr OutputSpec Type(DataType type) const {
    return Declared({type}, type);
  }
  constexpr OutputSpec Repeated() const {
    return With(*this, &OutputSpec::arity, Arity::kRepeated);
  }
};

// An output with the type of the first input, unless told otherwise.
constexpr OutputSpec Out(const char* name) { return {.name = name}; }

// Binds one field of an operator's attributes to a parameter tensor.
struct ParamSpec {
  static constexpr int8_t kAny = -1;

  const char* name = nullptr;
  // The tensor types that set it, its own first. An extension has none: only
  // importers can set it. Where two parameters share a type, the tensor's
  // element count chooses between them.
  SpecList<OH_NN_TensorType, 4> roles;
  DataType type = DataType::kUnknown;
  // What AddOperation demands of the tensor.
  int8_t count = kAny;
  int8_t rank = kAny;
  // With a value, only 0 to `max_value` pass.
  int8_t max_value = kAny;
  // A repeated parameter adds to the list instead of replacing it.
  bool appends = false;
  // A tensor with a dynamic dimension, and so no data, passes and sets nothing.
  bool skips_dynamic = false;
  FieldAccess field;

  constexpr bool is_extension() const { return roles.empty(); }

  constexpr ParamSpec Count(int8_t elements) const {
    return With(*this, &ParamSpec::count, elements);
  }
  constexpr ParamSpec AnyCount() const { return Count(kAny); }
  constexpr ParamSpec Rank(int8_t axes) const {
    return With(*this, &ParamSpec::rank, axes);
  }
  constexpr ParamSpec UpTo(int8_t value) const {
    return With(*this, &ParamSpec::max_value, value);
  }
  constexpr ParamSpec Appends() const {
    return With(*this, &ParamSpec::appends, true);
  }
  constexpr ParamSpec SkipsDynamic() const {
    return With(*this, &ParamSpec::skips_dynamic, true);
  }
  constexpr ParamSpec Also(OH_NN_TensorType role) const {
    ParamSpec spec = *this;
    spec.roles.push_back(role);
    return spec;
  }
};

// An attribute that the OH_NN API lacks.
template <auto kField>
constexpr ParamSpec Extension(const char* name) {
  using Binding = FieldBinding<kField>;
  return {.name = name,
          .type = Binding::kType,
          .count = Binding::kIsList ? ParamSpec::kAny : int8_t{1},
          .field = Binding::kAccess};
}

// The field's C++ type gives the tensor's data type, and whether it must hold
// one element or is a list.
template <auto kField>
constexpr ParamSpec Param(const char* name, OH_NN_TensorType role) {
  return Extension<kField>(name).Also(role);
}

// OH_NN_FuseType: the activation that an operator applies last.
enum class Fuse : int8_t { kNone, kRelu, kRelu6 };

template <auto kField>
constexpr ParamSpec FuseParam(OH_NN_TensorType role) {
  return Param<kField>("activation", role).UpTo(2);
}

// Facts about an operator that passes and devices rely on.
enum Trait : uint32_t {
  // An output element depends only on the matching elements of the inputs,
  // which broadcast.
  kElementwise = 1U << 0,
  // Outputs hold elements of the inputs, unchanged.
  kMovesData = 1U << 1,
  // The output has the bytes of input 0.
  kReshapes = 1U << 2 | kMovesData,
  // Each output is a strided view of input 0: see OpBuilder::Select.
  kSelects = 1U << 3 | kMovesData,
  // Only the inputs' shapes are read.
  kReadsOnlyShapes = 1U << 4,
  // Infer is called even when an input's rank is unknown.
  kInfersWithoutRank = 1U << 5,
  // AddOperation takes any number of inputs; compilation then checks it.
  kCountsInputsLate = 1U << 6,
  // It runs even if nothing reads its outputs.
  kHasSideEffect = 1U << 7,
  // Each run gives other values, so it is never folded.
  kDraws = 1U << 8,
};

struct Signature {
  OpType type = 0;
  const char* name = nullptr;
  // One sentence for docs/operators.md.
  const char* summary = nullptr;
  SpecList<InputSpec, 8> inputs;
  SpecList<OutputSpec, 4> outputs;
  SpecList<ParamSpec, 12> params;
  uint32_t traits = 0;
  int subgraphs = 0;

  constexpr bool Has(Trait trait) const { return (traits & trait) == trait; }
  // These follow a repeated operand past the end of its list.
  constexpr const InputSpec& input(int index) const {
    return index < inputs.size() ? inputs[index] : inputs.back();
  }
  constexpr const OutputSpec& output(int index) const {
    return index < outputs.size() ? outputs[index] : outputs.back();
  }
};

}  // namespace nnrt

#endif  // NNRT_OPS_SIGNATURE_H_
