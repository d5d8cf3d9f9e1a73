#include <atomic>

#include "gnn/internal/autograd/node.h"
#include "gnn/internal/autograd/on_parts.h"
#include "gnn/internal/core/part.h"
#include "gnn/internal/core/tensor_impl.h"

namespace gnn {
namespace detail {
namespace {

// A node owns its inputs, so deleting a long chain by recursion would overflow the stack.
void delete_iteratively(Node* node) {
  thread_local std::vector<Node*>* waiting = nullptr;
  if (waiting != nullptr) return waiting->push_back(node);
  std::vector<Node*> nodes;
  waiting = &nodes;
  delete node;
  while (!nodes.empty()) {
    Node* next = nodes.back();
    nodes.pop_back();
    delete next;
  }
  waiting = nullptr;
}

uint64_t version_of(const Tensor& tensor) {
  const bool has_rows = is_part(tensor) && PartStorage::of(tensor).local.defined();
  return storage_of(has_rows ? PartStorage::of(tensor).local : tensor).version;
}

}  // namespace

std::shared_ptr<Node> Node::create() {
  static std::atomic<uint64_t> count = 0;
  std::shared_ptr<Node> node(new Node, delete_iteratively);
  node->sequence = count++;
  return node;
}

}  // namespace detail

using namespace detail;

Saved::Saved(Tensor tensor) : tensor_(std::move(tensor)) {
  if (tensor_.defined()) version_ = version_of(tensor_);
}

const Tensor& Saved::get() const {
  GNN_CHECK(!tensor_.defined() || version_of(tensor_) == version_, "backward",
            "a tensor that the gradient needs ({}) was changed in place after the forward pass; "
            "change a clone() of it, or call backward() first",
            describe(tensor_));
  return tensor_;
}

Tensor record(std::string_view op, const Tensor& result, std::vector<Gradient> gradients) {
  std::erase_if(gradients, [](const Gradient& gradient) { return !gradient.compute; });
  if (!grad_enabled() || gradients.empty() || !result.is_floating()) {
    return result.requires_grad() ? result.detach() : result;
  }
  if (is_part(result) || std::ranges::any_of(gradients, is_part, &Gradient::input))
    return record_on_parts(op, result, std::move(gradients));
  const auto node = Node::create();
  node->op = op;
  node->precision = precision_settings();
  for (auto& [input, compute, uses_result] : gradients) {
    if (uses_result && !node->result) node->result.emplace(result.detach());
    node->inputs.push_back({TensorImpl::of(input).node, input.shape(), input.dtype(),
                            input.device(), std::move(compute)});
  }
  Tensor recorded = result.detach();
  TensorImpl::of(recorded).node = node;
  return recorded;
}

Tensor detail::record_jointly(std::string_view op, const Tensor& result,
                              const std::vector<Tensor>& inputs, JointGradient gradient) {
  std::vector<Gradient> gradients;
  gradients.reserve(inputs.size());
  require_plain(op, result);
  for (const Tensor& input : inputs) {
    require_plain(op, input);
    gradients.emplace_back(input, [](const Tensor&) { return Tensor(); });
  }
  Tensor recorded = record(op, result, std::move(gradients));
  if (!recorded.requires_grad()) return recorded;
  Node& node = *TensorImpl::of(recorded).node;
  node.joint = std::move(gradient);
  node.joint_inputs = inputs.size();
  for (size_t i = 0, next = 0; i < inputs.size(); ++i) {
    if (inputs[i].requires_grad()) node.inputs[next++].position = i;
  }
  return recorded;
}

Tensor Node::as_output(const std::shared_ptr<Node>& op, size_t output, const Tensor& result) {
  Tensor recorded = result.detach();
  if (!result.is_floating()) return recorded;
  const auto node = TensorImpl::of(recorded).node = create();
  node->op = op->op;
  node->output = output;
  node->inputs.push_back({op, result.shape(), result.dtype(), result.device(),
                          [](const Tensor& grad, const Tensor&) { return grad; }});
  return recorded;
}

std::vector<Tensor> record_outputs(std::string_view op, std::vector<Tensor> results,
                                   Gradients gradients) {
  return record_outputs_jointly(
      op, std::move(results), gradients.inputs,
      [compute = std::move(gradients.compute)](const auto& grads, const auto& outputs,
                                               const auto&) { return compute(grads, outputs); },
      gradients.uses_results);
}

std::vector<Tensor> detail::record_outputs_jointly(std::string_view op, std::vector<Tensor> results,
                                                   const std::vector<Tensor>& inputs,
                                                   JointOutputGradient gradient,
                                                   bool uses_results) {
  for (Tensor& result : results) {
    require_plain(op, result);
    result = result.detach();
  }
  const auto floating = std::ranges::find_if(results, &Tensor::is_floating);
  if (floating == results.end()) return results;
  const auto node = TensorImpl::of(record_jointly(op, *floating, inputs, {})).node;
  if (!node) return results;
  node->of_outputs = std::move(gradient);
  node->outputs = results.size();
  for (size_t i = 0; i < results.size(); ++i) {
    if (uses_results) node->results.emplace_back(results[i]);
    results[i] = Node::as_output(node, i, results[i]);
  }
  return results;
}

Tensor Tensor::requires_grad_(bool required) {
  if (is_part(*this)) {
    const Tensor own = local_rows(*this).requires_grad_(required);
    if (required) TensorImpl::of(own).node->holds_part = true;
    return *this;
  }
  std::shared_ptr<Node>& node = TensorImpl::of(*this).node;
  if (required) {
    require_floating("requires_grad_", *this);
    GNN_CHECK(!storage_of(*this).frozen, "requires_grad_",
              "this tensor belongs to a graph and is read-only; clone() it first");
    if (!node) node = Node::create();
  } else {
    GNN_CHECK(!node || node->is_leaf(), "requires_grad_",
              "this tensor is the result of {}; detach() it instead", node->op);
    node = nullptr;
  }
  return *this;
}

Tensor Tensor::grad() const {
  if (!requires_grad()) return {};
  if (!is_part(*this)) return impl_->node->grad;
  const Tensor own = local_rows(*this).grad();
  return own.defined() ? make_part(rows_of(*this), own) : own;
}

}  // namespace gnn
