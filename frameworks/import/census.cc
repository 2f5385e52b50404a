#include "frameworks/import/census.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <iterator>

#include "frameworks/import/file_stream.h"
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
  Census(const File& file, absl::Span<const PartField> fields)
      : fields_(fields),
        stream_(file, 0, file.size(), FileStream::kShortSteps),
        in_(stream_.get()) {
    in_.PushLimit(static_cast<int>(file.size()));
    // No parser goes on where the census gives up.
    in_.SetRecursionLimit(kMaxMessageDepth);
  }

  const absl::Status& read_status() const { return stream_.status(); }

  // `graphs` is how many the part lies in, itself included.
  absl::Status Count(FilePart part, int graphs) {
    const auto index = static_cast<size_t>(part);
    NNRT_RETURN_IF_ERROR(CheckCount(kBounds[index].noun, ++counts_[index],
                                    kBounds[index].limit));
    if (graphs - 1 > kMaxSubgraphDepth) {
      return InvalidError("subgraphs nest deeper than the limit of ",
                          kMaxSubgraphDepth);
    }
    while (const uint32_t tag = in_.ReadTag()) {
      const PartField* field = Find(part, tag);
      if (field == nullptr) {
        if (Wire::SkipField(&in_, tag)) continue;
        break;
      }
      int length = 0;
      if (!in_.ReadVarintSizeAsInt(&length) || length > in_.BytesUntilLimit()) {
        break;
      }
      const auto outer = in_.PushLimit(length);
      NNRT_RETURN_IF_ERROR(Count(
          field->part, graphs + (field->part == FilePart::kGraph ? 1 : 0)));
      in_.Skip(in_.BytesUntilLimit());
      in_.PopLimit(outer);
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
  FileStream stream_;
  google::protobuf::io::CodedInputStream in_;
  std::array<size_t, std::size(kBounds)> counts_{};
};

}  // namespace

absl::Status TakeCensus(const File& model, absl::Span<const PartField> fields) {
  Census census(model, fields);
  const absl::Status status = census.Count(FilePart::kModel, 0);
  return census.read_status().ok() ? status : census.read_status();
}

}  // namespace nnrt
