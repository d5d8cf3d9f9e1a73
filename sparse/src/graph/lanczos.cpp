#include "sparse/src/graph/lanczos.h"

#include <Spectra/SymEigsSolver.h>

#include <Eigen/SparseCholesky>

namespace gnn::detail {
namespace {

using Vector = Eigen::VectorXd;
using Sparse = Eigen::SparseMatrix<double>;

/// Whether no level of a breadth-first search is much wider than in a plane mesh. The smallest
/// eigenvalues then lie too close for plain Lanczos, but a Cholesky factor stays small.
bool is_thin(const Sparse& matrix) {
  std::vector<bool> seen(matrix.rows());
  seen[0] = true;
  for (std::vector<Eigen::Index> level = {0}, next; !level.empty(); level.swap(next)) {
    if (std::ssize(level) * std::ssize(level) > 64 * matrix.rows()) return false;
    next.clear();
    for (const Eigen::Index node : level) {
      for (Sparse::InnerIterator entry(matrix, node); entry; ++entry) {
        if (!seen[entry.row()]) next.push_back(entry.row());
        seen[entry.row()] = true;
      }
    }
  }
  return true;
}

/// Has the Laplacian's eigenvectors. The wanted ones have its largest eigenvalues, and the known
/// ones the smallest. That is not 0, because Spectra fails if its first product is an eigenvector,
/// as it then would be in a complete graph.
struct Deflated {
  using Scalar = double;

  Deflated(const Sparse& matrix, const Vector& null_vector)
      : laplacian(matrix), known(null_vector), inverts(is_thin(matrix)) {
    if (inverts) factor.setShift(1e-10).compute(laplacian);
  }

  Eigen::Index rows() const { return laplacian.rows(); }
  Vector projected(const Vector& x) const { return x - known * (known.transpose() * x); }
  void perform_op(const double* in, double* out) const {
    const Vector given = Vector::Map(in, rows()), x = projected(given);
    const Vector image = inverts ? Vector(factor.solve(x)) : Vector(3 * x - laplacian * x);
    Vector::Map(out, rows()) = projected(image) + (given - x) / 4;
  }

  const Sparse& laplacian;
  Eigen::MatrixXd known;
  bool inverts;
  Eigen::SimplicialLDLT<Sparse> factor;
};

}  // namespace

std::vector<EigenPair> lanczos_eigenpairs(const ConnectedLaplacian& laplacian, int64_t count) {
  constexpr double kResidual = 1e-8, kSameValue = 1e-12;
  const int64_t size = std::ssize(laplacian.null_vector);
  std::vector<Eigen::Triplet<double>> entries;
  entries.reserve(laplacian.values.size());
  for (size_t i = 0; i < laplacian.values.size(); ++i)
    entries.emplace_back(laplacian.rows[i], laplacian.columns[i], laplacian.values[i]);
  Sparse matrix(size, size);
  matrix.setFromTriplets(entries.begin(), entries.end());
  Deflated op(matrix, Vector::Map(laplacian.null_vector.data(), size));

  // One start finds only one vector of a repeated eigenvalue. So it starts anew, outside of all
  // that was found, until the best that is left is no better than those.
  std::vector<EigenPair> pairs;
  Spectra::SimpleRandom<double> random(1);
  for (int64_t wanted = count;; wanted = 1) {
    Spectra::SymEigsSolver<Deflated> solver(op, wanted, 2 * wanted + 30);
    solver.init(random.random_vec(size).data());
    try {
      solver.compute(Spectra::SortRule::LargestAlge, 2000, 1e-11);
    } catch (const std::runtime_error&) {
      return {};
    }
    if (solver.info() != Spectra::CompInfo::Successful) return {};
    const Eigen::MatrixXd found = solver.eigenvectors();
    for (int64_t i = 0; i < wanted; ++i) {
      const Vector x = op.projected(found.col(i)).normalized(), image = matrix * x;
      const double value = x.dot(image);
      const bool is_right = (image - value * x).norm() < kResidual;
      if (!is_right) return {};
      if (std::ssize(pairs) == count) {
        if (value > pairs.back().value - kSameValue) return pairs;
        pairs.pop_back();
      }
      pairs.insert(std::ranges::upper_bound(pairs, value, {}, &EigenPair::value),
                   {value, {x.data(), x.data() + size}});
      op.known.conservativeResize(size, op.known.cols() + 1);
      op.known.col(op.known.cols() - 1) = x;
    }
  }
}

}  // namespace gnn::detail
