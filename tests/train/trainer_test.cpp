#include <gnn/gnn.h>

#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(Training);

Precision precision_for(DType dtype, AmpLevel level = AmpLevel::O2) {
  return is_half(dtype) ? Precision::mixed(dtype, level) : parse_precision(precision_name(dtype));
}

/// A small GCN with dropout on a generated graph, always from the same start.
struct Session {
  Data data;
  std::shared_ptr<GCNConv> last;
  Sequential model;
  Trainer trainer;
  LossFunction loss = [this] {
    return cross_entropy(model(data.x, data.edge_index)[data.train_mask], data.y[data.train_mask]);
  };

  static Data graph(bool sparse) {
    manual_seed(1);
    const Data data = citation_graph({.nodes = 60,
                                      .pairs = 150,
                                      .features = 40,
                                      .classes = 3,
                                      .train_per_class = 8,
                                      .val_nodes = 10,
                                      .test_nodes = 20});
    return sparse ? to_sparse_features(data) : data;
  }

  Session(Device device, const Precision& precision, bool sparse = true)
      : data(graph(sparse).to(device).to(accumulator_of(precision.input_type()))),
        last(std::make_shared<GCNConv>(8, 3)),
        model({Dropout{0.5}, std::make_shared<GCNConv>(40, 8), "relu", Dropout{0.5}, last}),
        trainer(model, Adam({.lr = 0.05}), {.precision = precision, .loss_scaler = {1024, 3}}) {
    model.to(device);
  }
};

Tensor losses_of(int steps, const std::function<Tensor()>& step) {
  Tensors losses(steps);
  for (Tensor& loss : losses) loss = step();
  return stack(losses);
}

TEST_P(Training, FollowsTheCpusFp32LossesAtEveryLevel) {
  for (const bool sparse : {true, false}) {
    Session plain(Device::cpu(), Precision::fp32(), sparse);
    const Array expected(losses_of(12, [&] { return plain.trainer.step(plain.loss); }));
    EXPECT_LT(expected[11], 0.8 * expected[0]);
    for (const AmpLevel level : {AmpLevel::O1, AmpLevel::O2, AmpLevel::O3}) {
      Session session(device(), precision_for(dtype(), level), sparse);
      StaticStep step(session.trainer, session.loss);
      EXPECT_TRUE(is_close(losses_of(12, std::ref(step)), expected,
                           4 * std::max(tolerance(dtype()), tolerance(DType::Float32))));
      EXPECT_EQ(step.is_captured(), device().is_cuda());
      EXPECT_EQ(session.model.parameters().front().data().dtype(),
                level == AmpLevel::O1 ? wide() : dtype());
    }
  }
}

TEST_P(Training, ReplaysWithTheBitsOfEagerStepsThroughEveryChange) {
  const auto history = [&](bool is_static) {
    Session session(device(), precision_for(dtype()));
    StaticStep step(session.trainer, session.loss);
    int count = 0;
    const Tensor losses = losses_of(18, [&] {
      switch (++count) {
        case 4: session.trainer.optimizer().set_lr(0.01); break;
        case 5: rand({3}, device()); break;
        case 6: session.last->bias.assign(tensor({1.0, 0.0, -1.0})); break;
        case 7: session.data.train_mask[30].fill_(1); break;
        case 10: empty_cache(device()); break;
        case 11: session.trainer.step(session.loss); break;
        case 12: manual_seed(9); break;
        case 14: session.model.to(Device::cpu()), session.model.to(device()); break;
        default:
          session.trainer.evaluate(
              [&] { return session.model(session.data.x, session.data.edge_index); });
      }
      return is_static ? step() : session.trainer.step(session.loss);
    });
    EXPECT_EQ(step.is_captured(), is_static && device().is_cuda());
    return std::pair(losses, session.trainer.loss_scale());
  };
  const auto eager = history(false);
  const auto replayed = history(true);
  EXPECT_TRUE(has_same_bits(replayed.first, eager.first));
  EXPECT_EQ(replayed.second, eager.second);
}

TEST_P(Training, RunsEagerlyAndSaysWhyOnceIfAStepCannotBeCaptured) {
  Session plain(device(), precision_for(dtype()));
  const Tensor expected = losses_of(4, [&] { return plain.trainer.step(plain.loss); });
  Session session(device(), precision_for(dtype()));
  StaticStep step(session.trainer, [&] {
    Tensor loss = session.loss();
    EXPECT_GT(loss.item(), 0);
    return loss;
  });
  ::testing::internal::CaptureStderr();
  EXPECT_TRUE(has_same_bits(losses_of(4, std::ref(step)), expected));
  EXPECT_EQ(::testing::internal::GetCapturedStderr(),
            device().is_cuda()
                ? "gnn: this step runs without a CUDA graph (capture: copying between "
                  "the host and the GPU cannot be part of a CUDA graph)\n"
                : "");
}

