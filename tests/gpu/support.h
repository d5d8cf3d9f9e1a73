#pragma once

#include <gnn/core/runtime.h>

#include "gnn/internal/backend/gpu_runtime.h"
#include "tests/support/devices.h"

namespace gnn::test {

/// A stream of the first GPU that waits for no other.
class OwnStream {
 public:
  OwnStream() = default;
  ~OwnStream() { detail::gpu_runtime().destroy_stream(handle_); }
  OwnStream(const OwnStream&) = delete;
  OwnStream& operator=(const OwnStream&) = delete;

  operator void*() const { return handle_; }

 private:
  void* handle_ = detail::gpu_runtime().create_stream();
};

}  // namespace gnn::test

/// Declares a suite whose TEST_Ps run on a GPU alone, in fp32.
// NOLINTBEGIN(bugprone-macro-parentheses): a class name takes none.
#define GNN_SUITE_ON_A_GPU(Suite)                                                           \
  class Suite : public ::gnn::test::TargetTest {};                                          \
  INSTANTIATE_TEST_SUITE_P(                                                                 \
      , Suite,                                                                              \
      ::testing::Values(::gnn::test::Target{::gnn::Device::cuda(), ::gnn::DType::Float32}), \
      ::gnn::test::target_name)
// NOLINTEND(bugprone-macro-parentheses)
