#include <gnn/backprop/grad.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/random.h>
#include <gnn/ops/reduce.h>

#include "gnn/internal/backend/philox.h"
#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(Dropout);
GNN_SUITE_ON_ALL_DEVICES(Random);

// Known answers from Random123, the generator's reference implementation.
TEST(Philox, GivesThePublishedWords) {
  const auto words = [](uint64_t seed, uint64_t call, uint64_t block) {
    const detail::RandomWords drawn = detail::philox({seed, call}, block);
    return std::vector<uint32_t>(drawn.word, drawn.word + 4);
  };
  EXPECT_EQ(words(0, 0, 0),
            (std::vector<uint32_t>{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(words(0x299f31d0a4093822, 0x0370734413198a2e, 0x85a308d3243f6a88),
            (std::vector<uint32_t>{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

TEST_P(Random, HasTheRightMomentsAndFollowsTheSeed) {
  const Tensor uniform = rand({40001}, device());
  EXPECT_NEAR(mean(uniform).item(), 0.5, 0.01);
  EXPECT_GE(amin(uniform).item(), 0);
  EXPECT_LT(amax(uniform).item(), 1);
  const Tensor normal = randn({40001}, device());
  EXPECT_NEAR(mean(normal).item(), 0, 0.02);
  EXPECT_NEAR(mean(normal * normal).item(), 1, 0.03);
  EXPECT_FALSE(has_same_bits(rand({40001}, device()), uniform));
  manual_seed(0);
  EXPECT_TRUE(has_same_bits(rand({40001}), uniform));
}

TEST_P(Dropout, DrawsTheSameMaskOnEveryDeviceAndThreadCount) {
  constexpr int64_t kCount = 40003;
  std::vector<double> expected(kCount);
  for (int64_t i = 0; i < kCount; ++i) {
    const uint32_t word = detail::philox({.seed = 5}, i / 8).word[i % 8 / 2];
    expected[i] = (i % 2 == 0 ? word & 0xffff : word >> 16) < 49152 ? 0 : 4;
  }
  EXPECT_NEAR(std::ranges::count(expected, 0), 0.75 * kCount, 300);
  for (const int threads : {1, 3}) {
    const Threads scope(threads);
    manual_seed(5);
    // One thread count reads a misaligned view.
    const Tensor x =
        ones({kCount + 2}, dtype(), device()).slice(0, threads / 2, kCount + threads / 2);
    EXPECT_TRUE(has_values(dropout(x, 0.75), expected));
  }
}

TEST_P(Dropout, UsesItsForwardMaskInBackward) {
  const Tensor x = ones({100}, dtype(), device()).requires_grad_();
  const Tensor first = dropout(x, 0.5);
  EXPECT_FALSE(has_same_bits(dropout(x, 0.5), first));
  EXPECT_TRUE(has_same_bits(grad(sum(first), x), first));
}

TEST_P(Dropout, HasEdgeCases) {
  const Tensor x = floats({1, 2});
  EXPECT_TRUE(has_values(dropout(x, 0.5, false), {1, 2}));
  EXPECT_TRUE(has_values(dropout(x, 0), {1, 2}));
  EXPECT_TRUE(has_values(dropout(x, 1), {0, 0}));
  EXPECT_REFUSED(dropout(x, 1.5), "dropout", "1.5");
  EXPECT_REFUSED(dropout(indices({1})), "dropout", "int64");
}

}  // namespace
}  // namespace gnn::test
