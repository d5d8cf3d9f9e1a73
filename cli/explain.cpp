#include "cli/explain.h"

#include <fmt/core.h>

#include "cli/json_output.h"

namespace gnn::cli {

void explain(const Flags& flags, NodeExplanationRequest request) {
  request.data = flags.settings;
  request.out = flags.out;
  const NodeExplanation why = explain_node(
      flags.checkpoint, request,
      {.compute = flags.compute, .weights = flags.last ? SavedWeights::Last : SavedWeights::Best});
  if (!flags.json) {
    return fmt::print("Wrote {}: {} links and {} columns behind the result of node {}\n", flags.out,
                      why.links.size(), why.columns.size(), json_text(request.node));
  }
  Json edges = Json::array(), columns = Json::array();
  for (const auto& [source, target, score] : why.edges)
    edges.push_back({{"source", source}, {"target", target}, {"score", score}});
  for (const NodeExplanation::Column& column : why.columns) {
    columns.push_back({{"name", column.name},
                       {"of", column.is_of_edges ? "edges" : "nodes"},
                       {"own", column.own},
                       {"others", column.others}});
  }
  fmt::print("{}\n", json_text({{"out", flags.out},
                                {"node", request.node},
                                {"method", why.method},
                                {"output", why.output},
                                {"result", why.result},
                                {"with_links_alone", why.with_links_alone},
                                {"without_links", why.without_links},
                                {"columns", columns},
                                {"edges", edges}}));
}

}  // namespace gnn::cli
