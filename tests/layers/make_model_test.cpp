#include <fmt/core.h>
#include <gnn/gnn.h>

#include "tests/support/devices.h"

namespace gnn::test {
namespace {

std::string config(const char* model, const char* more) {
  return fmt::format(
      R"({{"model": "{}", "in_channels": 3, "hidden_channels": 4, "num_layers": 2{}}})", model,
      more);
}

TEST(MakeModel, BuildsWhatItIsTold) {
  const auto model = make_model(R"({"model": "GAT", "in_channels": 13, "hidden_channels": 18,
      "num_layers": 3, "out_channels": 5, "heads": 2, "v2": true})");
  const EdgeIndex edges(tensor({{0}, {1}}), 2);
  EXPECT_EQ(model->forward(ones({2, 13}), edges).shape(), (Shape{2, 5}));
  std::map<std::string, Shape> shapes;
  for (const auto& [name, value] : model->named_parameters()) shapes[name] = value.data().shape();
  EXPECT_EQ(shapes.at("convs.0.att"), (Shape{1, 2, 9}));
  EXPECT_EQ(shapes.at("convs.2.att"), (Shape{1, 2, 5}));
  EXPECT_REFUSED(model->forward(ones({2, 13}), edges, {.edge_weight = ones({1})}), "edge_weight");
  EXPECT_REFUSED(model->forward(ones({2, 12}), edges), "GAT", "13", "12");
}

TEST(MakeModel, ReadsAnyLetterCaseAndAFileSavedOnWindows) {
  const auto model = make_model(
      "\xEF\xBB\xBF\r\n{\"Model\": \"graphsage\",\r\n\"IN_CHANNELS\": 3, \"hidden_channels\": "
      "4.0,\r\n"
      "\"num_layers\": 2, \"act\": \"LeakyReLU\", \"norm\": \"BatchNorm\", \"jk\": null}\r\n");
  EXPECT_EQ(model->out_channels(), 4);
  EXPECT_EQ(model->named_buffers().front().first, "norms.0.module.running_mean");
}

TEST(MakeModel, ImprovesOnlyWeightedGraphsAsPygDoes) {
  const auto model = make_model(R"({"model": "GCN", "in_channels": 1, "hidden_channels": 1,
      "num_layers": 1, "bias": false, "improved": true})");
  model->load_state_dict({{"convs.0.lin.weight", ones({1, 1})}});
  const EdgeIndex edges(tensor({{0, 1}, {1, 0}}), 2);
  const Tensor x = tensor({{6.0}, {0.0}});
  EXPECT_TRUE(is_close(model->forward(x, edges), Array({2, 1}, {3, 3})));
  EXPECT_TRUE(
      is_close(model->forward(x, edges, {.edge_weight = ones({2})}), Array({2, 1}, {4, 2})));
}

TEST(MakeModel, NamesEachMistake) {
  const std::pair<std::string, std::string> mistakes[] = {
      {config("GAT", R"(, "head": 2)"), "did you mean 'heads'"},
      {config("GAT", R"(, "num_heads": 2)"), "did you mean 'heads'"},
      {config("GCN", R"(, "v2": true)"), "unknown key 'v2'; the choices"},
      {config("GCN", R"(, "bias": null)"), "true or false"},
      {config("GAT", R"(, "edge_dim": 0)"), "edge_dim"},
      {config("GAT", R"(, "fill_value": "men")"), "did you mean 'mean'"},
      {config("GCN", R"(, "act": "softplus", "act_kwargs": {"beta": 0})"), "beta"},
      {config("GCN", R"(, "heads": 2)"), "unknown key 'heads'"},
      {config("GCN", R"(, "cached": true)"), "cached"},
      {config("GCN", R"(, "aggr_kwargs": {"t": 2})"), "aggr_kwargs"},
      {config("GCN", R"(, "aggr": ["sum", "max"])"), "one aggregation"},
      {config("GCN", R"(, "aggr": [])"), "aggr"},
      {config("GCN", R"(, "aggr": "middle")"), "middle"},
      {config("GCN", R"(, "act": "prelu")"), "prelu"},
      {config("GCN", R"(, "act_kwargs": {"alpha": 2})"), "act_kwargs: unknown key 'alpha'"},
      {config("GCN", R"(, "norm": "pair_norm")"), "pair_norm"},
      {config("GCN", R"(, "norm_kwargs": {"eps": 1})"), "norm_kwargs: unknown key 'eps'"},
      {config("GCN", R"(, "jk": "mean")"), "mean"},
      {config("GCN", R"(, "dropout": 50)"), "dropout"},
      {config("GCN", R"(, "dropout": "0.5")"), "must be a number"},
      {config("GCN", R"(, "out_channels": 2.5)"), "whole number"},
      {config("GCN", R"(, "out_channels": 1e30)"), "below 2^31"},
      {config("GCN", R"(, "Num_Layers": 3)"), "twice"},
      {config("GAT", R"(, "heads": 3)"), "divisible"},
      {config("GAT", R"(, "share_weights": true)"), "GATv2Conv"},
      {config("GraphSage2", ""), "did you mean 'GraphSAGE'"},
      {R"({"model": "GCN", "in_channels": 3, "hiden_channels": 4})",
       "did you mean 'hidden_channels'"},
      {R"({"model": "GCN", "in_channels": 3, "hidden_channels": 4})", "num_layers"},
      {R"({"model": "GCN", "in_channels": -2, "hidden_channels": 4, "num_layers": 1})",
       "in_channels"},
      {R"({"model": "GCN", "in_channels": 1, "hidden_channels": 4, "num_layers": 1e9})", "at most"},
      {R"({"modle": "GCN"})", "did you mean 'model'"},
      {"{'model': 'GCN'}", "line 1"},
      {"", "not JSON"},
      {std::string(20'000, '[') + std::string(20'000, ']'), "object"},
      {std::string(100'000, ' '), "at most"}};
  for (const auto& mistake : mistakes) {
    EXPECT_REFUSED(make_model(mistake.first), mistake.second) << mistake.first.substr(0, 200);
  }
}

}  // namespace
}  // namespace gnn::test
