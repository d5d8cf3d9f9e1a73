// Fused messages against the same code under a NoFusionGuard, which runs plain ops, in float64 on
// the CPU.

#include <gnn/gnn.h>

#include "tests/sparse/entries.h"
#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(ExpressionGraphs);
GNN_SUITE_ON_ALL_DEVICES(ExpressionGraphsInFp32);

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;
using Function = std::function<Tensors(const EdgeIndex&, const Tensors&)>;

/// A number that depends on each element in its own way.
Tensor weighed(const Tensors& values) {
  Tensor total;
  for (const Tensor& value : values) {
    const Tensor weights = remainder(arange(value.numel(), value.device()) * 7, 11) - 4;
    const Tensor term = sum(upcast(value) * weights.to(DType::Float32).reshape(value.shape())) / 8;
    total = total.defined() ? total + term : term;
  }
  return total;
}

Tensors tensors_of(const Module& module) {
  const std::vector<Parameter> parameters = module.parameters();
  return {parameters.begin(), parameters.end()};
}

/// The results, then the gradients, then theirs.
std::vector<Tensors> orders_of(const Function& function, const EdgeIndex& edges,
                               const Tensors& inputs) {
  Tensors leaves;
  for (const Tensor& input : inputs) leaves.push_back(input.detach().requires_grad_());
  std::vector<Tensors> orders = {function(edges, leaves)};
  for (const bool is_last : {false, true}) {
    // The zero term keeps a constant gradient differentiable.
    const Tensor total = weighed(orders.back()) + 0 * upcast(sum(leaves[0]));
    orders.push_back(grad({total}, leaves, {.create_graph = !is_last}));
  }
  return orders;
}

/// Errors count against the largest element of their order, since some derivatives cancel.
void expect_as_unfused(const Function& function, const EdgeIndex& edges, const Tensors& inputs) {
  std::vector<Tensors> actual;
  const std::string path = explain([&] { actual = orders_of(function, edges, inputs); });
  SCOPED_TRACE(path);
  Tensors exact;
  for (const Tensor& input : inputs) exact.push_back(input.to(Device::cpu()).to(DType::Float64));
  const NoFusionGuard no_fusion;
  const std::vector<Tensors> expected = orders_of(function, edges.to(Device::cpu()), exact);
  for (size_t order = 0; order < expected.size(); ++order) {
    double largest = 0;
    for (const Tensor& one : expected[order])
      largest = std::max(largest, largest_finite(Array(one)));
    const double bound = static_cast<double>(2 + order) * tolerance(inputs[0].dtype()) * largest;
    for (size_t i = 0; i < expected[order].size(); ++i) {
      const Array wanted(expected[order][i]);
      const double scale = largest_finite(wanted);
      EXPECT_TRUE(is_close(actual[order][i], wanted, scale > 0 ? bound / scale : 0))
          << "derivative " << order << ", tensor " << i;
    }
  }
}

/// Draws messages of `width` features, each from earlier ones. All stay near 1 in size.
class RandomMessages {
 public:
  /// Half types round a node's product, which may then cross a kink.
  RandomMessages(const Edges& e, const Tensors& in, uint64_t seed, bool has_kinks)
      : e_(e), in_(in), cases_(seed), has_kinks_(has_kinks), width_(in[0].size(1)) {
    pool_ = {e.source(in[0]), e.target(in[1]), e.edge(in[2]),
             e.target(in[0].slice(0, 0, in[1].size(0)))};
  }

  static Tensors inputs(const Entries& entries, int64_t width, Cases& cases, Target target) {
    const double bound = 1 / std::sqrt(static_cast<double>(width));
    const auto draw = [&](const Shape& shape, double size) {
      return cases.array(shape, -size, size).to_tensor(target.dtype, target.device);
    };
    return {draw({entries.cols, width}, 1),   draw({entries.rows, width}, 1),
            draw({entries.size(), width}, 1), draw({width}, 1),
            draw({width, width}, bound),      draw({width, 2 * width}, bound),
            draw({entries.cols, 3}, 1),       draw({entries.rows, 3}, 1)};
  }

