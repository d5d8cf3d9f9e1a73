#include <gnn/datasets/planetoid.h>

#include <fstream>
#include <iterator>
#include <numeric>
#include <set>
#include <sstream>

#include "datasets/src/planetoid/dataset_store.h"
#include "datasets/src/planetoid/download.h"
#include "datasets/src/planetoid/planetoid_files.h"
#include "io/internal/file.h"
#include "tests/datasets/loopback_server.h"
#include "tests/datasets/scoped_environment.h"
#include "tests/io/support.h"
#include "tests/support/paths.h"

namespace gnn {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using io_testing::error_of;
using io_testing::LoopbackServer;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

// A made-up dataset under PubMed's name, from tests/io/make_fixtures.py.
const fs::path kFixtures = test::source_file("tests/datasets/fixtures");
constexpr const char* kSuffixes[] = {"x", "y", "allx", "ally", "tx", "ty", "graph", "test.index"};

std::string contents(const fs::path& path) {
  return detail::read_file(path, detail::kMaxPickleBytes);
}

std::string fixture(const std::string& suffix) {
  return contents(kFixtures / ("ind.pubmed." + suffix));
}

LoopbackServer::Handler serve_folder(const fs::path& folder) {
  return [folder](const std::string& path) {
    const fs::path file = folder / path.substr(1);
    return fs::exists(file) ? LoopbackServer::response("200 OK", contents(file))
                            : LoopbackServer::response("404 Not Found");
  };
}

void expect_fixture_dataset(const Data& data) {
  std::map<std::string, std::vector<float>> expected;
  std::ifstream file(kFixtures / "expected.txt");
  for (std::string line, name; std::getline(file, line);) {
    std::istringstream words(line);
    words >> name;
    expected[name].assign(std::istream_iterator<float>(words), {});
  }
  std::vector<float> ends = data.edge_index.source().to_vector<float>();
  for (const float target : data.edge_index.target().to_vector<float>()) ends.push_back(target);
  EXPECT_EQ(ends, expected.at("edge_index"));
  EXPECT_EQ(data.x.to_dense().to_vector<float>(), expected.at("x"));
  EXPECT_EQ(data.y.to_vector<float>(), expected.at("y"));
  EXPECT_EQ(data.train_mask.to_vector<float>(), expected.at("train_mask"));
  EXPECT_EQ(data.val_mask.to_vector<float>(), expected.at("val_mask"));
  EXPECT_EQ(data.test_mask.to_vector<float>(), expected.at("test_mask"));
}

/// Keeps each test away from the user's folders and from any server but its own.
class Planetoid : public ::testing::Test {
 protected:
  Planetoid() {
    environment.set("GNN_DATA_DIR", scratch.path() / "data");
    environment.set("XDG_CACHE_HOME", scratch.path() / "cache");
    environment.set("HOME", scratch.path() / "home");
    environment.set("GNN_PLANETOID_URL", server.url());
    environment.set("no_proxy", "*");
    environment.unset("GNN_OFFLINE");
  }

  static void copy_fixtures_to(const fs::path& folder) {
    fs::create_directories(folder);
    fs::copy(kFixtures, folder);
  }

  fs::path data_file(const std::string& suffix) const {
    return data_folder / ("ind.pubmed." + suffix);
  }

  void overwrite(const std::string& suffix, const std::string& bytes) const {
    std::ofstream(data_file(suffix), std::ios::binary) << bytes;
  }

  /// The error from loading the fixtures with other bytes in one file.
  std::string error_with(const std::string& suffix, const std::string& bytes) const {
    overwrite(suffix, bytes);
    std::string message = error_of([] { load_planetoid("PubMed"); });
    overwrite(suffix, fixture(suffix));
    return message;
  }

  static std::string download_error(const std::string& name, const std::string& response) {
    const LoopbackServer faulty([&](const std::string&) { return response; });
    return error_of<DatasetUnavailable>([&] { load_planetoid(name, {.base_url = faulty.url()}); });
  }

