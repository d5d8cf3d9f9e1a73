#include <fmt/core.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/reduce.h>
#include <gnn/pipeline/feature_encoder.h>
#include <gnn/ranks/ranks.h>

#include <cmath>

#include "data/internal/fields.h"
#include "datasets/internal/names_in_file.h"
#include "pipeline/src/features/array_encoding.h"
#include "pipeline/src/features/part_encoding.h"
#include "pipeline/src/features/table_encoding.h"

namespace gnn {

using namespace detail;

namespace {

using Form = FeatureEncoding::Form;
using Origin = ColumnEncoding::Origin;

constexpr int64_t kEmbeddedDegrees = 64;

std::vector<int64_t> degrees_at(const Tensor& ends, int64_t nodes) {
  std::vector<int64_t> degrees(nodes);
  for (const int64_t node : ends.to_vector<int64_t>()) ++degrees[node];
  return degrees;
}

// Here and below, `part` is null for a whole graph. With one, the dataset is its local_dataset().

void add_degrees(TableInputs& inputs, const Data& data, const OwnRows* part) {
  const auto logarithms = [&](const std::vector<int64_t>& degrees) {
    std::vector<double> values;
    values.reserve(degrees.size());
    for (const int64_t degree : degrees) {
      values.push_back(std::log1p(static_cast<double>(degree)));
    }
    return values;
  };
  inputs.add(Origin::InDegree, "in-degree",
             logarithms(degrees_at(data.edge_index.target(), data.num_nodes())));
  inputs.add(Origin::OutDegree, "out-degree",
             logarithms(part != nullptr ? out_degrees_of(part->data_part())
                                        : degrees_at(data.edge_index.source(), data.num_nodes())));
}

void add_weights(TableInputs& inputs, const Data& data) {
  inputs.add(Origin::EdgeWeight, "weight",
             data.edge_weight.defined() ? data.edge_weight.to_vector<double>()
                                        : std::vector<double>(data.num_edges(), 1));
}

bool has_origin(const FeatureEncoding& encoding, Origin origin) {
  return std::ranges::count(encoding.columns, origin, &ColumnEncoding::origin) > 0;
}

bool holds_anywhere(const Tensor& flags, const OwnRows* part) {
  const Tensor here = any(flags).reshape({1});
  return any(part != nullptr ? all_gather(here) : here).item<bool>();
}

/// An edge counts if either of its ends does.
struct TrainingRows {
  TrainingRows(const GraphDataset& dataset, const OwnRows* own) : data(dataset.data), part(own) {
    const bool has_any = data.train_mask.defined() && holds_anywhere(data.train_mask, part);
    mask = !has_any                    ? ones({data.num_nodes()}, DType::Bool)
           : dataset.has_many_graphs() ? data.train_mask[data.batch]
                                       : data.train_mask;
  }

  std::vector<bool> nodes() const { return mask.to_vector<bool>(); }
  std::vector<bool> edges() const {
    const DataPart own = part != nullptr ? part->data_part() : DataPart();
    const Tensor at_sources =
        part != nullptr ? HaloPlaces(own).at_sources(own, mask) : mask[data.edge_index.source()];
    return (at_sources | mask[data.edge_index.target()]).to_vector<bool>();
  }

  ArrayOf array_of() const {
    if (part != nullptr) return ArrayOf::Part;
    return data.ptr.defined() ? ArrayOf::ManyGraphs : ArrayOf::OneGraph;
  }

