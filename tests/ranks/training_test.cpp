#include "distributed/src/gradient_buckets.h"
#include "tests/ranks/support.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(RanksTraining);
GNN_SUITE_ON_ALL_DEVICES(RanksSteps);

TEST_P(RanksTraining, MatchesOneProcessWithEveryKindOfTable) {
  for (const EmbeddingOptions& table :
       {EmbeddingOptions{},
        {.grad_storage = StorageKind::RowSparse},
        {.padding_idx = 40, .storage = StorageKind::RowSparse},
        {.storage = StorageKind::RowSparse, .stays_on_host = true}}) {
    for (const int accumulation : {1, 2}) {
      const auto train = [&] {
        manual_seed(0);
        TableNet net(50, table);
        net.to(device());
        // The decay would move the unused layer, if it got a gradient of zeros.
        Trainer trainer(net, SGD({.lr = 0.2, .momentum = 0.5, .weight_decay = 0.05}),
                        {.precision = precision_in(dtype()),
                         .loss_scaler = {.init_scale = 256},
                         .max_grad_norm = 0.7,
                         .accumulation_steps = accumulation});
        const double loss =
            fit_epochs(trainer, net, uneven_batches(50, device()), 1).epochs[0].loss;
        return std::tuple(whole_weights(net), loss, trainer.optimizer().grad_norm());
      };
      const auto [expected, expected_loss, expected_norm] = alone(train);
      const auto [actual, loss, norm] = train();
      expect_close(actual, expected, tolerance(dtype()));
      EXPECT_NEAR(loss, expected_loss, tolerance(dtype()) * expected_loss);
      EXPECT_NEAR(norm, expected_norm, 4 * tolerance(dtype()) * expected_norm);
    }
  }
}

