// Untyped access to the fields of an operator's attribute struct, so that one
// piece of code can fill, store and print the attributes of every operator.
#ifndef NNRT_OPS_ATTRIBUTE_H_
#define NNRT_OPS_ATTRIBUTE_H_

#include <cstdint>
#include <optional>
#include <type_traits>
#include <vector>

#include "graph/data_type.h"

namespace nnrt {

// A field's value, in the list that suits its type. An unset std::optional
// leaves both empty.
struct Attribute {
  std::vector<int64_t> ints;
  std::vector<float> floats;

  size_t size() const { return ints.size() + floats.size(); }
  bool operator==(const Attribute& other) const = default;
};

// One address per type, to check casts from void*.
template <typename T>
inline constexpr char kTypeTag = 0;

struct FieldAccess {
  const char* owner = nullptr;  // The kTypeTag of the attribute struct.
  Attribute (*get)(const void* attrs) = nullptr;
  // A scalar takes the first element, and ignores an empty value.
  void (*set)(void* attrs, const Attribute& value) = nullptr;
};

namespace attribute_internal {

template <typename T>
struct ElementOf {
  using Type = T;
};
template <typename T>
struct ElementOf<std::optional<T>> : ElementOf<T> {};
template <typename T>
struct ElementOf<std::vector<T>> : ElementOf<T> {};

template <typename T>
constexpr DataType StoredType() {
  if constexpr (std::is_enum_v<T>) {
    return DataTypeOf<std::underlying_type_t<T>>();
  } else {
    return DataTypeOf<T>();
  }
}

}  // namespace attribute_internal

// Fields may be bool, integers, enums and float, a std::optional of one, or a
// std::vector of int64_t or float.
template <auto kField>
struct FieldBinding;

template <typename Attrs, typename Field, Field Attrs::*kField>
struct FieldBinding<kField> {
  using Element = typename attribute_internal::ElementOf<Field>::Type;
  static constexpr DataType kType = attribute_internal::StoredType<Element>();
  static constexpr bool kIsList = std::is_same_v<Field, std::vector<Element>>;
  static_assert(kType != DataType::kUnknown);

  static auto& ListIn(auto& value) {
    if constexpr (IsFloat(kType)) {
      return value.floats;
    } else {
      return value.ints;
    }
  }

  static Attribute Get(const void* attrs) {
    using Stored = std::conditional_t<IsFloat(kType), float, int64_t>;
    const Field& field = static_cast<const Attrs*>(attrs)->*kField;
    Attribute value;
    if constexpr (kIsList) {
      ListIn(value) = field;
    } else if (const std::optional<Element> element = field) {
      ListIn(value).push_back(static_cast<Stored>(*element));
    }
    return value;
  }

  static void Set(void* attrs, const Attribute& value) {
    Field& field = static_cast<Attrs*>(attrs)->*kField;
    if constexpr (kIsList) {
      field = ListIn(value);
    } else if (!ListIn(value).empty()) {
      field = static_cast<Element>(ListIn(value).front());
    }
  }

  static constexpr FieldAccess kAccess = {&kTypeTag<Attrs>, Get, Set};
};

}  // namespace nnrt

#endif  // NNRT_OPS_ATTRIBUTE_H_
