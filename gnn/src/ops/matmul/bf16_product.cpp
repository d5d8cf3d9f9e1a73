#include "gnn/src/ops/matmul/bf16_product.h"

#include <omp.h>

#include <csignal>
#include <dnnl.hpp>

namespace gnn::detail {

using dnnl::memory;

namespace {

/// Keeps oneDNN to the calling thread, and holds signals back: in a long sum its kernels point the
/// stack at a buffer on the heap, where a handler of the program's would overwrite what lies below.
class OneDnnCall {
 public:
  OneDnnCall() {
    omp_set_num_threads(1);
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &signals_);
  }
  ~OneDnnCall() {
    pthread_sigmask(SIG_SETMASK, &signals_, nullptr);
    omp_set_num_threads(threads_);
  }
  OneDnnCall(const OneDnnCall&) = delete;
  OneDnnCall& operator=(const OneDnnCall&) = delete;

 private:
  int threads_ = omp_get_max_threads();
  sigset_t signals_ = {};
};

}  // namespace

bool has_native_bf16() {
  constexpr auto kWanted = dnnl_cpu_isa_avx512_core_bf16;
  static const bool kHasIt = (dnnl_get_effective_cpu_isa() & kWanted) == kWanted;
  return kHasIt;
}

bool Bf16Product::multiply() const noexcept try {
  const OneDnnCall call;
  static const auto* engine = new dnnl::engine(dnnl::engine::kind::cpu, 0);
  const auto layout = [](const Matrix& matrix, int64_t rows, int64_t columns) {
    return memory::desc(
        {rows, columns}, memory::data_type::bf16,
        matrix.transposed ? memory::dims{1, matrix.leading} : memory::dims{matrix.leading, 1});
  };
  const memory::desc left = layout(a, m, k), right = layout(b, k, n);
  const memory::desc result({m, n}, memory::data_type::f32, memory::dims{n, 1});
  dnnl::post_ops after;
  if (adds_to_sums) after.append_sum();
  dnnl::primitive_attr options;
  options.set_post_ops(after);
#if DNNL_VERSION_MAJOR >= 3
  const dnnl::matmul::primitive_desc plan(*engine, left, right, result, options);
#else
  const dnnl::matmul::primitive_desc plan({left, right, result}, options, *engine);
#endif
  dnnl::stream stream(*engine);
  dnnl::matmul(plan).execute(stream,
                             {{DNNL_ARG_SRC, memory(left, *engine, const_cast<void*>(a.data))},
                              {DNNL_ARG_WEIGHTS, memory(right, *engine, const_cast<void*>(b.data))},
                              {DNNL_ARG_DST, memory(result, *engine, sums)}});
  stream.wait();
  return true;
} catch (const std::exception&) {
  return false;
}

}  // namespace gnn::detail
