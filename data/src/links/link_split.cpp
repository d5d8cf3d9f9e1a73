#include <gnn/data/link_split.h>
#include <gnn/indexing/sort.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/scatter.h>
#include <gnn/sparse/undirected.h>

#include <cmath>

#include "data/internal/draws.h"
#include "data/internal/stores.h"
#include "data/internal/times.h"
#include "data/src/links/labels.h"
#include "data/src/links/linked_pairs.h"
#include "gnn/internal/core/generator.h"
#include "gnn/internal/indexing/gather.h"

namespace gnn {

using namespace detail;

namespace {

constexpr std::string_view kRandomSplit = "random_link_split";
constexpr std::string_view kTemporalSplit = "temporal_link_split";

/// Each edge has a stage. A part predicts the links of its own, and its messages pass along the
/// edges of earlier ones. Without disjoint training, that of kMessages is predicted too.
enum Stage : int32_t { kMessages, kTrain, kVal, kTest };

const EdgeIndex& edges_to_split(std::string_view op, const Data& store) {
  GNN_CHECK(store.num_edges() > 0, op, "there is no edge to split");
  return store.edge_index;
}

/// Divides the links of one relation, or of a plain graph.
class Splitter {
 public:
  Splitter(std::string_view op, const Data& store, bool bipartite, const LinkSplitOptions& options)
      : op_(op),
        store_(store),
        bipartite_(bipartite),
        options_(options),
        key_(options.seed ? key_of_seed(*options.seed) : reserve_random_calls(1)),
        pairs_(edges_to_split(op, store), bipartite) {
    require_ratio(op, options.neg_sampling_ratio);
    const EdgeIndex& edges = store.edge_index;
    const bool is_symmetric =
        !bipartite && options.is_undirected.value_or(true) && is_undirected(edges);
    GNN_CHECK(is_symmetric || !options.is_undirected.value_or(false), op,
              "is_undirected is set, but {}",
              bipartite ? "the relation joins two node types, and its reverse is split anyway"
                        : "some edge lacks its reverse; call to_undirected first");
    if (is_symmetric) is_listed_ = edges.source() <= edges.target();
    if (!options.key.empty())
      labels_ = link_labels(store.edge(options.key).to(edges.device()), options.neg_sampling_ratio);
  }

  void divide_at_random() {
    const int64_t pairs = pairs_.size();
    const int64_t val = count_of("num_val", options_.num_val, pairs);
    const int64_t test = count_of("num_test", options_.num_test, pairs);
    const int64_t supervised = count_supervised(pairs - val - test);
    std::vector<int32_t> stages(pairs, kMessages);
    std::fill_n(stages.begin(), test + val + supervised, kTrain);
    std::fill_n(stages.begin(), test + val, kVal);
    std::fill_n(stages.begin(), test, kTest);
    shuffle<int32_t>(stages, {key_, 0});
    first_stages_ = last_stages_ = tensor(stages).to(store_.edge_index.device());
    stages_ = take_rows(first_stages_, pairs_.of_edges());
  }

  void divide_by_time(const Tensor& times, const SplitTimes& given) {
    GNN_CHECK(times.defined(), op_, "neither the links nor their nodes have the attribute '{}'",
              given.time_attr);
    times_ = times;
    const int64_t pairs = pairs_.size();
    const auto of_pairs = [&](const Tensor& values, Reduce reduce) {
      return scatter(values, pairs_.of_edges(), {.dim_size = pairs, .reduce = reduce});
    };
    const std::vector<double> sorted =
        sort(of_pairs(times, Reduce::Min)).values.to_vector<double>();
    const auto count_before = [&](double time) -> int64_t {
      return std::ranges::lower_bound(sorted, time) - sorted.begin();
    };
    // When the last `count` pairs before `end` begin.
    const auto start_of_last = [&](int64_t count, double end) {
      return count == 0 ? end : sorted[std::max<int64_t>(count_before(end) - count, 0)];
    };
    const double test = given.test_time.value_or(
        start_of_last(count_of("num_test", options_.num_test, pairs), INFINITY));
    const double val =
        given.val_time.value_or(start_of_last(count_of("num_val", options_.num_val, pairs), test));
    GNN_CHECK(val <= test, op_, "validation would begin at {}, and the test at {}", val, test);
    GNN_CHECK(count_before(val) > 0, op_,
              "no link is left for training, since none is earlier than the time {}", val);
    starts_ = {start_of_last(count_supervised(count_before(val)), val), val, test};
    GNN_CHECK(count_before(starts_[0]) > 0, op_,
              "disjoint_train_ratio leaves no link to carry messages, since none is earlier than "
              "the time {}",
              starts_[0]);
    stages_ = stages_at(times);
    first_stages_ = of_pairs(stages_, Reduce::Min);
    last_stages_ = of_pairs(stages_, Reduce::Max);
    const Tensor is_new = stages_ == take_rows(first_stages_, pairs_.of_edges());
    is_listed_ = is_listed_.defined() ? is_listed_ & is_new : is_new;
  }

