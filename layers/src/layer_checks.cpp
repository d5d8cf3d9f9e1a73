#include <gnn/layers/checks.h>

#include "gnn/internal/core/tensor_impl.h"

namespace gnn {
namespace {

using namespace detail;

std::string shape_text(const Features& x) { return x.defined() ? to_string(x.shape()) : "none"; }

std::string width_text(int64_t channels) {
  return channels == kAnyChannels ? "F" : std::to_string(channels);
}

bool has_channels(const Features& x, int64_t channels) {
  return x.defined() && x.shape().size() == 2 &&
         (channels == kAnyChannels || x.size(1) == channels);
}

}  // namespace

int64_t require_positive(std::string_view op, std::string_view name, int64_t value) {
  GNN_CHECK(value > 0, op, "{} must be at least 1, got {}", name, value);
  return value;
}

double require_fraction(std::string_view op, std::string_view name, double value) {
  GNN_CHECK(value >= 0 && value <= 1, op, "{} must lie in [0, 1], got {}", name, value);
  return value;
}

void require_channels(std::string_view op, const Features& x, int64_t channels) {
  GNN_CHECK(has_channels(x, channels), op, "needs features [N, {}], got {}", width_text(channels),
            shape_text(x));
  GNN_CHECK(is_floating(x.dtype()), op, "needs floating features, got {}", to_string(x.dtype()));
}

void require_rows(std::string_view op, const Features& x, int64_t rows, int64_t channels,
                  std::string_view noun) {
  GNN_CHECK(has_channels(x, channels) && x.size(0) == rows, op,
            "needs features [{}, {}], a row for each {}, got {}", rows, width_text(channels), noun,
            shape_text(x));
  require_channels(op, x, channels);
}

void require_pair(std::string_view op, const FeaturePair& x, const EdgeIndex& edges,
                  const ChannelPair& channels, Receivers receivers) {
  require_rows(op, x.senders, edges.num_sources(), channels.senders,
               x.is_one ? "node" : "node that sends");
  if (x.receivers.defined() || receivers == Receivers::Needed) {
    require_rows(op, x.receivers, edges.num_targets(), channels.receivers, "node that receives");
  }
}

Tensor require_edge_features(std::string_view op, const EdgeIndex& edges, const Tensor& edge_attr,
                             std::optional<int64_t> edge_dim) {
  if (!edge_dim) {
    GNN_CHECK(!edge_attr.defined(), op, "got edge features, {}, but was built with no edge_dim",
              describe(edge_attr));
    return {};
  }
  Tensor rows = edge_attr.defined() && edge_attr.dim() == 1 ? edge_attr.unsqueeze(1) : edge_attr;
  require_rows(op, rows, edges.num_edges(), *edge_dim, "edge");
  return rows;
}

void require_batch(std::string_view op, const Tensor& x, const Tensor& batch) {
  GNN_CHECK(x.defined() && x.dim() > 0, op, "needs a row for each node, got {}", describe(x));
  GNN_CHECK(!batch.defined() || (is_integer(batch.dtype()) && batch.shape() == Shape{x.size(0)} &&
                                 batch.device() == x.device()),
            op, "batch must hold an integer for each row of {}, got {}", describe(x),
            describe(batch));
}

}  // namespace gnn
