// How each of MindSpore Lite's primitives becomes graph nodes.
#ifndef NNRT_FRAMEWORKS_IMPORT_MINDSPORE_CONVERTERS_H_
#define NNRT_FRAMEWORKS_IMPORT_MINDSPORE_CONVERTERS_H_

#include "frameworks/import/flat/flat_file.h"
#include "frameworks/import/flat/formulas.h"
#include "interfaces/flat/mindspore_generated.h"

namespace nnrt::mindspore {

using namespace flat;  // NOLINT(google-build-using-namespace)

// The primitive's kind has chosen the converter, and so tells the table.
template <typename Table>
const Table& OptionsOf(const schema::CNode& node) {
  return OrEmpty(static_cast<const Table*>(node.primitive()->value()));
}

template <typename Table>
const Table& OptionsOf(const NodeReader& node) {
  return OptionsOf<Table>(node.source<schema::CNode>());
}

// For the activations that have no parameters.
Term Activate(NodeReader& node, const Term& x, schema::ActivationType type);

Converters ElementwiseConverters();
Converters LayerConverters();
Converters ShapeConverters();

}  // namespace nnrt::mindspore

#endif  // NNRT_FRAMEWORKS_IMPORT_MINDSPORE_CONVERTERS_H_
