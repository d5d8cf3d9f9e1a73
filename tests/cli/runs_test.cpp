// Configs, checkpoints and reports of `gnn train`, and `gnn eval`.

#include "io/internal/file.h"
#include "tests/cli/run_program.h"
#include "tests/io/support.h"

namespace gnn::test {
namespace {

using Json = nlohmann::json;
using ::testing::HasSubstr;
using ::testing::Not;

class Runs : public ::testing::Test {
 protected:
  /// `@` stands for the test's folder.
  Outcome gnn(std::string arguments, const std::string& before = "") const {
    for (size_t at = 0; (at = arguments.find('@')) != std::string::npos;) {
      arguments.replace(at, 1, folder_.path());
    }
    return run("gnn " + arguments, before);
  }
  std::string read(const char* name) const { return detail::read_file(path(name), 1 << 30); }
  void write(const char* name, const std::string& text) const {
    detail::write_file_atomically(path(name), text);
  }
  std::filesystem::path path(const char* name) const { return folder_.path() / name; }

 private:
  io_testing::TemporaryFolder folder_;
};

TEST_F(Runs, EndWithTheSameBitsAfterAKillOrCtrlC) {
  const std::string train =
      "train --dataset generated --precision fp16 --schedule cosine --epochs 400 --resume --json ";
  const Json alone = gnn(train + "--checkpoint @/alone.h5 --out @/alone").json();
  for (const auto& [signal, status] : {std::pair("KILL", 137), std::pair("INT", 130)}) {
    std::filesystem::remove(path("cut.h5"));
    // It signals the program once the first checkpoint is there.
    const std::string interrupter = fmt::format(
        R"(sh -c '(while [ ! -e {} ] && kill -0 $$; do sleep 0.01; done; kill -{} $$) & exec "$@"' sh)",
        path("cut.h5").string(), signal);
    const std::string flags = "--checkpoint @/cut.h5 --checkpoint-every 7 --out @/cut";
    EXPECT_EQ(gnn(train + flags, interrupter).status, status);
    const Outcome resumed = gnn(train + flags);
    EXPECT_THAT(resumed.err, HasSubstr("Resuming"));
    EXPECT_EQ(resumed.json()["final_loss"], alone["final_loss"]);
    EXPECT_TRUE(read("cut.h5") == read("alone.h5")) << signal;
    EXPECT_TRUE(read("cut/metrics.jsonl") == read("alone/metrics.jsonl")) << signal;
  }
  const Json scores = gnn("eval --checkpoint @/alone.h5 --json").json();
  EXPECT_EQ(scores["test_accuracy"], alone["test_accuracy"]);
  EXPECT_EQ(scores["precision"], "fp16 O2");
  EXPECT_NEAR(gnn("eval --checkpoint @/alone.h5 --json --precision fp32").json()["test_accuracy"],
              alone["test_accuracy"], 0.01);
  EXPECT_NE(gnn("eval --checkpoint @/alone.h5 --json --last").json()["val_loss"],
            scores["val_loss"]);
  EXPECT_EQ(gnn("train --checkpoint @/alone.h5 --resume --json").json()["val_accuracy"],
            alone["val_accuracy"]);
}

TEST_F(Runs, RefuseACheckpointThatTheyWouldSpoil) {
  const std::string train = "train --dataset generated --epochs 2 --checkpoint ";
  ASSERT_EQ(gnn(train + "@/a.h5").status, 0);
  const std::string saved = read("a.h5");
  write("notes.txt", "mine");
  const std::pair<const char*, const char*> mistakes[] = {
      {"@/a.h5 --resume --model gat", R"(model.name was "gcn", and is now "gat")"},
      {"@/a.h5 --resume --lr 0.5", "optimizer.lr was 0.01"},
      {"@/a.h5 --runs 2", "one run"},
      {"@/notes.txt", "not replaced"},
      {"@/notes.txt --resume", "not an HDF5 file"},
      {"@/notes.txt/a.h5", "cannot be written"}};
  for (const auto& [flags, cause] : mistakes) {
    const Outcome outcome = gnn(train + flags);
    EXPECT_NE(outcome.status, 0) << flags;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
    EXPECT_THAT(outcome.err, Not(HasSubstr("Training")));
  }
  EXPECT_EQ(read("notes.txt"), "mine");
  EXPECT_TRUE(read("a.h5") == saved);
  EXPECT_EQ(gnn("train --dataset generated --resume").status, 2);
}

TEST_F(Runs, SaveWhenNobodyReadsTheirProgress) {
  write("a.h5", "");
  const std::string flags = "--dataset generated --max-grad-norm inf --checkpoint @/a.h5 --resume";
  gnn("train --epochs 20 " + flags, R"(sh -c '"$@" 2>&1 | true' sh)");
  const Outcome resumed = gnn("train --epochs 21 --amp-level O1 --json " + flags);
  EXPECT_THAT(resumed.err, HasSubstr("after epoch 20"));
  EXPECT_EQ(resumed.json()["precision"], "fp16 O1");
}

TEST_F(Runs, KeepTheirOutputIfTheyCannotResume) {
  const std::string train =
      "train --dataset generated --epochs 2 --checkpoint @/a.h5 --resume --out @/o";
  ASSERT_EQ(gnn(train).status, 0);
  const std::string before = read("o/metrics.jsonl") + read("o/report.html");
  std::string bytes = read("a.h5");
  bytes[bytes.size() / 2] ^= 1;
  write("a.h5", bytes);
  EXPECT_THAT(gnn(train).err, HasSubstr("damaged"));
  EXPECT_TRUE(read("o/metrics.jsonl") + read("o/report.html") == before);
}

TEST_F(Runs, LayerFlagsOverAConfig) {
  write("run.json",
        "\xEF\xBB\xBF{\"Data\": \"Generated\", \"model\": {\"name\": \"SAGE\", \"hidden\": 8},\r\n"
        R"("optimizer": {"name": "sgd", "lr": 0.5, "momentum": 0.9, "nesterov": true},
           "schedule": {"name": "step", "step_size": 2, "gamma": 0.5}, "epochs": 9,
           "precision": "bf16", "amp_level": "O1"})");
  const Json result = gnn("train --config @/run.json --epochs 3 --optimizer rmsprop --precision "
                          "fp32 --out @/o --json")
                          .json();
  const Json config = Json::parse(read("o/config.json"));
  EXPECT_EQ(config["model"], Json({{"name", "sage"}, {"hidden", 8}}));
  EXPECT_EQ(config["optimizer"]["momentum"], 0.9);
  EXPECT_FALSE(config["optimizer"].contains("nesterov"));
  EXPECT_EQ(result["precision"], "fp32");
  std::istringstream lines(read("o/metrics.jsonl"));
  std::vector<double> rates;
  for (std::string line; std::getline(lines, line);) rates.push_back(Json::parse(line)["lr"]);
  EXPECT_THAT(rates, ::testing::ElementsAre(0.5, 0.5, 0.25));
  EXPECT_EQ(gnn("train --config @/o/config.json --json").json()["final_loss"],
            result["final_loss"]);
}

TEST_F(Runs, NameWhatIsWrongInAConfig) {
  const std::pair<const char*, const char*> mistakes[] = {
      {R"({"epoch": 3})", "did you mean 'epochs'"},
      {R"({"optimiser": "sgd"})", "did you mean 'optimizer'"},
      {R"({"optimizer": {"name": "sgd", "momentun": 1}})", "did you mean 'momentum'"},
      {R"({"optimizer": {"momentum": 1}})", "unknown key 'momentum'"},
      {R"({"schedule": "cosin"})", "cosine"},
      {R"({"model": "gcn\u0000"})", "did you mean 'gcn'"},
      {R"({"model": 3})", "a name or an object"},
      {R"({"epochs": "3"})", "whole number"},
      {R"({"runs": 0})", "at least 1"},
      {R"({"seed": 1, "Seed": 2})", "twice"},
      {R"({"epochs": 3,})", "line 1"}};
  for (const auto& [text, cause] : mistakes) {
    write("run.json", text);
    const Outcome outcome = gnn("train --dataset generated --config @/run.json");
    EXPECT_EQ(outcome.status, 1) << text;
    EXPECT_THAT(outcome.err, ::testing::AllOf(HasSubstr("run.json"), HasSubstr(cause)));
  }
}

TEST_F(Runs, LeaveAReportEvenIfTheyFail) {
  const Outcome outcome = gnn("train --dataset generated --patience 3 --runs 2 --out @/o --json");
  EXPECT_LT(outcome.json()["epochs"], 200);
  EXPECT_THAT(outcome.err, ::testing::ContainsRegex("[0-9]/s  0:00 left"));
  EXPECT_THAT(outcome.err, Not(HasSubstr("\r")));
  const std::string page = read("o/report.html");
  for (const char* part :
       {"<polyline", "Loss scale", "Confusion matrix", "&#34;patience&#34;: 3"}) {
    EXPECT_THAT(page, HasSubstr(part));
  }
  EXPECT_THAT(page, Not(::testing::ContainsRegex("src=|href=|http|nan")));
  EXPECT_EQ(gnn("train --dataset generated --lr 1e30 --out @/o").status, 1);
  EXPECT_THAT(read("o/report.html"), HasSubstr("did not finish: fit: the loss is"));
}

}  // namespace
}  // namespace gnn::test
