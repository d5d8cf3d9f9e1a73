// scripts/checkpoint_fixtures.py wrote the files in checkpoints/.

#include <gnn/gnn.h>

#include <numeric>

#include "tests/support/checks.h"
#include "tests/support/files.h"

namespace gnn::test {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;

std::filesystem::path saved_by_torch(const std::string& name) {
  return fixture("checkpoints/" + name);
}

std::vector<std::string> entry_names(const StateDict& state) {
  std::vector<std::string> names;
  for (const auto& [name, value] : state) names.push_back(name);
  return names;
}

std::map<std::string, std::vector<double>> values_by_name(const StateDict& state) {
  std::map<std::string, std::vector<double>> values;
  for (const auto& [name, value] : state) values[name] = value.to_vector<double>();
  return values;
}

/// The format before PyTorch 1.6, with one storage "0" that holds the bytes 1 to 6.
std::string legacy_file_of(const std::string& opcodes, const std::string& keys =
                                                           "U\1"
                                                           "0a") {
  return "\x80\2\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19.\x80\2M\xe9\3.\x80\2}.\x80\2" +
         opcodes + ".\x80\2]" + keys + ".\6\0\0\0\0\0\0\0\1\2\3\4\5\6"s;
}

/// Two elements of that storage.
std::string legacy_tensor(const std::string& part_of_storage = "N", char elements = 6) {
  return "ctorch._utils\n_rebuild_tensor\n((U\7storagectorch\nCharStorage\nU\1"
         "0U\6cuda:1K"s +
         elements + part_of_storage + "tQK\1K\2\x85K\1\x85tR";
}

TEST(TorchCheckpoints, GiveTheirWeightsWhateverElseTheyHold) {
  const StateDict expected = read_state_dict(fixture("GCN.pt"));
  for (const char* file : {"run_2.pt", "run_3.pt", "run_4.pt", "run_5.pt", "whole_gcn.pt"}) {
    const StateDict state = read_state_dict(saved_by_torch(file));
    EXPECT_EQ(entry_names(state), entry_names(expected)) << file;
    EXPECT_EQ(values_by_name(state), values_by_name(expected)) << file;
  }
}

TEST(TorchCheckpoints, LoadWhateverTheModelWasWrappedIn) {
  const auto expected = values_by_name(read_state_dict(fixture("GCN.pt")));
  const std::pair<const char*, const char*> files[] = {
      {"wrapped.pt", "_orig_mod.module.convs.1._orig_mod.bias"},
      {"lightning.ckpt", "model.norms.0.module.weight"},
      {"tuple.pt", "0.convs.0.bias"}};
  for (const auto& [file, name] : files) {
    const StateDict state = read_state_dict(saved_by_torch(file));
    EXPECT_THAT(entry_names(state), ::testing::Contains(name));
    const auto model = make_model(bytes_of(fixture("GCN.json")));
    model->load_state_dict(state);
    EXPECT_EQ(values_by_name(model->state_dict()), expected) << file;
  }
}

TEST(TorchCheckpoints, NameAModulesTensorsAsItsStateDictDoes) {
  for (const char* file : {"small_zip.pt", "small_legacy_2.pt", "small_legacy_5.pt"}) {
    const StateDict state = read_state_dict(saved_by_torch(file));
    ASSERT_THAT(entry_names(state), ElementsAre("scale", "mean", "first.weight", "again.weight"));
    EXPECT_TRUE(has_values(state[0].second, {2}));
    EXPECT_TRUE(has_values(state[1].second, {3}));
    EXPECT_TRUE(has_values(state[3].second, {0, 1}));
    const StateDict all = read_all_tensors(saved_by_torch(file));
    ASSERT_THAT(entry_names(all), ElementsAre("scale", "mean", "cache", "first.weight",
                                              "again.weight", "plain.rows.0"));
    EXPECT_TRUE(has_values(all.back().second, {5}));
  }
  EXPECT_THAT(entry_names(read_state_dict(saved_by_torch("traced.pt"))), ElementsAre("0.weight"));
  EXPECT_EQ(read_state_dict(saved_by_torch("lazy.pt")).at(0).second.shape(), Shape{0});
  EXPECT_EQ(read_state_dict(fixture("whole_model.pt")).size(), 2);
}

TEST(TorchCheckpoints, GiveAllTheirTensorsWhenAsked) {
  EXPECT_THAT(entry_names(read_all_tensors(saved_by_torch("tuple.pt"))),
              ::testing::IsSupersetOf({"0.convs.0.bias", "1.state.0.exp_avg"}));
  EXPECT_THAT(entry_names(read_all_tensors(saved_by_torch("lightning.ckpt"))),
              ::testing::IsSupersetOf(
                  {"hyper_parameters.criterion.pos_weight", "state_dict.model.convs.0.bias"}));
}

TEST(TorchCheckpoints, NameATensorThatCannotBeRead) {
  EXPECT_REFUSED(read_state_dict(saved_by_torch("sparse.pt")), "'w' is sparse");
  EXPECT_REFUSED(read_state_dict(saved_by_torch("complex.pt")), "'w'", "ComplexFloatStorage");
  EXPECT_REFUSED(read_state_dict(saved_by_torch("float8.pt")), "'w' has a type such as float8");
  EXPECT_REFUSED(read_state_dict(saved_by_torch("meta.pt")), "'w'", "no values");
}

TEST(TorchCheckpoints, ComeFromPython2) {
  const Scratch scratch;
  // An OrderedDict of pairs, an instance of an old-style class, and a part of a storage.
  const StateDict state = read_state_dict(
      scratch.write("w", legacy_file_of("ccollections\nOrderedDict\n](](U\1a" + legacy_tensor() +
                                        "e](U\1b(c__main__\nOld\no}U\1c" +
                                        legacy_tensor("U\1vK\3K\3\x87") + "sbee\x85R")));
  ASSERT_THAT(entry_names(state), ElementsAre("a", "b.c"));
  EXPECT_TRUE(has_values(state[0].second, {2, 3}));
  EXPECT_TRUE(has_values(state[1].second, {5, 6}));
}

// PyTorch's own file holds paths of the machine that wrote it.
TEST(TorchCheckpoints, HoldACompiledModuleAsACallOnIt) {
  const Scratch scratch;
  const std::string module =
      "cnet\nNet\n)\x81}(U\x08_modules}U\x0b_parameters}U\1w" + legacy_tensor() + "sub";
  const std::string file = legacy_file_of(
      "(U\6modulectorch._dynamo.eval_frame\nOptimizedModule\nNNtQ" + module + "N\x86R");
  EXPECT_THAT(entry_names(read_state_dict(scratch.write("w", file))), ElementsAre("_orig_mod.w"));
}

TEST(TorchCheckpoints, RunNothing) {
  const Scratch scratch;
  const std::string folder = scratch / "made";
  const std::string call = "cos\nmkdir\nU"s + static_cast<char>(folder.size()) + folder + "\x85R";
  const std::string file = legacy_file_of("}(U\1a" + call + "U\1w" + legacy_tensor() + 'u');
  EXPECT_THAT(entry_names(read_state_dict(scratch.write("w", file))), ElementsAre("w"));
  EXPECT_FALSE(std::filesystem::exists(folder));
}

TEST(TorchCheckpoints, OfTheOldFormatAreRefusedIfDamaged) {
  const Scratch scratch;
  const auto read = [&](const std::string& bytes) {
    return read_state_dict(scratch.write("w", bytes));
  };
  const auto dict_of = [](const std::string& value) { return "}U\1w" + value + 's'; };
  const std::string weights = dict_of(legacy_tensor()), whole = legacy_file_of(weights);
  EXPECT_EQ(read(whole).size(), 1);
  for (size_t size = 1; size < whole.size(); ++size) {
    EXPECT_REFUSED(read(whole.substr(0, size)), scratch / "w");
  }
  EXPECT_REFUSED(read(legacy_file_of(weights, "")), "lacks the elements of 'w'");
  EXPECT_REFUSED(read(legacy_file_of(weights, "U\1xa")), "storage 'x'");
  EXPECT_REFUSED(read(legacy_file_of(dict_of(legacy_tensor("N", 5)))), "6 elements, and 5 are due");
  EXPECT_REFUSED(read(legacy_file_of(dict_of(legacy_tensor("U\1vK\4K\2\x87")))), "reaches outside");
  EXPECT_REFUSED(read(legacy_file_of(legacy_tensor())), "one tensor with no name");
  EXPECT_REFUSED(read(legacy_file_of(dict_of("N"))), "a dict with no weights");
}

TEST(StateNames, AreSelectedAndRenamedByWholeParts) {
  const StateDict state = {
      {"enc.w", ones({1})}, {"encoder.w", ones({2})}, {"enc.enc.b", ones({3})}};
  EXPECT_THAT(entry_names(select_prefix(state, "enc")), ElementsAre("w", "enc.b"));
  EXPECT_EQ(select_prefix(state, "encoder.").at(0).second.numel(), 2);
  EXPECT_REFUSED(select_prefix(state, "e"), "no name starts with 'e.'", "'enc', 'encoder'");
  EXPECT_THAT(entry_names(rename_prefix(state, "enc", "a.b")),
              ElementsAre("a.b.w", "encoder.w", "a.b.enc.b"));
  EXPECT_THAT(entry_names(rename_prefix(state, "enc.", "")),
              ElementsAre("w", "encoder.w", "enc.b"));
  EXPECT_EQ(rename_prefix(state, "", "net")[0].first, "net.enc.w");
}

struct NamedWeights : Module {
  explicit NamedWeights(const std::vector<std::string>& names) {
    for (const std::string& name : names) add<Linear>(name, 1, 1, {.bias = false});
  }
  void load(const std::vector<std::string>& names) {
    StateDict state;
    for (const std::string& name : names) {
      state.emplace_back(name + ".weight", full({1, 1}, static_cast<double>(state.size() + 1)));
    }
    load_state_dict(state);
  }
  double weight(const std::string& name) const {
    return values_by_name(state_dict()).at(name + ".weight")[0];
  }
};

TEST(StateNames, MatchButForWrappersAndASharedPrefix) {
  NamedWeights model({"net.a", "net.b.module"});
  model.load({"run.net.net.b", "run.net.module.net.a"});
  EXPECT_EQ(model.weight("net.a"), 2);
  EXPECT_EQ(model.weight("net.b.module"), 1);
  EXPECT_REFUSED(model.load({"module.net.a", "net.a", "net.b"}),
                 "'module.net.a.weight' is not in the model");
  EXPECT_REFUSED(model.load({"x.net.a", "y.net.b"}), "'net.a.weight' is missing");
  EXPECT_REFUSED(model.load({"x.net.a", "x.net.c"}), "fit:\n  'net.b.module.weight' is missing\n",
                 "'x.net.c.weight' is not in the model");
  EXPECT_REFUSED(model.load({"module.x.net.a", "module.x.net.b", "module.loss"}),
                 "parameters are under 'module.x.';");
}

TEST(StateNames, ThatDifferOnlyInAWrapperAreNotGuessed) {
  NamedWeights model({"a", "a.module"});
  model.load({"a.module", "a"});
  EXPECT_EQ(model.weight("a"), 2);
  EXPECT_REFUSED(model.load({"module.a.module", "module.a"}), "'a.weight' is missing");
}

TEST(StateNames, AreListedAsMissingAndAsLeftOverHoweverMany) {
  std::vector<std::string> own(50), other(50);
  for (size_t i = 0; i < own.size(); ++i) {
    own[i] = "a" + std::to_string(i);
    other[i] = "b" + std::to_string(i);
  }
  EXPECT_REFUSED(NamedWeights(own).load(other), "'a0.weight' is missing", "60 more",
                 "'b49.weight' is not in the model");
}

struct PublishedCheckpoint {
  const char* file;
  size_t tensors, all_tensors;
  int64_t elements;
  const char* name;
  Shape shape;
  double sum;
};

void expect_as_published(const PublishedCheckpoint& known) {
  const StateDict state = read_state_dict(public_data(known.file));
  EXPECT_EQ(state.size(), known.tensors);
  EXPECT_EQ(read_all_tensors(public_data(known.file)).size(), known.all_tensors);
  int64_t elements = 0;
  for (const auto& [name, value] : state) elements += value.numel();
  EXPECT_EQ(elements, known.elements);
  const Tensor weight = std::map<std::string, Tensor>(state.begin(), state.end()).at(known.name);
  EXPECT_EQ(weight.shape(), known.shape);
  const std::vector<double> values = weight.to_vector<double>();
  EXPECT_NEAR(std::accumulate(values.begin(), values.end(), 0.0), known.sum, 1e-5);
}

TEST(PublishedCheckpoints, CgcnnInTheOldFormat) {
  const char* file = "checkpoints/cgcnn/formation-energy-per-atom.pth.tar";
  GNN_SKIP_WITHOUT(file);
  expect_as_published({file, 46, 76, 98'177, "embedding.weight", {64, 92}, -23.690406});
}

TEST(PublishedCheckpoints, ChempropFromLightning) {
  const char* file = "checkpoints/chemprop/example_model_v2_regression_mol.pt";
  GNN_SKIP_WITHOUT(file);
  expect_as_published({file, 16, 19, 319'505, "message_passing.W_i.weight", {300, 86}, 8.444560});
}

TEST(PublishedCheckpoints, SchnetpackAsAWholeModule) {
  const char* file = "checkpoints/schnetpack/best_model";
  GNN_SKIP_WITHOUT(file);
  expect_as_published(
      {file, 39, 40, 589'199, "representation.embedding.weight", {100, 128}, 177.255332});
  const auto values = values_by_name(read_state_dict(public_data(file), DType::Float64));
  EXPECT_NEAR(values.at("postprocessors.1.mean").at(0), -10786.226809, 1e-6);
}

}  // namespace
}  // namespace gnn::test
