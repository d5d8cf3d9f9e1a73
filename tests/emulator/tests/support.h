#pragma once

#include "tests/emulator/cuda_language.h"
// After the language that it is written in.
#include <gnn/ops/factories.h>

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/backend/launch.cuh"
#include "gnn/internal/core/tensor_impl.h"
#include "tests/support/checks.h"

/// Runs `statement` in a new program, since a mere fork would share this one's devices.
#define EXPECT_STOPS(statement, rule)             \
  GTEST_FLAG_SET(death_test_style, "threadsafe"); \
  EXPECT_DEATH(statement, rule)

namespace gnn::test {

using detail::address;
using detail::kBlockThreads;
using detail::launch;

inline Tensor gpu_integers(int64_t count, int device = 0) {
  return zeros({count}, DType::Int32, Device::cuda(device));
}

}  // namespace gnn::test
