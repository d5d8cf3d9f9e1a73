#include <gnn/datasets/generated.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>

#include <cmath>
#include <map>

#include "benchmarks/workloads.h"

namespace gnn::bench {
namespace {

/// As many edges as the power law has, so links repeat. A star's hub has half of them.
EdgeIndex extreme_edges(const std::string& form, int64_t nodes, int64_t pairs) {
  const Tensor outer = floor_divide(arange(pairs) * (nodes - 1), pairs) + 1;
  const Tensor inner = form == "star" ? zeros_like(outer) : outer - 1;
  return {stack({cat({outer, inner}), cat({inner, outer})}), nodes};
}

}  // namespace

Data shaped_graph(const std::string& name, bool with_features, const Setting& setting) {
  static const std::map<std::string, PowerLawOptions> kShapes = {
      {"arxiv",
       {.nodes = 169'343, .pairs = 1'166'243, .skew = 2.3, .features = 128, .classes = 40}},
      {"reddit",
       {.nodes = 232'965, .pairs = 57'307'946, .skew = 1.45, .features = 602, .classes = 41}},
      {"products",
       {.nodes = 2'449'029, .pairs = 61'859'140, .skew = 1.6, .features = 100, .classes = 47}}};
  PowerLawOptions options = kShapes.at(name);
  if (!with_features) options.features = 0;
  options.nodes = std::llround(static_cast<double>(options.nodes) * setting.scale);
  options.pairs = std::llround(static_cast<double>(options.pairs) * setting.scale);
  Data data = power_law_graph(options);
  if (setting.form != "power-law")
    data.edge_index = extreme_edges(setting.form, options.nodes, options.pairs);
  return data;
}

}  // namespace gnn::bench
