// The references are PyG's SchNet and SchNetPack's PaiNN: see scripts/potential_fixtures.py.

#include <gnn/datasets/xyz.h>
#include <gnn/gnn.h>
#include <gnn/potentials/painn.h>
#include <gnn/potentials/schnet.h>
#include <gnn/train/atoms_of.h>

#include "tests/support/devices.h"
#include "tests/support/paths.h"

namespace gnn::test {
namespace {

const StateDict& potential_fixtures() {
  static const StateDict all =
      read_state_dict(source_file("tests/files/potentials.safetensors"), DType::Float64);
  return all;
}

Tensor potential_fixture(const std::string& name) {
  const auto found = std::ranges::find(potential_fixtures(), name, &StateDict::value_type::first);
  if (found == potential_fixtures().end()) throw Error("there is no fixture " + name);
  return found->second;
}

std::unique_ptr<Potential> tiny_potential(const std::string& name, Device device, DType dtype) {
  const StateDict weights = select_prefix(potential_fixtures(), name + ".weights");
  std::unique_ptr<Potential> model;
  if (name == "schnet") {
    model = SchNet::from_pyg(weights);
  } else {
    model = PaiNN::from_schnetpack(weights);
  }
  model->to(device);
  model->to(dtype);
  return model;
}

/// A small triclinic cell, a slab and a molecule.
Atoms three_structures(Device device) {
  const auto part = [&](const std::string& name) {
    return potential_fixture("atoms." + name).to(device);
  };
  return {part("z"), part("pos"), part("cell"), part("pbc"), part("batch"), 3};
}

Atoms last_molecule(Device device) {
  const Atoms all = three_structures(device);
  return {all.z.slice(0, 5, 9), all.pos.slice(0, 5, 9)};
}

constexpr const char* kPotentials[] = {"schnet", "painn"};

GNN_SUITE_ON_ALL_TARGETS(Potentials);
GNN_SUITE_ON_ALL_DEVICES(PotentialCases);

TEST_P(Potentials, GiveTheResultsAndGradientsOfTheirOriginals) {
  // The weights are rounded too, and SchNetPack makes its Gaussians in fp32.
  const double share = is_half(dtype()) ? 8 * tolerance(dtype()) : 2e-5;
  for (const std::string name : kPotentials) {
    const double allowed = dtype() != DType::Float64 ? share : name == "painn" ? 1e-6 : 1e-11;
    const auto matches = [&](const Tensor& actual, const std::string& part) {
      return is_close(actual, Array(potential_fixture(std::string(name).append(".") += part)),
                      allowed)
             << name << " " << part;
    };
    const auto model = tiny_potential(name, device(), dtype());
    model->train(!is_half(dtype()));
    const PotentialResult result = model->forward(three_structures(device()), {.stress = true});
    EXPECT_EQ(result.energy.dtype(), DType::Float64);
    EXPECT_EQ(result.forces.dtype(), wide());
    EXPECT_TRUE(matches(result.energy, "energy"));
    EXPECT_TRUE(matches(result.forces, "forces"));
    EXPECT_TRUE(matches(result.stress, "stress"));
    ASSERT_EQ(result.forces.requires_grad(), model->training());
    if (!model->training()) continue;
    (sum(square(result.energy)) + sum(square(result.forces)) + sum(square(result.stress)))
        .backward();
    for (const auto& [part, parameter] : model->named_parameters()) {
      EXPECT_TRUE(matches(parameter.grad().slice(0, 0, 100), "gradients." + part));
    }
  }
}

TEST_P(PotentialCases, ForcesAndStressAreCentralDifferences) {
  constexpr double kStep = 1e-5;
  Cases cases;
  const Atoms atoms = three_structures(device());
  const Tensor move = cases.array({9, 3}).to_tensor(DType::Float64, device());
  const Tensor strain = cases.array({3, 3}).to_tensor(DType::Float64, device());
  for (const char* name : kPotentials) {
    const auto model = tiny_potential(name, device(), DType::Float64);
    const auto difference = [&](const Tensor& of_pos, const Tensor& of_cell) {
      Tensor energies[2];
      for (const int side : {0, 1}) {
        Atoms moved = atoms;
        moved.pos += of_pos * (side - 0.5) * kStep;
        moved.cell += of_cell * (side - 0.5) * kStep;
        energies[side] = model->forward(moved, {.forces = false}).energy;
      }
      return Array((energies[1] - energies[0]) / kStep);
    };
    const PotentialResult result = model->forward(atoms, {.stress = true});
    EXPECT_TRUE(is_close(scatter(-sum(result.forces * move, 1), atoms.batch),
                         difference(move, zeros_like(atoms.cell)), 1e-7));
    EXPECT_TRUE(is_close(-sum(result.virial * strain, {1, 2}),
                         difference(matmul(atoms.pos, strain), matmul(atoms.cell, strain)), 1e-7));
  }
}

TEST_P(PotentialCases, AMoleculeMayBeTurnedShiftedAndRenumbered) {
  Cases cases;
  const Atoms atoms = last_molecule(device());
  const Tensor turn = linalg::svd(cases.array({3, 3}).to_tensor(DType::Float64, device())).U;
  const Tensor order = indices({2, 0, 3, 1});
  for (const char* name : kPotentials) {
    // Positions in float64 keep their digits, however far from the origin.
    const auto model = tiny_potential(name, device(), dtype());
    const PotentialResult before = model->forward(atoms);
    const PotentialResult after =
        model->forward({atoms.z[order], matmul(atoms.pos, turn)[order] + 1e4});
    EXPECT_TRUE(is_close(after.energy, Array(before.energy), 1e-5));
    EXPECT_TRUE(
        is_close(after.forces, Array(matmul(before.forces.to(DType::Float64), turn)[order])));
    EXPECT_LT(amax(abs(sum(after.forces, 0))).item(), 1e-6 * amax(abs(after.forces)).item());
  }
}

TEST_P(PotentialCases, AnyListOfNeighboursGivesTheSameResult) {
  const Atoms atoms = three_structures(device());
  const NeighborOptions space{atoms.batch, atoms.cell, atoms.pbc};
  const NeighborList with_skin = neighbor_list(atoms.pos, 3.8, space);
  for (const std::string name : kPotentials) {
    const auto model = tiny_potential(name, device(), dtype());
    const PotentialResult results[] = {
        model->forward(atoms, with_skin, {.stress = true}),
        model->forward(atoms, with_skin.edge_index, edge_vectors(atoms.pos, with_skin, space),
                       {.stress = true})};
    for (const PotentialResult& result : results) {
      EXPECT_TRUE(is_close(result.forces, Array(potential_fixture(name + ".forces"))));
      EXPECT_TRUE(is_close(result.stress, Array(potential_fixture(name + ".stress"))));
    }
  }
}

TEST_P(PotentialCases, AnEdgeOfAFullListActsOnlyOnItsTarget) {
  const Tensor z = indices({1, 8}), vectors = floats({1, 0.5, 0, -1, -0.5, 0}).reshape({2, 3});
  const EdgeIndex both(indices({0, 1, 1, 0}).reshape({2, 2}), 2),
      one(indices({0, 1}).reshape({2, 1}), 2);
  for (const char* name : kPotentials) {
    const auto model = tiny_potential(name, device(), dtype());
    const Tensor energies = model->atom_energies(z, one, vectors.slice(0, 0, 1));
    const Tensor alone = model->forward({z, 99 * vectors}).atom_energies;
    EXPECT_TRUE(is_close(energies[0], Array(alone[0]), 1e-5));
    EXPECT_FALSE(is_close(energies[1], Array(alone[1]), 1e-5));
    EXPECT_FALSE(is_close(model->atom_energies(z, both, vectors)[0], Array(alone[0]), 1e-5));
  }
}

TEST_P(PotentialCases, OddStructuresStayFinite) {
  // Two atoms at one point beside a third, a lone atom, an empty graph, and cells of no volume.
  const Atoms odd{indices({1, 1, 8, 6}),
                  floats({1, 1, 1, 1, 1, 1, 2, 1, 1, 1, 1, 1}).reshape({4, 3}),
                  zeros({3, 3}, dtype(), device()),
                  tensor({false, false, false}),
                  indices({0, 0, 0, 1}),
                  3};
  for (const char* name : kPotentials) {
    const auto model = tiny_potential(name, device(), dtype());
    const PotentialResult alone = model->forward({indices({6}), zeros({1, 3}, dtype(), device())});
    EXPECT_TRUE(has_values(alone.forces, {0, 0, 0}));
    EXPECT_TRUE(
        has_values(model->forward({indices({}), zeros({0, 3}, dtype(), device())}).energy, {0}));
    model->train();
    const PotentialResult result = model->forward(odd, {.stress = true});
    EXPECT_TRUE(
        is_close(result.energy.slice(0, 1, 3), Array({2}, {alone.energy.item<double>(), 0}), 1e-5));
    EXPECT_FALSE(any(result.stress).item<bool>());
    const Tensor loss = sum(square(result.forces)) + sum(result.energy);
    loss.backward();
    Tensor total = loss.detach();
    for (const Parameter& parameter : model->parameters()) total += sum(parameter.grad());
    EXPECT_TRUE(std::isfinite(total.item())) << name;
  }
}

TEST_P(PotentialCases, OffsetsKeepTheirDigits) {
  // H₂O, CH₄, CO₂ and H₂.
  const Atoms atoms{.z = indices({1, 1, 8, 6, 1, 1, 1, 1, 6, 8, 8, 1, 1}),
                    .batch = indices({0, 0, 0, 1, 1, 1, 1, 1, 2, 2, 2, 3, 3}),
                    .num_graphs = 4};
  const double h = -13.613121720568273, c = -1029.8631226682135, o = -2042.6112359325696;
  SchNet model({2, 2, 1, 2}), loaded({2, 2, 1, 2});
  model.to(device());
  model.fit_offsets(atoms, tensor<double>({2 * h + o, c + 4 * h, c + 2 * o, 2 * h}));
  model.to(DType::BFloat16);
  loaded.load_state_dict(model.state_dict());
  const std::map<int64_t, double> offsets = loaded.offsets();
  ASSERT_EQ(offsets.size(), 3U);
  for (const auto& [z, offset] : {std::pair(1, h), {6, c}, {8, o}})
    EXPECT_NEAR(offsets.at(z), offset, 1e-11);
  EXPECT_REFUSED(loaded.forward({tensor({7}), zeros({1, 3})}), "atomic number 7", "1, 6, 8");

  // One composition leaves them open.
  const Atoms molecule = last_molecule(device());
  model.to(dtype());
  model.fit_offsets(molecule, tensor<double>({-100}));
  EXPECT_NEAR(model.offsets().at(1), -30, 1e-11);
  model.refit_offsets(molecule, tensor<double>({-4209.617132528}));
  EXPECT_NEAR(model.forward(molecule).energy.item<double>(), -4209.617132528, 1e-9);
}

TEST(PotentialMessages, AreFused) {
  for (const char* name : kPotentials) {
    const auto model = tiny_potential(name, {}, DType::Float32);
    model->train();
    const std::string paths =
        explain([&] { sum(square(model->forward(last_molecule({})).forces)).backward(); });
    EXPECT_NE(paths.find("fused: "), std::string::npos);
    EXPECT_EQ(paths.find("gather and scatter"), std::string::npos) << paths;
  }
}

TEST(PotentialErrors, NameTheirCause) {
  PaiNN model({2, 1, 2});
  const Tensor z = tensor({1, 8}), pos = eye(3).slice(0, 0, 2);
  EXPECT_REFUSED(model.forward({tensor({1, 119}), pos}), "119", "atomic number");
  EXPECT_REFUSED(model.forward({ones({2}), pos}), "z must");
  EXPECT_REFUSED(model.forward({z, pos.to(DType::Float16)}), "pos must", "float16");
  EXPECT_REFUSED(model.forward({z, pos, eye(2)}), "cell must");
  EXPECT_REFUSED(model.forward({.z = z, .pos = pos, .batch = tensor({0, 1})}), "num_graphs");
  EXPECT_REFUSED(model.forward({z, pos}, NeighborList{EdgeIndex(tensor({{0}, {1}}), 2)}, {}),
                 "both directions");
  // As many edges run up as down, but none is another's reverse.
  const Atoms three{tensor({1, 8, 1}), eye(3), 4 * eye(3)};
  EXPECT_REFUSED(model.forward(three, NeighborList{EdgeIndex(tensor({{0, 2}, {1, 1}}), 3)}, {}),
                 "both directions");
  EXPECT_REFUSED(model.forward(three,
                               NeighborList{EdgeIndex(tensor({{0, 1}, {1, 0}}), 3),
                                            tensor({{1, 0, 0}, {0, -1, 0}})},
                               {}),
                 "both directions");
  EXPECT_REFUSED(model.fit_offsets({z}, full({1}, NAN)), "graph 0", "nan");
  EXPECT_REFUSED(SchNet({.cutoff = 0}), "cutoff");
  EXPECT_REFUSED(PaiNN({.num_gaussians = 1}), "num_gaussians");
  StateDict weights = select_prefix(potential_fixtures(), "painn.weights");
  EXPECT_REFUSED(SchNet::from_pyg(weights), "embedding.weight");
  weights.emplace_back("representation.cutoff_fn.eps", ones({1}));
  EXPECT_REFUSED(PaiNN::from_schnetpack(weights), "cutoff_fn.eps");
}

TEST(SlowPotentials, TheTrainedPaiNNOfSchNetPackGivesItsOwnResults) {
  const char* folder = std::getenv("GNN_DATA_DIR");
  const std::filesystem::path root = folder != nullptr ? folder : "";
  const auto weights = root / "checkpoints/schnetpack/best_model",
             file = root / "atoms/ethanol/test_MD.xyz";
  if (!exists(weights) || !exists(file)) GTEST_SKIP() << "needs " << weights << " and " << file;
  const std::vector<XyzFrame> all = read_xyz(file);
  const Batch frames = Batch::from_data_list({all[0].data, all[1].data, all[2].data, all[3].data});
  const StateDict state = read_state_dict(weights, DType::Float64);

  const PotentialResult own = PaiNN::from_schnetpack(state)->forward(atoms_of(frames));
  EXPECT_LT(amax(abs(own.energy - potential_fixture("ethanol.energy"))).item(), 1e-4);
  EXPECT_TRUE(is_close(own.forces, Array(potential_fixture("ethanol.forces"))));
  const PotentialResult in_ev =
      PaiNN::from_schnetpack(state, kKcalPerMol)->forward(atoms_of(frames));
  EXPECT_TRUE(is_close(in_ev.energy, Array(own.energy * kKcalPerMol), 1e-10));
  EXPECT_LT(l1_loss(in_ev.forces, frames.node("forces")).item(), 0.02);
}

}  // namespace
}  // namespace gnn::test
