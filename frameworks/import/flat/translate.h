#ifndef NNRT_FRAMEWORKS_IMPORT_FLAT_TRANSLATE_H_
#define NNRT_FRAMEWORKS_IMPORT_FLAT_TRANSLATE_H_

#include "frameworks/import/flat/model.h"
#include "frameworks/import/import.h"

namespace nnrt::flat {

// A model with operators that nnrt lacks is refused with all of them listed.
absl::StatusOr<Graph> Translate(Model& model, const ImportOptions& options);

absl::StatusOr<Outline> ReadOutline(Model& model);

}  // namespace nnrt::flat

#endif  // NNRT_FRAMEWORKS_IMPORT_FLAT_TRANSLATE_H_
