#include <gnn/datasets/ba_shapes.h>
#include <gnn/gnn.h>
#include <gnn/pipeline/explain_node.h>

#include "tests/cli/in_folder.h"

namespace gnn::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kMarkup = "<img src=x onerror=alert(1)>&";

class ExplainCommand : public InFolder {
 protected:
  /// A ring, in which a node's label is the plan of the node before it. All names hold markup.
  void train_on_ring(const std::string& flags, int epochs) const {
    const auto is_pro = [](int i) { return i * i % 7 < 2; };
    scratch.write("edges.csv", table_text("source,target", 42, [](int i) {
                    return fmt::format("{0}{1},{0}{2}", kMarkup, i, (i + 1) % 42);
                  }));
    scratch.write("nodes.csv",
                  table_text(fmt::format("id,age,plan{},label", kMarkup), 42, [&](int i) {
                    return fmt::format("{0}{1},{2},{0}{3},{0}{4}", kMarkup, i, i * 17 % 50,
                                       is_pro(i) ? "pro" : "basic", is_pro(i + 41) ? "yes" : "no");
                  }));
    train(flags, epochs);
  }

  Outcome explain(const std::string& flags) const {
    return gnn(fmt::format("explain --checkpoint run.h5 --node '{}9' {}", kMarkup, flags));
  }
};

TEST_F(ExplainCommand, NamesTheLinkAndTheColumnAsText) {
  train_on_ring("", 30);
  const nlohmann::json why = explain("--out why.html --json").json();
  EXPECT_EQ(why["output"], kMarkup + std::string("yes"));
  EXPECT_EQ(why["edges"][0]["source"], kMarkup + std::string("8"));
  EXPECT_EQ(why["edges"][0]["target"], kMarkup + std::string("9"));
  EXPECT_EQ(why["columns"][0]["name"], std::string("plan") + kMarkup);
  EXPECT_GT(why["columns"][0]["others"], 1);
  EXPECT_LT(why["without_links"], why["result"]);

  const std::string page = text_of("why.html");
  EXPECT_THAT(page, HasSubstr("plan&#60;img src=x onerror=alert(1)&#62;&#38;"));
  for (const char* never : {"<img", "<script", "href", "url(", "nan"})
    EXPECT_THAT(page, Not(HasSubstr(never)));

  const std::pair<const char*, const char*> refused[] = {
      {"--out run.h5", "must end in .html"},
      {"--out why.html --output 2", "below 2"},
      {"--out why.html --method attention", "no layer with attention"}};
  for (const auto& [flags, words] : refused) EXPECT_THAT(explain(flags).err, HasSubstr(words));
  EXPECT_EQ(text_of("why.html"), page);
  EXPECT_REFUSED(explain_node(scratch / "run.h5", {"9"}), "no node '9'");
}

using SlowExplainCommand = ExplainCommand;

TEST_F(SlowExplainCommand, ExplainsWhatPredictGivesWithEveryModel) {
  for (const char* flags :
       {"gcn", "gat", "gatv2", "gin", "appnp", "sage --fanout 2,2", "edge_sage"}) {
    std::filesystem::remove(scratch / "run.h5");
    train_on_ring(std::string("--model ") + flags, 3);
    const PredictorOptions quiet{.on_note = [](const std::string&) {}};
    const Predictor predictor(scratch / "run.h5", quiet);
    const Tensor out = predictor.predict(predictor.read()).out[9];
    const NodeExplanation why =
        explain_node(scratch / "run.h5", {kMarkup + std::string("9")}, quiet);
    EXPECT_NEAR(why.result, amax(softmax(out)).item(), 1e-5) << flags;
    EXPECT_FALSE(why.links.empty()) << flags;
    if (!std::string_view(flags).starts_with("gat")) continue;
    for (const char* method : {"attention", "gnn_explainer"}) {
      const NodeExplanation other =
          explain_node(scratch / "run.h5", {why.nodes[0].id, method}, quiet);
      EXPECT_TRUE(other.edges.at(0).score > 0 && other.edges.at(0).score <= 1) << method;
    }
  }
}

TEST_F(SlowExplainCommand, RanksTheEdgesOfPlantedHouses) {
  const Data graph = ba_shapes();
  const auto ends = graph.edge_index.to_tensor().t().to_vector<int64_t>();
  scratch.write("edges.csv", table_text("source,target", int(graph.num_edges()), [&](int i) {
                  return fmt::format("{},{}", ends[2 * i], ends[2 * i + 1]);
                }));
  scratch.write("nodes.csv", table_text("id,noise,label", 700, [&](int i) {
                  return fmt::format("{},0.{},{}", i, i * 37 % 101, graph.y[i].item<int64_t>());
                }));
  train("", 200);
  // As in PyG's example, the edges within three hops of each node compete.
  std::vector<Tensor> scores, truth;
  for (int64_t node = 400; node < 700; node += 37) {
    std::map<std::string, double> found;
    for (const auto& edge : explain_node(scratch / "run.h5", {std::to_string(node)}).edges)
      found[edge.source + "," + edge.target] = std::abs(edge.score);
    std::vector<double> all;
    for (size_t i = 0; i < ends.size(); i += 2)
      all.push_back(found[fmt::format("{},{}", ends[i], ends[i + 1])]);
    const Tensor near = k_hop_subgraph(tensor({node}), 3, graph.edge_index).edge_mask;
    scores.push_back(tensor(all)[near]);
    truth.push_back(graph.edge("edge_mask")[near]);
  }
  EXPECT_GT(roc_auc(cat(scores), cat(truth)), 0.9);
}

TEST(SlowExamples, ExplainMotifs) {
  EXPECT_GT(number_after(run("explain_motifs").out, "edge AUC"), 0.9);
}

}  // namespace
}  // namespace gnn::test
