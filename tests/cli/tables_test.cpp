// From tables as people have them to predictions.

#include <random>

#include "tests/cli/in_folder.h"

namespace gnn::test {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

using RealTables = InFolder;

TEST_F(RealTables, TrainOnEachKindOfColumn) {
  const std::function<std::string(int, bool)> kinds[] = {
      [](int, bool is_high) { return is_high ? "red" : "blue"; },
      [](int i, bool is_high) {
        return fmt::format("{}-03-{}", is_high ? 2024 : 2020, 10 + i % 9);
      },
      [](int i, bool is_high) { return is_high ? "#DIV/0!" : std::to_string(i); },
      [](int i, bool is_high) { return fmt::format("\"{},{},0\"", i % 7, int{is_high}); },
      [](int i, bool is_high) { return fmt::format("city{}", i % 20 + (is_high ? 20 : 0)); }};
  for (const auto& cell : kinds) {
    write_nodes("c,label", 400,
                [&](int i) { return fmt::format("{},{}", cell(i / 2, i % 2 == 0), i % 2); });
    EXPECT_EQ(train()["test_accuracy"], 1) << cell(0, true);
  }
}

TEST_F(RealTables, LearnAYearBesideNodesWithNoRow) {
  write_nodes("year,label", 400,
              [](int i) { return fmt::format("{},{}", 2015 + i % 10, i % 10 / 5); });
  scratch.write("edges.csv", loops(420));
  for (const char* flags : {"", "--model gcn"})
    EXPECT_EQ(train(flags)["test_accuracy"], 1) << flags;
}

TEST_F(RealTables, LearnOneHotCitiesBesideAnIncome) {
  std::string header = "label,income";
  for (int city = 0; city < 120; ++city) header += fmt::format(",c{}", city);
  const auto row = [](int i) {
    std::string text = fmt::format("{},{}", i % 2, 20000 + i * 7919 % 50000);
    for (int city = 0; city < 120; ++city) text += i % 120 == city ? ",1" : ",0";
    return text;
  };
  write_nodes(header, 1800, row);
  const auto result = train();
  EXPECT_EQ(result["test_accuracy"], 1);
  write_nodes(header + ",zeros", 1800, [&](int i) { return row(i) + ",0"; });
  EXPECT_EQ(train()["final_loss"], result["final_loss"]);
}

TEST_F(RealTables, LearnFromTheEdgesThatANodeSendsOrReceives) {
  write_nodes("age,label", 400, [](int i) { return fmt::format("{},{}", i / 2 % 3, i % 2); });
  const auto write_edges = [&](const std::function<std::string(int)>& row) {
    scratch.write("edges.csv", table_text("sender,receiver,what", 400, row));
  };
  write_edges(
      [](int i) { return fmt::format("n{},n{},{}.5", i, i * i % 397, 900 * (i % 2) + i % 50); });
  EXPECT_EQ(train()["test_accuracy"], 1);
  write_edges([](int i) { return fmt::format("n{},n{},shop{}", i * i % 397, i, i % 40); });
  for (const char* flags : {"", "--precision fp16", "--fanout 3,3 --batch-size 120"}) {
    EXPECT_EQ(train(flags, 100)["test_accuracy"], 1) << flags;
    EXPECT_EQ(gnn("eval --checkpoint run.h5 --json").json()["test_accuracy"], 1) << flags;
  }
}

TEST_F(RealTables, PredictAlikeHoweverTheColumnsStand) {
  const auto write = [&](const char* edge_form, const char* node_form) {
    const auto line = [](const char* form, const auto&... cells) {
      return fmt::format(fmt::runtime(form), cells...);
    };
    scratch.write("edges.csv", table_text(line(edge_form, "p", "q", "how"), 60, [&](int i) {
                    return line(edge_form, i, i * i % 60, i % 3 == 0 ? "card" : "cash");
                  }));
    scratch.write("nodes.csv",
                  table_text(line(node_form, "customer_id", "score", "score", "churn", "email", ""),
                             60, [&](int i) {
                               return line(node_form, i, i % 2, i % 7, i % 2,
                                           fmt::format("m{}@x", i), 59 - i);
                             }));
  };
  write("{0},{1},{2}", "{0},{1},{2},{3}");
  EXPECT_EQ(train("--label churn")["test_accuracy"], 1);
  const std::string first = predictions();
  for (const char* nodes : {"{4},{0},{1},{2}", "{5},{1},{2},{3},{0}"}) {
    write("{2},{1},{0}", nodes);
    EXPECT_EQ(predictions("--dataset edges.csv --nodes nodes.csv"), first) << nodes;
  }
}

TEST_F(RealTables, KeepAllNamesHoweverLong) {
  const auto write = [&](bool is_reversed) {
    const auto cells = [&](const std::function<std::string(int)>& cell) {
      std::string text;
      for (int c = 0; c < 800; ++c) text += ',' + cell(is_reversed ? 799 - c : c);
      return text;
    };
    write_nodes("label" + cells([](int c) { return fmt::format("{:_>90}", c); }), 20, [&](int i) {
      return fmt::format("{:x>1000}", i % 2) +
             cells([&](int c) { return std::to_string((i + c / 400) % 2); });
    });
  };
  write(false);
  train("--hidden 4");
  const std::string first = predictions();
  EXPECT_THAT(first, HasSubstr("xxx1,"));
  write(true);
  EXPECT_EQ(predictions(), first);
}

TEST_F(RealTables, TrainAlikeOnceConverted) {
  write_nodes("when,city,pay,label", 60, [](int i) {
    return fmt::format("2024-01-{:02},c{},{},{}", 1 + i % 28, i % 4,
                       i % 9 == 0 ? "" : std::to_string(16777217 + i), i % 3);
  });
  const auto direct = train();
  const std::string first = predictions();
  ASSERT_EQ(gnn("convert edges.csv g.h5 --nodes nodes.csv").status, 0);
  EXPECT_EQ(predictions("--dataset g.h5"), first);
  EXPECT_EQ(gnn("train --dataset g.h5 --epochs 40 --json").json()["final_loss"],
            direct["final_loss"]);
  EXPECT_THAT(gnn("info g.h5").out, HasSubstr("nodes  feature  date      \"when\"\n"));
}

TEST_F(RealTables, KeepTheirEncodingAndTheirGaps) {
  write_nodes(
      "Gr\xf6\xdf"
      "e,label",
      60, [](int i) {
        return fmt::format("{},{}", i % 3, i % 3 == 0 ? "B\xe4r" : i % 3 == 1 ? "NA" : "Wolf");
      });
  EXPECT_THAT(gnn("info edges.csv --nodes nodes.csv").err, HasSubstr("line 1"));
  EXPECT_EQ(train("--encoding windows-1252 --missing ''")["test_accuracy"], 1);
  EXPECT_THAT(predictions("--dataset edges.csv --nodes nodes.csv"),
              StartsWith("id,class,confidence\nn0,Bär,"));
  EXPECT_THAT(text_of("p.csv"), HasSubstr("\nn1,NA,"));
}

TEST_F(RealTables, KeepTheirTestNodesWhenSorted) {
  std::mt19937 random(0);
  std::vector<std::string> rows(120);
  for (size_t i = 0; i < rows.size(); ++i)
    rows[i] = fmt::format("n{},{},{},c{}", i, random() % 99, random() % 99, random() % 2);
  const auto write = [&](int count) {
    scratch.write("edges.csv", loops(count));
    scratch.write("nodes.csv", table_text("id,a,b,label", count, [&](int i) { return rows[i]; }));
  };
  write(100);
  train();
  const auto first = gnn("eval --checkpoint run.h5 --json").json();
  std::ranges::shuffle(rows, random);
  write(120);
  const auto later = gnn("eval --checkpoint run.h5 --json").json();
  EXPECT_EQ(later["test_accuracy"], first["test_accuracy"]);
  EXPECT_NEAR(later["val_loss"], first["val_loss"], 1e-5);
}

TEST_F(RealTables, StandBesideTheMajorityAndBalanceTheirClasses) {
  // Every "yes" has the flag, and is outnumbered there by two to one.
  write_nodes("flag,label", 1000, [](int i) {
    return fmt::format("{},{}", int{i % 10 < 3}, i % 10 == 0 ? "yes" : "no");
  });
  const auto plain = train(), balanced = train("--balance");
  EXPECT_EQ(plain["majority_accuracy"], 0.9);
  EXPECT_EQ(plain["test_accuracy"], 0.9);
  EXPECT_EQ(plain["test_balanced_accuracy"], 0.5);
  // With recall 1 and a share f of false alarms, both are 1 - f / 2.
  EXPECT_NEAR(plain["test_roc_auc"], balanced["test_balanced_accuracy"], 1e-6);
  const double alarms = 2 * (1 - balanced["test_balanced_accuracy"].get<double>());
  EXPECT_NEAR(alarms, 2.0 / 9, 0.08);
  EXPECT_NEAR(plain["test_average_precision"], 1 / (1 + 9 * alarms), 1e-5);
  EXPECT_GT(balanced["test_f1"], plain["test_f1"]);
  EXPECT_THAT(gnn("eval --checkpoint run.h5").out,
              HasSubstr("majority class, \"no\", gives 90.0 %"));
}

TEST_F(RealTables, TrainGinInHalfPrecisionOnDenseGraphsAndHubs) {
  write_nodes("f,label", 600, [](int i) { return fmt::format("{0},{0}", i % 2); });
  std::string complete, star;
  for (int i = 0; i < 600 * 600; ++i) complete += fmt::format("n{} n{}\n", i / 600, i % 600);
  for (int i = 0; i < 200'000; ++i) star += "n1 n0\nn0 n3\n";
  for (const std::string& edges : {complete, star}) {
    scratch.write("edges.csv", edges);
    EXPECT_LT(gnn("train --dataset edges.csv --nodes nodes.csv --model gin --precision fp16 "
                  "--epochs 10 --json")
                  .json()["final_loss"],
              1);
  }
}

TEST_F(RealTables, GiveTheirIdsBackAsTheyWere) {
  scratch.write("edges.csv",
                table_text("from,to", 10, [](int i) { return fmt::format("@a{0},@a{0}", i); }));
  scratch.write("nodes.csv", table_text("id,f,label", 10, [](int i) {
                  return fmt::format("@a{0},{1},c{1}", i, i % 2);
                }));
  train();
  const Outcome csv = gnn("predict --checkpoint run.h5 --out p.csv --json");
  EXPECT_EQ(csv.json()["guarded_cells"], 10);
  EXPECT_THAT(csv.err, HasSubstr("10, such as \"@a0\"; --out FILE.jsonl"));
  EXPECT_EQ(gnn("predict --checkpoint run.h5 --out p.jsonl").status, 0);
  EXPECT_THAT(text_of("p.jsonl"), StartsWith(R"({"id":"@a0","class":"c0","confidence":)"));
}

TEST_F(RealTables, ConvertOneLongIdInLittleRoom) {
  scratch.write("edges.csv", table_text("from,to", 20'000, [](int i) {
                  return fmt::format("n{},{}", i, std::string(i == 5 ? 1000 : 1, 'x'));
                }));
  ASSERT_EQ(gnn("convert edges.csv g.h5").status, 0);
  EXPECT_LT(text_of("g.h5").size(), 20'000U * (16 + 20));
}

}  // namespace
}  // namespace gnn::test
