#include "cli/data_shape.h"

#include <gnn/ops/arithmetic.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>
#include <gnn/ranks/ranks.h>

namespace gnn::cli {

namespace {

constexpr int64_t kMostCategories = 1024;
constexpr int64_t kDegrees = 64;

/// Turns a sum over the rows at hand into that over all: all_reduce for a shard.
using Total = Tensor (*)(const Tensor&);
Tensor as_it_is(const Tensor& sum) { return sum; }

/// NaN stands for a missing value.
Scaling scaling_of(const Tensor& values, bool spares_flags, Total total = as_it_is) {
  const Tensor known = ~isnan(values);
  const Tensor count = maximum(total(sum(known, 0)), 1).to(DType::Float32);
  const Tensor mean = total(sum(where(known, values, 0), 0)) / count;
  const Tensor deviation = sqrt(total(sum(square(where(known, values - mean, 0)), 0)) / count);
  // A constant column's deviation is rounding alone.
  const Tensor scale = where(deviation > 1e-6 * abs(mean), deviation, maximum(abs(mean), 1));
  if (!spares_flags) return {mean, scale};
  const Tensor is_flag = total(sum((values != 0) & (values != 1), 0)) == 0;
  return {where(is_flag, 0, mean), where(is_flag, 1, scale)};
}

bool looks_like_words(const Features& x, int64_t rows, Total total = as_it_is) {
  constexpr int64_t kFewestWords = 100;
  constexpr double kDensest = 0.15;
  const Tensor values = x.is_sparse() ? x.sparse().values() : Tensor(x);
  return x.size(1) >= kFewestWords && total(sum(values < 0)).item() == 0 &&
         total(sum(values != 0)).item() <= kDensest * static_cast<double>(rows * x.size(1));
}

Columns columns_of_shard(const Tensor& own, int64_t rows) {
  if (looks_like_words(own, rows, all_reduce)) return {Columns::Words, own.size(1)};
  return {Columns::Scaled, own.size(1), {}, scaling_of(own, true, all_reduce)};
}

Columns columns_of(const Features& x, bool has_many_graphs) {
  if (!x.defined() || x.size(0) == 0) return {};
  if (!has_many_graphs && looks_like_words(x, x.size(0))) return {Columns::Words, x.size(1)};
  if (!has_many_graphs && x.is_sparse()) return {Columns::Sparse, x.size(1)};
  const Tensor values = x.to_dense();
  if (has_many_graphs && !values.is_floating() && x.size(1) <= kMostCategories &&
      all((values >= 0) & (values < kMostCategories)).item<bool>()) {
    return {Columns::Categories, x.size(1), (amax(values, 0) + 1).to_vector<int64_t>()};
  }
  return {Columns::Scaled, x.size(1), {}, scaling_of(values.to(DType::Float32), true)};
}

}  // namespace

uint64_t DataShape::hash_of_ids(const GraphDataset& dataset) {
  uint64_t hash = 0;
  for (int64_t node = 0; node < dataset.data.num_nodes(); ++node) {
    for (const uint8_t byte : dataset.id_of(node) + '\n') hash = hash * 1'000'003 + byte;
  }
  return hash;
}

DataShape DataShape::of(const GraphDataset& dataset, bool is_citation_graph) {
  const Batch& data = dataset.data;
  DataShape shape{.has_many_graphs = dataset.has_many_graphs(),
                  .task = dataset.task,
                  .class_names = dataset.class_names,
                  .feature_names = dataset.feature_names};
  shape.nodes = is_citation_graph ? Columns{Columns::Words, data.num_features()}
                                  : columns_of(data.x, shape.has_many_graphs);
  if (dataset.own_features.defined()) {
    shape.nodes = columns_of_shard(dataset.own_features, data.num_nodes());
  } else if (shape.nodes.kind == Columns::Absent && shape.has_many_graphs) {
    shape.nodes = {Columns::Degrees, 0, {kDegrees}};
  } else if (shape.nodes.kind == Columns::Absent) {
    shape.nodes = {Columns::NodeIds, 0, {data.num_nodes()}};
    shape.id_hash = hash_of_ids(dataset);
  }
  if (shape.has_many_graphs) shape.edges = columns_of(data.edge_attr, true);
  shape.has_edge_weights = data.edge_weight.defined() && !any(data.edge_weight < 0).item<bool>();
  shape.outputs = data.y.is_floating()
                      ? data.y.size(1)
                      : std::max(data.num_classes(), std::ssize(dataset.class_names));
  if (shape.task == Task::Regression) shape.scaling = scaling_of(data.y[data.train_mask], false);
  return shape;
}

}  // namespace gnn::cli
