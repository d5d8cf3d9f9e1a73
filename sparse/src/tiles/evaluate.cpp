// Records a graph for autograd. Its backward pass builds the graph of the gradients, and evaluates
// that in turn.

#include <gnn/core/guards.h>

#include <map>
#include <unordered_map>

#include "gnn/internal/autograd/joint_gradient.h"
#include "sparse/src/tiles/derivative.h"
#include "sparse/src/tiles/run_tiles.h"

namespace gnn::detail::expr {
namespace {

/// The nodes of a graph, and the tensors that they read.
class Graph {
 public:
  Graph() = default;
  explicit Graph(const std::vector<Result>& results) {
    for (const Result& result : results) {
      add(result.value);
      add(result.factor);
    }
  }

  void add(const Value& value) {
    if (!value.defined() || numbers_.contains(value.get())) return;
    for (const Value& input : value->inputs) add(input);
    numbers_[value.get()] = nodes_.size();
    nodes_.push_back({value, tensor_read_by(value)});
  }

  const std::vector<Tensor>& tensors() const { return tensors_; }
  size_t tensor_of(const Value& load) const {
    return loads_.at({&TensorImpl::of(load->tensor), load->side});
  }

  /// `seeds` has values and their gradients. The result has one for each of tensors() that is
  /// `wanted` and that they depend on.
  std::vector<Tensor> gradients(const Domain& domain,
                                const std::vector<std::pair<Value, Value>>& seeds,
                                const std::vector<bool>& wanted) const {
    const std::vector<bool> is_needed = nodes_that_read(wanted);
    std::vector<Value> grads(nodes_.size());
    for (const auto& [value, grad] : seeds) accumulate(grads[number_of(value)], grad);
    std::vector<Result> of_tensors(tensors_.size());
    for (size_t i = nodes_.size(); i-- > 0;) {
      const auto& [node, tensor] = nodes_[i];
      if (!is_needed[i] || !grads[i].defined()) continue;
      if (tensor && wanted[*tensor]) add_to_result(of_tensors[*tensor], node, grads[i]);
      const auto& [a, b, c] = node->inputs;
      if (node->applies<functor::Multiply>() && a.get() == b.get()) {
        accumulate(grads[number_of(a)], times_two(grads[i]) * a);
        continue;
      }
      for (int input = 0; input < 3 && node->inputs[input].defined(); ++input) {
        const size_t number = number_of(node->inputs[input]);
        if (is_needed[number]) accumulate(grads[number], input_gradient(node, input, grads[i]));
      }
    }
    return evaluate_defined(domain, of_tensors);
  }

 private:
  struct Visited {
    Value node;
    std::optional<size_t> tensor;
  };

  size_t number_of(const Value& value) const { return numbers_.at(value.get()); }

  // Loads of one tensor from one side share their gradient.
  std::optional<size_t> tensor_read_by(const Value& node) {
    if (!node->tensor.defined()) return {};
    if (node->op == Op::Load) {
      const auto [known, is_new] =
          loads_.try_emplace({&TensorImpl::of(node->tensor), node->side}, tensors_.size());
      if (!is_new) return known->second;
    }
    tensors_.push_back(node->tensor);
    return tensors_.size() - 1;
  }

  std::vector<bool> nodes_that_read(const std::vector<bool>& wanted) const {
    std::vector<bool> reads;
    reads.reserve(nodes_.size());
    for (const auto& [node, tensor] : nodes_) {
      const auto leads_there = [&](const Value& in) {
        return in.defined() && reads[number_of(in)];
      };
      reads.push_back((tensor && wanted[*tensor]) ||
                      std::ranges::any_of(node->inputs, leads_there));
    }
    return reads;
  }

  static void accumulate(Value& total, const Value& part) {
    if (part.defined()) total = total.defined() ? total + part : part;
  }

  static Value times_two(const Value& x) {
    return x->op == Op::Repeat ? repeat(x->inputs[0] * 2, x->count, x->inner) : x * 2;
  }

