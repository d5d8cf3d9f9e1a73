// The cases of scripts/fixtures/model_cases.py.

#include <gnn/gnn.h>
#include <gnn/models/attentive_fp.h>
#include <gnn/models/deep_graph_infomax.h>
#include <gnn/models/graph_unet.h>
#include <gnn/models/label_propagation.h>
#include <gnn/models/linkx.h>
#include <gnn/models/tgn.h>

#include "tests/layers/layer_cases.h"

namespace gnn::test::further_models {
namespace {

// LINKX and TGNMemory are built for one number of nodes, so other inputs are folded onto those.
constexpr int64_t kNodes = 12;

EdgeIndex from_known_nodes(In in) {
  return {stack({remainder(in["edges"][0], kNodes), in["edges"][1]}), kNodes, in["x"].size(0)};
}

LayerCase linkx() {
  const auto model = std::make_shared<LINKX>(
      kNodes, 4, 3, 2, 2, LINKXOptions{.num_edge_layers = 2, .num_node_layers = 2});
  model->eval();
  return with(model,
              [](const LINKX& m, In in) { return m(in["x"], from_known_nodes(in), in["weight"]); });
}

LayerCase infomax() {
  const auto reversed = [](const Tensor& x, const EdgeIndex& edges) {
    return std::tuple(flip(x, 0), edges);
  };
  using Model = DeepGraphInfomax<GCNConv, MeanSummary, decltype(reversed)>;
  return of<Model>(
      [](const Model& model, In in) {
        const InfomaxEmbeddings z = model(in["x"], in.edges());
        return cat({upcast(model.discriminate(z.pos_z, z.summary)), model.loss(z).unsqueeze(0)});
      },
      3, std::make_shared<GCNConv>(4, 3));
}

const auto kRemembered = [](TGNMemory& model, In in) {
  const Tensor ends = remainder(in["edges"], kNodes);
  const int64_t count = ends.size(1);
  const Tensor t = floor_divide(arange(count, ends.device()), 4);
  model.reset_state();
  Tensors readings;
  for (int i = 0; i < 6; ++i) {
    const auto part = [&](const Tensor& all) {
      return all.slice(0, i * count / 6, (i + 1) * count / 6);
    };
    model.train(i < 4);
    model.update_state(part(ends[0]), part(ends[1]), part(t), part(in["attr"]));
    const auto [rows, times] = model(arange(kNodes, ends.device()));
    readings.insert(readings.end(), {rows, times.to(rows.dtype()).unsqueeze(1) / 8});
  }
  return cat(readings, 1);
};

CaseMap cases() {
  const auto propagated = [](const LabelPropagation& model, In in) {
    const Tensor& y = in["x"];
    return (model(y, in.edges(), y.select(1, 0) > 0) + model(y, in.edges(), {}, in["weight"])) *
           in["x_0"];
  };
  const auto corrected = [](const CorrectAndSmooth& model, In in) {
    const Tensor known = arange(0, in["x"].size(0), 3, in["x"].device());
    const Tensor y_soft = softmax(in["x"]), y_true = remainder(known, 4);
    return (model.correct(y_soft, y_true, known, in.edges()) +
            model(y_soft, y_true, known, in.edges())) *
           in["x_0"];
  };
  const auto unet = [](const GraphUNet& m, In in) {
    return m(in["x"], in.edges(), in["batch"], in["weight"]);
  };
  const auto molecules = [](const AttentiveFP& m, In in) {
    return m(in["x"], in.edges(), in["attr"], in["batch"]);
  };
  const auto links_alone = [](const LINKX& m, In in) {
    return m.forward({}, from_known_nodes(in));
  };
  return {{"graph_unet", of<GraphUNet>(kPlain, 4, 3, 2, 2,
                                       GraphUNetOptions{.pool_ratios = {0.7, 0.5}, .act = "tanh"})},
          {"graph_unet_concat",
           of<GraphUNet>(unet, 4, 3, 2, 1, GraphUNetOptions{.sum_res = false, .act = "elu"})},
          {"attentive_fp", of<AttentiveFP>(molecules, 4, 3, 2, 3, 2, 2)},
          {"infomax", infomax()},
          {"label_propagation", of<LabelPropagation>(propagated, 3, 0.75)},
          {"correct_and_smooth", of<CorrectAndSmooth>(corrected, 2, 0.75, 3, 0.5)},
          {"correct_and_smooth_scaled",
           of<CorrectAndSmooth>(corrected, 2, 0.75, 1, 0.5, CorrectAndSmoothOptions{false, 2})},
          {"linkx", linkx()},
          {"linkx_no_features", of<LINKX>(links_alone, kNodes, 4, 3, 2, 1)},
          {"tgn_memory", of<TGNMemory>(kRemembered, kNodes, 3, 2, 2)}};
}

[[maybe_unused]] const bool kAdded = add_family({"model", cases});

}  // namespace
}  // namespace gnn::test::further_models
