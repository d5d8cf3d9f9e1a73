// Folders of parts, sampling on parts, and whole runs on them.

#include <gnn/data/dist_neighbor_loader.h>
#include <gnn/pipeline/parts.h>

#include <set>

#include "tests/datasets/local_graph.h"
#include "tests/ranks/support.h"
#include "tests/support/tables.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_DEVICES(RanksPartRuns);

/// The first rank writes, and all get the name.
std::string written_once(const Scratch& scratch, const std::string& name,
                         const std::function<void(const std::string&)>& write) {
  if (rank() == 0) alone([&] { write(scratch / name); });
  return shared_path(scratch, name);
}

TEST_P(RanksPartRuns, SampleTrueNeighboursWithTheirRowsFromAnyNumberOfParts) {
  GNN_SKIP_WITHOUT_METIS();
  const Scratch scratch;
  const Data graph = local_graph(50, 220);
  const auto write = [&](const std::string& to) { write_parts(to, {{graph}}, {.num_parts = 5}); };
  DataPart part = read_own_part(written_once(scratch, "parts", write));
  const Tensor seeds = part.rows.train_mask;
  part.rows = part.rows.to(device());
  const auto targets = graph.edge_index.target().to_vector<int64_t>();
  const NoGradGuard takes_no_step;
  std::vector<DistNeighborLoader::Counts> counts;
  for (const int64_t cache_size : {0, 4}) {
    DistNeighborLoader loader(part, {.num_neighbors = {3, -1},
                                     .input_nodes = seeds,
                                     .batch_size = 8,
                                     .shuffle = true,
                                     .seed = 1,
                                     .cache_size = cache_size});
    std::vector<Tensor> seen;
    for (const SampledBatch& placed : loader) {
      ASSERT_EQ(placed.x.device(), device());
      const SampledBatch batch = placed.to(Device::cpu());
      seen.push_back(all_gather(batch.n_id.slice(0, 0, batch.batch_size)));
      if (std::ssize(seen) < loader.size()) {
        EXPECT_EQ(seen.back().numel(), 8);
      }
      EXPECT_TRUE(has_same_bits(batch.x, graph.x[batch.n_id]));
      EXPECT_TRUE(has_same_bits(batch.val_mask, graph.val_mask[batch.n_id]));
      EXPECT_TRUE(has_same_bits(batch.edge_attr, graph.edge_attr[batch.e_id]));
      EXPECT_TRUE(has_same_bits(batch.n_id[batch.edge_index.source()],
                                graph.edge_index.source()[batch.e_id]));
      EXPECT_TRUE(has_same_bits(batch.n_id[batch.edge_index.target()],
                                graph.edge_index.target()[batch.e_id]));
      EXPECT_EQ(unique(batch.n_id).values.numel(), batch.n_id.numel());
      EXPECT_EQ(unique(batch.e_id).values.numel(), batch.e_id.numel());
      const auto nodes = batch.n_id.to_vector<int64_t>();
      const auto drawn = batch.edge_index.target().to_vector<int64_t>();
      EXPECT_TRUE(std::ranges::is_sorted(drawn));
      for (int64_t i = 0; i < batch.batch_size + batch.num_sampled_nodes[1]; ++i) {
        const int64_t degree = std::ranges::count(targets, nodes[i]);
        EXPECT_EQ(std::ranges::count(drawn, i),
                  i < batch.batch_size ? std::min(degree, 3L) : degree);
      }
    }
    EXPECT_TRUE(has_same_bits(sort(cat(seen)).values, mask_to_index(graph.train_mask)));
    counts.push_back(loader.counts());
    // An epoch may be left while rows are on their way.
    loader.begin();
  }
  EXPECT_EQ(counts[0].cached, 0);
  EXPECT_EQ(counts[0].fetched, counts[1].fetched + counts[1].cached);
  EXPECT_EQ(all_reduce(tensor({counts[1].cached})).item<int64_t>() > 0, world_size() > 1);
}

TEST_P(RanksPartRuns, AllRefuseAPartThatOneLacks) {
  GNN_SKIP_WITHOUT_METIS();
  const Scratch scratch;
  const auto write = [&](const std::string& to) { write_parts(to, {{local_graph(20, 50)}}, {6}); };
  const std::string folder = written_once(scratch, "parts", [&](const std::string& to) {
    write(to);
    std::filesystem::remove(to + "/part-5.h5");
  });
  EXPECT_REFUSED(read_own_part(folder), "part-5.h5", "is missing");
  if (world_size() == 1) return;
  write(scratch / "own");
  EXPECT_REFUSED(read_own_part(scratch / "own"), "different runs");
  EXPECT_REFUSED(cut_own_part(local_graph(20 + rank(), 50)), "different graphs");
}

