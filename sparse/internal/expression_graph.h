#pragma once

// An expression graph gives a row of numbers for each entry of a pattern, or for each row of plain
// tensors. Entries pass through the whole graph in tiles that stay in cache. Its derivative is
// another such graph, so the same kernel serves every order.

#include <array>
#include <unordered_map>

#include "gnn/internal/ops/random_kernel.h"
#include "sparse/internal/expression.h"
#include "sparse/internal/expression_function.h"

namespace gnn::detail::expr {

/// Each has a function of its name below.
enum class Op : uint8_t { Load, Constant, DropFactors, Map, Repeat, Sum, Window, Center, Product };

struct Node;

/// A node of the graph. An undefined one stands for zero in derivatives.
class Value {
 public:
  Value() = default;
  explicit Value(Node node);

  bool defined() const { return node_ != nullptr; }
  const Node* get() const { return node_.get(); }
  const Node* operator->() const { return node_.get(); }

 private:
  std::shared_ptr<const Node> node_;
};

struct Node {
  Op op;
  int64_t width;
  std::array<Value, 3> inputs = {};
  /// A Load's rows, or a Product's weight.
  Tensor tensor = {};
  /// If set, the backward pass calls it for the Load's rows, which are not kept.
  std::shared_ptr<const std::function<Tensor()>> recompute = {};
  Side side = Side::Shared;
  double constant = 0;
  Function function = {};
  int64_t count = 1, inner = 1, shift = 0;
  bool is_transposed = false;
  DropMask mask = {};
  /// For to_string: it stands for name(arguments).
  const char* name = nullptr;
  std::vector<Value> arguments = {};

  // These follow from the inputs.
  int depth = 0;
  bool is_shared = false;  ///< the same for all entries
  bool reads_nodes = false, has_product = false, requires_grad = false;

  template <class F>
  bool applies() const {
    return op == Op::Map && std::holds_alternative<F>(function);
  }
};

/// An entry's row of `tensor`. int32 holds entry numbers, and reads as 1 at the entry it names.
Value load(Side side, const Tensor& tensor);
/// The same for what `compute` gives, which is called again in place of keeping that.
Value load_recomputed(Side side, std::function<Tensor()> compute);
Value constant(double value, int64_t width);
/// What dropout multiplies a tensor of all entries' rows by.
Value drop_factors(const DropMask& mask, int64_t width);
/// The inputs have one width.
Value map(const Function& function, const Value& a, const Value& b = {}, const Value& c = {});
/// From [outer, inner] to [outer, count, inner], and back.
Value repeat(const Value& x, int64_t count, int64_t inner = 1);
Value sum(const Value& x, int64_t count, int64_t inner = 1);
/// From [outer, inner] to [outer, count]: out[i][j] = x[i][j + shift], or 0 outside of `x`.
Value window(const Value& x, int64_t inner, int64_t count, int64_t shift);
/// Takes its mean from each run of `count`.
Value center(const Value& x, int64_t count);
/// From [outer, inner] to [outer, count]: x weightᵀ, or if it is transposed, x weight.
Value product(const Value& x, const Tensor& weight, bool is_transposed = false);
/// The same value, through which no gradient passes.
Value detached(const Value& x);
Value named(const Value& x, const char* name, std::vector<Value> arguments);

#define GNN_ARITHMETIC(symbol, Functor)                          \
  inline Value operator symbol(const Value& a, const Value& b) { \
    return map(functor::Functor(), a, b);                        \
  }                                                              \
  inline Value operator symbol(const Value& a, double b) {       \
    return a symbol constant(b, a->width);                       \
  }                                                              \
  inline Value operator symbol(double a, const Value& b) { return constant(a, b->width) symbol b; }
GNN_ARITHMETIC(+, Add)
GNN_ARITHMETIC(-, Subtract)
GNN_ARITHMETIC(*, Multiply)
GNN_ARITHMETIC(/, Divide)
#undef GNN_ARITHMETIC

// As the ops on tensors.
inline Value exp(const Value& x) { return map(functor::Exp(), x); }
inline Value log(const Value& x) { return map(functor::Log(), x); }
inline Value sqrt(const Value& x) { return map(functor::Sqrt(), x); }
inline Value rsqrt(const Value& x) { return map(functor::Rsqrt(), x); }
inline Value square(const Value& x) { return x * x; }
inline Value sin(const Value& x) { return map(functor::Sin(), x); }
inline Value cos(const Value& x) { return map(functor::Cos(), x); }
inline Value abs(const Value& x) { return map(functor::Abs(), x); }
inline Value relu(const Value& x) { return map(functor::Relu(), x); }
inline Value gelu(const Value& x) { return map(functor::Gelu(), x); }
inline Value silu(const Value& x) { return map(functor::Silu(), x); }
inline Value sigmoid(const Value& x) { return map(functor::Sigmoid(), x); }
inline Value tanh(const Value& x) { return map(functor::Tanh(), x); }
Value pow(const Value& x, double exponent);
Value leaky_relu(const Value& x, double negative_slope);
Value elu(const Value& x, double alpha);
Value softplus(const Value& x, double beta, double threshold);
/// `x` where `condition` is not 0, and `otherwise` elsewhere.
Value where(const Value& condition, const Value& x, double otherwise);

/// Copies a graph, with a change to each node that it `enters`. It shares the other nodes.
class Rewriter {
 public:
  Rewriter(std::function<bool(const Node&)> enters, std::function<void(Node&)> change)
      : enters_(std::move(enters)), change_(std::move(change)) {}

  Value operator()(const Value& value);

 private:
  std::function<bool(const Node&)> enters_;
  std::function<void(Node&)> change_;
  /// Holds each original too, so that no other node takes its address.
  std::unordered_map<const Node*, std::pair<Value, Value>> copies_;
};

/// What is made of a value: a row for each entry, or its sum for each row, each column or over all.
struct Result {
  Side side;
  Value value;
  Shape shape;
  DType dtype;
  /// Over all entries only. If defined, the result is the matrix valueᵀ factor, as a weight's
  /// gradient is.
  Value factor = {};
};

/// The entries for which a graph is computed.
struct Domain {
  Domain(int64_t rows_of_tensors, Device on) : count(rows_of_tensors), device(on) {}
  explicit Domain(const EntrySet& entries)
      : count(entries.count()),
        device(entries.device()),
        rows(entries.rows()),
        columns(entries.pattern().defined() ? col_groups(entries.pattern()) : nullptr) {}

  int64_t count;
  Device device;
  GroupsPtr rows, columns;
};

/// All results in one pass, with gradients of any order. It computes in fp32, or in float64 if any
/// tensor is of that type, and keeps only the graph's own tensors for the backward pass.
std::vector<Tensor> evaluate(const Domain& domain, const std::vector<Result>& results);

/// The gradient of the tensor that `load` reads, where `grad` is that of `value`.
Tensor gradient_of_load(const Domain& domain, const Value& value, const Value& grad,
                        const Value& load);

/// As in "relu(source + edge)". A value that is used twice gets a letter.
std::string to_string(const std::vector<Value>& values);

}  // namespace gnn::detail::expr
