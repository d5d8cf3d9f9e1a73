#include <gnn/indexing/sort.h>
#include <gnn/layers/aggr/sets.h>
#include <gnn/layers/checks.h>
#include <gnn/layers/layer_norm.h>
#include <gnn/layers/multihead_attention.h>
#include <gnn/nn/init.h>
#include <gnn/ops/activations.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/sparse/to_dense.h>

#include <cmath>

namespace gnn {
namespace {

constexpr const char* kMultiset = "GraphMultisetTransformer";

void require_vectors(std::string_view op, const Message& m, int64_t channels) {
  require(m.shape() == Shape{channels}, op, "needs rows of {} features, got rows of shape {}",
          channels, m.shape());
}

}  // namespace

Set2Set::Set2Set(int64_t in_channels, int64_t processing_steps, const Options& options)
    : channels_(require_positive("Set2Set", "in_channels", in_channels)),
      steps_(require_positive("Set2Set", "processing_steps", processing_steps)),
      lstm(add<LSTM>("lstm", 2 * in_channels, in_channels, {.num_layers = options.num_layers})) {}

Tensor Set2Set::aggregate(const Edges& e, const Message& m) const {
  require_vectors("Set2Set", m, channels_);
  Tensor q_star = zeros({e.index().num_targets(), 2 * channels_}, m.dtype(), e.index().device());
  LSTMState state;
  for (int64_t step = 0; step < steps_; ++step) {
    const LSTM::Result next = lstm(q_star.unsqueeze(0), state);
    const Tensor q = next.output.squeeze(0).to(m.dtype());
    q_star = cat({q, reduce(e, m * e.edge(e.softmax(dot(m, e.target(q))))).to(q.dtype())}, 1);
    state = next.state;
  }
  return q_star;
}

SortAggregation::SortAggregation(int64_t k) : k_(require_positive("SortAggregation", "k", k)) {}

Tensor SortAggregation::aggregate(const Edges& e, const Message& m) const {
  require(m.shape().size() == 1 && m.shape()[0] > 0, "SortAggregation",
          "needs rows of features, got rows of shape {}", m.shape());
  const int64_t groups = e.index().num_targets();
  const Tensor x = m, order = argsort(x.select(1, x.size(1) - 1), 0, /*descending=*/true);
  return to_dense_batch(x[order], e.index().target()[order],
                        {.max_num_nodes = k_, .batch_size = groups})
      .x.reshape({groups, k_ * x.size(1)});
}

/// Lee et al.'s multihead attention block, in which x attends to y.
struct GraphMultisetTransformer::Block : Module {
  Block(int64_t channels, const GraphMultisetTransformerOptions& options)
      : attn(add<MultiheadAttention>("attn", channels, options.heads,
                                     {.dropout = options.dropout, .batch_first = true})),
        lin(add<Linear>("lin", channels, channels)) {
    if (!options.layer_norm) return;
    norm1 = &add<LayerNorm>("layer_norm1", channels, {.mode = LayerNormMode::Node});
    norm2 = &add<LayerNorm>("layer_norm2", channels, {.mode = LayerNormMode::Node});
  }

  static Tensor normalized(const LayerNorm* norm, const Tensor& x) {
    return norm != nullptr ? norm->forward(x.reshape({-1, x.size(-1)})).reshape(x.shape()) : x;
  }

  Tensor forward(const Tensor& x, const Tensor& y, const Tensor& is_padding = {}) const {
    const Tensor h = normalized(norm1, x + attn(x, y, y, {.key_padding_mask = is_padding}).output);
    return normalized(norm2, h + relu(lin(h)));
  }

  const MultiheadAttention& attn;
  const Linear& lin;
  const LayerNorm *norm1 = nullptr, *norm2 = nullptr;
};

struct GraphMultisetTransformer::Pooling : Module {
  // The bound is that of PyTorch's xavier_uniform_ for these three dimensions.
  Pooling(int64_t channels, int64_t seeds, const GraphMultisetTransformerOptions& options)
      : lin(add<Linear>("lin", channels, channels)),
        seed(add_parameter(
            "seed", uniform_init({1, seeds, channels}, std::sqrt(6.0 / ((seeds + 1) * channels))))),
        block(add<Block>("mab", channels, options)) {}

  Tensor forward(const Tensor& x, const Tensor& is_padding = {}) const {
    const Tensor seeds = seed.data().expand({x.size(0), seed.shape()[1], x.size(2)});
    return block.forward(seeds, relu(lin(x)), is_padding);
  }

  const Linear& lin;
  const Parameter seed;
  const Block& block;
};

GraphMultisetTransformer::GraphMultisetTransformer(int64_t channels, int64_t k,
                                                   const Options& options)
    : channels_(require_positive(kMultiset, "channels", channels)),
      first_(add<Pooling>("pma1", channels, require_positive(kMultiset, "k", k), options)),
      last_(add<Pooling>("pma2", channels, 1, options)) {
  require(options.num_encoder_blocks >= 0, kMultiset,
          "num_encoder_blocks must not be negative, got {}", options.num_encoder_blocks);
  for (int64_t i = 0; i < options.num_encoder_blocks; ++i)
    encoders_.push_back(&add<Block>("encoders." + std::to_string(i) + ".mab", channels, options));
}

Tensor GraphMultisetTransformer::aggregate(const Edges& e, const Message& m) const {
  require_vectors(kMultiset, m, channels_);
  const auto [rows, mask] =
      to_dense_batch(m, e.index().target(), {.batch_size = e.index().num_targets()});
  Tensor x = first_.forward(rows, ~mask);
  for (const Block* encoder : encoders_) x = encoder->forward(x, x);
  return last_.forward(x).squeeze(1);
}

}  // namespace gnn
