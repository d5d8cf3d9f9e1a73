#pragma once

#include <gnn/nn/parameter.h>

#include <unordered_map>

#include "distributed/src/job.h"

namespace gnn::detail {

struct Node;

/// Sums the dense gradients of one backward pass over the ranks, in fp32. A bucket's sum starts as
/// soon as it and all before it are full, so the order is the same on every rank.
class GradientBuckets {
 public:
  /// Sets aside the gradients that the parameters have already, until it ends.
  GradientBuckets(Job& job, const std::vector<Parameter>& parameters);
  ~GradientBuckets();
  GradientBuckets(const GradientBuckets&) = delete;
  GradientBuckets& operator=(const GradientBuckets&) = delete;

  /// Runs the backward pass, unless `loss` is undefined, and leaves each parameter its earlier
  /// gradient plus the sum. One that no rank has used gets nothing.
  void sum_gradients_of(const Tensor& loss);

 private:
  struct Member {
    Parameter parameter;
    std::shared_ptr<Node> leaf;
    /// What the parameter is left with.
    Tensor grad;
    size_t bucket;
    int64_t first, count;
  };
  struct Bucket {
    std::vector<size_t> members;
    size_t ready = 0;
    int64_t size = 0;
    Tensor values;
  };

  void note_ready(const Node& leaf);
  void start_next();
  Tensor place_of(const Member& member) const;

  Job& job_;
  std::vector<Member> members_;
  std::unordered_map<const Node*, size_t> member_of_;
  std::vector<Bucket> buckets_;
  size_t started_ = 0;
  std::vector<int32_t> is_used_;
};

}  // namespace gnn::detail
