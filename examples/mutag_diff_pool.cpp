// Graph classification: DiffPool on MUTAG, scored by four-fold cross-validation.
//
//     mutag_diff_pool [SEED]    reads $GNN_DATA_DIR/tu/MUTAG

#include <gnn/gnn.h>

#include <cstdio>

struct Block : gnn::Module {
  Block(int64_t in, int64_t out)
      : conv1(add<gnn::DenseSAGEConv>("conv1", in, 32)),
        conv2(add<gnn::DenseSAGEConv>("conv2", 32, out)) {}

  gnn::Tensor operator()(const gnn::Tensor& x, const gnn::Tensor& adj) const {
    const auto h = gnn::relu(conv1(x, adj));
    return conv2(norm(gnn::flatten(h, 0, 1)).reshape(h.shape()), adj);
  }

  gnn::DenseSAGEConv &conv1, &conv2;
  gnn::BatchNorm& norm = add<gnn::BatchNorm>("norm", 32);
};

struct DiffPool : gnn::Module {
  Block &embed = add<Block>("embed", 7, 32), &assign = add<Block>("assign", 7, 6);
  Block& coarse = add<Block>("coarse", 32, 32);
  gnn::MLP& head = adopt("head", gnn::mlp({32, 32, 2}, {.norm = {}}));

  // The logits, and the pooling's own loss.
  std::pair<gnn::Tensor, gnn::Tensor> forward(const gnn::DenseBatch& in) const {
    const auto [x, adj, link_loss, ent_loss] =
        gnn::dense_diff_pool(embed(in.x, in.adj), in.adj, assign(in.x, in.adj), in.mask);
    return {head(gnn::mean(coarse(x, adj), 1)), link_loss + 0.1 * ent_loss};
  }
};

int main(int argc, char** argv) try {
  gnn::manual_seed(argc > 1 ? std::strtoull(argv[1], nullptr, 10) : 0);
  const char* root = std::getenv("GNN_DATA_DIR");
  gnn::Batch molecules =
      gnn::read_dataset(std::filesystem::path(root ? root : ".") / "tu/MUTAG").data;
  molecules.edge_attr = {};
  const gnn::Batch graphs = gnn::ToDense(28)(molecules).to(gnn::default_device());
  const gnn::Tensor fold_of = gnn::remainder(gnn::arange(graphs.num_graphs()), 4);

  double total = 0;
  for (int fold = 0; fold < 4; ++fold) {
    DiffPool model;
    model.to(graphs.x.device());
    gnn::Trainer trainer(model, gnn::Adam({.lr = 0.003}));
    gnn::DenseDataLoader loader(graphs[fold_of != fold], {.batch_size = 24, .shuffle = true});
    for (int epoch = 0; epoch < 40; ++epoch) {
      for (const auto& batch : loader) {
        trainer.step([&] {
          const auto [logits, pool_loss] = model.forward(batch);
          return gnn::cross_entropy(logits, batch.y) + pool_loss;
        });
      }
    }
    const auto test = gnn::DenseBatch::from_batch(graphs[fold_of == fold]);
    total += gnn::accuracy(trainer.evaluate([&] { return model.forward(test).first; }), test.y);
  }
  std::printf("mean test accuracy %.4f\n", total / 4);
} catch (const gnn::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