  const fs::path real_folder = fs::path(detail::environment_variable("GNN_DATA_DIR")) / "planetoid";
  io_testing::TemporaryFolder scratch;
  const fs::path data_folder = scratch.path() / "data" / "planetoid";
  const fs::path cache_folder = scratch.path() / "cache" / "gnn" / "planetoid";
  io_testing::ScopedEnvironment environment;
  LoopbackServer server{serve_folder(kFixtures)};
};

TEST_F(Planetoid, JoinsTheFilesOfAGivenFolder) {
  const Data data = load_planetoid("pUBmED", {.folder = kFixtures});
  expect_fixture_dataset(data);
  EXPECT_EQ(data.x.to_dense().dtype(), DType::Float32);
  EXPECT_EQ(data.y.dtype(), DType::Int64);
  EXPECT_EQ(data.test_mask.dtype(), DType::Bool);
  EXPECT_EQ(server.num_requests(), 0);
}

TEST_F(Planetoid, RefusesAnUnknownNameOrABadTimeOut) {
  EXPECT_THAT(error_of([] { load_planetoid("Corra"); }),
              HasSubstr("'Corra'; choose Cora, CiteSeer or PubMed"));
  EXPECT_THAT(error_of([] { load_planetoid("Cora", {.timeout = {}}); }), HasSubstr("positive"));
}

TEST_F(Planetoid, LooksInTheDataFolderAndThenInTheCache) {
  copy_fixtures_to(data_folder);
  fs::create_directories(cache_folder);
  fs::rename(data_file("graph"), cache_folder / "ind.pubmed.graph");
  std::ofstream(cache_folder / "ind.pubmed.x") << "hidden by the data folder's";
  expect_fixture_dataset(load_planetoid("PubMed"));
  EXPECT_EQ(server.num_requests(), 0);
}

TEST_F(Planetoid, FindsTheCacheUnderHome) {
  environment.unset("GNN_DATA_DIR");
  environment.set("XDG_CACHE_HOME", "relative/and/so/ignored");
  copy_fixtures_to(scratch.path() / "home" / ".cache" / "gnn" / "planetoid");
  expect_fixture_dataset(load_planetoid("PubMed"));
  EXPECT_EQ(server.num_requests(), 0);

  environment.unset("HOME");
  EXPECT_THAT(error_of<DatasetUnavailable>([] { load_planetoid("PubMed"); }),
              HasSubstr("Set GNN_DATA_DIR"));
}

TEST_F(Planetoid, DoesNotHoldLocalFilesToTheChecksums) {
  fs::create_directories(data_folder);
  for (const std::string suffix : kSuffixes) {
    std::ofstream(data_folder / ("ind.cora." + suffix), std::ios::binary) << fixture(suffix);
  }
  expect_fixture_dataset(load_planetoid("Cora"));
}

TEST_F(Planetoid, DownloadsOnlyWhatIsMissingAndSaysSo) {
  expect_fixture_dataset(load_planetoid("PubMed"));
  EXPECT_EQ(server.num_requests(), 8);
  EXPECT_EQ(std::distance(fs::directory_iterator(data_folder), {}), 8);

  fs::remove(data_file("ty"));
  ::testing::internal::CaptureStderr();
  load_planetoid("PubMed", {.base_url = server.url() + "/"});
  EXPECT_EQ(::testing::internal::GetCapturedStderr(),
            "Downloading " + server.url() + "/ind.pubmed.ty\n");
  EXPECT_EQ(server.num_requests(), 9);
  EXPECT_EQ(contents(data_file("ty")), fixture("ty"));
}

TEST_F(Planetoid, DownloadsIntoTheCacheIfTheDataFolderCannotBeWritten) {
  // Permissions would not stop root, but a file in the folder's place does.
  std::ofstream(scratch.path() / "data") << "a file";
  expect_fixture_dataset(load_planetoid("PubMed"));
  EXPECT_EQ(contents(cache_folder / "ind.pubmed.graph"), fixture("graph"));
  EXPECT_THAT(
      error_of<DatasetUnavailable>([&] { load_planetoid("PubMed", {.folder = data_folder}); }),
      HasSubstr("cannot be written"));
}

TEST_F(Planetoid, FollowsRedirects) {
  const LoopbackServer moved([&](const std::string& path) {
    return LoopbackServer::response("302 Found\r\nLocation: " + server.url() + path);
  });
  expect_fixture_dataset(load_planetoid("PubMed", {.base_url = moved.url()}));
  EXPECT_EQ(moved.num_requests(), 8);
}

TEST_F(Planetoid, OfflineSaysWhereToPutTheFiles) {
  environment.set("GNN_OFFLINE", "1");
  EXPECT_THAT(error_of<DatasetUnavailable>([] { load_planetoid("cora"); }),
              AllOf(StartsWith("Cora: ind.cora.x is missing"), HasSubstr("GNN_OFFLINE"),
                    HasSubstr(data_folder.string()), HasSubstr(cache_folder.string())));
  EXPECT_EQ(server.num_requests(), 0);
}

TEST_F(Planetoid, KeepsNothingOfABadDownload) {
  const std::string whole = LoopbackServer::response("200 OK", fixture("x"));
  EXPECT_THAT(download_error("PubMed", LoopbackServer::response("404 Not Found")),
              AllOf(HasSubstr("error: 404"), HasSubstr(data_folder.string())));
  EXPECT_THAT(download_error("PubMed", whole.substr(0, whole.size() - 9)), HasSubstr("9 bytes"));
  EXPECT_THAT(download_error("PubMed", LoopbackServer::response("200 OK", "<html>Sign in")),
              HasSubstr("not a pickle"));
  EXPECT_THAT(download_error("Cora", whole), HasSubstr("should have 23cfa55d"));
  const std::string huge(detail::kMaxDownloadBytes + 1, 'x');
  EXPECT_THAT(download_error("PubMed", LoopbackServer::response("200 OK", huge)),
              HasSubstr("too large"));
  EXPECT_TRUE(fs::is_empty(scratch.path()));
}

TEST_F(Planetoid, GivesUpOnASilentServer) {
  const LoopbackServer silent([](const std::string&) { return ""; });
  const PlanetoidOptions options{.base_url = silent.url(),
                                 .timeout = std::chrono::milliseconds(100)};
  EXPECT_THAT(error_of<DatasetUnavailable>([&] { load_planetoid("Cora", options); }),
              ::testing::ContainsRegex("[Tt]ime(d )?out"));
}

TEST_F(Planetoid, ChecksADownloadsSha256) {
  const LoopbackServer abc([](const auto&) { return LoopbackServer::response("200 OK", "abc"); });
  const std::string digest = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
  EXPECT_EQ(detail::download(abc.url(), digest, std::chrono::minutes(1)), "abc");
}

TEST_F(Planetoid, NamesAFileThatIsCutOff) {
  copy_fixtures_to(data_folder);
  std::mt19937_64 random(2);
  for (const std::string suffix : kSuffixes) {
    const std::string bytes = fixture(suffix);
    // Without only its last byte, a newline, the index is still whole.
    for (const size_t size : {size_t{0}, random() % (bytes.size() - 1), bytes.size() - 2}) {
      EXPECT_THAT(error_with(suffix, bytes.substr(0, size)),
                  StartsWith(data_file(suffix).string() + ": "));
    }
  }
  EXPECT_EQ(server.num_requests(), 0);
}

TEST_F(Planetoid, ACorruptFileIsNamedOrGivesAGraphOfTheSameSize) {
  copy_fixtures_to(data_folder);
  std::mt19937_64 random(3);
  for (const std::string suffix : kSuffixes) {
    const std::string bytes = fixture(suffix);
    for (int trial = 0; trial < 50; ++trial) {
      overwrite(suffix, io_testing::corrupted(bytes, random));
      try {
        ASSERT_THAT(load_planetoid("PubMed").x.to_dense().shape(), ElementsAre(530, 5));
      } catch (const DatasetUnavailable& error) {
        FAIL() << "damage must not pass for absence: " << error.what();
      } catch (const Error& error) {
        ASSERT_THAT(error.what(), HasSubstr(data_file(suffix).string()));
      }
    }
    overwrite(suffix, bytes);
  }
}

TEST_F(Planetoid, ChecksTheFilesAgainstEachOther) {
  copy_fixtures_to(data_folder);
  const auto index_with = [](const std::string& node) {
    std::string index = fixture("test.index");
    return index.replace(index.find("511"), 3, node);
  };
  EXPECT_THAT(error_with("test.index", index_with("512")), HasSubstr("node 512 twice"));
  EXPECT_THAT(error_with("test.index", index_with("51")), HasSubstr("node 51, but the first 510"));
  EXPECT_THAT(error_with("test.index", index_with("5111")), HasSubstr("last node is 529, but"));
  EXPECT_THAT(error_with("ty", fixture("y")), HasSubstr("has 17 rows, but"));
  EXPECT_THAT(error_with("tx", fixture("ty")), HasSubstr("has 3 columns, but"));
  EXPECT_THAT(error_with("graph", fixture("x")), HasSubstr("expected a dict"));
  EXPECT_THAT(error_with("graph", "\x80\x02}K\x01]M\x12\x02\x61s."), HasSubstr("last node is 530"));
  EXPECT_THAT(error_with("graph", "\x80\x02}J\xff\xff\xff\xff]s."), HasSubstr("node -1"));
}

TEST(PlanetoidGraph, RefusesQuadraticallyManyEdgesFromSharedLists) {
  std::string bytes = "\x80\x02}(K\x01]q\x01(";
  for (int i = 0; i < 1000; ++i) bytes += "K\x02";
  bytes += "e";
  for (int i = 0; i < 1000; ++i) bytes += "K\x03h\x01";
  EXPECT_THAT(error_of([&] { detail::parse_graph_file(bytes + "u.", "graph"); }),
              HasSubstr("sharing lists"));
}

TEST(PlanetoidIndex, ReadsTheSameHoweverItWasSaved) {
  for (const char* text : {"7\n12\n", "7\n12", "7\r\n12\r\n", "7\r12\r", "\n7\n\n \n12\n\n",
                           " 7\t\n\t12 \n", "\uFEFF7\r\n12"}) {
    EXPECT_THAT(detail::parse_index_file(text, "index").nodes, ElementsAre(7, 12)) << text;
  }
}

TEST(PlanetoidIndex, NamesTheLineThatIsNoNode) {
  for (const std::string line : {"-1", "1.5", "1,234", "node", "99999999999999999999"}) {
    EXPECT_THAT(error_of([&] { detail::parse_index_file("7\r\n\r\n" + line, "index"); }),
                StartsWith("index: line 3 is '" + line + "'"));
  }
  EXPECT_THAT(error_of([] { detail::parse_index_file("\xff\xfe\x37\0"s, "index"); }),
              HasSubstr("UTF-8"));
}

struct Figures {
  std::string name;
  std::vector<int64_t> nodes_edges_features_classes;
  std::vector<int64_t> split;
  int64_t non_zeros;
  int64_t isolated_nodes;
  std::vector<int64_t> test_nodes_by_class;
  int64_t sum_of_node_times_label;
  int64_t sum_of_node_times_non_zeros;
  int64_t sum_of_source_times_target;
};

void expect_node_figures(const Data& data, const Figures& expected) {
  const auto count = [](const Tensor& mask) {
    const std::vector<int64_t> flags = mask.to_vector<int64_t>();
    return std::accumulate(flags.begin(), flags.end(), int64_t{0});
  };
  EXPECT_THAT(expected.split,
              ElementsAre(count(data.train_mask), count(data.val_mask), count(data.test_mask)));

  const std::vector<float> x = data.x.to_dense().to_vector<float>();
  const std::vector<int64_t> y = data.y.to_vector<int64_t>();
  const std::vector<int64_t> is_test = data.test_mask.to_vector<int64_t>();
  const int64_t width = data.num_features();
  std::vector<int64_t> by_class(data.num_classes());
  int64_t non_zeros = 0, label_sum = 0, non_zero_sum = 0;
  for (int64_t node = 0; node < data.num_nodes(); ++node) {
    const auto row = x.begin() + node * width;
    const int64_t in_row = width - std::count(row, row + width, 0.0F);
    non_zeros += in_row;
    non_zero_sum += node * in_row;
    label_sum += node * y[node];
    by_class[y[node]] += is_test[node];
  }
  EXPECT_EQ(non_zeros, expected.non_zeros);
  EXPECT_EQ(by_class, expected.test_nodes_by_class);
  EXPECT_EQ(label_sum, expected.sum_of_node_times_label);
  EXPECT_EQ(non_zero_sum, expected.sum_of_node_times_non_zeros);
}

void expect_figures(const Data& data, const Figures& expected) {
  EXPECT_THAT(
      expected.nodes_edges_features_classes,
      ElementsAre(data.num_nodes(), data.num_edges(), data.num_features(), data.num_classes()));
  expect_node_figures(data, expected);

  const std::vector<int64_t> sources = data.edge_index.source().to_vector<int64_t>();
  const std::vector<int64_t> targets = data.edge_index.target().to_vector<int64_t>();
  EXPECT_EQ(data.num_nodes() - std::ssize(std::set(targets.begin(), targets.end())),
            expected.isolated_nodes);
  EXPECT_EQ(std::inner_product(sources.begin(), sources.end(), targets.begin(), int64_t{0}),
            expected.sum_of_source_times_target);
}

class RealPlanetoid : public Planetoid {
 protected:
  /// Loads the real files in place, and through a download, which proves the built-in checksums.
  void check(const Figures& figures) {
    if (!fs::exists(real_folder / ("ind." + figures.name + ".graph"))) {
      GTEST_SKIP() << "$GNN_DATA_DIR/planetoid lacks ind." << figures.name << ".*";
    }
    const LoopbackServer mirror(serve_folder(real_folder));
    expect_figures(load_planetoid(figures.name, {.folder = real_folder}), figures);
    expect_figures(load_planetoid(figures.name, {.base_url = mirror.url()}), figures);
  }
};

// The figures are those that PyTorch Geometric 2.7 gives.
TEST_F(RealPlanetoid, Cora) {
  check({.name = "cora",
         .nodes_edges_features_classes = {2708, 10556, 1433, 7},
         .split = {140, 500, 1000},
         .non_zeros = 49216,
         .isolated_nodes = 0,
         .test_nodes_by_class = {130, 91, 144, 319, 149, 103, 64},
         .sum_of_node_times_label = 10506393,
         .sum_of_node_times_non_zeros = 66204708,
         .sum_of_source_times_target = 18113050838});
}

TEST_F(RealPlanetoid, CiteSeer) {
  check({.name = "citeseer",
         .nodes_edges_features_classes = {3327, 9104, 3703, 6},
         .split = {120, 500, 1000},
         .non_zeros = 105165,
         .isolated_nodes = 48,
         .test_nodes_by_class = {77, 182, 181, 231, 169, 160},
         .sum_of_node_times_label = 14890602,
         .sum_of_node_times_non_zeros = 174708694,
         .sum_of_source_times_target = 23968288232});
}

}  // namespace
}  // namespace gnn
