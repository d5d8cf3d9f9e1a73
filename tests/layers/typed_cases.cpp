#include <gnn/layers/conv/gat_conv.h>
#include <gnn/layers/conv/gcn_conv.h>
#include <gnn/layers/conv/graph_conv.h>
#include <gnn/layers/conv/han_conv.h>
#include <gnn/layers/conv/hetero_conv.h>
#include <gnn/layers/conv/hgt_conv.h>
#include <gnn/layers/conv/rgat_conv.h>
#include <gnn/layers/conv/rgcn_conv.h>
#include <gnn/layers/conv/sage_conv.h>
#include <gnn/models/autoencoder.h>
#include <gnn/models/kge.h>
#include <gnn/models/light_gcn.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>

#include "tests/layers/layer_cases.h"

namespace gnn::test {
namespace {

const Metadata kCaseTypes = {{"a", "b", "c"},
                             {{"a", "self", "a"},
                              {"a", "to", "b"},
                              {"b", "rev", "a"},
                              {"c", "feeds", "a"},
                              {"c", "to", "b"},
                              {"a", "none", "b"}}};
const std::map<std::string, int64_t> kCaseWidths = {{"a", 4}, {"b", 5}, {"c", 4}};

TensorDict case_features(const LayerInputs& in) {
  return {{"a", in["x"]}, {"b", in["x_dst"]}, {"c", in["x_0"]}};
}

EdgeIndexDict case_relations(const LayerInputs& in, int relations = 6) {
  const EdgeIndex pairs = in.pair_edges();
  const auto some = [&](int64_t end, int64_t step) {
    return EdgeIndex(in["pair_edges"].slice(1, 0, end, step), pairs.num_sources(),
                     pairs.num_targets());
  };
  const EdgeIndex graphs[] = {
      in.edges(), pairs, pairs.reversed(), in.edges().reversed(), some(pairs.num_edges(), 2),
      some(0, 1)};
  EdgeIndexDict edges;
  for (int r = 0; r < relations; ++r) edges[kCaseTypes.edge_types[r]] = graphs[r];
  return edges;
}

Tensor all_flat(std::vector<Tensor> parts) {
  for (Tensor& part : parts) part = part.reshape({part.numel()});
  return cat(parts);
}

Tensor reached_types(const TensorDict& out) { return all_flat({out.at("a"), out.at("b")}); }

auto on_types(int relations = 6) {
  return [relations](const auto& layer, const LayerInputs& in) {
    return reached_types(layer(case_features(in), case_relations(in, relations)));
  };
}

ChannelPair widths_of(const EdgeType& relation) {
  return {kCaseWidths.at(relation.source), kCaseWidths.at(relation.target)};
}

template <class Layer>
std::shared_ptr<HeteroConv> hetero_of(const char* aggr, int64_t out,
                                      const typename Layer::Options& options = {}) {
  HeteroConv::Convs convs;
  for (const EdgeType& relation : kCaseTypes.edge_types)
    convs.emplace_back(relation, std::make_shared<Layer>(widths_of(relation), out, options));
  return std::make_shared<HeteroConv>(convs, HeteroConvOptions{.aggr = aggr});
}

struct Converted : Module, Callable<Converted> {
  HeteroConv& conv = adopt(
      "conv",
      to_hetero([](const EdgeType& r) { return std::make_shared<SAGEConv>(widths_of(r), 3); },
                {{"a", "b"}, {kCaseTypes.edge_types.begin(), kCaseTypes.edge_types.begin() + 3}}));
  TensorDict forward(const TensorDict& x, const EdgeIndexDict& edges) const {
    return conv(x, edges);
  }
};

std::map<std::string, LayerCase> dictionary_cases() {
  const auto weighted = [](const HeteroConv& layer, const LayerInputs& in) {
    return reached_types(layer.forward(
        case_features(in), case_relations(in, 3),
        {{kCaseTypes.edge_types[0], in["weight"]}, {kCaseTypes.edge_types[1], in["weight"]}}));
  };
  const auto semantic = [](const HANConv& layer, const LayerInputs& in) {
    return reached_types(
        layer.forward_with_attention(case_features(in), case_relations(in)).semantic_attention);
  };
  return {
      {"hetero_sage", with(hetero_of<SAGEConv>("sum", 3), on_types())},
      {"hetero_sage_mean",
       with(hetero_of<SAGEConv>("mean", 3, {.aggr = "sum", .root_weight = false}), on_types())},
      {"hetero_sage_max", with(hetero_of<SAGEConv>("max", 3), on_types())},
      {"hetero_gat_cat", with(hetero_of<GATConv>("cat", 2, {.add_self_loops = false}), on_types())},
      {"hetero_weighted_min", with(hetero_of<GraphConv>("min", 3), weighted)},
      {"to_hetero", of<Converted>(on_types(3))},
      {"hgt", of<HGTConv>(on_types(), kCaseWidths, 4, kCaseTypes, HGTConvOptions{.heads = 2})},
      {"hgt_some", of<HGTConv>(on_types(1), kCaseWidths, 5, kCaseTypes)},
      {"han", of<HANConv>(on_types(), kCaseWidths, 4, kCaseTypes, HANConvOptions{.heads = 2})},
      {"han_some",
       of<HANConv>(on_types(4), kCaseWidths, 3, kCaseTypes, HANConvOptions{.negative_slope = 0.1})},
      {"han_weights", of<HANConv>(semantic, kCaseWidths, 4, kCaseTypes)}};
}

Tensor ids_below(int64_t limit, const LayerInputs& in) {
  return remainder(arange(in["x"].size(0), in["x"].device()), limit);
}

std::map<std::string, LayerCase> edge_type_cases() {
  const auto typed = [](const auto& layer, const LayerInputs& in) {
    return layer(in["x"], in.edges(), in["type"]);
  };
  const auto by_ids = [](const RGCNConv& layer, const LayerInputs& in) {
    return layer(ids_below(5, in), in.edges(), in["type"]);
  };
  const auto rgat = [](RGATConvOptions options) {
    options.heads = 2;
    const auto call = [has_attr = options.edge_dim.has_value()](const RGATConv& layer,
                                                                const LayerInputs& in) {
      return layer(in["x"], in.edges(), in["type"], has_attr ? in["attr"] : Tensor());
    };
    return of<RGATConv>(call, 4, 3, 4, options);
  };
  const auto rows = [](const HeteroLinear& layer, const LayerInputs& in) {
    return layer(in["attr4"], in["type"]);
  };
  const char* multiplied = "multiplicative-self-attention";
  return {{"hetero_linear", of<HeteroLinear>(rows, 4, 3, 4)},
          {"rgat", rgat({})},
          {"rgat_within", rgat({.num_bases = 2,
                                .attention_mechanism = "within-relation",
                                .concat = false,
                                .edge_dim = 3})},
          {"rgat_multiplied", rgat({.num_blocks = 2,
                                    .mod = "additive",
                                    .attention_mode = multiplied,
                                    .dim = 2,
                                    .edge_dim = 3})},
          {"rgat_scaled", rgat({.mod = "scaled", .bias = false})},
          {"rgat_f_additive", rgat({.mod = "f-additive"})},
          {"rgat_f_scaled",
           rgat({.mod = "f-scaled", .attention_mode = multiplied, .dim = 2, .concat = false})},
          {"rgcn_blocks", of<RGCNConv>(typed, 4, 6, 4, RGCNConvOptions{.num_blocks = 2})},
          {"rgcn_backward",
           of<RGCNConv>(typed, 4, 3, 4, RGCNConvOptions{.flow = Flow::TargetToSource})},
          {"rgcn_ids", of<RGCNConv>(by_ids, 5, 3, 4)},
          {"rgcn_ids_bases",
           of<RGCNConv>(by_ids, 5, 3, 4, RGCNConvOptions{.num_bases = 2, .aggr = "sum"})}};
}

Tensor triple_scores(const KGEModel& model, const LayerInputs& in) {
  const Tensor ends = remainder(in["edges"], 12), head = ends[0], tail = ends[1];
  const auto few = [](const Tensor& ids) { return ids.slice(0, 0, 3); };
  return all_flat({model(head, in["type"], tail), model.score_tails(few(head), few(in["type"])),
                   model.score_heads(few(in["type"]), few(tail))});
}

struct TwoHeads : Module {
  GCNConv& mu = add<GCNConv>("mu", 4, 3);
  GCNConv& logstd = add<GCNConv>("logstd", 4, 3);
  std::pair<Tensor, Tensor> forward(const Tensor& x, const EdgeIndex& edges) const {
    return {mu(x, edges), logstd(x, edges)};
  }
};

std::map<std::string, LayerCase> link_model_cases() {
  const auto light = [](bool is_weighted) {
    return [is_weighted](const LightGCN& model, const LayerInputs& in) {
      const LightGCNInputs inputs{is_weighted ? in["weight"] : Tensor(), ids_below(12, in)};
      const Tensor good = model(in.edges(), in.edges(), inputs);
      const Tensor bad = model(in.edges(), in["pair_edges"], inputs);
      return all_flat(
          {good, model.recommendation_loss(good, bad, remainder(in["edges"][0], 12), 0.5)});
    };
  };
  const auto autoencode = [](auto& model, const LayerInputs& in) {
    const Tensor z = model.encode(in["x"], in.edges());
    std::vector parts = {model.decode(z, in.edges()),
                         model.recon_loss(z, in.edges(), in["pair_edges"])};
    if constexpr (requires { model.kl_loss(); }) parts.push_back(model.kl_loss());
    return all_flat(parts);
  };
  const auto variational = std::make_shared<VGAE<TwoHeads>>(std::make_shared<TwoHeads>());
  variational->eval();
  return {{"trans_e", of<TransE>(&triple_scores, 12, 4, 3)},
          {"trans_e_euclidean", of<TransE>(&triple_scores, 12, 4, 3, KGEOptions{.p_norm = 2})},
          {"dist_mult", of<DistMult>(&triple_scores, 12, 4, 3)},
          {"compl_ex", of<ComplEx>(&triple_scores, 12, 4, 3)},
          {"rotat_e", of<RotatE>(&triple_scores, 12, 4, 3, KGEOptions{.margin = 2})},
          {"light_gcn", of<LightGCN>(light(false), 12, 3, 2)},
          {"light_gcn_weighted",
           of<LightGCN>(light(true), 12, 3, 1, LightGCNOptions{.alpha = {0.25, 0.5}})},
          {"gae", of<GAE<GCNConv>>(autoencode, std::make_shared<GCNConv>(4, 3))},
          {"vgae", with(variational, autoencode)}};
}

}  // namespace

std::map<std::string, LayerCase> typed_cases() {
  std::map<std::string, LayerCase> cases = dictionary_cases();
  cases.merge(edge_type_cases());
  cases.merge(link_model_cases());
  return cases;
}

}  // namespace gnn::test
