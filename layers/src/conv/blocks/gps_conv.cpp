#include <gnn/indexing/sort.h>
#include <gnn/layers/checks.h>
#include <gnn/layers/conv/gps_conv.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/random.h>
#include <gnn/sparse/to_dense.h>

namespace gnn {

GPSConv::GPSConv(int64_t channels, std::optional<GraphLayer> layer, const Options& options)
    : conv(std::move(layer)),
      attn(add<MultiheadAttention>("attn", channels, options.heads,
                                   {.dropout = options.attn_dropout, .batch_first = true})),
      mlp(adopt("mlp", sequential({std::make_shared<Linear>(channels, 2 * channels), options.act,
                                   Dropout{options.dropout},
                                   std::make_shared<Linear>(2 * channels, channels),
                                   Dropout{options.dropout}}))),
      channels_(channels),
      dropout_(options.dropout) {
  if (conv) adopt("conv", conv->module());
  for (const char* name : {"norm1", "norm2", "norm3"}) {
    if (const FeatureLayerPtr norm = options.norm.make(channels))
      norms_.push_back(&adopt(name, norm));
  }
}

Tensor GPSConv::attended(const Tensor& x, const Tensor& batch) const {
  if (!batch.defined()) return attn(x, x, x).output;
  const auto [rows, mask] = to_dense_batch(x, batch);
  // The rows come back graph by graph, which need not be the order of `x`.
  return from_dense_batch(attn(rows, rows, rows, {.key_padding_mask = ~mask}).output,
                          mask)[argsort(argsort(batch))];
}

Tensor GPSConv::forward(const Tensor& x, const EdgeIndex& edges, const Tensor& batch,
                        const Tensor& edge_values) const {
  require_rows("GPSConv", x, edges.num_nodes(), channels_);
  require_batch("GPSConv", x, batch);
  require(!edge_values.defined() || (conv && conv->takes_edge_values()), "GPSConv",
          "got edge values, but has no conv that takes them");
  const auto normalized = [&](size_t i, const Tensor& h) {
    return norms_.empty() ? h : norms_[i]->forward_graphs(h, batch);
  };
  Tensor h = normalized(1, x + dropout(attended(x, batch), dropout_, training()));
  if (conv) {
    const Tensor local = (*conv)(x, edges, edge_values);
    require_rows("GPSConv", local, x.size(0), channels_, "node from its conv");
    h += normalized(0, x + dropout(local, dropout_, training()));
  }
  return normalized(2, h + mlp(h));
}

}  // namespace gnn
