// What the CPU does before the tiles, and after them.

#include "gnn/internal/backend/parallel.h"
#include "gnn/internal/backend/tiles.h"
#include "sparse/internal/expression_graph.h"
#include "sparse/src/tiles/tile_preparation.h"
#include "sparse/src/tiles/tile_product.h"

namespace gnn::detail {
namespace {

template <size_t... Index>
functor::Any function_numbered(size_t number, std::index_sequence<Index...>) {
  const functor::Any all[] = {std::variant_alternative_t<Index, expr::Function>()...};
  return all[number];
}

template <class T>
void pack_weight(const TileInstruction& product, T* out) {
  const TileOperands& of = product.of;
  const int64_t panel = TileProduct::panel_columns(dtype_of<T>(), of.count);
  const int64_t across = product.is_transposed ? 1 : of.shift,
                down = product.is_transposed ? of.shift : 1;
  for (int64_t column = 0; column < of.count; column += panel) {
    const int64_t count = std::min(panel, of.count - column);
    for (int64_t k = 0; k < of.inner; ++k, out += panel) {
      upcast_elements(of.data, product.dtype, k * down + column * across, across, count, out);
      std::fill(out + count, out + panel, T(0));
    }
  }
}

template <class T>
void join_row(const JoinTasksKernel& join, const JoinTasksKernel::Result& result, int64_t row) {
  const auto [begin, end, has_own_sum] = join.tasks_of(result, row);
  if (has_own_sum && begin == end && result.of_groups == result.out) return;
  T totals[kTile];
  for (int64_t first = 0; first < result.width; first += kTile) {
    const int64_t count = std::min(kTile, result.width - first), place = row * result.width + first;
    if (has_own_sum) {
      std::copy_n(static_cast<const T*>(result.of_groups) + place, count, totals);
    } else {
      std::fill_n(totals, count, T(0));
    }
    for (int64_t task = begin; task < end; ++task) {
      const T* sums = join.sums_of<T>(result, task, row) + first;
      for (int64_t i = 0; i < count; ++i) totals[i] += sums[i];
    }
    downcast_elements(totals, count, result.out, result.dtype, place, 1);
  }
}

}  // namespace

TilePreparation::TilePreparation(const TileKernel& kernel)
    : functions(kernel.size), weights(kernel.size) {
  std::vector<std::pair<int, int64_t>> products;  // the instruction, and where its weight starts
  int64_t elements = 0;
  for (int i = 0; i < kernel.size; ++i) {
    const TileInstruction& step = kernel[i];
    if (step.op == TileOp::Map) {
      constexpr auto kAll = std::make_index_sequence<std::variant_size_v<expr::Function>>();
      functions[i] = map_function(function_numbered(step.function, kAll), kernel.compute_type);
    } else if (step.op == TileOp::Product) {
      products.emplace_back(i, elements);
      const int64_t panel = TileProduct::panel_columns(kernel.compute_type, step.of.count);
      elements += step.of.inner * ceil_div(step.of.count, panel) * panel;
    }
  }
  if (products.empty()) return;
  memory = empty({elements}, kernel.compute_type);
  with_real_type(kernel.compute_type, [&]<class T>() {
    T* all = address<T>(memory);
    const int64_t count = std::ssize(products);
    parallel_tasks(count, items_per_task(elements / count), [&](int64_t i, int) {
      const auto [number, first] = products[i];
      pack_weight(kernel[number], all + first);
      weights[number] = all + first;
    });
  });
}

void ListInstructionsKernel::run_cpu() const { parallel_each(count, *this); }

void JoinTasksKernel::run_cpu() const {
  with_real_type(compute_type, [&]<class T>() {
    for (const Result& result : std::span(results, size)) {
      const bool is_in_place = result.of_groups == result.out;
      const int64_t terms = result.of_groups == nullptr ? entries.tasks() : 1;
      const int64_t cost = is_in_place ? 4 : result.width * terms / 4;
      parallel_for(result.rows, items_per_task(cost), [&](int64_t begin, int64_t end) {
        for (int64_t row = begin; row < end; ++row) join_row<T>(*this, result, row);
      });
    }
  });
}

}  // namespace gnn::detail
