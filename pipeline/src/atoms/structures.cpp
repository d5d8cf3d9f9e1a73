#include "pipeline/src/atoms/structures.h"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <set>

#include "gnn/internal/base/check.h"
#include "gnn/internal/base/text.h"
#include "pipeline/src/links/ids.h"

namespace gnn::pipeline {
namespace {

std::string frame_in(const std::string& origin, int64_t frame) {
  return fmt::format("{}: frame {}", origin, frame);
}

std::vector<double> finite_values(const std::string& where, const char* name, const Tensor& values,
                                  int64_t count) {
  GNN_CHECK(values.numel() == count, where, "{} must have {} numbers, got the shape {}", name,
            count, to_string(values.shape()));
  std::vector<double> all = values.to_vector<double>();
  GNN_CHECK(std::ranges::all_of(all, [](double value) { return std::isfinite(value); }), where,
            "{} has a NaN or an infinite value", name);
  return all;
}

/// Whether the periodic vectors are independent, by the determinant of their Gram matrix.
bool spans_its_axes(const Structure& structure) {
  const auto gram = [&](size_t a, size_t b) {
    if (!structure.pbc[a] || !structure.pbc[b]) return a == b ? 1.0 : 0.0;
    const double *u = &structure.cell[3 * a], *v = &structure.cell[3 * b];
    return u[0] * v[0] + u[1] * v[1] + u[2] * v[2];
  };
  const double a = gram(0, 0), b = gram(1, 1), c = gram(2, 2);
  const double ab = gram(0, 1), ac = gram(0, 2), bc = gram(1, 2);
  return a * b * c + 2 * ab * ac * bc - a * bc * bc - b * ac * ac - c * ab * ab > 1e-14 * a * b * c;
}

/// The first of these that the frame has, in any letter case.
Tensor first_attribute(const Data& data, Owner owner, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const auto found = data.attributes.find({owner, name}); found != data.attributes.end())
      return found->second;
    for (const auto& [key, value] : data.attributes) {
      if (key.first == owner && detail::lower_case(key.second) == name) return value;
    }
  }
  return {};
}

Structure structure_of(const std::string& where, const Data& data) {
  GNN_CHECK(data.pos.defined() && data.has(Owner::Node, "z"), where, "needs pos and node(\"z\")");
  const Tensor& z = data.node("z");
  GNN_CHECK(!z.is_floating() && z.dim() == 1 && data.pos.shape() == Shape({z.numel(), 3}), where,
            "needs integers z [N] and pos [N, 3], got {} {} and {}", to_string(z.dtype()),
            to_string(z.shape()), to_string(data.pos.shape()));
  GNN_CHECK(z.numel() > 0, where, "has no atom");
  const bool has_cell = data.has(Owner::Graph, "cell");
  Structure structure{
      z.to_vector<int64_t>(), finite_values(where, "pos", data.pos, 3 * z.numel()),
      has_cell ? finite_values(where, "the cell", data.graph("cell"), 9) : std::vector(9, 0.0),
      std::vector(3, has_cell)};
  if (data.has(Owner::Graph, "pbc")) {
    const std::vector<double> pbc = finite_values(where, "pbc", data.graph("pbc"), 3);
    for (int axis = 0; axis < 3; ++axis) structure.pbc[axis] = pbc[axis] != 0;
  }
  GNN_CHECK(spans_its_axes(structure), where,
            "a periodic vector of its Lattice is zero, or lies in the plane of the others");
  return structure;
}

template <class T>
std::vector<T> joined_field(std::span<const Structure> structures,
                            std::vector<T> Structure::*field) {
  std::vector<T> all;
  for (const Structure& one : structures)
    all.insert(all.end(), (one.*field).begin(), (one.*field).end());
  return all;
}

}  // namespace

Structures structures_of(const std::string& origin, const std::vector<XyzFrame>& frames) {
  Structures all;
  all.reserve(frames.size());
  for (int64_t number = 1; const XyzFrame& frame : frames) {
    all.push_back(structure_of(frame_in(origin, number), frame.data));
    all.back().frame = number++;
  }
  return all;
}

Structures read_labelled(const std::string& path) {
  const std::vector<XyzFrame> frames = read_xyz(path);
  GNN_CHECK(!frames.empty(), path, "has no frame");
  Structures all = structures_of(path, frames);
  for (Structure& one : all) {
    const Data& data = frames[one.frame - 1].data;
    const std::string where = frame_in(path, one.frame);
    // Beside a reference, the plain name holds some model's prediction.
    const Tensor energy =
        first_attribute(data, Owner::Graph, {"ref_energy", "dft_energy", "energy"});
    const Tensor forces = first_attribute(
        data, Owner::Node, {"ref_forces", "dft_forces", "dft_force", "forces", "force"});
    GNN_CHECK(energy.defined(), where, "its comment line has no energy=NUMBER");
    GNN_CHECK(forces.defined(), where, "its Properties have no forces:R:3");
    one.energy = finite_values(where, "energy", energy, 1)[0];
    one.forces = finite_values(where, "forces", forces, 3 * one.size());
  }
  return all;
}

