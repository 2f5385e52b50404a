// Draws random graphs, rich in what the passes and the CPU's planner fuse.
#ifndef NNRT_TEST_RANDOM_GRAPHS_GENERATOR_H_
#define NNRT_TEST_RANDOM_GRAPHS_GENERATOR_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "test/random_graphs/sketch.h"

namespace nnrt::random_graphs {

class Generator : public Sketch {
 public:
  // The same seed gives the same graph.
  explicit Generator(uint64_t seed);

  // With outputs, and maybe with dimensions of its inputs left open. Its
  // tensors have the ids of the sketch's.
  const Graph& finished() const { return finished_; }

  // What the recipes draw their operands with.

  // Mostly small, and often just off a multiple of a SIMD vector.
  int64_t Extent(int64_t most = 40);
  int64_t Axis(TensorId x) {
    return Between(-shape(x).rank(),
                   std::max(shape(x).rank() - 1, -shape(x).rank()));
  }
  int64_t Activation() { return OneOf({0, 0, 0, 1, 2}); }
  // A constant with the type of `like`, whose real values reach to about
  // `size`. If that is quantised, the constant has entries of its own.
  TensorId Random(const Tensor& like, const Shape& shape, double size = 2);
  TensorId Integers(DataType type, const Shape& shape, int64_t low,
                    int64_t high);
  TensorId Scalar(DataType type, double value) {
    return Constant({.type = type, .shape = {}}, {value});
  }
  // Axes, a shape or the like. A few are fed at run time.
  TensorId List(const Dims& values);
  TensorId MaybeFed(TensorId constant, double chance) {
    return Chance(chance) ? Feed(constant) : constant;
  }
  // An earlier tensor, a constant or a new input, with the type of `x`.
  TensorId Operand(TensorId x, const Shape& shape);
  // One whose shape broadcasts with that of `x`, mostly.
  TensorId Broadcasting(TensorId x);

  // These give `x` itself if it suits.
  TensorId Cast(TensorId x, DataType to);
  TensorId Reshape(TensorId x, const Shape& to) {
    return Op("Reshape", {x, List(to.dims())}, {{"allow_zero", true}});
  }
  TensorId WithRank(TensorId x, int rank);

 private:
  TensorId NewInput(const Tensor& like, const Shape& shape);
  TensorId FirstInput();
  bool IsUsable(TensorId id) const;
  void Finish();

  // Whether inputs may hold NaN and infinity.
  bool special_values_;
  Graph finished_;
};

// Adds some nodes after `x`, and gives the last result or kNoTensor.
struct Recipe {
  enum Needs : uint8_t {
    kAny,
    // `x` is a float or quantised.
    kReal,
    kFloat,
    kFloat32,
  };

  TensorId (*add)(Generator& g, TensorId x);
  Needs needs;
  // `x` has this rank; any if it is 0.
  int rank;
  // How often it is drawn, against the others.
  int weight;
};

absl::Span<const Recipe> ElementRecipes();
absl::Span<const Recipe> LayerRecipes();
absl::Span<const Recipe> MovementRecipes();

}  // namespace nnrt::random_graphs

#endif  // NNRT_TEST_RANDOM_GRAPHS_GENERATOR_H_
