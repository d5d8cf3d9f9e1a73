// A span is one pack of one entry's features, held in registers. All threads take the same steps,
// so the interpreter never splits a warp.

#include "sparse/src/formula_kernel.h"
#include "sparse/src/row_threads.cuh"

namespace gnn::detail {
namespace {

template <int N>
struct PackSpan {
  int64_t row, column;
  int32_t entry, first;

  __device__ __forceinline__ static constexpr int size() { return N; }

  __device__ __forceinline__ void load(const TermView& term, float* to) const {
    const Pack<float, N> values = term.data != nullptr ? read(term) : repeated(term.constant);
    for (int i = 0; i < N; ++i) to[i] = values.at[i];
  }

  __device__ __forceinline__ static Pack<float, N> repeated(float value) {
    Pack<float, N> values;
    for (int i = 0; i < N; ++i) values.at[i] = value;
    return values;
  }

  __device__ __forceinline__ Pack<float, N> read(const TermView& term) const {
    const int64_t own = term.side == Side::Row      ? row
                        : term.side == Side::Column ? column
                        : term.side == Side::Entry  ? entry
                                                    : 0;
    if (term.spread > 1) {
      return repeated(
          load_as<float>(term.data, term.dtype, own * term.elements + first / term.spread));
    }
    const int64_t start = own * term.elements + first;
    if (term.dtype != DType::Int32) return load_pack_as<N>(term.data, term.dtype, start);
    const auto winners = load_pack<int32_t, N>(static_cast<const int32_t*>(term.data) + start);
    Pack<float, N> values;
    for (int i = 0; i < N; ++i) values.at[i] = winners.at[i] == entry ? 1 : 0;
    return values;
  }

  __device__ __forceinline__ Pack<float, N> compute(const FormulaProgram& program) const {
    Pack<float, N> values;
    float slopes[N] = {};
    float terms[N] = {};
    evaluate(program, *this, values.at, slopes, terms);
    return values;
  }
};

template <int N>
__global__ void __launch_bounds__(kBlockThreads)
    reduce_formula_kernel(const __grid_constant__ ReduceFormulaKernel kernel, int lanes) {
  const int32_t width = kernel.program.width;
  const RowThread thread = row_thread(kernel.csr, width / N, lanes);
  if (!thread.has_work) return;
  const int64_t row = thread.is_chunk ? kernel.row[kernel.entry(thread.begin)] : thread.item;
  const auto first = static_cast<int32_t>(thread.pack * N);

  Pack<float, N> totals = PackSpan<N>::repeated(kernel.empty_total());
  Pack<int32_t, N> winners;
  for (int i = 0; i < N; ++i) winners.at[i] = kernel.csr.entries;
  for (int32_t k = thread.begin; k < thread.end; ++k) {
    const PackSpan<N> span{row, kernel.csr.column(k), kernel.entry(k), first};
    const Pack<float, N> values = span.compute(kernel.program);
    for (int i = 0; i < N; ++i) {
      if (k == thread.begin) {
        totals.at[i] = values.at[i];
        winners.at[i] = span.entry;
      } else {
        join_value(kernel.reduce, values.at[i], span.entry, totals.at[i], winners.at[i]);
      }
    }
  }

  const int64_t start = thread.item * width + first;
  if (kernel.winners != nullptr) {
    store_pack((thread.is_chunk ? kernel.partial_winners : kernel.winners) + start, winners);
  }
  if (thread.is_chunk) return store_pack(kernel.partial_totals + start, totals);
  for (int i = 0; i < N; ++i) totals.at[i] /= kernel.divisor(thread.end - thread.begin);
  store_pack_as(kernel.out, kernel.dtype, start, totals);
}

// Each result has `lanes` lanes. With no sum, a result is a pack, and has one.
template <int N>
__global__ void __launch_bounds__(kBlockThreads)
    map_formula_kernel(const __grid_constant__ MapFormulaKernel kernel, int lanes) {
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
  total = join_lanes(total, lanes, functor::Add());
  if (is_used && lane == 0) store_as(kernel.out, kernel.dtype, result, total);
}

// A pack must not cross a group, or the features that share a term's element.
template <int N>
bool fits_packs(const FormulaProgram& program, int32_t group) {
  bool fits = program.width % N == 0 && (group == 1 || group % N == 0);
  for (int s = 0; s < program.size; ++s) {
    const TermView& term = program.steps[s].term;
    fits &=
        term.spread > 1 ? term.spread % N == 0 : reinterpret_cast<uintptr_t>(term.data) % 16 == 0;
  }
  return fits;
}

template <class Body>
void with_formula_pack(const FormulaProgram& program, int32_t group, const Body& body) {
  if (fits_packs<8>(program, group)) return body.template operator()<8>();
  if (fits_packs<4>(program, group)) return body.template operator()<4>();
  body.template operator()<1>();
}

}  // namespace

void ReduceFormulaKernel::run_cuda() const {
  with_formula_pack(program, 1, [&]<int N>() {
    launch_rows(reduce_formula_kernel<N>, csr, program.width / N, *this);
  });
  launch_each(int64_t{csr.long_rows} * program.width, *this);
}

void MapFormulaKernel::run_cuda() const {
  with_formula_pack(program, group, [&]<int N>() {
    const int lanes = lanes_for(group / N);
    const int64_t results = entries * (program.width / (group > 1 ? group : N));
    launch(map_formula_kernel<N>, results * lanes, *this, lanes);
  });
}

}  // namespace gnn::detail
