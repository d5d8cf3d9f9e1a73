#include "sparse/internal/attend.h"

#include <gnn/layers/checks.h>
#include <gnn/layers/message_passing.h>

#include "gnn/internal/ops/random.h"
#include "layers/src/message/edge_watch.h"
#include "layers/src/message/path.h"

namespace gnn {
namespace {

using namespace detail;

// The kernels trust these shapes.
void require_terms(const EdgeIndex& edges, const AttentionTerms& terms) {
  const auto& [values, source_vector, targets, target_vector, of_edges, slope] = terms;
  require(values.defined() && values.dim() == 3, "attend",
          "needs values [senders, heads, width], got {}", values);
  require(source_vector.defined() || of_edges.defined(), "attend",
          "needs a source_vector or of_edges for its scores");
  require(source_vector.defined() || !target_vector.defined(), "attend",
          "target_vector needs a source_vector");
  require(target_vector.defined() || !targets.defined(), "attend", "targets need a target_vector");

  const auto require_shape = [&](const char* name, const Tensor& term, const Shape& shape) {
    require(!term.defined() ||
                (term.is_floating() && term.shape() == shape && term.device() == edges.device()),
            "attend", "{} must be floating {} on {}, got {}", name, shape, edges.device(), term);
  };
  const int64_t heads = values.size(1), width = values.size(2);
  const Shape vector = source_vector.defined() && source_vector.dim() == 3 ? Shape{1, heads, width}
                                                                           : Shape{heads, width};
  require_shape("values", values, {edges.num_sources(), heads, width});
  require_shape("source_vector", source_vector, vector);
  require_shape("target_vector", target_vector, vector);
  require_shape("of_edges", of_edges, {edges.num_edges(), heads});
  if (target_vector.defined()) {
    require_shape("targets", targets.defined() ? targets : values,
                  {edges.num_targets(), heads, width});
  }
}

}  // namespace

Attended MessagePassing::attend(const EdgeIndex& edges, const AttentionTerms& terms,
                                const AttendOptions& options) const {
  const EdgeIndex graph = oriented(edges);
  require_terms(graph, terms);
  require_fraction("attend", "dropout", options.dropout);
  Attention attention{terms.values,        terms.source_vector, terms.targets,
                      terms.target_vector, terms.of_edges,      terms.negative_slope};
  if (training() && options.dropout > 0) attention.mask = next_drop_mask(options.dropout);

  const bool is_fused = fusion_enabled() && !are_edges_watched() && aggr().count() == 1 &&
                        aggr().parts()[0].kind == Aggregation::Kind::Sum;
  const Tensor weights = options.return_weights || !is_fused
                             ? attention_weights(graph.adjacency(), attention)
                             : Tensor();
  Attended result{.edge_index = edges, .weights = options.return_weights ? weights : Tensor()};
  if (is_fused) {
    PathNote path;
    path.start();
    result.out = detail::attend(graph.adjacency(), attention);
    path.finish("fused: source * softmax(edge), sum");
  } else {
    noted_as_attention(weights, edges);
    result.out =
        propagate(edges, [&](const Edges& e) { return e.source(terms.values) * e.edge(weights); });
  }
  return result;
}

}  // namespace gnn
