#pragma once

// Aggregations that see a group as a set of vectors. Messages and rows are [channels].

#include <gnn/layers/aggregation.h>
#include <gnn/layers/recurrent.h>

namespace gnn {

struct Set2SetOptions {
  /// Of the LSTM.
  int64_t num_layers = 1;
};

/// Vinyals, Bengio and Kudlur's readout by repeated attention. From q* = 0, each step is
///
///     q = LSTM(q*),    r = sum_j softmax_j(m_j · q) m_j,    q* = [q, r]
///
/// The result is the last q*, of 2 * in_channels features.
class Set2Set : public AggregationModule {
 public:
  using Options = Set2SetOptions;
  Set2Set(int64_t in_channels, int64_t processing_steps, const Options& options = {});

  Tensor aggregate(const Edges& e, const Message& m) const override;
  int64_t out_channels(int64_t /*in_channels*/) const override { return 2 * channels_; }

 private:
  int64_t channels_, steps_;

 public:
  LSTM& lstm;
};

/// Zhang et al.'s SortPooling: the `k` rows with the largest last feature, in that order, side by
/// side. A smaller group is filled with zeros. In a tie, the earlier row comes first.
class SortAggregation : public AggregationModule {
 public:
  explicit SortAggregation(int64_t k);

  Tensor aggregate(const Edges& e, const Message& m) const override;
  int64_t out_channels(int64_t in_channels) const override { return k_ * in_channels; }

 private:
  int64_t k_;
};

struct GraphMultisetTransformerOptions {
  int64_t num_encoder_blocks = 1;
  int64_t heads = 1;
  bool layer_norm = false;
  /// Of the attention weights.
  double dropout = 0;
};

/// Baek, Kang and Hwang's readout: `k` trained seeds attend to a group's rows, then to each other,
/// and one more seed attends to them. It pads every group to the size of the largest.
class GraphMultisetTransformer : public AggregationModule {
 public:
  using Options = GraphMultisetTransformerOptions;
  GraphMultisetTransformer(int64_t channels, int64_t k, const Options& options = {});

  Tensor aggregate(const Edges& e, const Message& m) const override;

 private:
  struct Block;
  struct Pooling;

  int64_t channels_;
  const Pooling &first_, &last_;
  std::vector<const Block*> encoders_;
};

}  // namespace gnn
