#include <gnn/indexing/gather.h>
#include <gnn/layers/conv/cheb_conv.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/matmul.h>
#include <gnn/ops/reduce.h>

#include "neighbours.h"

namespace gnn {
namespace {

using namespace conv;

// One for all entries of the Laplacian, or one for each.
Tensor largest_eigenvalue(const WeightedEdges& laplacian, const Tensor& batch,
                          const std::optional<Operand>& given) {
  const auto& [edges, weights] = laplacian;
  if (!given) return edges.num_edges() > 0 ? 2 * amax(weights) : weights;
  if (given->is_number()) return full({}, given->real(), weights.dtype(), edges.device());
  Tensor values = upcast(given->tensor()).reshape({-1});
  if (values.numel() == 1) return values;
  require(batch.defined(), "ChebConv", "{} values of lambda_max need a batch", values.numel());
  return gather(gather(values, batch), edges.source());
}

}  // namespace

ChebConv::ChebConv(int64_t in_channels, int64_t out_channels, int64_t terms, const Options& options)
    : MessagePassing(one_aggregation("ChebConv", options.aggr, options.flow)),
      normalization_(options.normalization) {
  for (int64_t k = 0; k < require_positive("ChebConv", "K", terms); ++k) {
    lins.push_back(
        &add<Linear>("lins." + std::to_string(k), in_channels, out_channels, kGlorotWithoutBias));
  }
  if (options.bias) bias = add_parameter("bias", zeros({out_channels}));
}

Tensor ChebConv::forward(const Tensor& x, const EdgeIndex& edges, const Tensor& edge_weight,
                         const Tensor& batch, const std::optional<Operand>& lambda_max) const {
  require_rows("ChebConv", x, edges.num_nodes(), lins[0]->in_channels());
  require_edge_weights("ChebConv", edges, edge_weight);
  require_batch("ChebConv", x, batch);

  WeightedEdges scaled = get_laplacian(edges, edge_weight, normalization_, x.dtype());
  const Tensor largest = largest_eigenvalue(scaled, batch, lambda_max);
  // It is 0 only where the whole Laplacian is.
  scaled.edge_attr = 2 * scaled.edge_attr / where(largest == 0, 1, largest) -
                     (scaled.edge_index.source() == scaled.edge_index.target());

  lins[0]->materialize(x.size(1));
  Tensor out = linear(x, lins[0]->weight, bias);
  Tensor before;
  Tensor last = x;
  for (size_t k = 1; k < lins.size(); ++k) {
    const Tensor spread = aggregate_neighbours(*this, scaled, last);
    before = std::exchange(last, k == 1 ? spread : 2 * spread - before);
    out += lins[k]->forward(last);
  }
  return out;
}

}  // namespace gnn
