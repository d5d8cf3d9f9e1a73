#include <gnn/autograd/record.h>
#include <gnn/core/guards.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/matmul.h>
#include <gnn/sparse/neighbor_list.h>

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/indexing/gather.h"
#include "sparse/internal/pattern.h"
#include "sparse/src/neighbors/edge_vectors_kernel.h"
#include "sparse/src/neighbors/lattice.h"

namespace gnn {

using namespace detail;

namespace {

/// The sum of shiftᵀ · gradient over the edges of each structure, or with no `structures` of all.
Tensor gradient_of_cells(const Tensor& grad, const NeighborList& list,
                         const GroupsPtr& structures) {
  const Tensor shifts = list.shifts.to(grad.dtype());
  if (structures == nullptr) return matmul(shifts.t(), grad);
  const Tensor of_edges = (shifts.unsqueeze(2) * grad.unsqueeze(1)).reshape({grad.size(0), 9});
  return sum_groups(sum_groups(of_edges, row_groups(list.edge_index.adjacency())), structures);
}

}  // namespace

Tensor edge_vectors(const Tensor& pos, const NeighborList& list, const NeighborOptions& options) {
  constexpr std::string_view kOp = "edge_vectors";
  const EdgeIndex& edges = list.edge_index;
  const Device device = edges.device();
  GNN_CHECK(pos.defined() && pos.is_floating() && pos.dim() == 2 &&
                pos.size(0) == edges.num_nodes() && pos.device() == device,
            kOp, "needs floating positions [{}, D] on {}, got {}", edges.num_nodes(),
            to_string(device), describe(pos));
  if (is_half(pos.dtype())) return edge_vectors(upcast(pos), list, options).to(pos.dtype());

  Tensor cell, shifts;
  GroupsPtr structures;
  if (list.shifts.defined()) {
    GNN_CHECK((is_integer(list.shifts.dtype()) && list.shifts.device() == device &&
               list.shifts.shape() == Shape{edges.num_edges(), 3} && pos.size(1) == 3),
              kOp, "needs positions [N, 3] and integer shifts [{}, 3] on {}, got {} and {}",
              edges.num_edges(), to_string(device), describe(pos), describe(list.shifts));
    require_cell_shape(kOp, options.cell);
    shifts = list.shifts.to(DType::Int32).contiguous();
    cell = options.cell.to(device);
    if (const int64_t cells = cell.numel() / 9; cells != 1) {
      GNN_CHECK(options.batch.defined() && options.batch.shape() == Shape{pos.size(0)}, kOp,
                "{} cells need a batch [{}], got {}", cells, pos.size(0), describe(options.batch));
      structures = Groups::of(kOp, options.batch.to(device), cells);
    }
  }

  const Tensor points = pos.detach().contiguous();
  const Tensor cells = cell.defined() ? cell.detach().to(DType::Float64).contiguous() : Tensor();
  const Tensor out = empty({edges.num_edges(), pos.size(1)}, pos.dtype(), device);
  run(device,
      EdgeVectorsKernel{pos.dtype(), address(points), address<int64_t>(edges.source()),
                        address<int64_t>(edges.target()), edges.num_edges(), pos.size(1),
                        address<int32_t>(shifts), address<double>(cells),
                        structures != nullptr ? address<int64_t>(structures->index()) : nullptr,
                        address(out)});

  std::vector<Gradient> gradients;
  gradients.emplace_back(pos, [pattern = edges.adjacency()](const Tensor& grad) {
    return sum_groups(grad, col_groups(pattern)) - sum_groups(grad, row_groups(pattern));
  });
  if (cell.defined()) {
    gradients.emplace_back(cell, [list, structures, shape = cell.shape()](const Tensor& grad) {
      const FullPrecisionGuard precision;
      return gradient_of_cells(grad, list, structures).reshape(shape);
    });
  }
  return record(kOp, out, std::move(gradients));
}

}  // namespace gnn
