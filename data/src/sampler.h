#pragma once

#include <gnn/data/neighbor_loader.h>

namespace gnn::detail {

/// Samples one batch at a time, on the device of the graph's edges. A table with a number for each
/// of the graph's nodes takes the place of a hash map, and is reset only where it was touched.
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
  struct Numbered {
    Tensor numbers;    ///< of each given node, in the batch
    Tensor new_nodes;  ///< in the order in which they first came
  };

  /// Numbers the int32 `nodes` that have no number yet, from `first` on.
  Numbered number(const Tensor& nodes, int64_t first);
  void claim(const Tensor& nodes, int64_t first);
  void set_numbers(const Tensor& nodes, int32_t first, int32_t step);
  SampledBatch expand(const Tensor& seeds, uint64_t random_seed);

  const char* op_;
  Data data_;
  std::vector<int64_t> fanouts_;
  bool replace_;
  Device device_;
  Tensor numbers_;
};

}  // namespace gnn::detail
