// Graph classification: GIN on MUTAG, scored by ten-fold cross-validation.
//
//     mutag_gin [FOLDER_OR_ZIP]    by default $GNN_DATA_DIR/tu/MUTAG

#include <gnn/gnn.h>

#include <cstdio>

struct GIN : gnn::Module {
  static constexpr int64_t kWidth = 32;

  GIN(int64_t features, int64_t classes)
      : head(adopt("head", gnn::mlp({kWidth, kWidth, classes}, {.dropout = 0.5, .norm = {}}))) {
    for (int i = 0; i < 3; ++i) {
      const auto network = gnn::mlp({i == 0 ? features : kWidth, kWidth, kWidth});
      convs.push_back(&add<gnn::GINConv>("convs." + std::to_string(i), network));
    }
  }

  gnn::Tensor forward(const gnn::Batch& batch) const {
    gnn::Tensor h = batch.x;
    for (const auto* conv : convs) h = gnn::relu(conv->forward(h, batch.edge_index));
    return head(gnn::global_add_pool(h, batch.batch, batch.num_graphs()));
  }

  gnn::MLP& head;
  std::vector<const gnn::GINConv*> convs;
};

int main(int argc, char** argv) try {
  const char* root = std::getenv("GNN_DATA_DIR");
  const auto path = argc > 1 ? argv[1] : std::filesystem::path(root ? root : ".") / "tu/MUTAG";
  const auto device = gnn::default_device();
  const gnn::Batch graphs = gnn::read_dataset(path).data.to(device);

  constexpr int kFolds = 10;
  const gnn::Tensor fold_of = gnn::stratified_folds(graphs.y, kFolds);
  double total = 0;
  for (int fold = 0; fold < kFolds; ++fold) {
    GIN model(graphs.num_features(), graphs.num_classes());
    model.to(device);
    gnn::Trainer trainer(model, gnn::Adam({.lr = 0.01}),
                         {.schedule = gnn::Schedule::step(20, 0.5)});
    gnn::DataLoader loader(graphs[fold_of != fold], {.batch_size = 32, .shuffle = true});
    trainer.fit({.epochs = 100, .batches = [&](const gnn::TakeStep& step) {
                   for (const auto& batch : loader) {
                     step([&] { return gnn::cross_entropy(model.forward(batch), batch.y); });
                   }
                 }});

    const gnn::Batch test = graphs[fold_of == fold];
    const double score =
        gnn::accuracy(trainer.evaluate([&] { return model.forward(test); }), test.y);
    std::printf("fold %d  accuracy %.4f\n", fold, score);
    total += score;
  }
  std::printf("mean test accuracy %.4f\n", total / kFolds);
} catch (const gnn::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
