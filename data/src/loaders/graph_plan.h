#pragma once

#include <gnn/data/data_loader.h>

namespace gnn::detail {

/// DataLoader's plan, whose makers give a Batch.
LoaderPlan plan_for_graphs(const char* op, const Batch& graphs, const DataLoaderOptions& options);

}  // namespace gnn::detail
