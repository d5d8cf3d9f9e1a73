#include <gnn/datasets/related_tables.h>
#include <gnn/datasets/triples.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/reduce.h>

#include "tests/support/checks.h"
#include "tests/support/files.h"

namespace gnn::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Triples, UmlsHasItsPublishedFigures) {
  GNN_SKIP_WITHOUT("kg/umls");
  ASSERT_TRUE(holds_triples(public_data("kg/umls")));
  const KnowledgeGraph graph = read_triples(public_data("kg/umls"));
  EXPECT_EQ(graph.num_entities(), 135);
  EXPECT_EQ(graph.num_relations(), 46);
  EXPECT_TRUE(graph.notes.empty());
  const auto figures = [](const Tensor& triples) {
    const Tensor columns = triples.t();
    return Shape{triples.size(0), sum(columns[0] * columns[2]).item<int64_t>(),
                 sum(columns[1]).item<int64_t>()};
  };
  EXPECT_EQ(figures(graph.train), (Shape{5216, 22864473, 115914}));
  EXPECT_EQ(figures(graph.val), (Shape{652, 2877859, 14387}));
  EXPECT_EQ(figures(graph.test), (Shape{661, 2833104, 14536}));
}

TEST(Triples, NamesAreTextAndNoTripleStandsTwice) {
  const Scratch scratch;
  scratch.write(
      "train.txt",
      "\xEF\xBB\xBFhead\trelation\ttail\r\nNew York\tin\t#us\r\n\r\n007\tis\t7\r\n007\tis\t7");
  scratch.write("test.txt", "\"007\"  is 7\n\"q in #us\n");
  const KnowledgeGraph graph = read_triples(scratch / "");
  EXPECT_THAT(graph.entities, ElementsAre("\"q", "#us", "007", "7", "New York"));
  EXPECT_THAT(graph.relations, ElementsAre("in", "is"));
  EXPECT_TRUE(has_values(graph.all(), {4, 0, 1, 2, 1, 3, 0, 0, 1}));
  EXPECT_EQ(graph.val.shape(), (Shape{0, 3}));
  EXPECT_EQ(graph.test.shape(), (Shape{1, 3}));
  EXPECT_THAT(graph.notes, ElementsAre(HasSubstr("only the other parts have: 1"),
                                       HasSubstr("train.txt: triples that repeat"),
                                       HasSubstr("test.txt: triples that repeat")));
  EXPECT_REFUSED(read_dataset(scratch / ""), "triples", "--task link");
}

TEST(Triples, BadFilesAreRefusedWithTheirLine) {
  const Scratch scratch;
  const auto read = [&](const std::string& train) {
    scratch.write("train.tsv", train);
    return read_triples(scratch / "");
  };
  EXPECT_REFUSED(read("a\tr\tb\n"), "test.txt");
  EXPECT_FALSE(holds_triples(scratch / ""));
  scratch.write("test.tsv", "a\tr\tc\n");
  EXPECT_FALSE(holds_related_tables(scratch / ""));
  EXPECT_REFUSED(read(""), "train.tsv", "no triples");
  for (const char* line : {"a\tr", "a\t\tb", "a\tr\tb\t1", "a r b c"}) {
    EXPECT_REFUSED(read(std::string("a\tr\tb\n") + line), "train.tsv", "line 2", "a relation");
  }
  EXPECT_REFUSED(read("a\tr\t" + std::string(1025, 'b')), "line 1", "1024 bytes");
  EXPECT_REFUSED(read("B\xE4r\tr\tb\n"), "--encoding");
  EXPECT_EQ(read_triples(scratch / "", "windows-1252").entities[0], "Bär");
}

}  // namespace
}  // namespace gnn::test
