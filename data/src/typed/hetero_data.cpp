#include <gnn/data/hetero_data.h>
#include <gnn/indexing/gather.h>
#include <gnn/indexing/put.h>
#include <gnn/indexing/sort.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/reduce.h>

#include "data/internal/stores.h"
#include "gnn/internal/indexing/gather.h"
#include "sparse/internal/edge_values.h"

namespace gnn {

using namespace detail;

namespace {

constexpr std::string_view kHeteroOp = "HeteroData";

[[noreturn]] void refuse_type(std::string_view noun, const std::string& name,
                              const std::vector<std::string>& names) {
  const std::vector<std::string_view> known(names.begin(), names.end());
  fail(kHeteroOp, "there is no {} '{}'; {}", noun, name,
       known.empty() ? "it has none" : suggestion(name, known));
}

template <class Value, class Type, class Store, class Member>
std::map<Type, Value> dict_of(const std::map<Type, Store>& stores, Member member) {
  std::map<Type, Value> dict;
  for (const auto& [type, store] : stores) {
    if ((store.*member).defined()) dict.emplace(type, store.*member);
  }
  return dict;
}

bool has_same_pairs(const EdgeIndex& a, const EdgeIndex& b) {
  if (!a.defined() || !b.defined() || a.num_edges() == 0 || b.num_edges() == 0) return false;
  if (a.adjacency().is_same(b.adjacency())) return true;
  const auto is_equal = [](const Tensor& left, const Tensor& right) {
    return left.shape() == right.shape() && all(left == right).item<bool>();
  };
  const Tensor own = pair_keys(a), other = pair_keys(b).to(a.device());
  return is_equal(own, other) || is_equal(unique(own).values, unique(other).values);
}

/// The positions of the pairs whose two nodes are kept, and their new numbers.
struct KeptPairs {
  /// The numbers are -1 for a node that is left out, and undefined if all stay as they are.
  KeptPairs(const EdgeIndex& pairs, const Tensor& source_numbers, const Tensor& target_numbers) {
    const auto renumbered = [](const Tensor& ends, const Tensor& numbers) {
      return numbers.defined() ? take_rows(numbers.to(ends.device()), ends) : ends;
    };
    const Tensor from = renumbered(pairs.source(), source_numbers);
    const Tensor to = renumbered(pairs.target(), target_numbers);
    positions = mask_to_index((from >= 0) & (to >= 0));
    sources = take_rows(from, positions);
    targets = take_rows(to, positions);
  }

