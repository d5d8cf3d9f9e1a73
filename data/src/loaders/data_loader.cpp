#include <gnn/data/data_loader.h>

#include "data/internal/fields.h"
#include "data/src/loaders/graph_plan.h"

namespace gnn {
namespace {

Batch transformed_graphs(const Batch& graphs, const Tensor& chosen, const Transform& transform) {
  // A rank's part may be empty, and must still have the fields that the transform adds.
  if (transform.defined() && chosen.numel() == 0) return transform(graphs[tensor({0})])[chosen];
  return transform(graphs[chosen]);
}

}  // namespace

detail::LoaderPlan detail::plan_for_graphs(const char* op, const Batch& graphs,
                                           const DataLoaderOptions& options) {
  auto make = [graphs, transform = options.transform,
               device = options.device.value_or(device_of(graphs))](const Tensor& chosen,
                                                                    uint64_t) {
    return transformed_graphs(graphs, chosen, transform).to(device);
  };
  return {op,
          graphs.num_graphs(),
          options.batch_size,
          options.shuffle,
          options.drop_last,
          options.shuffle || options.transform.defined() ? options.seed : 0,
          options.num_workers,
          options.distributed,
          [make] { return make; }};
}

DataLoader::DataLoader(const Batch& graphs, const DataLoaderOptions& options)
    : Loader(detail::plan_for_graphs("DataLoader", graphs, options)) {}

}  // namespace gnn
