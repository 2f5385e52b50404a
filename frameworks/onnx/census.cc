#include "frameworks/onnx/census.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <iterator>

#include "graph/budget.h"
#include "graph/limits.h"

namespace nnrt {

namespace {

using Wire = google::protobuf::internal::WireFormatLite;

struct Bound {
  const char* noun;
  size_t limit;
};

// By FilePart.
constexpr Bound kBounds[] = {{"models", 1},
                             {"functions", kMaxNodes},
                             {"subgraphs", kMaxNodes},
                             {"nodes", kMaxNodes},
                             {"attributes", 8 * kMaxNodes},
                             {"tensors", kMaxTensors}};

class Census {
 public:
  explicit Census(absl::Span<const PartField> fields) : fields_(fields) {}

  // `graphs` is how many the part lies in, itself included.
  absl::Status Count(FilePart part, const uint8_t* bytes, int size,
                     int graphs) {
    const auto index = static_cast<size_t>(part);
    NNRT_RETURN_IF_ERROR(CheckCount(kBounds[index].noun, ++counts_[index],
                                    kBounds[index].limit));
    if (graphs - 1 > kMaxSubgraphDepth) {
      return InvalidError("subgraphs nest deeper than the limit of ",
                          kMaxSubgraphDepth);
    }
    google::protobuf::io::CodedInputStream in(bytes, size);
    while (const uint32_t tag = in.ReadTag()) {
      const PartField* field = Find(part, tag);
      if (field == nullptr) {
        if (Wire::SkipField(&in, tag)) continue;
        break;
      }
      int length = 0;
      if (!in.ReadVarintSizeAsInt(&length) || !in.Skip(length)) break;
      NNRT_RETURN_IF_ERROR(
          Count(field->part, bytes + in.CurrentPosition() - length, length,
                graphs + (field->part == FilePart::kGraph ? 1 : 0)));
    }
    return absl::OkStatus();
  }

 private:
  const PartField* Find(FilePart parent, uint32_t tag) const {
    const auto* found =
        std::find_if(fields_.begin(), fields_.end(), [&](const PartField& f) {
          return f.parent == parent &&
                 tag ==
                     Wire::MakeTag(f.number, Wire::WIRETYPE_LENGTH_DELIMITED);
        });
    return found != fields_.end() ? found : nullptr;
  }

  absl::Span<const PartField> fields_;
  std::array<size_t, std::size(kBounds)> counts_{};
};

}  // namespace

absl::Status TakeCensus(const Buffer& model,
                        absl::Span<const PartField> fields) {
  return Census(fields).Count(FilePart::kModel,
                              reinterpret_cast<const uint8_t*>(model.data()),
                              static_cast<int>(model.size()), 0);
}

}  // namespace nnrt
