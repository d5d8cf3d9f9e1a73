#include <gnn/data/data.h>
#include <gnn/indexing/gather.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/subgraph.h>

#include "data/internal/stores.h"
#include "gnn/internal/base/check.h"
#include "gnn/internal/base/names.h"
#include "gnn/internal/core/tensor_impl.h"

namespace gnn {

using namespace detail;

namespace {

EdgeIndex edges_or_none(const Data& data) {
  if (data.edge_index.defined()) return data.edge_index;
  return {zeros({2, 0}, DType::Int64, device_of(data)), data.num_nodes()};
}

}  // namespace

Tensor& Data::attribute(Owner owner, const std::string& name) {
  return field_named(owner, name).in(*this);
}

const Tensor& Data::attribute(Owner owner, const std::string& name) const {
  const Field wanted = field_named(owner, name);
  if (wanted.of(*this).defined())
    return wanted.member != nullptr ? this->*wanted.member : attributes.at({owner, name});
  std::vector<std::string> keys;
  for (const Field& field : fields_of(*this)) keys.push_back(field.key());
  const std::vector<std::string_view> known(keys.begin(), keys.end());
  fail("Data", "there is no '{}'; {}", wanted.key(),
       known.empty() ? "it has no attribute" : suggestion(wanted.key(), known));
}

bool Data::has(Owner owner, const std::string& name) const {
  return field_named(owner, name).of(*this).defined();
}

int64_t Data::num_nodes() const {
  if (x.defined()) return x.size(0);
  if (edge_index.defined()) return edge_index.num_nodes();
  for (const Field& field : fields_of(*this)) {
    if (field.kind == FieldKind::Node)
      return field.of(*this).dim() == 0 ? 1 : field.of(*this).size(0);
  }
  return 0;
}

int64_t Data::num_classes() const {
  GNN_CHECK(y.defined() && !y.is_floating(), "num_classes", "needs integer labels in y, got {}",
            describe(y));
  return y.numel() == 0 ? 0 : amax(y).item<int64_t>() + 1;
}

Data Data::subgraph(const Tensor& nodes) const {
  constexpr std::string_view kOp = "subgraph";
  require_consistent(kOp, *this);
  require_node_indices(kOp, *this);
  const int64_t labels = count_labels(*this);
  GNN_CHECK(labels <= 1 || labels == num_nodes(), kOp,
            "y and the masks need one row, or one for each of the {} nodes, and have {}",
            num_nodes(), labels);
  const Tensor chosen = chosen_rows(kOp, nodes, num_nodes(), device_of(*this));
  const Subgraph kept = gnn::subgraph(chosen, edges_or_none(*this), {}, {.relabel_nodes = true});
  Data part = take_fields(
      *this, {chosen, mask_to_index(kept.edge_mask), labels == num_nodes() ? chosen : Tensor()});
  if (edge_index.defined()) part.edge_index = kept.edge_index;
  return part;
}

Data Data::edge_subgraph(const Tensor& edges) const {
  require_consistent("edge_subgraph", *this);
  const Tensor chosen = chosen_rows("edge_subgraph", edges, num_edges(), device_of(*this));
  return edge_index.defined() ? take_edges(*this, chosen) : take_fields(*this, {.edges = chosen});
}

Data Data::to(Device device) const {
  Data moved = *this;
  if (x.defined()) moved.x = x.to(device);
  if (edge_index.defined()) moved.edge_index = edge_index.to(device);
  for (const Field& field : fields_of(*this)) field.in(moved) = field.of(*this).to(device);
  return moved;
}

Data Data::to(DType dtype) const {
  GNN_CHECK(is_floating(dtype), "Data::to", "needs a floating type, got {}", to_string(dtype));
  Data cast = *this;
  if (x.defined() && is_floating(x.dtype())) cast.x = x.to(dtype);
  for (const Field& field : fields_of(*this)) {
    const bool is_edge_value = field.kind == FieldKind::Edge && field.member != nullptr;
    const bool stays = field.name == "time" || (is_half(dtype) && !is_edge_value);
    if (!stays && field.of(*this).is_floating()) field.in(cast) = field.of(*this).to(dtype);
  }
  return cast;
}

}  // namespace gnn
