#include <gnn/datasets/summary.h>

#include "tests/support/tables.h"

namespace gnn::test {
namespace {

using namespace std::string_literals;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class EdgeLists : public TableTest {
 protected:
  GraphDataset with_nodes(const std::string& table, const ReadOptions& options = {}) const {
    return read("a b\nb c\n", table, options);
  }
};

TEST_F(EdgeLists, ReadAlikeHoweverTheyAreSaved) {
  for (const char* text : {"5 7\n7 20\n20 5",
                           "5,7\r\n7,20\r\n\r\n20,5\r\n",
                           "5;7\r7;20\r;\r20;5\r",
                           "\uFEFF5\t7\n7\t20\n20\t5\n",
                           "  5    7\n7\t20 \n20 \t 5\n",
                           "# a, comment; here\n% another\n5 7 # why\n7 20\n// more\n20 5\n",
                           "\"5\", \"7\"\n\"7\",\"20\"\n20 , 5\n",
                           "Source|Target\n5|7\n7|20\n20|5\n",
                           "to,from\n7,5\n20,7\n5,20\n",
                           "citing cited\n5 7\n7 20\n20 5\n",
                           "My export,\n,\nsrc,dst\n5,7\n7,20\n20,5\n",
                           "Karate club\nu v\n5 7\n7 20\n20 5\n",
                           "A title of some words\n5 7\n7 20\n20 5\n",
                           "sep=;\n5;7;\n7;20;\n20;5;\n",
                           ",a,b\n0,5,7\n1,7,20\n2,20,5\n",
                           ",0,1\n0,5,7\n1,7,20\n2,20,5\n",
                           "# target source\n7 5\n20 7\n5 20\n",
                           "source,target,tags\n5,7,x;y\n7,20,y;z\n20,5,z;x\n",
                           "5,7,x;y\n7,20,y;z\n20,5,z;x\n",
                           "A, b\nc, d\nfrom;to;w\n5;7;0,5\n7;20;1,5\n20;5;2,5\n",
                           "5.0e+00 7.0e+00\n7.0 20\n2.0e+01 5\n",
                           "5 7 {}\n7 20 {'a': 1, 'b': 2}\n20 5 {}\n"}) {
    EXPECT_EQ(edges_in(text), "5>7 7>20 20>5") << text;
    EXPECT_THAT(read(text).node_ids, ElementsAre("5", "7", "20")) << text;
  }
}

TEST_F(EdgeLists, KeepIdsThatAreHugeOrText) {
  EXPECT_EQ(edges_in("9007199254740993 9007199254740992\n-4 9007199254740993\n"),
            "9007199254740993>9007199254740992 -4>9007199254740993");
  EXPECT_EQ(edges_in("99999999999999999999 99999999999999999998\n"),
            "99999999999999999999>99999999999999999998");
  EXPECT_EQ(edges_in("007 7\n1.10 1.1\n"), "007>7 1.10>1.1");
  EXPECT_EQ(edges_in("source,target\n\"Doe, J\",New York\n\"say \"\"hi\"\"\",\"two\nlines\"\n"),
            "Doe, J>New York say \"hi\">two\nlines");
  EXPECT_EQ(edges_in("ann bob\nbob cy\n"), "ann>bob bob>cy");
  const char* networkx =
      "a b {'weight': 4, 'k': 'x'}\nb c {'k': 'y', 'weight': np.float64(0.5)}\nc a {}\n";
  EXPECT_EQ(edges_in(networkx), "a>b b>c c>a");
  EXPECT_TRUE(has_values(read(networkx).data.edge_weight, {4, 0.5, 1}));
  EXPECT_EQ(edges_in("source;target\nDoe, J;Roe, K\n"), "Doe, J>Roe, K");
  EXPECT_TRUE(read("1 0\n").node_ids.empty());
}

TEST_F(EdgeLists, SayWhatIsInDoubt) {
  const char* text = "wer,wen\nann,bob\n";
  EXPECT_THAT(read(text).notes, ElementsAre(HasSubstr("line 1 is read as an edge")));
  EXPECT_EQ(edges_in(text, {.header = true}), "ann>bob");
  EXPECT_EQ(edges_in("source,target\nann,bob\n", {.header = false}), "source>target ann>bob");
  EXPECT_THAT(read("1 2\n2 3\n3 x\n").notes, ElementsAre(HasSubstr("line 3 has the id 'x'")));
  EXPECT_THAT(read("0,5,6\n1,6,7\n2,7,5\n").notes,
              ElementsAre(HasSubstr("row numbers"), HasSubstr("as the weight")));
  EXPECT_THAT(read("Al bo\nbo al\n").notes, ElementsAre(HasSubstr("'al' and 'Al'")));
  EXPECT_THAT(with_nodes("id,f\na,1\nTotal,1\n").notes,
              Contains(HasSubstr("no edge: 1, such as 'Total'")));
  EXPECT_THAT(read("a,b\n#c,a,d\nb,a\n").notes, ElementsAre(HasSubstr("line 2")));
}

TEST_F(EdgeLists, AreDirectedAndKeepRepeatsUnlessAsked) {
  const char* text = "0;1;0,5\n0;1;2\n1;0;3\n2;2;4\n3;1;5\n";
  const GraphSummary summary = summarize(read(text));
  EXPECT_EQ(summary.duplicate_edges, 1);
  EXPECT_EQ(summary.self_loops, 1);
  EXPECT_EQ(summary.isolated_nodes, 1);
  EXPECT_EQ(summary.in_degree.max, 3);
  EXPECT_EQ(summary.out_degree.max, 2);
  EXPECT_FALSE(summary.is_undirected);
  EXPECT_EQ(edges_in(text, {.undirected = true}), "0>1 1>0 1>3 2>2 3>1");
  const GraphDataset both = read(text, {.undirected = true});
  EXPECT_TRUE(has_values(both.data.edge_weight, {0.5, 0.5, 5, 4, 5}));
  EXPECT_TRUE(summarize(both).is_undirected);
}

TEST_F(EdgeLists, NameTheLineOfABadRow) {
  EXPECT_REFUSED(read("# c\n0 1\n\n2\n3 4\n"), "edges.txt: line 4", "1 field");
  EXPECT_REFUSED(read("0,1\r\n1,2\r\n2,3,4\r\n"), "line 3", "3 fields");
  EXPECT_REFUSED(read("0,1\n1,2\n5 6\n"), "line 3");
  EXPECT_REFUSED(read("ann,bob,x\nbob,cy\ncy,dan\n"), "line 1", "3 fields");
  EXPECT_REFUSED(read("0,1\n1,2\n#N/A,3\n"), "line 3", "#N/A");
  EXPECT_REFUSED(read("0,1\n,2\n"), "line 2", "empty");
  EXPECT_REFUSED(read("0 1 0.5\n1 2 heavy\n"), "line 2", "'heavy' is not a number");
  EXPECT_REFUSED(read("0 1 1\n1 2 1e99\n"), "line 2", "finite");
  EXPECT_REFUSED(read("a,b\nc,d\n\"e,f\ng,h\n"), "line 3", "quote");
  EXPECT_REFUSED(read("0\0 \0"s), "UTF-16");
  EXPECT_REFUSED(read("# nothing\n"), "no rows");
  EXPECT_REFUSED(read("1\n2\n"), "one column");
  EXPECT_REFUSED(read("a " + std::string(2000, 'b')), "1024 bytes");
  EXPECT_GT(scratch.count_refusals("e", "from,to,w\n\"a\",b,1\nb,c,2.5\n",
                                   [](const auto& path) { read_dataset(path); }),
            10);
}

TEST_F(EdgeLists, TakeFeaturesAndLabelsFromANodeTable) {
  const GraphDataset dataset = with_nodes(
      "Staff "
      "list;;;;\r\nName;ID;Age;Team;Pay\r\nBo;b;30;red;1,5\r\nAl;a;20;blue;2\r\nDi;d;40;;3\r\n",
      {.label = "team", .draw_split = false});
  EXPECT_THAT(dataset.node_ids, ElementsAre("b", "a", "d", "c"));
  EXPECT_THAT(dataset.feature_names, ElementsAre("Age", "Pay"));
  EXPECT_THAT(dataset.class_names, ElementsAre("blue", "red"));
  EXPECT_TRUE(has_values(dataset.data.x, {30, 1.5, 20, 2, 40, 3, 0, 0}));
  EXPECT_TRUE(has_values(dataset.data.y, {1, 0, -1, -1}));
  EXPECT_THAT(dataset.notes, Contains(HasSubstr("not features: 'Name'")));
  EXPECT_THAT(dataset.notes, Contains(HasSubstr("such as 'c'")));
  EXPECT_THAT(dataset.notes, Contains(HasSubstr("left out of loss and metrics: 2")));
  EXPECT_TRUE(has_values(with_nodes("id,p,q\na,1,2\nb,3,4\nc,5,6\n", {.features = {{"q"}}}).data.x,
                         {2, 4, 6}));
}

TEST_F(EdgeLists, TellTheTaskFromTheLabels) {
  EXPECT_THAT(with_nodes("a 10\nb 2\nc ?\n").class_names, ElementsAre("2", "10"));
  EXPECT_TRUE(has_values(with_nodes("a 1\nb -1\nc NA\n").data.y, {1, 0, -1}));
  EXPECT_TRUE(has_values(with_nodes("a 16777217\nb 16777216\nc ?\n").data.y, {1, 0, -1}));
  EXPECT_EQ(with_nodes("a 1.5\nb 2\n").task, Task::Regression);
  EXPECT_TRUE(
      has_values(with_nodes("a 1\nb -2\nc 7\n", {.task = Task::Regression}).data.y, {1, -2, 7}));
  const Data data = with_nodes("id,label,split\na,0,Train\nb,1,test\nc,1,valid\n").data;
  EXPECT_TRUE(has_values(data.val_mask, {0, 0, 1}));
  EXPECT_FALSE(data.x.defined());
  const Data flags =
      with_nodes("# id,f,label,train_mask\na,True,1,0\nb,False,None,0\nc,True,0.0,1\n").data;
  EXPECT_TRUE(has_values(flags.x, {1, 0, 1}));
  EXPECT_TRUE(has_values(flags.y, {1, -1, 0}));
  EXPECT_TRUE(has_values(flags.train_mask, {0, 0, 1}));
  EXPECT_FALSE(with_nodes("id,class\na,1\n", {.features = {{"class"}}}).data.y.defined());
  EXPECT_THAT(
      read("1 2\n", {.nodes = scratch.write("n", "paper,0,topic\n1,5,x\n2,6,y\n")}).feature_names,
      ElementsAre("0"));
}

TEST_F(EdgeLists, NameTheFaultOfANodeTable) {
  EXPECT_REFUSED(with_nodes("id,f,kind\na,1,x\n", {.label = "class"}), "nodes.csv", "'f', 'kind'");
  EXPECT_REFUSED(with_nodes("a 1\nb 2\n", {.label = "2"}), "count from 0");
  EXPECT_REFUSED(with_nodes("id,f\na,1\nb,2\na,3\n"), "line 4", "line 2");
  EXPECT_REFUSED(with_nodes("id,f\na,1\nb,2\nc,many\n"), "line 4, column 'f'", "'many'");
  EXPECT_REFUSED(with_nodes("id,f\na,1\nb,1e99\n"), "line 3, column 'f'", "'1e99'");
  EXPECT_REFUSED(with_nodes("id,label\na,1\nb,many\n", {.task = Task::Regression}),
                 "line 3, column 'label'", "'many'");
  EXPECT_REFUSED(with_nodes("id,split\na,train\nb,tset\n"), "line 3, column 'split'", "'tset'");
  EXPECT_REFUSED(read("a b\n", {.label = "kind"}), "none is given");
}

TEST_F(EdgeLists, GetASeededSplitOfTheLabelledNodes) {
  std::string table;
  for (int node = 0; node < 120; ++node) {
    table += fmt::format("{} {}\n", node, node < 100 ? std::to_string(node % 4 / 3) : "NA");
  }
  const auto split = [&](int64_t seed) {
    return read("0 1\n", {.nodes = scratch.write("nodes", table), .split = seed});
  };
  const GraphDataset dataset = split(0);
  const Data& data = dataset.data;
  EXPECT_THAT(dataset.notes, Contains(HasSubstr("seed 0: 60 training, 20 validation and 20 test")));
  const auto train = data.train_mask.to_vector(), val = data.val_mask.to_vector(),
             test = data.test_mask.to_vector();
  for (int node = 0; node < 120; ++node)
    EXPECT_EQ(train[node] + val[node] + test[node], node < 100);
  EXPECT_EQ(std::ranges::count(data.y[data.test_mask].to_vector<int64_t>(), 1), 5);
  EXPECT_EQ(split(0).data.test_mask.to_vector(), test);
  EXPECT_NE(split(1).data.test_mask.to_vector(), test);
}

}  // namespace
}  // namespace gnn::test
