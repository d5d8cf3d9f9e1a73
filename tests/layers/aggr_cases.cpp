#include <gnn/layers/aggr/basic.h>
#include <gnn/layers/aggr/multi.h>
#include <gnn/layers/aggr/sets.h>
#include <gnn/layers/conv/appnp.h>
#include <gnn/layers/conv/edge_conv.h>
#include <gnn/layers/conv/gat_conv.h>
#include <gnn/layers/conv/gcn2_conv.h>
#include <gnn/layers/conv/sage_conv.h>
#include <gnn/layers/conv/sg_conv.h>
#include <gnn/layers/global_pool.h>
#include <gnn/ops/arithmetic.h>

#include "tests/layers/layer_cases.h"

namespace gnn::test {
namespace {

CaseMap aggr_cases() {
  using Aggr = const AggregationModule&;
  using Softmax = SoftmaxAggregationOptions;
  const auto unsorted = [](Aggr aggr, In in) { return aggr(in["attr4"], in["type"], 5); };
  const auto without_gaps = [](double scale) {
    return
        [scale](Aggr aggr, In in) { return aggr(in["x"] * scale, floor_divide(in["batch"], 2)); };
  };
  const auto positive = [](Aggr aggr, In in) { return aggr(in["x"] + 1.5, in["batch"]); };
  const auto initial = [](const GCN2Conv& layer, In in) {
    return layer(in["x"], in["x_0"], in.edges());
  };
  const auto several = [](const MultiAggregationOptions& options) {
    return of<MultiAggregation>(kBatched, Aggregation{"mean", "max", "sum"}, options);
  };
  const auto sage = [](const Aggregation& aggr) {
    return of<SAGEConv>(kPlain, 4, 3, SAGEConvOptions{.aggr = aggr});
  };
  const auto learned = [] { return std::make_shared<SoftmaxAggregation>(Softmax{.learn = true}); };
  return {
      {"aggr_std", of<StdAggregation>(unsorted)},
      {"aggr_median", of<MedianAggregation>(unsorted, 0.5)},
      {"aggr_softmax", of<SoftmaxAggregation>(unsorted, Softmax{.learn = true, .channels = 4})},
      {"aggr_softmax_semi", of<SoftmaxAggregation>(kBatched, Softmax{.t = 2, .semi_grad = true})},
      {"aggr_power", of<PowerMeanAggregation>(positive, PowerMeanAggregationOptions{2.5})},
      {"aggr_power_clamped",
       of<PowerMeanAggregation>(without_gaps(256), PowerMeanAggregationOptions{0.5})},
      {"aggr_set2set", of<Set2Set>(kBatched, 4, 2)},
      {"aggr_sort", of<SortAggregation>(kBatched, 4)},
      {"aggr_multiset", of<GraphMultisetTransformer>(without_gaps(1), 4, 3,
                                                     GraphMultisetTransformerOptions{1, 2, true})},
      {"aggr_proj", several({"proj", 4, 3})},
      {"aggr_attn", several({"attn", 4, 4, 2})},
      {"aggr_logsumexp", several({"logsumexp"})},
      {"aggr_var", several({"var"})},
      {"sage_median", sage("median")},
      {"sage_modules", sage({std::make_shared<MeanAggregation>(), learned(), "powermean"})},
      {"sage_attention", sage(std::make_shared<AttentionalAggregation>(tanh_mlp({4, 1})))},
      {"edge_set2set",
       of<EdgeConv>(kPlain, tanh_mlp({8, 3}), EdgeConvOptions{std::make_shared<Set2Set>(3, 2)})},
      {"gat_softmax", of<GATConv>(kPlain, 4, 3, GATOptions{.heads = 2, .aggr = learned()})},
      {"appnp_softmax", of<APPNP>(edge_values("weight"), 2, 0.2, APPNPOptions{.aggr = "softmax"})},
      {"gcn2_softmax", of<GCN2Conv>(initial, 4, 0.1, GCN2ConvOptions{.aggr = "softmax"})},
      {"sg_softmax", of<SGConv>(kPlain, 4, 3, SGConvOptions{.aggr = "softmax"})}};
}

const bool kAggrAdded = add_family({"aggr", aggr_cases, {"sage_median", "sage_attention"}});

}  // namespace
}  // namespace gnn::test
