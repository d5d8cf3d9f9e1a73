#include <gnn/base/choose.h>
#include <gnn/core/guards.h>
#include <gnn/indexing/count.h>
#include <gnn/layers/conv/dense_conv.h>
#include <gnn/linalg/geometry.h>
#include <gnn/ops/in_place.h>
#include <gnn/ops/math.h>
#include <gnn/ops/matmul.h>
#include <gnn/ops/rearrange.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/scatter.h>

#include "padded_graphs.h"

namespace gnn {
namespace {

using namespace dense;

Tensor over_neighbors(const PaddedGraphs& in, Reduce reduce) {
  const int64_t graphs = in.x.size(0), nodes = in.x.size(1);
  if (reduce == Reduce::Max) {
    // Listing the entries spares a tensor [B, N, N, F].
    const std::vector<Tensor> entry = unbind(nonzero(in.adj.expand({graphs, nodes, nodes})), 1);
    return scatter(flatten(in.x, 0, 1)[entry[0] * nodes + entry[1]], entry[0] * nodes + entry[2],
                   {.dim_size = graphs * nodes, .reduce = reduce})
        .reshape(in.x.shape());
  }
  // Dividing first keeps the sum within the range of fp16.
  const Tensor weights =
      reduce == Reduce::Mean ? in.adj / clamp(sum(upcast(in.adj), -1, true), 1) : in.adj;
  return matmul(weights.to(autocast_type(in.x.dtype())), in.x);
}

}  // namespace

DenseSAGEConv::DenseSAGEConv(int64_t in_channels, int64_t out_channels, const Options& options)
    : lin_rel(add<Linear>("lin_rel", in_channels, out_channels, {.bias = false})),
      lin_root(add<Linear>("lin_root", in_channels, out_channels, {.bias = options.bias})),
      normalizes_(options.normalize) {}

Tensor DenseSAGEConv::forward(const Tensor& x, const Tensor& adj, const Tensor& mask) const {
  const PaddedGraphs in("DenseSAGEConv", x, adj, mask, lin_rel.in_channels());
  const Tensor out = add_into(lin_rel(over_neighbors(in, Reduce::Mean)), lin_root(in.x));
  return in.masked(normalizes_ ? normalize(out, 2, -1) : out);
}

DenseGraphConv::DenseGraphConv(int64_t in_channels, int64_t out_channels, const Options& options)
    : lin_rel(add<Linear>("lin_rel", in_channels, out_channels, {.bias = options.bias})),
      lin_root(add<Linear>("lin_root", in_channels, out_channels, {.bias = false})),
      aggr_(choose<Reduce>("DenseGraphConv", "aggr", options.aggr,
                           {{"add", Reduce::Sum},
                            {"sum", Reduce::Sum},
                            {"mean", Reduce::Mean},
                            {"max", Reduce::Max}})) {}

Tensor DenseGraphConv::forward(const Tensor& x, const Tensor& adj, const Tensor& mask) const {
  const PaddedGraphs in("DenseGraphConv", x, adj, mask, lin_rel.in_channels());
  return in.masked(add_into(lin_rel(over_neighbors(in, aggr_)), lin_root(in.x)));
}

}  // namespace gnn
