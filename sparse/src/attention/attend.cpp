#include "sparse/internal/attend.h"

#include <gnn/core/guards.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/reduce.h>

#include "gnn/internal/autograd/joint_gradient.h"
#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/backprop/composed_gradient.h"
#include "gnn/internal/indexing/gather.h"
#include "gnn/internal/indexing/sum_rows.h"
#include "gnn/internal/ops/copy.h"
#include "gnn/internal/ops/drop_rows.h"
#include "gnn/internal/ops/grid_scratch.h"
#include "gnn/internal/ops/random.h"
#include "sparse/internal/divided_graph.h"
#include "sparse/internal/row_statistics.h"
#include "sparse/internal/spmm.h"
#include "sparse/src/attention/edge_softmax_kernel.h"
#include "sparse/src/attention/node_scores_kernel.h"

namespace gnn::detail {
namespace {

using Tensors = std::vector<Tensor>;

/// For the entries sorted by column: their positions when sorted by row. Undefined if the same.
const Tensor& row_positions(const SparsePattern& pattern) {
  const Tensor &by_row = row_groups(pattern)->order(), &by_column = col_groups(pattern)->order();
  if (!by_row.defined()) return by_column;
  return derived_from<Tensor>(pattern, "row positions", [&] {
    const Tensor inverse = empty(by_row.shape(), DType::Int32, pattern.device());
    run(pattern.device(),
        InvertOrderKernel{address<int32_t>(by_row), address<int32_t>(inverse), by_row.numel()});
    return freeze(by_column.defined() ? take_rows(inverse, by_column) : inverse);
  });
}

Tensor composed_attention(const SparsePattern& pattern, const Attention& in) {
  return spmm(pattern, attention_weights(pattern, in), in.values, Reduce::Sum);
}

Tensor in_fp32(const Tensor& x) { return x.defined() ? contiguous(x, DType::Float32) : x; }

/// Nodes with one or two learned vectors, all contiguous.
struct NodeScores {
  Tensor x;
  Tensors vectors;

  ScoredNodes view() const {
    return {address(x),
            x.dtype(),
            x.size(0),
            x.size(1),
            x.size(2),
            static_cast<int>(vectors.size()),
            {address<float>(vectors.front()), address<float>(vectors.back())}};
  }

  Tensors for_each_vector(const Shape& shape) const {
    Tensors made(vectors.size());
    for (Tensor& one : made) one = empty(shape, DType::Float32, x.device());
    return made;
  }

  Tensors scores() const {
    Tensors out = for_each_vector({x.size(0), x.size(1)});
    run(x.device(),
        NodeScoresKernel{view(), {address<float>(out.front()), address<float>(out.back())}});
    return out;
  }

  /// Adds to `of_x`, and returns the vectors' gradients.
  Tensors gradients(const Tensors& grads, const Tensor& of_x) const {
    Tensors out = for_each_vector(vectors.front().shape());
    const ColumnScratch scratch(x.device(), x.size(0), row_width(x.shape()), 2);
    run(x.device(),
        NodeScoresGradientKernel{view(),
                                 {address<float>(grads.front()), address<float>(grads.back())},
                                 address(of_x),
                                 {address<float>(out.front()), address<float>(out.back())},
                                 scratch.view()});
    return out;
  }
};

/// One call of attend(), from its forward pass to its gradients.
class AttentionPass {
 public:
  AttentionPass(SparsePattern pattern, const Attention& in)
      : pattern_(std::move(pattern)),
        negative_slope_(in.negative_slope),
        mask_(in.mask),
        entry_ids_(in.entry_ids) {
    for (const Tensor& input : inputs_of(in)) saved_.emplace_back(input);
    const Device device = pattern_.device();
    of_edges_ = in_fp32(in.of_edges);
    if (in.source_vector.defined()) {
      const Tensors own = sources(in).scores();
      of_columns_ = own[0];
      if (own.size() > 1) of_rows_ = own[1];
      if (in.targets.defined()) of_rows_ = targets(in).scores()[0];
    }
    weights_ = empty({pattern_.nnz(), in.values.size(1)}, DType::Float32, device);
    kept_ = mask_ ? empty(weights_.shape(), DType::Float32, device) : weights_;
    const bool drops = mask_ && !entry_ids_.defined();
    run(device, EdgeSoftmaxKernel{scores(), address<float>(weights_),
                                  drops ? address<float>(kept_) : nullptr, drops,
                                  mask_.value_or(DropMask())});
    if (!mask_ || drops) return;
    const Tensor& order = row_groups(pattern_)->order();
    drop_rows_into(kept_, weights_, *mask_,
                   order.defined() ? take_rows(entry_ids_, order) : entry_ids_);
  }

