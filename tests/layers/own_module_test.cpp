// What the author of a layer or a model has at hand.

#include <gmock/gmock.h>
#include <gnn/gnn.h>

#include <cmath>

#include "tests/support/devices.h"

namespace gnn::test {
namespace {

using ::testing::ElementsAre;

struct NormedBlock : Module {
  Linear& lin = add<Linear>("lin", 2, 2);
  BatchNorm& norm = add<BatchNorm>("norm", 2);
};

struct TwiceUsedBlock : Module {
  TwiceUsedBlock() {
    const auto block = std::make_shared<NormedBlock>();
    adopt("first", block);
    adopt("again", block);
    add<Linear>("head", 2, 1);
  }
};

template <class Entries>
std::vector<std::string> names_in(const Entries& entries) {
  std::vector<std::string> names;
  names.reserve(entries.size());
  for (const auto& entry : entries) names.push_back(entry.first);
  return names;
}

TEST(ModuleWalk, VisitsEachModuleOnceInPyTorchsOrder) {
  TwiceUsedBlock model;
  EXPECT_THAT(names_in(model.named_children()), ElementsAre("first", "head"));
  EXPECT_THAT(names_in(model.named_modules()),
              ElementsAre("", "first", "first.lin", "first.norm", "first.norm.module", "head"));
  std::vector<Module*> visited;
  model.apply([&](Module& module) { visited.push_back(&module); });
  const auto part = [&](const char* name) { return &model.get_submodule(name); };
  EXPECT_THAT(visited, ElementsAre(part("first.lin"), part("again.norm.module"), part("again.norm"),
                                   part("first"), part("head"), &model));
  EXPECT_TRUE(model.parameters(false).empty());
  EXPECT_EQ(model.parameters().size(), 6);
}

TEST(ModuleWalk, FindsAPartByName) {
  TwiceUsedBlock model;
  const auto& block = dynamic_cast<const NormedBlock&>(model.get_submodule("first"));
  model.get_parameter("first.lin.weight").assign(ones({2, 2}));
  EXPECT_TRUE(has_values(block.lin.weight, {1, 1, 1, 1}));
  EXPECT_TRUE(has_values(model.get_buffer("first.norm.module.running_var"), {1, 1}));
  EXPECT_REFUSED(model.get_submodule("first.nrom"), "first.nrom");
  EXPECT_REFUSED(model.get_parameter("head"), "head");
}

TEST(LayerChecks, NameTheLayerAndTheValues) {
  require(true, "MyConv", "unused {}", 1);
  EXPECT_REFUSED(require(false, "MyConv", "{} hops on {}, {}", -1, zeros({2, 3}), "sorry"),
                 "MyConv: -1 hops on float32 [2, 3] on cpu, sorry");
  const auto side = [](const char* name) {
    return choose<int>("MyConv", "side", name, {{"far_left", -1}, {"right", 1}});
  };
  EXPECT_EQ(side("FarLeft"), -1);
  EXPECT_REFUSED(side("rihgt"), "MyConv", "did you mean 'right'");
}

GNN_SUITE_ON_ALL_TARGETS(OwnAttention);

TEST_P(OwnAttention, WeighsValuesByScoresOfItsOwn) {
  Cases cases;
  const Indices sources = cases.indices(30, 7), targets = cases.skewed_indices(30, 7);
  const EdgeIndex edges(stack({indices(sources), indices(targets)}), 7);
  const auto loops = [&](const Arrays& in) {
    Array out({7, 2, 3}), totals({7, 2});
    for (int64_t i = 0; i < 60; ++i) totals(targets[i / 2], i % 2) += std::exp(in[1][i]);
    for (int64_t e = 0; e < 30; ++e) {
      for (int64_t i = 0; i < 6; ++i) {
        out(targets[e], i) +=
            in[0](sources[e], i) * std::exp(in[1](e, i / 3)) / totals(targets[e], i / 3);
      }
    }
    return out;
  };
  const MessagePassing layer;
  const auto attend = [&](const Tensors& in) {
    return layer.attend(edges, {.values = in[0], .of_edges = in[1]}).out;
  };
  EXPECT_TRUE(
      agrees(attend, loops, {random({7, 2, 3}, cases), random({30, 2}, cases)}, {.roundings = 2}));
}

}  // namespace
}  // namespace gnn::test
