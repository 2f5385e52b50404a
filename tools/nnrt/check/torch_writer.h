#ifndef NNRT_TOOLS_NNRT_CHECK_TORCH_WRITER_H_
#define NNRT_TOOLS_NNRT_CHECK_TORCH_WRITER_H_

#include <map>
#include <string>
#include <vector>

#include "tools/nnrt/check/torch_functions.h"

namespace nnrt::cli {

// Reads a call's arguments by their parameters' names, and writes its model.
// The first error sticks, so that calls can nest and be checked once.
class TorchWriter {
 public:
  struct Value {
    std::string name;
    DataType type = DataType::kFloat32;
  };

  // `parameters` are separated by spaces.
  TorchWriter(absl::string_view parameters,
              const std::vector<TorchArgument>& arguments);

  absl::StatusOr<TorchCall> Finish(const Value& result);

  TorchCall& call() { return call_; }
  Value Fail(const absl::Status& status);

  bool Has(const std::string& parameter) const {
    return bound_.contains(parameter);
  }
  // For a position whose meaning depends on whether it holds a tensor.
  void RenameTensor(const std::string& from, const std::string& to);
  int Rank(const std::string& parameter) const;
  // The type that PyTorch promotes those of the arguments that are given to.
  DataType CommonType(std::initializer_list<const char*> parameters) const;
  // The `dtype` argument.
  DataType TypeOr(DataType fallback);
  std::vector<int64_t> Integers(const std::string& parameter);
  int64_t IntegerOr(const std::string& parameter, int64_t fallback);
  std::string TextOr(const std::string& parameter, const std::string& fallback);

  // A tensor or a number, converted.
  Value Operand(const std::string& parameter, DataType type);
  // A number as a tensor of rank 0.
  Tensor Scalar(const std::string& parameter, DataType type);
  Tensor Scalar(long double value, DataType type);

  Value Input(Tensor value);
  Value Constant(Tensor value);
  Value Constant(const std::vector<int64_t>& values);
  Value Cast(const Value& x, DataType type);
  // The result is said to have the type of the first input.
  Value Add(const char* op, const std::vector<Value>& inputs,
            std::vector<OnnxAttribute> attributes = {});

 private:
  // Null, with an error, unless the argument is one value.
  const JsonNode* Single(const std::string& parameter);
  template <typename T>
  T Take(absl::StatusOr<T> value);

  std::map<std::string, const TorchArgument*> bound_;
  TorchCall call_;
  absl::Status status_;
};

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_CHECK_TORCH_WRITER_H_
