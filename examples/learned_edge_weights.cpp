// Learns which edges to trust. Half of the citations in this graph join unrelated papers; a scorer
// gives each edge a weight from its two ends, and is trained through the sparse matrix's values.

#include <gnn/gnn.h>

#include <cstdio>

struct Net : gnn::Module {
  gnn::Linear& encode = add<gnn::Linear>("encode", 1433, 16);
  gnn::Linear& classify = add<gnn::Linear>("classify", 16, 7);

  /// The softmax, over each node's incoming edges, of how alike their two ends are.
  static gnn::SparseMatrix trust(const gnn::Tensor& h, const gnn::EdgeIndex& edges) {
    const auto looped = gnn::add_remaining_self_loops(edges).edge_index;
    return gnn::softmax(gnn::sddmm(looped.adjacency(), h, h.t()) / 4);
  }

  gnn::Tensor embed(const gnn::Data& data) const {
    return gnn::tanh(encode(gnn::dropout(data.x, 0.5, training())));
  }

  gnn::Tensor forward(const gnn::Data& data) const {
    const auto h = embed(data);
    const auto weights = trust(h, data.edge_index);
    return classify(gnn::matmul(weights, gnn::matmul(weights, h)));
  }
};

int main() {
  const auto device = gnn::default_device();
  const auto graph = gnn::citation_graph({.homophily = 0.5, .train_per_class = 100});
  const auto data = gnn::to_sparse_features(graph).to(device);

  Net net;
  net.to(device);
  gnn::Trainer trainer(net, gnn::Adam({.lr = 0.01, .weight_decay = 5e-4}));
  const auto history =
      trainer.fit(gnn::node_classification(data, [&] { return net.forward(data); }));
  std::printf("test accuracy %.3f\n", history.best().metrics.at("test_accuracy"));

  const auto weights = Net::trust(net.embed(data), data.edge_index);
  const auto& to = weights.pattern().row_indices();
  const auto& from = weights.pattern().col_indices();
  const auto agree = data.y[to] == data.y[from];
  std::printf("mean weight within a class %.3f, between classes %.3f\n",
              gnn::mean(weights.values()[agree & (to != from)]).item(),
              gnn::mean(weights.values()[~agree]).item());
}
