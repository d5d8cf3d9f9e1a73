#include <gnn/data/elements.h>

#include <array>

#include "gnn/internal/base/check.h"

namespace gnn {
namespace {

constexpr std::array<std::string_view, kMaxAtomicNumber + 1> kElementSymbols = {
    "X",  "H",  "He", "Li", "Be", "B",  "C",  "N",  "O",  "F",  "Ne", "Na", "Mg", "Al", "Si",
    "P",  "S",  "Cl", "Ar", "K",  "Ca", "Sc", "Ti", "V",  "Cr", "Mn", "Fe", "Co", "Ni", "Cu",
    "Zn", "Ga", "Ge", "As", "Se", "Br", "Kr", "Rb", "Sr", "Y",  "Zr", "Nb", "Mo", "Tc", "Ru",
    "Rh", "Pd", "Ag", "Cd", "In", "Sn", "Sb", "Te", "I",  "Xe", "Cs", "Ba", "La", "Ce", "Pr",
    "Nd", "Pm", "Sm", "Eu", "Gd", "Tb", "Dy", "Ho", "Er", "Tm", "Yb", "Lu", "Hf", "Ta", "W",
    "Re", "Os", "Ir", "Pt", "Au", "Hg", "Tl", "Pb", "Bi", "Po", "At", "Rn", "Fr", "Ra", "Ac",
    "Th", "Pa", "U",  "Np", "Pu", "Am", "Cm", "Bk", "Cf", "Es", "Fm", "Md", "No", "Lr", "Rf",
    "Db", "Sg", "Bh", "Hs", "Mt", "Ds", "Rg", "Cn", "Nh", "Fl", "Mc", "Lv", "Ts", "Og"};

}  // namespace

std::string_view element_symbol(int64_t atomic_number) {
  GNN_CHECK(atomic_number >= 0 && atomic_number <= kMaxAtomicNumber, "element_symbol",
            "no element has the atomic number {}", atomic_number);
  return kElementSymbols[atomic_number];
}

std::optional<int64_t> atomic_number(std::string_view symbol) {
  constexpr char kCaseBit = 'a' - 'A';
  for (int64_t number = 0; number <= kMaxAtomicNumber; ++number) {
    const std::string_view known = kElementSymbols[number];
    if (known.size() == symbol.size() &&
        (known.front() | kCaseBit) == (symbol.front() | kCaseBit) &&
        (known.back() | kCaseBit) == (symbol.back() | kCaseBit)) {
      return number;
    }
  }
  return std::nullopt;
}

}  // namespace gnn