  const Batch& data;
  const OwnRows* part;
  Tensor mask;
};

uint64_t hash_of_ids(const GraphDataset& dataset) {
  uint64_t hash = 0;
  for (int64_t node = 0; node < dataset.data.num_nodes(); ++node) {
    for (const uint8_t byte : dataset.id_of(node) + '\n') hash = hash * 1'000'003 + byte;
  }
  return hash;
}

/// Nodes that come with ids are found by them, and a last row serves all others.
FeatureEncoding embedding_of_nodes(const GraphDataset& dataset) {
  const int64_t nodes = dataset.data.num_nodes();
  if (dataset.node_ids.empty() && dataset.edge_columns.empty()) {
    return {.form = Form::NodeIds, .embedding_rows = {nodes}, .id_hash = hash_of_ids(dataset)};
  }
  FeatureEncoding encoding{.form = Form::NodeIds, .embedding_rows = {nodes + 1}};
  for (int64_t node = 0; node < nodes; ++node) encoding.names.push_back(dataset.id_of(node));
  return encoding;
}

Tensor embedded_nodes(const FeatureEncoder& encoder, const GraphDataset& dataset,
                      std::vector<std::string>& notes) {
  const std::vector<std::string>& names = encoder.nodes.names;
  const int64_t nodes = dataset.data.num_nodes();
  constexpr const char* kOtherNodes =
      "the model has an embedding for each node that it was trained on, and this graph's nodes are "
      "others";
  if (names.empty()) {
    if (hash_of_ids(dataset) == encoder.nodes.id_hash) return arange(nodes);
    throw Error(fmt::format("{}, or in another order", kOtherNodes));
  }
  NamesInFile known(/*are_ids=*/true);
  std::vector<int64_t> row_of_name, rows;
  for (int64_t row = 0; row < std::ssize(names); ++row) {
    if (known.number_of(names[row]) == std::ssize(row_of_name)) row_of_name.push_back(row);
  }
  for (int64_t node = 0; node < nodes; ++node) {
    const int64_t name = known.find(dataset.id_of(node));
    rows.push_back(name < 0 ? std::ssize(names) : row_of_name[name]);
  }
  const int64_t others = std::ranges::count(rows, std::ssize(names));
  if (2 * others > nodes && encoder.edges.form == Form::Absent) throw Error(kOtherNodes);
  if (others > 0) {
    notes.push_back(
        fmt::format("Nodes that training did not have, known by their edges alone: {}", others));
  }
  return tensor(rows);
}

/// With a loop at each edge's target, since its source may be another rank's.
GraphDataset local_dataset(const OwnRows& part) {
  GraphDataset local = part.dataset;
  const Tensor targets = part.targets - part.starts[rank()];
  local.data.edge_index =
      EdgeIndex(targets.unsqueeze(0).expand({2, part.num_edges()}), part.num_nodes());
  return local;
}

/// The whole graph's nodes with their ids, and nothing else.
GraphDataset all_nodes_of(const OwnRows& part) {
  GraphDataset nodes{.node_ids = gather_node_ids(part), .first_id = part.dataset.first_id};
  nodes.data.edge_index = EdgeIndex(empty({2, 0}, DType::Int64), part.starts.back());
  nodes.edge_columns.resize(part.dataset.edge_columns.size());
  return nodes;
}

/// For a model that was trained on a table, and data that has only `x`.
std::vector<Column> columns_of_array(const GraphDataset& dataset, const Schema& schema) {
  if (!dataset.data.x.defined())
    throw Error("the model was trained on a node table, and this data has none; add --nodes FILE");
  std::vector<Column> columns;
  columns.reserve(dataset.feature_names.size());
  for (const std::string& name : dataset.feature_names) columns.push_back({{name}});
  for (const ColumnType& column : schema.nodes) {
    if (dataset.feature_names.empty() && column.role == ColumnRole::Feature)
      columns.push_back({{column.name}});
  }
  const int64_t width = dataset.data.num_features();
  if (width != std::ssize(columns)) refuse_feature_count(std::ssize(columns), width, "node");
  const std::vector<double> x = dataset.data.x.to_dense().to_vector<double>();
  for (size_t i = 0; i < x.size(); ++i) columns[i % width].numbers.push_back(x[i]);
  return columns;
}

FeatureEncoding fit_nodes(const GraphDataset& dataset, const TrainingRows& training,
                          const FeatureEncoderOptions& options) {
  const Batch& data = dataset.data;
  const OwnRows* part = training.part;
  FeatureEncoding encoding;
  if (options.is_bag_of_words) return {Form::Words, data.num_features(), /*is_sparse=*/true};
  if (!dataset.node_columns.empty() && !dataset.has_many_graphs()) {
    TableInputs inputs(dataset.node_columns, data.num_nodes(), "node");
    if (options.adds_degrees) add_degrees(inputs, data, part);
    encoding = inputs.fit(training.nodes(), part != nullptr);
  } else if (dataset.own_features.defined()) {
    const RowRange own = own_rows(data.num_nodes());
    const Tensor is_training = training.mask.slice(0, own.first, own.first + own.count);
    encoding = fit_array(dataset.own_features, is_training.to_vector<bool>(), ArrayOf::Shard);
    encoding.names = dataset.feature_names;
  } else {
    encoding = fit_array(data.x, training.nodes(), training.array_of());
    encoding.names = dataset.feature_names;
  }
  if (encoding.form != Form::Absent) return encoding;
  if (part != nullptr) return embedding_of_nodes(all_nodes_of(*part));
  if (!dataset.has_many_graphs()) return embedding_of_nodes(dataset);
  return {.form = Form::Degrees, .embedding_rows = {kEmbeddedDegrees}};
}

FeatureEncoding fit_edges(const GraphDataset& dataset, const TrainingRows& training) {
  const Batch& data = dataset.data;
  if (data.edge_attr.defined() || dataset.has_many_graphs()) {
    return fit_array(data.edge_attr, training.edges(), training.array_of());
  }
  if (!data.edge_weight.defined() && std::ranges::none_of(dataset.edge_columns, &Column::has_cells))
    return {};
  TableInputs inputs(dataset.edge_columns, data.num_edges(), "edge");
  if (data.edge_weight.defined()) add_weights(inputs, data);
  return inputs.fit(training.edges(), training.part != nullptr);
}

Features encode_nodes(const FeatureEncoder& encoder, const GraphDataset& dataset,
                      const OwnRows* part, DType dtype, std::vector<std::string>& notes) {
  const Batch& data = dataset.data;
  const FeatureEncoding& encoding = encoder.nodes;
  if (encoding.form == Form::NodeIds && part != nullptr)
    return embedded_nodes(encoder, all_nodes_of(*part), notes)[part->n_id].unsqueeze(1);
  if (encoding.form == Form::NodeIds) return embedded_nodes(encoder, dataset, notes).unsqueeze(1);
  if (encoding.form == Form::Degrees) {
    const Tensor degrees = tensor(degrees_at(data.edge_index.target(), data.num_nodes()));
    return minimum(degrees, encoding.embedding_rows.at(0) - 1).unsqueeze(1);
  }
  if (encoding.form != Form::Table)
    return encode_array(encoding, data.x, dataset.feature_names, "node", dtype, notes);
  const bool has_table = !dataset.node_columns.empty();
  const std::vector<Column> of_array =
      has_table ? std::vector<Column>() : columns_of_array(dataset, encoder.schema);
  TableInputs inputs(has_table ? dataset.node_columns : of_array, data.num_nodes(), "node");
  if (has_origin(encoding, Origin::InDegree) || has_origin(encoding, Origin::OutDegree))
    add_degrees(inputs, data, part);
  return inputs.encode(encoding, dtype, notes);
}

Features encode_edges(const FeatureEncoding& encoding, const GraphDataset& dataset, DType dtype,
                      std::vector<std::string>& notes) {
  const Batch& data = dataset.data;
  if (encoding.form == Form::Absent) return {};
  if (encoding.form != Form::Table) {
    const Tensor values =
        data.num_edges() == 0 ? zeros({0, encoding.width}, DType::Int64) : data.edge_attr;
    return encode_array(encoding, values, {}, "edge", dtype, notes);
  }
  TableInputs inputs(dataset.edge_columns, data.num_edges(), "edge");
  if (has_origin(encoding, Origin::EdgeWeight)) add_weights(inputs, data);
  return inputs.encode(encoding, dtype, notes);
}

FeatureEncoder fit_encoder(const GraphDataset& dataset, const OwnRows* part,
                           const FeatureEncoderOptions& options) {
  const Batch& data = dataset.data;
  const TrainingRows training(dataset, part);
  FeatureEncoder encoder{.schema = {{dataset.node_columns.begin(), dataset.node_columns.end()},
                                    {dataset.edge_columns.begin(), dataset.edge_columns.end()},
                                    dataset.class_names},
                         .nodes = fit_nodes(dataset, training, options),
                         .has_many_graphs = dataset.has_many_graphs(),
                         .keeps_edge_weights = data.edge_weight.defined() &&
                                               !holds_anywhere(data.edge_weight < 0, part)};
  if (options.encodes_edges || dataset.has_many_graphs())
    encoder.edges = fit_edges(dataset, training);
  return encoder;
}

EncodedGraph encode_graph(const FeatureEncoder& encoder, const GraphDataset& dataset,
                          const OwnRows* part, DType dtype) {
  const auto& [schema, nodes, edges, has_many_graphs, keeps_edge_weights] = encoder;
  EncodedGraph encoded{dataset.data};
  Batch& data = encoded.data;
  if (has_many_graphs && !dataset.has_many_graphs()) {
    drop_labels(data);
    data = Batch::from_data_list({data});
  } else if (!has_many_graphs && dataset.has_many_graphs()) {
    throw Error("the model was trained on the nodes of one graph, and this data has many graphs");
  }
  if (dataset.own_features.defined()) {
    if (nodes.form == Form::Table)
      throw Error("the model was trained on a table's columns, which are not read in shards");
    encoded.own_features = encode_array(nodes, dataset.own_features, dataset.feature_names, "node",
                                        dtype, encoded.notes)
                               .to_dense();
    data.x = arange(data.num_nodes()).unsqueeze(1);
  } else {
    data.x = encode_nodes(encoder, dataset, part, dtype, encoded.notes);
  }
  const Features edge_features = encode_edges(edges, dataset, dtype, encoded.notes);
  data.edge_attr = edge_features.is_sparse() ? Tensor() : edge_features.to_dense();
  if (edge_features.is_sparse()) encoded.sparse_edge_attr = edge_features.sparse();
  if (!keeps_edge_weights) data.edge_weight = {};
  return encoded;
}

}  // namespace

FeatureEncoder FeatureEncoder::fit(const GraphDataset& dataset,
                                   const FeatureEncoderOptions& options) {
  return fit_encoder(dataset, nullptr, options);
}

EncodedGraph FeatureEncoder::encode(const GraphDataset& dataset, DType dtype) const {
  return encode_graph(*this, dataset, nullptr, dtype);
}

FeatureEncoder detail::fit_on_parts(const OwnRows& part, const FeatureEncoderOptions& options) {
  return fit_encoder(local_dataset(part), &part, options);
}

EncodedGraph detail::encode_part(const FeatureEncoder& encoder, const OwnRows& part, DType dtype) {
  EncodedGraph encoded = encode_graph(encoder, local_dataset(part), &part, dtype);
  encoded.data.edge_index = {};
  return encoded;
}

}  // namespace gnn
