#pragma once

// Checks of a layer's options and inputs. Each throws an Error that opens with `op`, the layer's
// name, and says what was needed and what was given. For any other condition, see require().

#include <gnn/core/require.h>
#include <gnn/layers/bipartite.h>
#include <gnn/nn/parameter.h>
#include <gnn/sparse/edge_index.h>

#include <optional>

namespace gnn {

/// As the `channels` of a check: any width will do.
inline constexpr int64_t kAnyChannels = kDeferred;

/// The option called `name` is at least 1. Returns it, for use in a constructor's initialisers.
int64_t require_positive(std::string_view op, std::string_view name, int64_t value);
/// The same for an option in [0, 1].
double require_fraction(std::string_view op, std::string_view name, double value);

/// `x` is floating, of shape [any, channels].
void require_channels(std::string_view op, const Features& x, int64_t channels);
/// `x` is floating, of shape [rows, channels]. The message says that a row is a `noun`.
void require_rows(std::string_view op, const Features& x, int64_t rows, int64_t channels,
                  std::string_view noun = "node");

/// Whether a layer can do without the features of the nodes that receive.
enum class Receivers { Optional, Needed };
/// require_rows() for both sides. `edges` run from senders to receivers: pass `oriented(edges)`.
void require_pair(std::string_view op, const FeaturePair& x, const EdgeIndex& edges,
                  const ChannelPair& channels, Receivers receivers);

/// `edge_attr` is defined exactly if there is an `edge_dim`. Returns it as [E, edge_dim]; a vector
/// counts as one feature.
Tensor require_edge_features(std::string_view op, const EdgeIndex& edges, const Tensor& edge_attr,
                             std::optional<int64_t> edge_dim);

/// `batch` is undefined, or holds an integer for each row of `x`.
void require_batch(std::string_view op, const Tensor& x, const Tensor& batch);

}  // namespace gnn
