// Forecasting on a fixed graph: a recurrent GCN predicts next week's change in the cases of
// chickenpox in each county of Hungary. It trains on the first eight years, and is scored on the
// last two.
//
//     chickenpox_forecast [SEED]    reads $GNN_DATA_DIR/temporal/chickenpox.json

#include <gnn/gnn.h>

#include <cstdio>
#include <fstream>
#include <nlohmann/json.hpp>

constexpr int64_t kWeeks = 8, kWidth = 16;

// A GRU for each node, which hears each week what its neighbours saw and remember.
struct RecurrentGCN : gnn::Module {
  gnn::GCNConv& conv = add<gnn::GCNConv>("conv", 1 + kWidth, kWidth);
  gnn::GRUCell& gru = add<gnn::GRUCell>("gru", 1 + kWidth, kWidth);
  gnn::Linear& head = add<gnn::Linear>("head", kWidth, 1);

  gnn::Tensor forward(const gnn::Data& window) const {
    gnn::Tensor h = gnn::zeros({window.num_nodes(), kWidth}, window.x.dtype(), window.x.device());
    for (const gnn::Tensor& week : gnn::split(window.x, 1, 1))
      h = gru(gnn::cat({week, conv(gnn::cat({week, h}, 1), window.edge_index)}, 1), h);
    return head(h);
  }
};

template <class T>
gnn::Tensor matrix_of(const nlohmann::json& rows) {
  std::vector<gnn::Tensor> each;
  for (const auto& row : rows) each.push_back(gnn::tensor(row.get<std::vector<T>>()));
  return gnn::stack(each);
}

int main(int argc, char** argv) try {
  gnn::manual_seed(argc > 1 ? std::strtoull(argv[1], nullptr, 10) : 0);
  const char* root = std::getenv("GNN_DATA_DIR");
  const auto path = std::filesystem::path(root ? root : ".") / "temporal/chickenpox.json";
  gnn::require(std::filesystem::exists(path), path.string(), "no such file");
  const auto file = nlohmann::json::parse(std::ifstream(path));
  const gnn::Tensor series = matrix_of<float>(file.at("FX")).t();  // [counties, weeks]
  const gnn::EdgeIndex borders(matrix_of<int64_t>(file.at("edges")).t(), series.size(0));

  // One graph for each week, with the weeks before it as its features.
  const int64_t first_test = series.size(1) * 4 / 5;
  std::vector<gnn::Data> earlier, later;
  for (int64_t week = kWeeks; week < series.size(1); ++week) {
    (week < first_test ? earlier : later)
        .push_back({.x = series.slice(1, week - kWeeks, week),
                    .edge_index = borders,
                    .y = series.slice(1, week, week + 1)});
  }

  const auto device = gnn::default_device();
  RecurrentGCN model;
  model.to(device);
  gnn::Trainer trainer(model, gnn::Adam({.lr = 0.01}));
  gnn::DataLoader loader(earlier, {.batch_size = 32, .shuffle = true, .device = device});
  for (int epoch = 0; epoch < 15; ++epoch) {
    for (const auto& batch : loader)
      trainer.step([&] { return gnn::mse_loss(model.forward(batch), batch.y); });
  }

  const gnn::Batch test = gnn::Batch::from_data_list(later).to(device);
  const auto report = [&](const char* name, const gnn::Tensor& forecast) {
    std::printf("test MSE of %-22s %.4f\n", name, gnn::mse_loss(forecast, test.y).item());
  };
  report("the mean", gnn::full_like(test.y, gnn::mean(series.slice(1, 0, first_test)).item()));
  report("the same as last week", gnn::Tensor(test.x).slice(1, -1, kWeeks));
  report("the recurrent GCN", trainer.evaluate([&] { return model.forward(test); }));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
