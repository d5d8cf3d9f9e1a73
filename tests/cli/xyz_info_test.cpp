#include "tests/cli/run_program.h"
#include "tests/support/files.h"

namespace gnn::test {
namespace {

TEST(XyzInfo, CountsFramesAndPairs) {
  const Scratch scratch;
  const std::string cube = "1\nLattice=\"1 0 0 0 1 0 0 0 1\" energy=1\nCu 0 0 0\n";
  const std::string command =
      "gnn info " + scratch.write("a.xyz", cube + "2\n\nH 0 0 0\nH 0 0 9\n");
  const nlohmann::json facts = run(command + " --cutoff 1.5 --json").json();
  EXPECT_EQ(facts, nlohmann::json::parse(R"({"graphs": 2, "nodes": 3, "edges": 18, "cutoff": 1.5,
      "isolated_nodes": 2, "self_loops": 18, "periodic_graphs": 1, "elements": {"H": 2, "Cu": 1},
      "frames_with": {"energy": 1}})"));
  EXPECT_THAT(run(command).out, ::testing::HasSubstr("H: 2, Cu: 1"));
  EXPECT_EQ(run(command + " --cutoff 0").status, 2);
  scratch.write("a.xyz", cube + "1\npbc=T\nH 0 0 0\n");
  EXPECT_THAT(run(command + " --cutoff 1").err, ::testing::HasSubstr("a.xyz: frame 2"));
  EXPECT_EQ(run(command).status, 0);
}

TEST(Benchmarks, PassTheirChecksOfNeighbors) {
  EXPECT_GT(run("gnn-bench neighbors-periodic --scale 0.004 --json").json()["pairs"], 0);
}

}  // namespace
}  // namespace gnn::test
