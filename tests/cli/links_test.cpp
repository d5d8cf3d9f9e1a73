// Related tables, links and triples on the command line.

#include "tests/cli/in_folder.h"
#include "tests/pipeline/typed_files.h"
#include "tests/support/planetoid.h"

namespace gnn::test {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

using TypedFiles = InFolder;

TEST_F(TypedFiles, ShowTheSchemaThatWasFound) {
  write_movie_tables(scratch);
  constexpr const char* kLine = "relation movies.studioId: movies -> studios, 30 edges";
  EXPECT_THAT(gnn("info db").out, HasSubstr(kLine));
  EXPECT_THAT(gnn("train --dataset db --label movies.genre --epochs 1").err, HasSubstr(kLine));
  EXPECT_EQ(gnn("info db --json").json()["nodes"], 24 + 30 + 3);
  write_taste_triples(scratch);
  EXPECT_EQ(gnn("info kg --json").json()["entities"], 12);
}

TEST_F(TypedFiles, KeepTheirSchemaInTheCheckpoint) {
  scratch.write("db/people.csv", table_text("id,ReportsTo,team", 40, [](int i) {
                  return fmt::format("{},{},t{}", i + 1, i % 4 + 1, i % 4);
                }));
  scratch.write("keys.json", R"({"tables": {"people": {"references": {"ReportsTo": "people"}}}})");
  const auto trained = gnn("train --dataset db --schema keys.json --label team --epochs 30 "
                           "--checkpoint run.h5 --json")
                           .json();
  EXPECT_EQ(trained["test_accuracy"], 1);
  std::filesystem::remove(scratch / "keys.json");
  std::filesystem::rename(scratch / "db", scratch / "moved");
  EXPECT_EQ(gnn("eval --checkpoint run.h5 --dataset moved --json").json()["test_accuracy"], 1);
  EXPECT_THAT(predictions("--dataset moved"), HasSubstr("\n40,t3,"));
}

TEST_F(TypedFiles, GiveRecommendationsWithTheirOwnIdsAsText) {
  scratch.write("links.csv", "user,item\n=ann,\"a,b\"\n=ann,c\nbob,c\nbob,d\ncy,d\ncy,\"a,b\"\n");
  gnn("train --dataset links.csv --task link --epochs 1 --checkpoint run.h5 --out run --json")
      .json();
  EXPECT_THAT(text_of("run/report.html"), HasSubstr("<h2>AUC</h2>"));
  EXPECT_THAT(predictions("--top 10"),
              ::testing::MatchesRegex("source,target,score,rank\n'=ann,d,[^,]+,1\n"
                                      "bob,\"a,b\",[^,]+,1\ncy,c,[^,]+,1\n"));
  EXPECT_EQ(gnn("predict --checkpoint run.h5 --for =ann --out p.jsonl --json").json()["rows"], 1);
  EXPECT_THAT(text_of("p.jsonl"), StartsWith(R"({"source":"=ann","target":"d","score":)"));
  // In a later file, a new user gets recommendations too.
  scratch.write("later.csv", "item,user\nc,dee\nd,bob\n");
  EXPECT_THAT(predictions("--dataset later.csv"), HasSubstr("\ndee,d,"));
  for (const char* out : {"links.csv", "p.npy"})
    EXPECT_EQ(gnn(fmt::format("predict --checkpoint run.h5 --out {}", out)).status, 2) << out;
}

TEST_F(TypedFiles, WithRandomLinksScoreByChanceThoughEachIsListedThrice) {
  std::mt19937 random(5);
  scratch.write("links.csv", table_text("source,target", 2000, [&](int) {
                  const auto one = random() % 150, other = random() % 150;
                  return fmt::format("{0},{1}\n{1},{0}\n{0},{1}", one, other);
                }));
  // With one more row, the links have a direction.
  scratch.write("directed.csv", text_of("links.csv") + "0,150\n");
  for (const char* file : {"links.csv", "directed.csv"}) {
    const auto scores =
        gnn(fmt::format("train --dataset {} --task link --hidden 32 --lr 0.05 --epochs 5 "
                        "--checkpoint run.h5 --json",
                        file))
            .json();
    EXPECT_NEAR(scores["test_auc"], 0.5, 0.1) << file;
  }
  const std::string known = '\n' + text_of("links.csv");
  std::istringstream lines(predictions("--top 3"));
  int count = 0;
  for (std::string source, target, rest;
       std::getline(std::getline(std::getline(lines, source, ','), target, ','), rest);) {
    if (count++ == 0) continue;
    EXPECT_NE(source, target);
    EXPECT_EQ(known.find(fmt::format("\n{},{}\n", source, target)), known.npos);
  }
  EXPECT_EQ(count, 1 + 3 * 151);
}

TEST_F(TypedFiles, RefuseByNameWhatTheirTaskCannotHonour) {
  write_movie_tables(scratch);
  for (const auto& [flags, words] : {std::pair("db/ratings.csv --task link --fanout 5", "--fanout"),
                                     {"db --label genre --shard-features", "--shard-features"}}) {
    const Outcome outcome = gnn(fmt::format("train --dataset {}", flags));
    EXPECT_EQ(outcome.status, 2) << flags;
    EXPECT_THAT(outcome.err, HasSubstr(words));
  }
}

TEST_F(TypedFiles, RefuseToChangeWhatACheckpointHasSettled) {
  write_movie_tables(scratch);
  gnn("train --dataset db --relation ratings --epochs 1 --checkpoint run.h5 --json").json();
  EXPECT_THAT(predictions("--dataset db --relation ratings"), StartsWith("source,target,"));
  for (const char* flag : {"--relation movies.studioId", "--split 1", "--schema other.json"}) {
    EXPECT_THAT(gnn(fmt::format("eval --checkpoint run.h5 {}", flag)).err,
                HasSubstr("cannot change"));
  }
}

nlohmann::json scores_by_default(const std::string& flags) {
  return run("gnn train --json --dataset " + flags).json();
}

TEST(SlowLinks, MeetTheBoundOnCora) {
  GNN_SKIP_WITHOUT_PLANETOID();
  EXPECT_GE(scores_by_default("cora --task link")["test_auc"], 0.885);
}

TEST(SlowLinks, MeetTheBoundOnUmls) {
  GNN_SKIP_WITHOUT("kg/umls");
  EXPECT_GE(scores_by_default(public_data("kg/umls"))["test_mrr"], 0.93);
}

TEST(SlowLinks, MeetTheBoundOnChinook) {
  GNN_SKIP_WITHOUT("tables/chinook");
  const std::string folder = public_data("tables/chinook");
  EXPECT_GE(scores_by_default(folder + " --relation PlaylistTrack")["test_auc"], 0.965);
  EXPECT_GE(scores_by_default(folder + " --label Track.GenreId")["test_accuracy"], 0.9);
}

}  // namespace
}  // namespace gnn::test
