#include <gnn/backprop/grad.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>

#include <queue>
#include <unordered_map>

#include "gnn/internal/autograd/node.h"
#include "gnn/internal/autograd/on_parts.h"
#include "gnn/internal/backend/stream.h"
#include "gnn/internal/core/part.h"
#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/ops/in_place.h"
#include "gnn/internal/ops/reduce.h"

namespace gnn {
namespace {

using namespace detail;

void accumulate(Tensor& total, Tensor part) {
  if (!part.defined()) return;
  if (!total.defined()) {
    total = std::move(part);
  } else {
    total = grad_enabled() ? total + part : add_into(std::move(total), std::move(part));
  }
}

void add_to_leaf(Node& leaf, Tensor grad) {
  if (leaf.grad.defined()) require_eager("adding to a gradient that the optimizer did not clear");
  if (leaf.on_grad_ready) require_eager("an on_grad_ready hook");
  // Users and optimizers change gradients in place, so two leaves must not share one.
  const bool is_own = grad.is_contiguous() && TensorImpl::is_sole_owner(grad);
  accumulate(leaf.grad, leaf.grad.defined() || is_own ? std::move(grad) : grad.clone());
}

constexpr std::string_view kHowToRecord =
    "Under a NoGradGuard, as in Trainer::evaluate and fit's validate, first write "
    "`const gnn::GradModeGuard recording(true);` and then run the forward pass";

/// On a GPU, filling a new tensor with 1 would be a launch of every step.
Tensor shared_one(const Tensor& like) {
  thread_local Tensor one;
  if (one.defined() && one.device() == like.device()) return one.reshape(like.shape());
  Tensor made = ones({}, DType::Float32, like.device());
  if (!is_capturing()) {
    synchronize(like.device());  // it serves all of the thread's streams
    one = freeze(made);
  }
  return made.reshape(like.shape());
}

/// A seed that is `shared` must not reach the caller.
Tensor seed_for(const Tensor& output, const Tensor& seed, bool shared) {
  GNN_CHECK(output.requires_grad(), "backward",
            "{} has no gradient: none of its inputs requires one, or it was not recorded. {}",
            describe(output), kHowToRecord);
  if (!seed.defined()) {
    GNN_CHECK(output.numel() == 1, "backward",
              "{} is not one number; reduce it with sum() or mean(), or give a seed",
              describe(output));
    const bool shares = shared && output.device().is_cuda() && output.dtype() == DType::Float32;
    return shares ? shared_one(output) : ones_like(output);
  }
  GNN_CHECK(seed.shape() == output.shape() && seed.device() == output.device(), "backward",
            "the seed, {}, does not match the output, {}", describe(seed), describe(output));
  return seed.to(output.dtype());
}

/// Whether this thread is in a backward pass, whose closures may start passes of their own.
thread_local bool is_in_pass = false;

const std::shared_ptr<Node>& node_behind(const Tensor& x) {
  return TensorImpl::of(is_part(x) ? PartStorage::of(x).local : x).node;
}

/// One walk from the outputs towards the leaves, without recursion.
class BackwardPass {
 public:
  /// With no `wanted` tensors, gradients are added to the leaves.
  BackwardPass(const std::vector<Tensor>& outputs, const std::vector<Tensor>& wanted,
               const GradOptions& options, bool keeps_shares = false)
      : fills_leaves_(wanted.empty()), retains_(options.retain_graph || options.create_graph) {
    const GradModeGuard mode(options.create_graph);
    const EpilogueGuard epilogues;
    keeps_shares |= is_in_pass && !rows_of_any(outputs);
    const auto leave = [outer = is_in_pass](bool* flag) { *flag = outer; };
    const std::unique_ptr<bool, decltype(leave)> scope(&(is_in_pass = true), leave);
    for (const Tensor& output : outputs) {
      if (output.requires_grad()) discover(node_behind(output));
      sums_shares_ |= is_part(output);
    }
    sums_shares_ &= !keeps_shares;
    for (size_t i = 0; i < outputs.size(); ++i) {
      Tensor seed =
          seed_for(outputs[i], options.seeds.empty() ? Tensor() : options.seeds[i], fills_leaves_);
      if (is_part(outputs[i])) {
        seed = rows_in("backward", seed, *rows_of(outputs[i]));
      } else {
        require_plain("backward", seed);
        if (sums_shares_) seed = own_share(seed);
      }
      accumulate(visits_[node_behind(outputs[i]).get()].grad, std::move(seed));
    }
    for (const Tensor& input : wanted) {
      const auto visit = visits_.find(node_behind(input).get());
      if (visit != visits_.end()) visit->second.wanted = true;
    }
    schedule();
    while (!ready_.empty()) {
      Visit& visit = *ready_.top();
      ready_.pop();
      process(visit);
    }
  }

