#include <gnn/gnn.h>

#include <set>

#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(RowSparse);

constexpr ParameterOptions kStored = {.storage = StorageKind::RowSparse};
constexpr ParameterOptions kSparseGrad = {.grad_storage = StorageKind::RowSparse};
constexpr ParameterOptions kOnHost = {.storage = StorageKind::RowSparse, .stays_on_host = true};

Tensor whole(const Parameter& table) {
  return table.row_sparse_data(arange(table.shape()[0])).detach();
}

TEST_P(RowSparse, GradientsHoldEachRowOnce) {
  Cases cases;
  for (int trial = 0; trial < 12; ++trial) {
    const int64_t width = cases.integer(1, 40);
    const Tensor start = random({50, width}, cases);
    const Parameter table(start, std::array{kStored, kSparseGrad, kOnHost}[trial % 3]);
    int hooks = 0;
    table.on_grad_ready([&] { ++hooks; });
    Array expected({50, width});
    std::set<double> touched;
    const auto lookup = [&] {
      const Indices ids = cases.skewed_indices(cases.integer(0, 60), 50);
      const Tensor seed = random({std::ssize(ids), width}, cases);
      const Array rows(seed);
      for (int64_t i = 0; i < rows.size(); ++i) expected(ids[i / width], i % width) += rows[i];
      touched.insert(ids.begin(), ids.end());
      EXPECT_TRUE(has_same_bits(table[indices(ids)], start[indices(ids)]));
      return sum(table[indices(ids)] * seed);
    };
    for (int pass = 1; pass <= 2; ++pass) {
      const Tensor first = lookup();
      (first + lookup()).backward();
      EXPECT_EQ(hooks, pass);
      const auto [ids, rows] = table.row_sparse_grad();
      EXPECT_TRUE(has_values(ids, {touched.begin(), touched.end()}));
      EXPECT_TRUE(is_close(rows, Array(expected.to_tensor(DType::Float32, device())[ids]), 1e-6));
    }
    table.zero_grad();
    EXPECT_FALSE(table.row_sparse_grad().defined());
  }
}

// Each row must follow a dense optimizer of its own that steps only when the row is touched.
TEST_P(RowSparse, UntouchedRowsKeepTheirWeightsAndState) {
  const auto check = [&]<class Rule>(Rule lazy, const auto& options, const ParameterOptions& kind) {
    Cases cases;
    const Tensor start = random({6, 700}, cases);  // rows straddle the tiles
    const Parameter table(start, kind);
    lazy.add_parameters({table});
    std::vector<Parameter> rows;
    for (const Tensor& row : unbind(start)) rows.emplace_back(row);
    Rule dense(rows, options);
    for (const Indices& ids : {Indices{4, 0}, Indices{1}, Indices{}, Indices{5, 0, 1}}) {
      lazy.zero_grad();
      dense.zero_grad();
      const Tensor seed = random({std::ssize(ids), 700}, cases);
      table[indices(ids)].backward(seed);
      for (int64_t i = 0; i < std::ssize(ids); ++i) rows[ids[i]].data().backward(seed[i]);
      lazy.step();
      dense.step();
      EXPECT_TRUE(is_close(whole(table), Array(stack({rows.begin(), rows.end()}))));
    }
    EXPECT_TRUE(has_same_bits(whole(table).slice(0, 2, 4), start.slice(0, 2, 4)));
  };
  const SGDOptions sgd = {.lr = 0.5, .momentum = 0.9, .weight_decay = 0.1};
  const AdagradOptions adagrad = {.lr = 0.5, .weight_decay = 0.1};
  for (const ParameterOptions& kind : {kStored, kOnHost}) {
    check(SGD(sgd), sgd, kind);
    check(Adagrad(adagrad), adagrad, kind);
  }
}

TEST_P(RowSparse, LazyAdamLeavesRowZeroAlone) {
  const Parameter table(floats({1, 2, 3}), kStored);
  Adam adam({table}, {.lr = 0.5});
  const auto touch = [&](const Indices& ids) {
    adam.zero_grad();
    sum(table[indices(ids)]).backward();
    adam.step();
  };
  touch({0});
  touch({1});
  // The bias corrections are those of the table's second step.
  const double second = 0.5 * (0.1 / (1 - 0.81)) / (std::sqrt(0.001 / (1 - 0.999 * 0.999)) + 1e-8);
  EXPECT_TRUE(is_close(whole(table), Array({3}, {1 - 0.5 / (1 + 1e-8), 2 - second, 3})));
  const Tensor before = whole(table);
  touch({});
  EXPECT_TRUE(has_same_bits(whole(table), before));
}

TEST_P(RowSparse, RepeatedIdsAreSummedInFp32AndOverflowsSkipped) {
  for (const ParameterOptions& kind : {kStored, kOnHost}) {
    const Parameter table(floats({1, 1}), kind);
    Adam adam({table}, {.lr = 0.5});
    LossScaler scaler({.init_scale = 4});
    table[indices({0, 0})].backward(floats({40960, 40960}));
    EXPECT_TRUE(has_values(table.row_sparse_grad().rows, {81920}));
    adam.step(scaler);
    adam.zero_grad();
    table[indices({0, 1})].backward(floats({1, INFINITY}));
    adam.step(scaler);
    EXPECT_TRUE(is_close(whole(table), Array({2}, {0.5, 1})));
    EXPECT_EQ(scaler.current_scale(), 2);
  }
}

