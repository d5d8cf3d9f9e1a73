#include <vector>

#include "gnn/internal/backend/parallel.h"
#include "gnn/internal/backend/tiles.h"
#include "sparse/src/scatter/reduced_bias_kernel.h"

namespace gnn::detail {

void ReducedBiasKernel::run_cpu() const {
  std::vector<float> terms(features);
  upcast_elements(bias, bias_dtype, 0, 1, features, terms.data());
  const auto add_tile = [&](int64_t first, int64_t length, const float* from, float* to) {
    for (int64_t done = 0; done < length;) {
      const int64_t feature = (first + done) % features;
      const int64_t run = std::min(features - feature, length - done);
      const float times = factor(first + done);
      for (int64_t i = 0; i < run; ++i) to[done + i] = from[done + i] + times * terms[feature + i];
      done += run;
    }
  };
  parallel_for(count, kTaskElements, [&](int64_t begin, int64_t end) {
    float inputs[kTile], results[kTile];
    for (int64_t first = begin; first < end; first += kTile) {
      const int64_t length = std::min(kTile, end - first);
      const float* from = read_tile(x, x_dtype, first, length, inputs);
      write_tile(out, out_dtype, first, length, results,
                 [&](float* to) { add_tile(first, length, from, to); });
    }
  });
}

}  // namespace gnn::detail