void require_known_elements(const std::string& origin, const Structures& structures,
                            const std::map<int64_t, double>& offsets) {
  if (offsets.empty()) return;
  for (const Structure& one : structures) {
    for (const int64_t z : one.z) {
      GNN_CHECK(offsets.contains(z), frame_in(origin, one.frame),
                "the model never saw the element {}; it knows {}", element_symbol(z),
                symbols_of(offsets));
    }
  }
}

std::string symbols_of(const std::map<int64_t, double>& offsets) {
  std::string text;
  for (const auto& entry : offsets)
    text += fmt::format("{}{}", text.empty() ? "" : ", ", element_symbol(entry.first));
  return text;
}

Atoms atoms_of(std::span<const Structure> structures, Device device) {
  const int64_t count = std::ssize(structures);
  std::vector<int64_t> batch;
  for (int64_t i = 0; i < count; ++i) batch.insert(batch.end(), structures[i].size(), i);
  Atoms atoms{
      .z = tensor(joined_field(structures, &Structure::z)).to(device),
      .pos = tensor(joined_field(structures, &Structure::pos), {std::ssize(batch), 3}).to(device),
      .batch = tensor(batch).to(device),
      .num_graphs = count};
  if (std::ranges::none_of(structures, &Structure::is_periodic)) return atoms;
  atoms.cell = tensor(joined_field(structures, &Structure::cell), {count, 3, 3}).to(device);
  atoms.pbc = tensor(joined_field(structures, &Structure::pbc), {count, 3});
  return atoms;
}

Tensor sizes_of(std::span<const Structure> structures) {
  std::vector<int64_t> sizes;
  sizes.reserve(structures.size());
  for (const Structure& one : structures) sizes.push_back(one.size());
  return tensor(sizes).to(DType::Float64);
}

Tensor energies_of(std::span<const Structure> structures) {
  std::vector<double> energies;
  energies.reserve(structures.size());
  for (const Structure& one : structures) energies.push_back(one.energy);
  return tensor(energies);
}

Tensor forces_of(std::span<const Structure> structures) {
  const std::vector<double> forces = joined_field(structures, &Structure::forces);
  return tensor(forces, {std::ssize(forces) / 3, 3});
}

std::vector<std::span<const Structure>> in_passes(const Structures& structures) {
  constexpr int64_t kAtomsAtOnce = 1024;
  std::vector<std::span<const Structure>> passes;
  for (auto first = structures.begin(); first != structures.end();) {
    auto end = first + 1;
    for (int64_t atoms = first->size(); end != structures.end(); ++end) {
      atoms += end->size();
      if (atoms > kAtomsAtOnce) break;
    }
    passes.emplace_back(first, end);
    first = end;
  }
  return passes;
}

uint64_t fingerprint_of(const Structure& structure, uint64_t seed) {
  uint64_t bits = scrambled(seed);
  for (const int64_t z : structure.z) bits = scrambled(bits ^ static_cast<uint64_t>(z));
  for (const std::vector<double>* values : {&structure.pos, &structure.cell}) {
    for (const double value : *values) bits = scrambled(bits ^ std::bit_cast<uint64_t>(value));
  }
  return bits;
}

StructureSplit split_structures(const std::string& origin, Structures all, uint64_t seed,
                                bool draws_test) {
  std::map<uint64_t, Structures> copies;
  for (Structure& one : all) copies[fingerprint_of(one, seed)].push_back(std::move(one));
  const size_t tenth = std::max<size_t>(1, copies.size() / 10);
  size_t val_wanted = tenth, test_wanted = draws_test ? tenth : 0;
  StructureSplit split;
  std::set<int64_t> trained;
  const auto is_trained = [&](int64_t z) { return trained.contains(z); };
  for (auto& entry : copies) {
    Structures& same = entry.second;
    Structures* part = &split.train;
    if (!std::ranges::all_of(same[0].z, is_trained)) {
      trained.insert(same[0].z.begin(), same[0].z.end());
    } else if (val_wanted > 0) {
      --val_wanted;
      part = &split.val;
    } else if (test_wanted > 0) {
      --test_wanted;
      part = &split.test;
    }
    std::ranges::move(same, std::back_inserter(*part));
  }
  GNN_CHECK(!split.val.empty() && (!draws_test || !split.test.empty()), origin,
            "has too few different frames to set any aside for validation{}: {}",
            draws_test ? " and testing" : "", copies.size());
  return split;
}

}  // namespace gnn::pipeline
