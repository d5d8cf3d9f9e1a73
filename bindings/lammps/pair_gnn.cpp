#include "bindings/lammps/pair_gnn.h"

#include <optional>
#include <stdexcept>

namespace gnn::lammps {
namespace {

/// LAMMPS has its own way to fail, which may end the process or throw.
template <class Work>
std::optional<std::string> failure_of(const Work& work) {
  try {
    work();
    return {};
  } catch (const std::exception& failure) {
    return failure.what();
  }
}

}  // namespace

PairGNN::PairGNN(LAMMPS_NS::LAMMPS* host) : Pair(host) {
  single_enable = restartinfo = 0;
  one_coeff = manybody_flag = 1;
  // A force may go to any image of its atom, so the virial must come from the edges.
  no_virial_fdotr_compute = 1;
  centroidstressflag = LAMMPS_NS::CENTROID_NOTAVAIL;
}

PairGNN::~PairGNN() {
  if (allocated == 0) return;
  memory->destroy(setflag);
  memory->destroy(cutsq);
}

void PairGNN::refuse(const std::string& cause) const { error->all(FLERR, cause); }

void PairGNN::settings(int count, char** words) {
  const auto failure = failure_of([&] { keywords_ = parse_keywords(std::span(words, count)); });
  if (failure) refuse(*failure);
  // LAMMPS keeps this object when the style is named again, and the model had the old keywords.
  field_.reset();
}

void PairGNN::load(std::span<char* const> words) {
  const int types = atom->ntypes;
  if (std::ssize(words) != 3 + types || std::string(words[0]) != "*" ||
      std::string(words[1]) != "*") {
    throw std::runtime_error(
        "pair_style gnn: write pair_coeff * * FILE, and then an element for "
        "each of the " +
        std::to_string(types) + " atom types");
  }
  auto field = std::make_unique<ForceField>(words[2], keywords_, update->unit_style);
  std::vector<int64_t> z_of_type;
  for (const std::string symbol : words.subspan(3))
    z_of_type.push_back(symbol == "NULL" ? -1 : field->known_element(symbol));
  field_ = std::move(field);
  z_of_type_ = std::move(z_of_type);
}

void PairGNN::coeff(int count, char** words) {
  if (const auto failure = failure_of([&] { load(std::span(words, count)); })) refuse(*failure);
  const int types = atom->ntypes;
  if (allocated == 0) {
    memory->create(setflag, types + 1, types + 1, "pair:setflag");
    memory->create(cutsq, types + 1, types + 1, "pair:cutsq");
    allocated = 1;
  }
  for (int i = 1; i <= types; ++i) {
    for (int j = 1; j <= types; ++j)
      setflag[i][j] = z_of_type_[i - 1] >= 0 && z_of_type_[j - 1] >= 0 ? 1 : 0;
  }
  if (comm->me == 0) LAMMPS_NS::utils::logmesg(lmp, field_->description() + '\n');
}

void PairGNN::init_style() {
  if (!field_) refuse("pair_style gnn: needs a pair_coeff after it");
  if (atom->tag_enable == 0) refuse("pair_style gnn: needs atom IDs");
  // One rank owns every atom, and so needs ghosts only to measure the edges.
  if (comm->nprocs == 1) return;
  if (force->newton_pair == 0) refuse("pair_style gnn: several ranks need newton on");
  if (comm->mode != LAMMPS_NS::Comm::SINGLE)
    refuse("pair_style gnn: several ranks need comm_modify mode single");
  const GraphShape& shape = field_->shape();
  const double reach = static_cast<double>(shape.hops) * shape.cutoff + neighbor->skin;
  comm->cutghostuser = std::max(comm->cutghostuser, reach);
}

double PairGNN::init_one(int first_type, int second_type) {
  if (setflag[first_type][second_type] == 0) refuse("All pair coeffs are not set");
  return field_->shape().cutoff;
}

void PairGNN::compute(int eflag, int vflag) {
  ev_init(eflag, vflag);
  if (atom->nlocal == 0) return;
  if (const auto failure = failure_of([&] { add_forces(); })) error->one(FLERR, *failure);
}

void PairGNN::add_forces() {
  const size_t count = atom->nlocal + atom->nghost;
  const RankAtoms atoms{atom->nlocal, {atom->x[0], 3 * count}, {atom->type, count}};
  if (neighbor->ago == 0) {
    candidates_.search(atoms, std::vector<int64_t>(atom->tag, atom->tag + count),
                       field_->shape().cutoff + neighbor->skin, comm->nprocs > 1);
  }
  const LocalGraph graph = candidates_.graph(atoms, z_of_type_, field_->shape());
  const ForceField::Result result = field_->compute(graph, comm->nthreads);

  for (int64_t node = 0; node < graph.num_own; ++node) {
    if (eflag_global != 0) eng_vdwl += result.energies[node];
    if (eflag_atom != 0) eatom[graph.atoms[node]] += result.energies[node];
  }
  // LAMMPS sends the ghosts' shares to their owners.
  for (size_t edge = 0; edge < graph.sources.size(); ++edge) {
    const int64_t source = graph.atoms[graph.sources[edge]];
    const int64_t target = graph.atoms[graph.targets[edge]];
    const double* gradient = &result.gradients[3 * edge];
    for (int axis = 0; axis < 3; ++axis) {
      atom->f[source][axis] -= gradient[axis];
      atom->f[target][axis] += gradient[axis];
    }
    if (vflag_either != 0) add_virial(&graph.vectors[3 * edge], gradient, source, target);
  }
}

void PairGNN::add_virial(const double* vector, const double* gradient, int64_t source,
                         int64_t target) {
  constexpr int kAxes[6][2] = {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}};
  for (int part = 0; part < 6; ++part) {
    const auto [a, b] = kAxes[part];
    const double share = -(vector[a] * gradient[b] + vector[b] * gradient[a]) / 2;
    if (vflag_global != 0) virial[part] += share;
    if (vflag_atom == 0) continue;
    vatom[source][part] += share / 2;
    vatom[target][part] += share / 2;
  }
}

}  // namespace gnn::lammps

extern "C" LAMMPS_NS::Pair* gnn_new_pair_style(LAMMPS_NS::LAMMPS* host) {
  return new gnn::lammps::PairGNN(host);
}
