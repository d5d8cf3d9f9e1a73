// The energy of each element by itself, and which elements a potential knows.

#include <fmt/ranges.h>
#include <gnn/core/guards.h>
#include <gnn/linalg/linalg.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/matmul.h>
#include <gnn/ops/reduce.h>

#include <cfloat>

#include "gnn/internal/base/check.h"
#include "gnn/internal/core/tensor_impl.h"
#include "layers/src/potentials/atoms.h"

namespace gnn {
namespace {

using namespace detail;

Tensor checked_energies(const Atoms& atoms, const Tensor& energies) {
  GNN_CHECK(energies.defined() && energies.is_floating() && energies.numel() == atoms.num_graphs,
            "fit_offsets", "needs an energy for each of the {} graphs, got {}", atoms.num_graphs,
            describe(energies));
  Tensor exact = energies.detach().to(Device()).to(DType::Float64).reshape({atoms.num_graphs});
  const std::vector<double> values = exact.to_vector<double>();
  const auto bad = std::ranges::find_if_not(values, [](double e) { return std::isfinite(e); });
  GNN_CHECK(bad == values.end(), "fit_offsets", "the energy of graph {} is {}",
            bad - values.begin(), *bad);
  return exact;
}

/// The smallest offsets whose sums come nearest to `energies`.
std::map<int64_t, double> least_squares(const Atoms& atoms, const Tensor& energies) {
  const std::vector<int64_t> z = atoms.z.to_vector<int64_t>();
  GNN_CHECK(!z.empty(), "fit_offsets", "needs at least one atom");
  const std::vector<int64_t> batch =
      atoms.batch.defined() ? atoms.batch.to_vector<int64_t>() : std::vector<int64_t>(z.size());
  std::map<int64_t, int64_t> columns;
  for (const int64_t number : z) columns.try_emplace(number, std::ssize(columns));
  const int64_t width = std::ssize(columns);
  std::vector<double> counts(atoms.num_graphs * width);
  for (size_t i = 0; i < z.size(); ++i) {
    GNN_CHECK(batch[i] >= 0 && batch[i] < atoms.num_graphs, "fit_offsets",
              "batch names graph {}, but num_graphs is {}", batch[i], atoms.num_graphs);
    ++counts[batch[i] * width + columns[z[i]]];
  }
  // Counts make the normal equations exact, and a second round wins back what solving them lost.
  const Tensor a = tensor(counts, {atoms.num_graphs, width});
  const Tensor inverse = linalg::pinv(matmul(a.t(), a), {.rtol = 1e-13});
  Tensor fitted = matmul(inverse, matmul(energies, a));
  fitted += matmul(inverse, matmul(energies - matmul(a, fitted), a));
  const std::vector<double> values = fitted.to_vector<double>();
  std::map<int64_t, double> offsets;
  for (const auto& [number, column] : columns) offsets[number] = values[column];
  return offsets;
}

void require_atomic_number(int64_t number, int64_t elements) {
  GNN_CHECK(number >= 0 && number < elements, "Potential",
            "{} is no atomic number; they run from 0 to {}", number, elements - 1);
}

}  // namespace

void Potential::fit_offsets(const Atoms& atoms, const Tensor& energies) {
  require_atoms({.z = atoms.z, .batch = atoms.batch, .num_graphs = atoms.num_graphs},
                atoms.z.defined() ? atoms.z.device() : Device());
  for (const int64_t number : atoms.z.to_vector<int64_t>())
    require_atomic_number(number, kElements);
  set_offsets(least_squares(atoms, checked_energies(atoms, energies)));
}

void Potential::refit_offsets(const Atoms& atoms, const Tensor& energies) {
  const NoGradGuard no_grad;
  const Tensor wanted = checked_energies(atoms, energies);
  const Tensor missed = wanted - forward(atoms, {.forces = false}).energy.to(Device());
  std::map<int64_t, double> shifted = offsets();
  for (const auto& [number, shift] : least_squares(atoms, missed)) shifted[number] += shift;
  set_offsets(shifted);
}

void Potential::set_offsets(const std::map<int64_t, double>& offsets) {
  std::vector<float> terms(kElements * kOffsetTerms);
  std::vector<int64_t> known(kElements);
  for (const auto& [number, offset] : offsets) {
    require_atomic_number(number, kElements);
    GNN_CHECK(std::abs(offset) <= FLT_MAX, "Potential", "the offset of element {} is {}", number,
              offset);
    known[number] = 1;
    double rest = offset;
    for (int64_t k = 0; k < kOffsetTerms; ++k)
      rest -= terms[number * kOffsetTerms + k] = static_cast<float>(rest);
  }
  offsets_.copy_(tensor(terms, offsets_.shape()).to(offsets_.device()));
  known_.copy_((tensor(known) != 0).to(known_.device()));
}

std::map<int64_t, double> Potential::offsets() const {
  const std::vector<int64_t> known = known_.to_vector<int64_t>();
  const std::vector<double> values = sum(offsets_.to(DType::Float64), 1).to_vector<double>();
  std::map<int64_t, double> offsets;
  for (int64_t number = 0; number < kElements; ++number) {
    if (known[number] != 0) offsets[number] = values[number];
  }
  return offsets;
}

void Potential::require_elements(const Tensor& z) const {
  const std::vector<int64_t> known = known_.to_vector<int64_t>();
  const bool takes_any = std::ranges::count(known, 0) == kElements;
  for (const int64_t number : z.to_vector<int64_t>()) {
    require_atomic_number(number, kElements);
    if (takes_any || known[number] != 0) continue;
    std::vector<int64_t> numbers;
    for (const auto& entry : offsets()) numbers.push_back(entry.first);
    fail("Potential", "the model does not know atomic number {}; it has offsets for {}", number,
         fmt::join(numbers, ", "));
  }
}

}  // namespace gnn