  Message after(int steps) {
    for (int i = 0; i < steps; ++i) pool_.push_back(next());
    return pool_.back();
  }

 private:
  Message next() {
    const Message a = pool_.back();
    const Message b = pool_[cases_.integer(0, std::ssize(pool_) - 1)];
    const Message step = e_.source(in_[6]) - e_.target(in_[7]);
    switch (cases_.integer(0, has_kinks_ ? 18 : 14)) {
      case 0: return (a + b) / 2;
      case 1: return sigmoid(a) * softplus(b, 2);
      case 2: return a / (1 + square(b));
      case 3: return tanh(linear(a, in_[4], in_[3]));
      case 4: return silu(linear(concat({a, b}), in_[5]));
      case 5: return sin(a - b) * e_.shared(in_[3]);
      case 6: return gelu(a) - cos(b);
      case 7: return a * tanh(dot(a, b) / static_cast<double>(width_));
      case 8: return b * exp(-square(vector_norm(step) - e_.shared(in_[3]))) + a / 2;
      case 9: return log(pow(square(a) + 1, 0.7)) * rsqrt(square(b) + 2);
      case 10: return concat({a.slice(2, width_), b.slice(0, 2)});
      case 11: return 1 - sqrt(square(a) + 1) + b;
      case 12: {
        // A scalar times a vector channel, through a Linear, and back to scalars.
        const Message vectors = linear(a.unsqueeze(0) * step, in_[4]);
        return (vectors * step).reshape({3 * width_}).slice(width_, 2 * width_);
      }
      case 13: return linear(b, in_[4]) + a;
      case 14: return 2 / (3 + tanh(a)) - e_.shared(in_[3]);
      case 15: return relu(linear(a, in_[4]) + b);
      case 16: return leaky_relu(a, 0.2) * abs(b);
      case 17: return elu(a - b / 3, 0.7);
      default: return relu(a) * sigmoid(b);
    }
  }

  const Edges& e_;
  const Tensors& in_;
  Cases cases_;
  bool has_kinks_;
  int64_t width_;
  std::vector<Message> pool_;
};

TEST_P(ExpressionGraphs, AgreeInTwoDerivativesWhenDrawnAtRandom) {
  constexpr int64_t kWidths[] = {5, 16, 32, 3, 70, 48}, kEdges[] = {37, 130, 1, 0, 60};
  for (uint64_t seed = 0; seed < (device().is_cuda() ? 12U : 36U); ++seed) {
    SCOPED_TRACE(seed);
    Cases cases(seed);
    const Entries entries(6, 9, kEdges[seed % 5], cases);
    const MessagePassing layer({seed % 2 == 0 ? "sum" : "mean"});
    const auto function = [&](const EdgeIndex& edges, const Tensors& in) {
      const auto [sums, rows] = layer.propagate_all(edges, [&](const Edges& e) {
        RandomMessages drawn(e, in, seed, !is_half(dtype()));
        const Message early = drawn.after(2), late = drawn.after(static_cast<int>(1 + seed % 4));
        return seed % 3 == 0 ? Messages{{late}} : Messages{{late, early}, {early}};
      });
      return rows.empty() ? sums : Tensors{sums[0], sums[1], rows[0]};
    };
    expect_as_unfused(function, EdgeIndex(entries.pattern(device())),
                      RandomMessages::inputs(entries, kWidths[seed % 6], cases, GetParam()));
  }
}

