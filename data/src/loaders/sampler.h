#pragma once

#include <gnn/data/neighbor_loader.h>

namespace gnn::detail {

/// Samples one batch at a time, on the device of the graph's edges. A table with a number for each
/// of the graph's nodes takes the place of a hash map, and is reset only where it was touched.
/// Sizes stay on the device until the batch is complete, so a GPU is waited for once.
class Sampler {
 public:
  Sampler(const char* op, const Data& data, std::vector<int64_t> fanouts, bool replace);

  /// Throws about anything that no sampler could work with, and sorts the edges once for all.
  static void prepare(const char* op, const Data& data, const std::vector<int64_t>& fanouts);

  /// Each seed gets a row of its own, even if it repeats.
  SampledBatch around_nodes(const Tensor& seeds, uint64_t random_seed);
  /// `ends` is [2, links].
  SampledBatch around_links(const Tensor& ends, uint64_t random_seed);

 private:
  /// A level's int32 lists. Each may have room for more than the level holds.
  struct Lists {
    Tensor nodes;
    /// Of the edges that reached the level: their numbers in the graph, and their ends' in the
    /// batch.
    Tensor edges = {}, sources = {}, targets = {};
  };

  /// How much room to give a list of `count` items, which is on the device and at most `bound`.
  int64_t room_for(const Tensor& count, int64_t bound) const;
  void require_numbers_for(int64_t places) const;
  /// Numbers the first `count` of the int32 `nodes`, or all, as level `level`. Gives the new ones
  /// as `nodes`, and the number of each given one as `sources`.
  Lists number(const Tensor& nodes, const Tensor& count, size_t level);
  Lists sample_hop(const Tensor& frontier, size_t hop, uint64_t random_seed);
  SampledBatch expand(const Tensor& seeds, uint64_t random_seed);
  SampledBatch collect(const std::vector<Lists>& lists);

  const char* op_;
  Data data_;
  std::vector<int64_t> fanouts_;
  bool replace_;
  Device device_;
  Tensor table_;
  /// int64: a Level for the seeds, and one for each hop.
  Tensor levels_;
  /// The most nodes that the batch can have numbered so far.
  int64_t most_numbered_ = 0;
};

}  // namespace gnn::detail