struct Parts : Module {
  // The two large ones fill a bucket each.
  Parameter first = add_parameter("first", full({300'000}, rank()));
  Parameter second = add_parameter("second", full({300'000}, rank()));
  Parameter small = add_parameter("small", full({1}, rank()));
  Embedding& table = add<Embedding>("table", 5, 1, {.storage = StorageKind::RowSparse});
};

TEST_P(RanksSteps, WeighSharesAndParametersThatOneRankUses) {
  Parts parts;
  parts.to(device());
  parts.table.weight.assign(zeros({5, 1}));
  Trainer trainer(parts, SGD({.lr = 1}));
  const BatchShareGuard share(rank() + 1);
  const double total = world_size() * (world_size() + 1) / 2.0;
  const bool is_last = rank() == world_size() - 1;
  const Tensor loss = trainer.step([&] {
    const Tensor common = sum(parts.small.data()) + rank();
    if (!is_last) return common + sum(parts.first.data());
    return common + sum(parts.second.data()) + sum(parts.table(indices({0, 0, 4})));
  });
  const double last = world_size() / total;
  double mean_rank = 0;
  for (int r = 0; r < world_size(); ++r) mean_rank += r * (r + 1) / total;
  EXPECT_NEAR(loss.item(), mean_rank, 1e-6);  // all start from rank 0's zeros
  EXPECT_NEAR(parts.small.data().item(), -1, 1e-6);
  EXPECT_NEAR(parts.first.data()[-1].item(), last - 1, 1e-6);
  EXPECT_NEAR(parts.second.data()[-1].item(), -last, 1e-6);
  EXPECT_TRUE(is_close(parts.table(arange(5)), Array({5, 1}, {-2 * last, 0, 0, 0, -last})));
}

TEST_P(RanksSteps, StartASumDuringTheBackwardPass) {
  if (world_size() == 1) GTEST_SKIP() << "it needs several ranks";
  Parts parts;
  parts.to(device());
  Trainer trainer(parts, SGD({.lr = 1}));
  int64_t sent_in_forward = 0, sent_before_first = 0;
  parts.first.on_grad_ready([&] { sent_before_first = bytes_sent() - sent_in_forward; });
  trainer.step([&] {
    sent_in_forward = bytes_sent();
    const Tensor early = sum(parts.first.data());
    return early * sum(parts.second.data()) * sum(parts.small.data());
  });
  EXPECT_GE(sent_before_first, 300'000 * 4);
}

TEST_P(RanksSteps, SkipEverywhereWhenOneRankOverflows) {
  for (const bool in_table : {false, true}) {
    TableNet net(6, {.storage = StorageKind::RowSparse});
    net.to(device());
    Trainer trainer(net, Adam({.lr = 0.1}),
                    {.precision = Precision::fp16(), .loss_scaler = {.init_scale = 1024}});
    const auto step = [&](double factor) {
      trainer.step([&] {
        // Row 0 is rank 0's, so the last rank's overflow reaches no other shard.
        const Tensor of_table = sum(net.table(indices({0}))).to(DType::Float32);
        const Tensor of_layer = sum(net.unused.bias.data()).to(DType::Float32);
        const double own = rank() == world_size() - 1 ? factor : 1;
        return (in_table ? of_table * own + of_layer : of_table + of_layer * own) +
               sum(net.table(indices({5})));
      });
    };
    step(1);
    const StateDict before = whole_weights(net);
    step(1e4);
    expect_close(whole_weights(net), before, 0);
    EXPECT_EQ(trainer.loss_scale(), 512);
    EXPECT_EQ(trainer.optimizer().skipped_steps(), 1);
    step(1);
    EXPECT_FALSE(has_same_bits(whole_weights(net)[0].second, before[0].second));
  }
}

TEST_P(RanksSteps, DrawTheirOwnDropoutAndKeepOneGenerator) {
  Linear layer(1, 1);
  layer.to(device());
  Trainer trainer(layer, SGD({.lr = 0}));
  manual_seed(rank());
  std::vector<float> drawn;
  trainer.step([&] {
    for (int i = 0; i <= rank(); ++i) drawn.push_back(rand({1}).item());
    return sum(layer.bias.data());
  });
  const std::vector<float> firsts = all_gather(tensor({drawn[0]})).to_vector();
  EXPECT_EQ(std::ranges::count(firsts, drawn[0]), 1);
  const Tensor next = rand({4});
  EXPECT_TRUE(has_same_bits(next, broadcast(next)));
}

TEST_P(RanksSteps, TakeBatchStatisticsOverAllRanks) {
  BatchNorm norm(1, {.momentum = 1});
  norm.to(device());
  norm((arange(4, device()).to(DType::Float32) + 100 * rank()).unsqueeze(1));
  const double ranks = world_size(), count = 4 * ranks;
  EXPECT_TRUE(is_close(*norm.module.running_mean, Array({1}, {1.5 + 50 * (ranks - 1)})));
  const double variance = 1.25 + 1e4 * (ranks * ranks - 1) / 12;
  EXPECT_TRUE(is_close(*norm.module.running_var, Array({1}, {variance * count / (count - 1)})));
}

TEST_P(RanksSteps, TrainBatchNormAsOneProcessDoesEvenWithEmptyParts) {
  const auto train = [&] {
    manual_seed(0);
    MLP net({3, 4, 4, 1}, {.norm = "batch_norm"});
    net.to(device());
    Trainer trainer(net, SGD({.lr = 0.05}));
    for (const int64_t rows : {2, 7, 8}) {
      const Tensor all = randn({rows, 3}).to(device());
      const auto [first, count] = own_rows(rows);
      const BatchShareGuard share(count);
      const Tensor own = all.slice(0, first, first + count);
      trainer.step([&] { return mean(square(net(own) - sum(own, 1, true))); });
      manual_seed(rows);
    }
    StateDict weights;
    for (const auto& [name, parameter] : net.named_parameters())
      weights.emplace_back(name, parameter.data().detach());
    return weights;
  };
  const StateDict expected = alone(train), actual = train();
  for (size_t i = 0; i < actual.size(); ++i) {
    EXPECT_LT(amax(abs(actual[i].second - expected[i].second)).item(), 1e-4) << actual[i].first;
  }
}

/// A rank that is its own peer.
struct CountsSums : detail::HostCollectives {
  explicit CountsSums(int& count) : started(count) {}

  void start_all_reduce(const Tensor&) override { ++started; }
  void finish_all_reduces() override {}
  void broadcast(const Tensor&, int) override {}
  void exchange(const std::vector<detail::Bytes>& outgoing,
                const std::vector<detail::Bytes>& incoming) override {
    std::ranges::copy(outgoing[0], incoming[0].begin());
  }
  std::unique_ptr<detail::Transfer> start_exchange(const std::vector<detail::Bytes>&,
                                                   const std::vector<detail::Bytes>&) override {
    return nullptr;
  }

  int& started;
};

// NCCL may block in the call that starts a sum, until a rank makes it that waits in a BatchNorm.
TEST(GradientSums, WaitForTheLastExchangeOfStatistics) {
  int started = 0, exchanges = 0;
  detail::Job job(0, 1, std::make_unique<CountsSums>(started), {});
  const auto exchange = [&](const Tensor& x) {
    EXPECT_EQ(started, 0);
    ++exchanges;
    job.gather_from_present(zeros({1}), 1);
    return x;
  };
  const Parameter first(ones({1})), fills_a_bucket(ones({1 << 18}));
  const Tensor normalized = record("norm", exchange(first), {{first, exchange}});
  detail::GradientBuckets(job, {first, fills_a_bucket})
      .sum_gradients_of(sum(normalized * fills_a_bucket));
  EXPECT_EQ(exchanges, 2);
  EXPECT_EQ(first.grad().item(), 1 << 18);
}

TEST_P(RanksSteps, AgreeOnMetricsStatisticsAndStopping) {
  BatchNorm norm(1);
  norm.to(device());
  Trainer trainer(norm, SGD({.lr = 0.1}));
  const History history =
      trainer.fit({.loss =
                       [&] {
                         return mean(square(norm(floats({0, 1.0 + rank()}).unsqueeze(1))));
                       },
                   .is_static = true,
                   .validate =
                       [] {
                         return Metrics{{"own", rank()}, {"same", 0.1}};
                       },
                   .stop_when =
                       [](const History& so_far) {
                         return rank() == world_size() - 1 && so_far.epochs.size() == 2;
                       }});
  ASSERT_EQ(history.epochs.size(), 2);
  EXPECT_DOUBLE_EQ(history.epochs[1].metrics.at("own"), (world_size() - 1) / 2.0);
  EXPECT_EQ(history.epochs[1].metrics.at("same"), 0.1);
  for (const auto& [name, value] : norm.state_dict()) {
    EXPECT_TRUE(has_same_bits(value, broadcast(value))) << name;
  }
}

TEST_P(RanksSteps, KeepAccumulatedGradientsWhenTheLossThrows) {
  Linear layer(1, 1);
  layer.to(device());
  layer.bias.assign(zeros({1}));
  Trainer trainer(layer, SGD({.lr = 1}), {.accumulation_steps = 2});
  trainer.step([&] { return sum(layer.bias.data()) * 2; });
  EXPECT_REFUSED(trainer.step([]() -> Tensor { throw Error("bad batch"); }), "bad batch");
  trainer.step([&] { return sum(layer.bias.data()) * 4; });
  EXPECT_NEAR(layer.bias.data().item(), -3, 1e-6);
}

TEST_P(RanksSteps, RefuseAKeptBatchAndMetricsThatDiffer) {
  if (world_size() == 1) GTEST_SKIP() << "it needs several ranks";
  TableNet net(50, {});
  net.to(device());
  Trainer trainer(net, SGD({.lr = 0.1}));
  const SampledBatch kept = *uneven_batches(50, device()).begin();
  const auto loss = [&] { return net.loss(kept); };
  EXPECT_REFUSED(trainer.step(loss), "BatchShareGuard");
  const auto validate = [] { return Metrics{{rank() == 0 ? "a" : "b", 1}}; };
  EXPECT_REFUSED(trainer.fit({.loss = loss, .validate = validate}), "the same metrics");
}

}  // namespace
}  // namespace gnn::test
