// A group of lanes takes a row at a time, and the last block to finish adds up the loss.

#include "gnn/internal/backend/block_reduce.cuh"
#include "gnn/internal/ops/map_functors.h"
#include "gnn/src/ops/loss/class_loss_kernel.h"

namespace gnn::detail {
namespace {

__global__ void class_loss_kernel(ClassLossKernel kernel, int lanes) {
  const LabelledRows& in = kernel.in;
  const int lane = static_cast<int>(threadIdx.x) % lanes;
  const int64_t row_step = int64_t{gridDim.x} * kBlockThreads / lanes;
  Sums<2> sums = {};
  for (int64_t first = 0; first < in.rows; first += row_step) {
    const int64_t row = first + thread_index() / lanes;
    float largest = 0, log_total = 0;
    if (in.normalizers != nullptr) {
      const int64_t begin = row * in.classes + lane;
      const int64_t end = row < in.rows ? (row + 1) * in.classes : 0;
      const auto at = [&](int64_t i) { return load_as<float>(in.scores, in.dtype, i); };
      largest = -INFINITY;
      for (int64_t i = begin; i < end; i += lanes) largest = functor::Maximum()(largest, at(i));
      largest = warp_reduce(largest, lanes, functor::Maximum());
      float total = 0;
      for (int64_t i = begin; i < end; i += lanes) total += expf(at(i) - largest);
      log_total = logf(warp_reduce(total, lanes, functor::Add()));
    }
    if (row >= in.rows || lane != 0) continue;
    if (in.normalizers != nullptr)
      store_pack(in.normalizers + 2 * row, Pack<float, 2>{largest, log_total});
    const float loss = in.loss(row, largest, log_total);
    if (kernel.losses != nullptr) kernel.losses[row] = loss;
    sums = sums.joined({loss, in.weight(row)});
  }
  if (grid_reduce(sums, 1, kernel.scratch)) kernel.finish(sums.at[0], sums.at[1]);
}

}  // namespace

void ClassLossKernel::run_cuda() const {
  launch(class_loss_kernel, int64_t{scratch.blocks} * kBlockThreads, *this,
         in.normalizers != nullptr ? lanes_for(ceil_div(in.classes, 4)) : 1);
}

void ClassLossGradientKernel::run_cuda() const { launch_each(in.rows * in.classes, *this); }

}  // namespace gnn::detail
