#include <gnn/layers/conv/agnn_conv.h>
#include <gnn/layers/conv/arma_conv.h>
#include <gnn/layers/conv/cg_conv.h>
#include <gnn/layers/conv/deep_gcn_layer.h>
#include <gnn/layers/conv/dir_gnn_conv.h>
#include <gnn/layers/conv/dynamic_edge_conv.h>
#include <gnn/layers/conv/eg_conv.h>
#include <gnn/layers/conv/film_conv.h>
#include <gnn/layers/conv/gated_graph_conv.h>
#include <gnn/layers/conv/gcn_conv.h>
#include <gnn/layers/conv/gen_conv.h>
#include <gnn/layers/conv/gin_conv.h>
#include <gnn/layers/conv/gps_conv.h>
#include <gnn/layers/conv/knn_interpolate.h>
#include <gnn/layers/conv/mixhop_conv.h>
#include <gnn/layers/conv/nn_conv.h>
#include <gnn/layers/conv/point_net_conv.h>
#include <gnn/layers/conv/point_transformer_conv.h>
#include <gnn/layers/conv/res_gated_graph_conv.h>
#include <gnn/layers/conv/sage_conv.h>
#include <gnn/layers/conv/spline_conv.h>
#include <gnn/layers/conv/tag_conv.h>
#include <gnn/layers/conv/wl_conv.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/join.h>
#include <gnn/ops/shift.h>

#include "tests/layers/layer_cases.h"

