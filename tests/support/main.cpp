#include <gnn/distributed/process_group.h>
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

// LLVM's OpenMP runtime keeps a few blocks of threads that have ended.
extern "C" const char* __lsan_default_suppressions() { return "leak:libomp.so"; }

int main(int argc, char** argv) {
  const gnn::ProcessGroup group;
  ::testing::InitGoogleTest(&argc, argv);
  // Lets the CPU kernels of older processors be tested on a newer one.
  if (const char* widest = std::getenv("GNN_TEST_SIMD")) {
    const std::string_view name = widest;
    const int64_t target = name == "avx2" ? HWY_AVX2 : name == "sse4" ? HWY_SSE4 : HWY_EMU128;
    const int64_t better = target - 1;  // they have lower bits
    if ((hwy::SupportedTargets() & better) == 0) {
      std::puts("This processor has nothing wider, so the other tests run these kernels");
      return 0;
    }
    hwy::DisableTargets(better);
  }
  return RUN_ALL_TESTS();
}
