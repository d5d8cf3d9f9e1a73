// Learns an energy from forces alone. A force is the energy's gradient, so the loss on it needs
// second derivatives through gather, scatter and the dense layers.

#include <gnn/gnn.h>

#include <cstdio>

constexpr int64_t kMolecules = 32;
constexpr int64_t kAtoms = 5;

gnn::Tensor distances(const gnn::Tensor& positions, const gnn::EdgeIndex& pairs) {
  return gnn::linalg::norm(positions[pairs.source()] - positions[pairs.target()], 2, 1, true);
}

struct Energy : gnn::Module {
  gnn::Linear& pair = add<gnn::Linear>("pair", 16, 32);
  gnn::Linear& atom = add<gnn::Linear>("atom", 32, 1);
  gnn::Tensor& centers = add_buffer("centers", gnn::arange(0.0, 4.0, 0.25));

  gnn::Tensor forward(const gnn::Tensor& positions, const gnn::EdgeIndex& pairs) const {
    const auto basis = gnn::exp(-4 * gnn::square(distances(positions, pairs) - centers));
    return gnn::sum(atom(gnn::scatter(gnn::silu(pair(basis)), pairs.target())));
  }
};

int main() {
  const auto device = gnn::default_device();
  // Every ordered pair of atoms within a molecule.
  const auto molecule = gnn::floor_divide(gnn::arange(kMolecules * kAtoms), kAtoms);
  const auto together = (molecule.unsqueeze(1) == molecule).to(gnn::DType::Float32);
  const gnn::EdgeIndex all(gnn::SparseMatrix::from_dense(together).pattern());
  const auto pairs = gnn::remove_self_loops(all).edge_index.to(device);

  // The truth is a Morse potential.
  const auto positions = (2 * gnn::rand({kMolecules * kAtoms, 3}, device)).requires_grad_();
  const auto morse = gnn::sum(gnn::square(1 - gnn::exp(1 - distances(positions, pairs))));
  const auto forces = -gnn::grad(morse, positions);

  Energy energy;
  energy.to(device);
  gnn::Trainer trainer(energy, gnn::Adam({.lr = 0.02}));
  for (int step = 0; step <= 300; ++step) {
    const auto loss = trainer.step([&] {
      const auto gradient =
          gnn::grad(energy.forward(positions, pairs), positions, {.create_graph = true});
      return gnn::mse_loss(-gradient, forces);
    });
    if (step % 50 == 0) std::printf("step %3d  force error %.5f\n", step, loss.item());
  }
}
