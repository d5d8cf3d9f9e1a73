#include <gnn/ops/arithmetic.h>
#include <gnn/ops/reduce.h>

#include "tests/support/tables.h"

namespace gnn::test {
namespace {

using ::testing::ElementsAre;

class Graphml : public TableTest {
 protected:
  static std::string file_with(const std::string& graph) {
    return R"(<?xml version="1.0"?><graphml>
      <key id="a" for="node" attr.name="age"><default>7</default></key>
      <key id="c" for="node" attr.name="class"/><key id="w" for="edge" attr.name="weight"/>
      <graph edgedefault="undirected">)" +
           graph + "</graph></graphml>";
  }

  const std::string sample = file_with(R"(
      <edge source="x" target="y&amp;"><data key="w"> 2.5 </data></edge>
      <node id="y&amp;"><data key="a">30</data><data key="c">red</data>
        <graph edgedefault="directed"><node id="z"/><edge source="z" target="x"/></graph></node>
      <node id="x"><data key="c">blue</data></node>
      <edge source="x" target="z" directed="true"/>)");
};

TEST_F(Graphml, HasKeysDefaultsDirectionsAndNestedGraphs) {
  const GraphDataset dataset = read(sample);
  EXPECT_THAT(dataset.node_ids, ElementsAre("y&", "z", "x"));
  EXPECT_EQ(edges_of(dataset), "x>y& z>x x>z y&>x");
  EXPECT_TRUE(has_values(dataset.data.edge_weight, {2.5, 1, 1, 2.5}));
  EXPECT_TRUE(has_values(dataset.data.x, {30, 7, 7}));
  EXPECT_TRUE(has_values(dataset.data.y, {1, -1, 0}));
}

TEST_F(Graphml, NamesItsFaults) {
  const std::string edge = R"(<edge source="x" target="x"/>)";
  EXPECT_REFUSED(read(file_with("\n<node id='x'>")), "line 5", "not XML");
  EXPECT_REFUSED(read(file_with("<node id='x'/>\n<node id='x'/>" + edge)), "line 5", "line 4 too");
  EXPECT_REFUSED(read(file_with("<node id='x'><data key='w'/></node>")), "no key 'w'");
  EXPECT_REFUSED(read(file_with("<hyperedge/>")), "hyperedges");
  EXPECT_REFUSED(read(file_with("<edge source='x'/>")), "'target'", "empty");
  EXPECT_REFUSED(read(file_with(edge + "</graph><graph>")), "second graph");
  EXPECT_REFUSED(
      read("<graphml><key id='k'><default>" + std::string(100'000, 'v') +
           "</default></key><graph>" +
           table_text("", 1000, [&](int) { return std::string(edge); }) + "</graph></graphml>"),
      "limit of 16 times");
  EXPECT_GT(scratch.count_refusals("g", sample, [](const auto& path) { read_dataset(path); }), 50);
}

TEST_F(Graphml, OfTheGratefulDead) {
  GNN_SKIP_WITHOUT("graphml/grateful-dead.xml");
  const Data data =
      read_dataset(public_data("graphml/grateful-dead.xml"), {.label = "labelV"}).data;
  EXPECT_EQ(data.num_nodes(), 808);
  EXPECT_EQ(data.num_edges(), 8049);
  EXPECT_EQ(sum(data.y).item<int64_t>(), 584);
  EXPECT_EQ(sum(data.edge_weight).item(), 29323 + 1002);
}

}  // namespace
}  // namespace gnn::test
