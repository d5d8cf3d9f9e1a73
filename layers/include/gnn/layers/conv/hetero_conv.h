#pragma once

#include <gnn/layers/graph_layer.h>
#include <gnn/sparse/edge_type.h>

namespace gnn {

struct HeteroConvOptions {
  /// Combines the results of the relations that reach one type: "sum", "mean", "min", "max" or
  /// "cat".
  std::string aggr = "sum";
};

/// A layer for each relation:  x'_t = aggr over the relations s -> t of conv_r({x_s, x_t},
/// edges_r).
///
/// A relation that `edges` lacks is left out. A type that no relation reaches keeps its features,
/// and so its width. Plain SAGEConvs under a sum or a mean share one grouped product.
class HeteroConv : public Module, public Callable<HeteroConv> {
 public:
  using Options = HeteroConvOptions;
  using Convs = std::vector<std::pair<EdgeType, GraphLayer>>;
  /// The layers have PyG's names, such as "convs.<user___buys___item>".
  explicit HeteroConv(Convs convs, const Options& options = {});

  /// `edge_values` has the weights or features of the relations whose layers take some.
  TensorDict forward(const TensorDict& x, const EdgeIndexDict& edges,
                     const EdgeTensorDict& edge_values = {}) const;

  const Convs& convs() const { return convs_; }

 protected:
  HeteroConv(Convs convs, const Options& options, std::string (*name_of)(const EdgeType&));

 private:
  Convs convs_;
  std::string aggr_;
};

/// A HeteroConv with a new layer from `make` for each relation. They are named as by PyG's
/// to_hetero, such as "user__buys__item".
///
///     gnn::to_hetero([](const gnn::EdgeType&) { return std::make_shared<gnn::SAGEConv>(-1, 64); },
///                    data.metadata())
std::shared_ptr<HeteroConv> to_hetero(const std::function<GraphLayer(const EdgeType&)>& make,
                                      const Metadata& metadata,
                                      const HeteroConvOptions& options = {});
std::shared_ptr<HeteroConv> to_hetero(const std::function<GraphLayer()>& make,
                                      const Metadata& metadata,
                                      const HeteroConvOptions& options = {});

}  // namespace gnn
