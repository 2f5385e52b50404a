// Takes one operation through both stages of its Builder, and the reference
// kernel:
//   EXPECT_THAT(OpTester(OH_NN_OPS_FLATTEN).Input({2, 3, 4}).Infer(),
//               HasShape({2, 12}));
#ifndef NNRT_TEST_UNITTEST_OPS_OP_TESTER_H_
#define NNRT_TEST_UNITTEST_OPS_OP_TESTER_H_

#include <gmock/gmock.h>

#include <ostream>
#include <vector>

#include "graph/graph.h"
#include "test/unittest/status_matchers.h"

namespace nnrt {

// A constant of any type, converted from doubles.
Tensor MakeConstant(DataType type, const Shape& shape,
                    const std::vector<double>& values);

class OpTester {
 public:
  using Outputs = absl::StatusOr<std::vector<Tensor>>;

  explicit OpTester(OpType type) : type_(type) {}

  // An input that is fed at run time.
  OpTester& Input(const Shape& shape, DataType type = DataType::kFloat32);
  OpTester& Constant(const Shape& shape, const std::vector<double>& values,
                     DataType type = DataType::kFloat32);
  // A constant INT64 input of rank 1.
  OpTester& Ints(const std::vector<double>& values);
  // With no call, there is one output that declares nothing.
  OpTester& Output(const Shape& shape = Shape::UnknownRank(),
                   DataType type = DataType::kUnknown);
  // One value has rank 0; several have rank 1.
  OpTester& Param(OH_NN_TensorType role, DataType type,
                  const std::vector<double>& values);
  OpTester& Param(OH_NN_TensorType role, Tensor tensor);
  // Sets an attribute by name, as an importer would.
  OpTester& Attr(const char* name, const std::vector<double>& values);

  // These change the tensor that was added last.
  OpTester& Quantized(const Quantization& entries);
  OpTester& Format(OH_NN_Format format);

  // The first stage, as at AddOperation.
  absl::Status Build() const { return MakeGraph().status(); }
  // Both stages, as at compilation.
  Outputs Infer() const;
  // Both stages and the kernel; every input must be a constant.
  Outputs Run() const;

 private:
  OpTester& Add(std::vector<uint32_t>& list, Tensor tensor);
  absl::StatusOr<Graph> MakeGraph() const;

  OpType type_;
  std::vector<Tensor> tensors_;
  std::vector<uint32_t> params_;
  std::vector<uint32_t> inputs_;
  std::vector<uint32_t> outputs_;
  std::vector<std::pair<std::string, std::vector<double>>> attributes_;
};

using OutputsMatcher = ::testing::Matcher<const OpTester::Outputs&>;

OutputsMatcher HasShape(const Shape& shape, int output = 0);
OutputsMatcher HasType(DataType type, int output = 0);
// Equal as FLOAT32, to four units in the last place; NaN matches NaN.
OutputsMatcher HasValues(const std::vector<double>& values, int output = 0);

inline void PrintTo(const Shape& shape, std::ostream* out) {
  *out << shape.ToString();
}

}  // namespace nnrt

#endif  // NNRT_TEST_UNITTEST_OPS_OP_TESTER_H_
