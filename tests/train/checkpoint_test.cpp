#include <gnn/gnn.h>
#include <sys/resource.h>

#include <csignal>
#include <ctime>

#include "io/internal/file.h"
#include "io/internal/hdf5/file.h"
#include "tests/io/support.h"
#include "tests/support/devices.h"
#include "tests/support/paths.h"

namespace gnn::test {
namespace {

namespace fs = std::filesystem;
using io_testing::TemporaryFolder;

GNN_SUITE_ON_ALL_TARGETS(Checkpoints);

const fs::path kVersionOne = source_file("tests/train/checkpoint_v1.h5");

std::string bytes_of(const fs::path& path) { return detail::read_file(path, 1 << 30); }

/// A little of all that a checkpoint holds. checkpoint_v1.h5 is this after three epochs in fp16.
struct TableNet : Module {
  explicit TableNet(StorageKind storage)
      : table(add<Embedding>("table", 6, 2, {.storage = storage})) {}

  Embedding& table;
  BatchNorm& norm = add<BatchNorm>("norm", 2);
  Linear& out = add<Linear>("out", -1, 1);
};

struct SavedSession {
  SavedSession(const Target& target, uint64_t seed, StorageKind storage = StorageKind::RowSparse)
      : device(target.device),
        net((manual_seed(seed), storage)),
        trainer(net, Adam({.lr = 0.1}),
                {.precision = is_half(target.dtype) ? Precision::mixed(target.dtype, AmpLevel::O2)
                                                    : Precision(),
                 .loss_scaler = {.growth_interval = 2},
                 .schedule = Schedule::plateau({.factor = 0.5, .patience = 1, .cooldown = 1})
                                 .after_warmup(2)}) {
    net.to(device);
    trainer.optimizer().add_group(net.out.parameters(), {.lr = 0.2});
  }

  void train_until(int epoch) {
    const auto loss = [&] {
      const Tensor ids = (rand({4}, device) * 5).to(DType::Int64);
      return mean(square(net.out(dropout(net.norm(net.table(ids)), 0.25, net.training())) - 1));
    };
    const auto validate = [&] { return Metrics{{"a/b", loss().item()}}; };
    history = trainer.fit({.epochs = epoch,
                           .loss = loss,
                           .validate = validate,
                           .monitor = Monitor{"a/b"},
                           .restore_best = false},
                          history);
  }

  std::string saved_to(const fs::path& path) const {
    save_checkpoint(path, trainer, history, "the config");
    return bytes_of(path);
  }

