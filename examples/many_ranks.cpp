// Trains a node embedding and GraphSAGE on a graph with no features, in one process or in several:
//
//     mpirun -n 2 build/bin/many_ranks
//
// The two marked lines are all that it takes. The table is then sharded by row.

#include <gnn/gnn.h>

#include <cstdio>

struct Net : gnn::Module {
  explicit Net(int64_t nodes)
      : table(add<gnn::Embedding>("table", nodes, 32, {.storage = gnn::StorageKind::RowSparse})) {}

  gnn::Tensor forward(const gnn::Tensor& nodes, const gnn::EdgeIndex& edges) const {
    return conv2(gnn::relu(conv1(table(nodes) * 0.1, edges)), edges);
  }

  gnn::Embedding& table;
  gnn::SAGEConv& conv1 = add<gnn::SAGEConv>("conv1", 32, 32);
  gnn::SAGEConv& conv2 = add<gnn::SAGEConv>("conv2", 32, 7);
};

int main() {
  const gnn::ProcessGroup group;  // 1
  const gnn::Data data =
      gnn::citation_graph({.homophily = 0.95, .train_per_class = 150}).to(gnn::default_device());
  Net net(data.num_nodes());
  net.to(gnn::default_device());
  gnn::Trainer trainer(net, gnn::Adam({.lr = 0.02}));
  gnn::NeighborLoader loader({.edge_index = data.edge_index, .y = data.y},
                             {.num_neighbors = {10, 10},
                              .input_nodes = data.train_mask,
                              .batch_size = 128,
                              .shuffle = true,
                              .distributed = true});  // 2
  for (int epoch = 0; epoch < 10; ++epoch) {
    for (const gnn::SampledBatch& batch : loader) {
      trainer.step([&] {
        const auto seeds = [&](const gnn::Tensor& all) {
          return all.slice(0, 0, batch.batch_size);
        };
        return gnn::cross_entropy(seeds(net.forward(batch.n_id, batch.edge_index)), seeds(batch.y));
      });
    }
  }
  if (gnn::rank() > 0) return 0;  // the others still serve their rows
  const gnn::Tensor scores =
      trainer.evaluate([&] { return net.forward(gnn::arange(data.num_nodes()), data.edge_index); });
  std::printf("Ranks: %d. Test accuracy: %.3f\n", gnn::world_size(),
              gnn::accuracy(scores[data.test_mask], data.y[data.test_mask]));
}
