// Computes a pending value. All that leads to it row by row becomes one message, where that is
// faster than op by op.

#include <gnn/indexing/count.h>
#include <gnn/indexing/put.h>
#include <gnn/layers/message_passing.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/sparse/scatter.h>

#include <unordered_map>

#include "gnn/internal/base/shapes.h"
#include "importer/src/values/ops.h"
#include "layers/internal/row_messages.h"

namespace gnn::importer {
namespace {

bool is_rowwise(const Value& value) { return value.is_pending() && value.node().on_messages; }

/// The pending gathers and rowwise nodes that lead to a root.
class Rows {
 public:
  /// First computes whatever else the root needs.
  explicit Rows(const Value& root) {
    do {
      members_.clear();
      places_.clear();
      Values needed = std::exchange(needed_, {});
      for (Value& value : needed) std::exchange(value, {}).in_place();
      visit(root);
    } while (!needed_.empty());
  }

  /// The indices by which it gathers, the one with the widest rows first.
  std::vector<Run::Endpoints> endpoints() const {
    std::vector<const Node*> gathers;
    for (const Member& member : members_) {
      if (member.value.node().kind == Kind::Gather) gathers.push_back(&member.value.node());
    }
    const auto widest = std::ranges::max_element(
        gathers, {}, [](const Node* node) { return detail::row_width(node->shape); });
    if (widest != gathers.end()) std::iter_swap(gathers.begin(), widest);
    std::vector<Run::Endpoints> all;
    for (const Node* node : gathers) {
      const auto is_its = [&](const Run::Endpoints& known) { return gathers_at(*node, known); };
      if (std::ranges::none_of(all, is_its)) all.push_back({node->index, node->inputs[0].size(0)});
    }
    return all;
  }

  /// As for an MLP or a Sequential: one product, or wide ones, are faster by themselves.
  bool gains_from_tiles() const {
    int products = 0;
    int64_t most_weights = 0;
    bool has_norm = false;
    for (const Member& member : members_) {
      const Node& node = member.value.node();
      has_norm |= node.kind == Kind::Norm;
      if (node.kind != Kind::Linear) continue;
      ++products;
      most_weights = std::max(most_weights, node.number.integer());
    }
    return has_norm ? products > 0 && most_weights <= 1 << 15
                    : products > 1 && most_weights <= 1 << 13;
  }

  /// Takes in the one op that still needs a member, as the residual `edge_attr + message` does, so
  /// that its result is stored in place of the member's.
  void take_in_last_users() {
    for (size_t i = 0; i < members_.size(); ++i) {
      if (outer_holders(members_[i]) != 1 || !members_[i].is_costly()) continue;
      for (const Value& user : members_[i].value.users()) {
        const auto is_ready = [&](const Value& input) { return has(input) || !input.is_pending(); };
        if (!has(user) && is_rowwise(user) && user.node().kind != Kind::Linear &&
            user.numel() <= members_[i].value.numel() &&
            std::ranges::all_of(user.node().inputs, is_ready))
          visit(user);
      }
    }
  }

  /// The members but `root` that something else will read, and that cost too much to compute again.
  Values worth_storing(const Value& root) const {
    Values all;
    for (const Member& member : members_) {
      if (!member.value.is(root) && outer_holders(member) > 0 && member.is_costly())
        all.push_back(member.value);
    }
    return all;
  }

  /// For the scatter that holds the root.
  void count_as_inner_use(const Value& root) {
    if (has(root)) ++members_[places_.at(&root.node())].inner_uses;
  }

