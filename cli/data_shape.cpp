#include "cli/data_shape.h"

#include <fmt/core.h>
#include <gnn/data/transforms.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/scatter.h>

#include "cli/notice.h"

namespace gnn::cli {

NLOHMANN_JSON_SERIALIZE_ENUM(Columns::Kind, {{Columns::Absent, "absent"},
                                             {Columns::Words, "words"},
                                             {Columns::Sparse, "sparse"},
                                             {Columns::Scaled, "scaled"},
                                             {Columns::Categories, "categories"},
                                             {Columns::NodeIds, "node ids"},
                                             {Columns::Degrees, "degrees"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Columns, kind, count, categories)

namespace {

constexpr int64_t kMostCategories = 1024;
constexpr int64_t kDegrees = 64;

uint64_t hash_of_ids(const GraphDataset& dataset) {
  uint64_t hash = 0;
  for (int64_t node = 0; node < dataset.data.num_nodes(); ++node) {
    for (const uint8_t byte : dataset.id_of(node) + '\n') hash = hash * 1'000'003 + byte;
  }
  return hash;
}

/// NaN stands for a missing value.
Scaling scaling_of(const Tensor& values, bool spares_flags) {
  const Tensor known = ~isnan(values);
  const Tensor count = maximum(sum(known, 0), 1).to(DType::Float32);
  const Tensor mean = sum(where(known, values, 0), 0) / count;
  const Tensor deviation = sqrt(sum(square(where(known, values - mean, 0)), 0) / count);
  // A constant column's deviation is rounding alone.
  const Tensor scale = where(deviation > 1e-6 * abs(mean), deviation, maximum(abs(mean), 1));
  if (!spares_flags) return {mean, scale};
  const Tensor is_flag = all((values == 0) | (values == 1), 0);
  return {where(is_flag, 0, mean), where(is_flag, 1, scale)};
}

bool looks_like_words(const Features& x) {
  constexpr int64_t kFewestWords = 100;
  constexpr double kDensest = 0.15;
  const Tensor values = x.is_sparse() ? x.sparse().values() : Tensor(x);
  return x.size(1) >= kFewestWords && !any(values < 0).item<bool>() &&
         sum(values != 0).item() <= kDensest * static_cast<double>(x.size(0) * x.size(1));
}

Columns columns_of(const Features& x, bool has_many_graphs) {
  if (!x.defined() || x.size(0) == 0) return {};
  if (!has_many_graphs && looks_like_words(x)) return {Columns::Words, x.size(1)};
  if (!has_many_graphs && x.is_sparse()) return {Columns::Sparse, x.size(1)};
  const Tensor values = x.to_dense();
  if (has_many_graphs && !values.is_floating() && x.size(1) <= kMostCategories &&
      all((values >= 0) & (values < kMostCategories)).item<bool>()) {
    return {Columns::Categories, x.size(1), (amax(values, 0) + 1).to_vector<int64_t>()};
  }
  return {Columns::Scaled, x.size(1), {}, scaling_of(values.to(DType::Float32), true)};
}

/// Positions in one table for all columns, whose last row stands for values that are new.
Tensor table_rows(const Tensor& values, const std::vector<int64_t>& categories) {
  if (values.is_floating()) throw Error("the model was trained on integer features, not fractions");
  std::vector<int64_t> starts;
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

Scaling no_scaling(int64_t columns) { return {zeros({columns}), ones({columns})}; }

}  // namespace

DataShape DataShape::of(const GraphDataset& dataset, bool is_citation_graph) {
  const Batch& data = dataset.data;
  DataShape shape{.has_many_graphs = dataset.has_many_graphs(),
                  .task = dataset.task,
                  .class_names = dataset.class_names,
                  .feature_names = dataset.feature_names};
  shape.nodes = is_citation_graph ? Columns{Columns::Words, data.num_features()}
                                  : columns_of(data.x, shape.has_many_graphs);
  if (shape.nodes.kind == Columns::Absent && shape.has_many_graphs) {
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

nlohmann::json DataShape::to_json() const {
  const auto if_short = [](const std::vector<std::string>& names) {
    constexpr size_t kMostBytes = 20'000;
    const nlohmann::json list = names;
    const bool is_short =
        list.dump(2, ' ', false, nlohmann::json::error_handler_t::replace).size() +
            4 * names.size() <=
        kMostBytes;
    return is_short ? list : nlohmann::json::array();
  };
  return {{"many_graphs", has_many_graphs},
          {"nodes", nodes},
          {"edges", edges},
          {"edge_weights", has_edge_weights},
          {"task", to_string(task)},
          {"outputs", outputs},
          {"class_names", if_short(class_names)},
          {"feature_names", if_short(feature_names)},
          {"id_hash", id_hash}};
}

DataShape DataShape::from_json(const nlohmann::json& saved, const std::string& origin) try {
  DataShape shape{.has_many_graphs = saved.at("many_graphs"),
                  .nodes = saved.at("nodes"),
                  .edges = saved.at("edges"),
                  .has_edge_weights = saved.at("edge_weights"),
                  .task = parse_task(saved.at("task").get<std::string>()),
                  .outputs = saved.at("outputs"),
                  .class_names = saved.at("class_names"),
                  .feature_names = saved.at("feature_names"),
                  .id_hash = saved.at("id_hash")};
  for (Columns* columns : {&shape.nodes, &shape.edges}) {
    if (columns->kind == Columns::Scaled) columns->scaling = no_scaling(columns->count);
  }
  if (shape.task == Task::Regression) shape.scaling = no_scaling(shape.outputs);
  return shape;
} catch (const nlohmann::json::exception& error) {
  throw Error(fmt::format("{}: its data_shape is damaged: {}", origin, error.what()));
}

Batch DataShape::prepare(const GraphDataset& dataset) const {
  Batch data = dataset.data;
  if (has_many_graphs && !dataset.has_many_graphs()) {
    data = Batch::from_data_list({{data.x, data.edge_index, data.edge_weight, data.edge_attr}});
  } else if (!has_many_graphs && dataset.has_many_graphs()) {
    throw Error("the model was trained on the nodes of one graph, and this data has many graphs");
  }
  if (nodes.kind == Columns::NodeIds) {
    if (hash_of_ids(dataset) != id_hash) {
      throw Error(
          "the model has an embedding for each node that it was trained on, and this "
          "graph's nodes are others, or in another order");
    }
    data.x = arange(data.num_nodes()).unsqueeze(1);
  } else if (nodes.kind == Columns::Degrees) {
    const Tensor degrees = scatter(ones({data.num_edges()}, DType::Int64), data.edge_index.target(),
                                   {.dim_size = data.num_nodes()});
    data.x = minimum(degrees, kDegrees - 1).unsqueeze(1);
  } else {
    data.x = prepared(data.x, nodes, "node");
  }
  if (data.num_edges() == 0) data.edge_attr = zeros({0, edges.count}, DType::Int64);
  data.edge_attr =
      edges.kind == Columns::Absent ? Tensor() : Tensor(prepared(data.edge_attr, edges, "edge"));
  if (!has_edge_weights) data.edge_weight = {};
  return data;
}

}  // namespace gnn::cli
