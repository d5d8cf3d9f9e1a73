// The readout of PyG's proteins_gmt.py, a graph multiset transformer, after GIN on MUTAG.

#include <gnn/gnn.h>

#include <cstdio>

struct Net : gnn::Module {
  gnn::GINConv& conv1 = add<gnn::GINConv>("conv1", gnn::mlp({7, 16, 16}));
  gnn::GINConv& conv2 = add<gnn::GINConv>("conv2", gnn::mlp({16, 16, 16}));
  gnn::GINConv& conv3 = add<gnn::GINConv>("conv3", gnn::mlp({16, 16, 16}));
  gnn::AggregationModule& pool = add<gnn::GraphMultisetTransformer>("pool", 48, 4, {.heads = 4});
  gnn::MLP& head = adopt("head", gnn::mlp({48, 32, 2}, {.dropout = 0.5, .norm = {}}));

  gnn::Tensor forward(const gnn::Batch& data) const {
    const auto x1 = gnn::relu(conv1(data.x, data.edge_index));
    const auto x2 = gnn::relu(conv2(x1, data.edge_index));
    const auto x3 = gnn::relu(conv3(x2, data.edge_index));
    return head(pool(gnn::cat({x1, x2, x3}, 1), data.batch, data.num_graphs()));
  }
};

int main(int argc, char** argv) try {
  gnn::manual_seed(argc > 1 ? std::stoi(argv[1]) : 0);
  const char* root = std::getenv("GNN_DATA_DIR");
  const auto path = std::filesystem::path(root ? root : ".") / "tu/MUTAG";
  const gnn::Batch graphs = gnn::read_dataset(path).data.to(gnn::default_device());
  const auto fold_of = gnn::remainder(gnn::arange(graphs.num_graphs()), 5);

  double total = 0;
  for (int fold = 0; fold < 5; ++fold) {
    Net model;
    model.to(gnn::default_device());
    gnn::Trainer trainer(model, gnn::Adam({.lr = 0.005, .weight_decay = 1e-4}));
    gnn::DataLoader loader(graphs[fold_of != fold], {.batch_size = 32, .shuffle = true});
    for (int epoch = 0; epoch < 25; ++epoch) {
      for (const auto& batch : loader)
        trainer.step([&] { return gnn::cross_entropy(model.forward(batch), batch.y); });
    }
    const gnn::Batch test = graphs[fold_of == fold];
    total += gnn::accuracy(trainer.evaluate([&] { return model.forward(test); }), test.y);
  }
  std::printf("test accuracy %.4f\n", total / 5);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