  Tensor positions, sources, targets;
};

}  // namespace

NodeStore& HeteroData::operator[](const std::string& type) {
  GNN_CHECK(!type.empty(), kHeteroOp, "a node type needs a name");
  if (!has(type)) metadata_.node_types.push_back(type);
  return nodes_[type];
}

EdgeStore& HeteroData::operator[](const EdgeType& type) {
  GNN_CHECK(!type.source.empty() && !type.relation.empty() && !type.target.empty(), kHeteroOp,
            "a relation needs three names, as in {{\"user\", \"buys\", \"item\"}}, got '{}'",
            to_string(type));
  if (const auto found = edges_.find(type); found != edges_.end()) return found->second;
  (*this)[type.source];
  (*this)[type.target];
  metadata_.edge_types.push_back(type);
  return edges_[type];
}

const NodeStore& HeteroData::operator[](const std::string& type) const {
  if (!has(type)) refuse_type("node type", type, node_types());
  return nodes_.at(type);
}

const EdgeStore& HeteroData::operator[](const EdgeType& type) const {
  if (has(type)) return edges_.at(type);
  std::vector<std::string> names;
  for (const EdgeType& known : edge_types()) names.push_back(to_string(known));
  refuse_type("relation", to_string(type), names);
}

void HeteroData::erase(const std::string& type) {
  // The argument may be one of the names that go.
  const auto gone = nodes_.extract(type);
  if (gone.empty()) return;
  for (const EdgeType& relation : std::vector(edge_types())) {
    if (relation.source == gone.key() || relation.target == gone.key()) erase(relation);
  }
  std::erase(metadata_.node_types, gone.key());
}

void HeteroData::erase(const EdgeType& type) {
  const auto gone = edges_.extract(type);
  if (!gone.empty()) std::erase(metadata_.edge_types, gone.key());
}

int64_t HeteroData::num_nodes(const std::string& type) const {
  if (const std::optional<int64_t> count = count_nodes((*this)[type])) return *count;
  for (const auto& [relation, store] : edges_) {
    if (!store.edge_index.defined()) continue;
    if (relation.source == type) return store.edge_index.num_sources();
    if (relation.target == type) return store.edge_index.num_targets();
  }
  fail(kHeteroOp,
       "the node type '{}' has no field and no relation to count its nodes by; check its name, or "
       "call set_num_nodes",
       type);
}

int64_t HeteroData::num_nodes() const {
  int64_t total = 0;
  for (const std::string& type : node_types()) total += num_nodes(type);
  return total;
}

int64_t HeteroData::num_edges() const {
  int64_t total = 0;
  for (const auto& [type, store] : edges_) total += store.num_edges();
  return total;
}

TensorDict HeteroData::x_dict() const { return dict_of<Tensor>(nodes_, &Data::x); }

EdgeIndexDict HeteroData::edge_index_dict() const {
  return dict_of<EdgeIndex>(edges_, &Data::edge_index);
}

EdgeTensorDict HeteroData::edge_weight_dict() const {
  return dict_of<Tensor>(edges_, &Data::edge_weight);
}

EdgeTensorDict HeteroData::edge_attr_dict() const {
  return dict_of<Tensor>(edges_, &Data::edge_attr);
}

std::map<std::string, int64_t> HeteroData::num_nodes_dict() const {
  std::map<std::string, int64_t> counts;
  for (const std::string& type : node_types()) counts[type] = num_nodes(type);
  return counts;
}

std::vector<EdgeType> HeteroData::reverses_of(const EdgeType& type) const {
  const EdgeIndex turned = (*this)[type].edge_index.reversed();
  std::vector<EdgeType> reverses;
  for (const EdgeType& other : edge_types()) {
    if (other == type || other.source != type.target || other.target != type.source) continue;
    if (other.relation == "rev_" + type.relation || type.relation == "rev_" + other.relation ||
        has_same_pairs(turned, edges_.at(other).edge_index))
      reverses.push_back(other);
  }
  return reverses;
}

void HeteroData::validate() const { require_consistent(kHeteroOp, *this); }

HeteroData HeteroData::subgraph(const TensorDict& nodes) const {
  constexpr std::string_view kOp = "subgraph";
  require_consistent(kOp, *this);
  HeteroData part = *this;
  TensorDict numbers;
  for (const auto& [type, given] : nodes) {
    const Data graph = graph_of_nodes(*this, type);
    const Tensor chosen = chosen_rows(kOp, given, graph.num_nodes(), device_of(graph));
    part[type] = store_of_nodes(graph.subgraph(chosen));
    numbers[type] = index_put(full({graph.num_nodes()}, -1, DType::Int64, chosen.device()),
                              {chosen}, arange(chosen.numel(), chosen.device()));
  }
  for (const auto& [type, store] : edges_) {
    if (!nodes.contains(type.source) && !nodes.contains(type.target)) continue;
    const auto count = [&](const std::string& side) {
      return nodes.contains(side) ? part[side].num_nodes() : num_nodes(side);
    };
    const KeptPairs edges(store.edge_index, numbers[type.source], numbers[type.target]);
    EdgeStore& kept = part[type] = {{take_fields(store, {.edges = edges.positions})}};
    kept.edge_index =
        edges_between(edges.sources, edges.targets, count(type.source), count(type.target));
    if (!store.edge_label_index.defined()) continue;
    const KeptPairs links({store.edge_label_index, num_nodes(type.source), num_nodes(type.target)},
                          numbers[type.source], numbers[type.target]);
    kept.edge_label_index = stack({links.sources, links.targets});
    for (const auto rows : {&LinkData::edge_label, &LinkData::edge_label_time}) {
      const Tensor& whole = store.*rows;
      if (whole.defined()) kept.*rows = whole[links.positions.to(whole.device())];
    }
  }
  return part;
}

HeteroData HeteroData::edge_subgraph(const EdgeTensorDict& edges) const {
  constexpr std::string_view kOp = "edge_subgraph";
  require_consistent(kOp, *this);
  HeteroData part = *this;
  for (const auto& [type, given] : edges) {
    const EdgeStore& store = (*this)[type];
    part[type] = {{take_edges(store, chosen_rows(kOp, given, store.num_edges(), device_of(store))),
                   store.edge_label_index, store.edge_label, store.edge_label_time}};
  }
  return part;
}

template <class Target>
HeteroData HeteroData::converted(Target target) const {
  HeteroData result = *this;
  for (auto& [type, store] : result.nodes_) store = store.to(target);
  result.graph_store_ = graph_store_.to(target);
  // A relation and its reverse go on sharing their edges, which are moved once.
  std::vector<std::pair<EdgeIndex, EdgeIndex>> done;
  for (auto& [type, store] : result.edges_) {
    const EdgeIndex edges = store.edge_index;
    for (const auto& [before, after] : done) {
      if (before.adjacency().is_same(edges.adjacency().t())) store.edge_index = after.reversed();
    }
    store = store.to(target);
    if (edges.defined()) done.emplace_back(edges, store.edge_index);
  }
  return result;
}

HeteroData HeteroData::to(Device device) const { return converted(device); }
HeteroData HeteroData::to(DType dtype) const { return converted(dtype); }

}  // namespace gnn
