#include <gnn/core/guards.h>
#include <gnn/models/basic_gnn.h>
#include <gnn/ops/random.h>

#include "gnn/internal/base/names.h"
#include "layers/src/dense/norm_and_activation.h"
#include "layers/src/layer_checks.h"

namespace gnn::models {

using namespace detail;

constexpr int64_t kMaxLayers = 10'000;

BasicGNN::BasicGNN(std::string name, const BasicGNNOptions& options, EdgeValues takes,
                   const MakeConv& make_conv)
    : name_(std::move(name)), options_(options), takes_(takes) {
  if (options.in_channels != kDeferred) require_positive(name_, "in_channels", options.in_channels);
  const int64_t hidden = require_positive(name_, "hidden_channels", options.hidden_channels);
  const int64_t layers = require_positive(name_, "num_layers", options.num_layers);
  GNN_CHECK(layers <= kMaxLayers, name_, "num_layers is at most {}, got {}", kMaxLayers, layers);
  require_positive(name_, "out_channels", out_channels());
  require_fraction(name_, "dropout", options.dropout);
  constexpr Named<bool> kCombines[] = {
      {"last", false}, {"cat", true}, {"max", true}, {"lstm", true}};
  const bool combines = options.jk && choose(name_, "jk", *options.jk, kCombines);

  for (int64_t i = 0; i < layers; ++i) {
    const bool is_output = i == layers - 1 && options.out_channels && !options.jk;
    convs_.push_back(make_conv(i == 0 ? options.in_channels : hidden,
                               is_output ? out_channels() : hidden, is_output));
    adopt(fmt::format("convs.{}", i), convs_.back().module());
  }
  for (int64_t i = 0; i < (options.jk ? layers : layers - 1); ++i) {
    if (const FeatureLayerPtr norm = options.norm.make(hidden)) {
      norms_.push_back(&adopt(fmt::format("norms.{}", i), norm));
    }
  }
  if (combines) jk_ = &add<JumpingKnowledge>("jk", *options.jk, hidden, layers);
  if (options.jk) {
    lin_ = &add<Linear>("lin", combines && jk_->concatenates() ? layers * hidden : hidden,
                        out_channels());
  }
}

Tensor BasicGNN::forward(const Features& x, const EdgeIndex& edges,
                         const GraphInputs& inputs) const {
  GNN_CHECK(takes_ == EdgeValues::Weights || !inputs.edge_weight.defined(), name_,
            "takes no edge_weight");
  GNN_CHECK(takes_ == EdgeValues::Features || !inputs.edge_attr.defined(), name_,
            "takes no edge_attr");
  require_channels(name_, x, options_.in_channels);
  const Tensor& edge_values = takes_ == EdgeValues::Weights ? inputs.edge_weight : inputs.edge_attr;

  const EpilogueGuard epilogues;
  std::vector<Tensor> outputs;
  Tensor h;
  for (size_t i = 0; i < convs_.size(); ++i) {
    h = convs_[i](i == 0 ? x : Features(h), edges, edge_values);
    if (i + 1 == convs_.size() && lin_ == nullptr) return h;
    h = norm_and_activation(std::move(h), norms_.empty() ? nullptr : norms_[i], options_,
                            inputs.batch);
    h = dropout(std::move(h), options_.dropout, training());
    if (jk_ != nullptr) outputs.push_back(h);
  }
  return lin_->forward(jk_ != nullptr ? jk_->forward(outputs) : h);
}

}  // namespace gnn::models
