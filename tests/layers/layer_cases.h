#pragma once

#include <gnn/nn/module.h>
#include <gnn/sparse/edge_index.h>

#include <functional>
#include <map>
#include <nlohmann/json.hpp>

#include "tests/support/devices.h"

// Every layer in some configurations, by the names of scripts/fixtures/cases.py.
namespace gnn::test {

struct LayerInputs {
  /// Floating: x and x_0 [N, 4], x_dst [R, 5], x_dst4 [R, 4], weight [E], attr [E, 3], attr4 [E,
  /// 4]. Integer: edges and pair_edges [2, E], type [E] below 4, batch [N].
  std::map<std::string, Tensor> tensors;

  /// Generated, with a hub, repeated edges, loops and isolated nodes.
  static LayerInputs random(int64_t nodes, int64_t edges, Target target);

  const Tensor& operator[](const std::string& name) const { return tensors.at(name); }
  EdgeIndex edges() const { return {(*this)["edges"], (*this)["x"].size(0)}; }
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

/// Those of scripts/fixtures/typed_cases.py, in fp32 on the CPU.
std::map<std::string, LayerCase> typed_cases();

/// New layers, on the target's device and of its type.
std::map<std::string, LayerCase> layer_cases(Target target);

const nlohmann::json& pyg_fixtures();

}  // namespace gnn::test
