#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gnn/gnn.h>
#include <gnn/pipeline/potential_spec.h>

#include <set>

#include "pipeline/src/atoms/structures.h"
#include "tests/support/devices.h"
#include "tests/support/files.h"

namespace gnn::test {
namespace {

using ::testing::HasSubstr;

/// Two atoms on a spring, far from an energy of zero. Every other frame is periodic along z.
std::string spring_frames(int count, int seed, const char* second = "O") {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> side(0.5, 1.1);
  std::string text;
  for (int i = 0; i < count; ++i) {
    const double x = side(random), y = side(random), r = std::hypot(x, y), pull = 4 * (r - 1.1) / r;
    text += fmt::format(
        "2\nLattice=\"9 0 0 0 9 0 0 0 9\" Properties=species:S:1:pos:R:3:forces:R:3 energy={} "
        "pbc=\"F F {}\" note=kept\nH 0 0 0 {} {} 0\n{} {} {} 0 {} {} 0\n",
        -2000.25 + 2 * (r - 1.1) * (r - 1.1), "FT"[i % 2], pull * x, pull * y, second, x, y,
        -pull * x, -pull * y);
  }
  return text;
}

class AtomsFiles {
 protected:
  Settings settings(Settings more = {}) const {
    more.values.insert({{"data", train_file},
                        {"data.cutoff", 2.5},
                        {"model", "schnet"},
                        {"model.hidden", 8},
                        {"model.layers", 1},
                        {"model.gaussians", 6},
                        {"optimizer.lr", 0.03},
                        {"device", "cpu"},
                        {"epochs", 1}});
    return more;
  }

  Metrics train(const Settings& more = {}, bool resume = false) const {
    return run_training(
               settings(more),
               {.checkpoint = saved, .resume = resume, .out = scratch / "out", .on_note = nullptr})
        .scores;
  }

