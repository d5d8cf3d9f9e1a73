#include <gnn/models/make_model.h>
#include <gnn/models/models.h>

#include "gnn/internal/base/config.h"
#include "gnn/internal/base/names.h"

namespace gnn {
namespace {

using namespace detail;
using Model = std::unique_ptr<models::BasicGNN>;

constexpr std::string_view kOp = "make_model";

template <class Value, size_t Count>
void read_choice(Config& config, std::string_view key, const Named<Value> (&choices)[Count],
                 Value& into) {
  std::optional<std::string> name;
  config.read(key, name);
  if (name) into = choose(kOp, key, *name, choices);
}

Activation read_activation(Config& config) {
  std::string name = config.is_null("act") ? "identity" : "relu";
  config.read("act", name);
  Config arguments = config.nested("act_kwargs");
  std::optional<double> parameter;
  const Activation::Kind kind = Activation(name).kind();
  if (kind == Activation::Kind::LeakyRelu) arguments.read("negative_slope", parameter);
  if (kind == Activation::Kind::Elu) arguments.read("alpha", parameter);
  if (kind == Activation::Kind::Softplus) arguments.read("beta", parameter);
  arguments.refuse_unread();
  return {name, parameter};
}

Norm with_arguments(Config& /*arguments*/, std::monostate /*none*/) { return {}; }

Norm with_arguments(Config& arguments, BatchNormOptions options) {
  arguments.read("eps", options.eps);
  if (arguments.is_null("momentum")) options.momentum.reset();
  arguments.read("momentum", options.momentum);
  arguments.read("affine", options.affine);
  arguments.read("track_running_stats", options.track_running_stats);
  arguments.read("allow_single_element", options.allow_single_element);
  return options;
}

Norm with_arguments(Config& arguments, LayerNormOptions options) {
  arguments.read("eps", options.eps);
  arguments.read("affine", options.affine);
  LayerNormMode mode = LayerNormMode::Graph;
  read_choice(arguments, "mode", {{"graph", LayerNormMode::Graph}, {"node", LayerNormMode::Node}},
              mode);
  options.mode = mode;
  return options;
}

Norm with_arguments(Config& arguments, InstanceNormOptions options) {
  arguments.read("eps", options.eps);
  arguments.read("momentum", options.momentum);
  arguments.read("affine", options.affine);
  arguments.read("track_running_stats", options.track_running_stats);
  return options;
}

Norm with_arguments(Config& arguments, GraphNormOptions options) {
  arguments.read("eps", options.eps);
  return options;
}

Norm read_norm(Config& config) {
  std::optional<std::string> name;
  config.read("norm", name);
  Config arguments = config.nested("norm_kwargs");
  const Norm named = name ? Norm(*name) : Norm();
  const Norm norm =
      std::visit([&](auto options) { return with_arguments(arguments, options); }, named.choice());
  arguments.refuse_unread();
  return norm;
}

void read_aggregation(Config& config, Aggregation& into) {
  const nlohmann::json* value = config.find("aggr");
  if (value == nullptr) return;
  std::vector<Aggregation> several;
  // A loop over a single value visits that value.
  for (const nlohmann::json& name : *value) {
    if (value->is_object() || !name.is_string()) {
      config.refuse("aggr", "a name, or a list of names");
    }
    several.emplace_back(name.get<std::string>());
  }
  into = several;
}

// Reads what all models have, last, and then checks that nothing is left over.
template <class ConvOptions>
models::BasicGNNOptions read_rest(Config& config, ConvOptions& conv) {
  read_aggregation(config, conv.aggr);
  read_choice(
      config, "flow",
      {{"source_to_target", Flow::SourceToTarget}, {"target_to_source", Flow::TargetToSource}},
      conv.flow);
  models::BasicGNNOptions options;
  config.read("in_channels", options.in_channels);
  config.read("hidden_channels", options.hidden_channels);
  config.read("num_layers", options.num_layers);
  config.read("out_channels", options.out_channels);
  config.read("dropout", options.dropout);
  config.read("act_first", options.act_first);
  config.read("jk", options.jk);
  options.act = read_activation(config);
  options.norm = read_norm(config);
  config.refuse_unread();
  for (const auto* key : {"in_channels", "hidden_channels", "num_layers"}) config.require(key);
  return options;
}

Model make_gcn(Config& config) {
  GCNConvOptions conv{.improves_unweighted = false};
  config.read("improved", conv.improved);
  config.read("add_self_loops", conv.add_self_loops);
  config.read("normalize", conv.normalize);
  config.read("bias", conv.bias);
  bool cached = false;
  config.read("cached", cached);
  if (cached) config.refuse("cached", "false: each graph keeps its own normalisation");
  const auto options = read_rest(config, conv);
  return std::make_unique<models::GCN>(options, conv);
}

Model make_sage(Config& config) {
  SAGEConvOptions conv;
  config.read("normalize", conv.normalize);
  config.read("root_weight", conv.root_weight);
  config.read("project", conv.project);
  config.read("bias", conv.bias);
  const auto options = read_rest(config, conv);
  return std::make_unique<models::GraphSAGE>(options, conv);
}

Model make_gin(Config& config) {
  GINOptions conv;
  config.read("eps", conv.eps);
  config.read("train_eps", conv.train_eps);
  const auto options = read_rest(config, conv);
  return std::make_unique<models::GIN>(options, conv);
}

Model make_gat(Config& config) {
  GATOptions conv;
  bool v2 = false;
  config.read("v2", v2);
  config.read("heads", conv.heads);
  config.read("concat", conv.concat);
  config.read("negative_slope", conv.negative_slope);
  config.read("add_self_loops", conv.add_self_loops);
  config.read("edge_dim", conv.edge_dim);
  config.read("bias", conv.bias);
  config.read("share_weights", conv.share_weights);
  config.read("residual", conv.residual);
  if (const auto* fill = config.find("fill_value"); fill != nullptr && fill->is_number()) {
    conv.fill_value = fill->get<double>();
  } else if (fill != nullptr) {
    if (!fill->is_string()) config.refuse("fill_value", "a number, or a name in quotes");
    conv.fill_value = fill->get<std::string>().c_str();
  }
  const auto options = read_rest(config, conv);
  return std::make_unique<models::GAT>(options, conv, v2);
}

Model make_edge_cnn(Config& config) {
  EdgeConvOptions conv;
  const auto options = read_rest(config, conv);
  return std::make_unique<models::EdgeCNN>(options, conv);
}

}  // namespace

std::unique_ptr<models::BasicGNN> make_model(std::string_view json) {
  const nlohmann::json object = parse_config(kOp, json);
  Config config(std::string(kOp), object);
  config.require("model");
  Model (*make)(Config&) = nullptr;
  read_choice(config, "model",
              {{"GCN", make_gcn},
               {"GraphSAGE", make_sage},
               {"GIN", make_gin},
               {"GAT", make_gat},
               {"EdgeCNN", make_edge_cnn}},
              make);
  return make(config);
}

}  // namespace gnn
