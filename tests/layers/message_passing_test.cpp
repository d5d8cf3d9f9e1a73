#include <gnn/backprop/grad.h>
#include <gnn/core/guards.h>
#include <gnn/core/memory.h>
#include <gnn/layers/message_passing.h>
#include <gnn/ops/activations.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>

#include <cmath>

#include "tests/sparse/entries.h"
#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(Propagate);

struct Form {
  const char* path;
  /// Of the features at the sources and at the targets, and of one weight for each edge.
  Message (*message)(const Edges&, const Tensors&);
  double (*reference)(double source, double target, double weight);
};

const Form kForms[] = {
    {"fused: source,", [](const Edges& e, const Tensors& in) { return e.source(in[0]); },
     [](double source, double, double) { return source; }},
    {"fused: edge * source",
     [](const Edges& e, const Tensors& in) { return e.edge(in[2]) * e.source(in[0]); },
     [](double source, double, double weight) { return source * weight; }},
    {"fused: ",
     [](const Edges& e, const Tensors& in) {
       return 0.5 * tanh(e.source(in[0]) * e.target(in[1])) * relu(e.edge(in[2]));
     },
     [](double source, double target, double weight) {
       return 0.5 * std::tanh(source * target) * weight;
     }},
    {"fused: source / log(sqrt(abs(",
     [](const Edges& e, const Tensors& in) {
       return e.source(in[0]) / log(sqrt(abs(e.target(in[1]) + 3) + 4));
     },
     [](double source, double target, double) { return source / std::log(std::sqrt(target + 7)); }},
    {"fused: ",
     [](const Edges& e, const Tensors& in) {
       return rsqrt(e.source(in[0]) + 3) * (1 / e.edge(in[2])) * cos(e.edge(in[2]));
     },
     [](double source, double, double weight) {
       return std::cos(weight) / std::sqrt(source + 3) / weight;
     }},
    {"gather and scatter",
     [](const Edges& e, const Tensors& in) {
       return Message(erf(e.source(in[0]))) * e.edge(in[2]);
     },
     [](double source, double, double weight) { return std::erf(source) * weight; }},
    {"fused: ",
     [](const Edges& e, const Tensors& in) {
       return Message(2 * ((e.source(in[0]) - e.target(in[1]) + e.edge(in[2])) / e.edge(in[2])));
     },
     [](double source, double target, double weight) {
       return 2 * (source - target + weight) / weight;
     }}};

Array aggregated(const Form& form, const Entries& entries, const Arrays& in, Reduce aggr) {
  Array out(in[1].shape);
  for (int64_t e = 0; e < entries.size(); ++e) {
    const int64_t row = entries.row[e];
    const double share = aggr == Reduce::Mean ? 1.0 / std::ranges::count(entries.row, row) : 1;
    for (int64_t i = 0; i < out.width(); ++i) {
      out(row, i) += share * form.reference(in[0](entries.col[e], i), in[1](row, i), in[2][e]);
    }
  }
  return out;
}

TEST_P(Propagate, AgreesOnABipartiteGraphByEitherPathAndFlow) {
  Cases cases;
  const Entries entries(4, 7, 12, cases);
  const EdgeIndex edges(entries.pattern(device()));
  // As many features as edges: a weight that aligned with the features would go unnoticed.
  const Tensors inputs = {random({7, 12}, cases), random({4, 12}, cases),
                          random({12}, cases, 1, 2)};
  for (const Form& form : kForms) {
    for (const Flow flow : {Flow::SourceToTarget, Flow::TargetToSource}) {
      const Reduce aggr = flow == Flow::SourceToTarget ? Reduce::Sum : Reduce::Mean;
      const MessagePassing layer({aggr, flow});
      const Op op = [&](const Tensors& in) {
        return layer.propagate(flow == Flow::SourceToTarget ? edges : edges.reversed(),
                               [&](const Edges& e) { return form.message(e, in); });
      };
      EXPECT_TRUE(agrees(op, [&](auto& in) { return aggregated(form, entries, in, aggr); }, inputs,
                         {.roundings = 3}))
          << form.path;
      EXPECT_TRUE(explain([&] { op(inputs); }).starts_with(form.path));
    }
  }
}

TEST_P(Propagate, StoresNothingSizedEdgesByFeaturesWhenFused) {
  Cases cases;
  const EdgeIndex edges(Entries(50, 50, 4000, cases).pattern(device()));
  const Tensor x = random({50, 64}, cases).requires_grad_();
  const Tensor weight = random({4000}, cases).requires_grad_();
  const int64_t before = memory_stats(device()).allocated_bytes;
  reset_peak_memory(device());
  sum(MessagePassing().propagate(edges, [&](const Edges& e) {
    return e.source(x) * e.edge(weight);
  })).backward();
  EXPECT_LT(memory_stats(device()).peak_bytes - before, 4000 * 64);
}

TEST_P(Propagate, TakesAnyTensorOpAndNamesWrongSizes) {
  const EdgeIndex edges(tensor({{0, 1}, {1, 1}}).to(device()), 2);
  const MessagePassing layer;
  const Tensor x = floats({-1, 2});
  EXPECT_TRUE(has_values(layer.propagate(edges, [&](const Edges& e) { return relu(e.source(x)); }),
                         {0, 2}));
  EXPECT_REFUSED(layer.propagate(edges, [&](const Edges& e) { return e.source(floats({1})); }),
                 "2 source nodes", "[1]");
  EXPECT_REFUSED(layer.propagate(edges, [&](const Edges&) { return floats({1}); }), "2 edges");
  EXPECT_REFUSED(layer.edge_update(edges, [&](const Edges&) { return floats({1}); }), "2 edges");
}