  Tensor gradient_of(const Tensor& input) const {
    const auto visit = visits_.find(node_behind(input).get());
    const bool reached = visit != visits_.end() && visit->second.grad.defined();
    if (!reached) return zeros_like(input);
    if (is_part(input)) return make_part(rows_of(input), visit->second.grad);
    return sums_shares_ ? sum_of_ranks(visit->second.grad) : visit->second.grad;
  }

 private:
  struct Visit {
    std::shared_ptr<Node> node;
    Tensor grad;
    /// For an op with several outputs; empty until one of them has a gradient.
    std::vector<Tensor> output_grads;
    int waiting_for = 0;
    bool got_rows = false;
    bool wanted = false;
    bool needed = false;  ///< wanted, or on the way to a node that is
  };

  // Leaves go first, so that their hooks fire early; then the latest op, which frees the most.
  struct RunsLater {
    bool operator()(const Visit* a, const Visit* b) const {
      return std::pair(a->node->is_leaf(), a->node->sequence) <
             std::pair(b->node->is_leaf(), b->node->sequence);
    }
  };

  void discover(const std::shared_ptr<Node>& root) {
    std::vector<const std::shared_ptr<Node>*> stack = {&root};
    while (!stack.empty()) {
      const std::shared_ptr<Node>& node = *stack.back();
      stack.pop_back();
      Visit& visit = visits_[node.get()];
      if (visit.node) continue;
      visit.node = node;
      sums_shares_ |= node->joins_ranks;
      for (const Node::Input& input : node->inputs) stack.push_back(&input.node);
    }
  }

  void schedule() {
    std::vector<Visit*> oldest_first;
    oldest_first.reserve(visits_.size());
    for (auto& [node, visit] : visits_) oldest_first.push_back(&visit);
    std::ranges::sort(oldest_first, {}, [](const Visit* visit) { return visit->node->sequence; });
    for (Visit* visit : oldest_first) {
      visit->needed = fills_leaves_ || visit->wanted;
      for (const Node::Input& input : visit->node->inputs) {
        Visit& earlier = visits_[input.node.get()];
        if (!earlier.needed) continue;
        GNN_CHECK(input.compute, "backward",
                  "an earlier pass freed what {} had saved; give that pass retain_graph, or run "
                  "the forward pass again",
                  visit->node->op);
        visit->needed = true;
        ++earlier.waiting_for;
      }
    }
    for (Visit* visit : oldest_first) {
      if (visit->needed && visit->waiting_for == 0) ready_.push(visit);
    }
  }

  void process(Visit& visit) {
    Node& node = *visit.node;
    Tensor grad = visit.wanted ? visit.grad : std::move(visit.grad);
    if (node.is_leaf()) {
      if (!fills_leaves_ || !(grad.defined() || visit.got_rows)) return;
      if (grad.defined() && sums_shares_ && !node.holds_part) grad = sum_of_ranks(grad);
      if (grad.defined()) add_to_leaf(node, std::move(grad));
      if (node.on_grad_ready) node.on_grad_ready();
      return LeafObserver::notify(node);
    }
    if (node.output) return hand_to_op(node.inputs[0], *node.output, std::move(grad));
    const PrecisionGuard precision(node.precision);
    ProfilePath path;
    if (path.is_active()) path.name("backward of " + node.op);
    const bool has_grad = grad.defined() || !visit.output_grads.empty();
    std::vector<Tensor> joint =
        node.of_outputs ? gradients_of_outputs(visit) : joint_gradients(node, grad);
    for (Node::Input& input : node.inputs) {
      Visit& earlier = visits_[input.node.get()];
      if (!earlier.needed) continue;
      if (grad.defined() && fills_leaves_ && node.push_rows) {
        GNN_CHECK(!sums_shares_, "backward",
                  "on a partitioned graph, a table with a row-sparse gradient needs a Trainer");
        node.push_rows(grad);
        earlier.got_rows = true;
      } else if (has_grad) {
        Tensor part = node.joint_inputs > 0 ? std::move(joint[input.position])
                                            : input.compute(grad, result_of(visit));
        part = fitted(node, input, part);
        accumulate(earlier.grad, std::move(part));
      }
      if (!retains_) input.compute = nullptr;
      if (--earlier.waiting_for == 0) ready_.push(&earlier);
    }
    if (std::ranges::none_of(node.inputs, [](const auto& input) { return bool(input.compute); })) {
      node.result.reset();
      node.results.clear();
      node.joint = nullptr;
      node.of_outputs = nullptr;
    }
  }

