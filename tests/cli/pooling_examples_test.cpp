#include "tests/cli/run_program.h"
#include "tests/support/files.h"
#include "tests/support/planetoid.h"

namespace gnn::test {
namespace {

TEST(Examples, ClassifyMutagWithDiffPool) {
  GNN_SKIP_WITHOUT("tu/MUTAG");
  EXPECT_GE(number_after(run("mutag_diff_pool").out, "mean test accuracy"), 0.75);
}

TEST(Examples, ClassifyCoraWithGraphUNet) {
  GNN_SKIP_WITHOUT_PLANETOID();
  EXPECT_GE(number_after(run("cora_graph_unet").out, "test accuracy"), 0.76);
}

TEST(Examples, ForecastChickenpoxBetterThanBothBaselines) {
  GNN_SKIP_WITHOUT("temporal/chickenpox.json");
  const std::string out = run("chickenpox_forecast").out;
  const double error = number_after(out, "recurrent GCN");
  EXPECT_LT(error, 0.8 * number_after(out, "the mean"));
  EXPECT_LT(error, 0.8 * number_after(out, "last week"));
}

}  // namespace
}  // namespace gnn::test
