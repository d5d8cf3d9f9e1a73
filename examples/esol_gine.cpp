// Graph regression: GINE on the solubility of molecules, with OGB's scaffold split.
//
//     esol_gine [FOLDER_OR_ZIP [SEED]]    by default $GNN_DATA_DIR/ogb/ogbg_molesol

#include <gnn/gnn.h>

#include <cstdio>

constexpr int64_t kWidth = 64;

// Sums an embedding for each of an atom's or a bond's integer features.
struct Encoder : gnn::Module {
  explicit Encoder(const gnn::Tensor& features) {
    for (const int64_t largest : gnn::amax(features, 0).to_vector<int64_t>()) {
      auto& table = add<gnn::Embedding>(std::to_string(tables.size()), largest + 1, kWidth);
      table.weight.assign(0.1 * gnn::randn(table.weight.shape()));
      tables.push_back(&table);
    }
  }

  gnn::Tensor forward(const gnn::Tensor& features) const {
    gnn::Tensor sum = tables[0]->forward(features.select(1, 0));
    for (size_t i = 1; i < tables.size(); ++i) sum += tables[i]->forward(features.select(1, i));
    return sum;
  }

  std::vector<const gnn::Embedding*> tables;
};

struct GINE : gnn::Module {
  explicit GINE(const gnn::Data& all)
      : atoms(add<Encoder>("atoms", all.x)), bonds(add<Encoder>("bonds", all.edge_attr)) {
    for (int i = 0; i < 3; ++i) {
      convs.push_back(
          &add<gnn::GINEConv>("convs." + std::to_string(i), gnn::mlp({kWidth, kWidth, kWidth})));
    }
  }

  gnn::Tensor forward(const gnn::Batch& batch) const {
    gnn::Tensor h = atoms.forward(batch.x);
    const gnn::Tensor edge_attr = bonds.forward(batch.edge_attr);
    for (const auto* conv : convs) h = gnn::relu(conv->forward(h, batch.edge_index, edge_attr));
    return head(gnn::global_add_pool(h, batch.batch, batch.num_graphs()));
  }

  Encoder &atoms, &bonds;
  std::vector<const gnn::GINEConv*> convs;
  gnn::MLP& head = adopt("head", gnn::mlp({kWidth, kWidth, 1}, {.norm = {}}));
};

int main(int argc, char** argv) try {
  const char* root = std::getenv("GNN_DATA_DIR");
  const auto path =
      argc > 1 ? argv[1] : std::filesystem::path(root ? root : ".") / "ogb/ogbg_molesol";
  gnn::manual_seed(argc > 2 ? std::strtoull(argv[2], nullptr, 10) : 0);
  const auto device = gnn::default_device();
  const gnn::Batch graphs = gnn::read_dataset(path).data.to(device);
  const gnn::Batch val = graphs[graphs.val_mask], test = graphs[graphs.test_mask];

  GINE model(graphs);
  model.to(device);
  gnn::Trainer trainer(model, gnn::Adam({.lr = 0.001}));
  gnn::DataLoader loader(graphs[graphs.train_mask], {.batch_size = 32, .shuffle = true});
  const auto rmse = [&](const gnn::Batch& part) { return gnn::rmse(model.forward(part), part.y); };

  const auto steps = [&](const gnn::TakeStep& step) {
    for (const auto& batch : loader)
      step([&] { return gnn::mse_loss(model.forward(batch), batch.y); });
  };
  const gnn::History history = trainer.fit({.epochs = 100,
                                            .batches = steps,
                                            .validate =
                                                [&] {
                                                  return gnn::Metrics{{"rmse", rmse(val)}};
                                                },
                                            .monitor = gnn::Monitor{"rmse"}});
  std::printf("best epoch %d  test RMSE %.4f\n", history.best_epoch,
              trainer.evaluate([&] { return rmse(test); }));
} catch (const gnn::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
