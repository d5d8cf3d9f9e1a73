#include <gnn/core/guards.h>
#include <gnn/layers/explain.h>

#include <algorithm>
#include <cmath>

#include "tests/layers/layer_cases.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(EveryLayer);
GNN_SUITE_ON_ALL_DEVICES(EveryLayerInFp32);

using Results = std::map<std::string, Tensor>;
using Expected = std::map<std::string, Array>;

Expected decoded(const nlohmann::json& entries) {
  Expected arrays;
  for (const auto& item : entries.items()) {
    const auto sizes = item.value()[0].get<std::vector<int64_t>>();
    arrays[item.key()] =
        Array(Shape(sizes.begin(), sizes.end()), item.value()[1].get<std::vector<double>>());
  }
  return arrays;
}

LayerInputs pyg_inputs(const nlohmann::json& entries, Target target) {
  LayerInputs inputs;
  for (const auto& [name, array] : decoded(entries)) {
    const bool is_index = entries[name][1][0].is_number_integer();
    inputs.tensors[name] = array.to_tensor(target.dtype, target.device);
    if (is_index) inputs.tensors[name] = inputs[name].to(DType::Int64);
  }
  return inputs;
}

void assign_pyg_parameters(const Module& layer, const nlohmann::json& fixture) {
  const Expected values = decoded(fixture["parameters"]);
  ASSERT_EQ(layer.parameters().size(), values.size());
  for (const auto& [name, parameter] : layer.named_parameters()) {
    ASSERT_TRUE(values.contains(name)) << name;
    parameter.assign(
        values.at(name).to_tensor(parameter.data().dtype(), parameter.data().device()));
  }
}

// An error counts against the tensor's largest element. A gradient can be all cancellation, as that
// of a bias before a norm is, so its scale is at least `least_share` of the largest gradient.
void expect_close(const Results& actual, const Expected& expected, double allowed,
                  double least_share) {
  double largest_gradient = 0;
  for (const auto& [name, array] : expected) {
    if (name.starts_with("grad"))
      largest_gradient = std::max(largest_gradient, largest_finite(array));
  }
  for (const auto& [name, array] : expected) {
    const Array found = actual.contains(name) ? Array(actual.at(name)) : Array(array.shape);
    ASSERT_EQ(found.shape, array.shape) << name;
    const double scale = std::max(largest_finite(array),
                                  name.starts_with("grad") ? least_share * largest_gradient : 0);
    double error = 0;
    for (int64_t i = 0; i < array.size(); ++i) {
      error = std::isfinite(found[i]) ? std::max(error, std::abs(found[i] - array[i])) : INFINITY;
    }
    EXPECT_LE(error, allowed * scale) << name << " is off by " << error / scale;
  }
}

void expect_family_results(const LayerFamily& family, Target stored, DType computed) {
  const std::map<DType, double> allowed = {{DType::Float64, 1e-12},
                                           {DType::Float32, 1e-5},
                                           {DType::Float16, 1e-2},
                                           {DType::BFloat16, 8e-2}};
  const nlohmann::json& fixtures = pyg_fixtures(family.name);
  const LayerInputs inputs = pyg_inputs(fixtures["inputs"], stored);
  const auto cases = family.on(stored);
  EXPECT_EQ(cases.size() + 1, fixtures.size());
  for (const auto& [name, one] : cases) {
    SCOPED_TRACE(name);
    const nlohmann::json& fixture = fixtures.at(name);
    assign_pyg_parameters(*one.layer, fixture);
    Results results;
    EXPECT_NO_THROW(results = one.results(inputs));
    expect_close(results, decoded(fixture["results"]), allowed.at(computed),
                 is_half(computed) ? 1.0 / 8 : 1.0 / 32);
  }
}

void expect_pyg_results(Target stored, DType computed) {
  ASSERT_FALSE(layer_families().empty());
  for (const LayerFamily& family : layer_families())
    expect_family_results(family, stored, computed);
}

TEST_P(EveryLayer, AgreesWithPyG) { expect_pyg_results(GetParam(), dtype()); }

TEST_P(EveryLayer, AgreesWithPyGUnderAutocastOrUnfused) {
  if (!is_half(dtype())) {
    const NoFusionGuard no_fusion;
    return expect_pyg_results(GetParam(), dtype());
  }
  const AutocastGuard autocast(dtype());
  expect_pyg_results({device(), DType::Float32}, dtype());
}

TEST_P(EveryLayer, IsFiniteWithNoEdgeAndWithNoNode) {
  for (const int64_t nodes : {4, 0}) {
    const LayerInputs inputs = LayerInputs::random(nodes, 0, GetParam());
    for (const auto& [name, one] : layer_cases(GetParam())) {
      SCOPED_TRACE(::testing::Message() << name << " on " << nodes << " nodes");
      Results results;
      EXPECT_NO_THROW(results = one.results(inputs));
      for (const auto& [what, value] : results) {
        EXPECT_TRUE(std::ranges::all_of(Array(value).values, [](double x) {
          return std::isfinite(x);
        })) << what;
      }
    }
  }
}

// The hub is long enough to be cut into chunks.
TEST_P(EveryLayerInFp32, GivesTheSameByBothPathsOnAHub) {
  const LayerInputs inputs = LayerInputs::random(60, 1500, GetParam());
  LayerInputs exact = inputs;
  for (auto& [name, value] : exact.tensors)
    value = value.is_floating() ? value.to(DType::Float64) : value;
  for (const auto& entry : layer_cases(GetParam())) {
    SCOPED_TRACE(entry.first);
    Results fused;
    if (explain([&] { fused = entry.second.results(inputs); }).empty()) continue;
    const NoFusionGuard no_fusion;
    entry.second.layer->to(DType::Float64);
    Expected unfused;
    for (const auto& [name, value] : entry.second.results(exact)) {
      if (!name.starts_with("buffer")) unfused[name] = Array(value);
    }
    expect_close(fused, unfused, 1e-4, 1.0 / 32);
  }
}

TEST_P(EveryLayerInFp32, FusesItsMessages) {
  const LayerInputs inputs = LayerInputs::random(8, 20, GetParam());
  for (const LayerFamily& family : layer_families()) {
    for (const auto& entry : family.on(GetParam())) {
      const std::string path = explain([&] { entry.second.call(inputs); });
      EXPECT_EQ(path.find("gather and scatter") != std::string::npos,
                family.stores_edges.contains(entry.first))
          << entry.first << ": " << path;
    }
  }
}

}  // namespace
}  // namespace gnn::test
