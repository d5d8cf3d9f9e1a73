#pragma once

#include <gnn/layers/mlp.h>
#include <gnn/nn/module.h>
#include <gnn/sparse/edge_index.h>

#include <functional>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "tests/support/devices.h"

// Every layer in some configurations. A family of cases is scripts/fixtures/FAMILY_cases.py, from
// which `python scripts/fixtures FAMILY` writes FAMILY_fixtures.json, and a file here that gives
// the same cases, by the same names, to add_family.
namespace gnn::test {

struct LayerInputs {
  /// Floating: x and x_0 [N, 4], x_dst [R, 5], x_dst4 [R, 4], weight [E], attr [E, 3], attr4 [E,
  /// 4]. Integer: edges and pair_edges [2, E], type [E] below 4, batch [N].
  std::map<std::string, Tensor> tensors;
  /// If defined, it stands for `edges`.
  EdgeIndex graph = {};

  /// Generated, with a hub, repeated edges, loops and isolated nodes.
  static LayerInputs random(int64_t nodes, int64_t edges, Target target);

  const Tensor& operator[](const std::string& name) const { return tensors.at(name); }
  EdgeIndex edges() const {
    return graph.defined() ? graph : EdgeIndex((*this)["edges"], (*this)["x"].size(0));
  }
  EdgeIndex pair_edges() const {
    return {(*this)["pair_edges"], (*this)["x"].size(0), (*this)["x_dst"].size(0)};
  }
};

struct LayerCase {
  std::shared_ptr<Module> layer;
  std::function<Tensor(const LayerInputs&)> call;

  /// Named as in the fixtures: "out", "grad NAME" for inputs and parameters, and "buffer NAME".
  std::map<std::string, Tensor> results(const LayerInputs& inputs) const;
};

template <class Layer, class Call>
LayerCase with(const std::shared_ptr<Layer>& layer, const Call& call) {
  return {layer, [layer, call](const LayerInputs& in) { return call(*layer, in); }};
}

template <class Layer, class Call, class... Arguments>
LayerCase of(const Call& call, const Arguments&... arguments) {
  return with(std::make_shared<Layer>(arguments...), call);
}

using In = const LayerInputs&;
using CaseMap = std::map<std::string, LayerCase>;

inline const auto kPlain = [](const auto& layer, In in) { return layer(in["x"], in.edges()); };
inline const auto kRows = [](const auto& layer, In in) { return layer(in["x"]); };
inline const auto kBatched = [](const auto& layer, In in) { return layer(in["x"], in["batch"]); };

inline auto edge_values(const char* name) {
  return [name](const auto& layer, In in) { return layer(in["x"], in.edges(), in[name]); };
}

template <class... Names>
auto paired(const char* receivers, Names... values) {
  return [=](const auto& layer, In in) {
    return layer.forward({in["x"], in[receivers]}, in.pair_edges(), in[values]...);
  };
}

inline FeatureLayerPtr tanh_mlp(const std::vector<int64_t>& widths) {
  return mlp(widths, {.act = "tanh", .norm = {}});
}

struct LayerFamily {
  std::string name;
  CaseMap (*make)();                        ///< In fp32 on the CPU.
  std::set<std::string> stores_edges = {};  ///< The cases whose messages are not fused.

  /// New layers, on the target's device and of its type.
  CaseMap on(Target target) const;
};

/// Call it to initialize a constant of the family's file.
bool add_family(LayerFamily family);
std::vector<LayerFamily>& layer_families();

/// Those of scripts/fixtures/typed_cases.py.
CaseMap typed_cases();

/// Those of all families.
CaseMap layer_cases(Target target);

const nlohmann::json& pyg_fixtures(const std::string& family);

}  // namespace gnn::test
