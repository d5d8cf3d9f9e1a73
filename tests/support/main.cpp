#include <gnn/distributed/process_group.h>
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cstdlib>
#include <string_view>

int main(int argc, char** argv) {
  const gnn::ProcessGroup group;
  ::testing::InitGoogleTest(&argc, argv);
  // Lets the CPU kernels of older processors be tested on a newer one.
  if (const char* widest = std::getenv("GNN_TEST_SIMD")) {
    const std::string_view name = widest;
    const int64_t target = name == "avx2" ? HWY_AVX2 : name == "sse4" ? HWY_SSE4 : HWY_EMU128;
    hwy::DisableTargets(target - 1);  // better targets have lower bits
  }
  return RUN_ALL_TESTS();
}