  static Tensors inputs_of(const Attention& in) {
    return {in.values, in.source_vector, in.targets, in.target_vector, in.of_edges};
  }

  Tensor weighted_sum(const Tensor& values) const {
    return sum_rows({row_groups(pattern_), sorted_columns(pattern_), kept_}, values);
  }

  Tensors gradients(const Tensor& grad, const std::vector<bool>& wanted) const {
    Tensors inputs;
    for (const Saved& input : saved_) inputs.push_back(input.get());
    if (!grad_enabled()) return fused_gradients(operands(inputs), grad);
    const auto composed = [&](const Tensors& own) {
      return composed_attention(pattern_, operands(own));
    };
    return composed_gradients(composed, inputs, grad, wanted);
  }

 private:
  Attention operands(const Tensors& in) const {
    return {in[0], in[1], in[2], in[3], in[4], negative_slope_, mask_, entry_ids_};
  }

  static NodeScores sources(const Attention& in) {
    NodeScores nodes{contiguous(in.values), {in_fp32(in.source_vector)}};
    if (in.target_vector.defined() && !in.targets.defined())
      nodes.vectors.push_back(in_fp32(in.target_vector));
    return nodes;
  }
  static NodeScores targets(const Attention& in) {
    return {contiguous(in.targets), {in_fp32(in.target_vector)}};
  }

  EntryScores scores() const {
    return {csr_of(pattern_),
            address<int32_t>(row_groups(pattern_)->order()),
            weights_.size(1),
            address<float>(of_edges_),
            address<float>(of_columns_),
            address<float>(of_rows_),
            static_cast<float>(negative_slope_)};
  }

  Tensors fused_gradients(const Attention& in, const Tensor& grad) const {
    const auto like = [](const Tensor& x) {
      return x.defined() ? empty(x.shape(), DType::Float32, x.device()) : x;
    };
    const Tensor& positions = row_positions(pattern_);
    const Tensor derivatives = like(weights_), of_edges = like(of_edges_), of_rows = like(of_rows_);
    const Tensor of_values = weighted_sum_gradients(
        pattern_, kept_, positions, contiguous(in.values), contiguous(grad), derivatives);
    run(pattern_.device(),
        EdgeSoftmaxGradientKernel{scores(), true, address<float>(weights_), address<float>(kept_),
                                  address<float>(derivatives), address<float>(derivatives),
                                  address<float>(of_edges), address<float>(of_rows)});
    Tensors found = {of_values, {}, {}, {}, of_edges};
    if (!in.source_vector.defined()) return found;

    const NodeScores senders = sources(in);
    Tensors of_scores = {sum_rows({col_groups(pattern_), positions}, derivatives)};
    if (senders.vectors.size() > 1) of_scores.push_back(of_rows);
    const Tensors of_vectors = senders.gradients(of_scores, of_values);
    found[1] = of_vectors[0];
    if (of_vectors.size() > 1) found[3] = of_vectors[1];
    if (in.targets.defined()) {
      found[2] = zeros_like(in.targets);
      found[3] = targets(in).gradients({of_rows}, found[2])[0];
    }
    return found;
  }

