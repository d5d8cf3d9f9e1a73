// Types have groups named by their numbers, since their own names may hold anything.

#include <gnn/datasets/graph_dataset.h>
#include <gnn/datasets/hetero_graph_file.h>

#include "data/internal/fields.h"
#include "datasets/src/formats/graph_file.h"
#include "datasets/src/formats/stored_columns.h"
#include "datasets/src/graph_parts.h"
#include "gnn/internal/base/check.h"
#include "io/internal/file.h"
#include "io/internal/input.h"

namespace gnn {
namespace detail {
namespace {

constexpr Named<Tensor LinkData::*> kStoredLinks[] = {
    {"edge_label_index", &LinkData::edge_label_index},
    {"edge_label", &LinkData::edge_label},
    {"edge_label_time", &LinkData::edge_label_time}};
constexpr Named<Tensor Data::*> kStoredMembers[] = {{"edge_weight", &Data::edge_weight},
                                                    {"edge_attr", &Data::edge_attr},
                                                    {"y", &Data::y},
                                                    {"pos", &Data::pos},
                                                    {"time", &Data::time}};

void store_fields(const std::string& group, const Data& store, Datasets& datasets) {
  store_features(group, store.x, datasets);
  for (const Field& field : fields_of(store)) datasets[group + field.key()] = field.of(store);
}

/// The arrays of one store. Each is taken once, and one that is left over is an error.
class StoredArrays {
 public:
  StoredArrays(const std::string& group, Datasets& all)
      : group_(group + '/'), arrays_(take_group(all, group)) {}

  /// Undefined if there is none.
  Tensor take(std::string_view name) {
    auto entry = arrays_.extract(group_ + std::string(name));
    if (!entry) return {};
    const auto* values = std::get_if<Tensor>(&entry.mapped());
    GNN_CHECK(values != nullptr, excerpt(entry.key()), "holds text where numbers are due");
    return *values;
  }

  Tensor required(std::string_view name) {
    Tensor values = take(name);
    GNN_CHECK(values.defined(), group_ + std::string(name), "is missing");
    return values;
  }

  void take_fields(Data& store) {
    store.x = take_features();
    for (const auto& [name, field] : kStoredMembers) store.*field = take(name);
    for (const auto& [name, field] : kMasks) store.*field = take(name);
    while (!arrays_.empty()) {
      const std::string key = arrays_.begin()->first.substr(group_.size());
      const size_t dot = key.find('.');
      const auto* owner = std::ranges::find(kOwners, key.substr(0, dot), &Named<Owner>::first);
      GNN_CHECK(dot != key.npos && owner != std::end(kOwners), excerpt(group_ + key),
                "is no field; an attribute is named as node.NAME or edge.NAME");
      store.attribute(owner->second, key.substr(dot + 1)) = take(key);
    }
  }

 private:
  Features take_features() {
    const Tensor ptr = take("attr_indptr");
    if (!ptr.defined()) return take("x");
    const Shape shape = required("attr_shape").to_vector<int64_t>();
    const Tensor columns = required("attr_indices");
    GNN_CHECK(shape.size() == 2, group_ + "attr_shape", "must have two numbers");
    for (const int64_t size : shape) {
      plausible_nodes(group_ + "attr_shape", size, ptr.numel() + columns.numel());
    }
    return SparseMatrix::from_csr(ptr, columns, required("attr_data"), shape[0], shape[1]);
  }

