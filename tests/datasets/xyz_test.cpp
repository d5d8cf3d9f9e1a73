#include <gnn/datasets/xyz_batch.h>
#include <gnn/gnn.h>
#include <gnn/sparse/neighbor_list.h>

#include "tests/support/checks.h"
#include "tests/support/files.h"

namespace gnn::test {
namespace {

using XyzInfo = std::vector<std::pair<std::string, std::string>>;

/// ASE 3.30 wrote tests/files/ase.xyz, from the values in scripts/check_xyz.py.
void expect_frames_of_ase(const std::vector<XyzFrame>& frames) {
  ASSERT_EQ(frames.size(), 3);
  const Data& slab = frames[0].data;
  EXPECT_EQ(slab.pos.dtype(), DType::Float64);
  EXPECT_TRUE(has_values(slab.pos, {0, 0.1, 1000.3, -1.5, 2, 3}));
  EXPECT_TRUE(has_values(slab.node("z"), {29, 8}));
  EXPECT_TRUE(has_values(slab.graph("cell"), {3, 0, 0, 1, 4, 0, 0, 0, 0}));
  EXPECT_TRUE(has_values(slab.graph("pbc"), {1, 1, 0}));
  EXPECT_TRUE(has_values(slab.graph("energy"), {-4209.395215196984}));
  EXPECT_TRUE(has_values(slab.node("forces"), {1, 2, 3, -1, -2, -3}));
  EXPECT_TRUE(has_values(slab.graph("stress"), {1, 6, 5, 6, 2, 4, 5, 4, 3}));
  EXPECT_TRUE(has_values(slab.graph("virial"), {0, 1, 2, 3, 4, 5, 6, 7, 8}));
  EXPECT_TRUE(has_same_bits(slab.node("tags"), tensor({7, -8})));
  EXPECT_TRUE(has_same_bits(slab.node("move_mask"), tensor({false, true})));
  EXPECT_TRUE(has_same_bits(slab.graph("kpts"), tensor({{4, 4, 1}})));
  EXPECT_TRUE(has_same_bits(slab.graph("time"), tensor<double>({2.0})));
  EXPECT_TRUE(has_same_bits(slab.graph("relaxed"), tensor({true})));
  EXPECT_EQ(frames[0].info, (XyzInfo{{"extra", R"(_JSON {"a": [1, "b c"]})"},
                                     {"my-key", "3"},
                                     {"note", "it's \"done\" = 1"}}));
  ASSERT_EQ(frames[0].columns.size(), 2);
  EXPECT_EQ(frames[0].columns[0].cells, (std::vector<std::string>{"top", "fcc"}));
  EXPECT_EQ(frames[0].columns[1].name, "x");
  EXPECT_TRUE(has_values(frames[1].data.graph("cell"), std::vector<double>(9)));
  EXPECT_FALSE(frames[1].data.has(Owner::Graph, "energy"));
  EXPECT_EQ(frames[2].data.pos.shape(), (Shape{0, 3}));
}

TEST(Xyz, ReadsWhatAseWroteAndWritesItBack) {
  const Scratch scratch;
  const std::vector<XyzFrame> frames = read_xyz(fixture("ase.xyz"));
  expect_frames_of_ase(frames);
  write_xyz(scratch / "again.xyz", frames);
  expect_frames_of_ase(read_xyz(scratch / "again.xyz"));
  EXPECT_GT(scratch.count_refusals("damaged.xyz", bytes_of(fixture("ase.xyz")), read_xyz), 50);
}

TEST(Xyz, ReadsTheHabitsOfOtherPrograms) {
  const Scratch scratch;
  const std::vector<XyzFrame> frames = read_xyz(scratch.write(
      "other.xyz",
      "\xEF\xBB\xBF 1 \r\nBob's water\r\ncu\t+1 2. .3e1 unnamed\r\n\r\n"
      "1\ni = 3, E = -1.5 done empty= stress={1,2,3,4,5,6}\nH 0 0 0\nVEC1 2 0 0\n"
      "1\nlattice=[[1,0,0], [0,2,0], [0,0,3]] Properties='pos:R:3:Z:I:1' energy=-2\n0 0 0 79"));
  ASSERT_EQ(frames.size(), 3);
  EXPECT_EQ(frames[0].info, (XyzInfo{{"comment", "Bob's water"}}));
  EXPECT_TRUE(has_values(frames[0].data.pos, {1, 2, 3}));
  EXPECT_TRUE(has_values(frames[0].data.node("z"), {29}));
  EXPECT_TRUE(has_values(frames[1].data.graph("E"), {-1.5}));
  EXPECT_TRUE(has_values(frames[1].data.graph("done"), {1}));
  EXPECT_EQ(frames[1].info, (XyzInfo{{"empty", ""}}));
  EXPECT_TRUE(has_values(frames[1].data.graph("stress"), {1, 6, 5, 6, 2, 4, 5, 4, 3}));
  EXPECT_TRUE(has_values(frames[1].data.graph("pbc"), {1, 0, 0}));
  EXPECT_TRUE(has_values(frames[2].data.graph("cell"), {1, 0, 0, 0, 2, 0, 0, 0, 3}));
  EXPECT_TRUE(has_values(frames[2].data.graph("pbc"), {1, 1, 1}));
  EXPECT_TRUE(has_values(frames[2].data.node("z"), {79}));
  EXPECT_TRUE(has_same_bits(frames[2].data.graph("energy"), tensor<double>({-2.0})));
}

TEST(Xyz, KeepsASentenceAsAComment) {
  const Scratch scratch;
  for (const std::string comment : {"SCF energy (au) = -76.4", "fcc lattice, or lattice a=3.6"}) {
    EXPECT_EQ(read_xyz(scratch.write("plain.xyz", "1\n" + comment + "\nO 0 0 0\n")).at(0).info,
              (XyzInfo{{"comment", comment}}));
  }
}

TEST(Xyz, JoinsFramesThatDifferInTheirKeys) {
  std::vector<XyzFrame> frames = read_xyz(fixture("ase.xyz"));
  EXPECT_REFUSED(batch_of(frames, {"energy"}), "frame 2 has no", "energy");
  EXPECT_EQ(batch_of(frames).graph("cell").shape(), (Shape{3, 3, 3}));
  frames = {frames[0], frames[0]};
  frames[1].data.graph("stress") = Tensor();
  const Batch both = batch_of(frames, {"energy", "forces"});
  EXPECT_TRUE(has_values(both.node("z"), {29, 8, 29, 8}));
  EXPECT_TRUE(has_values(both.graph("energy"), std::vector<double>(2, -4209.395215196984)));
  EXPECT_EQ(both.node("forces").shape(), (Shape{4, 3}));
}

TEST(Xyz, NamesTheFrameAndLineOfAFault) {
  const Scratch scratch;
  std::string many_keys = "0\n";
  for (int i = 0; i < 5000; ++i) many_keys += "a=1 ";
  const std::pair<std::string, std::string> faults[] = {
      {"H 0 0 0\n", "line 4: a frame starts with its number of atoms"},
      {"1\n", "line 4: the file ends before the comment"},
      {"2000000000\n\nH 0 0 0\n", "line 6: the file ends after 1 of"},
      {"3000000000\n", "line 4: 3000000000 atoms are past the limit"},
      {"2\n\nH 0 0 0\n1\n", "line 7: atom 2 of 2 needs 4 fields"},
      {"1\nProperties=species:S:1:pos:R:3\nH 0 0 0 0\n", "line 6: atom 1 of 1 needs 4 fields"},
      {"1\n\n1 0 0 0\n", "is no element's symbol"},
      {"1\n\nH 0 1,5 0\n", "is no number"},
      {"1\n\nH 0 nan 0\n", "is not finite"},
      {"1\nProperties=Z:I:1:pos:R:3\n119 0 0 0\n", "line 6: no element has"},
      {"0\nLattice=\"1 2 3\"\n", "line 5: Lattice needs 9"},
      {"0\nLattice=\"1 2 3\n", "line 5: a \" is not closed"},
      {"0\npbc=\"T T\"\n", "line 5: pbc needs"},
      {"0\nenergy=high\n", "line 5: energy needs"},
      {"0\nstress=1\n", "line 5: stress needs"},
      {"0\nProperties=species:S:1\n", "line 5: Properties needs pos"},
      {"0\nProperties=species:S:1:pos:R:2\n", "pos:R:3"},
      {"0\nProperties=a:Q:1\n", "NAME:TYPE:COUNT"},
      {"0\nProperties=a:R:1:a:R:1\n", "twice"},
      {"0\nProperties=a:R:9223372036854775807\n", "past the limit"},
      {many_keys, "4096 keys"}};
  for (const auto& [text, cause] : faults) {
    EXPECT_REFUSED(read_xyz(scratch.write("bad.xyz", "1\n\nH 0 0 0\n" + text)),
                   "bad.xyz: frame 2, line ", cause);
  }
  EXPECT_REFUSED(read_xyz(scratch.write("empty.xyz", "\n")), "no frame");
}

TEST(Xyz, WritesEveryDigitAndKeepsTextAsText) {
  const Scratch scratch;
  XyzFrame frame{{.pos = tensor<double>({{1.0 / 3, -1e-300, 1e22}})},
                 {{"a b", "C:\\x=\"1\""}, {"none", ""}}};
  frame.data.node("z") = tensor({118});
  write_xyz(scratch / "one.xyz", {frame});
  const std::string written = bytes_of(scratch / "one.xyz");
  const XyzFrame read = read_xyz(scratch / "one.xyz").at(0);
  EXPECT_TRUE(has_same_bits(read.data.pos, frame.data.pos));
  EXPECT_EQ(read.info, frame.info);

  std::vector<XyzFrame> bad(6, frame);
  bad[0].info = {{"note", "two\nlines"}};
  bad[1].info = {{"Lattice", "1"}};
  bad[2].columns = {{"site", 'S', 1, {"two words"}}};
  bad[3].data.node("forces") = zeros({2, 3});
  bad[4].data.graph("energy") = zeros({2});
  bad[5].data.node("z") = tensor({119});
  for (const XyzFrame& faulty : bad) {
    EXPECT_REFUSED(write_xyz(scratch / "one.xyz", {frame, faulty}), "one.xyz: frame 2");
  }
  EXPECT_EQ(bytes_of(scratch / "one.xyz"), written);
}

struct AtomsSet {
  const char* name;
  int64_t frames, pairs;
  double energy, coordinates, forces, distances;
};

void expect_sums_of(const AtomsSet& set) {
  GNN_SKIP_WITHOUT(set.name);
  const Batch all = batch_of(read_xyz(public_data(set.name)), {"energy", "forces"});
  const NeighborOptions options{all.batch, all.graph("cell"), all.graph("pbc")};
  const Tensor vectors = edge_vectors(all.pos, neighbor_list(all.pos, 5, options), options);
  EXPECT_EQ(all.num_graphs(), set.frames);
  EXPECT_EQ(vectors.size(0), set.pairs);
  EXPECT_NEAR(sum(all.graph("energy")).item<double>(), set.energy, 1e-6);
  EXPECT_NEAR(sum(all.pos).item<double>(), set.coordinates, 1e-6);
  EXPECT_NEAR(sum(abs(all.node("forces"))).item<double>(), set.forces, 1e-6);
  EXPECT_NEAR(sum(sqrt(sum(vectors * vectors, 1))).item<double>(), set.distances, 1e-6);
}

TEST(Xyz, GivesTheSumsOfAseAndVesinForCrystals) {
  expect_sums_of(
      {"atoms/periodic/Cu2AgO4.xyz", 15, 4028, 156.387983, 619.103262, 1347.300759, 15323.860253});
  expect_sums_of(
      {"atoms/periodic/Cu-cubic.xyz", 15, 2520, -0.256203, 162.489576, 14.880476, 9504.379140});
}

TEST(Xyz, GivesTheSumsOfAseAndVesinForEthanol) {
  expect_sums_of({"atoms/ethanol/train.xyz", 1000, 72000, -4209617.132528, -708.602198,
                  23504.353664, 158421.924585});
}

}  // namespace
}  // namespace gnn::test
