#pragma once

#include "gnn/internal/backend/launch.cuh"
#include "gnn/internal/ops/epilogue_kernel.h"
#include "gnn/internal/ops/map_functors.h"

namespace gnn::detail {

/// What to store at element `first` of the result, a multiple of N that lies in column `column`.
template <class T, int N>
__device__ __forceinline__ Pack<T, N> with_epilogue(const Epilogue& epilogue, Pack<T, N> values,
                                                    int64_t first, int64_t column) {
  static_assert(N <= DropMask::kPerBlock);
  const auto update = [&](const auto& step) {
    GNN_UNROLL
    for (int i = 0; i < N; ++i) values.at[i] = convert<T>(step(convert<float>(values.at[i]), i));
  };
  const auto add = [&](const void* terms, int64_t place) {
    const Pack<float, N> term = load_pack<float, N>(static_cast<const T*>(terms) + place);
    update([&](float value, int i) { return value + term.at[i]; });
  };
  if (epilogue.addend != nullptr) add(epilogue.addend, first);
  if (epilogue.bias != nullptr) add(epilogue.bias, column);
  if (epilogue.relu) update([](float value, int) { return functor::Relu()(value); });
  if (epilogue.drops) {
    const RandomWords words = philox(epilogue.mask.key.resolved(), first / DropMask::kPerBlock);
    const int skipped =
        N == DropMask::kPerBlock ? 0 : static_cast<int>(first % DropMask::kPerBlock);
    update([&](float value, int i) {
      return epilogue.mask.apply(value, DropMask::draw(words, skipped + i));
    });
  }
  if (epilogue.gate != nullptr) {
    const Pack<float, N> gate = load_pack<float, N>(static_cast<const T*>(epilogue.gate) + first);
    update([&](float value, int i) {
      return functor::PassIfPositive()(value, gate.at[i], epilogue.gate_scale);
    });
  }
  return values;
}

/// with_widest_pack, for a kernel that ends in `epilogue`.
template <class T, int Most = 16 / sizeof(T), class Body, class... Arrays>
void with_widest_pack_for(const Epilogue& epilogue, int64_t width, const Body& body,
                          const Arrays*... arrays) {
  with_widest_pack<T, Most>(width, body, epilogue.addend, epilogue.bias, epilogue.gate, arrays...);
}

}  // namespace gnn::detail
