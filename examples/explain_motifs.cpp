// GNNExplainer finds the houses that are planted in a graph. An argument names a .npy for its
// edges.

#include <gnn/gnn.h>

#include <cstdio>

int main(int argc, char** argv) try {
  const auto device = gnn::default_device();
  const auto data = gnn::Constant()(gnn::ba_shapes()).to(device);
  if (argc > 1) gnn::write_npy(argv[1], data.edge_index.to_tensor());
  const auto test = gnn::remainder(gnn::arange(data.num_nodes(), device), 6) == 0, train = ~test;

  gnn::models::GCN model(
      {.in_channels = 1, .hidden_channels = 20, .num_layers = 3, .out_channels = 4});
  model.to(device);
  gnn::Adam optimizer(model.parameters(), {.lr = 0.005, .weight_decay = 0.005});
  for (int epoch = 0; epoch < 800; ++epoch) {
    optimizer.zero_grad();
    gnn::cross_entropy(model(data.x, data.edge_index)[train], data.y[train]).backward();
    optimizer.step();
  }
  const auto out = model(data.x, data.edge_index);
  std::printf("test accuracy %.4f\n", gnn::accuracy(out[test], data.y[test]));

  const gnn::Explainer explainer(model, {.algorithm = gnn::GNNExplainer{.epochs = 100},
                                         .node_mask_type = gnn::MaskType::Attributes});
  std::vector<gnn::Tensor> scores, truth;
  for (int64_t node = 400; node < data.num_nodes(); node += 37) {
    const auto index = gnn::tensor({node}).to(device);
    const auto why = explainer(data.x, data.edge_index, {.index = index, .target = data.y});
    const auto near = gnn::k_hop_subgraph(index, 3, data.edge_index).edge_mask;
    scores.push_back(why.edge_mask[near]);
    truth.push_back(data.edge("edge_mask")[near]);
  }
  std::printf("edge AUC %.4f\n", gnn::roc_auc(gnn::cat(scores), gnn::cat(truth)));
} catch (const gnn::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