  Scratch scratch;
  std::string saved = scratch / "run.h5";
  std::string train_file = scratch.write("train.xyz", spring_frames(12, 1));
  std::string test_file = scratch.write("test.xyz", spring_frames(4, 2));
};

class AtomsRun : public TargetTest, protected AtomsFiles {};
class AtomsRunOnCpu : public ::testing::Test, protected AtomsFiles {};

INSTANTIATE_TEST_SUITE_P(, AtomsRun, ::testing::ValuesIn(targets(true)), target_name);

TEST_P(AtomsRun, ScoresAreThoseOfThePredictedFile) {
  const PredictorOptions options{.compute = {to_string(device()), precision_name(dtype())}};
  Settings more = {{"data.test", test_file}, {"model", "painn"}};
  more.set(options.compute);
  const Metrics scores = train(more);
  Predictor(saved, options).predict_to_file({{"data", test_file}}, scratch / "p.xyz");

  const std::vector<XyzFrame> truth = read_xyz(test_file), written = read_xyz(scratch / "p.xyz");
  ASSERT_EQ(written.size(), 4);
  double force_mae = 0, energy_mae = 0;
  for (size_t i = 0; i < 4; ++i) {
    const Data &given = truth[i].data, &data = written[i].data;
    const auto forces = data.node("forces").to_vector<double>();
    const auto true_forces = given.node("forces").to_vector<double>();
    for (int k = 0; k < 6; ++k) force_mae += std::abs(forces[k] - true_forces[k]) / 24;
    const auto true_energy = given.graph("energy").item<double>();
    energy_mae += std::abs(data.graph("energy").item<double>() - true_energy) / 4;
    EXPECT_EQ(data.graph("ref_energy").item<double>(), true_energy);
    EXPECT_EQ(data.has(Owner::Graph, "stress"), i % 2 == 1);
    EXPECT_EQ(written[i].info, truth[i].info);
  }
  const double allowed = is_half(dtype()) ? 0.02 : 1e-5;
  EXPECT_NEAR(scores.at("test_force_mae"), force_mae, allowed);
  EXPECT_NEAR(scores.at("test_energy_mae"), energy_mae, allowed);
  EXPECT_LT(energy_mae, 0.5);
  for (const auto& [key, value] : evaluate_checkpoint(saved, {}, options).scores) {
    if (scores.contains(key)) {
      EXPECT_NEAR(value, scores.at(key), allowed) << key;
    }
  }
  EXPECT_THAT(bytes_of(scratch / "out/report.html"), HasSubstr("for 24 of 24 test values"));
}

TEST_F(AtomsRunOnCpu, LearnsEnergiesFromForcesAlone) {
  const Metrics scores =
      train({{"data.test", test_file}, {"energy_weight", 0}, {"epochs", 30}, {"batch_size", 4}});
  EXPECT_LT(scores.at("test_force_mae"), scores.at("baseline_force_mae") / 4);
  EXPECT_LT(scores.at("test_energy_mae"), 0.01);
}

TEST_F(AtomsRunOnCpu, ResumesExactly) {
  const auto run_to = [&](int64_t epochs, bool resume) {
    return train({{"schedule", "constant"}, {"batch_size", 4}, {"epochs", epochs}}, resume);
  };
  const Metrics whole = run_to(3, false);
  run_to(1, false);
  EXPECT_EQ(run_to(3, true), whole);
  EXPECT_REFUSED(train({{"data.cutoff", 3}}, true), "data.cutoff was 2.5");
  scratch.write("train.xyz", spring_frames(12, 1, "S"));
  EXPECT_REFUSED(run_to(4, true), "has the elements H, S, and the run began with H, O");
}

TEST_F(AtomsRunOnCpu, RefusesWhatDoesNotApply) {
  const std::string sulfur = scratch.write("sulfur.xyz", spring_frames(1, 3, "S"));
  const std::string bare = scratch.write("bare.xyz", spring_frames(1, 3) + "1\n\nH 0 0 0\n");
  const std::vector<std::pair<Settings, std::string>> cases = {
      {{{"data.label", "y"}}, "--label does not apply to atoms"},
      {{{"data.undirected", true}}, "--undirected does not apply"},
      {{{"fanout", std::vector<int64_t>{2}}}, "--fanout does not apply"},
      {{{"data.energy_unit", "joule"}}, "no energy unit 'joule'"},
      {{{"data.cutoff", 0}}, "cutoff must be a positive"},
      {{{"energy_weight", -1}}, "--energy-weight must be"},
      {{{"data.test", sulfur}}, "sulfur.xyz: frame 1: the model never saw the element S"},
      {{{"data", bare}}, "bare.xyz: frame 2: its comment line has no energy"},
      {{{"data", sulfur}}, "too few different frames"},
      {{{"data", "generated"}}, "--cutoff applies only to the atoms"}};
  for (const auto& one : cases) EXPECT_REFUSED(train(one.first), one.second);
  EXPECT_REFUSED(run_training({{"data", train_file}, {"model", "gcn"}}), "take painn or schnet");
  EXPECT_REFUSED(run_training({{"data", "generated"}, {"model", "painn"}}), "--model painn");

  train({{"data.test", test_file}});
  const Predictor predictor(saved);
  EXPECT_REFUSED(predictor.predict_frames(read_xyz(sulfur)), "never saw the element S");
  EXPECT_REFUSED(predictor.predict_to_file({}, scratch / "p.csv"), "must end in .xyz");
  EXPECT_REFUSED(predictor.predict_to_file({{"data", bare}}, test_file), "is an input");
  EXPECT_REFUSED(predictor.predict_to_file({{"data", bare}}, bare), "is an input");
  EXPECT_REFUSED(predictor.read(), "predict_frames");
}

TEST_F(AtomsRunOnCpu, AReferenceIsTheLabelAndNoResultIsLost) {
  const std::string file = scratch.write(
      "both.xyz",
      "1\nProperties=species:S:1:pos:R:3:force:R:3 energy=1 REF_energy=2\nH 0 0 0 4 5 6\n");
  const pipeline::Structure read = pipeline::read_labelled(file)[0];
  EXPECT_EQ(read.energy, 2);
  EXPECT_EQ(read.forces, std::vector({4.0, 5.0, 6.0}));

  train();
  const Predictor predictor(saved);
  const Data twice = predictor.predict_frames(predictor.predict_frames(read_xyz(file)))[0].data;
  EXPECT_EQ(twice.graph("REF_energy").item<double>(), 2);
  EXPECT_EQ(twice.graph("old_energy").item<double>(), 1);
  EXPECT_TRUE(twice.has(Owner::Graph, "old_old_energy"));

  const std::string flat = scratch.write("flat.xyz", "1\nLattice=\"1 0 0 0 1 0 1 1 0\"\nH 0 0 0\n");
  EXPECT_REFUSED(predictor.predict_frames(read_xyz(flat)), "frame 1: a periodic vector");
}

TEST_F(AtomsRunOnCpu, SavesAModelFromElsewhereWithItsUnits) {
  PotentialSpec spec{"painn", 4, 1, 4, 2.5, {"KCAL/MOL", "bohr"}};
  const std::unique_ptr<Potential> model = make_potential(spec);
  model->set_offsets({{1, -0.123456789012}, {8, -47000.123456789}});
  save_potential(saved, *model, spec);
  const Predictor predictor(saved, {.compute = {"cpu"}});
  EXPECT_EQ(predictor.potential_spec().units.energy, "kcal/mol");
  EXPECT_EQ(predictor.potential_spec().units.length, "Bohr");
  const Data frame = predictor.predict_frames(read_xyz(test_file))[0].data;
  EXPECT_NEAR(frame.graph("energy").item<double>(),
              model->forward({frame.node("z"), frame.pos}).energy.item<double>(), 1e-6);
  spec.cutoff = 3;
  EXPECT_REFUSED(save_potential(saved, *model, spec), "cutoff is 2.5");
}

TEST_F(AtomsRunOnCpu, SplitIgnoresOrderAndKeepsCopiesAndRareElementsInTraining) {
  const std::string frames = spring_frames(20, 1);
  pipeline::Structures all =
      pipeline::read_labelled(scratch.write("a.xyz", frames + spring_frames(1, 5, "S") + frames));
  const auto energies_in = [](const pipeline::Structures& part) {
    std::set<double> energies;
    for (const pipeline::Structure& one : part) energies.insert(one.energy);
    return energies;
  };
  const double sulfur = all[20].energy;
  for (uint64_t seed = 0; seed < 30; ++seed) {
    const auto split = pipeline::split_structures("a", all, seed, true);
    const auto trained = energies_in(split.train);
    EXPECT_EQ(std::vector({split.train.size(), split.val.size(), split.test.size()}),
              std::vector<size_t>({33, 4, 4}));
    EXPECT_EQ(trained.size(), 17);
    EXPECT_TRUE(trained.contains(sulfur));
    std::ranges::reverse(all);
    EXPECT_EQ(energies_in(pipeline::split_structures("a", all, seed, true).train), trained);
  }
}

}  // namespace
}  // namespace gnn::test
