// A team of threads takes a row: neighbouring threads take neighbouring heads, and the others share
// the entries. The team is part of a warp, or for a long row a whole block.

#include "gnn/internal/backend/block_reduce.cuh"
#include "gnn/internal/ops/map_functors.h"
#include "sparse/src/attention/edge_softmax_kernel.h"

namespace gnn::detail {
namespace {

struct TeamShape {
  int head_lanes, lanes;
};

template <class Join>
struct Joined {
  float value;
  __device__ __forceinline__ Joined joined(const Joined& other) const {
    return {Join()(value, other.value)};
  }
};

class RowTeam {
 public:
  __device__ __forceinline__ RowTeam(const EntryScores& scores, TeamShape shape)
      : shape_(shape), is_block_(blockIdx.x < static_cast<unsigned>(scores.csr.long_rows)) {
    const CsrView& csr = scores.csr;
    const int size = is_block_ ? kBlockThreads : shape.lanes;
    const int member = static_cast<int>(threadIdx.x) % size;
    row = is_block_ ? csr.long_row[blockIdx.x]
                    : (thread_index() - int64_t{csr.long_rows} * kBlockThreads) / size;
    head = int64_t{blockIdx.y} * shape.head_lanes + member % shape.head_lanes;
    const bool has_work =
        row < csr.rows && head < scores.heads && (is_block_ || csr.length(row) <= csr.chunk);
    leads = has_work && member < shape.head_lanes;
    step = size / shape.head_lanes;
    begin = has_work ? int64_t{csr.offsets[row]} + member / shape.head_lanes : 0;
    end = has_work ? csr.offsets[row + 1] : 0;
  }

  /// Joins `value` over the team's threads of one head. All threads must call it.
  template <class Join>
  __device__ __forceinline__ float reduce(float value, Join join) const {
    if (is_block_) return block_reduce(Joined<Join>{value}, shape_.head_lanes).value;
    for (int distance = shape_.lanes / 2; distance >= shape_.head_lanes; distance /= 2) {
      value = join(value, __shfl_xor_sync(0xffffffffU, value, distance));
    }
    return value;
  }

  int64_t row, head, begin, end;
  int step;
  bool leads;

 private:
  TeamShape shape_;
  bool is_block_;
};

__global__ void edge_softmax_kernel(EdgeSoftmaxKernel kernel, TeamShape shape) {
  const EntryScores& scores = kernel.scores;
  const RowTeam team(scores, shape);
  const auto weight = [&](int64_t k) -> float& {
    return kernel.weights[k * scores.heads + team.head];
  };
  float largest = -INFINITY;
  for (int64_t k = team.begin; k < team.end; k += team.step) {
    const float sum = scores.sum(team.row, k, team.head);
    largest = functor::Maximum()(largest, weight(k) = scores.leak(sum, sum));
  }
  const float shift = EntryScores::shift(team.reduce(largest, functor::Maximum()));
  float total = 0;
  for (int64_t k = team.begin; k < team.end; k += team.step) total += expf(weight(k) - shift);
  const float divisor = EntryScores::divisor(team.reduce(total, functor::Add()));
  for (int64_t k = team.begin; k < team.end; k += team.step) {
    const float share = weight(k) = expf(weight(k) - shift) / divisor;
    if (kernel.copy == nullptr) continue;
    const int64_t own = scores.entry(k) * scores.heads + team.head;
    if (kernel.drops) {
      const RandomWords words = philox(kernel.mask.key.resolved(), own / DropMask::kPerBlock);
      kernel.copy[k * scores.heads + team.head] = kernel.mask.apply(
          share, DropMask::draw(words, static_cast<int>(own % DropMask::kPerBlock)));
    } else {
      kernel.copy[own] = share;
    }
  }
}

__global__ void edge_softmax_gradient_kernel(EdgeSoftmaxGradientKernel kernel, TeamShape shape) {
  const EntryScores& scores = kernel.scores;
  const RowTeam team(scores, shape);
  float average = 0;
  for (int64_t k = team.begin; k < team.end; k += team.step) {
    const int64_t i = kernel.place(k) + team.head;
    average += kernel.kept[i] * kernel.grad[i];
  }
  average = team.reduce(average, functor::Add());
  float total = 0;
  for (int64_t k = team.begin; k < team.end; k += team.step) {
    const int64_t i = kernel.place(k) + team.head;
    float derivative = kernel.kept[i] * kernel.grad[i] - kernel.weights[i] * average;
    if (scores.negative_slope != 1)
      derivative = scores.leak(derivative, scores.sum(team.row, k, team.head));
    total += kernel.out[i] = derivative;
    if (kernel.of_entries != nullptr)
      kernel.of_entries[scores.entry(k) * scores.heads + team.head] = derivative;
  }
  if (kernel.of_rows == nullptr) return;
  total = team.reduce(total, functor::Add());
  if (team.leads) kernel.of_rows[team.row * scores.heads + team.head] = total;
}

template <class Kernel>
void launch_teams(void (*function)(Kernel, TeamShape), const Kernel& kernel) {
  const CsrView& csr = kernel.scores.csr;
  if (csr.rows == 0) return;
  // About four entries to a thread.
  const int head_lanes = lanes_for(kernel.scores.heads);
  const int lanes =
      lanes_for(head_lanes * ceil_div(int64_t{csr.entries} + 1, int64_t{4} * csr.rows));
  launch_layers(function, int64_t{csr.long_rows} * kBlockThreads + int64_t{csr.rows} * lanes,
                static_cast<int>(ceil_div(kernel.scores.heads, head_lanes)), kernel,
                TeamShape{head_lanes, lanes});
}

}  // namespace

void EdgeSoftmaxKernel::run_cuda() const { launch_teams(edge_softmax_kernel, *this); }
void EdgeSoftmaxGradientKernel::run_cuda() const {
  launch_teams(edge_softmax_gradient_kernel, *this);
}
void InvertOrderKernel::run_cuda() const { launch_each(count, *this); }

}  // namespace gnn::detail