TEST_P(Propagate, AlignsASharedValueFromTheRight) {
  const EdgeIndex edges(tensor({{0}, {0}}).to(device()), 1);
  const Tensor x = floats({1, 2, 3, 4}).reshape({1, 2, 2});
  for (const Shape& shape : {Shape{2}, Shape{1, 2}, Shape{1, 1, 2}}) {
    const Tensor p = floats({10, 1}).reshape(shape).requires_grad_();
    const Tensor out = MessagePassing().propagate(
        edges, [&](const Edges& e) { return e.shared(p) * e.source(x); });
    EXPECT_EQ(out.shape(), x.shape());
    EXPECT_TRUE(has_values(out, {10, 2, 30, 4}));
    sum(out).backward();
    EXPECT_TRUE(has_values(p.grad(), {4, 6}));
  }
}

TEST_P(Propagate, ConcatenatesOneNumberForEachEdge) {
  const EdgeIndex edges(tensor({{0}, {1}}).to(device()), 2);
  const Tensor x = floats({1, 2, 3, 5}).reshape({2, 2});
  const auto message = [&](const Edges& e) {
    const Message step = e.source(x) - e.target(x);
    return concat({e.source(x), dot(step, step)});
  };
  EXPECT_TRUE(has_values(MessagePassing().propagate(edges, message), {0, 0, 0, 1, 2, 13}));
}

// Two pairs of points, so that no one shift would bring all near the origin.
TEST_P(Propagate, KeepsASmallDifferenceOfLargePositionsUnderALinear) {
  const EdgeIndex edges(tensor({{0, 2}, {1, 3}}).to(device()), 4);
  const Tensor pos =
      tensor({5e6 + 0.5, 5e6, -3e6 + 0.25, -3e6}).unsqueeze(1).to(device()).to(wide());
  const Tensor opposite = -pos;
  const Tensor weight = floats({0.7}).unsqueeze(1).to(wide()).requires_grad_();
  const double factor = weight.item<double>();
  const AutocastGuard autocast(is_half(dtype()) ? std::optional(dtype()) : std::nullopt);
  const std::vector<std::function<Message(const Edges&)>> messages = {
      [&](const Edges& e) { return linear(e.source(pos) - e.target(pos), weight); },
      [&](const Edges& e) { return relu(linear(e.source(pos) - e.target(pos), weight)); },
      [&](const Edges& e) { return relu(linear(e.source(pos) + e.target(opposite), weight)); },
      [&](const Edges& e) {
        return relu(linear(concat({e.source(pos) - e.target(pos)}), weight));
      }};
  for (const auto& message : messages) {
    for (const char* aggr : {"sum", "max"}) {
      const Tensor out = MessagePassing({aggr}).propagate(edges, message);
      EXPECT_EQ(out.dtype(), dtype());
      EXPECT_TRUE(is_close(out, Array({4, 1}, {0, 0.5 * factor, 0, 0.25 * factor})));
      EXPECT_TRUE(has_values(grad({sum(out)}, {weight}, {})[0], {0.75}));
    }
  }
}

// Rows of 2 × 7 features, so that the CPU's tiles end inside them.
TEST_P(Propagate, AddsTheLastLinearsBiasOnceForEachMessage) {
  Cases cases;
  const Entries entries(80, 4, 40, cases);
  const EdgeIndex edges(entries.pattern(device()));
  for (const Reduce aggr : {Reduce::Sum, Reduce::Mean}) {
    const auto op = [&](const Tensors& in) {
      return MessagePassing({aggr}).propagate(
          edges, [&](const Edges& e) { return linear(square(e.source(in[0])), in[1], in[2]); });
    };
    const auto reference = [&](const Arrays& in) {
      Array out({entries.rows, 2, 7});
      for (int64_t e = 0; e < entries.size(); ++e) {
        const auto degree = static_cast<double>(std::ranges::count(entries.row, entries.row[e]));
        for (int64_t i = 0; i < out.width(); ++i) {
          const double message = std::pow(in[0](entries.col[e], i / 7), 2) * in[1][i % 7];
          out(entries.row[e], i) += (message + in[2][i % 7]) / (aggr == Reduce::Mean ? degree : 1);
        }
      }
      return out;
    };
    const Tensors inputs = {random({4, 2, 1}, cases), random({7, 1}, cases), random({7}, cases)};
    EXPECT_TRUE(agrees(op, reference, inputs, {.roundings = 3}));
    EXPECT_REFUSED(op({inputs[0], inputs[1], floats({1, 2})}), "bias", "7");
  }
}

TEST_P(Propagate, SumsAHubThatFitsOnlyAfterTheLastLinear) {
  const EdgeIndex loops(zeros({2, 4096}, DType::Int64, device()), 1);
  const Tensor x = floats({16}).unsqueeze(1);
  const Tensor weight = floats({1.0 / 128}).unsqueeze(1);
  const auto message = [&](const Edges& e) {
    return linear(relu(e.source(x) + e.target(x)), weight);
  };
  EXPECT_TRUE(has_values(MessagePassing().propagate(loops, message), {1024}));
}

}  // namespace
}  // namespace gnn::test
