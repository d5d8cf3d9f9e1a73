#pragma once

#include "bindings/lammps/force_field.h"
#include "bindings/lammps/lammps_headers.h"

namespace gnn::lammps {

/// `pair_style gnn`. It finds its own neighbours, and asks LAMMPS only for enough ghosts.
class PairGNN : public LAMMPS_NS::Pair {
 public:
  explicit PairGNN(LAMMPS_NS::LAMMPS* host);
  ~PairGNN() override;
  PairGNN(const PairGNN&) = delete;
  PairGNN& operator=(const PairGNN&) = delete;

  void settings(int count, char** words) override;
  void coeff(int count, char** words) override;
  void init_style() override;
  double init_one(int first_type, int second_type) override;
  void compute(int eflag, int vflag) override;

 private:
  /// On all ranks together.
  [[noreturn]] void refuse(const std::string& cause) const;
  void load(std::span<char* const> words);
  void add_forces();
  void add_virial(const double* vector, const double* gradient, int64_t source, int64_t target);

  Keywords keywords_;
  std::unique_ptr<ForceField> field_;
  /// Negative for a type that is left to another pair style.
  std::vector<int64_t> z_of_type_;
  CandidatePairs candidates_;
};

}  // namespace gnn::lammps