namespace gnn::test {
namespace {

constexpr Flow kAgainst = Flow::TargetToSource;

CaseMap message_cases() {
  const auto featured = edge_values("attr");
  const auto paired_featured = paired("x_dst", "attr");
  const auto on_unit_cube = [](int64_t dim) {
    return [dim](const SplineConv& layer, In in) {
      return layer(in["x"], in.edges(), (in["attr"].slice(1, 0, dim) + 1) / 2);
    };
  };
  const ChannelPair pair(4, 5);
  const FiLMConvOptions typed = {.num_relations = 4,
                                 .nn =
                                     [] {
                                       return tanh_mlp({4, 4});
                                     },
                                 .act = "tanh",
                                 .flow = kAgainst};
  return {
      {"nn", of<NNConv>(featured, 4, 3, tanh_mlp({3, 5, 12}))},
      {"nn_pair", of<NNConv>(paired_featured, pair, 2, tanh_mlp({3, 8}),
                             NNConvOptions{.aggr = "max", .bias = false})},
      {"cg", of<CGConv>(featured, 4, CGConvOptions{.dim = 3, .batch_norm = true})},
      {"cg_pair", of<CGConv>(paired("x_dst"), pair, CGConvOptions{.aggr = "mean", .bias = false})},
      {"gated", of<GatedGraphConv>(edge_values("weight"), 5, 2)},
      {"res_gated",
       of<ResGatedGraphConv>(kPlain, 4, 3, ResGatedGraphConvOptions{.flow = kAgainst})},
      {"res_gated_edges",
       of<ResGatedGraphConv>(paired_featured, pair, 3, ResGatedGraphConvOptions{"tanh", 3, false})},
      {"gen", of<GENConv>(edge_values("attr4"), 4, 4, GENConvOptions{.t = 0.5, .learn_t = true})},
      {"gen_power",
       of<GENConv>(
           kPlain, 4, 3,
           GENConvOptions{
               .aggr = "powermean", .p = 2, .learn_p = true, .msg_norm = true, .norm = "layer"})},
      {"gen_several",
       of<GENConv>(
           paired_featured, pair, 2,
           GENConvOptions{.aggr = {"mean", "max"}, .norm = "none", .bias = true, .edge_dim = 3})},
      {"film", of<FiLMConv>(paired("x_dst"), pair, 3)},
      {"film_typed", of<FiLMConv>(edge_values("type"), 4, 2, typed)},
      {"spline", of<SplineConv>(on_unit_cube(3), 4, 2, 3, SplineConvOptions{.kernel_size = {2}})},
      {"spline_closed", of<SplineConv>(on_unit_cube(2), 4, 2, 2,
                                       SplineConvOptions{{4, 3}, {true, false}, 2, "add"})},
      {"spline_cubic",
       of<SplineConv>(on_unit_cube(1), 4, 3, 1,
                      SplineConvOptions{.kernel_size = {6}, .degree = 3, .flow = kAgainst})}};
}

CaseMap filter_cases() {
  const auto weighted = edge_values("weight");
  const auto colors = [](const Module&, In in) {
    WLConv refine;
    const Tensor x = in["x"], second = refine(refine(in["batch"], in.edges()), in.edges());
    const Tensor counts = refine.histogram(second, in["batch"])[in["batch"]];
    return cat({x * second.to(x.dtype()).unsqueeze(1), counts.to(x.dtype())}, 1);
  };
  return {{"tag", of<TAGConv>(weighted, 4, 3)},
          {"tag_max",
           of<TAGConv>(kPlain, 4, 3, TAGConvOptions{.K = 2, .normalize = false, .aggr = "max"})},
          {"arma", of<ARMAConv>(weighted, 4, 3, ARMAConvOptions{2, 3, false, "tanh"})},
          {"arma_shared", of<ARMAConv>(kPlain, 4, 2,
                                       ARMAConvOptions{.num_stacks = 3,
                                                       .num_layers = 2,
                                                       .shared_weights = true,
                                                       .bias = false,
                                                       .flow = kAgainst})},
          {"agnn", of<AGNNConv>(kPlain)},
          {"agnn_fixed", of<AGNNConv>(kPlain, AGNNConvOptions{false, false})},
          {"mixhop", of<MixHopConv>(weighted, 4, 3)},
          {"mixhop_wide", of<MixHopConv>(kPlain, 4, 5, MixHopConvOptions{{3, 1}, false})},
          {"eg", of<EGConv>(kPlain, 4, 4, EGConvOptions{{"symnorm", "max", "std"}, 2, 3})},
          {"eg_no_loops", of<EGConv>(kPlain, 4, 3, EGConvOptions{{"mean", "var"}, 1, 2, false})},
          {"wl", of<Module>(colors)}};
}

CaseMap block_cases() {
  const auto deep = [](const char* block, const GraphLayer& conv) {
    const auto norm = std::make_shared<LayerNorm>(4, LayerNormOptions{.mode = LayerNormMode::Node});
    return of<DeepGCNLayer>(kPlain, conv, norm, DeepGCNLayerOptions{"tanh", block});
  };
  const auto batched = [](const GPSConv& layer, In in) {
    return layer(in["x"], in.edges(), in["batch"], in["attr4"]);
  };
  return {
      {"deep", deep("res+", std::make_shared<GCNConv>(4, 4))},
      {"deep_res", deep("res", std::make_shared<SAGEConv>(4, 4))},
      {"deep_dense", deep("dense", std::make_shared<GCNConv>(4, 4))},
      {"dir_gcn", of<DirGNNConv<GCNConv>>(kPlain, 4, 3, DirGNNConvOptions<GCNConv>{0.25})},
      {"dir_sage", of<DirGNNConv<SAGEConv>>(kPlain, 4, 3, DirGNNConvOptions<SAGEConv>{0.5, false})},
      {"gps", of<GPSConv>(batched, 4, std::make_shared<GINEConv>(tanh_mlp({4, 4})),
                          GPSConvOptions{.heads = 2, .act = "tanh"})},
      {"gps_global",
       of<GPSConv>(kPlain, 4, std::nullopt, GPSConvOptions{.act = "gelu", .norm = {}})}};
}

CaseMap point_cases() {
  const auto on_points = [](const auto& layer, In in) {
    return layer(in["x"], in["x_0"].slice(1, 0, 3), in.edges());
  };
  const auto both = [](In in) {
    return FeaturePair(in["x_0"].slice(1, 0, 3), in["x_dst4"].slice(1, 0, 3));
  };
  const auto positions_alone = [both](const PointNetConv& layer, In in) {
    return layer.forward({}, both(in), in.pair_edges());
  };
  const auto between = [both](const PointTransformerConv& layer, In in) {
    return layer.forward({in["x"], in["x_dst"]}, both(in), in.pair_edges());
  };
  const auto two_sets = [](const DynamicEdgeConv& layer, In in) {
    return layer({in["x"], in["x_dst4"]});
  };
  const auto interpolated = [](const Module&, In in) {
    return knn_interpolate(in["x"], in["x_0"], flip(in["x_0"], 1), {in["batch"], in["batch"], 2});
  };
  return {
      {"dynamic_edge", of<DynamicEdgeConv>(kBatched, tanh_mlp({8, 5, 3}), 3)},
      {"dynamic_edge_pair",
       of<DynamicEdgeConv>(two_sets, tanh_mlp({8, 3}), 2, DynamicEdgeConvOptions{"mean"})},
      {"point_net", of<PointNetConv>(on_points, tanh_mlp({7, 5, 4}), tanh_mlp({4, 3}))},
      {"point_net_pair", of<PointNetConv>(positions_alone, tanh_mlp({3, 5, 3}), nullptr,
                                          PointNetConvOptions{false, "mean"})},
      {"point_transformer",
       of<PointTransformerConv>(
           on_points, 4, 3, PointTransformerConvOptions{tanh_mlp({3, 4, 3}), tanh_mlp({3, 4, 3})})},
      {"point_transformer_pair", of<PointTransformerConv>(between, ChannelPair(4, 5), 3)},
      {"knn_interpolate", of<Module>(interpolated)}};
}

CaseMap conv_cases() {
  CaseMap cases;
  for (auto* group : {message_cases, filter_cases, block_cases, point_cases}) cases.merge(group());
  return cases;
}

// Those named have a Linear before a maximum, or are SplineConv.
const bool kConvsAdded = add_family(
    {"conv",
     conv_cases,
     {"nn_pair", "dynamic_edge", "point_net", "spline", "spline_closed", "spline_cubic"}});

}  // namespace
}  // namespace gnn::test
