#include "tests/ranks/cut_graph.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(RanksPartitionedTypes);
GNN_SUITE_ON_ALL_DEVICES(RanksPartitionedModels);

/// Holds the layers of a model that a function describes.
struct Layers : Module {
  template <class Layer, class... Arguments>
  Layer& make(const Arguments&... arguments) {
    return adopt(std::to_string(count++), std::make_shared<Layer>(arguments...));
  }

  int count = 0;
};

using Forward = std::function<Tensor(const Data&)>;
using Recipe = Forward (*)(Layers&);

const models::BasicGNNOptions kTwoLayers{
    .in_channels = 5, .hidden_channels = 18, .num_layers = 2, .out_channels = 3, .dropout = 0.3};

template <class Layer>
Forward on_edges(const Layer& layer) {
  return [&](const Data& graph) { return layer.forward(graph.x, graph.edge_index); };
}

template <class Layer>
Forward on_edges_with(const Layer& layer, Tensor Data::*values) {
  return [&, values](const Data& graph) {
    return layer.forward(graph.x, graph.edge_index, graph.*values);
  };
}

Forward gcn(Layers& net) { return on_edges(net.make<models::GCN>(kTwoLayers)); }
Forward sage(Layers& net) { return on_edges(net.make<models::GraphSAGE>(kTwoLayers)); }
Forward gat(Layers& net) {
  return on_edges(net.make<models::GAT>(kTwoLayers, GATOptions{.heads = 3}));
}

Forward edge_network(Layers& net) {
  const MLPOptions options{.dropout = 0.2, .act = "silu", .norm = {}};
  auto& first = net.make<InteractionNetwork>(mlp({13, 8, 4}, options), mlp({9, 8, 6}, options));
  auto& second = net.make<InteractionNetwork>(mlp({16, 8, 4}, options), mlp({10, 3}, options));
  return [&](const Data& graph) {
    const auto [x, edges] = first(graph.x, graph.edge_index, graph.edge_attr);
    return second(x, graph.edge_index, edges).x;
  };
}

const std::pair<const char*, Recipe> kCommonModels[] = {
    {"gcn", gcn}, {"sage", sage}, {"gat", gat}, {"edge network", edge_network}};

Forward with_norm(Layers& net, const Norm& norm) {
  models::BasicGNNOptions options = kTwoLayers;
  options.norm = norm;
  options.jk = "cat";
  return on_edges(net.make<models::GraphSAGE>(options, SAGEConvOptions{.normalize = true}));
}

/// Written as with PyG, by gathers and scatters.
Forward by_hand(Layers& net) {
  auto& lin = net.make<Linear>(5, 3);
  return [&](const Data& graph) {
    const Tensor h = lin(graph.x), &from = graph.edge_index.source(),
                 &to = graph.edge_index.target();
    const Tensor sent =
        h[from] * scatter_softmax(h[to] * h[from], from) / degree(from, 30)[from].unsqueeze(1);
    return scatter(sent, to, {.dim_size = 30, .reduce = Reduce::Mean}) + global_mean_pool(h);
  };
}

const std::pair<const char*, Recipe> kOtherModels[] = {
    {"weighted gcn",
     [](Layers& net) { return on_edges_with(net.make<GCNConv>(5, 3), &Data::edge_weight); }},
    {"gat with edge features",
     [](Layers& net) {
       return on_edges_with(net.make<GATConv>(5, 3, GATOptions{.dropout = 0.3, .edge_dim = 3}),
                            &Data::edge_attr);
     }},
    {"gatv2",
     [](Layers& net) { return on_edges(net.make<GATv2Conv>(5, 3, GATOptions{.dropout = 0.3})); }},
    {"transformer",
     [](Layers& net) {
       const TransformerConvOptions options{.beta = true, .dropout = 0.3, .edge_dim = 3};
       return on_edges_with(net.make<TransformerConv>(5, 3, options), &Data::edge_attr);
     }},
    {"edge conv with batch norm",
     [](Layers& net) {
       return on_edges(net.make<EdgeConv>(mlp({10, 6, 3}, {.bias = false})));
     }},
    {"pna",
     [](Layers& net) {
       return on_edges(net.make<PNAConv>(5, 3, PNAConvOptions{.deg = tensor({1, 4, 9, 3})}));
     }},
    {"product",
     [](Layers& net) {
       return on_edges(net.make<SAGEConv>(5, 3, SAGEConvOptions{.aggr = "mul"}));
     }},
    {"batch norm", [](Layers& net) { return with_norm(net, "batch_norm"); }},
    {"layer norm", [](Layers& net) { return with_norm(net, "layer_norm"); }},
    {"graph norm", [](Layers& net) { return with_norm(net, "graph_norm"); }},
    {"by hand", by_hand},
    {"against the edges",
     [](Layers& net) {
       const GATOptions options{.dropout = 0.3, .edge_dim = 3, .flow = Flow::TargetToSource};
       return on_edges_with(net.make<GATConv>(5, 3, options), &Data::edge_attr);
     }},
    {"a table of nodes", [](Layers& net) -> Forward {
       auto& table = net.make<Embedding>(30, 4);
       auto& of_class =
           net.make<Embedding>(3, 4, EmbeddingOptions{.grad_storage = StorageKind::RowSparse});
       auto& conv = net.make<GCNConv>(4, 3);
       return [&](const Data& graph) {
         return conv(table.weight.data(), graph.edge_index) +
                conv(of_class(graph.y), graph.edge_index);
       };
     }}};

struct Trained {
  StateDict weights;
  std::vector<double> losses;
  Tensor scores;
};

