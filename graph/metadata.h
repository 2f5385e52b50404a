// What a model's file says about it. None of it changes a result.
#ifndef NNRT_GRAPH_METADATA_H_
#define NNRT_GRAPH_METADATA_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "graph/data_type.h"
#include "graph/shape.h"

namespace nnrt {

// Names the file of labels in the ZIP archive that ends a TFLite file.
inline constexpr char kLabelsFileProperty[] = "labels_file";

struct Metadata {
  struct Axis {
    int64_t extent = kDynamic;
    // Of a dynamic one: "batch". It may be empty.
    std::string name;
  };
  using Axes = std::vector<Axis>;
  struct Initializer {
    std::string name;
    DataType type = DataType::kUnknown;
    Axes axes;
  };

  std::string producer;
  std::string domain;
  int64_t version = 0;
  std::string description;
  std::string graph_name;
  std::string graph_description;
  std::map<std::string, std::string> properties;
  // By input and by output of the graph: the shape that the file declares.
  std::vector<Axes> inputs;
  std::vector<Axes> outputs;
  // Inputs that the file gives a value, and the graph has as constants.
  std::vector<Initializer> initializers;
};

}  // namespace nnrt

#endif  // NNRT_GRAPH_METADATA_H_
