#include <future>

#include "tests/ranks/support.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_DEVICES(RanksThreads);

TEST_P(RanksThreads, MayNotJoinFromAThreadThatMpiDoesNotAllow) {
  if (detail::current_communicator() == nullptr) GTEST_SKIP() << "it needs MPI";
  const auto join_elsewhere = [] {
    std::async(std::launch::async, [] { const ProcessGroup group; }).get();
  };
  EXPECT_REFUSED(alone(join_elsewhere), "only from the thread that started it");
}

}  // namespace
}  // namespace gnn::test
