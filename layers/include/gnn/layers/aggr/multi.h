#pragma once

#include <gnn/layers/aggregation.h>
#include <gnn/layers/multihead_attention.h>

namespace gnn {

struct MultiAggregationOptions {
  /// "cat", "proj", "attn", "sum", "mean", "max", "min", "logsumexp", "std" or "var".
  std::string mode = "cat";
  /// For "proj" and "attn" alone, which need both: the widths of the messages and of the result.
  std::optional<int64_t> in_channels = {}, out_channels = {};
  /// For "attn".
  int64_t num_heads = 1;
};

/// Several aggregations at once, as in Corso et al.'s PNA. Their results are concatenated, mapped
/// by a Linear ("proj"), averaged after attending to each other ("attn"), or reduced.
///
///     gnn::MultiAggregation({"mean", "max"}, {.mode = "sum"})
class MultiAggregation : public AggregationModule {
 public:
  using Options = MultiAggregationOptions;
  explicit MultiAggregation(const Aggregation& aggrs, const Options& options = {});

  Tensor aggregate(const Edges& e, const Message& m) const override;
  int64_t out_channels(int64_t in_channels) const override;

 private:
  enum class Mode { Cat, Proj, Attn, Sum, Mean, Max, Min, LogSumExp, Std, Var };

  Tensor attended(const std::vector<Tensor>& results) const;

  Aggregation aggrs_;
  Mode mode_ = Mode::Cat;
  std::optional<int64_t> out_channels_;
  /// One for "proj", and one for each aggregation for "attn".
  std::vector<const Linear*> lins_;
  const MultiheadAttention* attention_ = nullptr;
};

}  // namespace gnn
