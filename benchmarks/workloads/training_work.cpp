#include "benchmarks/workloads/training_work.h"

namespace gnn::bench {

LayerGraph size_of_graph(const EdgeIndex& edges) {
  return {static_cast<double>(edges.num_sources()), static_cast<double>(edges.num_targets()),
          static_cast<double>(edges.num_edges())};
}

TaskWork training_work(const LayerStack& model, const Features& x,
                       const std::vector<LayerGraph>& graphs, DType dtype) {
  constexpr double kIndexBytes = 4;
  // A weight and its two moments are read and written, in fp32.
  constexpr double kAdamBytes = 24;
  const auto element_bytes = static_cast<double>(size_of(dtype));
  const auto features = static_cast<double>(x.size(1));
  const double stored = x.is_sparse() ? static_cast<double>(x.sparse().pattern().nnz())
                                      : graphs.front().sources * features;
  // Zeros in sparse features need no arithmetic, nor do the stored values that are dropped.
  const double kept = model.drops_input ? 1 - model.dropout_rate : 1;
  const double density = x.is_sparse() ? kept * stored / (graphs.front().sources * features) : 1;
  TaskWork work{.bytes = stored * (element_bytes + (x.is_sparse() ? kIndexBytes : 0))};
  for (size_t i = 0; i < model.convs.size(); ++i) {
    const LayerGraph& graph = graphs[i];
    double width = 0;
    for (const Parameter& parameter : model.convs[i].module()->parameters()) {
      const auto elements = static_cast<double>(parameter.data().numel());
      work.bytes += kAdamBytes * elements;
      if (parameter.shape().size() != 2) continue;
      // A weight meets each target once forward, once for its own gradient, and past the first
      // layer once for its input's.
      work.flops += 2 * graph.targets * elements * (i == 0 ? 2 * density : 3);
      width = static_cast<double>(parameter.shape()[0]);
    }
    work.bytes += kIndexBytes * graph.edges;
    // A hidden result is written, and read again for the gradients.
    if (i + 1 < model.convs.size()) work.bytes += 2 * graph.targets * width * element_bytes;
  }
  return work;
}

}  // namespace gnn::bench