  /// The messages of `wanted`. A gather by an index that `edges` lacks is computed first.
  std::vector<Message> messages(const Values& wanted, const Edges* edges) const {
    std::vector<Message> built;
    built.reserve(members_.size());
    const auto of = [&](const Value& value) {
      return has(value) ? built[places_.at(&value.node())] : Message(value.tensor());
    };
    for (const Member& member : members_) {
      const Node& node = member.value.node();
      if (node.kind == Kind::Gather) {
        built.push_back(gathered(node, edges));
        continue;
      }
      std::vector<Message> inputs;
      inputs.reserve(node.inputs.size());
      for (const Value& input : node.inputs) inputs.push_back(of(input));
      built.push_back(node.on_messages(inputs));
    }
    std::vector<Message> results;
    results.reserve(wanted.size());
    for (const Value& value : wanted) results.push_back(of(value).to(value.dtype()));
    return results;
  }

 private:
  struct Member {
    Value value;
    /// How often it is an input of other members.
    int64_t inner_uses = 0;
    bool has_product = false, has_gather = false;

    bool is_costly() const { return has_product || !has_gather; }
  };

  static bool gathers_at(const Node& node, const Run::Endpoints& at) {
    return is_same_index(node.index, at.index) && node.inputs[0].size(0) == at.nodes;
  }

  static Message gathered(const Node& node, const Edges* e) {
    std::vector<Tensor> table = {node.inputs[0].tensor()};
    if (e != nullptr) {
      const EdgeIndex& graph = e->index();
      if (gathers_at(node, {graph.source(), graph.num_sources()})) return e->source(table[0]);
      if (gathers_at(node, {graph.target(), graph.num_targets()})) return e->target(table[0]);
    }
    return Message(node.on_tensors(table));
  }

  bool has(const Value& value) const { return places_.contains(&value.node()); }
  /// The member itself is one holder.
  static int64_t outer_holders(const Member& member) {
    return member.value.holders() - member.inner_uses - 1;
  }

  void visit(const Value& value) {
    if (!value.is_pending() || has(value)) return;
    const Node& node = value.node();
    Member member{value, 0, node.kind == Kind::Linear, node.kind == Kind::Gather};
    if (member.has_gather) {
      if (node.inputs[0].is_pending()) needed_.push_back(node.inputs[0]);
    } else if (!is_rowwise(value)) {
      return needed_.push_back(value);
    } else {
      for (const Value& input : node.inputs) {
        visit(input);
        if (!has(input)) continue;
        Member& before = members_[places_.at(&input.node())];
        ++before.inner_uses;
        member.has_product |= before.has_product;
        member.has_gather |= before.has_gather;
      }
    }
    places_[&node] = members_.size();
    members_.push_back(std::move(member));
  }

