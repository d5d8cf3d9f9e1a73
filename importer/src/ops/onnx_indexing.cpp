// ONNX's gathers, scatters and sorts.

#include <gnn/indexing/count.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>

#include "gnn/internal/base/check.h"
#include "importer/src/ops/shared_ops.h"
#include "io/internal/file.h"

namespace gnn::importer {
namespace {

Reduction reduction_of(const Call& c) {
  const std::map<std::string, Reduction> reductions = {
      {"none", Reduction::Replace}, {"add", Reduction::Sum}, {"mul", Reduction::Prod},
      {"max", Reduction::Max},      {"min", Reduction::Min}, {"mean", Reduction::Mean}};
  const std::string name = c.text("reduction", "none");
  GNN_CHECK(reductions.contains(name), "the reduction", "{} is unknown", detail::excerpt(name));
  return reductions.at(name);
}

/// An index for each dimension of the data that the last one of `tuples` covers, after its batch.
Values indices_of(const Value& tuples, int64_t batch_dims) {
  GNN_CHECK(batch_dims >= 0 && batch_dims < tuples.dim(), "batch_dims", "does not fit the indices");
  Values indices;
  for (int d = 0; d < batch_dims; ++d) {
    Shape along(tuples.dim() - 1, 1);
    along[d] = tuples.size(d);
    indices.emplace_back(arange(tuples.size(d), Run::current().device()).reshape(along));
  }
  for (const Value& index : unbind(tuples, -1)) indices.push_back(index);
  return indices;
}

Results one_hot_along_axis(const Call& c) {
  const int64_t depth = cast(c[1], DType::Int64).integer();
  const int axis = c[0].wrap(c.integer("axis", -1), 1);
  const Tensor index = c[0].tensor().to(DType::Int64).unsqueeze(axis);
  Shape along(index.dim(), 1);
  along[axis] = depth;
  const Tensor is_on =
      where(index < 0, index + depth, index) == arange(depth, index.device()).reshape(along);
  return choose(is_on, select(c[2], 0, 1), select(c[2], 0, 0));
}

Results compress(const Call& c) {
  const Value kept = reshape(nonzero(c[1].tensor()), {-1});
  return take(c.has("axis") ? c[0] : reshape(c[0], {c[0].numel()}), c.integer("axis", 0), kept,
              false);
}

}  // namespace

void add_onnx_indexing(OpTable& table) {
  table.start("");
  table.add("Gather",
            [](const Call& c) -> Results { return take(c[0], c.integer("axis", 0), c[1], true); });
  table.add("GatherElements", [](const Call& c) -> Results {
    return take_elements(c[0], c.integer("axis", 0), c[1], true);
  });
  table.add("GatherND", [](const Call& c) -> Results {
    return subscript(c[0], indices_of(c[1], c.integer("batch_dims", 0)));
  });
  table.add("ScatterElements", [](const Call& c) -> Results {
    return scatter_elements(c[0], c.integer("axis", 0), c[1], c[2],
                            {.reduction = reduction_of(c), .wraps = true});
  });
  table.add("ScatterND", [](const Call& c) -> Results {
    return put(c[0], indices_of(c[1], 0), c[2], reduction_of(c));
  });
  table.add("NonZero", [](const Call& c) -> Results { return nonzero(c[0].tensor()).t(); });
  table.add("Compress", compress);
  table.add("OneHot", one_hot_along_axis);
  table.add("TopK", [](const Call& c) -> Results {
    return top_k(c[0], c.integer(1), c.integer("axis", -1), c.flag("largest", true));
  });
}

}  // namespace gnn::importer
