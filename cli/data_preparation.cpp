// Data as a model of some DataShape takes it.

#include <fmt/core.h>
#include <gnn/data/transforms.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/gather.h>
#include <gnn/sparse/scatter.h>

#include "cli/data_shape.h"
#include "cli/json_text.h"
#include "cli/notice.h"
#include "gnn/src/base/text.h"

namespace gnn::cli {
namespace {

Features in_trained_order(const Features& x, const std::vector<std::string>& given,
                          const std::vector<std::string>& trained) {
  if (given.empty() || trained.empty() || given == trained) return x;
  const auto key = [](const std::string& name) { return json_text(detail::lower_case(name)); };
  std::multimap<std::string, int64_t> places;
  for (int64_t c = 0; c < std::ssize(given); ++c) places.emplace(key(given[c]), c);
  std::vector<int64_t> columns;
  for (const std::string& name : trained) {
    const auto [first, end] = places.equal_range(key(name));
    if (first == end) {
      throw Error(fmt::format("the model was trained on the feature {}, which this data lacks",
                              json_text(name)));
    }
    columns.push_back(places.extract(first).mapped());
  }
  return index_select(x.to_dense(), 1, tensor(columns));
}

/// Positions in one table for all columns, whose last row stands for values that are new.
Tensor table_rows(const Tensor& values, const std::vector<int64_t>& categories) {
  if (values.is_floating()) throw Error("the model was trained on integer features, not fractions");
  std::vector<int64_t> starts;
  starts.reserve(categories.size());
  int64_t rows = 0;
  for (const int64_t count : categories) starts.push_back(std::exchange(rows, rows + count));
  const Tensor is_known = (values >= 0) & (values < tensor(categories));
  if (const auto unknown = sum(~is_known).item<int64_t>(); unknown > 0) {
    notice(fmt::format("Feature values that training did not have, taken as none: {}\n", unknown));
  }
  return where(is_known, values + tensor(starts), rows);
}

Features prepared(const Features& x, const Columns& columns, std::string_view noun) {
  if (const int64_t count = x.defined() ? x.size(1) : 0; count != columns.count) {
    throw Error(fmt::format("the model was trained on {} {} features, and this data has {}",
                            columns.count, noun, count));
  }
  if (columns.kind == Columns::Categories) return table_rows(x.to_dense(), columns.categories);
  const Data values{x.to(DType::Float32)};
  if (columns.kind == Columns::Words) return to_sparse_features(normalize_features(values)).x;
  if (columns.kind == Columns::Sparse) return to_sparse_features(values).x;
  return (values.x.to_dense() - columns.scaling.mean) / columns.scaling.scale;
}

}  // namespace

Tensor DataShape::prepare_own_features(const GraphDataset& dataset) const {
  return prepared(dataset.own_features, nodes, "node").to_dense();
}

Batch DataShape::prepare(const GraphDataset& dataset) const {
  Batch data = dataset.data;
  if (has_many_graphs && !dataset.has_many_graphs()) {
    data = Batch::from_data_list({{data.x, data.edge_index, data.edge_weight, data.edge_attr}});
  } else if (!has_many_graphs && dataset.has_many_graphs()) {
    throw Error("the model was trained on the nodes of one graph, and this data has many graphs");
  }
  if (dataset.own_features.defined()) {
    data.x = arange(data.num_nodes()).unsqueeze(1);
  } else if (nodes.kind == Columns::NodeIds) {
    if (hash_of_ids(dataset) != id_hash) {
      throw Error(
          "the model has an embedding for each node that it was trained on, and this "
          "graph's nodes are others, or in another order");
    }
    data.x = arange(data.num_nodes()).unsqueeze(1);
  } else if (nodes.kind == Columns::Degrees) {
    const Tensor degrees = scatter(ones({data.num_edges()}, DType::Int64), data.edge_index.target(),
                                   {.dim_size = data.num_nodes()});
    data.x = minimum(degrees, nodes.categories.at(0) - 1).unsqueeze(1);
  } else {
    data.x =
        prepared(in_trained_order(data.x, dataset.feature_names, feature_names), nodes, "node");
  }
  if (data.num_edges() == 0) data.edge_attr = zeros({0, edges.count}, DType::Int64);
  data.edge_attr =
      edges.kind == Columns::Absent ? Tensor() : Tensor(prepared(data.edge_attr, edges, "edge"));
  if (!has_edge_weights) data.edge_weight = {};
  return data;
}

}  // namespace gnn::cli
