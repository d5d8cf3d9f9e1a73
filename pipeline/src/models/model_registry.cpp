#include <gnn/pipeline/model_registry.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "gnn/internal/base/check.h"
#include "gnn/internal/base/names.h"
#include "gnn/internal/base/text.h"
#include "pipeline/src/models/graph_models.h"
#include "pipeline/src/models/node_models.h"
#include "pipeline/src/models/registered.h"

namespace gnn {
namespace {

using Recipes = std::map<std::string, ModelRecipe>;

constexpr int64_t kEdgeChannels = 32;

std::unique_ptr<NodeModel> built_in_model(const Architecture& architecture,
                                          const ModelShape& shape) {
  if (shape.has_many_graphs)
    return pipeline::graph_body(architecture, shape.in_channels, shape.edge_channels);
  return pipeline::node_model(architecture, shape.in_channels, shape.out_channels);
}

Recipes built_in_recipes() {
  Recipes recipes;
  const auto add = [&](const std::string& name, double lr, Architecture architecture) {
    architecture.name = name;
    recipes[name] = {
        .build = built_in_model,
        .architecture = architecture,
        .lr = lr,
        .architecture_for_many_graphs =
            Architecture{
                .name = name, .hidden = name == "gin" ? 32 : 64, .layers = 3, .dropout = 0},
        .lr_for_many_graphs = name == "gine" ? 0.001 : 0.01,
        .is_static = true};
  };
  const Architecture attention = {
      .hidden = 8, .dropout = 0.6, .activation = "elu", .heads = 8, .attention_dropout = 0.6};
  add("gcn", 0.01, {.hidden = 16});
  add("sage", 0.01, {.hidden = 16});
  add("edge_sage", 0.01,
      {.dropout = 0.3,
       .edge_channels = kEdgeChannels,
       .both_directions = true,
       .first_root = true});
  add("gat", 0.005, attention);
  add("gatv2", 0.005, attention);
  add("gin", 0.01, {.compresses_sums = true});
  add("gine", 0.001, {});
  add("appnp", 0.01, {.layers = 10, .alpha = 0.1});
  add("gcn2", 0.03,
      {.layers = 16, .dropout = 0.6, .alpha = 0.1, .theta = 0.5, .conv_decay_factor = 20});
  recipes["gcn2"].epochs = 500;
  for (const char* name : {"gcn", "sage", "edge_sage", "gat", "gatv2"})
    recipes[name].has_layer_per_hop = true;
  recipes["gcn"].takes_edge_weights = true;
  recipes["edge_sage"].takes_edge_features = recipes["gine"].takes_edge_features = true;
  recipes["edge_sage"].takes_degrees = true;
  return recipes;
}

/// A recipe never changes or moves once it is here.
struct Registry {
  std::mutex mutex;
  Recipes recipes = built_in_recipes();
};

Registry& registry() {
  static Registry instance;
  return instance;
}

bool are_read_alike(std::string a, std::string b) {
  std::erase(a, '_');
  std::erase(b, '_');
  return a == b;
}

}  // namespace

void register_model(const std::string& name, ModelRecipe recipe) {
  constexpr const char* kOp = "register_model";
  GNN_CHECK(
      !name.empty() && name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == name.npos,
      kOp, "a name has only lower-case letters, digits and '_', got '{}'", name);
  GNN_CHECK(recipe.build != nullptr, kOp, "the recipe of '{}' has no `build`", name);
  recipe.architecture.name = name;
  if (recipe.architecture_for_many_graphs) recipe.architecture_for_many_graphs->name = name;
  if (recipe.takes_edge_features && recipe.architecture.edge_channels == 0)
    recipe.architecture.edge_channels = kEdgeChannels;

  const std::lock_guard lock(registry().mutex);
  // make_model's other names are those of built-in recipes too.
  bool is_taken = are_read_alike(name, "graphsage") || are_read_alike(name, "edgecnn");
  for (const auto& other : registry().recipes) is_taken |= are_read_alike(name, other.first);
  GNN_CHECK(!is_taken, kOp, "there is already a model named '{}'", name);
  registry().recipes.emplace(name, std::move(recipe));
}

std::vector<std::string> model_names() {
  const std::lock_guard lock(registry().mutex);
  std::vector<std::string> names;
  for (const auto& entry : registry().recipes) names.push_back(entry.first);
  return names;
}

const ModelRecipe& model_recipe(std::string_view name) {
  const std::vector<std::string> names = model_names();
  const std::vector<std::string_view> known(names.begin(), names.end());
  const size_t position = detail::position_of_name("model_recipe", "model", name, known);
  const std::lock_guard lock(registry().mutex);
  return registry().recipes.at(names[position]);
}

void pipeline::require_output_shape(std::string_view model, const Tensor& out, int64_t rows,
                                    int64_t columns) {
  GNN_CHECK(out.defined() && out.shape() == Shape({rows, columns}), model,
            "the model gave {}, and must give [{}, {}]: a row for each node, of out_channels",
            out.defined() ? to_string(out.shape()) : "nothing", rows, columns);
}

bool pipeline::is_registered(const std::string& name) {
  return std::ranges::count(model_names(), name) > 0;
}

bool pipeline::is_registered_by_user(std::string_view name) {
  static const Recipes kBuiltIn = built_in_recipes();
  return std::ranges::any_of(model_names(), [&](const std::string& known) {
    return !kBuiltIn.contains(known) && are_read_alike(known, detail::lower_case(name));
  });
}

}  // namespace gnn