// A row's edges span several tasks, and the widest values do not fit a GPU's shared memory.
TEST_P(ExpressionGraphs, AgreeOnHubsAndWideRows) {
  for (const auto& [width, count] : {std::pair<int64_t, int64_t>{16, 1100}, {2100, 20}}) {
    Cases cases;
    const Entries entries(3, 4, count, cases);
    const auto function = [](const EdgeIndex& edges, const Tensors& in) {
      return Tensors{MessagePassing({"mean"}).propagate(edges, [&](const Edges& e) {
        return sigmoid(e.source(in[0])) *
               softplus(linear(tanh(e.target(in[1]) * e.source(in[2])), in[3]));
      })};
    };
    expect_as_unfused(function, EdgeIndex(entries.pattern(device())),
                      {random({4, width}, cases), random({3, 16}, cases), random({4, 16}, cases),
                       random({width, 16}, cases, -0.25, 0.25)});
  }
}

std::shared_ptr<Sequential> network_with(const FeatureLayerPtr& part) {
  return sequential({std::make_shared<Linear>(20, 16), part, "silu", Dropout{0.25},
                     std::make_shared<Linear>(16, 16), "tanh"});
}

TEST_P(ExpressionGraphs, TakeEveryNormAndDropout) {
  const std::vector<std::function<FeatureLayerPtr()>> parts = {
      [] { return Norm("batch_norm").make(16); }, [] { return Norm("layer_norm").make(16); },
      [] { return Norm(LayerNormOptions{.mode = LayerNormMode::Node}).make(16); },
      [] { return std::make_shared<RMSNorm>(16, RMSNormOptions{.eps = 1e-5}); }};
  Cases cases;
  const EdgeIndex graph(Entries(9, 9, 300, cases).pattern(device()));
  const Tensors inputs = {random({9, 8}, cases), random({300, 4}, cases)};
  for (const auto& make : parts) {
    for (const bool trains : {true, false}) {
      const auto function = [&](const EdgeIndex& edges, const Tensors& in) {
        manual_seed(3);
        const auto network = network_with(make());
        network->to(dtype());
        network->to(in[0].dtype());
        network->to(edges.device());
        network->train(trains);
        const auto message = [&](const Edges& e) {
          return (*network)(concat({e.target(in[0]), e.source(in[0]), e.edge(in[1])}));
        };
        Tensors all = {MessagePassing({"mean"}).propagate(edges, message)};
        for (const Tensor& gradient :
             grad({weighed(all)}, tensors_of(*network), {.create_graph = true}))
          all.push_back(gradient / 8);
        for (const auto& [name, buffer] : network->named_buffers()) {
          if (buffer.is_floating()) all.push_back(buffer);
        }
        return all;
      };
      EXPECT_THAT(explain([&] { function(graph, inputs); }), StartsWith("fused: "));
      expect_as_unfused(function, graph, inputs);
    }
  }
}

TEST_P(ExpressionGraphsInFp32, KeepAVarianceFarFromZero) {
  const EdgeIndex edges(zeros({2, 1000}, DType::Int64, device()), 1);
  const Tensor signs =
      (remainder(arange(1000, device()), 2) * 2 - 1).to(DType::Float32).unsqueeze(1);
  BatchNorm norm(1, {.eps = 0});
  norm.to(device());
  const Tensor out = MessagePassing().edge_update(
      edges, [&](const Edges& e) { return norm(e.edge(signs + 1e6)); });
  EXPECT_TRUE(is_close(out, Array(signs)));
}

TEST_P(ExpressionGraphsInFp32, GiveAVectorOfNoLengthNoGradient) {
  const EdgeIndex edges(tensor({{0, 0}, {0, 1}}).to(device()), 2);
  const Tensor pos = floats({0, 0, 3, 4}).reshape({2, 2}).requires_grad_();
  const Tensor lengths = MessagePassing().edge_update(
      edges, [&](const Edges& e) { return vector_norm(e.source(pos) - e.target(pos)); });
  EXPECT_TRUE(has_values(lengths, {0, 5}));
  EXPECT_TRUE(is_close(grad(sum(lengths), pos), Array({2, 2}, {-0.6, -0.8, 0.6, 0.8})));
}

