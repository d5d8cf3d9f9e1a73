// The only file that includes Eigen, which is slow to compile.

#include "gnn/src/linalg/host_solvers.h"

// Eigen's own threads would ignore the caller's thread budget.
#define EIGEN_DONT_PARALLELIZE
#include <Eigen/Eigenvalues>
#include <Eigen/LU>
#include <Eigen/SVD>
#include <limits>

namespace gnn::detail {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using Stored = Eigen::Map<Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>;
// BDCSVD is faster on large matrices, but takes several times as long to compile.
using SvdSolver = Eigen::JacobiSVD<MatrixXd>;

constexpr unsigned kThin = Eigen::ComputeThinU | Eigen::ComputeThinV;
constexpr unsigned kFull = Eigen::ComputeFullU | Eigen::ComputeFullV;

MatrixXd read(HostMatrix matrix) { return Stored(matrix.data, matrix.rows, matrix.columns); }

void write(const MatrixXd& values, HostMatrix matrix) {
  Stored(matrix.data, matrix.rows, matrix.columns) = values;
}

}  // namespace

bool host_solve(HostMatrix a, HostMatrix b, HostMatrix x) {
  // Rows and columns are scaled to 1, so that the condition number does not depend on their units.
  MatrixXd scaled = read(a);
  const VectorXd row_scales = scaled.cwiseAbs().rowwise().maxCoeff().cwiseInverse();
  scaled = row_scales.asDiagonal() * scaled;
  const VectorXd column_scales = scaled.cwiseAbs().colwise().maxCoeff().cwiseInverse().transpose();
  scaled = scaled * column_scales.asDiagonal();
  if (!scaled.allFinite()) return false;

  const Eigen::PartialPivLU<MatrixXd> lu(scaled);
  const double smallest = static_cast<double>(a.rows) * std::numeric_limits<double>::epsilon();
  // The estimate of the condition number means nothing after a zero pivot.
  if (lu.matrixLU().diagonal().cwiseAbs().minCoeff() == 0 || !(lu.rcond() > smallest)) return false;
  const MatrixXd right_side = row_scales.asDiagonal() * read(b);
  const MatrixXd solution = lu.solve(right_side);
  write(column_scales.asDiagonal() * solution, x);
  return true;
}

bool host_pinv(HostMatrix a, double atol, double rtol, HostMatrix inverse) {
  const SvdSolver svd(read(a), kThin);
  if (svd.info() != Eigen::Success) return false;
  VectorXd inverted = svd.singularValues();
  const double cutoff = std::max(atol, rtol * inverted[0]);
  for (double& value : inverted) value = value > cutoff ? 1 / value : 0;
  const MatrixXd scaled = svd.matrixV() * inverted.asDiagonal();
  write(scaled * svd.matrixU().transpose(), inverse);
  return true;
}

bool host_eigh(HostMatrix a, HostMatrix values, HostMatrix vectors) {
  const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(read(a));
  if (solver.info() != Eigen::Success) return false;
  write(solver.eigenvalues().transpose(), values);
  write(solver.eigenvectors(), vectors);
  return true;
}

bool host_svd(HostMatrix a, HostMatrix u, HostMatrix values, HostMatrix vh) {
  const SvdSolver svd(read(a), u.columns == vh.rows ? kThin : kFull);
  if (svd.info() != Eigen::Success) return false;
  write(svd.matrixU(), u);
  write(svd.singularValues().transpose(), values);
  write(svd.matrixV().transpose(), vh);
  return true;
}

}  // namespace gnn::detail
