// The Open Graph Benchmark's raw CSV layout: raw/*.csv.gz, and
// split/NAME/{train,valid,test}.csv.gz.

#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/sparse/undirected.h>

#include <numeric>

#include "datasets/internal/labels.h"
#include "datasets/src/formats/formats.h"
#include "datasets/src/formats/number_files.h"
#include "datasets/src/graph_parts.h"
#include "datasets/src/split.h"
#include "datasets/src/tables/column_names.h"
#include "gnn/internal/indexing/gather.h"
#include "sparse/internal/edge_values.h"

namespace gnn::detail {
namespace {

std::vector<int64_t> read_starts(const NumberFiles& files, const std::string& name) {
  std::vector<int64_t> starts = files.integers(name, 0, kMaxIndex);
  starts.insert(starts.begin(), 0);
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

/// Each graph numbers its own nodes from 0.
EdgeList read_edges(const NumberFiles& files, const std::vector<int64_t>& node_starts) {
  const std::vector<int64_t> starts = read_starts(files, "num-edge-list.csv");
  GNN_CHECK(starts.size() == node_starts.size(), files.path_of("num-edge-list.csv"),
            "has {} rows, and num-node-list has {}", starts.size() - 1, node_starts.size() - 1);
  EdgeList edges;
  size_t graph = 0;
  files.for_each_row("edge.csv", 2, [&](const Rows& rows, const Row& row) {
    if (edges.size() == starts.back()) {
      rows.refuse(row.line, fmt::format("num-edge-list counts only {} edges", starts.back()));
    }
    while (edges.size() == starts[graph + 1]) ++graph;
    const int64_t first = node_starts[graph], last = node_starts[graph + 1] - first - 1;
    edges.add(first + rows.integer(row, 0, 0, last), first + rows.integer(row, 1, 0, last));
  });
  GNN_CHECK(edges.size() == starts.back(), files.path_of("edge.csv"),
            "has {} rows, and num-edge-list counts {}", edges.size(), starts.back());
  return edges;
}

// The files do not say. In OGB's own table it holds for the sets with edge features, and for these.
bool stores_one_way(const Archive& archive, const std::string& root, const Data& data) {
  const std::filesystem::path folder = std::filesystem::canonical(archive.path());
  const std::string name =
      ColumnName(root.empty()
                     ? (folder.filename() == "raw" ? folder.parent_path() : folder).stem().string()
                     : root)
          .plain();
  constexpr std::string_view kNames[] = {"ogbnproducts", "products", "ogblppa", "ppassoc",
                                         "ogblcollab",   "collab",   "ogblddi", "ddi"};
  const bool is_named = std::ranges::find(kNames, name) != std::end(kNames);
  return (data.edge_attr.defined() || is_named) && !is_undirected(data.edge_index);
}

/// Each edge is followed by its reverse, as OGB's own reader has it.
void add_reverses(Data& data) {
  const Tensor from = data.edge_index.source(), to = data.edge_index.target();
  const int64_t count = 2 * data.num_edges();
  data.edge_index =
      edges_between(stack({from, to}, 1).reshape({count}), stack({to, from}, 1).reshape({count}),
                    data.num_nodes(), data.num_nodes());
  if (data.edge_attr.defined()) {
    data.edge_attr = take_rows(data.edge_attr, floor_divide(arange(count), 2));
  }
}

void read_split(NumberFiles files, const std::string& root, const ReadOptions& options,
                GraphDataset& dataset) {
  files.set_prefix(root + "split/");
  std::vector<std::string> folders = files.names();
  std::erase_if(folders, [](const std::string& name) { return !name.ends_with("/train.csv"); });
  if (folders.empty()) return;
  const std::string& train =
      folders[choose_split(dataset, files.path_of(""), std::ssize(folders), options)];
  const int64_t rows = count_label_rows(dataset);
  for (const auto& [part, mask] : {std::pair("train.csv", &Data::train_mask),
                                   {"valid.csv", &Data::val_mask},
                                   {"test.csv", &Data::test_mask}}) {
    const std::string name = train.substr(0, train.rfind('/') + 1) + part;
    if (!files.has(name)) continue;
    dataset.data.*mask = index_to_mask(tensor(files.integers(name, 0, rows - 1)), rows);
  }
}

}  // namespace

std::optional<GraphDataset> read_ogb(const Archive& archive, const ReadOptions& options) {
  const NumberFiles files(archive, "/num-node-list.csv", options.dtype);
  if (!files.found()) return std::nullopt;
  const std::string& raw = files.prefix();
  const std::string root = raw.ends_with("raw/") ? raw.substr(0, raw.size() - 4) : raw;
  const std::vector<int64_t> starts = read_starts(files, "num-node-list.csv");
  EdgeList edges = read_edges(files, starts);

  GraphDataset dataset;
  Batch& data = dataset.data;
  data.x = files.matrix("node-feat.csv", starts.back(), "nodes");
  data.edge_attr = files.matrix("edge-feat.csv", edges.size(), "edges");
  const int64_t nodes = plausible_nodes(files.path_of("num-node-list.csv"), starts.back(),
                                        edges.size() + (data.x.defined() ? starts.back() : 0));
  data.edge_index = edges.finish(nodes);
  if (stores_one_way(archive, root, data)) {
    add_reverses(data);
    dataset.notes.push_back(fmt::format(
        "Each edge's reverse is added, as OGB does for {}",
        data.edge_attr.defined() ? "its sets with edge features" : "the set of this name"));
  }
  const bool has_many = starts.size() != 2 || files.has("graph-label.csv");
  if (has_many) cut_into_graphs(data, files.path_of("num-node-list.csv"), tensor(starts));

  const std::string name = has_many ? "graph-label.csv" : "node-label.csv";
  const Tensor y = files.matrix(name, count_label_rows(dataset), has_many ? "graphs" : "nodes",
                                NumberFiles::Gaps::BecomeNaN);
  if (y.defined()) set_labels(dataset, files.path_of(name), y, options.task, ClassNumbers::Kept);
  read_split(files, root, options, dataset);
  return dataset;
}

}  // namespace gnn::detail
