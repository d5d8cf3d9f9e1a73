#include "pipeline/src/models/link_network.h"

#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/math.h>

namespace gnn::pipeline {
namespace {

/// A row's last number is its bias, and meets a 1 in the other end's row.
LinkNetwork::Rows with_biases(const Tensor& of_sources, const Tensor& of_targets) {
  const Tensor sources = upcast(of_sources), targets = upcast(of_targets);
  const int64_t width = sources.size(1) - 1;
  const auto ones_for = [](const Tensor& rows) {
    return ones({rows.size(0), 1}, rows.dtype(), rows.device());
  };
  return {
      cat({sources, ones_for(sources)}, 1),
      cat({targets.slice(1, 0, width), ones_for(targets), targets.slice(1, width, width + 1)}, 1)};
}

}  // namespace

LinkNetwork::LinkNetwork(const TypedSpec& spec, const Architecture& architecture)
    : spec_(spec),
      encoder_(add<TypedEncoder>("encoder", spec, architecture, architecture.hidden + 1)) {
  if (spec.is_directed && spec.ends().first == spec.ends().second)
    as_target_ = &add<Linear>("as_target", architecture.hidden + 1, architecture.hidden + 1);
}

LinkNetwork::Rows LinkNetwork::finished(const Tensor& sources, const Tensor& targets) const {
  if (as_target_ == nullptr) return with_biases(sources, targets);
  return with_biases(sources, targets + (*as_target_)(targets.to(as_target_->weight.dtype())));
}

LinkNetwork::Rows LinkNetwork::forward(TypedInputs inputs, const EdgeIndex& links) const {
  inputs.edges[spec_.place] = spec_.is_directed ? links : both_ways(links);
  const auto [sources, targets] = encoder_.forward(inputs);
  return finished(sources, targets);
}

LinkNetwork::Rows LinkNetwork::forward(const TypedInputs& inputs, const Tensor& sources,
                                       const Tensor& targets) const {
  return finished(encoder_.start(inputs, spec_.ends().first, sources),
                  encoder_.start(inputs, spec_.ends().second, targets));
}

Tensor LinkNetwork::ratings(const Tensor& scores) const {
  const auto& [mean, scale, lowest, highest] = spec_.ratings;
  return clamp(scores * scale + mean, lowest, highest);
}

EdgeIndex both_ways(const EdgeIndex& edges) {
  return {cat({edges.to_tensor(), edges.reversed().to_tensor()}, 1), edges.num_nodes()};
}

}  // namespace gnn::pipeline
