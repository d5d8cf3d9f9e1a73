#include "datasets/src/partition/part_files.h"

#include <gnn/ops/arithmetic.h>
#include <gnn/ops/reduce.h>

#include <numeric>
#include <random>

#include "data/internal/fields.h"
#include "datasets/src/formats/graph_file.h"
#include "datasets/src/formats/stored_columns.h"
#include "gnn/internal/indexing/groups.h"
#include "io/internal/file.h"

namespace gnn {
namespace detail {
namespace {

namespace fs = std::filesystem;

constexpr const char *kListFile = "parts.h5", *kVersionKey = "gnn_parts_version";
constexpr Named<Tensor PartRows::*> kIdFields[] = {{"n_id", &PartRows::n_id},
                                                   {"e_id", &PartRows::e_id},
                                                   {"sources", &PartRows::sources},
                                                   {"targets", &PartRows::targets}};

std::string part_file(const fs::path& folder, int64_t part) {
  return folder / fmt::format("part-{}.h5", part);
}

PartitionSummary::Part counts_of(const PartRows& part, int64_t first) {
  std::vector<int64_t> outside = part.sources.to_vector<int64_t>();
  const int64_t end = first + part.num_nodes();
  std::erase_if(outside, [&](int64_t place) { return place >= first && place < end; });
  std::ranges::sort(outside);
  const Tensor& mask = part.dataset.data.train_mask;
  return {part.num_nodes(), part.num_edges(), mask.defined() ? sum(mask).item<int64_t>() : 0,
          std::ssize(outside), std::unique(outside.begin(), outside.end()) - outside.begin()};
}

int64_t number_in(const std::string& file, const char* name) {
  const std::optional<int64_t> number = read_hdf5_attribute(file, name);
  if (!number) fail(file, "is no file of gnn partition: it lacks the attribute {}", name);
  return *number;
}

void require_version(const std::string& file) {
  const int64_t version = number_in(file, kVersionKey);
  GNN_CHECK(version >= 1 && version <= kPartsVersion, file,
            "has the format {} of parts, and this release reads up to {}; use a newer one", version,
            kPartsVersion);
}

Tensor take_numbers(Datasets& datasets, const std::string& file, const std::string& name) {
  auto entry = datasets.extract(name);
  GNN_CHECK(entry && std::holds_alternative<Tensor>(entry.mapped()), file,
            "is damaged: '{}' is missing, or holds text", printable(name));
  return std::get<Tensor>(entry.mapped());
}

/// A vector of `count` integers in [first, end).
void require_ids(const std::string& file, std::string_view name, const Tensor& ids, int64_t count,
                 int64_t first, int64_t end) {
  GNN_CHECK(ids.dtype() == DType::Int64 && ids.shape() == Shape{count} &&
                std::ranges::all_of(std::span(address<int64_t>(ids), count),
                                    [&](int64_t id) { return id >= first && id < end; }),
            file, "is damaged: '{}' needs {} numbers from {} to {}", name, count, first, end - 1);
}

Features take_features(Datasets& datasets, const std::string& file, int64_t nodes) {
  if (datasets.contains("x")) {
    const Tensor x = take_numbers(datasets, file, "x");
    GNN_CHECK(x.dim() == 2 && x.size(0) == nodes, file, "is damaged: x is {}, for {} nodes",
              describe(x), nodes);
    return x;
  }
  if (!datasets.contains("attr_shape")) return {};
  const auto take = [&](const char* name) { return take_numbers(datasets, file, name); };
  const Shape shape = take("attr_shape").to_vector<int64_t>();
  GNN_CHECK(shape.size() == 2 && shape[0] == nodes, file, "is damaged: x has the shape {}",
            to_string(shape));
  const Tensor offsets = take("attr_indptr"), columns = take("attr_indices");
  const Tensor values = take("attr_data");
  try {
    return SparseMatrix::from_csr(offsets, columns, values, nodes, shape[1]);
  } catch (const Error& error) {
    fail(file, "is damaged: {}", error.what());
  }
}

/// The inverse of Field::key.
Field field_with_key(const std::string& file, const std::string& key) {
  Data all;
  all.edge_weight = all.edge_attr = all.y = all.pos = all.time = empty({0});
  for (const Mask& mask : kMasks) all.*mask.second = all.y;
  for (const Field& field : fields_of(all)) {
    if (field.name == key) return field;
  }
  const size_t dot = key.find('.');
  const auto* owner = std::ranges::find(kOwners, key.substr(0, dot), &Named<Owner>::first);
  GNN_CHECK(dot != key.npos && owner != std::end(kOwners) && owner->second != Owner::NodeIndex,
            file, "is damaged: {} is no field", excerpt(key));
  return field_named(owner->second, key.substr(dot + 1));
}

}  // namespace

bool chooses_columns(const ReadOptions& options) {
  return !options.nodes.empty() || options.id || options.label || options.features ||
         options.source || options.target || options.weight || options.time ||
         options.bipartite == true || !options.ignore.empty();
}

void require_new_folder(const fs::path& folder) {
  GNN_CHECK(!fs::exists(folder) || (fs::is_directory(folder) && fs::is_empty(folder)),
            folder.string(), "is no empty folder, and is not replaced; remove it or name another");
}

PartsWriter::PartsWriter(fs::path folder) : folder_(std::move(folder)) {
  require_new_folder(folder_);
  std::random_device random;
  run_ = static_cast<int64_t>(uint64_t{random()} << 31U ^ random());
  std::error_code error;
  is_new_ = fs::create_directories(folder_, error);
  GNN_CHECK(!error, folder_.string(), "cannot be made a folder: {}", error.message());
  spill_ = std::make_unique<Spill>(folder_ / "unfinished");
}

PartsWriter::~PartsWriter() {
  if (is_finished_) return;
  std::error_code ignored;
  for (int64_t part = 0; part < std::ssize(summary_.parts); ++part)
    fs::remove(part_file(folder_, part), ignored);
  spill_.reset();
  if (is_new_) fs::remove(folder_, ignored);
}

void PartsWriter::add(const PartRows& part) {
  const int64_t number = std::ssize(summary_.parts);
  const std::string file = part_file(folder_, number);
  GNN_CHECK(std::max(part.num_nodes(), part.num_edges()) <= kMaxIndex, file,
            "would have {} nodes and {} edges, and the limit for a part is {}; ask for more parts",
            part.num_nodes(), part.num_edges(), kMaxIndex);
  const GraphDataset& dataset = part.dataset;
  Datasets datasets;
  for (const auto& [name, member] : kIdFields) datasets[std::string(name)] = part.*member;
  store_features("", dataset.data.x, datasets);
  for (const Field& field : fields_of(dataset.data)) datasets[field.key()] = field.of(dataset.data);
  if (!dataset.node_ids.empty()) datasets["node_ids"] = dataset.node_ids;
  store_columns("node_columns", dataset.node_columns, part.num_nodes(), datasets);
  store_columns("edge_columns", dataset.edge_columns, part.num_edges(), datasets);
  summary_.parts.push_back(counts_of(part, starts_.back()));
  starts_.push_back(starts_.back() + part.num_nodes());
  write_hdf5(file, {{kVersionKey, kPartsVersion}, {"run", run_}, {"part", number}}, datasets);
}

PartitionSummary PartsWriter::finish(const GraphDataset& whole, const ReadOptions& read) {
  std::vector<int64_t> edges(summary_.parts.size());
  std::ranges::transform(summary_.parts, edges.begin(), &PartitionSummary::Part::edges);
  const bool holds_values =
      whole.data.y.defined() && whole.data.y.is_floating() && whole.task == Task::Classification;
  Datasets datasets = {
      {"starts", tensor(starts_)},
      {"edges", tensor(edges)},
      {"task", std::string(to_string(holds_values ? Task::Regression : whole.task))}};
  if (!whole.class_names.empty()) datasets["class_names"] = whole.class_names;
  if (!whole.feature_names.empty()) datasets["feature_names"] = whole.feature_names;
  write_hdf5(folder_ / kListFile,
             {{kVersionKey, kPartsVersion},
              {"run", run_},
              {"first_id", whole.first_id},
              {"split", read.split},
              {"undirected", read.undirected ? 1 : 0}},
             datasets);
  is_finished_ = true;
  return summary_;
}

PartsReader::PartsReader(fs::path folder) : folder_(std::move(folder)) {
  const std::string file = folder_ / kListFile;
  GNN_CHECK(fs::exists(file), file,
            "is missing, so this is no finished folder of parts; gnn partition writes one");
  require_version(file);
  run_ = number_in(file, "run");
  split_ = number_in(file, "split");
  is_undirected_ = number_in(file, "undirected") != 0;
  names_.first_id = number_in(file, "first_id");
  Datasets datasets = read_hdf5(file);
  starts_ = take_numbers(datasets, file, "starts").to_vector<int64_t>();
  edges_ = take_numbers(datasets, file, "edges").to_vector<int64_t>();
  const Texts task = take_texts(datasets, file, "task");
  bool fits = !edges_.empty() && starts_.size() == edges_.size() + 1 && starts_[0] == 0;
  for (size_t part = 0; fits && part < edges_.size(); ++part) {
    fits = starts_[part + 1] > starts_[part] && starts_[part + 1] - starts_[part] <= kMaxIndex &&
           edges_[part] >= 0 && edges_[part] <= kMaxIndex;
  }
  GNN_CHECK(fits && task.size() == 1, file, "is damaged: it does not list the parts and the task");
  names_.task = parse_task(task[0]);
  names_.class_names = take_texts(datasets, file, "class_names");
  names_.feature_names = take_texts(datasets, file, "feature_names");
}

int64_t PartsReader::num_edges() const { return std::reduce(edges_.begin(), edges_.end()); }

void PartsReader::require_to_suit(const ReadOptions& options) const {
  const auto require = [&](bool holds, const std::string& setting) {
    GNN_CHECK(holds, folder_.string(),
              "was partitioned {}; keep to that, or partition the graph again", setting);
  };
  require(options.skip_labels || !options.draw_split || options.split == split_,
          fmt::format("with --split {}", split_));
  require(options.skip_labels || options.task.value_or(names_.task) == names_.task,
          fmt::format("with --task {}", to_string(names_.task)));
  require(!options.undirected || is_undirected_, "without --undirected");
  require(!chooses_columns(options), "with its own columns, features and labels");
  GNN_CHECK(!options.shard_features, folder_.string(),
            "holds parts, whose features are divided already; leave out --shard-features");
}

std::string PartsReader::checked_file(int64_t part) const {
  std::string file = part_file(folder_, part);
  GNN_CHECK(fs::exists(file), file, "is missing, and {} lists {} parts", kListFile, size());
  require_version(file);
  GNN_CHECK(number_in(file, "run") == run_, file,
            "comes from another run of gnn partition than {}; copy the whole folder again",
            kListFile);
  GNN_CHECK(number_in(file, "part") == part, file, "holds part {}, and has been renamed",
            number_in(file, "part"));
  return file;
}

PartRows PartsReader::read(int64_t part, DType dtype) const {
  const std::string file = checked_file(part);
  const int64_t first = starts_[part], nodes = starts_[part + 1] - first, edges = edges_[part];
  Datasets datasets = read_hdf5(file);
  PartRows rows{names_};
  for (const auto& [name, member] : kIdFields)
    rows.*member = take_numbers(datasets, file, std::string(name));
  require_ids(file, "n_id", rows.n_id, nodes, 0, starts_.back());
  require_ids(file, "e_id", rows.e_id, edges, 0, num_edges());
  require_ids(file, "sources", rows.sources, edges, 0, starts_.back());
  require_ids(file, "targets", rows.targets, edges, first, first + nodes);

  GraphDataset& dataset = rows.dataset;
  Datasets node_columns = take_group(datasets, "node_columns");
  Datasets edge_columns = take_group(datasets, "edge_columns");
  dataset.node_columns = take_columns(file, "node_columns", nodes, node_columns);
  dataset.edge_columns = take_columns(file, "edge_columns", edges, edge_columns);
  dataset.node_ids = take_texts(datasets, file, "node_ids");
  GNN_CHECK(dataset.node_ids.empty() || std::ssize(dataset.node_ids) == nodes, file,
            "is damaged: it has {} node_ids for {} nodes", dataset.node_ids.size(), nodes);
  Data& data = dataset.data;
  data.x = take_features(datasets, file, nodes);
  if (data.x.defined() && is_floating(data.x.dtype())) data.x = data.x.to(dtype);
  while (!datasets.empty()) {
    const std::string key = datasets.begin()->first;
    const Field field = field_with_key(file, key);
    const Tensor values = take_numbers(datasets, file, key);
    const bool is_cast =
        values.is_floating() && field.member != nullptr && field.kind != FieldKind::Node;
    field.in(data) = is_cast ? values.to(dtype) : values;
  }
  require_rows(file, data, FieldKind::Node, nodes, "nodes");
  require_rows(file, data, FieldKind::Label, nodes, "nodes");
  require_rows(file, data, FieldKind::Edge, edges, "edges");
  return rows;
}

}  // namespace detail

bool holds_parts(const std::filesystem::path& path) {
  std::error_code absent;
  return std::filesystem::exists(path / detail::kListFile, absent) ||
         std::filesystem::exists(detail::part_file(path, 0), absent);
}

}  // namespace gnn