  Device device;
  TableNet net;
  Trainer trainer;
  History history;
};

TEST_P(Checkpoints, ResumeWithTheSameBits) {
  const TemporaryFolder folder;
  const fs::path path = folder.path() / "new folder/run.h5";
  SavedSession alone(GetParam(), 1);
  alone.train_until(12);
  const std::string expected = alone.saved_to(path);
  EXPECT_EQ(checkpoint_config(path), "the config");
  for (const int stop : {0, 1, 5, 8}) {
    SavedSession first(GetParam(), 1);
    if (stop > 0) first.train_until(stop);
    first.saved_to(path);
    SavedSession second(GetParam(), 2);
    if (stop == 5) second.train_until(2);
    second.history = load_checkpoint(path, second.trainer);
    second.train_until(12);
    EXPECT_TRUE(second.saved_to(path) == expected) << stop;
  }
}

TEST_P(Checkpoints, OfVersionOneStillOpenWhole) {
  SavedSession session(GetParam(), 0);
  session.history = load_checkpoint(kVersionOne, session.trainer);
  const TemporaryFolder folder;
  session.saved_to(folder.path() / "again.h5");
  const detail::Datasets again = detail::read_hdf5(folder.path() / "again.h5");
  const detail::Datasets stored = detail::read_hdf5(kVersionOne);
  EXPECT_GT(stored.size(), 40);
  for (const auto& [path, dataset] : stored) {
    if (path.starts_with("loss_scale/") && dtype() != DType::Float16) continue;
    if (const auto* values = std::get_if<Tensor>(&dataset)) {
      EXPECT_TRUE(has_same_bits(std::get<Tensor>(again.at(path)), *values)) << path;
    } else {
      EXPECT_EQ(std::get<std::string>(again.at(path)), std::get<std::string>(dataset));
    }
  }
  // As h5py reads them.
  EXPECT_TRUE(is_close(session.net.out.weight, Array({1, 2}, {0.21207908, -0.09465656})));
  session.train_until(4);
}

TEST_P(Checkpoints, RefreshTheStoreAndTheMasterWeights) {
  const TemporaryFolder folder;
  const fs::path path = folder.path() / "weights.h5";
  // Large enough to be stored in chunks.
  Embedding source(300, 1000);
  source.weight.assign(full({300, 1000}, 1 + 0x1p-12));
  save_weights(path, source);
  Embedding table(300, 1000, {.storage = StorageKind::RowSparse, .stays_on_host = true});
  table.to(dtype());
  table.to(device());
  Trainer trainer(table, SGD({.lr = 0.5}));
  const auto loss = [&] { return sum(table(indices({299}))); };
  trainer.step(loss);
  load_weights(path, table);
  EXPECT_NEAR(table(indices({0}))[0][0].item(), 1, 1e-3);
  trainer.step(loss);
  EXPECT_EQ(table.state_dict()[0].second[299][999].item(), 0.5 + 0x1p-12);
  EXPECT_REFUSED(load_checkpoint(path, trainer), "weights alone", "load_weights");
}

struct Bag : Module {
  void add_tensor(const char* name, const Tensor& value) { add_buffer(name, value); }
  using Module::add_parameter;
};

TEST(CheckpointFiles, KeepAnyNameAndType) {
  const auto fill = [](Bag& bag, int value) {
    for (const char* name : {".", "..", "a/b", "a%2Fb", "%", "größe"}) {
      bag.add_parameter(name, full({}, value * static_cast<double>(strlen(name))));
    }
    bag.add_parameter("none", zeros({0, 3}));
    bag.add_tensor("mask", tensor({value, 0}) > 1);
    bag.add_tensor("ids", tensor({int64_t{value} << 40}).expand({2}));
  };
  Bag saved, loaded;
  fill(saved, 3);
  fill(loaded, 0);
  const TemporaryFolder folder;
  save_weights(folder.path() / "a.h5", saved);
  load_weights(folder.path() / "a.h5", loaded);
  for (size_t i = 0; const auto& [name, value] : saved.state_dict()) {
    EXPECT_TRUE(has_same_bits(loaded.state_dict()[i++].second, value)) << name;
  }
  const std::string config(3'000'000, 'x');
  save_weights(folder.path() / "a.h5", saved, config);
  EXPECT_TRUE(checkpoint_config(folder.path() / "a.h5") == config);
}

TEST(CheckpointFiles, ListAllThatDoesNotFitAndChangeNothing) {
  const TemporaryFolder folder;
  const fs::path path = folder.path() / "a.h5";
  // PyG 1.x kept a GCN's matrix as `weight`, [in, out]. A square one would fit as it is.
  Bag old;
  old.add_parameter("weight", ones({2, 2}));
  old.add_parameter("bias", ones({3}));
  save_weights(path, old);
  GCNConv conv(2, 2);
  EXPECT_REFUSED(load_weights(path, conv), "a.h5", "'lin.weight' is missing",
                 "'weight' is not in the model",
                 "'bias' has the shape [3], and the model needs [2]");
  conv.to(DType::Float16);
  EXPECT_REFUSED(conv.load_state_dict({{"bias", ones({2})}, {"lin.weight", full({2, 2}, -1e5)}}),
                 "65,504");
  EXPECT_TRUE(has_values(conv.bias, {0, 0}));

  SavedSession dense({}, 0, StorageKind::Dense);
  dense.train_until(1);
  const std::string before = dense.saved_to(path);
  EXPECT_REFUSED(load_checkpoint(kVersionOne, dense.trainer),
                 "'table.weight' was trained as row_sparse");
  EXPECT_TRUE(dense.saved_to(path) == before);
  Trainer sgd(dense.net, SGD());
  EXPECT_REFUSED(load_checkpoint(path, sgd), "Adam", "SGD", "2 parameter groups");

  detail::Datasets edited = detail::read_hdf5(path);
  edited.erase("optimizer/state/exp_avg/out.bias");
  edited["optimizer/state/exp_avg_sq/out.bias"] = zeros({7});
  edited.erase("optimizer/steps/out.weight");
  edited["best/epoch"] = tensor({99});
  detail::write_hdf5(path, {{"format_version", 1}}, edited);
  EXPECT_REFUSED(load_checkpoint(path, dense.trainer), "exp_avg/out.bias' is missing", "[7]",
                 "best/epoch", "steps/out.weight' is missing");
  detail::write_hdf5(path, {{"format_version", 2}}, edited);
  EXPECT_REFUSED(load_checkpoint(path, dense.trainer), "version 2", "newer");
  detail::write_hdf5(path, {}, edited);
  EXPECT_REFUSED(load_weights(path, dense.net), "no gnn checkpoint");
  EXPECT_REFUSED(load_weights(folder.path() / "absent.h5", dense.net), "absent.h5", "No such file");
  EXPECT_TRUE(dense.saved_to(path) == before);
}

// HDF5 leaks a little when it meets damage, so this stays out of the sanitized run.
TEST(SlowCheckpointFiles, AreRefusedOrWholeAfterDamage) {
  const TemporaryFolder folder;
  const fs::path path = folder.path() / "a.h5";
  SavedSession session({.dtype = DType::Float16}, 0);
  session.history = load_checkpoint(kVersionOne, session.trainer);
  const std::string good = session.saved_to(path);
  std::mt19937_64 random(1);
  int refused = 0;
  for (int trial = 0; trial < 100; ++trial) {
    detail::write_file_atomically(path, trial % 10 == 0 ? good.substr(0, good.size() * trial / 100)
                                                        : io_testing::corrupted(good, random));
    try {
      session.history = load_checkpoint(path, session.trainer);
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), ::testing::HasSubstr("a.h5: is damaged"));
      ++refused;
    }
    ASSERT_TRUE(session.saved_to(path) == good) << trial;
  }
  EXPECT_GT(refused, 50);

