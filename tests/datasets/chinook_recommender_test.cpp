#include "tests/cli/run_program.h"
#include "tests/support/files.h"

namespace gnn::test {
namespace {

// PyG reaches 0.981 ± 0.005 with this recipe.
TEST(SlowExamples, RecommendTracksForChinooksPlaylists) {
  GNN_SKIP_WITHOUT("tables/chinook");
  const Outcome outcome =
      run(fmt::format("chinook_recommender '{}' 0", public_data("tables/chinook").string()));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_GT(number_after(outcome.out, "test ROC-AUC"), 0.965);
  EXPECT_THAT(outcome.out, ::testing::HasSubstr("new tracks for playlist 18: "));
}

}  // namespace
}  // namespace gnn::test
