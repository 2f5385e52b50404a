#ifndef NNRT_FRAMEWORKS_IMPORT_LITE_TRANSLATE_H_
#define NNRT_FRAMEWORKS_IMPORT_LITE_TRANSLATE_H_

#include "frameworks/import/import.h"
#include "frameworks/import/lite/model.h"

namespace nnrt::lite {

// A model with operators that nnrt lacks is refused with all of them listed.
absl::StatusOr<Graph> Translate(Model& model, const ImportOptions& options);

absl::StatusOr<Outline> ReadOutline(Model& model);

}  // namespace nnrt::lite

#endif  // NNRT_FRAMEWORKS_IMPORT_LITE_TRANSLATE_H_
