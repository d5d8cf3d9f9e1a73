// Text from a user's files stays text in what the command line writes.

#include "tests/cli/run_program.h"
#include "tests/support/files.h"

namespace gnn::test {
namespace {

TEST(UsersText, IsNoMarkupInTheReportAndNoFormulaInTheCsv) {
  const Scratch scratch;
  // As a table holds each id, and as the predictions do.
  const std::pair<std::string, std::string> ids[] = {{"=1+1", "'=1+1"},
                                                     {"+A1", "'+A1"},
                                                     {"-1+A1", "'-1+A1"},
                                                     {"@SUM(A1)", "'@SUM(A1)"},
                                                     {"\" =A1\"", "' =A1"},
                                                     {"\"\t=A1\"", "\"'\t=A1\""},
                                                     {"\"a,=A1\"", "\"a,=A1\""},
                                                     {"a;=A1", "\"a;=A1\""},
                                                     {"\"a\n=A1\"", "\"a\n=A1\""},
                                                     {"\"a\"\",=A1\"", "\"a\"\",=A1\""}};
  std::string edges = "from,to\n", nodes = "id,<u>size,<u>kind\n";
  for (size_t i = 0; i < std::size(ids); ++i) {
    edges += fmt::format("{0},{0}\n", ids[i].first);
    nodes += fmt::format("{},{},{}\n", ids[i].first, i, i % 2 == 0 ? "=<u>a" : "=</th><u>&lt");
  }
  scratch.write("<u>edges.csv", edges);
  scratch.write("<u>nodes.csv", nodes);
  const auto gnn = [&](const std::string& arguments) {
    const Outcome outcome = run("gnn " + arguments, fmt::format("env -C '{}'", scratch / ""));
    EXPECT_EQ(outcome.status, 0) << outcome.err;
  };
  gnn("train --dataset '<u>edges.csv' --nodes '<u>nodes.csv' --label '<u>kind' --epochs 2 "
      "--checkpoint '<u>run.h5' --out run");
  gnn("predict --checkpoint '<u>run.h5' --out p.csv");

  const std::string report = bytes_of(scratch / "run/report.html");
  EXPECT_EQ(report.find("<u>"), report.npos);
  for (const char* text : {"&#62;edges.csv", "&#62;kind", "=&#60;/th&#62;&#60;u&#62;&#38;lt"}) {
    EXPECT_THAT(report, ::testing::HasSubstr(text));
  }
  const std::string predictions = bytes_of(scratch / "p.csv");
  for (const auto& id : ids) {
    EXPECT_THAT(predictions, ::testing::HasSubstr('\n' + id.second + ",'="));
  }
}

}  // namespace
}  // namespace gnn::test
