// activation(source op other) on wide rows, which has a CPU kernel of its own.

#include <gnn/backprop/grad.h>
#include <gnn/layers/message_passing.h>

#include <cmath>

#include "tests/sparse/entries.h"
#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(PairMessage);

enum class Joint : uint8_t { Add, Subtract, Multiply };

struct PairForm {
  Joint joint;
  /// The activation's slope below zero: 0 for ReLU, and 1 for none.
  double leak;
  /// Whether the other term is the target's features, and not the edge's.
  bool reads_target;
  Reduce aggr;

  Message message(const Edges& e, const Tensor& x, const Tensor& other) const {
    const Message a = e.source(x);
    const Message b = reads_target ? e.target(other) : e.edge(other);
    Message joined = joint == Joint::Add ? a + b : joint == Joint::Subtract ? a - b : a * b;
    if (leak == 1) return joined;
    return leak == 0 ? relu(joined) : leaky_relu(joined, leak);
  }
};

// The result, and the gradients of `x` and `other`.
Arrays expected(const PairForm& form, const Entries& entries, const Array& x, const Array& other,
                const Array& seed) {
  Arrays out = {Array(seed.shape), Array(x.shape), Array(other.shape)};
  std::vector<double> degree(entries.rows);
  for (const int64_t row : entries.row) ++degree[row];
  const bool multiplies = form.joint == Joint::Multiply;
  const double sign = form.joint == Joint::Subtract ? -1 : 1;
  for (int64_t e = 0; e < entries.size(); ++e) {
    const int64_t target = entries.row[e];
    const int64_t other_row = form.reads_target ? target : e;
    const double share = form.aggr == Reduce::Mean ? 1 / degree[target] : 1;
    for (int64_t i = 0; i < x.width(); ++i) {
      const double a = x(entries.col[e], i);
      const double b = other(other_row, i);
      const double joined = multiplies ? a * b : a + sign * b;
      const double derivative = share * (joined > 0 ? 1 : form.leak);
      out[0](target, i) += derivative * joined;
      out[1](entries.col[e], i) += seed(target, i) * derivative * (multiplies ? b : 1);
      out[2](other_row, i) += seed(target, i) * derivative * (multiplies ? a : sign);
    }
  }
  return out;
}

TEST_P(PairMessage, AgreesForEachJointAndActivation) {
  Cases cases;
  // Widths around the vector sizes; every third graph has hubs that are cut into chunks.
  const Indices widths = {16, 83, 31, 64, 17, 130, 41};
  int trial = 0;
  for (const Joint joint : {Joint::Add, Joint::Subtract, Joint::Multiply}) {
    for (const double leak : {0.0, 0.25, 1.0}) {
      for (const bool reads_target : {false, true}) {
        const PairForm form{joint, leak, reads_target, trial % 4 < 3 ? Reduce::Sum : Reduce::Mean};
        const int64_t width = widths[trial % widths.size()];
        const Entries entries(9, 14, trial % 3 == 0 && width < 100 ? 2200 : 70, cases);
        const EdgeIndex edges(entries.pattern(device()));
        const Tensor x = random({entries.cols, width}, cases).requires_grad_();
        const Tensor other =
            random({reads_target ? entries.rows : entries.size(), width}, cases).requires_grad_();
        const Tensor seed = random({entries.rows, width}, cases);

        const Tensor out = MessagePassing({form.aggr}).propagate(edges, [&](const Edges& e) {
          return form.message(e, x, other);
        });
        const Tensors gradients = grad({out}, {x, other}, {.seeds = {seed}});
        const Arrays right = expected(form, entries, Array(x), Array(other), Array(seed));
        SCOPED_TRACE(trial++);
        EXPECT_TRUE(is_close(out, right[0]));
        EXPECT_TRUE(is_close(gradients[0], right[1]));
        EXPECT_TRUE(is_close(gradients[1], right[2]));
      }
    }
  }
}

TEST_P(PairMessage, KeepsNaNAndClipsMinusInfinity) {
  const EdgeIndex edges(tensor({{0}, {0}}).to(device()), 1);
  Array values({1, 16});
  values[0] = NAN;
  values[1] = -INFINITY;
  values[2] = INFINITY;
  const Tensor x = make(values);
  const Tensor out = MessagePassing().propagate(
      edges, [&](const Edges& e) { return relu(e.source(x) + e.target(x)); });
  values[1] = 0;
  EXPECT_TRUE(is_close(out, values, 0));
}

}  // namespace
}  // namespace gnn::test