  SparsePattern pattern_;
  double negative_slope_;
  std::optional<DropMask> mask_;
  Tensor entry_ids_;
  std::vector<Saved> saved_;
  Tensor of_edges_, of_columns_, of_rows_;
  Tensor weights_, kept_;
};

/// `op` of the inner nodes, while the halo is on its way, and then of the boundary.
std::array<Tensor, 2> attention_on_parts(const DividedGraph& graph, const Attention& whole,
                                         Tensor (*op)(const SparsePattern&, const Attention&)) {
  constexpr std::string_view kOp = "attend";
  Attention inner = whole, boundary = whole;
  if (whole.of_edges.defined()) {
    const std::array halves = graph.halves(kOp, whole.of_edges);
    inner.of_edges = halves[0];
    boundary.of_edges = halves[1];
  }
  if (whole.mask) {
    const std::array ids = graph.edge_ids();
    inner.entry_ids = ids[0];
    boundary.entry_ids = ids[1];
  }
  RowFetch senders(rows_in(kOp, whole.values, graph.nodes()), graph.senders);
  inner.values = senders.own();
  if (whole.target_vector.defined()) {
    Tensor& targets = whole.targets.defined() ? inner.targets : inner.values;
    RowFetch receivers(whole.targets.defined() ? rows_in(kOp, targets, graph.nodes()) : targets,
                       graph.receivers);
    targets = receivers.own();
    boundary.targets = receivers.finish();
  }
  Tensor of_inner = op(graph.inner.adjacency(), inner);
  boundary.values = senders.finish();
  return {std::move(of_inner), op(graph.boundary.adjacency(), boundary)};
}

}  // namespace

Tensor attend(const SparsePattern& pattern, const Attention& attention) {
  if (is_partitioned(pattern)) {
    const DividedGraph& graph = DividedGraph::of("attend", pattern);
    auto [inner, boundary] = attention_on_parts(graph, attention, attend);
    return graph.joined_nodes(std::move(inner), boundary, /*is_sum=*/true);
  }
  // The kernels compute in fp32.
  if (attention.values.dtype() == DType::Float64) return composed_attention(pattern, attention);
  const auto pass = std::make_shared<const AttentionPass>(pattern, attention);
  return record_jointly("attention", pass->weighted_sum(attention.values),
                        AttentionPass::inputs_of(attention),
                        [pass](const Tensor& grad, const std::vector<bool>& wanted) {
                          return pass->gradients(grad, wanted);
                        });
}

Tensor attention_weights(const SparsePattern& pattern, const Attention& in) {
  if (is_partitioned(pattern)) {
    const DividedGraph& graph = DividedGraph::of("attend", pattern);
    const auto [inner, boundary] = attention_on_parts(graph, in, attention_weights);
    return graph.joined_edges(inner, boundary);
  }
  const auto of_nodes = [](const Tensor& x, const Tensor& vector) {
    return sum(upcast(x) * vector.reshape({x.size(1), x.size(2)}), -1);
  };
  std::vector<ExpressionOperand> operands;
  if (in.source_vector.defined())
    operands.push_back({Side::Column, of_nodes(in.values, in.source_vector)});
  if (in.target_vector.defined()) {
    operands.push_back(
        {Side::Row, of_nodes(in.targets.defined() ? in.targets : in.values, in.target_vector)});
  }
  if (in.of_edges.defined()) operands.push_back({Side::Entry, in.of_edges});
  Expression scores(EntrySet(pattern), operands[0]);
  for (size_t i = 1; i < operands.size(); ++i) scores = scores.then(Opcode::Add, operands[i]);
  scores = scores.then(Opcode::LeakyRelu, {.constant = in.negative_slope});
  const DType dtype = promote_types(scores.accumulator(), in.values.dtype());
  Tensor weights = row_softmax(map_entries(scores, dtype), row_groups(pattern), dtype);
  if (!in.mask) return weights;
  return in.entry_ids.defined() ? drop_rows(weights, *in.mask, in.entry_ids)
                                : drop(weights, *in.mask);
}

}  // namespace gnn::detail
