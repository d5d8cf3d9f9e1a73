#include <gnn/indexing/count.h>
#include <gnn/layers/conv/spline_conv.h>
#include <gnn/nn/init.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/math.h>
#include <gnn/ops/rearrange.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/products.h>

#include <cmath>

#include "../neighbours.h"

namespace gnn {

using namespace conv;

namespace {

constexpr const char* kSpline = "SplineConv";

template <class Value>
std::vector<Value> for_each_dimension(std::string_view name, const std::vector<Value>& values,
                                      int64_t dim) {
  require_positive(kSpline, "dim", dim);
  if (values.size() == 1) return std::vector<Value>(dim, values.front());
  require(std::ssize(values) == dim, kSpline, "{} needs one value or {}, got {}", name, dim,
          values.size());
  return values;
}

/// The degree + 1 uniform B-splines that are not 0 within a span, by Cox and de Boor's recursion.
/// `t` [E] is the position in the span.
Tensor b_splines(const Tensor& t, int64_t degree) {
  std::vector<Tensor> values = {ones_like(t)};
  for (int64_t d = 1; d <= degree; ++d) {
    std::vector<Tensor> next(d + 1, zeros_like(t));
    for (int64_t m = 0; m < d; ++m) {
      next[m] += values[m] * (m + 1 - t) / d;
      next[m + 1] += values[m] * (t + (d - m - 1)) / d;
    }
    values = std::move(next);
  }
  return stack(values, 1);
}

}  // namespace

SplineConv::SplineConv(const ChannelPair& in_channels, int64_t out_channels, int64_t dim,
                       const Options& options)
    : MessagePassing(one_aggregation(kSpline, options.aggr, options.flow)),
      lin(options.root_weight
              ? &add<Linear>("lin", in_channels.receivers, out_channels, {.bias = false})
              : nullptr),
      bias(options.bias ? add_parameter("bias", zeros({out_channels})) : Parameter()),
      in_channels_(in_channels),
      degree_(options.degree) {
  require(degree_ >= 1 && degree_ <= 3, kSpline, "degree must be 1, 2 or 3, got {}", degree_);
  const auto sizes = for_each_dimension("kernel_size", options.kernel_size, dim);
  const auto is_open = for_each_dimension("is_open_spline", options.is_open_spline, dim);
  int64_t points = 1;
  for (int64_t d = 0; d < dim; ++d) {
    require(sizes[d] >= (is_open[d] ? degree_ + 1 : 1) && sizes[d] <= (1 << 24) / points, kSpline,
            "a kernel_size of {} is too small for the degree, or makes over 2^24 control points",
            sizes[d]);
    points *= sizes[d];
  }
  kernel_size_ = &add_buffer("kernel_size", tensor(sizes));
  is_open_ = &add_buffer("is_open_spline", tensor(is_open));
  const int64_t in = require_positive(kSpline, "in_channels", in_channels.senders);
  weight =
      add_parameter("weight", uniform_init({points, in, out_channels}, 1 / std::sqrt(points * in)));
}

std::pair<Tensor, Tensor> SplineConv::basis(const Tensor& coordinates) const {
  const Tensor spans = *kernel_size_ - degree_ * is_open_->to(DType::Int64);
  const Tensor position = coordinates * spans.to(coordinates.dtype()),
               span = floor(position.detach());
  const Tensor first = span.to(DType::Int64), within = position - span;
  Tensor points = zeros({first.size(0), 1}, DType::Int64, first.device());
  Tensor values = ones(points.shape(), within.dtype(), first.device());
  for (int64_t d = first.size(1) - 1; d >= 0; --d) {
    const Tensor size = (*kernel_size_)[d];
    const Tensor own =
        remainder(first.slice(1, d, d + 1) + arange(degree_ + 1, first.device()), size);
    points = flatten(points.unsqueeze(2) * size + own.unsqueeze(1), 1);
    values = flatten(values.unsqueeze(2) * b_splines(within.select(1, d), degree_).unsqueeze(1), 1);
  }
  return {points, values};
}

Tensor SplineConv::forward(const FeaturePair& x, const EdgeIndex& edges,
                           const Tensor& edge_attr) const {
  const EdgeIndex graph = oriented(edges);
  require_pair(kSpline, x, graph, in_channels_, Receivers::Optional);
  const Tensor attr = require_edge_features(kSpline, edges, edge_attr, kernel_size_->numel());
  require(all((attr >= 0) & (attr <= 1)).item<bool>(), kSpline,
          "the edge features must lie in [0, 1]");
  const auto [points, values] = basis(upcast(attr));
  const int64_t count = weight.shape()[0], rows = graph.num_sources() * count;
  const Tensor mapped = linear(x.senders, flatten(weight.data().transpose(1, 2), 0, 1));
  const SparseMatrix mix = SparseMatrix::from_coo(
      repeat_interleave(arange(edges.num_edges(), edges.device()), points.size(1)),
      flatten(graph.source().unsqueeze(1) * count + points), flatten(values), edges.num_edges(),
      rows);
  const Tensor messages = matmul(mix, mapped.reshape({rows, weight.shape()[2]}));
  Tensor out = propagate(edges, [&](const Edges& e) { return e.edge(messages); });
  if (lin != nullptr && x.receivers.defined()) out += lin->forward(x.receivers);
  return plus_bias(std::move(out), bias);
}

}  // namespace gnn
