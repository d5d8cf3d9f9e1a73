#pragma once

// What an imported model computes with. A value knows its shape and type at once, but its elements
// may wait until something reads them. By then the ops that lead to it are known, so that
// lowering.cpp can hand a gather, a message and a scatter to propagate as one.

#include <gnn/core/operand.h>
#include <gnn/layers/message.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "importer/src/values/run.h"

namespace gnn::importer {

struct Node;
class Value;

Value add(const Value& a, const Value& b);
Value subtract(const Value& a, const Value& b);
Value multiply(const Value& a, const Value& b);
/// The true quotient, also of integers.
Value divide(const Value& a, const Value& b);

class Value {
 public:
  /// Python's None, or an input that was left out.
  Value() = default;
  Value(const Tensor& tensor);
  explicit Value(Node node);
  /// Every element is `number`. It takes no memory.
  static Value filled(Shape shape, const Operand& number, DType dtype);
  /// A Python number, whose type yields to that of a tensor.
  static Value of_number(const Operand& number);
  static Value of_bool(bool truth);
  static Value of_integers(const std::vector<int64_t>& integers);
  static Value of_list(std::vector<Value> items);

  bool defined() const { return node_ != nullptr; }
  const Shape& shape() const;
  int dim() const { return static_cast<int>(shape().size()); }
  int64_t size(int64_t dim) const { return shape()[wrap(dim)]; }
  int64_t numel() const;
  DType dtype() const;
  bool is_floating() const { return gnn::is_floating(dtype()); }
  /// A dimension that may count from the end, among `added` more than it has.
  int wrap(int64_t dim, int added = 0) const;

  /// On the run's device.
  Tensor tensor() const;
  /// Wherever it is: sizes and what is computed from them stay on the host.
  Tensor in_place() const;
  /// Of a value with one element.
  Operand number() const;
  int64_t integer() const;
  std::vector<int64_t> integers() const;
  const std::vector<Value>& items() const;

  bool is_filled() const;
  bool is_filled_with(double number) const;
  bool is_pending() const;
  bool is(const Value& other) const { return node_ == other.node_; }
  Node& node() const;
  /// How many values and nodes hold its node.
  int64_t holders() const { return node_.use_count(); }
  /// The nodes that have it as an input.
  std::vector<Value> users() const;

  // As friends, they are no candidates for two tensors.
  friend Value operator+(const Value& a, const Value& b) { return add(a, b); }
  friend Value operator-(const Value& a, const Value& b) { return subtract(a, b); }
  friend Value operator*(const Value& a, const Value& b) { return multiply(a, b); }
  friend Value operator/(const Value& a, const Value& b) { return divide(a, b); }

 private:
  std::shared_ptr<Node> node_;
};

using Values = std::vector<Value>;

/// What a node does, as far as the patterns and the lowering ask.
enum class Kind {
  Other,
  Filled,
  List,
  Gather,
  Scatter,
  Detach,
  Linear,
  Norm,
  AddNumber,
  Subtract,
  Multiply,
  Square,
  Sqrt,
  Exp,
  MeanOfFeatures
};

enum class Reduction { Sum, Mean, Max, Min, Prod, Replace };

struct Node {
  Shape shape;
  DType dtype = DType::Float32;
  Kind kind = Kind::Other;
  /// Until it is computed. Of a scatter, its base and its source; of a list, the items.
  Values inputs = {};
  /// It may move from its arguments.
  std::function<Tensor(std::vector<Tensor>&)> on_tensors = {};
  /// Set if each row depends on the same row of the inputs alone.
  std::function<Message(const std::vector<Message>&)> on_messages = {};

  /// Of Filled and AddNumber. A Linear has the count of its weights here.
  Operand number = 0;
  bool is_python_number = false;
  /// Of Gather and Scatter.
  Tensor index = {};
  Reduction reduction = Reduction::Sum;
  bool includes_base = true;

  Tensor tensor = {};
  int depth = 0;
  std::vector<std::weak_ptr<Node>> users = {};

  /// Lets go of all that it needed.
  void finish(const Tensor& result);
};

/// A pending value of this kind.
inline bool is_pending(const Value& value, Kind kind) {
  return value.is_pending() && value.node().kind == kind;
}

/// On the host if all of them are, and else on the run's device.
std::vector<Tensor> on_one_device(const Values& values);

/// Computes a pending value.
void compute(const Value& value);

}  // namespace gnn::importer
