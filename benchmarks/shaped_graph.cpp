#include <gnn/datasets/generated.h>

#include <map>

#include "benchmarks/workloads.h"

namespace gnn::bench {

Data shaped_graph(const std::string& name, bool with_features) {
  static const std::map<std::string, PowerLawOptions> kShapes = {
      {"arxiv",
       {.nodes = 169'343, .pairs = 1'166'243, .skew = 2.3, .features = 128, .classes = 40}},
      {"reddit",
       {.nodes = 232'965, .pairs = 57'307'946, .skew = 1.45, .features = 602, .classes = 41}},
      {"products",
       {.nodes = 2'449'029, .pairs = 61'859'140, .skew = 1.6, .features = 100, .classes = 47}}};
  PowerLawOptions options = kShapes.at(name);
  if (!with_features) options.features = 0;
  return power_law_graph(options);
}

}  // namespace gnn::bench