Trained trained(Recipe recipe, const Data& graph, DType dtype) {
  manual_seed(1);
  Layers net;
  const Forward forward = recipe(net);
  net.to(graph.y.device());
  Trainer trainer(net, SGD({.lr = 0.2}),
                  {.precision = precision_in(dtype), .loss_scaler = {.init_scale = 256}});
  const FitPlan plan = node_classification(graph, [&] { return forward(graph); });
  std::vector<double> losses(2);
  for (double& loss : losses) loss = trainer.step(plan.loss).item<double>();
  return {whole_weights(net), losses,
          gather_whole(trainer.evaluate([&] { return forward(graph); }))};
}

void expect_as_in_one_process(const std::pair<const char*, Recipe>& model, const Target& target,
                              std::initializer_list<Cut> cuts) {
  const Data whole = graph_with_island(target.device, precision_in(target.dtype).input_type());
  const Trained expected = alone([&] { return trained(model.second, whole, target.dtype); });
  for (const Cut cut : cuts) {
    SCOPED_TRACE(std::string(model.first) + ", cut " + std::to_string(static_cast<int>(cut)));
    const Trained actual = trained(model.second, in_parts(whole, cut), target.dtype);
    const double allowed = tolerance(target.dtype);
    EXPECT_TRUE(is_close(tensor(actual.losses), Array({2}, expected.losses), allowed));
    EXPECT_TRUE(is_close(actual.scores, Array(expected.scores), allowed));
    // All weights on one scale, since some have a gradient that is 0 but for rounding.
    const auto joined = [](const StateDict& state) {
      std::vector<Tensor> all;
      for (const auto& [name, values] : state) {
        if (values.is_floating()) all.push_back(flatten(values).to(DType::Float64));
      }
      return StateDict{{"weights", cat(all)}};
    };
    expect_close(joined(actual.weights), joined(expected.weights), allowed);
  }
}

TEST_P(RanksPartitionedTypes, TrainAsOneProcessWithDropout) {
  for (const auto& model : kCommonModels)
    expect_as_in_one_process(model, GetParam(), {Cut::Scattered});
}

TEST_P(RanksPartitionedModels, TrainWithARankThatHasNoHaloNoTrainingNodeOrNoNode) {
  for (const auto& model : kCommonModels)
    expect_as_in_one_process(model, GetParam(), {Cut::Island, Cut::Idle});
}

TEST_P(RanksPartitionedModels, TrainWithOtherLayers) {
  for (const auto& model : kOtherModels) {
    // The emulated GPU is slow.
    device().is_cuda() ? expect_as_in_one_process(model, GetParam(), {Cut::Scattered})
                       : expect_as_in_one_process(model, GetParam(), {Cut::Scattered, Cut::Idle});
  }
}

TEST_P(RanksPartitionedModels, GiveWholeGradientsOfAnyOrderWithNoTrainer) {
  const Data whole = graph_with_island(device());
  for (const auto& [name, recipe] : kCommonModels) {
    const auto gradients = [make = recipe](Data graph) {
      manual_seed(1);
      Layers net;
      const Forward forward = make(net);
      net.to(device());
      const Tensor x = Tensor(graph.x).detach().requires_grad_();
      graph.x = x;
      const Tensor energy = sum(square(forward(graph)));
      const Tensor forces = grad(std::vector{energy}, {x}, {.create_graph = true})[0];
      (energy + mean(square(forces))).backward();
      std::vector<Tensor> of_weights;
      for (const Parameter& weight : net.parameters()) {
        if (weight.grad().defined()) of_weights.push_back(flatten(weight.grad()));
      }
      return Tensors{gather_whole(forces), gather_whole(x.grad()), cat(of_weights)};
    };
    const Tensors expected = alone([&] { return gradients(whole); });
    const Tensors actual = gradients(in_parts(whole, Cut::Scattered));
    for (size_t i = 0; i < actual.size(); ++i)
      EXPECT_TRUE(is_close(actual[i], Array(expected[i]))) << name << ", result " << i;
  }
}

TEST_P(RanksPartitionedModels, RefuseWhatNeedsTheWholeGraph) {
  const Data graph = in_parts(graph_with_island(device()), Cut::Scattered);
  EXPECT_REFUSED(to_undirected(graph.edge_index), "gather_whole");
  EXPECT_REFUSED(graph.subgraph(graph.train_mask), "gather_whole");
  EXPECT_REFUSED(dropout_edge(graph.edge_index), "gather_whole");
}

TEST_P(RanksPartitionedModels, RefuseAPartThatIsNoGraph) {
  const GraphPart part = own_part(graph_with_island({}).edge_index, owners_of(Cut::Scattered));
  const auto with = [&](Tensor GraphPart::*list, const Tensor& values) {
    GraphPart changed = part;
    changed.*list = values;
    return PartitionedGraph(changed);
  };
  EXPECT_REFUSED(with(&GraphPart::nodes, part.nodes + 1), "the nodes", "0 to 29", "outside");
  EXPECT_REFUSED(with(&GraphPart::edge_ids, part.edge_ids * 0), "the edge_ids", "twice");
  EXPECT_REFUSED(with(&GraphPart::sources, part.sources + 30), "neither its own nor in its halo");
  EXPECT_REFUSED(with(&GraphPart::targets, part.targets + 30), "not its own");
  EXPECT_REFUSED(with(&GraphPart::halo, {}), "halo must be a vector of integers");
  EXPECT_REFUSED(PartitionedGraph(part).node_part(zeros({31})), "node_part", "this rank's");
  EXPECT_REFUSED(own_part(graph_with_island({}).edge_index, arange(30) + 1), "the ranks are 0 to");
}

}  // namespace
}  // namespace gnn::test
