#pragma once

#include <gnn/importer/register_op.h>

#include "importer/src/graph/op_graph.h"
#include "importer/src/values/ops.h"

namespace gnn::importer {

/// A step's arguments, for the op that runs it. One that the file leaves out, or gives as None,
/// takes the default; with no default, that is an error.
class Call {
 public:
  using Key = OpArguments::Key;

  Call(const Step& step, const Values& values, int opset)
      : step_(step), values_(values), opset_(opset) {}

  int opset() const { return opset_; }
  bool has(Key key) const;
  Value operator[](Key key) const;
  /// Undefined if it is not there.
  Value optional(Key key) const;
  Values list(Key key) const;
  /// All of ONNX's inputs.
  Values inputs() const;

  double number(Key key, std::optional<double> otherwise = {}) const;
  int64_t integer(Key key, std::optional<int64_t> otherwise = {}) const;
  bool flag(Key key, bool otherwise = false) const { return integer(key, otherwise ? 1 : 0) != 0; }
  /// A list, a vector or one integer. Empty if it is not there.
  std::vector<int64_t> integers(Key key) const;
  std::string text(Key key, std::string_view otherwise = {}) const;
  /// What the named type stands for in this run.
  DType dtype(Key key, std::optional<DType> otherwise = {}) const;

  size_t result_count() const { return step_.results.size(); }
  bool needs(size_t result) const {
    return result < result_count() && step_.results[result] != kNone;
  }

 private:
  const Argument* find(Key key) const;
  const Argument& required(Key key) const;
  Value value_of(Id id) const { return id == kNone ? Value() : values_[id]; }

  const Step& step_;
  const Values& values_;
  int opset_;
};

/// What an op returns: one value, or several.
struct Results {
  Results() = default;
  Results(const Value& one) : values{one} {}
  Results(const Tensor& one) : values{one} {}
  Results(Values several) : values(std::move(several)) {}

  Values values;
};

/// One with a single element becomes a number that ops can take in.
Value value_of_constant(const Tensor& tensor, bool is_number);

/// The type that to_string() gives this name.
std::optional<DType> dtype_named(std::string_view name);

}  // namespace gnn::importer
