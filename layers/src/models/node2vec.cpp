#include <gnn/indexing/sampling.h>
#include <gnn/indexing/sort.h>
#include <gnn/layers/checks.h>
#include <gnn/models/link_decoder.h>
#include <gnn/models/node2vec.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/rearrange.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/random_walk.h>

#include <cmath>

#include "layers/src/models/tables.h"

namespace gnn {
namespace {

template <class Options>
Options checked_walks(std::string_view op, const Options& options, int64_t nodes_of_walk) {
  require_positive(op, "walks_per_node", options.walks_per_node);
  require_positive(op, "num_negative_samples", options.num_negative_samples);
  require(options.context_size >= 2 && options.context_size <= nodes_of_walk, op,
          "context_size must lie between 2 and the {} nodes of a walk, got {}", nodes_of_walk,
          options.context_size);
  return options;
}

/// `nodes` as int64 on `device`, checked.
Tensor node_ids(std::string_view op, const Tensor& nodes, int64_t count, Device device) {
  require(nodes.defined() && is_integer(nodes.dtype()) && nodes.dim() == 1, op,
          "needs an integer vector of nodes, got {}", nodes);
  require(all((nodes >= 0) & (nodes < count)).item<bool>(), op, "the nodes must lie in [0, {})",
          count);
  return nodes.to(DType::Int64).to(device);
}

Tensor repeated(const Tensor& nodes, int64_t times) {
  return flatten(nodes.unsqueeze(0).expand({times, nodes.numel()}));
}

Tensor windows_of(const Tensor& walks, int64_t size) {
  std::vector<Tensor> windows;
  for (int64_t first = 0; first + size <= walks.size(1); ++first)
    windows.push_back(walks.slice(1, first, first + size));
  return cat(windows);
}

// Each node's row is read once, however many windows it stands in, and none is stored for a pair.
Tensor skip_gram_loss(std::string_view op, const Embedding& table, const Tensor& pos_rw,
                      const Tensor& neg_rw) {
  for (const Tensor& windows : {pos_rw, neg_rw}) {
    require(windows.defined() && is_integer(windows.dtype()) && windows.dim() == 2 &&
                windows.size(1) >= 2,
            op, "needs integer windows [W, context_size], got {}", windows);
  }
  const Unique nodes = unique(cat({flatten(pos_rw), flatten(neg_rw)}));
  const Tensor rows = table(nodes.values);
  const std::vector<Tensor> places =
      split(nodes.inverse.to(rows.device()), {pos_rw.numel(), neg_rw.numel()});
  const auto logits = [&](const Tensor& windows) {
    const Tensor others = windows.slice(1, 1, windows.size(1));
    const Tensor firsts = windows.slice(1, 0, 1).expand(others.shape());
    return pair_dot(rows, rows, stack({flatten(firsts), flatten(others)}));
  };
  return link_loss(logits(places[0].reshape(pos_rw.shape())),
                   logits(places[1].reshape(neg_rw.shape())));
}

}  // namespace

Node2Vec::Node2Vec(const EdgeIndex& edges, int64_t embedding_dim, const Options& options)
    : embedding(add<Embedding>("embedding", edges.num_nodes(), embedding_dim,
                               detail::table_options(options.sparse))),
      edges_(edges),
      options_(checked_walks("Node2Vec", options, options.walk_length)) {
  require(options.p > 0 && options.q > 0 && std::isfinite(options.p + options.q), "Node2Vec",
          "p and q must be positive and finite, got {} and {}", options.p, options.q);
}

Tensor Node2Vec::forward(const Tensor& batch) const { return detail::table_rows(embedding, batch); }

WalkSample Node2Vec::sample(const Tensor& batch) const {
  const Device device = edges_.device();
  const int64_t nodes = edges_.num_nodes(), steps = options_.walk_length - 1;
  const Tensor starts =
      repeated(node_ids("Node2Vec", batch, nodes, device), options_.walks_per_node);
  const Tensor walks = random_walk(edges_, starts, steps, {.p = options_.p, .q = options_.q});
  const Tensor anchors = repeated(starts, options_.num_negative_samples).unsqueeze(1);
  const Tensor noise = cat({anchors, randint(nodes, {anchors.size(0), steps}, device)}, 1);
  return {windows_of(walks, options_.context_size), windows_of(noise, options_.context_size)};
}

Tensor Node2Vec::loss(const Tensor& pos_rw, const Tensor& neg_rw) const {
  return skip_gram_loss("Node2Vec", embedding, pos_rw, neg_rw);
}

std::map<std::string, MetaPath2Vec::Rows> MetaPath2Vec::rows_of_types(
    const EdgeIndexDict& edges, const std::vector<EdgeType>& metapath) {
  constexpr std::string_view kOp = "MetaPath2Vec";
  require(!metapath.empty(), kOp, "the metapath is empty");
  std::map<std::string, Rows> rows;
  const auto note = [&](const std::string& type, int64_t count) {
    require(count > 0, kOp, "'{}' has no node", type);
    const int64_t known = rows.try_emplace(type, Rows{0, count}).first->second.count;
    require(known == count, kOp, "'{}' has {} nodes in one relation and {} in another", type, known,
            count);
  };
  for (size_t i = 0; i < metapath.size(); ++i) {
    const EdgeType& step = metapath[i];
    require(edges.contains(step), kOp, "there are no edges for {}", step);
    if (i > 0) {
      require(metapath[i - 1].target == step.source, kOp, "{} does not start where {} ends", step,
              metapath[i - 1]);
    }
    note(step.source, edges.at(step).num_sources());
    note(step.target, edges.at(step).num_targets());
  }
  int64_t total = 0;
  for (auto& [type, range] : rows) range.first = std::exchange(total, total + range.count);
  return rows;
}

int64_t MetaPath2Vec::dead_end() const {
  const Rows& last = rows_.rbegin()->second;
  return last.first + last.count;
}

MetaPath2Vec::MetaPath2Vec(const EdgeIndexDict& edges, int64_t embedding_dim,
                           const std::vector<EdgeType>& metapath, const Options& options)
    : metapath_(metapath),
      rows_(rows_of_types(edges, metapath)),
      options_(checked_walks("MetaPath2Vec", options, options.walk_length + 1)),
      embedding(add<Embedding>("embedding", dead_end() + 1, embedding_dim,
                               detail::table_options(options.sparse))) {
  require(options.walk_length <= std::ssize(metapath) ||
              metapath.front().source == metapath.back().target,
          "MetaPath2Vec", "walks of {} steps need a metapath that ends where it starts, at '{}'",
          options.walk_length, metapath.front().source);
  for (const EdgeType& step : metapath) steps_.push_back(edges.at(step));
}

Tensor MetaPath2Vec::forward(const std::string& node_type, const Tensor& batch) const {
  require(rows_.contains(node_type), "MetaPath2Vec", "'{}' is not on the metapath", node_type);
  const auto [first, count] = rows_.at(node_type);
  if (!batch.defined()) return embedding.weight.data().slice(0, first, first + count);
  return embedding(node_ids("MetaPath2Vec", batch, count, batch.device()) + first);
}

WalkSample MetaPath2Vec::sample(const Tensor& batch) const {
  const Device device = steps_.front().device();
  const Rows& start = rows_.at(metapath_.front().source);
  Tensor nodes =
      repeated(node_ids("MetaPath2Vec", batch, start.count, device), options_.walks_per_node);
  std::vector<Tensor> walks = {nodes + start.first};
  std::vector<Tensor> noise = {repeated(walks.front(), options_.num_negative_samples)};
  for (int64_t i = 0; i < options_.walk_length; ++i) {
    const size_t step = i % metapath_.size();
    const auto [first, count] = rows_.at(metapath_[step].target);
    nodes = random_step(steps_[step], nodes);
    walks.push_back(where(nodes < 0, dead_end(), nodes + first));
    noise.push_back(randint(first, first + count, noise.front().shape(), device));
  }
  return {windows_of(stack(walks, 1), options_.context_size),
          windows_of(stack(noise, 1), options_.context_size)};
}

Tensor MetaPath2Vec::loss(const Tensor& pos_rw, const Tensor& neg_rw) const {
  return skip_gram_loss("MetaPath2Vec", embedding, pos_rw, neg_rw);
}

}  // namespace gnn
