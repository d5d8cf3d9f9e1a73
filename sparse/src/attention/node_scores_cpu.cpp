#include "gnn/internal/backend/tiles.h"
#include "gnn/internal/core/thread_scratch.h"
#include "sparse/src/attention/node_scores_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sparse/src/attention/node_scores_cpu.cpp"
#include <hwy/foreach_target.h>

#include "gnn/internal/backend/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gnn::detail::HWY_NAMESPACE {

// `Width` is that of a head, if it is known here, and else 0.
template <int Width>
void score_nodes_of(const NodeScoresKernel kernel, const float* x, int64_t first_node,
                    int64_t nodes) {
  const ScoredNodes& in = kernel.in;
  const int64_t width = Width > 0 ? Width : in.width;
  for (int64_t item = first_node * in.heads; item < (first_node + nodes) * in.heads;) {
    for (int64_t start = 0; start < in.heads * width; start += width, x += width, ++item) {
      kernel.scores[0][item] = dot(x, in.vectors[0] + start, width);
      if (in.vector_count > 1) kernel.scores[1][item] = dot(x, in.vectors[1] + start, width);
    }
  }
}

void score_nodes(const NodeScoresKernel& kernel, int64_t first_node, int64_t nodes, float* buffer) {
  const ScoredNodes& in = kernel.in;
  const int64_t columns = in.heads * in.width;
  const float* x = read_tile(in.x, in.dtype, first_node * columns, nodes * columns, buffer);
  in.width == 8 ? score_nodes_of<8>(kernel, x, first_node, nodes)
                : score_nodes_of<0>(kernel, x, first_node, nodes);
}

template <int Width>
void add_gradients(const NodeScoresGradientKernel kernel, const float* x, float* of_x,
                   int64_t first_node, int64_t nodes, float* sums) {
  const ScoredNodes& in = kernel.in;
  const int64_t width = Width > 0 ? Width : in.width, columns = in.heads * width;
  for (int64_t item = first_node * in.heads; item < (first_node + nodes) * in.heads;) {
    for (int64_t start = 0; start < columns; start += width, x += width, of_x += width, ++item) {
      const float first = kernel.grads[0][item];
      const float second = in.vector_count > 1 ? kernel.grads[1][item] : 0;
#pragma omp simd
      for (int64_t i = 0; i < width; ++i) {
        of_x[i] += first * in.vectors[0][start + i] + second * in.vectors[1][start + i];
        sums[start + i] += first * x[i];
        sums[columns + start + i] += second * x[i];
      }
    }
  }
}

void add_node_gradients(const NodeScoresGradientKernel& kernel, int64_t first_node, int64_t nodes,
                        float* buffer, float* sums) {
  const ScoredNodes& in = kernel.in;
  const int64_t first = first_node * in.heads * in.width, count = nodes * in.heads * in.width;
  const float* x = read_tile(in.x, in.dtype, first, count, buffer + count);
  read_tile(kernel.of_x, in.dtype, first, count, buffer);
  write_tile(kernel.of_x, in.dtype, first, count, buffer, [&](float* of_x) {
    in.width == 8 ? add_gradients<8>(kernel, x, of_x, first_node, nodes, sums)
                  : add_gradients<0>(kernel, x, of_x, first_node, nodes, sums);
  });
}

}  // namespace gnn::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnn::detail {

HWY_EXPORT(score_nodes);
HWY_EXPORT(add_node_gradients);

void NodeScoresKernel::run_cpu() const {
  RowBlocks(in.nodes, in.heads * in.width, 1)
      .for_each([&](int64_t first, int64_t nodes, float* buffer) {
        HWY_DYNAMIC_DISPATCH(score_nodes)(*this, first, nodes, buffer);
      });
}

void NodeScoresGradientKernel::run_cpu() const {
  const int64_t columns = in.heads * in.width;
  const std::vector<double> totals =
      sum_row_blocks(in.nodes, columns, 2, 2 * columns,
                     [&](int64_t first, int64_t nodes, float* buffer, float* sums) {
                       HWY_DYNAMIC_DISPATCH(add_node_gradients)(*this, first, nodes, buffer, sums);
                     });
  for (int v = 0; v < in.vector_count; ++v)
    std::copy_n(&totals[v * columns], columns, of_vectors[v]);
}

}  // namespace gnn::detail
#endif
