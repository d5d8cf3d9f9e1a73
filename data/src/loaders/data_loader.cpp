#include <gnn/data/data_loader.h>

#include "data/internal/fields.h"

namespace gnn {

DataLoader::DataLoader(const Batch& graphs, const DataLoaderOptions& options)
    : Loader({"DataLoader", graphs.num_graphs(), options.batch_size, options.shuffle,
              options.drop_last, options.shuffle ? options.seed : 0, options.num_workers,
              options.distributed,
              [graphs, device = options.device.value_or(detail::device_of(graphs))] {
                return [=](const Tensor& chosen, uint64_t) { return graphs[chosen].to(device); };
              }}) {}

}  // namespace gnn