struct PartRun {
  const char* data;
  Settings settings;
  bool cuts_at_start = false;
};

void write_inputs(const std::string& folder) {
  Data graph = local_graph(48, 160);
  write_graph_file(folder + "/classes.h5", {{graph}});
  graph.y = where(Tensor(graph.x) > 4, NAN, Tensor(graph.x) * 3).slice(1, 0, 2);
  graph.x = {};
  write_graph_file(folder + "/values.h5", {.data = {graph}, .task = Task::Regression});
  const auto ends = graph.edge_index.to_tensor().t().to_vector<int64_t>();
  std::ofstream(folder + "/edges.csv") << table_text("source,target,price,way", 160, [&](int e) {
    return fmt::format("n{},n{},{},w{}", ends[2 * e], ends[2 * e + 1], e % 13 * 0.5, e % 3);
  });
  std::ofstream(folder + "/nodes.csv") << table_text("id,size,town,label", 48, [](int i) {
    return fmt::format("n{},{},t{},k{}", i, i % 7 == 0 ? "" : std::to_string(i * 1.5), i % 3,
                       i % 2);
  });
}

TEST_P(RanksPartRuns, TrainAndPredictAsOneProcessDoes) {
  GNN_SKIP_WITHOUT_METIS();
  if (world_size() == 1) GTEST_SKIP() << "one rank joins the parts";
  const Scratch scratch;
  const std::string folder = written_once(scratch, "in", write_inputs);
  const PartRun runs[] = {
      {"classes.h5", {{"model", "gcn"}}, /*cuts_at_start=*/true},
      {"classes.h5", {{"model", "gat"}, {"balance", true}}},
      {"values.h5", {{"model", "sage"}}},
      {"edges.csv", {{"data.nodes", folder + "/nodes.csv"}, {"model", "edge_sage"}}},
      {"edges.csv", {{"data.nodes", folder + "/nodes.csv"}, {"data.undirected", true}}}};
  const NoteHandler quiet = [](const std::string&) {};
  for (int number = 0; const PartRun& run : runs) {
    const std::string stem = fmt::format("{}/{}", folder, number++);
    SCOPED_TRACE(stem);
    Settings whole = run.settings;
    whole.values.insert({{"data", folder + '/' + run.data},
                         {"model.hidden", 4},
                         {"epochs", 3},
                         {"precision", "fp64"},
                         {"device", to_string(device())}});
    Settings parts = whole;
    if (!run.cuts_at_start) parts.values["data"] = stem;
    for (const char* key : {"data.nodes", "data.undirected"}) parts.values.erase(key);
    Metrics expected;
    const PredictorOptions options{.compute = {.device = to_string(device())}, .on_note = quiet};
    if (rank() == 0) {
      alone([&] {
        expected = run_training(whole, {.checkpoint = stem + "-one.h5", .on_note = quiet}).scores;
        Predictor(stem + "-one.h5", options).predict_to_file({}, stem + "-one.npy");
        partition_dataset(whole, stem, {.cut = {.num_parts = 6}}, quiet);
      });
    }
    barrier();
    const Metrics scores =
        run_training(parts,
                     {.checkpoint = stem + ".h5", .on_note = quiet, .partition = run.cuts_at_start})
            .scores;
    for (const auto& [key, value] : expected) EXPECT_NEAR(scores.at(key), value, 1e-9) << key;
    predict_on_parts(stem + ".h5", {}, stem + ".npy", options);
    EXPECT_TRUE(is_close(read_npy(stem + ".npy", DType::Float64),
                         Array(read_npy(stem + "-one.npy", DType::Float64)), 1e-8));
  }
  std::string notes;
  predict_on_parts(folder + "/4.h5", {{"data", folder + "/3"}, {"data.undirected", false}},
                   folder + "/other.npy",
                   {.compute = {.device = to_string(device())},
                    .on_note = [&](const std::string& note) { notes += note; }});
  EXPECT_NE(notes.find("some run one way"), std::string::npos) << notes;
  EXPECT_REFUSED(run_training({{"data", folder + "/1"}, {"data.task", "link"}}), "a link task");
  barrier();
}

}  // namespace
}  // namespace gnn::test
