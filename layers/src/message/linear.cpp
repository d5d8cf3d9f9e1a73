// A Linear over a message runs for each node, or after the aggregation, where it can, and else in
// the tiles. It is never spread over a sum: W a - W b would lose all that is small in a - b, and so
// would its gradient.

#include <gnn/autograd/record.h>
#include <gnn/core/guards.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/matmul.h>
#include <gnn/ops/rearrange.h>

#include "gnn/internal/ops/copy.h"
#include "layers/src/message/path.h"

namespace gnn {
namespace {

using namespace detail;

struct Multiple {
  expr::Value operand;
  double factor;
};

// The value as one operand times a number, if it is that.
std::optional<Multiple> as_multiple(const expr::Value& value) {
  if (value->op == expr::Op::Load) return Multiple{value, 1};
  const bool divides = value->applies<functor::Divide>();
  if (!divides && !value->applies<functor::Multiply>()) return {};
  const auto& [a, b, c] = value->inputs;
  std::optional<Multiple> multiple = b->op == expr::Op::Constant ? as_multiple(a) : std::nullopt;
  if (multiple) multiple->factor *= divides ? 1 / b->constant : b->constant;
  return multiple;
}

// Edge values may be of another floating type than the node features and the weight.
Tensor product(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  const bool casts = x.is_floating() && autocast_type(x.dtype()) != autocast_type(weight.dtype());
  return linear(casts ? x.to(weight.dtype()) : x, weight, bias);
}

/// `factors` has tensors and their weights. `runs` is the number of rows in one edge's value.
Tensor sum_of_products(const std::vector<std::pair<Saved, Saved>>& factors, Tensor bias,
                       int64_t runs) {
  Tensor total;
  for (const auto& [rows, columns] : factors) {
    const Tensor &x = rows.get(), &weight = columns.get();
    const bool has_shape = x.dim() > 1 && x.size(-1) == weight.size(1);
    const Tensor own = product(has_shape ? x : x.reshape({x.size(0), runs, weight.size(1)}), weight,
                               std::exchange(bias, {}));
    total = total.defined() ? total + own.reshape(total.shape()) : own;
  }
  return total;
}

/// Collects the columns of a weight that meet each part, so that each tensor is multiplied once.
class SplitLinear {
 public:
  SplitLinear(const std::vector<Message>& parts, const Tensor& weight) {
    std::vector<int64_t> widths;
    widths.reserve(parts.size());
    for (const Message& part : parts) widths.push_back(part.shape().back());
    const std::vector<Tensor> columns =
        parts.size() == 1 ? std::vector{weight} : split(weight, widths, 1);
    for (size_t i = 0; i < parts.size(); ++i) add(node_of(parts[i]), columns[i]);
  }

  expr::Value sum(Tensor bias, int64_t runs) const {
    expr::Value total;
    const auto add_term = [&](const expr::Value& term) {
      total = total.defined() ? total + term : term;
    };
    for (const Side side : {Side::Column, Side::Row, Side::Entry, Side::Shared}) {
      std::vector<std::pair<Saved, Saved>> factors;
      for (const auto& [operand, weight] : of_operands_) {
        if (operand->side == side) factors.emplace_back(operand->tensor, weight);
      }
      if (factors.empty()) continue;
      const auto compute = [factors, runs, own_bias = Saved(std::exchange(bias, {})),
                            settings = precision_settings()] {
        const PrecisionGuard as_given(settings);
        return sum_of_products(factors, own_bias.get(), runs);
      };
      // A product for each node costs little beside those of the edges.
      add_term(side <= Side::Column ? expr::load_recomputed(side, compute)
                                    : expr::load(side, compute()));
    }
    if (bias.defined())
      add_term(repeat(expr::load(Side::Shared, bias.unsqueeze(0)), runs, bias.numel()));
    for (const expr::Value& term : in_tiles_) add_term(term);
    return total;
  }

  bool is_all_in_tiles() const { return of_operands_.empty(); }

 private:
  void add(const MessageNode& part, Tensor columns) {
    std::optional<Multiple> multiple = as_multiple(part.value);
    if (!multiple || multiple->operand->side == Side::Entry) {
      if (fits_tiles(columns))
        return in_tiles_.push_back(expr::product(part.value, autocast_input(columns)));
      multiple = {part.stored(kWideLinear).value, 1};
    }
    const expr::Value& operand = multiple->operand;
    if (multiple->factor != 1) columns = columns * multiple->factor;
    for (auto& [known, weight] : of_operands_) {
      if (known->side != operand->side ||
          &TensorImpl::of(known->tensor) != &TensorImpl::of(operand->tensor))
        continue;
      weight += columns;
      return;
    }
    of_operands_.emplace_back(operand, columns);
  }

  std::vector<std::pair<expr::Value, Tensor>> of_operands_;
  std::vector<expr::Value> in_tiles_;
};

void require_linear(const MessageNode& node, const Tensor& weight, const Tensor& bias) {
  GNN_CHECK(weight.dim() == 2 && !node.shape.empty() && node.shape.back() == weight.size(1),
            "linear", "a message of shape {} must end in as many features as {} has columns",
            to_string(node.shape), describe(weight));
  GNN_CHECK(
      !node.has_node_type || autocast_type(node.dtype) == autocast_type(weight.dtype()), "linear",
      "the features are {} and the weight is {}; cast one with to(dtype), or turn autocast on",
      to_string(node.dtype), to_string(weight.dtype()));
  GNN_CHECK(weight.is_floating() && weight.device() == node.device, "linear",
            "needs a floating weight on {}, got {}", to_string(node.device), describe(weight));
  GNN_CHECK(!bias.defined() || (bias.is_floating() && bias.shape() == Shape{weight.size(0)} &&
                                bias.device() == node.device),
            "linear", "the bias must be floating [{}] on {}, got {}", weight.size(0),
            to_string(node.device), describe(bias));
}

}  // namespace

Message linear(const Message& x, const Tensor& weight, const Tensor& bias) {
  const MessageNode node = node_of(x).for_graph();
  require_linear(node, weight, bias);
  Shape shape = node.shape;
  shape.back() = weight.size(0);
  MessageNode result = node.with({}, shape);
  result.dtype = autocast_type(weight.dtype());
  if (!node.can_grow() || weight.numel() == 0) {
    result.value = expr::load(node.rows ? Side::Entry : Side::Shared, product(x, weight, bias));
    return result.wrapped();
  }
  const int64_t runs = node.width() / weight.size(1);
  const std::optional<Multiple> multiple = as_multiple(node.value);
  if (node.is_concatenation() || (multiple && multiple->operand->side != Side::Entry)) {
    const SplitLinear split(node.is_concatenation() ? node.parts : std::vector{x}, weight);
    result.value = split.sum(bias, runs);
    if (split.is_all_in_tiles()) result.value = named(result.value, "linear", {node.value});
    return result.wrapped();
  }
  result.parts = {node.wrapped()};
  result.weight = autocast_input(weight);
  result.bias = bias;
  result.value = expr::product(node.value, result.weight);
  if (bias.defined())
    result.value =
        result.value + repeat(expr::load(Side::Shared, bias.unsqueeze(0)), runs, bias.numel());
  result.value = named(result.value, "linear", {node.value});
  return result.wrapped();
}

}  // namespace gnn