  void hand_to_op(const Node::Input& input, size_t output, Tensor grad) {
    Visit& op = visits_[input.node.get()];
    if (!op.needed) return;
    if (grad.defined()) {
      op.output_grads.resize(op.node->outputs);
      accumulate(op.output_grads[output], std::move(grad));
    }
    if (--op.waiting_for == 0) ready_.push(&op);
  }

  std::vector<bool> wanted_inputs(const Node& node) {
    std::vector<bool> wanted(node.joint_inputs);
    for (const Node::Input& input : node.inputs) {
      wanted[input.position] = visits_[input.node.get()].needed;
    }
    return wanted;
  }

  std::vector<Tensor> gradients_of_outputs(Visit& visit) {
    const Node& node = *visit.node;
    if (visit.output_grads.empty()) return {};
    std::vector<Tensor> results;
    for (const Saved& saved : node.results) {
      const Tensor& result = saved.get();
      results.push_back(grad_enabled() ? Node::as_output(visit.node, results.size(), result)
                                       : result);
    }
    std::vector<Tensor> gradients =
        node.of_outputs(std::exchange(visit.output_grads, {}), results, wanted_inputs(node));
    GNN_CHECK(gradients.size() == node.joint_inputs, node.op, "it gave {} gradients for {} inputs",
              gradients.size(), node.joint_inputs);
    return gradients;
  }

  std::vector<Tensor> joint_gradients(const Node& node, const Tensor& grad) {
    if (!node.joint || !grad.defined()) return {};
    const std::vector<bool> wanted = wanted_inputs(node);
    if (std::ranges::count(wanted, true) == 0) return {};
    return node.joint(grad, wanted);
  }

  static Tensor result_of(const Visit& visit) {
    if (!visit.node->result) return {};
    if (!grad_enabled()) return visit.node->result->get();
    Tensor result = visit.node->result->get().detach();
    TensorImpl::of(result).node = visit.node;
    return result;
  }

  static Tensor fitted(const Node& node, const Node::Input& input, const Tensor& grad) {
    if (!grad.defined()) return grad;
    GNN_CHECK(grad.device() == input.device &&
                  broadcast_shapes(grad.shape(), input.shape) == grad.shape(),
              node.op, "its gradient, {}, does not fit an input of shape {} on {}", describe(grad),
              to_string(input.shape), to_string(input.device));
    return sum_to(grad, input.shape, input.dtype);
  }

  const bool fills_leaves_;
  const bool retains_;
  /// The outputs come from parts, so each rank computes a share of a plain tensor's gradient.
  bool sums_shares_ = false;
  std::unordered_map<Node*, Visit> visits_;
  std::priority_queue<Visit*, std::vector<Visit*>, RunsLater> ready_;
};

}  // namespace

void Tensor::backward(const Tensor& seed, bool retain_graph) const {
  const BackwardPass pass({*this}, {}, {.seeds = {seed}, .retain_graph = retain_graph});
}

void detail::backward_own_share(const Tensor& loss) {
  const BackwardPass pass({loss}, {}, {}, /*keeps_shares=*/true);
}

std::vector<Tensor> grad(const std::vector<Tensor>& outputs, const std::vector<Tensor>& inputs,
                         const GradOptions& options) {
  GNN_CHECK(options.seeds.empty() || options.seeds.size() == outputs.size(), "grad",
            "{} seeds for {} outputs", options.seeds.size(), outputs.size());
  for (const Tensor& input : inputs) {
    GNN_CHECK(input.requires_grad(), "grad",
              "the input {} does not require a gradient; call requires_grad_() on it before the "
              "forward pass. {}",
              describe(input), kHowToRecord);
  }
  if (inputs.empty()) return {};
  const BackwardPass pass(outputs, inputs, options);
  std::vector<Tensor> gradients;
  gradients.reserve(inputs.size());
  const GradModeGuard mode(options.create_graph);
  for (const Tensor& input : inputs) gradients.push_back(pass.gradient_of(input));
  return gradients;
}

}  // namespace gnn
