// SIGN on Cora: the graph is used once, by a transform, and the model is then a plain network.

#include <gnn/gnn.h>

#include <cstdio>

constexpr int kHops = 2, kHidden = 64, kRuns = 5;

struct Net : gnn::Module {
  Net(int64_t features, int64_t classes)
      : lin(add<gnn::Linear>("lin", (kHops + 1) * kHidden, classes)) {
    for (int i = 0; i <= kHops; ++i)
      lins.push_back(&add<gnn::Linear>("lins." + std::to_string(i), features, kHidden));
  }

  gnn::Tensor forward(const gnn::Data& rows) const {
    std::vector<gnn::Tensor> hs = {lins[0]->forward(rows.x)};
    for (int i = 1; i <= kHops; ++i)
      hs.push_back(lins[i]->forward(rows.node(std::string("x").append(std::to_string(i)))));
    return lin(gnn::dropout(gnn::relu(gnn::cat(hs, 1)), 0.5, training()));
  }

  gnn::Linear& lin;
  std::vector<const gnn::Linear*> lins;
};

int main() try {
  const gnn::Compose prepare({gnn::normalize_features, gnn::SIGN(kHops), gnn::to_sparse_features});
  const auto data = prepare(gnn::load_planetoid("Cora")).to(gnn::default_device());
  const auto train = data.subgraph(data.train_mask), val = data.subgraph(data.val_mask),
             test = data.subgraph(data.test_mask);
  double total = 0;
  for (int run = 0; run < kRuns; ++run) {
    Net model(data.num_features(), data.num_classes());
    model.to(gnn::default_device());
    gnn::Adam optimizer(model.parameters(), {.lr = 0.01, .weight_decay = 5e-4});
    double best = 0, score = 0;
    for (int epoch = 0; epoch < 100; ++epoch) {
      model.train();
      optimizer.zero_grad();
      gnn::cross_entropy(model.forward(train), train.y).backward();
      optimizer.step();
      model.eval();
      const gnn::NoGradGuard no_grad;
      if (const double found = gnn::accuracy(model.forward(val), val.y); found > best) {
        best = found;
        score = gnn::accuracy(model.forward(test), test.y);
      }
    }
    total += score;
  }
  std::printf("test accuracy %.4f\n", total / kRuns);
} catch (const gnn::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