TEST_P(RowSparse, ADenseUseTouchesEveryRow) {
  const Parameter table(floats({1, 2, 3}), kSparseGrad);
  const auto loss = [&] { return sum(table[indices({2})]) + sum(square(table)); };
  EXPECT_TRUE(has_values(grad(loss(), table.data()), {2, 4, 7}));
  EXPECT_FALSE(table.row_sparse_grad().defined());
  loss().backward();
  EXPECT_TRUE(has_values(table.row_sparse_grad().rows, {2, 4, 7}));
}

TEST_P(RowSparse, AGradientThatNobodyClearsStaysSmall) {
  const Parameter table(zeros({8, 64}, dtype(), device()), kStored);
  const int64_t before = memory_stats(device()).allocated_bytes;
  for (int64_t step = 0; step < 120; ++step) sum(table[indices({step % 3, 7})]).backward();
  EXPECT_LT(memory_stats(device()).allocated_bytes - before, 40 * 64 * size_of(wide()));
  EXPECT_TRUE(has_values(table.row_sparse_grad().rows.select(1, 0), {40, 40, 40, 120}));
}

TEST_P(RowSparse, ADenseUseAccumulatesInFp32) {
  Embedding table(1, 1, {.grad_storage = StorageKind::RowSparse});
  table.weight.assign(zeros({1, 1}));
  table.to(dtype());
  table.to(device());
  Trainer trainer(table, SGD({.lr = 1}), {.accumulation_steps = 4});
  for (const double g : {4096, 1, 1, -4096})
    trainer.step([&] { return sum(table.weight.data() * g); });
  EXPECT_TRUE(has_values(table.weight, {-0.5}));
}

struct Tagger : Module {
  explicit Tagger(const EmbeddingOptions& options, int64_t rows = 9)
      : words(add<Embedding>("words", rows, 4, EmbeddingOptions(options))) {}

  Embedding& words;
  Linear& out = add<Linear>("out", -1, 1);
};

TEST_P(RowSparse, TrainsBesideDenseParametersAsADenseTableDoes) {
  const auto train = [&](const EmbeddingOptions& options) {
    manual_seed(3);
    Tagger model(options);
    model.to(device());
    Trainer trainer(
        model, SGD({.lr = 0.5}),
        {.precision = is_half(dtype()) ? Precision::mixed(dtype(), AmpLevel::O2) : Precision(),
         .loss_scaler = {.init_scale = 16},
         .max_grad_norm = 0.5,
         .accumulation_steps = 2});
    for (int64_t step = 0; step < 6; ++step) {
      const Tensor ids = indices({step, 7, 7, 0}).reshape({2, 2});
      trainer.step([&] { return mean(square(model.out(model.words(ids)) - 1)); });
    }
    EXPECT_EQ(model.state_dict()[0].second.device(), options.stays_on_host ? Device() : device());
    EXPECT_TRUE(has_values(model.words(indices({0})), {0, 0, 0, 0}));
    return cat({whole(model.words.weight), model.out.weight});
  };
  const Array dense(train({.padding_idx = 0}));
  for (const bool on_host : {false, true}) {
    EXPECT_TRUE(is_close(
        train({.padding_idx = 0, .storage = StorageKind::RowSparse, .stays_on_host = on_host}),
        dense));
  }
}

TEST_P(RowSparse, AStepTakesNoMemoryThatGrowsWithTheTable) {
  Embedding table(100'000, 4, {.storage = StorageKind::RowSparse, .stays_on_host = true});
  table.to(dtype());
  table.to(device());
  Trainer trainer(table, Adam());
  const auto loss = [&] { return sum(table(indices({5, 99'999, 5}))); };
  trainer.step(loss);
  const int64_t held = memory_stats(device()).allocated_bytes;
  reset_peak_memory(device());
  trainer.step(loss);
  EXPECT_LT(memory_stats(device()).peak_bytes - held, 10'000);
}

TEST(RowSparseTables, BelongToOneTrainerAtATime) {
  Tagger model({.storage = StorageKind::RowSparse});
  {
    const Trainer first(model, Adam());
    EXPECT_REFUSED(Trainer(model, SGD(), {.precision = Precision::fp16()}), "'words.weight'",
                   "another Trainer");
    EXPECT_EQ(model.words.weight.dtype(), DType::Float32);
    EXPECT_NO_THROW(SGD(model.out.parameters()));
  }
  EXPECT_NO_THROW(Trainer(model, SGD()));
}

TEST(RowSparseTables, NameWhatIsWrong) {
  const Tagger model({.storage = StorageKind::RowSparse});
  const Parameter& table = model.words.weight;
  EXPECT_REFUSED(table.data(), "'words.weight'", "row_sparse_data");
  EXPECT_REFUSED(table.grad(), "'words.weight'", "row_sparse_grad");
  EXPECT_REFUSED(model.out.weight.row_sparse_grad(), "'out.weight'", "dense");
  EXPECT_REFUSED(model.words(tensor({1, 9})), "id 9", "[0, 9)", "'words.weight'");
  EXPECT_REFUSED(table.row_sparse_data(tensor({-1})), "id -1");
  EXPECT_REFUSED(table.row_sparse_data(tensor({1.0})), "int64");
  EXPECT_REFUSED(Parameter(ones({2}), {.stays_on_host = true}), "row-sparse");
  EXPECT_REFUSED(Parameter(ones({2}), {StorageKind::RowSparse, StorageKind::Dense}), "gradient");
}

}  // namespace
}  // namespace gnn::test
