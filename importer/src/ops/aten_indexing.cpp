// ATen's gathers, scatters and sorts.

#include <gnn/indexing/count.h>
#include <gnn/ops/arithmetic.h>

#include "gnn/internal/base/check.h"
#include "importer/src/ops/shared_ops.h"
#include "io/internal/file.h"

namespace gnn::importer {
namespace {

Scattering scattering_of(const Call& c) {
  const std::map<std::string, Reduction> reductions = {
      {"", Reduction::Replace},  {"add", Reduction::Sum},      {"sum", Reduction::Sum},
      {"mean", Reduction::Mean}, {"amax", Reduction::Max},     {"amin", Reduction::Min},
      {"prod", Reduction::Prod}, {"multiply", Reduction::Prod}};
  const std::string name = c.text("reduce");
  GNN_CHECK(reductions.contains(name), "the reduction", "{} is unknown", detail::excerpt(name));
  return {reductions.at(name), c.flag("include_self", true)};
}

Value slices_into(const Call& c, const Value& source, const Scattering& how) {
  return scatter_slices(c[0], c.integer("dim"), c["index"], source, how);
}

Results index_fill(const Call& c) {
  Shape shape = c[0].shape();
  shape[c[0].wrap(c.integer("dim"))] = c["index"].numel();
  return slices_into(c, expand(c["value"], shape), {.wraps = true});
}

Results take_along(const Call& c) {
  if (!c.has("dim"))
    return take(reshape(c[0], {c[0].numel()}), 0, reshape(c[1], {c[1].numel()}), true);
  const int dim = c[1].wrap(c.integer("dim"));
  Shape others = c[0].shape();
  others[c[0].wrap(dim)] = 1;
  Shape picked = broadcast(others, c[1].shape()), whole = picked;
  whole[dim] = c[0].size(dim);
  return take_elements(expand(c[0], whole), dim, expand(c[1], picked), true);
}

Results embedding(const Call& c) {
  const Value rows = take(c["weight"], 0, c["indices"], false);
  const int64_t padding = c.integer("padding_idx", -1);
  if (padding < 0 || !grad_enabled()) return rows;
  return choose(unsqueeze(c["indices"].tensor() == padding, -1), detach(rows), rows);
}

Results repeat_each(const Call& c) {
  if (!c.has("self")) return repeat_interleave(c["repeats"].tensor());
  const std::optional<int> dim =
      c.has("dim") ? std::optional(c[0].wrap(c.integer("dim"))) : std::nullopt;
  if (c["repeats"].is_filled())
    return repeat_interleave(c[0].tensor(), c["repeats"].node().number.integer(), dim);
  return repeat_interleave(c[0].tensor(), c["repeats"].tensor(), dim);
}

ValuesAndIndices sorted(const Call& c) {
  return sort(c[0].tensor(), c[0].wrap(c.integer("dim", -1)), c.flag("descending"));
}

}  // namespace

void add_aten_indexing(OpTable& table) {
  table.start("aten::");
  table.add("index_select", [](const Call& c) -> Results {
    return take(c[0], c.integer("dim"), reshape(c["index"], {c["index"].numel()}), false);
  });
  table.add("index.Tensor _unsafe_index.Tensor",
            [](const Call& c) -> Results { return subscript(c[0], c.list("indices")); });
  table.add("gather", [](const Call& c) -> Results {
    return take_elements(c[0], c.integer("dim"), c["index"], false);
  });
  table.add("take_along_dim", take_along);
  table.add("_unique2", [](const Call& c) -> Results {
    const auto [values, inverse, counts] = unique(c[0].tensor());
    return Values{values, inverse, counts};
  });
  table.add("embedding", embedding);
  table.add("masked_select", [](const Call& c) -> Results {
    const Shape shape = broadcast(c[0].shape(), c[1].shape());
    return subscript(expand(c[0], shape), {expand(c[1], shape)});
  });
  table.add("scatter_add", [](const Call& c) -> Results {
    return scatter_elements(c[0], c.integer("dim"), c["index"], c["src"], {Reduction::Sum});
  });
  table.add("scatter.src scatter.value scatter.reduce scatter.value_reduce scatter_reduce.two",
            [](const Call& c) -> Results {
              return scatter_elements(c[0], c.integer("dim"), c["index"], c[3], scattering_of(c));
            });
  table.add("index_add", [](const Call& c) -> Results {
    return slices_into(c, c.has("alpha") ? c["source"] * c["alpha"] : c["source"],
                       {Reduction::Sum});
  });
  table.add("index_copy index_reduce",
            [](const Call& c) -> Results { return slices_into(c, c["source"], scattering_of(c)); });
  table.add("index_fill.int_Scalar index_fill.int_Tensor", index_fill);
  table.add("index_put _unsafe_index_put", [](const Call& c) -> Results {
    return put(c[0], c.list("indices"), c["values"],
               c.flag("accumulate") ? Reduction::Sum : Reduction::Replace);
  });
  table.add("nonzero", [](const Call& c) -> Results { return nonzero(c[0].tensor()); });
  table.add("nonzero_numpy where",
            [](const Call& c) -> Results { return unbind(nonzero(c[0].tensor()), 1); });
  table.add("one_hot", [](const Call& c) -> Results {
    return one_hot(c[0].tensor(), c.integer("num_classes", -1));
  });
  table.add("bincount", [](const Call& c) -> Results {
    return bincount(c[0].tensor(), c.has("weights") ? c["weights"].tensor() : Tensor(),
                    c.integer("minlength", 0));
  });
  table.add("repeat_interleave.self_int repeat_interleave.self_Tensor repeat_interleave.Tensor",
            repeat_each);
  table.add("sort sort.stable", [](const Call& c) -> Results {
    const auto [values, indices] = sorted(c);
    return Values{values, indices};
  });
  table.add("argsort argsort.stable", [](const Call& c) -> Results { return sorted(c).indices; });
  table.add("topk", [](const Call& c) -> Results {
    return top_k(c[0], c.integer("k"), c.integer("dim", -1), c.flag("largest", true));
  });
  table.add("searchsorted.Tensor bucketize.Tensor", [](const Call& c) -> Results {
    GNN_CHECK(!c.has("sorter"), "a sorter", "is not supported");
    const int bounds = c.has("boundaries") ? 1 : 0;
    const DType dtype = promote_types(c[0].dtype(), c[1].dtype());
    return searchsorted(c[bounds].tensor().to(dtype), c[1 - bounds].tensor().to(dtype),
                        c.flag("right") || c.text("side") == "right")
        .to(c.flag("out_int32") ? DType::Int32 : DType::Int64);
  });
}

}  // namespace gnn::importer