  std::string group_;
  Datasets arrays_;
};

HeteroData graph_of_stored_types(const Texts& node_types, const Texts& edge_types,
                                 Datasets& datasets) {
  int64_t entries = 0, nodes = 0;
  for (const auto& entry : datasets) {
    if (const auto* values = std::get_if<Tensor>(&entry.second)) entries += values->numel();
  }
  HeteroData data;
  for (size_t i = 0; i < node_types.size(); ++i) {
    GNN_CHECK(!data.has(node_types[i]), "node_types", "has {} twice", excerpt(node_types[i]));
    StoredArrays arrays(fmt::format("nodes/{}", i), datasets);
    NodeStore& store = data[node_types[i]];
    store.set_num_nodes(
        plausible_nodes("num_nodes", arrays.required("num_nodes").item<int64_t>(), entries));
    plausible_nodes("num_nodes", nodes += store.num_nodes(), entries);
    arrays.take_fields(store);
  }
  GNN_CHECK(edge_types.size() % 3 == 0, "edge_types", "needs three names for each relation");
  for (size_t i = 0; i < edge_types.size(); i += 3) {
    const EdgeType type{edge_types[i], edge_types[i + 1], edge_types[i + 2]};
    GNN_CHECK(data.has(type.source) && data.has(type.target) && !data.has(type), "edge_types",
              "has {} twice, or node_types lacks one of its ends", excerpt(to_string(type)));
    StoredArrays arrays(fmt::format("edges/{}", i / 3), datasets);
    const EdgeIndex edges(arrays.required("edge_index"), data.num_nodes(type.source),
                          data.num_nodes(type.target));
    EdgeStore& store = data[type];
    store.edge_index = edges;
    for (const auto& [name, field] : kStoredLinks) store.*field = arrays.take(name);
    arrays.take_fields(store);
  }
  StoredArrays("graph", datasets).take_fields(data.graph_store());
  data.validate();
  return data;
}

}  // namespace
}  // namespace detail

using namespace detail;

void write_graph_file(const std::filesystem::path& path, const HeteroData& data) {
  data.validate();
  Datasets datasets;
  Texts edge_types;
  for (size_t i = 0; i < data.node_types().size(); ++i) {
    const std::string group = fmt::format("nodes/{}/", i), &type = data.node_types()[i];
    datasets[group + "num_nodes"] = tensor(std::vector{data.num_nodes(type)}, {});
    store_fields(group, data[type], datasets);
  }
  for (const EdgeType& type : data.edge_types()) {
    const std::string group = fmt::format("edges/{}/", edge_types.size() / 3);
    edge_types.insert(edge_types.end(), {type.source, type.relation, type.target});
    const EdgeStore& store = data[type];
    datasets[group + "edge_index"] = store.edge_index.to_tensor();
    store_fields(group, store, datasets);
    for (const auto& [name, field] : kStoredLinks) {
      if ((store.*field).defined()) datasets[group + std::string(name)] = store.*field;
    }
  }
  store_fields("graph/", data.graph_store(), datasets);
  if (!data.node_types().empty()) datasets["node_types"] = data.node_types();
  if (!edge_types.empty()) datasets["edge_types"] = edge_types;
  write_hdf5(path,
             {{kGraphVersionAttribute, kGraphFileVersion},
              {kNodeTypesAttribute, std::ssize(data.node_types())}},
             datasets);
}

bool holds_hetero_graph(const std::filesystem::path& path) {
  std::error_code absent;
  return std::filesystem::is_regular_file(path, absent) &&
         file_start(path).starts_with(kHdf5Magic) &&
         read_hdf5_attribute(path, kNodeTypesAttribute).has_value();
}

HeteroData read_hetero_graph(const std::filesystem::path& path) try {
  const std::string file = path.string();
  require_graph_file(path);
  const std::optional<int64_t> count = read_hdf5_attribute(path, kNodeTypesAttribute);
  GNN_CHECK(count, file, "holds a graph with no types; read it with read_dataset");
  Datasets datasets = read_hdf5(path);
  const Texts node_types = take_texts(datasets, file, "node_types");
  const Texts edge_types = take_texts(datasets, file, "edge_types");
  GNN_CHECK(count == std::ssize(node_types), file, "node_types has {} names, and {} is {}",
            node_types.size(), kNodeTypesAttribute, count.value_or(0));
  try {
    return graph_of_stored_types(node_types, edge_types, datasets);
  } catch (const OutOfMemory&) {
    throw;
  } catch (const Error& error) {
    fail(file, "{}", error.what());
  }
} catch (const std::bad_alloc&) {
  throw_no_room_to_read(path);
}

}  // namespace gnn