  static void add_to_result(Result& result, const Value& node, const Value& grad) {
    result.side = node->side;
    result.shape = node->tensor.shape();
    result.dtype = node->tensor.dtype();
    if (node->op == Op::Load) return accumulate(result.value, grad);
    result.value = node->is_transposed ? node->inputs[0] : grad;
    result.factor = node->is_transposed ? grad : node->inputs[0];
  }

  static std::vector<Tensor> evaluate_defined(const Domain& domain,
                                              const std::vector<Result>& results) {
    std::vector<Result> defined;
    std::ranges::copy_if(results, std::back_inserter(defined),
                         [](const Result& result) { return result.value.defined(); });
    std::vector<Tensor> computed = evaluate(domain, defined), all(results.size());
    for (size_t i = 0, next = 0; i < results.size(); ++i) {
      if (results[i].value.defined()) all[i] = std::move(computed[next++]);
    }
    return all;
  }

  /// Each comes after its inputs.
  std::vector<Visited> nodes_;
  std::unordered_map<const Node*, size_t> numbers_;
  std::vector<Tensor> tensors_;
  std::map<std::pair<const TensorImpl*, Side>, size_t> loads_;
};

/// A copy of the graph in which each Load that can be recomputed reads `tensor_for(load)`.
template <class TensorFor>
std::vector<Result> with_recomputed(std::vector<Result> results, const TensorFor& tensor_for) {
  std::unordered_map<const void*, Tensor> tensors;
  Rewriter copy([](const Node&) { return true; },
                [&](Node& node) {
                  node.arguments.clear();
                  const void* recipe = node.recompute.get();
                  if (recipe == nullptr) return;
                  if (!tensors.contains(recipe)) tensors[recipe] = tensor_for(node);
                  node.tensor = tensors[recipe];
                });
  for (Result& result : results) {
    result.value = copy(result.value);
    result.factor = copy(result.factor);
  }
  return results;
}

std::vector<std::pair<Value, Value>> seeds_of(const std::vector<Result>& results,
                                              const std::vector<Tensor>& grads) {
  std::vector<std::pair<Value, Value>> seeds;
  for (size_t i = 0; i < results.size(); ++i) {
    if (!grads[i].defined()) continue;
    const Result& result = results[i];
    if (result.factor.defined()) {
      seeds.emplace_back(result.value, product(result.factor, grads[i]));
      seeds.emplace_back(result.factor, product(result.value, grads[i], /*is_transposed=*/true));
    } else {
      seeds.emplace_back(result.value, load(result.side, grads[i]));
    }
  }
  return seeds;
}

}  // namespace

std::vector<Tensor> evaluate(const Domain& domain, const std::vector<Result>& results) {
  if (results.empty()) return {};
  std::vector<Tensor> outputs = run_tiles(domain, results);
  if (!grad_enabled()) return outputs;
  const Graph graph(results);
  if (std::ranges::none_of(graph.tensors(), &Tensor::requires_grad)) return outputs;
  const std::vector<Result> kept = with_recomputed(results, [](const Node&) { return Tensor(); });
  const Graph kept_graph(kept);
  const std::vector<Saved> saved(kept_graph.tensors().begin(), kept_graph.tensors().end());
  return record_outputs_jointly(
      "expression graph", std::move(outputs), graph.tensors(),
      [=](const std::vector<Tensor>& grads, const auto&, const std::vector<bool>& wanted) {
        for (const Saved& unchanged : saved) unchanged.get();
        const std::vector<Result> whole =
            with_recomputed(kept, [](const Node& load) { return (*load.recompute)(); });
        return Graph(whole).gradients(domain, seeds_of(whole, grads), wanted);
      });
}

Tensor gradient_of_load(const Domain& domain, const Value& value, const Value& grad,
                        const Value& load) {
  Graph graph;
  graph.add(value);
  std::vector<bool> wanted(graph.tensors().size());
  wanted[graph.tensor_of(load)] = true;
  return graph.gradients(domain, {{value, grad}}, wanted)[graph.tensor_of(load)];
}

}  // namespace gnn::detail::expr
