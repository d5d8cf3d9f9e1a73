#include "tests/layers/layer_cases.h"

#include <gnn/gnn.h>

namespace gnn::test {
namespace {

using std::make_shared;

constexpr Flow kBackward = Flow::TargetToSource;

CaseMap sum_cases() {
  const auto weighted = edge_values("weight");
  const auto initial = [](const GCN2Conv& layer, In in) {
    return layer(in["x"], in["x_0"], in.edges());
  };
  const auto bounded = [](const ChebConv& layer, In in) {
    return layer.forward(in["x"], in.edges(), {}, {}, 3.0);
  };
  const ChannelPair pair(4, 5);
  return {
      {"gcn", of<GCNConv>(kPlain, 4, 3)},
      {"gcn_improved",
       of<GCNConv>(weighted, 4, 5, GCNConvOptions{.improved = true, .flow = kBackward})},
      {"gcn_raw_max",
       of<GCNConv>(weighted, 4, 3,
                   GCNConvOptions{.normalize = false, .bias = false, .aggr = "max"})},
      {"sage", of<SAGEConv>(kPlain, 4, 3)},
      {"sage_project",
       of<SAGEConv>(kPlain, 4, 5,
                    SAGEConvOptions{.aggr = "max", .normalize = true, .project = true})},
      {"sage_several",
       of<SAGEConv>(kPlain, 4, 3,
                    SAGEConvOptions{.aggr = {"sum", "min", "std", "var", "softmax"}})},
      {"sage_product",
       of<SAGEConv>(kPlain, 4, 3,
                    SAGEConvOptions{.aggr = "mul", .root_weight = false, .flow = kBackward})},
      {"sage_pair", of<SAGEConv>(paired("x_dst"), pair, 3)},
      {"graph", of<GraphConv>(weighted, 4, 3)},
      {"graph_pair", of<GraphConv>(paired("x_dst", "weight"), pair, 5, GraphConvOptions{"mean"})},
      {"cheb", of<ChebConv>(weighted, 4, 3, 3)},
      {"cheb_walk", of<ChebConv>(bounded, 4, 3, 4, ChebConvOptions{LaplacianNorm::Rw})},
      {"cheb_raw", of<ChebConv>(kPlain, 4, 3, 2, ChebConvOptions{LaplacianNorm::None, false})},
      {"sg", of<SGConv>(weighted, 4, 3, SGConvOptions{.K = 2})},
      {"appnp", of<APPNP>(weighted, 3, 0.2)},
      {"appnp_no_loops", of<APPNP>(kPlain, 2, 0.1, APPNPOptions{.add_self_loops = false})},
      {"gcn2", of<GCN2Conv>(initial, 4, 0.1)},
      {"gcn2_separate",
       of<GCN2Conv>(initial, 4, 0.2,
                    GCN2ConvOptions{.theta = 0.5, .layer = 2, .shared_weights = false})},
      {"rgcn", of<RGCNConv>(edge_values("type"), 4, 3, 4)},
      {"rgcn_bases",
       of<RGCNConv>(edge_values("type"), 4, 5, 4, RGCNConvOptions{.num_bases = 2, .aggr = "sum"})},
      {"rgcn_max_pair",
       of<RGCNConv>(paired("x_dst", "type"), pair, 3, 4, RGCNConvOptions{.aggr = "max"})}};
}

CaseMap attention_cases() {
  const auto featured = edge_values("attr");
  const auto weights = [](const auto& layer, In in) {
    return layer.forward_with_attention(in["x"], in.edges()).weights;
  };
  const ChannelPair pair(4, 5);
  const GATOptions two_heads = {.heads = 2};
  const GATOptions on_edges = {.heads = 2, .concat = false, .edge_dim = 3, .residual = true};
  using Transformer = TransformerConvOptions;
  return {
      {"gat", of<GATConv>(kPlain, 4, 3, two_heads)},
      {"gat_edges", of<GATConv>(featured, 4, 3, on_edges)},
      {"gat_filled",
       of<GATConv>(featured, 4, 3,
                   GATOptions{.negative_slope = 0.1, .edge_dim = 3, .fill_value = 0.5})},
      {"gat_pair", of<GATConv>(paired("x_dst"), pair, 3, two_heads)},
      {"gat_weights", of<GATConv>(weights, 4, 3, two_heads)},
      {"gat_backward",
       of<GATConv>(kPlain, 4, 3, GATOptions{.add_self_loops = false, .flow = kBackward})},
      {"gatv2", of<GATv2Conv>(kPlain, 4, 3, two_heads)},
      {"gatv2_edges", of<GATv2Conv>(featured, 4, 3, on_edges)},
      {"gatv2_shared",
       of<GATv2Conv>(kPlain, 4, 3, GATOptions{.bias = false, .share_weights = true})},
      {"gatv2_pair",
       of<GATv2Conv>(paired("x_dst"), pair, 3, GATOptions{.heads = 2, .add_self_loops = false})},
      {"transformer", of<TransformerConv>(kPlain, 4, 3, Transformer{.heads = 2})},
      {"transformer_edges",
       of<TransformerConv>(featured, 4, 3,
                           Transformer{.heads = 2, .concat = false, .beta = true, .edge_dim = 3})},
      {"transformer_pair",
       of<TransformerConv>(paired("x_dst"), pair, 3, Transformer{.heads = 2, .bias = false})},
      {"transformer_weights", of<TransformerConv>(weights, 4, 3, Transformer{.heads = 2})}};
}

CaseMap network_cases() {
  const auto nodes_then_edges = [](const InteractionNetwork& layer, In in) {
    const NodesAndEdges out = layer(in["x"], in.edges(), in["attr4"]);
    return cat({out.x, out.edge_attr});
  };
  const Tensor degrees = tensor({1, 4, 3, 0, 2});
  const PNAConvOptions towers = {
      .aggregators = {"sum", "var"},
      .scalers = {"identity", "amplification", "attenuation", "linear", "inverse_linear"},
      .deg = degrees,
      .edge_dim = 3,
      .towers = 2,
      .pre_layers = 2,
      .post_layers = 2,
      .divide_input = true,
      .act = "tanh"};
  return {
      {"gin", of<GINConv>(kPlain, tanh_mlp({4, 5, 3}), GINOptions{.eps = 0.25, .train_eps = true})},
      {"gin_pair", of<GINConv>(paired("x_dst4"), tanh_mlp({4, 3}), GINOptions{.aggr = "max"})},
      {"gine", of<GINEConv>(edge_values("attr4"), tanh_mlp({4, 5, 3}))},
      {"gine_mapped", of<GINEConv>(edge_values("attr"), tanh_mlp({4, 3}),
                                   GINOptions{.train_eps = true, .edge_dim = 3})},
      {"edge", of<EdgeConv>(kPlain, tanh_mlp({8, 5, 3}))},
      {"edge_mean_pair",
       of<EdgeConv>(paired("x_dst4"), tanh_mlp({8, 5, 3}), EdgeConvOptions{"mean"})},
      {"pna", of<PNAConv>(kPlain, 4, 3, PNAConvOptions{.deg = degrees})},
      {"pna_towers", of<PNAConv>(edge_values("attr"), 4, 4, towers)},
      {"interaction", of<InteractionNetwork>(kPlain, tanh_mlp({8, 5, 4}), tanh_mlp({8, 5, 4}))},
      {"interaction_edges",
       of<InteractionNetwork>(
           nodes_then_edges, tanh_mlp({12, 5, 4}), tanh_mlp({12, 5, 4}),
           InteractionNetworkOptions{.aggr = {"mean", "max"}, .residual = true})}};
}

CaseMap pool_cases() {
  const auto pool = [](auto* function) {
    return of<Module>([function](const Module&, In in) {
      return cat({function(in["x"], in["batch"], {}), function(in["x"], {}, {})});
    });
  };
  const auto pooled_and_summed = [](const TopKPooling& layer, In in) {
    const Pooled kept = layer(in["x"], in.edges(), in["attr4"], in["batch"]);
    const Tensor summed = MessagePassing().propagate(
        kept.edge_index, [&](const Edges& e) { return e.source(kept.x) * e.edge(kept.edge_attr); });
    const auto column = [&](const Tensor& values) {
      return values.to(summed.dtype()).unsqueeze(1);
    };
    return cat({kept.x + summed, column(kept.score), column(kept.batch)}, 1);
  };
  return {{"add_pool", pool(global_add_pool)},
          {"mean_pool", pool(global_mean_pool)},
          {"max_pool", pool(global_max_pool)},
          {"attention_pool",
           of<AttentionalAggregation>(kBatched, tanh_mlp({4, 3, 1}), tanh_mlp({4, 3}))},
          {"attention_pool_one", of<AttentionalAggregation>(kRows, make_shared<Linear>(4, 4))},
          {"topk", of<TopKPooling>(pooled_and_summed, 4,
                                   TopKPoolingOptions{.ratio = 0.6, .multiplier = 2})},
          {"topk_min_score",
           of<TopKPooling>(pooled_and_summed, 4, TopKPoolingOptions{.min_score = 0.15})}};
}

CaseMap dense_cases() {
  CaseMap cases = {
      {"batch_norm", of<BatchNorm>(kRows, 4)},
      {"batch_norm_cumulative",
       of<BatchNorm>(kRows, 4, BatchNormOptions{.eps = 0.1, .momentum = {}, .affine = false})},
      {"batch_norm_eval", of<BatchNorm>(kRows, 4)},
      {"layer_norm",
       of<LayerNorm>(kRows, 4, LayerNormOptions{.eps = 0.1, .mode = LayerNormMode::Graph})},
      {"layer_norm_batch",
       of<LayerNorm>(kBatched, 4, LayerNormOptions{.mode = LayerNormMode::Graph})},
      {"layer_norm_node", of<LayerNorm>(kRows, 4, LayerNormOptions{.mode = LayerNormMode::Node})},
      {"graph_norm", of<GraphNorm>(kRows, 4)},
      {"graph_norm_batch", of<GraphNorm>(kBatched, 4)},
      {"mlp", with(mlp({4, 5, 3}), kRows)},
      {"mlp_act_first",
       with(mlp({4, 5, 3},
                {.act = "elu", .act_first = true, .norm = "layer_norm", .plain_last = false}),
            kBatched)},
      {"sequential",
       with(sequential({make_shared<Linear>(4, 5), "gelu", make_shared<Linear>(5, 3)}), kRows)},
      {"sequential_graph",
       with(sequential({make_shared<GCNConv>(4, 5), "silu", make_shared<Linear>(5, 3)}),
            edge_values("weight"))},
      {"embedding", of<Embedding>([](const Embedding& table, In in) { return table(in["type"]); },
                                  4, 3, EmbeddingOptions{.padding_idx = 1})}};
  cases.at("batch_norm_eval").layer->eval();
  return cases;
}

CaseMap model_cases() {
  CaseMap cases;
  for (const auto& item : pyg_fixtures("pyg").items()) {
    if (!item.key().starts_with("model_")) continue;
    const std::shared_ptr<models::BasicGNN> model = make_model(item.value()["config"].dump());
    cases[item.key()] = with(model, [name = item.key()](const models::BasicGNN& net, In in) {
      return net(in["x"], in.edges(),
                 {.edge_weight = name == "model_gcn" ? in["weight"] : Tensor(),
                  .edge_attr = name == "model_gat" ? in["attr"] : Tensor(),
                  .batch = name == "model_sage_max" ? in["batch"] : Tensor()});
    });
  }
  return cases;
}

CaseMap first_cases() {
  CaseMap cases;
  for (auto* group : {sum_cases, attention_cases, network_cases, pool_cases, dense_cases,
                      model_cases, typed_cases}) {
    cases.merge(group());
  }
  return cases;
}

// Those named have a Linear before a maximum or a variance, or multiply their messages.
const bool kFirstAdded =
    add_family({"pyg", first_cases, {"edge", "interaction_edges", "pna_towers", "sage_product"}});

}  // namespace
}  // namespace gnn::test
