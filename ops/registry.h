#ifndef NNRT_OPS_REGISTRY_H_
#define NNRT_OPS_REGISTRY_H_

#include <memory>

#include "absl/types/span.h"
#include "ops/op_builder.h"

namespace nnrt {

// A Builder with default attributes, or null for an unknown type.
std::unique_ptr<OpBuilder> CreateBuilder(OpType type);

// Every operator's signature, by rising type.
absl::Span<const Signature* const> AllSignatures();

// False for an extension operator, or one that sets an extension attribute.
bool IsStandard(const OpBuilder& builder);

}  // namespace nnrt

#endif  // NNRT_OPS_REGISTRY_H_
