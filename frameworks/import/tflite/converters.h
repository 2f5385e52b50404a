// How each TFLite operator becomes graph nodes.
#ifndef NNRT_FRAMEWORKS_IMPORT_TFLITE_CONVERTERS_H_
#define NNRT_FRAMEWORKS_IMPORT_TFLITE_CONVERTERS_H_

#include "frameworks/import/flat/flat_file.h"
#include "frameworks/import/flat/formulas.h"
#include "interfaces/flat/tflite_generated.h"

namespace nnrt::tflite {

using namespace flat;  // NOLINT(google-build-using-namespace)

template <typename Table>
const Table& OptionsOf(const NodeReader& node) {
  const auto& source = node.source<schema::Operator>();
  return OrEmpty(source.options_type() ==
                         schema::OptionsTraits<Table>::enum_value
                     ? static_cast<const Table*>(source.options())
                     : nullptr);
}

Term Activate(NodeReader& node, const Term& x, schema::Activation activation);

// `extents` is the result's shape, or kNoTensor for the natural one.
Term TransposedConv(NodeReader& node, const Term& x, int bias, ConvAttrs attrs,
                    TensorId extents);

Converters ElementwiseConverters();
Converters LayerConverters();
Converters ShapeConverters();
Converters SearchConverters();
Converters SequenceConverters();
Converters CustomConverters();

}  // namespace nnrt::tflite

#endif  // NNRT_FRAMEWORKS_IMPORT_TFLITE_CONVERTERS_H_
