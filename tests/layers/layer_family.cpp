#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/random.h>

#include <fstream>

#include "tests/layers/layer_cases.h"
#include "tests/support/paths.h"

namespace gnn::test {

LayerInputs LayerInputs::random(int64_t nodes, int64_t edges, Target target) {
  Cases cases;
  const int64_t receivers = nodes / 2;
  const auto floats = [&](const Shape& shape, double low = -1) {
    return cases.array(shape, low).to_tensor(target.dtype, target.device);
  };
  const auto ends = [&](int64_t size) {
    return tensor(edges > 0 ? cases.skewed_indices(edges, size) : Indices()).to(target.device);
  };
  return {{{"x", floats({nodes, 4})},
           {"x_0", floats({nodes, 4})},
           {"x_dst", floats({receivers, 5})},
           {"x_dst4", floats({receivers, 4})},
           {"weight", floats({edges}, 0.25)},
           {"attr", floats({edges, 3})},
           {"attr4", floats({edges, 4})},
           {"edges", stack({tensor(cases.indices(edges, nodes)).to(target.device), ends(nodes)})},
           {"pair_edges", stack({ends(nodes), ends(receivers)})},
           {"type", ends(4)},
           {"batch", floor_divide(arange(nodes, target.device), 7)}}};
}

std::map<std::string, Tensor> LayerCase::results(const LayerInputs& inputs) const {
  LayerInputs leaves = inputs;
  for (auto& [name, value] : leaves.tensors) {
    if (value.is_floating()) value = value.detach().clone().requires_grad_();
  }
  layer->zero_grad();
  const Tensor out = call(leaves);
  Array seed(out.shape());
  for (int64_t i = 0; i < seed.size(); ++i) seed[i] = static_cast<double>(i * 37 % 17 - 8) / 8;
  out.backward(seed.to_tensor(out.dtype(), out.device()));

  std::map<std::string, Tensor> found = {{"out", out.detach()}};
  for (const auto& [name, value] : leaves.tensors) {
    if (value.requires_grad() && value.grad().defined()) found["grad " + name] = value.grad();
  }
  for (const auto& [name, value] : layer->named_parameters()) {
    if (value.grad().defined()) found["grad " + name] = value.grad().clone();
  }
  for (const auto& [name, value] : layer->named_buffers()) found["buffer " + name] = value.clone();
  return found;
}

CaseMap LayerFamily::on(Target target) const {
  manual_seed(1);
  CaseMap cases = make();
  for (const auto& entry : cases) {
    entry.second.layer->to(target.device);
    entry.second.layer->to(target.dtype);
  }
  return cases;
}

std::vector<LayerFamily>& layer_families() {
  static std::vector<LayerFamily> families;
  return families;
}

bool add_family(LayerFamily family) {
  layer_families().push_back(std::move(family));
  return true;
}

CaseMap layer_cases(Target target) {
  CaseMap cases;
  for (const LayerFamily& family : layer_families()) cases.merge(family.on(target));
  return cases;
}

const nlohmann::json& pyg_fixtures(const std::string& family) {
  static std::map<std::string, nlohmann::json> files;
  if (!files.contains(family)) {
    files[family] = nlohmann::json::parse(
        std::ifstream(source_file("tests/layers/" + family + "_fixtures.json")));
  }
  return files.at(family);
}

}  // namespace gnn::test
