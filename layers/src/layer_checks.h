#pragma once

// Checks of options and inputs that name the layer.

#include <gnn/layers/bipartite.h>
#include <gnn/layers/linear.h>
#include <gnn/layers/message_passing.h>

#include "gnn/internal/base/check.h"

namespace gnn::detail {

inline constexpr int64_t kAnyChannels = kDeferred;
inline constexpr LinearOptions kGlorotWithoutBias = {false, WeightInit::Glorot};

// These return what they have checked, for use in constructors.
int64_t positive(std::string_view op, std::string_view name, int64_t value);
double fraction(std::string_view op, std::string_view name, double value);
MessagePassingOptions one_aggregation(std::string_view op, const Aggregation& aggr, Flow flow);

/// A multiple of a width that may be deferred.
inline int64_t times(int64_t channels, int64_t count) {
  return channels == kDeferred ? kDeferred : channels * count;
}

void require_epsilon(std::string_view op, double eps);

/// [any rows, channels].
void require_channels(std::string_view op, const Features& x, int64_t channels);
void require_rows(std::string_view op, const Features& x, int64_t rows, int64_t channels,
                  std::string_view noun = "node");

enum class Receivers { Optional, Needed };
/// `edges` run from senders to receivers.
void require_pair(std::string_view op, const FeaturePair& x, const EdgeIndex& edges,
                  const ChannelPair& channels, Receivers receivers);

/// `edge_attr` as [E, edge_dim]. It must be defined exactly if there is an `edge_dim`.
Tensor edge_features(std::string_view op, const EdgeIndex& edges, const Tensor& edge_attr,
                     std::optional<int64_t> edge_dim);

/// `batch` may be undefined.
void require_batch(std::string_view op, const Tensor& x, const Tensor& batch);

}  // namespace gnn::detail
