#include "data/internal/fields.h"
#include "datasets/internal/consistency.h"
#include "datasets/src/partition/part_files.h"
#include "datasets/src/partition/weighted_graph.h"
#include "gnn/internal/base/check.h"

namespace gnn {

using namespace detail;

PartitionSummary write_parts(const std::filesystem::path& folder, const GraphDataset& dataset,
                             const PartitionOptions& options, const ReadOptions& read) {
  constexpr std::string_view kOp = "write_parts";
  require_one_graph(kOp, dataset);
  require_cuttable(kOp, dataset.data.num_nodes(), options);
  PartsWriter writer(folder);
  const GraphCut cut(dataset.data.edge_index, partition_nodes(dataset.data, options),
                     options.num_parts);
  for (int64_t part = 0; part < options.num_parts; ++part) writer.add(cut.rows_of(dataset, part));
  PartitionSummary summary = writer.finish(dataset, read);
  if (dataset.data.batch.defined()) summary.notes.emplace_back("The array batch is left out");
  return summary;
}

void detail::require_one_graph(std::string_view op, const GraphDataset& dataset) {
  const Batch& data = dataset.data;
  GNN_CHECK(!dataset.has_many_graphs(), op,
            "only one graph is cut into parts, and this data has {}; ranks divide those without",
            data.num_graphs());
  GNN_CHECK(!dataset.own_features.defined(), op, "the dataset holds only a shard of its features");
  require_consistent(op, dataset);
  require_rows(op, data, FieldKind::Label, data.num_nodes(), "nodes");
  GNN_CHECK(!data.edge_index.device().is_cuda(), op, "the graph must be on the CPU");
  for (const Field& field : fields_of(data)) {
    GNN_CHECK(field.kind != FieldKind::NodeIndex, op,
              "{} names nodes, which may end up in different parts; leave it out", field.key());
  }
}

}  // namespace gnn
