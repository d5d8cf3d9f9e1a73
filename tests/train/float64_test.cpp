// Nothing passes through fp32 on its way: each value here would change if it did.

#include <gnn/gnn.h>

#include "tests/support/devices.h"
#include "tests/support/tables.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_DEVICES(Float64);

constexpr double kClose = 1 + 1e-12;

TEST_P(Float64, IsGivenOnlyWhereItIsAskedFor) {
  EXPECT_EQ(tensor({0.1}).dtype(), DType::Float32);
  EXPECT_EQ(tensor<double>({kClose, 2})[0].item<double>(), kClose);
  EXPECT_EQ(tensor<double>({{kClose, 2}, {3, 4}}).dtype(), DType::Float64);
  EXPECT_EQ(promote_types(DType::Float16, DType::BFloat16), DType::Float32);
  EXPECT_EQ(promote_types(DType::Float64, DType::Float16), DType::Float64);
  EXPECT_EQ(promote_types(DType::Int64, DType::Float16), DType::Float16);
  EXPECT_REFUSED(empty({1}, static_cast<DType>(99)),
                 "99");  // NOLINT(clang-analyzer-optin.core.EnumCastOutOfRange)

  const Tensor x = full({1, 1}, kClose, DType::Float64, device());
  const AutocastGuard autocast(DType::BFloat16);
  EXPECT_TRUE(has_values(sum(matmul(x, ones_like(x))), {kClose}));
  EXPECT_REFUSED(matmul(x, ones({1, 1}, DType::Float32, device())), "float64", "float32");
}

TEST_P(Float64, TrainsAsAPlainLoopDoes) {
  for (const StorageKind storage : {StorageKind::Dense, StorageKind::RowSparse}) {
    const Parameter weight(full({1, 1}, 0.3, DType::Float64, device()), {.storage = storage});
    Adam adam({.lr = 0.1, .weight_decay = 0.01});
    adam.add_parameters({weight});
    double w = 0.3, first = 0, second = 0;
    for (int step = 1; step <= 5; ++step) {
      adam.zero_grad();
      sum(sin(weight[indices({0})])).backward();
      adam.step();
      const double g = std::cos(w) + 0.01 * w;
      first = 0.9 * first + 0.1 * g;
      second = 0.999 * second + 0.001 * g * g;
      w -= 0.1 * first / (1 - std::pow(0.9, step)) /
           (std::sqrt(second / (1 - std::pow(0.999, step))) + 1e-8);
    }
    EXPECT_NEAR(weight[indices({0})].item<double>(), w, 1e-13);
  }
}

TEST_P(Float64, SurvivesEveryFile) {
  const Scratch scratch;
  Linear saved(1, 1), loaded(1, 1);
  for (Linear* model : {&saved, &loaded}) model->to(DType::Float64);
  saved.to(device());
  saved.weight.assign(full({1, 1}, kClose, DType::Float64));

  write_npy(scratch / "w.npy", saved.weight);
  EXPECT_EQ(read_npy(scratch / "w.npy").dtype(), DType::Float32);
  EXPECT_TRUE(has_values(read_npy(scratch / "w.npy", DType::Float64), {kClose}));
  EXPECT_TRUE(has_values(from_dlpack(to_dlpack(saved.weight)), {kClose}));

  write_safetensors(scratch / "w.safetensors", saved.state_dict());
  loaded.load_state_dict(read_state_dict(scratch / "w.safetensors"));
  EXPECT_TRUE(has_values(loaded.weight, {1}));
  loaded.load_state_dict(read_state_dict(scratch / "w.safetensors", DType::Float64));
  EXPECT_TRUE(has_values(loaded.weight, {kClose}));

  loaded.weight.assign(zeros({1, 1}));
  save_weights(scratch / "w.h5", saved);
  load_weights(scratch / "w.h5", loaded);
  EXPECT_TRUE(has_values(loaded.weight, {kClose}));
}

TEST_P(Float64, ReachesThePredictionsFromATable) {
  const Scratch scratch;
  const auto value = [](int i) { return 1 + i * 1e-10; };
  scratch.write("edges.csv", table_text("source,target,weight", 30, [&](int i) {
                  return fmt::format("{},{},{}", i, (i + 1) % 30, value(i + 1));
                }));
  scratch.write("nodes.csv", table_text("id,size,label", 30, [&](int i) {
                  return fmt::format("{},{},{}", i, value(i), 1000 + i * 1e-3);
                }));
  Settings settings = {
      {"data", scratch / "edges.csv"}, {"data.nodes", scratch / "nodes.csv"}, {"epochs", 2}};
  settings.set({to_string(device()), "fp64"});
  run_training(settings, {.checkpoint = scratch / "run.h5", .on_note = nullptr});

  const GraphDataset dataset = load_dataset(settings, nullptr);
  EXPECT_EQ(dataset.data.edge_weight[0].item<double>(), value(1));
  EXPECT_EQ(dataset.data.y[1].item<double>(), 1000.001);
  EXPECT_EQ(dataset.data.x.to_dense()[1].item<double>(), value(1));

  const Predictor predictor(scratch / "run.h5",
                            {.compute = {to_string(device())}, .on_note = nullptr});
  const Predictions predictions = predictor.predict(predictor.read());
  ASSERT_EQ(predictions.out.dtype(), DType::Float64);
  const std::string csv = predictions.to_csv().text;
  EXPECT_EQ(std::stod(csv.substr(csv.rfind(',') + 1)), predictions.out[-1].item<double>());
  convert({{"data", scratch / "run.h5"}}, scratch / "w.safetensors");
  for (const auto& [name, weight] : read_state_dict(scratch / "w.safetensors", DType::Float64)) {
    if (name.ends_with(".weight")) {
      EXPECT_TRUE(has_same_bits(weight, predictor.module().get_parameter(name))) << name;
      EXPECT_FALSE(has_same_bits(weight, weight.to(DType::Float32).to(DType::Float64))) << name;
    }
  }
}

}  // namespace
}  // namespace gnn::test