  /// Each after its inputs.
  std::vector<Member> members_;
  std::unordered_map<const Node*, size_t> places_;
  Values needed_;
};

/// One pass over the edges, which reduces `aggregated`, if that is defined, and stores `stored`.
Tensor propagate(const Rows& rows, const EdgeIndex& edges, const Value& aggregated, Reduce reduce,
                 const Values& stored) {
  Values wanted = stored;
  if (aggregated.defined()) wanted.push_back(aggregated);
  const Propagated out = MessagePassing({reduce}).propagate_all(edges, [&](const Edges& e) {
    Messages messages{.per_edge = rows.messages(wanted, &e)};
    if (!aggregated.defined()) return messages;
    messages.aggregated = {messages.per_edge.back().to(accumulator_of(aggregated.dtype()))};
    messages.per_edge.pop_back();
    return messages;
  });
  for (size_t i = 0; i < stored.size(); ++i) stored[i].node().finish(out.per_edge[i]);
  return aggregated.defined() ? out.aggregated[0] : Tensor();
}

void compute_by_itself(const Value& value) {
  Node& node = value.node();
  // A pass for an input may store this value too, which then lets go of its inputs.
  for (size_t i = 0; i < node.inputs.size(); ++i) Value(node.inputs[i]).in_place();
  if (!value.is_pending()) return;
  std::vector<Tensor> inputs;
  inputs.reserve(node.inputs.size());
  for (const Value& input : node.inputs) inputs.push_back(input.tensor());
  // An input that nothing else holds is now a temporary, whose memory the op may take.
  node.inputs.clear();
  node.finish(node.on_tensors(inputs));
}

/// Computes `root` as a message if that pays. Returns what to compute next: the root, or a part of
/// it that others share.
Value try_as_message(const Value& root) {
  const Rows rows(root);
  if (!root.is_pending()) return root;
  if (const std::vector<Run::Endpoints> ends = rows.endpoints(); ends.size() > 1) {
    Values stored = rows.worth_storing(root);
    stored.push_back(root);
    propagate(rows, Run::current().edges(ends[0], ends[1]), {}, Reduce::Sum, stored);
    return root;
  }
  if (!rows.gains_from_tiles()) return root;
  const Values shared = rows.worth_storing(root);
  if (!shared.empty()) return shared.back();
  root.node().finish(detail::evaluate_rows(rows.messages({root}, nullptr)[0]));
  return root;
}

Tensor reduce_rows(const Value& source, const Run::Endpoints& targets, Reduce reduce) {
  const auto plainly = [&] {
    const Tensor values = source.tensor();
    return scatter(values.to(accumulator_of(values.dtype())), targets.index,
                   {.dim_size = targets.nodes, .reduce = reduce});
  };
  if (!is_rowwise(source) && !is_pending(source, Kind::Gather)) return plainly();
  {
    Rows rows(source);
    std::vector<Run::Endpoints> ends = rows.endpoints();
    if (!ends.empty() || rows.gains_from_tiles()) {
      std::erase_if(ends, [&](const Run::Endpoints& end) {
        return is_same_index(end.index, targets.index) && end.nodes == targets.nodes;
      });
      const EdgeIndex edges = Run::current().edges(ends.empty() ? targets : ends[0], targets);
      rows.count_as_inner_use(source);
      rows.take_in_last_users();
      return propagate(rows, edges, source, reduce, rows.worth_storing({}));
    }
  }
  return plainly();
}

Tensor scattered(const Node& node) {
  const Value &base = node.inputs[0], &source = node.inputs[1];
  const Reduction reduction = node.reduction;
  if (reduction == Reduction::Replace) {
    const Tensor values = source.tensor();
    if (source.is_floating() && !source.is_filled())
      detail::note_path("gather and scatter: a scatter with no reduction");
    return index_put(base.tensor(), {node.index}, values);
  }
  const Run::Endpoints targets{node.index, base.size(0)};
  const auto counts = [&] {
    Shape column(base.dim(), 1);
    column[0] = targets.nodes;
    return bincount(node.index, {}, targets.nodes).reshape(column);
  };
  const bool averages_base = reduction == Reduction::Mean && node.includes_base;
  const Tensor reduced =
      reduce_rows(source, targets, averages_base ? Reduce::Sum : static_cast<Reduce>(reduction))
          .to(node.dtype);
  const bool is_extremum = reduction == Reduction::Max || reduction == Reduction::Min;
  const bool takes_part = node.includes_base && (is_extremum || averages_base);
  if (!takes_part && base.is_filled_with(reduction == Reduction::Prod ? 1 : 0)) return reduced;
  const Tensor old = base.tensor().to(node.dtype);
  if (!node.includes_base) return where(counts() > 0, reduced, old);
  if (is_extremum) {
    return where(counts() > 0,
                 reduction == Reduction::Max ? maximum(old, reduced) : minimum(old, reduced), old);
  }
  if (reduction == Reduction::Prod) return old * reduced;
  if (!averages_base) return old + reduced;
  const Tensor divisors = (counts() + 1).to(node.dtype);
  return base.is_floating() ? (old + reduced) / divisors : floor_divide(old + reduced, divisors);
}

}  // namespace

void compute(const Value& value) {
  if (is_pending(value, Kind::Scatter)) return value.node().finish(scattered(value.node()));
  while (is_rowwise(value)) {
    const Value next = try_as_message(value);
    if (next.is(value)) break;
    compute(next);
  }
  if (value.is_pending()) compute_by_itself(value);
}

}  // namespace gnn::importer
