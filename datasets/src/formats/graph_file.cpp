// Our HDF5 graph file: the plain layout of named_arrays.h, with the names of nodes and classes.

#include "datasets/src/formats/graph_file.h"

#include <set>

#include "data/internal/fields.h"
#include "datasets/internal/consistency.h"
#include "datasets/internal/labels.h"
#include "datasets/src/formats/formats.h"
#include "datasets/src/formats/named_arrays.h"
#include "datasets/src/formats/stored_columns.h"
#include "gnn/internal/indexing/gather.h"
#include "io/internal/file.h"
#include "io/internal/hdf5/file.h"
#include "io/internal/stored_numbers.h"
#include "sparse/internal/pattern.h"

namespace gnn {
namespace detail {
namespace {

constexpr const char *kNodeColumns = "node_columns", *kEdgeColumns = "edge_columns";
constexpr Named<Texts GraphDataset::*> kTextFields[] = {
    {"node_ids", &GraphDataset::node_ids},
    {"class_names", &GraphDataset::class_names},
    {"feature_names", &GraphDataset::feature_names}};

Tensor numbers_of(const std::string& where, const Dataset& dataset, std::optional<DType> dtype) {
  const auto* stored = std::get_if<Tensor>(&dataset);
  GNN_CHECK(stored != nullptr, where, "holds text where numbers are due");
  if (!dtype || !stored->is_floating() || is_floating(*dtype))
    return stored->to(dtype.value_or(stored->dtype()));
  Tensor values = empty(stored->shape(), *dtype);
  decode_numbers(where, address<char>(*stored), NumberType::of(stored->dtype()), values.numel(),
                 address(values), *dtype);
  return values;
}

void drop_node_columns(const std::string& file, GraphDataset& dataset) {
  const std::set<std::string> in_x(dataset.feature_names.begin(), dataset.feature_names.end());
  for (const Column& column : std::exchange(dataset.node_columns, {})) {
    GNN_CHECK(!column.has_cells() || in_x.contains(column.name) || column.kind == ColumnKind::List,
              file,
              "only plain numbers are read in shards, and the column {} holds others; convert the "
              "tables again with --ignore",
              excerpt(column.name));
  }
}

}  // namespace

void require_graph_file(const std::filesystem::path& path) {
  const std::string file = path.string();
  const std::optional<int64_t> version = read_hdf5_attribute(path, kGraphVersionAttribute);
  GNN_CHECK(version, file, "is an HDF5 file, but no graph file: it lacks the attribute {}",
            kGraphVersionAttribute);
  GNN_CHECK(*version >= 1 && *version <= kGraphFileVersion, file,
            "has graph format version {}, and this release reads up to {}; use a newer one",
            *version, kGraphFileVersion);
}

Texts take_texts(Datasets& datasets, const std::string& file, std::string_view name) {
  auto entry = datasets.extract(std::string(name));
  if (!entry) return {};
  if (auto* texts = std::get_if<Texts>(&entry.mapped())) return std::move(*texts);
  if (auto* text = std::get_if<std::string>(&entry.mapped())) return {*text};
  Texts numbers;
  for (const int64_t number : numbers_of(file, entry.mapped(), DType::Int64).to_vector<int64_t>()) {
    numbers.push_back(std::to_string(number));
  }
  return numbers;
}

void store_features(const std::string& group, const Features& x, Datasets& datasets) {
  if (!x.is_sparse()) {
    if (x.defined()) datasets[group + "x"] = x.to_dense();
    return;
  }
  const SparseMatrix& matrix = x.sparse();
  const Groups& rows = *row_groups(matrix.pattern());
  datasets[group + "attr_shape"] = tensor({matrix.rows(), matrix.cols()});
  datasets[group + "attr_indptr"] = rows.offsets();
  datasets[group + "attr_indices"] = sorted_columns(matrix.pattern());
  datasets[group + "attr_data"] =
      rows.order().defined() ? take_rows(matrix.values(), rows.order()) : matrix.values();
}

GraphDataset read_graph_file(const std::filesystem::path& path, const ReadOptions& options) {
  const std::string file = path.string();
  require_graph_file(path);
  GNN_CHECK(!read_hdf5_attribute(path, kNodeTypesAttribute), file,
            "holds a typed graph, which only gnn::read_hetero_graph reads");
  std::optional<int64_t> sharded_rows;
  Datasets datasets = read_hdf5(path, {}, [&](const std::string& name, const Shape& shape) {
    // A shard has `x` alone, so the columns give only their types.
    if (options.shard_features && name.starts_with(kNodeColumns) && name.ends_with("/numbers"))
      return std::optional(RowRange());
    const bool is_sharded = options.shard_features && name == "x" && shape.size() == 2;
    return is_sharded ? std::optional(own_rows(sharded_rows.emplace(shape[0]))) : std::nullopt;
  });
  Tensor own_features;
  if (options.shard_features) {
    GNN_CHECK(sharded_rows && datasets.contains("x"), file,
              "has no dense features x, of [nodes, features], to shard");
    own_features = numbers_of(file + ": x", datasets.extract("x").mapped(), options.dtype);
    datasets.emplace("num_nodes", tensor(std::vector{sharded_rows.value_or(0)}, {}));
  }
  Datasets node_columns = take_group(datasets, kNodeColumns);
  Datasets edge_columns = take_group(datasets, kEdgeColumns);
  GraphDataset names;
  for (const auto& [name, field] : kTextFields) names.*field = take_texts(datasets, file, name);
  ReadOptions with_task = options;
  const Texts task = take_texts(datasets, file, "task");
  if (!options.task && !task.empty()) with_task.task = parse_task(task[0]);

  NamedArrays source{file, {}, /*is_our_own=*/true};
  for (const auto& entry : datasets) {
    source.arrays[entry.first] = [&](std::optional<DType> dtype) {
      return numbers_of(file + ": " + entry.first, entry.second, dtype);
    };
  }
  GraphDataset dataset = dataset_of_arrays(source, with_task);
  for (const auto& [name, field] : kTextFields) {
    if (!(names.*field).empty()) dataset.*field = std::move(names.*field);
  }
  GNN_CHECK(sharded_rows.value_or(dataset.data.num_nodes()) == dataset.data.num_nodes(), file,
            "x has {} rows, and the graph has {} nodes", sharded_rows.value_or(0),
            dataset.data.num_nodes());
  dataset.own_features = own_features;
  dataset.node_columns = take_columns(
      file, kNodeColumns, sharded_rows ? std::nullopt : std::optional(dataset.data.num_nodes()),
      node_columns);
  dataset.edge_columns = take_columns(file, kEdgeColumns, dataset.data.num_edges(), edge_columns);
  if (sharded_rows) drop_node_columns(file, dataset);
  dataset.first_id = read_hdf5_attribute(path, "first_id").value_or(0);
  require_names_to_fit(file, dataset);
  return dataset;
}

}  // namespace detail

using namespace detail;

void write_graph_file(const std::filesystem::path& path, const GraphDataset& dataset) {
  const Batch& data = dataset.data;
  if (!data.edge_index.defined() && data.num_nodes() > 0) {
    GraphDataset with_no_edges = dataset;
    with_no_edges.data.edge_index = EdgeIndex(empty({2, 0}, DType::Int64), data.num_nodes());
    return write_graph_file(path, with_no_edges);
  }
  const std::string op = path.string() + ": cannot be written";
  GNN_CHECK(!dataset.own_features.defined(), op, "it holds only a shard of its features");
  require_consistent(op, dataset);
  GNN_CHECK(count_labels(data) == 0 || count_labels(data) == count_label_rows(dataset), op,
            "it has {} labels, and needs one for each {}", count_labels(data),
            dataset.has_many_graphs() ? "graph" : "node");
  Datasets datasets = {{"num_nodes", tensor(std::vector{data.num_nodes()}, {})},
                       {"edge_index", data.edge_index.to_tensor()}};
  const auto add = [&](std::string_view name, const Tensor& values) {
    if (values.defined()) datasets[std::string(name)] = values;
  };
  store_features("", data.x, datasets);
  for (const Field& field : fields_of(data)) add(field.key(), field.of(data));
  dataset.has_many_graphs() ? add("ptr", data.ptr) : add("batch", data.batch);
  if (data.y.defined()) {
    const bool holds_values = data.y.is_floating() && dataset.task == Task::Classification;
    datasets["task"] = std::string(to_string(holds_values ? Task::Regression : dataset.task));
  }
  for (const auto& [name, field] : kTextFields) {
    if (!(dataset.*field).empty()) datasets[std::string(name)] = dataset.*field;
  }
  store_columns(kNodeColumns, dataset.node_columns, data.num_nodes(), datasets);
  store_columns(kEdgeColumns, dataset.edge_columns, data.num_edges(), datasets);
  write_hdf5(path, {{kGraphVersionAttribute, kGraphFileVersion}, {"first_id", dataset.first_id}},
             datasets);
}

}  // namespace gnn
