#include <gnn/autograd/record.h>
#include <gnn/backprop/grad.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/in_place.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>

#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(InPlace);

TEST_P(InPlace, GivesTheBitsOfThePlainOps) {
  Cases cases;
  const Tensor x = random({37, 19}, cases).requires_grad_();
  const auto derivatives = [&](bool in_place, bool create_graph) {
    manual_seed(1);
    Tensor h = x * 3;
    const void* memory = h.raw_data();
    const Tensor named = in_place ? Tensor() : relu(h);
    const Tensor out = in_place ? dropout(relu(std::move(h)), 0.3) : dropout(named, 0.3);
    EXPECT_EQ(out.raw_data() == memory, in_place && dtype() != DType::Float64);
    const Tensor first = grad({sum(square(out))}, {x}, {.create_graph = create_graph})[0];
    return Tensors{out, first, create_graph ? grad({sum(first * x)}, {x})[0] : first};
  };
  for (const bool create_graph : {false, true}) {
    const Tensors plain = derivatives(false, create_graph), fused = derivatives(true, create_graph);
    for (size_t i = 0; i < plain.size(); ++i)
      EXPECT_TRUE(has_values(fused[i], Array(plain[i]).values)) << i;
  }
}

TEST_P(InPlace, SparesWhateverElseCanSeeTheMemory) {
  const Tensor x = floats({-1, 2});
  relu(Tensor(x));
  relu(x.slice(0, 0, 1));
  Tensor saved = x * 1;
  const Saved kept(saved.detach());
  relu(std::move(saved));
  EXPECT_TRUE(has_values(x, {-1, 2}));
  EXPECT_TRUE(has_values(kept.get(), {-1, 2}));
  float own[] = {-1};
  relu(from_blob(own, {1}, DType::Float32));
  EXPECT_EQ(own[0], -1);

  // The sum has the ReLU's gradient without the dropout's, and the seed is the caller's.
  const Tensor leaf = floats({-1, 2}).requires_grad_();
  Tensor h = relu(leaf);
  const Tensor total = sum(h);
  (total + sum(dropout(std::move(h), 1))).backward();
  EXPECT_TRUE(has_values(leaf.grad(), {0, 1}));
  const Tensor seed = floats({5, 5});
  relu(leaf).backward(seed);
  EXPECT_TRUE(has_values(seed, {5, 5}));
}

}  // namespace
}  // namespace gnn::test
