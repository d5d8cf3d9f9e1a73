#include <gnn/gnn.h>

#include <span>

#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_DEVICES(SkippedSteps);

/// Dense weights and a table on the host, with a loss that `input` and `offset` can spoil.
struct SpoilableRun : Module {
  SpoilableRun(Device device, bool has_table)
      : input(ones({2}, DType::Float32, device)), offset(zeros({}, DType::Float32, device)) {
    if (has_table) {
      table = add_parameter("table", ones({3, 2}),
                            {.storage = StorageKind::RowSparse, .stays_on_host = true});
    }
    to(device);
  }

  Tensor loss() const {
    const Tensor rows = table.defined() ? table.row_sparse_data(tensor({1})) : ones_like(input);
    return sum(sqrt(weight.data() * input) * rows) + offset;
  }

  Tensor input, offset;
  Parameter weight = add_parameter("weight", tensor({4.0, 9.0}));
  Parameter table;
};

struct Spoiler {
  double input, offset;
};

// A NaN batch; an infinite gradient under a finite loss; one whose square is; and a loss alone.
const Spoiler kSpoilers[] = {{NAN, 0}, {0, 0}, {3e37, 0}, {1, INFINITY}};

TEST_P(SkippedSteps, LeaveNoTraceAndTellTheCaller) {
  for (const bool has_table : {false, true}) {
    const auto trained = [&](std::span<const Spoiler> spoilers) {
      SpoilableRun run(device(), has_table);
      Trainer trainer(run, Adam({.lr = 0.1, .weight_decay = 0.1}));
      const Tensor gain = ones({}, DType::Float32, device());
      const LossFunction loss = [&] { return run.loss() * gain; };
      StaticStep replayed(trainer, loss);
      const auto step = [&](double input, double offset) {
        run.input.fill_(input);
        run.offset.fill_(offset);
        Tensor(gain).fill_(input > 1 ? 100 : 1);
        return (has_table ? trainer.step(loss) : replayed()).item();
      };
      for (size_t i = 0; i < 6; ++i) {
        EXPECT_TRUE(std::isfinite(step(1, 0)));
        if (i >= spoilers.size()) continue;
        for (size_t repeat = 0; repeat <= i % 2; ++repeat) {
          EXPECT_FALSE(std::isfinite(step(spoilers[i].input, spoilers[i].offset))) << i;
        }
      }
      EXPECT_EQ(replayed.is_captured(), device().is_cuda() && !has_table);
      EXPECT_EQ(trainer.optimizer().skipped_steps(), spoilers.empty() ? 0 : 6);
      return run.state_dict();
    };
    ::testing::internal::CaptureStderr();
    const StateDict spoilt = trained(kSpoilers), clean = trained({});
    EXPECT_EQ(::testing::internal::GetCapturedStderr().starts_with("gnn: a step was skipped"),
              !device().is_cuda());
    for (size_t i = 0; i < clean.size(); ++i) {
      EXPECT_TRUE(has_same_bits(spoilt[i].second, clean[i].second)) << clean[i].first;
    }
  }
}

TEST_P(SkippedSteps, StopFitIfOnlyTheGradientIsAtFault) {
  for (const int accumulation_steps : {1, 2}) {
    SpoilableRun run(device(), false);
    run.input.fill_(0);
    Trainer trainer(run, SGD(), {.accumulation_steps = accumulation_steps});
    EXPECT_REFUSED(trainer.fit({.loss = [&] { return run.loss(); }}),
                   "a gradient is not finite in epoch 1");
    EXPECT_TRUE(has_values(run.weight, {4, 9}));
  }
  SpoilableRun run(device(), false);
  run.input.fill_(0);
  Trainer scaled(run, SGD(), {.precision = Precision::fp16(AmpLevel::O1)});
  EXPECT_REFUSED(scaled.fit({.loss = [&] { return run.loss(); }}), "not finite in epoch 41");
}

TEST_P(SkippedSteps, IncludeAnUpdateWithAnEarlierLossThatIsNotFinite) {
  SpoilableRun run(device(), false);
  Trainer trainer(run, SGD({.lr = 12}), {.accumulation_steps = 3});
  const auto step = [&](double offset) {
    run.offset.fill_(offset);
    return trainer.step([&] { return run.loss(); }).item();
  };
  for (const double offset : {HUGE_VAL, 0.0, 0.0}) EXPECT_FALSE(std::isfinite(step(offset)));
  EXPECT_TRUE(has_values(run.weight, {4, 9}));
  for (const double offset : {1.0, 2.0, 3.0}) EXPECT_NEAR(step(offset), 5 + offset, 1e-5);
  EXPECT_TRUE(is_close(run.weight.data(), Array({2}, {1, 7})));
  EXPECT_EQ(trainer.optimizer().skipped_steps(), 1);
}

TEST_P(SkippedSteps, AreNotThoseWhoseSquaresAddUpPastFp32) {
  for (const double most : {64.0, HUGE_VAL}) {
    const Parameter weight(zeros({4096}, DType::Float32, device()));
    SGD sgd({weight}, {.lr = 1});
    sgd.set_max_grad_norm(most);
    weight.data().backward(ones_like(weight) * 0x1p60);
    sgd.step();
    EXPECT_EQ(sgd.grad_norm(), 0x1p66);
    EXPECT_TRUE(has_values(weight, std::vector<double>(4096, most == 64 ? -1 : -0x1p60)));
  }
}

TEST_P(SkippedSteps, DoNotWriteIntoALossThatOthersHold) {
  SpoilableRun run(device(), false);
  run.input.fill_(0);
  Trainer trainer(run, SGD());
  Tensor kept;
  EXPECT_TRUE(std::isnan(trainer.step([&] { return kept = run.loss(); }).item()));
  EXPECT_EQ(kept.item(), 0);
}

TEST_P(SkippedSteps, TakeTwoKernelsForHundredsOfParameters) {
  for (const int count : {280, 600}) {
    std::vector<Parameter> parameters;
    parameters.reserve(count);
    for (int i = 0; i < count; ++i) {
      parameters.emplace_back(zeros({i % 100 == 1 ? 1500 : (i + 2) % 3}, DType::Float32, device()));
    }
    SGD sgd(parameters, {.lr = 1, .momentum = 0.5, .dampening = 0.5});
    const auto step = [&](double last_gradient) {
      sgd.zero_grad();
      for (int i = 0; i < count; ++i) {
        const Tensor value = parameters[i];
        if (i % 5 != 0) value.backward(ones_like(value) * (i == count - 1 ? last_gradient : i));
      }
      const ProfileGuard profile;
      sgd.step();
      int64_t kernels = 0;
      for (const ProfileRow& row : profile.rows()) kernels += row.calls;
      return kernels;
    };
    step(NAN);
    EXPECT_EQ(step(count - 1), count == 280 ? 2 : 6);
    for (int i = 0; i < count; ++i) {
      const std::vector<double> expected(parameters[i].data().numel(), i % 5 != 0 ? -i : 0);
      EXPECT_TRUE(has_values(parameters[i], expected)) << i;
    }
  }
}

}  // namespace
}  // namespace gnn::test