  const Tensor& stages() const { return stages_; }

  /// Undefined stays so.
  Tensor stages_at(const Tensor& times) const {
    if (!times.defined()) return {};
    return searchsorted(tensor(starts_).to(times.device()), times.to(DType::Float64), true)
        .to(DType::Int32);
  }

  /// A reverse edge is no earlier than its link. If it has no time of its own, it counts as the
  /// last edge between its nodes.
  Tensor stages_of_reverse(const EdgeIndex& reverse, bool has_own_times) const {
    const EdgeIndex turned = reverse.reversed();
    if (turned.adjacency().is_same(store_.edge_index.adjacency())) return stages_;
    const Device device = store_.edge_index.device();
    const Tensor pair = pairs_.find(turned);
    const Tensor none = full({1}, kMessages, DType::Int32, device);
    return take_rows(cat({none, has_own_times ? first_stages_ : last_stages_}), pair + 1)
        .to(reverse.device());
  }

  /// The relation's store in the part that predicts this stage.
  LinkData part(Stage stage) {
    LinkData out{take_edges(store_, mask_to_index(stages_ < int{stage}))};
    const bool predicts_messages = stage == kTrain && options_.disjoint_train_ratio == 0;
    const Tensor is_due = stages_ == int{predicts_messages ? kMessages : stage};
    const Tensor chosen = mask_to_index(is_listed_.defined() ? is_due & is_listed_ : is_due);
    const EdgeIndex& edges = store_.edge_index;
    LabelledLinks links(edges, labels_, times_, chosen);
    if (options_.neg_sampling_ratio > 0 &&
        (stage != kTrain || options_.add_negative_train_samples)) {
      if (!negatives_) negatives_.emplace(std::vector{edges}, bipartite_);
      links.add_negatives(op_, *negatives_, options_.neg_sampling_ratio, options_.same_source,
                          key_of_seed(Draws(key_, stage).seed()));
    }
    out.edge_label_index = links.ends;
    out.edge_label = links.labels;
    out.edge_label_time = links.times;
    return out;
  }

 private:
  int64_t count_of(std::string_view name, double amount, int64_t total) const {
    GNN_CHECK(amount >= 0 && (amount < 1 || (amount == std::floor(amount) && amount <= kMaxIndex)),
              op_, "{} must be a share in [0, 1) or a count, got {}", name, amount);
    // 0.29 of 100 is a little under 29.
    constexpr double kRounding = 1e-6;
    return static_cast<int64_t>(amount < 1 ? amount * static_cast<double>(total) + kRounding
                                           : amount);
  }

  int64_t count_supervised(int64_t train) const {
    GNN_CHECK(train > 0, op_, "num_val and num_test leave none of the {} links for training",
              pairs_.size());
    const double ratio = options_.disjoint_train_ratio;
    if (ratio == 0) return 0;
    const int64_t count = std::max<int64_t>(count_of("disjoint_train_ratio", ratio, train), 1);
    GNN_CHECK(count < train, op_,
              "disjoint_train_ratio leaves none of the {} training links to carry messages", train);
    return count;
  }

