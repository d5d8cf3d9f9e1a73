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
  return sum_groups(sum_groups(of_edges, col_groups(list.edge_index.adjacency())), structures);
}

}  // namespace

Tensor edge_vectors(const Tensor& pos, const NeighborList& list, const NeighborOptions& options) {
  if (!pos.defined() || !is_half(pos.dtype())) return edge_vectors(pos, pos, list, options);
  // The gradients of both ends then meet in fp32.
  return edge_vectors(upcast(pos), list, options).to(pos.dtype());
}

Tensor edge_vectors(const Tensor& x, const Tensor& y, const NeighborList& list,
                    const NeighborOptions& options) {
  constexpr std::string_view kOp = "edge_vectors";
  const EdgeIndex& edges = list.edge_index;
  const Device device = edges.device();
  const auto require_positions = [&](const Tensor& pos, int64_t rows) {
    GNN_CHECK(pos.defined() && pos.is_floating() && pos.dim() == 2 && pos.size(0) == rows &&
                  pos.device() == device,
              kOp, "needs floating positions [{}, D] on {}, got {}", rows, to_string(device),
              describe(pos));
  };
  require_positions(x, edges.num_sources());
  require_positions(y, edges.num_targets());
  GNN_CHECK(x.dtype() == y.dtype() && x.size(1) == y.size(1), kOp,
            "x and y differ in their type or dimensions: {} and {}", describe(x), describe(y));
  if (is_half(x.dtype())) return edge_vectors(upcast(x), upcast(y), list, options).to(x.dtype());

  Tensor cell, shifts;
  GroupsPtr structures;
  if (list.shifts.defined()) {
    GNN_CHECK((is_integer(list.shifts.dtype()) && list.shifts.device() == device &&
               list.shifts.shape() == Shape{edges.num_edges(), 3} && x.size(1) == 3),
              kOp, "needs positions [N, 3] and integer shifts [{}, 3] on {}, got {} and {}",
              edges.num_edges(), to_string(device), describe(x), describe(list.shifts));
    require_cell_shape(kOp, options.cell);
    shifts = list.shifts.to(DType::Int32).contiguous();
    cell = options.cell.to(device);
    if (const int64_t cells = cell.numel() / 9; cells != 1) {
      GNN_CHECK(options.batch.defined() && options.batch.shape() == Shape{x.size(0)}, kOp,
                "{} cells need a batch [{}], got {}", cells, x.size(0), describe(options.batch));
      structures = Groups::of(kOp, options.batch.to(device), cells);
    }
  }

  const Tensor sources = x.detach().contiguous(), targets = y.detach().contiguous();
  const Tensor cells = cell.defined() ? cell.detach().to(DType::Float64).contiguous() : Tensor();
  const Tensor out = empty({edges.num_edges(), x.size(1)}, x.dtype(), device);
  run(device,
      EdgeVectorsKernel{
          x.dtype(), address(sources), address(targets), address<int64_t>(edges.source()),
          address<int64_t>(edges.target()), edges.num_edges(), x.size(1), address<int32_t>(shifts),
          address<double>(cells),
          structures != nullptr ? address<int64_t>(structures->index()) : nullptr, address(out)});

  std::vector<Gradient> gradients;
  gradients.emplace_back(x, [groups = col_groups(edges.adjacency())](const Tensor& grad) {
    return sum_groups(grad, groups);
  });
  gradients.emplace_back(y, [groups = row_groups(edges.adjacency())](const Tensor& grad) {
    return -sum_groups(grad, groups);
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
