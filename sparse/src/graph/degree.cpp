#include "sparse/internal/degree.h"

#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/laplacian.h>

#include "gnn/internal/indexing/gather.h"
#include "sparse/internal/divided_graph.h"

namespace gnn {

using namespace detail;

Tensor degree(const Tensor& index, std::optional<int64_t> num_nodes, DType dtype) {
  require_index("degree", index);
  if (is_part(index)) {
    const int64_t size = num_nodes ? *num_nodes : size_covering(index);
    return scatter_on_parts(ones_like(index), index, size, Reduce::Sum).to(dtype);
  }
  const Tensor counts =
      Groups::of("degree", index, num_nodes ? *num_nodes : size_covering(index))->lengths();
  return counts.to(dtype);
}

Tensor detail::normalized_by_degree(std::string_view op, const EdgeIndex& edges,
                                    const Tensor& weights, const Tensor& degree) {
  // A captured step cannot stop to look; its eager first step has.
  if (!is_capturing() && any(degree < 0).item<bool>()) {
    const auto node = argmax(degree < 0, 0).item<int64_t>();
    fail(op,
         "node {} has the negative degree {}, which has no square root; make the edge weights "
         "non-negative, or turn normalisation off",
         node, degree[node].item());
  }
  // The inner choice keeps an infinity out of the gradient.
  const Tensor isolated = degree == 0;
  const Tensor scale = where(isolated, 0, rsqrt(where(isolated, 1, degree)));
  return gather(scale, edges.source()) * weights * gather(scale, edges.target());
}

}  // namespace gnn