TEST_P(ExpressionGraphsInFp32, RunAnMlpOnNodesAsOneKernel) {
  Cases cases;
  const auto function = [](const EdgeIndex&, const Tensors& in) {
    manual_seed(3);
    const auto network = network_with(std::make_shared<PReLU>(16));
    network->to(in[0].dtype());
    network->to(in[0].device());
    return Tensors{(*network)(in[0])};
  };
  const EdgeIndex none(zeros({2, 0}, DType::Int64, device()), 1);
  const Tensor x = random({20, 70}, cases).t();
  EXPECT_EQ(explain([&] { function(none, {x}); }),
            "fused: tanh(linear(dropout(silu(prelu(linear(edge)))))), for each row\n");
  expect_as_unfused(function, none, {x});
}

TEST_P(ExpressionGraphsInFp32, TrainOnForcesAndStoreNothingSizedEdgesByFeatures) {
  constexpr int64_t kEdges = 3000, kWidth = 64;
  Cases cases;
  const EdgeIndex edges(Entries(20, 20, kEdges, cases).pattern(device()));
  const Tensor pos = random({20, 3}, cases).requires_grad_(), x = random({20, kWidth}, cases);
  const Tensor centers = arange(0.0, 2.0, 0.25).to(device());
  MLP filter({8, kWidth, 1}, {.act = "silu", .norm = {}});
  filter.to(device());
  const auto step = [&] {
    const Tensor energy = sum(MessagePassing().propagate(edges, [&](const Edges& e) {
      const Message distance = vector_norm(e.source(pos) - e.target(pos));
      return tanh(e.source(x) * filter(exp(-square(distance - e.shared(centers))))) *
             sigmoid(e.target(x));
    }));
    sum(square(grad(energy, pos, {.create_graph = true}))).backward();
  };
  const Threads one(1);
  step();
  const int64_t before = memory_stats(device()).allocated_bytes;
  reset_peak_memory(device());
  step();
  EXPECT_LT(memory_stats(device()).peak_bytes - before, kEdges * kWidth * sizeof(float));
}

TEST_P(ExpressionGraphsInFp32, KeepTheirBitsAtAnyThreadCount) {
  if (device().is_cuda()) GTEST_SKIP() << "a GPU has no thread count";
  Cases cases;
  const EdgeIndex edges(Entries(40, 40, 3000, cases).pattern(device()));
  const Tensors inputs = {random({40, 8}, cases), random({3000, 8}, cases)};
  const InteractionNetwork layer(mlp({24, 64, 64, 8}), mlp({16, 8, 8}, {.norm = {}}),
                                 {.residual = true});
  const auto results = [&](int count) {
    const Threads threads(count);
    const NodesAndEdges out = layer.forward(inputs[0], edges, inputs[1]);
    Tensors all = grad({weighed({out.x, out.edge_attr})}, tensors_of(layer));
    all.insert(all.end(), {out.x, out.edge_attr});
    return all;
  };
  const Tensors alone = results(1), together = results(3);
  for (size_t i = 0; i < alone.size(); ++i) EXPECT_TRUE(has_same_bits(together[i], alone[i])) << i;
}

TEST_P(ExpressionGraphsInFp32, SayWhatFusedAndWhyNot) {
  const EdgeIndex edges(tensor({{0, 1}, {1, 1}}).to(device()), 2);
  const Tensor x = ones({2, 300}, DType::Float32, device());
  const auto path = [&](const char* aggr, const auto& message) {
    return explain([&] {
      MessagePassing({aggr}).propagate(
          edges, [&](const Edges& e) { return message(e.source(x) - e.target(x)); });
    });
  };
  const auto gate = [](const Message& m) { return sigmoid(m) * softplus(m); };
  EXPECT_EQ(path("sum", gate), "fused: a = source - target; sigmoid(a) * softplus(a), sum\n");
  EXPECT_EQ(path("max", gate),
            "gather and scatter, max: stored for an aggregation that is no sum or mean\n");
  EXPECT_THAT(path("sum", [](const Message& m) { return erf(m); }), HasSubstr("takes tensors"));
  const Tensor wide = ones({300, 300}, DType::Float32, device());
  EXPECT_THAT(path("sum", [&](const Message& m) { return relu(linear(m, wide)); }),
              HasSubstr("65,536 weights"));
  EXPECT_THAT(path("sum", [&](const Message& m) { return linear(m, wide); }),
              Not(HasSubstr("gather")));
}

