#include <gnn/backprop/grad.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/print.h>
#include <gnn/ops/rearrange.h>
#include <gnn/ops/reduce.h>

#include <sstream>

#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(Rearrange);

TEST_P(Rearrange, PermutesAndFlattens) {
  Cases cases;
  const auto reference = [](const Arrays& in) {
    Array out({4, 6});
    for (int i = 0; i < 24; ++i) out(i % 4, i / 4) = in[0][i];
    return out;
  };
  EXPECT_TRUE(agrees(
      [](auto& in) {
        return flatten(permute(in[0], {-1, 0, 1}), 1);
      },
      reference, {random({2, 3, 4}, cases)}));
  EXPECT_REFUSED(permute(zeros({1, 1}), {0, 0}), "permute", "twice");
}

// More parts than a launch takes, of every length and alignment, some of them empty or strided.
TEST_P(Rearrange, JoinsWhatWasSplit) {
  Cases cases;
  for (const Shape& shape : {Shape{40, 40, 1}, Shape{3, 40, 32}, Shape{40, 33, 17}}) {
    const Tensor whole = random(shape, cases);
    for (int dim = 0; dim < 3; ++dim) {
      Tensors parts;
      for (int64_t begin = 0; begin < shape[dim]; begin += parts.back().size(dim)) {
        const Tensor view = whole.slice(dim, begin, begin + cases.integer(0, 3));
        parts.push_back(parts.size() % 7 == 3 ? view : view.contiguous());
      }
      EXPECT_TRUE(has_same_bits(cat(parts, dim), whole));
    }
  }
}

TEST_P(Rearrange, SplitsIntoViewsWithGradients) {
  const Tensor x = floats({1, 2, 3, 4, 5}).requires_grad_();
  const Tensors parts = split(x, {2, 0, 3});
  EXPECT_TRUE(has_values(parts[2], {3, 4, 5}));
  EXPECT_EQ(parts[1].numel(), 0);
  EXPECT_TRUE(has_values(grad(sum(parts[0]) + 2 * sum(parts[2]), x), {1, 1, 2, 2, 2}));
  EXPECT_TRUE(has_values(split(x, 2).back(), {5}));
  EXPECT_TRUE(has_values(chunk(x, 2).back(), {4, 5}));
  EXPECT_TRUE(has_same_bits(stack(unbind(x)), x));
  EXPECT_REFUSED(split(x, {2, 2}), "split", "[2, 2]", "[5]");
}

std::string printed(const Tensor& x) {
  std::ostringstream text;
  text << x;
  return text.str();
}

TEST_P(Rearrange, Prints) {
  const std::string where = " on " + to_string(device()) + ")";
  EXPECT_EQ(printed(floats({1, 2.5, -3, NAN}).reshape({2, 2})),
            "tensor([[  1, 2.5],\n        [ -3, nan]], " + std::string(to_string(dtype())) +
                " [2, 2]" + where);
  EXPECT_EQ(printed(arange(2000, device())),
            "tensor([   0,    1,    2, ..., 1997, 1998, 1999], int64 [2000]" + where);
  EXPECT_EQ(printed(indices({1})[0] > 0), "tensor(true, bool []" + where);
  EXPECT_EQ(printed({}), "tensor(undefined)");
}

}  // namespace
}  // namespace gnn::test