TEST_P(Training, ReplaysLeaveWhatEagerStepsLeave) {
  Session session(device(), precision_for(dtype()));
  Tensor mask = zeros({8}, DType::Bool, device());
  StaticStep step(session.trainer, [&] {
    mask.copy_(rand({8}, device()) > 0.5);
    return session.loss();
  });
  const Parameter first = session.model.parameters().front();
  for (int i = 0; i < 6; ++i) {
    session.model.zero_grad();
    step();
    EXPECT_TRUE(first.grad().defined());
    EXPECT_EQ(arange(8, device())[mask].numel(), sum(mask).item<int64_t>());
  }
  EXPECT_EQ(step.is_captured(), device().is_cuda());
  first.data().requires_grad_(false);
  const Tensor frozen = first.data().clone();
  losses_of(3, std::ref(step));
  EXPECT_TRUE(has_same_bits(first, frozen));
}

TEST_P(Training, RunsHooksAndFeedsOtherLeavesInEveryStep) {
  for (const bool with_hook : {false, true}) {
    Session session(device(), Precision::fp32());
    const Tensor leaf = zeros({}, DType::Float32, device()).requires_grad_(!with_hook);
    int calls = 0;
    if (with_hook) session.model.parameters().front().on_grad_ready([&] { ++calls; });
    StaticStep step(session.trainer, [&] { return session.loss() + leaf; });
    ::testing::internal::CaptureStderr();
    losses_of(5, std::ref(step));
    ::testing::internal::GetCapturedStderr();
    EXPECT_EQ(with_hook ? calls : leaf.grad().item<int>(), 5);
  }
}

TEST_P(Training, StartsMasterWeightsFromTheUnroundedModel) {
  Linear layer(1, 1, {.bias = false});
  // Just below the midpoint to the next value, so that a small step crosses it.
  const double gap = dtype() == DType::BFloat16 ? 1.0 / 128 : 1.0 / 1024;
  layer.weight.assign(full({1, 1}, 1 + 0.45 * gap));
  Trainer trainer(layer, Adam({.lr = 0.1 * gap}),
                  {.precision = precision_for(dtype()), .loss_scaler = {1, 100}});
  layer.to(device());
  trainer.step([&] { return -sum(layer.weight); });
  EXPECT_GT(layer.weight.data().item(), 1 + 0.5 * gap);
}

TEST_P(Training, TakesNoMemoryInSteadyStepsAndLeavesNone) {
  const int64_t before = memory_stats(device()).allocated_bytes;
  {
    Session session(device(), precision_for(dtype()));
    StaticStep step(session.trainer, session.loss);
    for (int i = 0; i < 4; ++i) step();
    const int64_t warm = memory_stats(device()).system_allocations;
    for (int i = 0; i < 4; ++i) step();
    EXPECT_EQ(memory_stats(device()).system_allocations, warm);
  }
  EXPECT_EQ(memory_stats(device()).allocated_bytes, before);
}

TEST_P(Training, ReportsTheFirstBestValidationEpoch) {
  Session session(device(), precision_for(dtype()));
  const auto forward = [&] { return session.model(session.data.x, session.data.edge_index); };
  FitPlan plan = node_classification(session.data, forward);
  plan.epochs = 8;
  const History history = session.trainer.fit(plan);
  const auto best = std::ranges::max_element(history.epochs, {}, [](const EpochRecord& epoch) {
    return epoch.metrics.at("val_accuracy");
  });
  EXPECT_EQ(history.best_epoch, best->epoch);
  EXPECT_EQ(history.epochs.size(), 8);
  // A replay would not see what `forward` does on the host.
  int training_calls = 0;
  plan = node_classification(session.data, [&] {
    training_calls += session.model.training() ? 1 : 0;
    return forward();
  });
  plan.epochs = 6;
  session.trainer.fit(plan);
  EXPECT_EQ(training_calls, 6);
  const Tensor scores = floats({1, 0, 0, 1, 1, 0}).reshape({3, 2});
  EXPECT_EQ(accuracy(scores, indices({0, 1, 1})), 2.0 / 3);
  EXPECT_REFUSED(accuracy(scores, indices({0, -1, 1})), "label -1 in row 1");
  session.data.val_mask = {};
  EXPECT_REFUSED(node_classification(session.data, forward), "val_mask");
}

TEST(Precisions, AreReadByName) {
  const Precision half = parse_precision("FP16");
  EXPECT_EQ(half.weights, DType::Float16);
  EXPECT_TRUE(half.master_weights && half.loss_scaling && !half.compute.tf32);
  EXPECT_EQ(parse_precision("bf16", parse_amp_level("o1")).weights, DType::Float32);
  EXPECT_FALSE(parse_precision("fp16", AmpLevel::O3).master_weights);
  EXPECT_FALSE(parse_precision("fp32").compute.tf32);
  EXPECT_TRUE(parse_precision("tf32").compute.tf32);
  EXPECT_REFUSED(parse_amp_level("01"), "did you mean O1?");
  EXPECT_REFUSED(parse_amp_level("O4"), "O0, O1, O2 or O3");
  EXPECT_REFUSED(parse_precision("fp8"), "'fp8'", "bf16");
  EXPECT_REFUSED(parse_precision("fp32", AmpLevel::O2), "O2 needs fp16 or bf16");
}

}  // namespace
}  // namespace gnn::test
