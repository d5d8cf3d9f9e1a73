// ONNX's own tests of single ops, which scripts/test unpacks from the onnx package.

#include <gnn/gnn.h>

#include <set>

#include "importer/src/ops/op_table.h"
#include "importer/src/readers/readers.h"
#include "tests/importer/zoo.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_DEVICES(OnnxNodes);

/// None if the file is refused for a type, an op or an opset.
std::optional<std::set<std::string>> accepted_ops_of(const std::filesystem::path& file) try {
  const importer::OpGraph graph = importer::read_onnx(file);
  if (!importer::missing_ops(graph).empty()) return {};
  std::set<std::string> ops;
  for (const importer::Step& step : graph.steps) ops.insert(step.op);
  return ops;
} catch (const Error& error) {
  EXPECT_THAT(error.what(), ::testing::ContainsRegex("which gnn lacks|gnn reads opsets"));
  return {};
}

void expect_outputs(const std::filesystem::path& folder, Device device) {
  std::vector<Tensor> inputs, expected;
  for (const auto& [name, array] : read_npz(folder / "arrays.npz"))
    (name.starts_with("input") ? inputs : expected).push_back(array.to(device));
  const auto model = import_model(folder / "model.onnx");
  model->to(device);
  const std::vector<Tensor> outputs = model->forward_all(inputs);
  ASSERT_EQ(outputs.size(), expected.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    const DType dtype = expected[i].dtype();
    EXPECT_EQ(outputs[i].dtype(), dtype);
    // The expected values are NumPy's, with its own rounding.
    EXPECT_TRUE(is_close(outputs[i], Array(expected[i]),
                         !is_floating(dtype) ? 0
                         : is_half(dtype)    ? 4e-3
                                             : 1e-4));
  }
}

TEST_P(OnnxNodes, EachAcceptedOpPassesItsOwnTests) {
  GNN_SKIP_WITHOUT_ONNX();
  const std::filesystem::path cases =
      std::filesystem::path(program_folder()) / "../onnx-node-tests";
  if (!std::filesystem::exists(cases)) GTEST_SKIP() << "the build lacks onnx-node-tests/";
  // ONNX's tests of these return sequences, which no model here may. The next test has them.
  std::set<std::string> tested = {"SplitToSequence", "SequenceAt"};
  int count = 0;
  for (const std::filesystem::path& folder : std::filesystem::directory_iterator(cases)) {
    const std::string name = folder.filename();
    SCOPED_TRACE(name);
    const auto ops = accepted_ops_of(folder / "model.onnx");
    // Their masks are those of NumPy's generator.
    if (!ops || (name.starts_with("test_training_dropout") && name.find("zero_ratio") == name.npos))
      continue;
    EXPECT_NO_THROW(expect_outputs(folder, device()));
    tested.insert(ops->begin(), ops->end());
    ++count;
  }
  RecordProperty("cases", count);
  importer::OpTable table;
  using namespace importer;
  for (const auto add :
       {add_onnx_arithmetic, add_onnx_layers, add_onnx_shapes, add_onnx_indexing, add_recurrent})
    add(table);
  for (const auto& [op, function] : table.ops)
    EXPECT_TRUE(tested.contains(op) || op.starts_with("aten::")) << op << " has no test";
}

TEST(OnnxSequences, ServeInsideAModel) {
  GNN_SKIP_WITHOUT_ONNX();
  EXPECT_TRUE(has_values(Zoo().open("odd.sequence.onnx")->forward(tensor({1, 2, 3, 4})), {3, 4}));
}

}  // namespace
}  // namespace gnn::test
