// A span is one pack of one entry's features, held in registers. All threads take the same steps,
// so the interpreter never splits a warp.

#include "gnn/internal/indexing/row_threads.cuh"
#include "sparse/src/expression/expression_double_kernel.h"
#include "sparse/src/expression/expression_kernel.h"

namespace gnn::detail {
namespace {

template <int N>
struct PackSpan {
  int64_t row, column;
  int32_t entry, first;

  __device__ __forceinline__ static constexpr int size() { return N; }

  __device__ __forceinline__ void load(const OperandView& operand, float* to) const {
    const Pack<float, N> values =
        operand.data != nullptr ? read(operand) : repeated(operand.constant);
    for (int i = 0; i < N; ++i) to[i] = values.at[i];
  }

  __device__ __forceinline__ static Pack<float, N> repeated(float value) {
    Pack<float, N> values;
    for (int i = 0; i < N; ++i) values.at[i] = value;
    return values;
  }

  __device__ __forceinline__ Pack<float, N> read(const OperandView& operand) const {
    const int64_t own = operand.side == Side::Row      ? row
                        : operand.side == Side::Column ? column
                        : operand.side == Side::Entry  ? entry
                                                       : 0;
    if (operand.spread > 1) {
      return repeated(load_as<float>(operand.data, operand.dtype,
                                     own * operand.elements + first / operand.spread));
    }
    const int64_t start = own * operand.elements + first;
    if (operand.dtype != DType::Int32) return load_pack_as<N>(operand.data, operand.dtype, start);
    const auto argmax = load_pack<int32_t, N>(static_cast<const int32_t*>(operand.data) + start);
    Pack<float, N> values;
    for (int i = 0; i < N; ++i) values.at[i] = argmax.at[i] == entry ? 1 : 0;
    return values;
  }

  __device__ __forceinline__ Pack<float, N> compute(const ExpressionProgram& program) const {
    Pack<float, N> values;
    float derivatives[N] = {};
    float operands[N] = {};
    evaluate(program, *this, values.at, derivatives, operands);
    return values;
  }
};

template <int N>
__global__ void __launch_bounds__(kBlockThreads)
    reduce_expression_kernel(const __grid_constant__ ReduceExpressionKernel kernel, int lanes) {
  const int32_t width = kernel.program.width;
  const RowThread thread = row_thread(kernel.csr, width / N, lanes);
  if (!thread.has_work) return;
  const int64_t row = thread.is_chunk ? kernel.row[kernel.entry(thread.begin)] : thread.item;
  const auto first = static_cast<int32_t>(thread.pack * N);

  Pack<float, N> totals = PackSpan<N>::repeated(kernel.empty_total());
  Pack<int32_t, N> argmax;
  for (int i = 0; i < N; ++i) argmax.at[i] = kernel.csr.entries;
  for (int32_t k = thread.begin; k < thread.end; ++k) {
    const PackSpan<N> span{row, kernel.csr.column(k), kernel.entry(k), first};
    const Pack<float, N> values = span.compute(kernel.program);
    for (int i = 0; i < N; ++i) {
      if (k == thread.begin) {
        totals.at[i] = values.at[i];
        argmax.at[i] = span.entry;
      } else {
        reduce_value(kernel.reduce, values.at[i], span.entry, totals.at[i], argmax.at[i]);
      }
    }
  }

  const int64_t start = thread.item * width + first;
  if (kernel.argmax != nullptr) {
    store_pack((thread.is_chunk ? kernel.partial_argmax : kernel.argmax) + start, argmax);
  }
  if (thread.is_chunk) return store_pack(kernel.partial_totals + start, totals);
  for (int i = 0; i < N; ++i) totals.at[i] /= kernel.divisor(thread.end - thread.begin);
  store_pack_as(kernel.out, kernel.dtype, start, totals);
}

// Each result has `lanes` lanes. With no sum, a result is a pack, and has one.
template <int N>
__global__ void __launch_bounds__(kBlockThreads)
    map_expression_kernel(const __grid_constant__ MapExpressionKernel kernel, int lanes) {
  const int32_t features = kernel.group > 1 ? kernel.group : N;
  const int32_t per_entry = kernel.program.width / features;
  const int64_t result = thread_index() / lanes;
  const auto lane = static_cast<int32_t>(thread_index() % lanes);
  const int64_t entry = result / per_entry;
  const bool is_used = entry < kernel.entries;

  float total = 0;
  for (int32_t offset = lane * N; is_used && offset < features; offset += lanes * N) {
    const PackSpan<N> span{kernel.row[entry], kernel.column != nullptr ? kernel.column[entry] : 0,
                           static_cast<int32_t>(entry),
                           static_cast<int32_t>(result % per_entry) * features + offset};
    const Pack<float, N> values = span.compute(kernel.program);
    if (kernel.group == 1) return store_pack_as(kernel.out, kernel.dtype, result * N, values);
    for (int i = 0; i < N; ++i) total += values.at[i];
  }
  total = warp_reduce(total, lanes, functor::Add());
  if (is_used && lane == 0) store_as(kernel.out, kernel.dtype, result, total);
}

// A pack must not cross a group, or the features that share an operand's element.
template <int N>
bool fits_packs(const ExpressionProgram& program, int32_t group) {
  bool fits = program.width % N == 0 && (group == 1 || group % N == 0);
  for (int s = 0; s < program.size; ++s) {
    const OperandView& operand = program.steps[s].operand;
    fits &= operand.spread > 1 ? operand.spread % N == 0
                               : reinterpret_cast<uintptr_t>(operand.data) % 16 == 0;
  }
  return fits;
}

template <class Body>
void with_expression_pack(const ExpressionProgram& program, int32_t group, const Body& body) {
  if (fits_packs<8>(program, group)) return body.template operator()<8>();
  if (fits_packs<4>(program, group)) return body.template operator()<4>();
  body.template operator()<1>();
}

}  // namespace

void ReduceExpressionKernel::run_cuda() const {
  with_expression_pack(program, 1, [&]<int N>() {
    launch_rows(reduce_expression_kernel<N>, csr, program.width / N, *this);
  });
  launch_each(int64_t{csr.long_rows} * program.width, *this);
}

void MapExpressionKernel::run_cuda() const {
  with_expression_pack(program, group, [&]<int N>() {
    const int lanes = lanes_for(group / N);
    const int64_t results = entries * (program.width / (group > 1 ? group : N));
    launch(map_expression_kernel<N>, results * lanes, *this, lanes);
  });
}

void ReduceDoubleExpressionKernel::run_cuda() const {
  launch_each(int64_t{of.csr.rows} * of.program.width, *this);
}

void MapDoubleExpressionKernel::run_cuda() const { launch_each(of.entries * groups(), *this); }

}  // namespace gnn::detail
