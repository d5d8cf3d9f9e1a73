#include "tests/ranks/support.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(RanksTables);
GNN_SUITE_ON_ALL_DEVICES(RanksShards);

constexpr EmbeddingOptions kSharded = {.storage = StorageKind::RowSparse};

TEST_P(RanksTables, ServeAnyRowsHoweverOftenEachRankReads) {
  Cases cases(3);
  for (const int64_t rows : {1, 2, 17}) {
    const Tensor whole = random({rows, 3}, cases);
    const Parameter table(whole, {.storage = StorageKind::RowSparse});
    EXPECT_EQ(table.shape(), whole.shape());
    std::mt19937_64 draws(rank());
    for (int read = 0; read < 1 + 3 * rank(); ++read) {
      Indices ids(draws() % 9);
      for (int64_t& id : ids) id = static_cast<int64_t>(draws() % rows);
      EXPECT_TRUE(has_same_bits(table[indices(ids)], whole[indices(ids)]));
    }
    table.assign(whole * 2);
    EXPECT_TRUE(has_same_bits(table[arange(rows)], whole * 2));
    EXPECT_REFUSED(table[indices({rows})], "is outside");
  }
}

TEST_P(RanksShards, HoldAPartAndSendOnlyTheRowsTouched) {
  constexpr int64_t kRows = 60'000, kWidth = 16, kRowBytes = kWidth * 4;
  const int64_t before = memory_stats().allocated_bytes;
  reset_peak_memory();
  Embedding table(kRows, kWidth, kSharded);
  EXPECT_LE(memory_stats().peak_bytes - before, kRows * kRowBytes / world_size() + 1000);
  table.to(device());
  Trainer trainer(table, Adam({.lr = 0.1}));
  // 120 distinct rows from all over the table, each a hundred times.
  const Tensor ids = floor_divide(arange(12'000), 100) * 500;
  const auto step = [&] { trainer.step([&] { return sum(table(ids)); }); };
  step();
  const int64_t sent = bytes_sent();
  step();
  const int64_t remote_rows = 120 - 120 / world_size();
  EXPECT_NEAR(bytes_sent() - sent, 2 * remote_rows * (kRowBytes + 8), 500);
}

TEST_P(RanksShards, NeedATrainer) {
  if (world_size() == 1) GTEST_SKIP() << "it needs several ranks";
  Embedding table(9, 2, kSharded);
  table.to(device());
  SGD optimizer({.lr = 1});
  optimizer.add_parameters(table.parameters());
  sum(table(indices({0, 8}))).backward();
  EXPECT_REFUSED(optimizer.step(), "is sharded", "Trainer");
  EXPECT_REFUSED(Parameter::from_own_rows(zeros({9, 2}), 9), "of the 9 rows");
}

TEST_P(RanksTables, ResumeWithAnotherNumberOfRanks) {
  const Scratch scratch;
  const std::string by_all = shared_path(scratch, "all.h5"), by_one = scratch / "one.h5";
  const auto run = [&](int epochs, const std::string& from, const std::string& to) {
    manual_seed(0);
    TableNet net(50, kSharded);
    net.to(device());
    Trainer trainer(net, SGD({.lr = 0.1, .momentum = 0.9}),
                    {.precision = precision_in(dtype()), .loss_scaler = {.init_scale = 256}});
    History history = from.empty() ? History() : load_checkpoint(from, trainer);
    history = fit_epochs(trainer, net, uneven_batches(50, device()), epochs, history);
    if (!to.empty()) save_checkpoint(to, trainer, history);
    return whole_weights(net);
  };
  const double allowed = 2 * tolerance(dtype());
  const StateDict expected = alone([&] { return run(2, "", ""); });
  alone([&] { return run(1, "", by_one); });
  expect_close(run(2, by_one, ""), expected, allowed);

  const StateDict first_epoch = run(1, "", by_all);
  expect_close(alone([&] { return run(2, by_all, ""); }), expected, allowed);
  const StateDict left_alone = run(2, "", "");
  expect_close(run(2, by_all, ""), left_alone, 0);
  TableNet best(50, kSharded);
  best.to(wide());
  load_weights(by_all, best, SavedWeights::Best);
  expect_close(whole_weights(best), first_epoch, 0);
  barrier();  // before the file goes
}

TEST_P(RanksShards, AreSavedAPieceAtATime) {
  constexpr int64_t kRows = 100'003, kWidth = 32, kBytes = kRows * kWidth * 4;
  const Scratch scratch;
  const std::string path = shared_path(scratch, "table.h5");
  Embedding table(kRows, kWidth, kSharded);
  table.to(device());
  reset_peak_memory();
  const int64_t before = memory_stats().allocated_bytes;
  save_weights(path, table);
  EXPECT_LT(memory_stats().peak_bytes - before, world_size() > 1 ? kBytes / 4 : 2 * kBytes);
  EXPECT_LT(std::filesystem::file_size(path), kBytes + 20'000);
  const StateDict loaded = alone([&] {
    Embedding whole(kRows, kWidth);
    load_weights(path, whole);
    return whole.state_dict();
  });
  EXPECT_TRUE(has_same_bits(loaded[0].second, whole_weights(table)[0].second.to(Device::cpu())));

  Embedding twice(2 * kRows, kWidth, kSharded);
  EXPECT_REFUSED(load_weights(path, twice), "nothing was loaded", "100003");
  EXPECT_REFUSED(save_weights(path + "/below_a_file.h5", table), "cannot be written");
  if (world_size() > 1) {
    EXPECT_REFUSED(write_safetensors(scratch / "part.safetensors", table.state_dict()),
                   "rank's rows");
  }
  table.weight.assign(full({own_rows(kRows).count, kWidth}, rank() == world_size() - 1 ? NAN : 0));
  EXPECT_REFUSED(save_weights(path, table), "is not replaced");
}

TEST_P(RanksShards, OfFeaturesComeFromTheGraphFile) {
  const Scratch scratch;
  const std::string path = shared_path(scratch, "graph.h5");
  const Data graph = power_law_graph({.nodes = 1001, .pairs = 2000, .features = 20});
  if (rank() == 0) write_graph_file(path, {.data = {graph}});
  barrier();
  GraphDataset dataset = read_dataset(path, {.shard_features = true});
  EXPECT_FALSE(dataset.data.x.defined());
  EXPECT_EQ(dataset.own_features.size(0), own_rows(1001).count);
  const Parameter x = Parameter::from_own_rows(dataset.own_features, dataset.data.num_nodes());
  x.to(device());
  const Tensor ids = indices({1000, 0, 500, 0});
  EXPECT_TRUE(has_same_bits(x[ids], Tensor(graph.x).to(device())[ids]));
  EXPECT_REFUSED(write_graph_file(scratch / "part.h5", dataset), "only a shard");
  EXPECT_REFUSED(read_dataset(fixture("graph.npz"), {.shard_features = true}), "gnn convert");
  barrier();
}

}  // namespace
}  // namespace gnn::test
