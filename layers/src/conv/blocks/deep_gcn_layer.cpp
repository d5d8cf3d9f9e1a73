#include <gnn/base/choose.h>
#include <gnn/layers/checks.h>
#include <gnn/layers/conv/deep_gcn_layer.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/join.h>
#include <gnn/ops/random.h>

namespace gnn {

DeepGCNLayer::DeepGCNLayer(GraphLayer layer, const FeatureLayerPtr& normalization,
                           const Options& options)
    : conv(std::move(layer)),
      norm(normalization ? &adopt("norm", normalization) : nullptr),
      act(options.act),
      block_(choose<Block>("DeepGCNLayer", "block", options.block,
                           {{"res+", Block::PreActivated},
                            {"res", Block::Residual},
                            {"dense", Block::Dense},
                            {"plain", Block::Plain}})),
      dropout_(require_fraction("DeepGCNLayer", "dropout", options.dropout)) {
  adopt("conv", conv.module());
}

Tensor DeepGCNLayer::forward(const Tensor& x, const EdgeIndex& edges,
                             const Tensor& edge_values) const {
  require(!edge_values.defined() || conv.takes_edge_values(), "DeepGCNLayer",
          "got edge values, but its conv takes none");
  const auto activated = [&](const Tensor& h) {
    return act(norm != nullptr ? norm->forward(h) : h);
  };
  const auto plus_x = [&](const Tensor& h) {
    require(h.shape() == x.shape(), "DeepGCNLayer",
            "a residual needs a conv that keeps the shape, but {} became {}", x.shape(), h.shape());
    return x + h;
  };
  if (block_ == Block::PreActivated)
    return plus_x(conv(dropout(activated(x), dropout_, training()), edges, edge_values));
  Tensor h = activated(conv(x, edges, edge_values));
  if (block_ == Block::Residual) h = plus_x(h);
  if (block_ == Block::Dense) h = cat({x.to(h.dtype()), h}, 1);
  return dropout(h, dropout_, training());
}

}  // namespace gnn
