#include "frameworks/runtime/split_cache.h"

#include <limits>
#include <utility>

#include "device/hal/arena_message.h"
#include "frameworks/runtime/container.h"
#include "interfaces/proto/model_file.pb.h"

namespace nnrt {

absl::StatusOr<Buffer> EncodeSplitCache(const SplitCache& cache) {
  const ArenaMessage<format::Split> owner;
  format::Split& message = *owner;
  for (const auto& [node, reason] : cache.findings.failures) {
    format::Split::Failure& failure = *message.add_failures();
    failure.set_node(node);
    *failure.mutable_reason() = reason;
  }
  for (const int32_t node : cache.findings.cuts) message.add_cuts(node);
  ContainerWriter writer;
  for (const auto& [part, data] : cache.parts) {
    if (!data.has_value()) continue;
    format::Split::Part& entry = *message.add_parts();
    entry.set_on_device(part.on_device);
    for (const int32_t node : part.nodes) entry.add_nodes(node);
    entry.mutable_device_data()->set_offset(writer.AddData(data));
    entry.mutable_device_data()->set_size(data.size());
  }
  const FileImage image = writer.Finish(message.SerializeAsString());
  Block block;
  NNRT_RETURN_IF_ERROR(block.Reserve(image.size()));
  image.CopyTo(block.data());
  return Buffer(std::move(block), image.size());
}

absl::StatusOr<SplitCache> DecodeSplitCache(const Buffer& bytes) {
  NNRT_ASSIGN_OR_RETURN(Container container, Container::Open(bytes));
  const Buffer& metadata = container.metadata();
  const ArenaMessage<format::Split> owner;
  format::Split& message = *owner;
  if (metadata.size() > std::numeric_limits<int>::max() ||
      !message.ParseFromArray(metadata.data(),
                              static_cast<int>(metadata.size()))) {
    return InvalidError("its list of parts is damaged");
  }
  SplitCache cache;
  for (const format::Split::Failure& failure : message.failures()) {
    cache.findings.failures[failure.node()] = Printable(failure.reason());
  }
  cache.findings.cuts.insert(message.cuts().begin(), message.cuts().end());
  for (const format::Split::Part& entry : message.parts()) {
    const Part part = {entry.on_device(),
                       {entry.nodes().begin(), entry.nodes().end()}};
    NNRT_ASSIGN_OR_RETURN(cache.parts[part],
                          container.Data(entry.device_data().offset(),
                                         entry.device_data().size()));
  }
  return cache;
}

}  // namespace nnrt