TEST_P(ExpressionGraphsInFp32, RunASubclasssOwnForward) {
  struct Doubled : Linear {
    using Linear::Linear;
    Tensor forward(const Features& x) const override { return 2 * Linear::forward(x); }
  };
  const auto layer = std::make_shared<Doubled>(3, 3);
  const auto network = sequential({layer, "tanh"});
  network->to(device());
  const Tensor x = randn({5, 3}, device());
  const Array expected(tanh(2 * linear(x, layer->weight, layer->bias)));
  EXPECT_TRUE(is_close((*network)(x), expected));
  EXPECT_TRUE(is_close(Tensor((*network)(Message(x))), expected));
}

TEST_P(ExpressionGraphsInFp32, MakeAMaskTimesANumberFloating) {
  EXPECT_TRUE(has_values(Tensor(Message(floats({1, -1}) > 0) * 0.5), {0.5, 0}));
}

TEST_P(ExpressionGraphsInFp32, PassNoGradientToWhatWasWrittenUnderANoGradGuard) {
  const EdgeIndex edges(tensor({{0}, {1}}).to(device()), 2);
  const Tensor x = floats({3, 1}).unsqueeze(1).requires_grad_();
  const Tensor weight = floats({5}).unsqueeze(1).requires_grad_();
  sum(MessagePassing().propagate(edges, [&](const Edges& e) {
    const Message step = e.source(x) - e.target(x);
    const auto teacher = [&] {
      const NoGradGuard no_grad;
      return linear(step, weight);
    };
    return step * teacher();
  })).backward();
  EXPECT_FALSE(weight.grad().defined());
  EXPECT_TRUE(has_values(x.grad(), {10, -10}));
}

TEST_P(ExpressionGraphsInFp32, NoticeAChangeBeforeTheBackwardPass) {
  const EdgeIndex edges(tensor({{0, 1}, {1, 1}}).to(device()), 2);
  Tensor x = ones({2, 2}, DType::Float32, device());
  const Tensor weight = ones({2, 2}, DType::Float32, device()).requires_grad_();
  const Tensor out = MessagePassing().propagate(
      edges, [&](const Edges& e) { return sin(linear(e.source(x), weight)); });
  x.fill_(2);
  EXPECT_REFUSED(sum(out).backward(), "changed in place");
}

TEST_P(ExpressionGraphsInFp32, TakeNoNewMemoryForAStreamOfGraphsOfChangingSize) {
  InteractionNetwork layer(mlp({24, 8, 8}, {.norm = {}}), mlp({16, 8, 8}, {.norm = {}}),
                           {.residual = true});
  layer.to(device());
  const NoGradGuard no_grad;
  Cases cases;
  const auto serve = [&](int graphs) {
    for (int i = 0; i < graphs; ++i) {
      const int64_t nodes = cases.integer(20, 30), count = cases.integer(100, 150);
      layer.forward(randn({nodes, 8}, device()),
                    EdgeIndex(randint(nodes, {2, count}, device()), nodes),
                    randn({count, 8}, device()));
    }
  };
  serve(150);
  const int64_t reserved = memory_stats(device()).reserved_bytes;
  serve(50);
  EXPECT_EQ(memory_stats(device()).reserved_bytes, reserved);
}

}  // namespace
}  // namespace gnn::test
