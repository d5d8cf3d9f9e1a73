#include <gnn/datasets/summary.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/undirected.h>

#include "datasets/internal/labels.h"
#include "sparse/internal/pattern.h"

namespace gnn {

using namespace detail;

namespace {

int64_t count(const Tensor& mask) { return mask.defined() ? sum(mask).item<int64_t>() : 0; }

DegreeSummary degrees_of(const Groups& edges) {
  if (edges.size() == 0) return {};
  std::vector<int32_t> degrees = edges.lengths().to_vector<int32_t>();
  const auto [min, max] = std::ranges::minmax(degrees);
  const auto middle = degrees.begin() + (degrees.size() - 1) / 2;
  std::ranges::nth_element(degrees, middle);
  return {min, *middle, max,
          static_cast<double>(edges.count()) / static_cast<double>(edges.size())};
}

/// Walks the sorted rows in place, since coalescing would copy the edges several times.
void count_edges(const EdgeIndex& edges, GraphSummary& summary) {
  const CsrView incoming = csr_of(edges.adjacency());
  const CsrView outgoing = csr_of(edges.adjacency().t());
  std::vector<int32_t> seen_from(incoming.rows, -1), balance(incoming.rows);
  for (int32_t node = 0; node < incoming.rows; ++node) {
    const auto neighbours = [&](const CsrView& side) {
      return std::span(side.columns + side.offsets[node], side.length(node));
    };
    int64_t loops = 0;
    for (const int32_t source : neighbours(incoming)) {
      loops += source == node ? 1 : 0;
      summary.duplicate_edges += std::exchange(seen_from[source], node) == node ? 1 : 0;
      ++balance[source];
    }
    for (const int32_t target : neighbours(outgoing))
      summary.is_undirected &= balance[target]-- > 0;
    summary.self_loops += loops;
    summary.isolated_nodes += incoming.length(node) == loops && outgoing.length(node) == loops;
    // While every node has balanced, the counts are all back at zero.
    summary.is_undirected &= incoming.length(node) == outgoing.length(node);
  }
}

}  // namespace

GraphSummary summarize(const GraphDataset& dataset) {
  const Batch& data = dataset.data;
  const EdgeIndex edges = data.edge_index.to(Device::cpu());
  GraphSummary summary{degrees_of(*row_groups(edges.adjacency())),
                       degrees_of(*col_groups(edges.adjacency()))};
  count_edges(edges, summary);
  summary.unlabelled_count =
      data.y.defined() ? count(~labelled_rows(data.y)) : count_label_rows(dataset);
  summary.train_count = count(data.train_mask);
  summary.val_count = count(data.val_mask);
  summary.test_count = count(data.test_mask);
  if (data.y.defined() && !data.y.is_floating()) {
    summary.class_counts.resize(std::max(data.num_classes(), std::ssize(dataset.class_names)));
    for (const int64_t label : data.y.to_vector<int64_t>()) {
      if (label >= 0) ++summary.class_counts[label];
    }
  }
  return summary;
}

}  // namespace gnn
