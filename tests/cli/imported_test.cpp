#include <gnn/gnn.h>

#include "tests/cli/in_folder.h"
#include "tests/importer/zoo.h"

namespace gnn::test {
namespace {

using ::testing::HasSubstr;

class ImportedOnCommandLine : public InFolder {
 protected:
  /// Writes the file, and its inputs as in.npz.
  Zoo::Arrays write_model(const std::string& file) const {
    scratch.write(file, zoo.bytes(file));
    Zoo::Arrays arrays = zoo.arrays(file);
    StateDict inputs;
    for (const auto& [name, array] : arrays) {
      if (name.starts_with("input.")) inputs.emplace_back(name.substr(6), array);
    }
    write_npz(scratch / "in.npz", inputs);
    return arrays;
  }

  void expect_failure(const std::string& arguments, int status, const std::string& words) const {
    const Outcome outcome = gnn(arguments);
    EXPECT_EQ(outcome.status, status) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(words));
  }

  Zoo zoo;
};

TEST_F(ImportedOnCommandLine, TakesArraysOrADataset) {
  for (const std::string& file : zoo.files_of("GINEConv")) {
    const Array expected(write_model(file).at("output.0"));
    for (const char* flags : {"--inputs in.npz", "--dataset in.npz"}) {
      EXPECT_EQ(gnn(fmt::format("predict --model {} {} --out o.npy --json", file, flags))
                    .json()["precision"],
                "fp32");
      EXPECT_TRUE(is_close(read_npy(scratch / "o.npy"), expected)) << file;
    }
  }
  EXPECT_EQ(gnn("predict --model GINEConv.pt2 --dataset in.npz --out o.csv").status, 0);
  EXPECT_THAT(text_of("o.csv"), ::testing::StartsWith("id,class,confidence"));
}

TEST_F(ImportedOnCommandLine, SeveralOutputsGoToAnNpzInThePrecisionAskedFor) {
  const Zoo::Arrays expected = write_model("interaction.pt2");
  expect_failure("predict --model interaction.pt2 --inputs in.npz --out o.npy", 2,
                 "2 outputs, so --out must end in .npz");
  EXPECT_EQ(
      gnn("predict --model interaction.pt2 --inputs in.npz --out o.npz --precision fp64").status,
      0);
  const StateDict outputs = read_npz(scratch / "o.npz");
  ASSERT_EQ(outputs.size(), 2U);
  EXPECT_EQ(outputs[1].first, "output_1");
  EXPECT_TRUE(is_close(outputs[1].second, Array(expected.at("output.1")), 1e-12));
}

TEST_F(ImportedOnCommandLine, MistakesAreNamedAndNoInputIsReplaced) {
  write_model("GCNConv.pt2");
  scratch.write("weighted.pt2", zoo.bytes("GraphConv.pt2"));
  const std::string before = text_of("in.npz");
  expect_failure("predict --model GCNConv.pt2 --inputs in.npz --out in.npz", 2, "in.npz");
  EXPECT_EQ(text_of("in.npz"), before);
  expect_failure("predict --model GCNConv.pt2 --out o.npy", 2, "--inputs");
  expect_failure("predict --model GCNConv.pt2 --inputs in.npz --out o.csv", 2, "needs --dataset");
  expect_failure("predict --model weighted.pt2 --inputs in.npz --out o.npy", 1,
                 "lacks the inputs 'edge_weight'");
  expect_failure("predict --model absent.onnx --inputs in.npz --out o.npy", 1, "absent.onnx");
}

TEST_F(ImportedOnCommandLine, InfoListsInputsParametersAndMissingOps) {
  write_model("GCNConv.pt2");
  const nlohmann::json facts = gnn("info GCNConv.pt2 --json").json();
  EXPECT_EQ(facts["parameters"], 25);
  EXPECT_EQ(facts["inputs"][1]["name"], "edge_index");
  EXPECT_EQ(facts["inputs"][1]["shape"][0], 2);
  EXPECT_TRUE(facts["missing_ops"].empty());
  scratch.write("lacking.pt2", zoo.bytes("odd.lacking.pt2"));
  EXPECT_THAT(gnn("info lacking.pt2").out, HasSubstr("aten::lgamma"));
}

TEST_F(ImportedOnCommandLine, TheExampleInCFollowsItsForcesDownhill) {
  const std::string model = zoo.path("potential.pt2");
  const Tensor pos = tensor<double>({{0, 0, 0}, {0.96, 0, 0}, {-0.24, 0.93, 0}});
  const auto in_cpp = import_model(model);
  in_cpp->to(DType::Float64);
  const Tensor energy =
      in_cpp->forward(pos, tensor({4, 1, 1}), tensor({{0, 0, 1, 1, 2, 2}, {1, 2, 0, 2, 0, 1}}));
  const Outcome outcome = run(fmt::format("forces_from_c '{}'", model));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_NEAR(std::stod(outcome.out.substr(7)), energy.item<double>(), 1e-8);
  EXPECT_LT(number_after(outcome.out, "energy "), energy.item<double>() - 1e-8);
}

}  // namespace
}  // namespace gnn::test
