#include "importer/src/values/value.h"

#include <gnn/ops/factories.h>

#include "gnn/internal/base/check.h"
#include "gnn/internal/base/shapes.h"
#include "layers/internal/row_messages.h"

namespace gnn::importer {
namespace {

using detail::element_count;

/// Walks over pending values recurse.
constexpr int kDeepestPending = 64;
/// A vector of up to so many integers is taken to hold sizes.
constexpr int64_t kMostSizes = 64;

Tensor elements_of_filled(const Node& node) {
  const bool is_for_host = node.is_python_number ||
                           (!is_floating(node.dtype) && element_count(node.shape) <= kMostSizes);
  const Device device = is_for_host ? Device::cpu() : Run::current().device();
  // Past 2^53, a double does not hold every integer.
  const bool is_large = node.number.is_integer() && std::abs(node.number.real()) > 1e15;
  const Tensor one = is_large
                         ? tensor(std::vector{node.number.integer()}, {}).to(node.dtype).to(device)
                         : full({}, node.number.real(), node.dtype, device);
  return one.expand(node.shape);
}

Operand rounded_to(const Operand& number, DType dtype) {
  if (is_floating(dtype)) return number.real();
  if (dtype == DType::Bool) return number.real() != 0 ? 1 : 0;
  if (number.is_integer()) return number;
  return tensor(std::vector{number.real()}).to(dtype).item<int64_t>();
}

}  // namespace

Value::Value(const Tensor& tensor)
    : node_(std::make_shared<Node>(
          Node{.shape = tensor.shape(), .dtype = tensor.dtype(), .tensor = tensor})) {}

Value::Value(Node node) : node_(std::make_shared<Node>(std::move(node))) {
  GNN_CHECK(dim() <= kMaxDims, "a result", "has {} dimensions, and the limit is {}", dim(),
            kMaxDims);
  element_count(shape());
  if (!is_pending()) return;
  for (const Value& input : node_->inputs) {
    if (!input.is_pending()) continue;
    if (input.node().depth >= kDeepestPending) compute(input);
    node_->depth = std::max(node_->depth, input.node().depth + 1);
    input.node().users.push_back(node_);
  }
  if (!detail::fusion_enabled()) compute(*this);
}

Value Value::filled(Shape shape, const Operand& number, DType dtype) {
  return Value(Node{.shape = std::move(shape),
                    .dtype = dtype,
                    .kind = Kind::Filled,
                    .number = rounded_to(number, dtype)});
}

Value Value::of_number(const Operand& number) {
  Value value = filled({}, number, number.is_integer() ? DType::Int64 : DType::Float64);
  value.node().is_python_number = true;
  return value;
}

Value Value::of_bool(bool truth) {
  Value value = filled({}, truth ? 1 : 0, DType::Bool);
  value.node().is_python_number = true;
  return value;
}

Value Value::of_integers(const std::vector<int64_t>& integers) { return gnn::tensor(integers); }

Value Value::of_list(Values items) {
  for (const Value& item : items)
    GNN_CHECK(item.node().kind != Kind::List, "a list", "may not hold another");
  return Value(Node{.kind = Kind::List, .inputs = std::move(items)});
}

Node& Value::node() const {
  GNN_CHECK(defined(), "an argument", "is missing");
  return *node_;
}

const Shape& Value::shape() const { return node().shape; }
DType Value::dtype() const { return node().dtype; }
int64_t Value::numel() const { return element_count(shape()); }

int Value::wrap(int64_t dim, int added) const {
  const int dims = this->dim() + added;
  GNN_CHECK(dim >= -dims && dim < dims, "a dimension", "{} is outside the shape {}", dim,
            to_string(shape()));
  return static_cast<int>(dim < 0 ? dim + dims : dim);
}

bool Value::is_filled() const { return node().kind == Kind::Filled; }
bool Value::is_filled_with(double number) const {
  return is_filled() && node_->number.real() == number;
}
bool Value::is_pending() const {
  return !node().tensor.defined() && !is_filled() && node_->kind != Kind::List;
}

Tensor Value::in_place() const {
  GNN_CHECK(node().kind != Kind::List, "an argument", "is a list in place of a tensor");
  if (is_pending()) compute(*this);
  if (!node_->tensor.defined()) node_->tensor = elements_of_filled(*node_);
  return node_->tensor;
}

Tensor Value::tensor() const { return in_place().to(Run::current().device()); }

Operand Value::number() const {
  GNN_CHECK(numel() == 1, "an argument", "must be one number, but has the shape {}",
            to_string(shape()));
  if (is_filled()) return node_->number;
  if (is_floating()) return in_place().item<double>();
  return in_place().item<int64_t>();
}

int64_t Value::integer() const {
  GNN_CHECK(!is_floating(), "an argument", "must be an integer, but is {}", to_string(dtype()));
  return number().integer();
}

std::vector<int64_t> Value::integers() const {
  if (numel() == 1) return {integer()};
  GNN_CHECK(!is_floating() || numel() == 0, "an argument", "must be integers, but is {}",
            to_string(dtype()));
  return in_place().to_vector<int64_t>();
}

const Values& Value::items() const {
  GNN_CHECK(node().kind == Kind::List, "an argument", "must be a list");
  return node_->inputs;
}

Values Value::users() const {
  Values alive;
  for (const std::weak_ptr<Node>& user : node().users) {
    Value value;
    value.node_ = user.lock();
    if (value.defined() && value.is_pending()) alive.push_back(std::move(value));
  }
  return alive;
}

void Node::finish(const Tensor& result) {
  GNN_CHECK(result.shape() == shape, "a result", "has the shape {} in place of {}",
            to_string(result.shape()), to_string(shape));
  *this = {.shape = shape, .dtype = dtype, .tensor = result.to(dtype)};
}

std::vector<Tensor> on_one_device(const Values& values) {
  std::vector<Tensor> tensors;
  tensors.reserve(values.size());
  for (const Value& value : values) tensors.push_back(value.in_place());
  if (std::ranges::any_of(tensors, [](const Tensor& x) { return x.device().is_cuda(); })) {
    for (Tensor& x : tensors) x = x.to(Run::current().device());
  }
  return tensors;
}

}  // namespace gnn::importer
