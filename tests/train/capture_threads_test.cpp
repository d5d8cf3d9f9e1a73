#include <gnn/core/memory.h>
#include <gnn/ops/factories.h>

#include <future>

#include "tests/support/devices.h"
#include "train/src/capture/captured_graph.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_DEVICES(Captures);

TEST_P(Captures, MakeAnotherThreadWaitBeforeItFreesMemory) {
  if (!device().is_cuda()) GTEST_SKIP() << "only a GPU captures";
  Tensor x = zeros({1}, dtype(), device());
  std::future<void> other;
  detail::CapturedGraph graph(device(), [&] {
    other = std::async(std::launch::async, [where = device()] {
      empty({1 << 16}, DType::Bool, where);  // so that the cache has a block to free
      empty_cache(where);
    });
    EXPECT_EQ(other.wait_for(std::chrono::milliseconds(50)), std::future_status::timeout);
    x.fill_(2);
  });
  other.get();
  graph.replay();
  EXPECT_TRUE(has_values(x, {2}));
}

}  // namespace
}  // namespace gnn::test
