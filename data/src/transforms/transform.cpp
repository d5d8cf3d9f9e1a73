#include <gnn/data/transform.h>

namespace gnn {

Data Transform::operator()(Data graph) const {
  if (!defined()) return graph;
  return function_(std::move(graph));
}

Batch Transform::operator()(const Batch& graphs) const {
  if (!defined() || graphs.num_graphs() == 0) return graphs;
  if (!graphs.ptr.defined()) return {function_(graphs)};
  std::vector<Data> each = graphs.to_data_list();
  for (Data& graph : each) graph = function_(std::move(graph));
  return Batch::from_data_list(each);
}

Compose::Compose(std::vector<Transform> transforms)
    : Transform([steps = std::move(transforms)](Data graph) {
        for (const Transform& step : steps) graph = step(std::move(graph));
        return graph;
      }) {}

}  // namespace gnn
