#include <gnn/base/choose.h>
#include <gnn/pipeline/potential_spec.h>

namespace gnn {
namespace {

// CODATA 2018, and the thermochemical calorie.
constexpr double kKilojoulesPerMoleInEv = 1 / 96.48533212331001;
constexpr double kHartreeInEv = 27.211386245988;

constexpr Named<double> kEnergyUnits[] = {{"eV", 1},
                                          {"meV", 1e-3},
                                          {"kcal/mol", 4.184 * kKilojoulesPerMoleInEv},
                                          {"kJ/mol", kKilojoulesPerMoleInEv},
                                          {"Hartree", kHartreeInEv},
                                          {"Ry", kHartreeInEv / 2}};
constexpr Named<double> kLengthUnits[] = {{"Angstrom", 1}, {"nm", 10}, {"Bohr", 0.529177210903}};

std::string unit_of_size(std::span<const Named<double>> units, double size) {
  return std::string(std::ranges::find(units, size, &Named<double>::second)->first);
}

}  // namespace

double AtomUnits::energy_in_ev() const {
  return choose("the units", "energy unit", energy, kEnergyUnits);
}

double AtomUnits::length_in_angstrom() const {
  return choose("the units", "length unit", length, kLengthUnits);
}

AtomUnits AtomUnits::canonical() const {
  return {unit_of_size(kEnergyUnits, energy_in_ev()),
          unit_of_size(kLengthUnits, length_in_angstrom())};
}

}  // namespace gnn
