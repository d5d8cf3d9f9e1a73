#include "layers/src/potentials/atoms.h"

#include "gnn/internal/base/check.h"
#include "gnn/internal/core/tensor_impl.h"

namespace gnn::detail {

void require_atoms(const Atoms& atoms, Device device) {
  const auto is_index = [device](const Tensor& x) {
    return x.defined() && x.dim() == 1 && x.device() == device &&
           (x.dtype() == DType::Int64 || x.dtype() == DType::Int32);
  };
  GNN_CHECK(is_index(atoms.z), "Potential", "z must be a vector of integers on {}, got {}",
            to_string(device), describe(atoms.z));
  const Tensor &batch = atoms.batch, &cell = atoms.cell;
  GNN_CHECK(!batch.defined() || (is_index(batch) && batch.numel() == atoms.z.numel()), "Potential",
            "batch must be integers [{}] on {}, got {}", atoms.z.numel(), to_string(device),
            describe(batch));
  GNN_CHECK(batch.defined() ? atoms.num_graphs >= 0 : atoms.num_graphs == 1, "Potential",
            "num_graphs is {}; any number but 1 needs a batch vector", atoms.num_graphs);
  if (batch.defined() && batch.numel() > 0) {
    const auto last = batch[batch.numel() - 1].item<int64_t>();
    GNN_CHECK(last < atoms.num_graphs, "Potential", "batch names graph {}, but num_graphs is {}",
              last, atoms.num_graphs);
  }
  GNN_CHECK(!cell.defined() ||
                (cell.is_floating() && cell.device() == device &&
                 (cell.shape() == Shape{3, 3} || cell.shape() == Shape{atoms.num_graphs, 3, 3})),
            "Potential", "cell must be floating [3, 3] or [{}, 3, 3] on {}, got {}",
            atoms.num_graphs, to_string(device), describe(cell));
}

void require_positions(const Atoms& atoms) {
  const Tensor& pos = atoms.pos;
  GNN_CHECK(pos.defined() && pos.is_floating() && !is_half(pos.dtype()) &&
                pos.shape() == (Shape{atoms.z.numel(), 3}) && pos.device() == atoms.z.device(),
            "Potential", "pos must be fp32 or float64 [{}, 3] on {}, got {}", atoms.z.numel(),
            to_string(atoms.z.device()), describe(pos));
}

}  // namespace gnn::detail