  Linear large(200, 200);
  save_weights(path, large);
  std::string bytes = bytes_of(path);
  bytes[bytes.size() / 2] ^= 1;
  detail::write_file_atomically(path, bytes);
  EXPECT_REFUSED(load_weights(path, large), "damaged", "weights/weight");
}

TEST_P(Checkpoints, AreNotReplacedBySpoiltWeights) {
  const TemporaryFolder folder;
  const fs::path path = folder.path() / "a.h5";
  SavedSession session(GetParam(), 0);
  session.train_until(1);
  const std::string good = session.saved_to(path);
  session.net.out.weight.assign(tensor({{1.0F, NAN}}));
  EXPECT_REFUSED(session.saved_to(path), "not replaced", "'out.weight'");
  EXPECT_TRUE(bytes_of(path) == good);
  EXPECT_REFUSED(save_weights(folder.path() / "new.h5", session.net), "not written");

  load_checkpoint(path, session.trainer);
  session.history.best_weights.front().second.fill_(-INFINITY);
  EXPECT_REFUSED(session.saved_to(path), "best/weights");
  Bag bag;
  bag.add_tensor("mask", floats({0, -INFINITY}));
  save_weights(path, bag);
  bag.add_tensor("mean", floats({0, NAN}));
  EXPECT_REFUSED(save_weights(path, bag), "'mean' in buffers");
}

TEST_P(Checkpoints, StayUsableAfterALossThatIsNotFinite) {
  const TemporaryFolder folder;
  const fs::path path = folder.path() / "a.h5";
  SavedSession session(GetParam(), 0);
  session.train_until(2);
  const auto spoilt = [&] { return sum(session.net.out.weight) * NAN; };
  EXPECT_THROW(session.trainer.fit({.epochs = 3, .loss = spoilt}, session.history), NonFiniteLoss);
  session.saved_to(path);
  SavedSession resumed(GetParam(), 1);
  resumed.history = load_checkpoint(path, resumed.trainer);
  resumed.train_until(5);
  EXPECT_TRUE(std::isfinite(resumed.history.epochs.back().loss));
}

struct HeldGraphs : Module {
  HeldGraphs(const EdgeIndex& graph, const SparseMatrix& start)
      : edges(add_buffer("edges", graph)),
        matrix(add_buffer("matrix", start)),
        features(add_buffer("features", Features(start))) {}

  EdgeIndex& edges;
  SparseMatrix& matrix;
  Features& features;
  Parameter scale = add_parameter("scale", ones({3, 1}));
};

