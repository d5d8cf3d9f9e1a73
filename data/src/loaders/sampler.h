#pragma once

#include "data/src/loaders/sampling_plan.h"

namespace gnn::detail {

struct Hop;

/// Samples one batch at a time, on the device of the graph's edges. A table with a number for each
/// of the graph's nodes takes the place of a hash map, and is reset only where it was touched.
/// Sizes stay on the device until the batch is complete, so a GPU is waited for once.
///
/// In a disjoint sample, each seed or link has a group of nodes of its own. No table could hold all
/// pairs of a group and a node, so those are sorted, which waits for a GPU in each hop.
class Sampler {
 public:
  explicit Sampler(std::shared_ptr<const SamplingPlan> plan);

  /// Each seed gets a row of its own, even if it repeats. `times` may be undefined.
  Sample around_nodes(size_t type, const Tensor& seeds, const Tensor& times, uint64_t random_seed);
  /// `ends` is [2, links].
  Sample around_links(size_t relation, const Tensor& ends, const Tensor& times,
                      uint64_t random_seed);

 private:
  /// The int32 lists of one node type in one level. Each may have room for more than it holds.
  struct Lists {
    Tensor nodes;
    /// Of the edges that reached the level, relation after relation: their ends' numbers in the
    /// batch, and their own in the graph.
    Tensor sources = {}, targets = {}, edges = {};
    /// In a disjoint sample, of each of `nodes`.
    Tensor groups = {};
  };

  void start(const Tensor& links, const Tensor& times, uint64_t random_seed);
  /// Where a Level, and a Span, lie in `sizes_`.
  int64_t level_at(size_t level, size_t type) const;
  int64_t span_at(size_t hop, size_t relation) const;
  /// How much room to give a list of `count` items, which is on the device and at most `bound`.
  int64_t room_for(const Tensor& count, int64_t bound) const;
  void require_numbers_for(int64_t places) const;

  /// Numbers the first `count` of the int32 `nodes`, or all, as a level. Gives the new ones as
  /// `nodes`, and the number of each given one as `sources`.
  Lists number(size_t level, size_t type, const Tensor& nodes, const Tensor& count,
               const Tensor& groups);
  Lists number_in(const Tensor& table, size_t level, size_t type, const Tensor& nodes,
                  const Tensor& count);

  Hop hop_along(size_t hop, size_t relation, int64_t room) const;
  /// Follows all relations whose source is of this type, from frontiers with this much room.
  Lists sample_hop(size_t hop, size_t type, const std::vector<int64_t>& rooms);
  /// The types that have no seeds may lack their first lists.
  Sample expand();
  Sample collect();

  std::shared_ptr<const SamplingPlan> plan_;
  Device device_;
  /// For each node type, unless samples are disjoint.
  std::vector<Tensor> tables_;
  /// int64: a Level for each type in the seeds and each hop, and a Span for each hop and relation.
  Tensor sizes_;

  // Of the batch in hand.
  std::vector<std::vector<Lists>> levels_;
  /// In a disjoint sample, for each type: group × nodes + node, in the order of their numbers.
  std::vector<Tensor> keys_;
  Tensor links_, times_;
  uint64_t random_seed_ = 0;
  /// The most nodes that it can have numbered so far.
  int64_t most_numbered_ = 0;
};

}  // namespace gnn::detail