  std::string_view op_;
  const Data& store_;
  bool bipartite_;
  const LinkSplitOptions& options_;
  RandomKey key_;
  LinkedPairs pairs_;
  /// int32: of each edge, and of each pair's first and last edge.
  Tensor stages_, first_stages_, last_stages_;
  /// The edges that stand for a link; undefined if all do.
  Tensor is_listed_;
  Tensor labels_, times_;
  /// The times at which the stages from kTrain on begin.
  std::vector<double> starts_;
  std::optional<NegativePairs> negatives_;
};

Tensor edge_times(const Data& edges, const Data& sources, const Data& targets,
                  const std::string& name) {
  const EdgeIndex& ends = edges.edge_index;
  const auto at_nodes = [&](const Data& nodes, int64_t count, const Tensor& index) {
    const Tensor times = times_of(kTemporalSplit, nodes, Owner::Node, name, count, ends.device());
    return times.defined() ? take_rows(times, index) : times;
  };
  return later_of(
      times_of(kTemporalSplit, edges, Owner::Edge, name, ends.num_edges(), ends.device()),
      later_of(at_nodes(sources, ends.num_sources(), ends.source()),
               at_nodes(targets, ends.num_targets(), ends.target())));
}

/// At random if `times` is null.
LinkSplit<LinkData> split_plain(std::string_view op, const Data& data,
                                const LinkSplitOptions& options, const SplitTimes* times) {
  require_consistent(op, data);
  GNN_CHECK(!options.rev_edge_type, op, "rev_edge_type needs a typed graph");
  Splitter splitter(op, data, false, options);
  if (times != nullptr) {
    splitter.divide_by_time(edge_times(data, data, data, times->time_attr), *times);
  } else {
    splitter.divide_at_random();
  }
  return {splitter.part(kTrain), splitter.part(kVal), splitter.part(kTest)};
}

std::vector<EdgeType> reverses_to_split(std::string_view op, const HeteroData& data,
                                        const EdgeType& type, const LinkSplitOptions& options) {
  std::vector<EdgeType> reverses = data.reverses_of(type);
  if (!options.rev_edge_type) return reverses;
  const EdgeType& named = *options.rev_edge_type;
  GNN_CHECK(data.has(named) && named.source == type.target && named.target == type.source, op,
            "rev_edge_type must be one of the graph's relations from '{}' to '{}', got '{}'",
            type.target, type.source, to_string(named));
  reverses.push_back(named);
  return reverses;
}

LinkSplit<HeteroData> split_typed(std::string_view op, const HeteroData& data, const EdgeType& type,
                                  const LinkSplitOptions& options, const SplitTimes* times) {
  require_consistent(op, data);
  const std::vector<EdgeType> reverses = reverses_to_split(op, data, type, options);
  const auto times_in = [&](const EdgeType& relation) {
    if (times == nullptr) return Tensor();
    return edge_times(data[relation], data[relation.source], data[relation.target],
                      times->time_attr);
  };
  Splitter splitter(op, data[type], type.source != type.target, options);
  if (times != nullptr) {
    splitter.divide_by_time(times_in(type), *times);
  } else {
    splitter.divide_at_random();
  }

  LinkSplit<HeteroData> split{data, data, data};
  const std::pair<HeteroData*, Stage> parts[] = {
      {&split.train, kTrain}, {&split.val, kVal}, {&split.test, kTest}};
  for (const auto& [part, stage] : parts) (*part)[type] = {splitter.part(stage)};
  for (const EdgeType& other : data.edge_types()) {
    if (other == type) continue;
    const EdgeStore& store = data[other];
    Tensor stages = splitter.stages_at(times_in(other));
    bool shares_edges = false;
    if (std::ranges::count(reverses, other) > 0) {
      const bool has_times = times != nullptr && store.has(Owner::Edge, times->time_attr);
      stages = later_of(stages, splitter.stages_of_reverse(store.edge_index, has_times));
      shares_edges = store.edge_index.adjacency().is_same(data[type].edge_index.adjacency().t()) &&
                     all(stages == splitter.stages()).item<bool>();
    } else if (times != nullptr) {
      require_times_like_reverse(op, data, other, times->time_attr);
    }
    if (!stages.defined()) continue;
    for (const auto& [part, stage] : parts) {
      const Tensor kept = mask_to_index(stages < int{stage});
      Data& edges = (*part)[other];
      edges = shares_edges ? take_fields(store, {.edges = kept}) : take_edges(store, kept);
      if (shares_edges) edges.edge_index = (*part)[type].edge_index.reversed();
    }
  }
  return split;
}

}  // namespace

LinkSplit<LinkData> random_link_split(const Data& data, const LinkSplitOptions& options) {
  return split_plain(kRandomSplit, data, options, nullptr);
}

LinkSplit<HeteroData> random_link_split(const HeteroData& data, const EdgeType& type,
                                        const LinkSplitOptions& options) {
  return split_typed(kRandomSplit, data, type, options, nullptr);
}

LinkSplit<LinkData> temporal_link_split(const Data& data, const LinkSplitOptions& options,
                                        const SplitTimes& times) {
  return split_plain(kTemporalSplit, data, options, &times);
}

LinkSplit<HeteroData> temporal_link_split(const HeteroData& data, const EdgeType& type,
                                          const LinkSplitOptions& options,
                                          const SplitTimes& times) {
  return split_typed(kTemporalSplit, data, type, options, &times);
}

}  // namespace gnn