TEST_P(Checkpoints, RestoreGraphsAndSparseMatrices) {
  const TemporaryFolder folder;
  const fs::path path = folder.path() / "a.h5";
  const Tensor ends = tensor({{0, 4, 4}, {1, 0, 0}}), dense = tensor({{0.0, 0.1, 7e4}});
  const HeldGraphs saved(EdgeIndex(ends, 5, 2), SparseMatrix::from_dense(dense));
  save_weights(path, saved);
  HeldGraphs other(EdgeIndex(tensor({{0}, {0}}), 1), SparseMatrix::from_dense(ones({1, 3})));
  HeldGraphs undefined({}, {});
  for (HeldGraphs* loaded : {&other, &undefined}) {
    loaded->to(device());
    loaded->to(dtype());
    load_weights(path, *loaded);
    EXPECT_TRUE(has_same_bits(loaded->edges.to_tensor(), ends));
    EXPECT_EQ(loaded->edges.num_sources(), 5);
    EXPECT_EQ(loaded->edges.num_targets(), 2);
    EXPECT_EQ(loaded->edges.device(), device());
    EXPECT_TRUE(has_same_bits(loaded->matrix.to_dense(), dense));
    EXPECT_TRUE(has_same_bits(loaded->features.to_dense(), dense));
  }

  // As a file of an earlier release has it, and then as PyTorch saves an edge_index.
  const EdgeIndex before = other.edges;
  other.load_state_dict({{"scale", ones({3, 1})}});
  other.load_state_dict({{"scale", ones({3, 1})}, {"edges", ends}});
  EXPECT_TRUE(other.edges.adjacency().is_same(before.adjacency()));
  EXPECT_REFUSED(other.load_state_dict(
                     {{"scale", zeros({3, 1})}, {"edges", ends + 1}, {"matrix.indices", ends * 0}}),
                 "'edges' is not valid", "'matrix' is not valid: its values");
  EXPECT_TRUE(has_values(other.scale, {1, 1, 1}));
}

TEST_P(Checkpoints, ReachACapturedStepThroughASparseMatrix) {
  HeldGraphs net({}, SparseMatrix::from_dense(ones({1, 3})));
  net.to(device());
  Trainer trainer(net, SGD({.lr = 0}));
  StaticStep step(trainer, [&] { return sum(matmul(net.matrix, net.scale.data())); });
  for (int i = 0; i < 3; ++i) EXPECT_EQ(step().item(), 3);
  net.load_state_dict(
      HeldGraphs({}, SparseMatrix::from_dense(tensor({{0.0, 5.0, 0.0}}))).state_dict());
  for (int i = 0; i < 3; ++i) EXPECT_EQ(step().item(), 5);
}

TEST(CheckpointFiles, SurviveAFullDisk) {
  const TemporaryFolder folder;
  const fs::path path = folder.path() / "a.h5";
  save_weights(path, Linear(2, 2));
  const std::string good = bytes_of(path);
  rlimit usual = {};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small = {20'000, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const std::string error = io_testing::error_of([&] { save_weights(path, Linear(200, 200)); });
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  EXPECT_THAT(error, ::testing::HasSubstr("a.h5: cannot be written"));
  EXPECT_TRUE(bytes_of(path) == good);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

// The thread's own processor time, which a busy machine does not change, stands for the work. The
// bound lies between linear, 10, and quadratic, 100.
TEST(SlowCheckpointFiles, LoadWithWorkThatIsLinearInTheParameters) {
  const TemporaryFolder folder;
  const auto work_for = [&](int count) {
    Bag bag;
    for (int i = 0; i < count; ++i) bag.add_parameter(std::to_string(i), full({2}, i));
    save_weights(folder.path() / "a.h5", bag);
    bag.parameters().back().assign(zeros({2}));
    const auto now = [] {
      timespec time = {};
      clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
      return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
    };
    const double start = now();
    load_weights(folder.path() / "a.h5", bag);
    const double work = now() - start;
    EXPECT_TRUE(has_values(bag.parameters().back(), {count - 1.0, count - 1.0}));
    return work;
  };
  EXPECT_LT(work_for(10'000), 32 * work_for(1000));
}

}  // namespace
}  // namespace gnn::test
