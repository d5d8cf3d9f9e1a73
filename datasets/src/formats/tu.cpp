// The TU datasets of Morris et al. 2020: NAME_A.txt and its siblings, with nodes and graphs from 1.

#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/reduce.h>

#include "datasets/internal/labels.h"
#include "datasets/src/formats/formats.h"
#include "datasets/src/formats/number_files.h"
#include "datasets/src/graph_parts.h"
#include "gnn/internal/indexing/groups.h"

namespace gnn::detail {
namespace {

Tensor read_graph_starts(const NumberFiles& files) {
  std::vector<int64_t> starts;
  int64_t nodes = 0;
  files.for_each_row("_graph_indicator.txt", 1, [&](const Rows& rows, const Row& row) {
    const int64_t graph = rows.integer(row, 0, 1, kMaxIndex);
    if (graph < std::ssize(starts)) {
      rows.refuse(row.line, fmt::format("graph {} comes after graph {}; they must be in order",
                                        graph, starts.size()));
    }
    starts.resize(plausible_nodes(rows.file(), graph, nodes), nodes);
    ++nodes;
  });
  starts.push_back(nodes);
  return tensor(starts);
}

/// As in PyG: the attributes, and then each column of labels as one-hot, from its smallest label.
Tensor read_features(const NumberFiles& files, const std::string& kind, int64_t rows) {
  std::vector<Tensor> parts;
  const Tensor attributes = files.matrix('_' + kind + "_attributes.txt", rows, kind + 's');
  if (attributes.defined()) parts.push_back(attributes.to(files.dtype()));
  const std::string name = '_' + kind + "_labels.txt";
  const Tensor labels = files.matrix(name, rows, kind + 's');
  if (labels.defined() && labels.is_floating()) parts.push_back(labels);
  int64_t width = 0;
  for (int64_t c = 0; labels.defined() && !labels.is_floating() && c < labels.size(1); ++c) {
    const Tensor column = labels.slice(1, c, c + 1);
    const auto least = amin(column).item<int64_t>(), most = amax(column).item<int64_t>();
    GNN_CHECK(least > -kMaxIndex && most < kMaxIndex, files.path_of(name),
              "has labels from {} to {}, past the limit of 2^31", least, most);
    require_room_for_features(files.path_of(name), rows, width += most - least + 1, labels.numel());
    parts.push_back((column == arange(least, most + 1)).to(files.dtype()));
  }
  return parts.empty() ? Tensor() : cat(parts, 1);
}

}  // namespace

std::optional<GraphDataset> read_tu(const Archive& archive, const ReadOptions& options) {
  const NumberFiles files(archive, "_a.txt", options.dtype);
  if (!files.found()) return std::nullopt;
  const Tensor ptr = read_graph_starts(files);
  const auto nodes = ptr[-1].item<int64_t>();
  EdgeList edges;
  files.for_each_row("_a.txt", 2, [&](const Rows& rows, const Row& row) {
    edges.add(rows.integer(row, 0, 1, nodes) - 1, rows.integer(row, 1, 1, nodes) - 1);
  });

  GraphDataset dataset{.first_id = 1};
  Batch& data = dataset.data;
  data.edge_index = edges.finish(nodes);
  data.x = read_features(files, "node", nodes);
  data.edge_attr = read_features(files, "edge", data.num_edges());
  cut_into_graphs(data, files.path_of("_a.txt"), ptr);

  const bool takes_values = files.has("_graph_attributes.txt") &&
                            (!files.has("_graph_labels.txt") || options.task == Task::Regression);
  const std::string name = takes_values ? "_graph_attributes.txt" : "_graph_labels.txt";
  const Tensor y = files.matrix(name, data.num_graphs(), "graphs", NumberFiles::Gaps::BecomeNaN);
  if (y.defined()) {
    set_labels(dataset, files.path_of(name), y,
               takes_values ? options.task.value_or(Task::Regression) : options.task,
               ClassNumbers::Ranked);
  }
  return dataset;
}

}  // namespace gnn::detail
