#include "datasets/internal/consistency.h"

#include <gnn/ops/arithmetic.h>
#include <gnn/ops/reduce.h>

#include <cmath>

#include "data/internal/fields.h"
#include "datasets/src/graph_parts.h"
#include "gnn/internal/base/check.h"
#include "gnn/internal/indexing/groups.h"
#include "io/internal/table/unicode.h"

namespace gnn::detail {

void require_cells_to_fit(std::string_view where, const Column& column, int64_t rows) {
  if (!column.has_cells()) return;
  const auto require = [&](bool holds, const std::string& need) {
    GNN_CHECK(holds, where, "the column {} needs {}", in_quotes(column.name), need);
  };
  const int64_t values =
      column.has_numbers() ? std::ssize(column.numbers) : std::ssize(column.codes);
  const int64_t width = column.has_numbers() ? column.width : 1;
  require(width > 0 && values % width == 0 && values / width == rows,
          fmt::format("a valid cell for each of {} rows, and has {} {}", rows, values,
                      column.has_numbers() ? "numbers" : "codes"));
  require(std::ranges::none_of(column.numbers, [](double value) { return std::isinf(value); }),
          "finite numbers, or NaN for a gap");
  const auto is_code = [&](int32_t code) { return code >= -1 && code < std::ssize(column.texts); };
  require(std::ranges::all_of(column.codes, is_code),
          fmt::format("codes that are positions in its {} texts, or -1 for a gap",
                      column.texts.size()));
}

void require_names_to_fit(std::string_view where, const GraphDataset& dataset) {
  const auto require = [&](const std::vector<std::string>& names, bool fits, std::string_view name,
                           int64_t count) {
    GNN_CHECK(names.empty() || fits, where, "{} has {} names, and needs {}", name, names.size(),
              count);
  };
  const Batch& data = dataset.data;
  const int64_t classes = data.y.defined() && !data.y.is_floating() ? data.num_classes() : 0;
  require(dataset.node_ids, std::ssize(dataset.node_ids) == data.num_nodes(), "node_ids",
          data.num_nodes());
  require(dataset.class_names, std::ssize(dataset.class_names) >= classes, "class_names", classes);
  const int64_t features =
      dataset.own_features.defined() ? dataset.own_features.size(1) : data.num_features();
  require(dataset.feature_names, std::ssize(dataset.feature_names) == features, "feature_names",
          features);
}

void require_consistent(std::string_view where, const GraphDataset& dataset) {
  const Batch& data = dataset.data;
  GNN_CHECK(data.edge_index.defined(), where, "the graph has no edge_index");
  GNN_CHECK(!data.x.defined() || data.x.is_sparse() || data.x.to_dense().dim() == 2, where,
            "x has the shape {}, and needs [nodes, features]",
            to_string(data.x.to_dense().shape()));
  require_consistent(where, data);
  require_node_indices(where, data);
  const bool has_batch = !data.ptr.defined() && data.batch.defined();
  require_graph_rows(where, data, has_batch ? size_covering(data.batch) : data.num_graphs());
  require_names_to_fit(where, dataset);
  for (const Column& column : dataset.node_columns)
    require_cells_to_fit(where, column, data.num_nodes());
  for (const Column& column : dataset.edge_columns)
    require_cells_to_fit(where, column, data.num_edges());
}

void find_graphs(std::string_view where, Batch& data) {
  const Tensor given = data.batch;
  if (!given.defined() && !data.ptr.defined()) return;
  GNN_CHECK(!given.defined() || (given.dim() == 1 && given.numel() == data.num_nodes()), where,
            "batch has the shape {}, and needs a graph's number for each of the {} nodes",
            to_string(given.shape()), data.num_nodes());
  if (!data.ptr.defined()) {
    const int64_t graphs = given.numel() == 0 ? 1 : amax(given).item<int64_t>() + 1;
    const GroupsPtr by_graph =
        Groups::of(where, given, plausible_nodes(where, graphs, given.numel()));
    GNN_CHECK(!by_graph->order().defined(), where, "batch must be sorted");
    data.ptr = by_graph->offsets().to(DType::Int64);
  }
  cut_into_graphs(data, where, data.ptr);
  GNN_CHECK(!given.defined() || all(given.to(DType::Int64) == data.batch).item<bool>(), where,
            "batch and ptr put the nodes into different graphs");
}

}  // namespace gnn::detail
