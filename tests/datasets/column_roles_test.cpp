// Which column is what.

#include <random>

#include "tests/support/tables.h"

namespace gnn::test {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class ColumnRoles : public TableTest {
 protected:
  static std::string roles_of(const std::vector<Column>& columns) {
    std::string roles;
    for (const Column& column : columns) roles += std::string(to_string(column.role)) + ' ';
    return roles.substr(0, roles.size() - 1);
  }

  const std::string customers = "customer,age\nc1,30\nc2,40\nc3,50\n";
};

TEST_F(ColumnRoles, OfEdgesFollowNamesAndTheNodeTable) {
  const std::string rows = "\nt1,2024-01-05,c1,c2,9.5\nt2,2024-01-06,c3,c1,4\n";
  for (const std::string header :
       {"txn_id,date,sender,receiver,amount", "ref,when,nameOrig,nameDest,sum", "a,b,c,d,e", ""}) {
    const GraphDataset dataset = read(header + rows, customers, {});
    EXPECT_EQ(edges_of(dataset), "c1>c2 c3>c1") << header;
    EXPECT_THAT(roles_of(dataset.edge_columns), HasSubstr("time source target feature")) << header;
  }
  EXPECT_EQ(edges_of(read("x,when,payee,other,sum" + rows, customers, {})), "c2>c1 c1>c3");
  EXPECT_EQ(
      edges_of(read("source,destination,p,q\nweb,shop,c1,c2\napp,bank,c3,c1\n", customers, {})),
      "c1>c2 c3>c1");
  EXPECT_EQ(edges_in("from_bank,from_account,to_bank,to_account\nx,a,y,b\n"), "a>b");
  EXPECT_EQ(edges_in("a,b,kind\n1,2,1\n2,1,2\n"), "1>2 2>1");
  EXPECT_EQ(edges_of(read("2,1,2\n3,2,1\n4,1,1\n", "id,f\n1,0\n2,0\n", {})), "1>2 2>1 1>1");
  EXPECT_EQ(edges_in("ann\tknows\tbob\nbob\tlikes\tcy\n"), "ann>bob bob>cy");
  EXPECT_EQ(edges_of(read("txn_id,p,q,amount\n1,2,3,1\n2,3,1,2\n", "id,f\n1,0\n2,0\n3,1\n", {})),
            "2>3 3>1");
}

TEST_F(ColumnRoles, AreAskedForWhereThereIsAChoice) {
  const std::string edges = "p,q,r\nc1,c2,c3\nc2,c3,c1\n";
  EXPECT_REFUSED(read(edges, customers, {}), "'p', 'q', 'r'", "--source COLUMN --target COLUMN");
  EXPECT_EQ(edges_of(read(edges, customers, {.source = "R", .target = "0"})), "c3>c1 c1>c2");
  EXPECT_EQ(edges_of(read(edges, customers, {.ignore = {"q"}})), "c1>c3 c2>c1");
  EXPECT_REFUSED(read("1 2\n", "p,q\n1,2\n2,1\n", {}), "'p', 'q'", "--id COLUMN");
  EXPECT_REFUSED(read("1 2\n", "id,class,target\n1,a,b\n2,a,b\n", {}), "--label COLUMN");
  EXPECT_REFUSED(read("30 40\n", customers, {}), "no id");
  EXPECT_REFUSED(read(edges, {.source = "s"}), "no column 's'", "'p', 'q', 'r'");
  EXPECT_REFUSED(read(edges, {.source = "p", .weight = "p"}), "both source and weight");
  EXPECT_REFUSED(read("source,target\nx1,x2\n", customers, {}), "no id", "'x1'", "'c3'", "--id");
}

TEST_F(ColumnRoles, OfNodesFollowTheEdges) {
  for (const char* nodes :
       {"email,customer_id,age\na@x,7,30\nb@x,9,40\n", ",customer,age\n0,7,30\n1,9,40\n",
        "Unnamed: 0,age,key\n0,30,7\n1,40,9\n", "age,who\n30,7.0\n40,9.0\n"}) {
    const GraphDataset dataset = read("7 9\n", nodes, {});
    EXPECT_THAT(dataset.node_ids, ElementsAre("7", "9")) << nodes;
    EXPECT_TRUE(has_values(dataset.data.x, {30, 40})) << nodes;
  }
  EXPECT_EQ(roles_of(read("1 2\n2 3\n", "id,user_id\n0,1\n1,2\n2,3\n", {}).node_columns),
            "ignored id");
}

TEST_F(ColumnRoles, TakeNoRowNumbersForIds) {
  for (const std::string first : {"", "No", "row_id"}) {
    const GraphDataset dataset = read("from,to\n0,1\n", first + ",user,age\n0,1,30\n1,0,40\n", {});
    EXPECT_EQ(dataset.node_columns[1].role, ColumnRole::Id) << first;
  }
  EXPECT_EQ(roles_of(read("from,to\n1,2\n", ",Unnamed: 0,who\n0,0,3\n1,1,2\n2,2,1\n", {.id = "who"})
                         .node_columns),
            "ignored ignored id");
  EXPECT_EQ(roles_of(read("from,to\n0,1\n", ",who\n0,1\n1,0\n", {}).node_columns), "ignored id");
}

TEST_F(ColumnRoles, AreFoundInOneColumnSavedWithItsIndex) {
  for (const std::string above : {"", "Ages,\n", ",Ages\n"}) {
    const GraphDataset dataset = read("0 1\n", above + ",age\n0,30\n1,40\n", {});
    EXPECT_EQ(roles_of(dataset.node_columns), "id feature") << above;
    EXPECT_THAT(dataset.feature_names, ElementsAre("age")) << above;
  }
  EXPECT_EQ(roles_of(read("0 1\n", ",city\n0,Rome\n1,Oslo\n", {}).node_columns), "id feature");
  EXPECT_EQ(roles_of(read("0 1\n", ",label\n0,a\n1,b\n", {}).node_columns), "id label");
}

TEST_F(ColumnRoles, AreAskedForWhereANameMayMislead) {
  for (const char* edges : {"Author,To,Subject\nann,bob,hi\nbob,ann,re\n",
                            "user_a,user_b,from_year,to_year\n1,2,2001,2003\n2,3,2003,2004\n",
                            "IP A,Src Port,IP B,Dst Port\nh1,4711,h2,80\nh2,4712,h1,80\n"}) {
    EXPECT_REFUSED(read(edges), "--source COLUMN --target COLUMN");
  }
  EXPECT_EQ(edges_in("from_city,to_city,airline,gate\nRome,Oslo,x,p\nOslo,Bern,y,q\n"),
            "Rome>Oslo Oslo>Bern");
  const std::string purchases = table_text("customer_id,vendor,country_code", 90, [](int i) {
    return fmt::format("c{},v{},k{}", i % 40, i % 30, i % 2);
  });
  EXPECT_REFUSED(read(purchases), "'vendor'", "--source COLUMN --target COLUMN");
  EXPECT_REFUSED(read("customer,vendor\n1,1\n2,1\n", "id,f\n1,0\n2,1\n", {}), "--bipartite");
}

TEST_F(ColumnRoles, NeedTheWeightsThatTrainingHad) {
  const std::vector<Column> trained = read("from,to,value\na,b,7\n").edge_columns;
  const Schema schema = {{}, {trained.begin(), trained.end()}};
  EXPECT_REFUSED(read("from,to,sum\na,b,7\n", {.schema = schema}), "'value'", "--weight");
}

TEST_F(ColumnRoles, FindAHeaderAboveWords) {
  for (const char* header :
       {"sender,receiver", "Payer Account,Payee Account", "person,friend", "user_a,user_b"}) {
    EXPECT_EQ(edges_in(fmt::format("{}\nA,B\n", header)), "A>B") << header;
  }
  for (const char* header :
       {"u,v", "Origin City,Destination City", "gene1,gene2", "Name A,Name B"}) {
    EXPECT_EQ(edges_in(fmt::format("{}\nann,bob\n", header)), "ann>bob") << header;
  }
  EXPECT_EQ(edges_in("user1,user2\nuser3,user4\n"), "user1>user2 user3>user4");
  EXPECT_EQ(edges_in("wer,wen\nu1,u2\nu2,u3\n"), "u1>u2 u2>u3");
  EXPECT_EQ(edges_of(read("wer,wen\nann,bob\n", "id,f\nann,1\nbob,2\n", {})), "ann>bob");
  EXPECT_EQ(read("ann,bob\n", "customer,segment\nann,gold\nbob,iron\n", {}).data.num_nodes(), 2);
  const std::string dense =
      table_text("wer,wen", 40, [](int i) { return i % 2 == 0 ? "x,y" : "y,x"; });
  EXPECT_REFUSED(read(dense), "line 1", "--header or --no-header");
  EXPECT_EQ(read(dense, {.header = true}).data.num_edges(), 40);
}

TEST_F(ColumnRoles, KeepTwoKindsOfNodeApart) {
  for (const std::string header :
       {"userId,movieId", "student,course", "buyer,product", "hund,katze"}) {
    EXPECT_REFUSED(read(header + "\n1,1\n2,1\n"), "share their ids", "--bipartite");
  }
  const std::string ratings = "userId,movieId\n1,1\n2,1\n";
  EXPECT_EQ(edges_in(ratings, {.bipartite = true}), "1>movieId:1 2>movieId:1");
  EXPECT_EQ(edges_in(ratings, {.bipartite = false}), "1>1 2>1");
  EXPECT_EQ(edges_of(read(ratings, "movieId,year\n1,1999\n", {.bipartite = true})),
            "userId:1>1 userId:2>1");
  EXPECT_EQ(edges_in("home_team,away_team\n1,1\n2,1\n"), "1>1 2>1");
  EXPECT_EQ(edges_in("employee_id,manager_id\n1,1\n2,1\n"), "1>1 2>1");
}

TEST_F(ColumnRoles, ObeyWhatAFormatDeclares) {
  EXPECT_EQ(read("% bip unweighted\n1 1\n1 2\n2 2\n").data.num_nodes(), 4);
  EXPECT_EQ(edges_in("% sym unweighted\n% 2 2 2\n1 2\n2 2\n"), "1>2 2>2 2>1");
  EXPECT_EQ(edges_in("# Undirected graph: x.txt\n1\t2\n"), "1>2 2>1");
  EXPECT_EQ(edges_in("Source,Target,Type\n1,2,Undirected\n2,3,Directed\n"), "1>2 2>3 2>1");
  EXPECT_EQ(roles_of(read("% asym positive\n1 2 2000 5\n").edge_columns),
            "source target weight time");
}

TEST_F(ColumnRoles, TakeNoTimeForAWeight) {
  for (const std::string time : {"1300000000", "1300000000123", "2011-03-13", "20110313", "2011"}) {
    const GraphDataset dataset = read(fmt::format("1 2 {0}\n2 3 {0}\n", time));
    EXPECT_FALSE(dataset.data.edge_weight.defined()) << time;
    EXPECT_EQ(dataset.edge_columns[2].role, ColumnRole::Time) << time;
  }
  const std::string rated = "1,2,7,1300000000\n2,3,4,1300000450\n";
  EXPECT_EQ(roles_of(read(rated).edge_columns), "source target feature time");
  EXPECT_TRUE(has_values(read(rated, {.weight = "2"}).data.edge_weight, {7, 4}));
  EXPECT_THAT(read(rated, {.undirected = true}).edge_columns[2].numbers, ElementsAre(7, 7, 4, 4));
}

TEST_F(ColumnRoles, TakeNoNamesForClasses) {
  const auto gephi = [](int rows, const char* label) {
    return table_text("Id,Label,pages,side", rows, [&](int i) {
      return fmt::format("{},{}{},{},{}", i, label, i, 100 + i, i % 4 < 3 ? "left" : "right");
    });
  };
  for (const char* label : {"Book ", ""})
    EXPECT_REFUSED(read("0 1\n", gephi(30, label), {}), "--label side");
  EXPECT_REFUSED(read("0 1\n", gephi(2, "Book "), {}), "--label");
  EXPECT_THAT(read("0 1\n", gephi(30, "Book "), {.label = "side"}).class_names,
              ElementsAre("left", "right"));
}

TEST_F(ColumnRoles, TellRepeatedNamesApart) {
  const GraphDataset dataset =
      read("a b\n", "id,score,score,label,label\na,1,2,x,x\nb,3,4,y,y\n", {});
  EXPECT_THAT(dataset.feature_names, ElementsAre("score", "score.1"));
  EXPECT_EQ(roles_of(dataset.node_columns), "id feature feature label ignored");
  const std::string merged = "id,p_x,p_y,p.1\na,0,0,1\nb,1,1,0\n";
  EXPECT_EQ(roles_of(read("a b\n", merged, {.label = "p_x"}).node_columns),
            "id label ignored feature");
}

TEST_F(ColumnRoles, DoNotDependOnTheOrderOfTheColumns) {
  std::mt19937 random(0);
  std::vector<int> order = {0, 1, 2, 3, 4};
  const auto shuffled = [&](const std::vector<std::string>& cells) {
    std::string row;
    for (const int c : order) row += cells[c] + ',';
    return row.substr(0, row.size() - 1);
  };
  for (int trial = 0; trial < 20; ++trial) {
    std::ranges::shuffle(order, random);
    const auto edge = [&](int i) {
      return shuffled({std::to_string(i + 1), std::to_string(1 + i % 9),
                       std::to_string(1 + i * i % 9), fmt::format("2024-02-1{}", i % 9),
                       std::to_string(1 + i % 3)});
    };
    const auto node = [&](int i) {
      return shuffled({fmt::format("m{}@x.org", i), std::to_string(i + 1), std::to_string(20 + i),
                       std::to_string(9 - i), i % 2 == 0 ? "a" : "b"});
    };
    const GraphDataset dataset =
        read(table_text(shuffled({"txn_id", "payer", "payee", "day", "qty"}), 4, edge),
             table_text(shuffled({"mail", "client_no", "age", "rank", "label"}), 9, node), {});
    EXPECT_EQ(edges_of(dataset), "1>1 2>2 3>5 4>1");
    EXPECT_TRUE(has_values(dataset.data.y, {0, 1, 0, 1, 0, 1, 0, 1, 0}));
    EXPECT_THAT(dataset.notes, Contains(HasSubstr("not features: 'mail'")));
  }
}

}  // namespace
}  // namespace gnn::test
