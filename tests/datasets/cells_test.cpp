// What a table's cells hold.

#include <cmath>

#include "tests/support/tables.h"

namespace gnn::test {
namespace {

using namespace std::string_literals;
using ::testing::Contains;
using ::testing::DoubleEq;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsNan;
using ::testing::Pointwise;

class TableCells : public TableTest {
 protected:
  using Texts = std::vector<std::string>;

  Column column(const Texts& cells, const ReadOptions& options = {}, char separator = '\t') const {
    return with_column("c", cells, options, separator).node_columns.at(1);
  }

  Texts classes(const Texts& labels, const ReadOptions& options = {}) const {
    return with_column("label", labels, options).class_names;
  }

  static Texts cells_of(int count, const std::function<std::string(int)>& cell) {
    Texts cells;
    cells.reserve(count);
    for (int i = 0; i < count; ++i) cells.push_back(cell(i));
    return cells;
  }
};

TEST_F(TableCells, HoldNumbersAsSpreadsheetsShowThem) {
  const std::vector<double> amounts = {1234.5, -7, 2000000};
  for (const Texts& cells :
       {Texts{"1,234.50", "(7)", "2,000,000"}, Texts{"$1,234.50", "-$7.00", "$2,000,000"},
        Texts{"1.234,50 €", "-7,00 €", "2.000.000 €"},
        Texts{"1\u00a0234,5", "−7", "2\u202f000\u202f000"},
        Texts{"1234.5 kg", "-7 kg", "2,000,000 kg"}, Texts{"１２３４．５", "-7", "2000000"},
        Texts{"1'234.5", "-7", "2E+06"}, Texts{"123450%", "-700 %", "200000000%"}}) {
    EXPECT_THAT(column(cells).numbers, Pointwise(DoubleEq(), amounts)) << cells[0];
  }
  EXPECT_THAT(column({"9007199254740991", "0.01"}).numbers, ElementsAre(0x1p53 - 1, 0.01));
  EXPECT_REFUSED(column({"1,234", "999"}), "line 2, column 'c'", "--decimal-comma");
  EXPECT_THAT(column({"1,234", "999"}, {.decimal_comma = false}).numbers, ElementsAre(1234, 999));
  EXPECT_THAT(column({"\"1,234\"", "999"}, {}, ',').numbers, ElementsAre(1234, 999));
  EXPECT_THAT(read("a b\n", "id;p;q\na;1.234;0,5\nb;999;2\n", {}).node_columns[1].numbers,
              ElementsAre(1234, 999));
  EXPECT_THAT(column({"Yes", "no", ""}).numbers, ElementsAre(1, 0, IsNan()));
}

TEST_F(TableCells, HoldMoneyAsAccountsShowIt) {
  for (const Texts& cells :
       {Texts{"\" $ 1,234.50 \"", "\" $ (7.00)\"", "\" $ -   \""}, Texts{"1.234,50", "7,00-", "0"},
        Texts{"1’234.50", "-7", "0"}, Texts{"A$1,234.50", "-A$7", "A$0"}}) {
    EXPECT_THAT(column(cells).numbers, ElementsAre(1234.5, -7, 0)) << cells[0];
  }
  EXPECT_EQ(column({"2-", "2", "2-", "1"}).kind, ColumnKind::Category);
}

TEST_F(TableCells, TakeTheirDecimalMarkFromTheOtherColumns) {
  for (const char separator : {',', ';', '\t'}) {
    const auto beside = [&](const char* cell, const char* other) {
      const std::string nodes =
          fmt::format("id{0}p{0}q\na{0}\"{1}\"{0}\"{2}\"\nb{0}999{0}2\n", separator, cell, other);
      return read("a b\n", nodes, {}).node_columns[1].numbers[0];
    };
    EXPECT_EQ(beside("1.234", "0,5"), 1234) << separator;
    EXPECT_EQ(beside("1,234", "0,5"), 1.234) << separator;
    EXPECT_EQ(beside("1.234", "0.5"), 1.234) << separator;
    EXPECT_EQ(beside("1,234", "0.5"), 1234) << separator;
  }
  for (const char* cell : {"1.234", "1,234"})
    EXPECT_REFUSED(column({cell, "999"}, {}, ';'), "line 2", "--decimal-comma");
  const Schema trained = {{{"c", ColumnRole::Feature, ColumnKind::Number, 1, {}, false}}};
  EXPECT_EQ(column({"1,234", "999"}, {.schema = trained}, ';').numbers[0], 1234);
}

TEST_F(TableCells, HoldGaps) {
  for (const char* gap : {"", "n/a", "#DIV/0!", "NULL", "-", "None", "inf", "\\N"}) {
    const GraphDataset dataset = with_column("c", {"2", gap, "4"});
    EXPECT_THAT(dataset.node_columns[1].numbers, ElementsAre(2, IsNan(), 4)) << gap;
    EXPECT_TRUE(has_values(dataset.data.x, {2, 3, 4})) << gap;
  }
  EXPECT_THAT(column({"2", "-999.0", "?!"}, {.missing = {"-999", "c=?!", "id=2"}}).numbers,
              ElementsAre(2, IsNan(), IsNan()));
  EXPECT_EQ(column(cells_of(3000, [](int i) { return i < 2998 ? "" : std::to_string(i); }))
                .numbers.back(),
            2999);
  EXPECT_REFUSED(
      column(cells_of(5000, [](int i) { return i == 4321 ? "many" : std::to_string(i); })),
      "line 4323, column 'c'", "'many'", "--missing");
}

TEST_F(TableCells, HoldDatesWhoseOrderIsNeverGuessed) {
  constexpr double kLeapDay = 1709164800;  // date -u -d 2024-02-29 +%s
  for (const char* date :
       {"2024-02-29", "2024/2/29", "29.02.2024", "2/29/24", "29-Feb-24", "Feb 29, 2024",
        "Thursday, 29 February 2024", "2024-02-29T01:30:00.000+01:30", "2/29/2024 12:00 AM",
        "2024-02-29 00:00:00 UTC", "2024-02-28 19:00 EST", "Thu Feb 29 00:00:00 +0000 2024",
        "Thu Feb 29 00:00:00 2024", "Wed, 28 Feb 2024 16:00:00 -0800 (PST)",
        "29/Feb/2024:01:00:00 +0100"}) {
    const Column dates = column({date, ""});
    EXPECT_EQ(dates.kind, ColumnKind::Date) << date;
    EXPECT_THAT(dates.numbers, ElementsAre(kLeapDay, IsNan())) << date;
  }
  EXPECT_THAT(column({"2024-02-29", "9999-12-31", "0001-01-01"}).numbers,
              ElementsAre(kLeapDay, IsNan(), IsNan()));
  EXPECT_REFUSED(
      column(cells_of(
          28, [](int i) { return i % 2 == 0 ? "never" : fmt::format("2024-02-{:02}", i); })),
      "'never'", "--missing");
  EXPECT_EQ(column({"01/03/2024", "13/03/2024"}).numbers[0], kLeapDay + 86400);
  EXPECT_EQ(column({"03/01/2024", "03/13/2024"}).numbers[0], kLeapDay + 86400);
  EXPECT_REFUSED(column({"01/01/2024", "01/03/2024"}), "line 3, column 'c'", "--day-first");
  EXPECT_EQ(column({"01/03/2024"}, {.day_first = true}).numbers[0], kLeapDay + 86400);
  EXPECT_REFUSED(column({"13/03/2024", "03/13/2024"}), "line 3", "line 2 has its day first");
  EXPECT_REFUSED(column(cells_of(9, [](int i) { return fmt::format("2023-02-2{}", i + 1); })),
                 "'2023-02-29' is not a date");
}

TEST_F(TableCells, HoldListsCategoriesAndText) {
  for (const char* list : {"1,0,0", "[1, 0, 0]", "1 0 0", "1.0;0;0", "[1. 0. 0.]"}) {
    EXPECT_TRUE(has_values(with_column("c", {list, list}).data.x, {1, 0, 0, 1, 0, 0})) << list;
  }
  EXPECT_EQ(read("0 1\n", "0\t1,0,0\t0\n1\t0,1,0\t1\n", {.label = "2"}).data.num_features(), 3);
  EXPECT_EQ(column({"1,0", "0,1"}).width, 2);
  EXPECT_REFUSED(column({"[0.5, 1]", "[0.1, 2]", "[0.7]"}), "line 4", "as long as the others");
  const Column colours = column({"red", "blue", "", "red"});
  EXPECT_THAT(colours.codes, ElementsAre(0, 1, -1, 0));
  EXPECT_THAT(colours.texts, ElementsAre("red", "blue"));
  EXPECT_EQ(column({"a|b", "b|c", "a", "c|a", "b"}).kind, ColumnKind::Tags);
  EXPECT_EQ(column({"3,17", "3", "17,5,3", "5,17"}).kind, ColumnKind::Tags);
  EXPECT_EQ(column({"Rome, Italy", "Oslo, Norway", "Rome, Italy"}).kind, ColumnKind::Category);
  EXPECT_EQ(column({"1", "2", "4+", "2"}).kind, ColumnKind::Category);
  EXPECT_EQ(with_column("GenreId", {"3", "7", "3"}).node_columns[1].kind, ColumnKind::Category);
  EXPECT_EQ(with_column("account_no", {"3", "7", "5"}).node_columns[1].role, ColumnRole::Ignored);
  EXPECT_EQ(column({"01234", "98765", "01234"}).kind, ColumnKind::Category);
  EXPECT_EQ(column({"a b", "c d", "e f"}).kind, ColumnKind::Text);
  EXPECT_EQ(column({"a b", "c d", "e f"}, {.features = {{"c"}}}).kind, ColumnKind::Category);
}

TEST_F(TableCells, HoldLabelsThatLookLikeGaps) {
  EXPECT_THAT(classes({"Na", "Cl", "Na", "K"}), ElementsAre("Cl", "K", "Na"));
  EXPECT_THAT(classes({"NA", "EU", "AS"}), ElementsAre("AS", "EU", "NA"));
  EXPECT_THAT(classes({"red", "NA", "?", "n/a", "blue"}), ElementsAre("blue", "red"));
  EXPECT_REFUSED(classes({"NA", "EMEA", "APAC"}), "'NA'", "--missing");
  EXPECT_THAT(classes({"NA", "EMEA", ""}, {.missing = {""}}), ElementsAre("EMEA", "NA"));
  EXPECT_REFUSED(classes({"-1", "0", "1"}), "'-1'", "--missing=-1");
  EXPECT_THAT(classes({"-1", "0", "1"}, {.missing = {""}}), ElementsAre("-1", "0", "1"));
  EXPECT_TRUE(
      has_values(with_column("label", {"-1", "0", "1"}, {.missing = {"-1"}}).data.y, {-1, 0, 1}));
  EXPECT_THAT(classes({"True", "false", "True"}), ElementsAre("True", "false"));
  EXPECT_REFUSED(classes({"null", "alternative"}), "--missing=null");
  EXPECT_THAT(classes({"007", "142", "007"}), ElementsAre("007", "142"));
  EXPECT_THAT(classes({"-2", "-1", "0"}), ElementsAre("-2", "-1", "0"));
}

TEST_F(TableCells, HoldAmountsOrClassesAsLabels) {
  const auto task = [&](const char* name, int rows, int distinct, int step, int first) {
    const auto label = [&](int i) { return std::to_string(first + step * (i % distinct)); };
    return with_column(name, cells_of(rows, label), {.label = name}).task;
  };
  EXPECT_EQ(task("y", 3000, 3000, 7, 90000), Task::Regression);
  EXPECT_EQ(task("y", 3000, 300, 500, 90000), Task::Regression);
  EXPECT_EQ(task("age", 600, 60, 1, 18), Task::Regression);
  EXPECT_EQ(task("y", 600, 42, 1, 0), Task::Classification);
  EXPECT_EQ(task("y", 600, 5, 100, 100), Task::Classification);
  EXPECT_REFUSED(task("y", 600, 30, 100, 1000), "--task classification");
  EXPECT_TRUE(has_values(with_column("label", {"$1,200.50", "$7"}).data.y, {1200.5, 7}));
}

TEST_F(TableCells, AreOneNameInAnyUnicodeForm) {
  const GraphDataset dataset = read("Zoe\u0308,Ann\u00a0Lee\nZo\u00eb,Ann Lee\u200b\n");
  EXPECT_THAT(dataset.node_ids, ElementsAre("Zoe\u0308", "Ann\u00a0Lee"));
  EXPECT_THAT(classes({"SALES", "sales", "sales", "Ärzte", "Ärzte", "a\u0308rzte"}),
              ElementsAre("sales", "Ärzte"));
}

TEST_F(TableCells, AreNoIdsOnceAnExportHasSpoiledThem) {
  EXPECT_REFUSED(read("from,to\nann,bob\nbob,NULL\n"), "line 3, column 'to'", "--missing COLUMN=");
  const GraphDataset with_null =
      read("from,to\nann,NULL\nbob,cy\n", "id,label\nann,a\nbob,b\ncy,N/A\nNULL,a\n",
           {.missing = {"to=", "id="}});
  EXPECT_THAT(with_null.node_ids, ElementsAre("ann", "bob", "cy", "NULL"));
  EXPECT_THAT(with_null.class_names, ElementsAre("a", "b"));
  EXPECT_EQ(edges_in("from,to\nann,NULL\n", {.missing = {""}}), "ann>NULL");
  EXPECT_REFUSED(read("from,to\n7,4.12346E+15\n"), "line 2, column 'to'", "rounded");
  EXPECT_EQ(edges_in("from,to\n7,4.12345678901E+11\n"), "7>412345678901");
  EXPECT_REFUSED(read("7 120\n", "id,f\n007,1\n120,2\n", {}), "'7'", "'007'");
  EXPECT_REFUSED(read("from,to\n7,\"1,400\"\n", "id,f\n7,1\n1400,2\n", {}), "'1,400'", "'1400'");
  EXPECT_EQ(edges_in("from,to\nann,bob\nfrom,to\nbob,cy\n"), "ann>bob bob>cy");
}

TEST_F(TableCells, AreNoCommentsAndNoQuotesUnlessTheDialectSaysSo) {
  EXPECT_EQ(edges_in("from,to\n#東京,a\n# a remark\n#_ai,b\n//cdn.example.org,c\n%20,Room # 4\n"),
            "#東京>a #_ai>b //cdn.example.org>c %20>Room # 4");
  EXPECT_EQ(edges_in("#a,#b\n#b,#c\n"), "#a>#b #b>#c");
  EXPECT_EQ(edges_in("#a,b\nb,#a\n"), "#a>b b>#a");
  EXPECT_EQ(edges_in("#remark here\nann #ai\nbob #ai\n"), "ann>#ai bob>#ai");
  EXPECT_EQ(edges_in("#from,to\n1,2\n#2,3\n3,4\n"), "1>2 3>4");
  EXPECT_THAT(read("from,to\na,b\n# c,d\n").notes, Contains(HasSubstr("line 3")));
  EXPECT_EQ(edges_in("Ann\t\"Weird Al\" Yankovic\nBob\tCy\nCy\tDee\nDee\tJoe \"Tiny\"\n"),
            "Ann>\"Weird Al\" Yankovic Bob>Cy Cy>Dee Dee>Joe \"Tiny\"");
  EXPECT_EQ(edges_in("a\t\"b\nb\ta\na\t5\"\n"), "a>\"b b>a a>5\"");
  EXPECT_EQ(edges_in("a,5\" disk\na,\"b\" c\n"), "a>5\" disk a>\"b\" c");
  EXPECT_REFUSED(read("a,\"b\nb,c\nc,d \"e\"\n"), "line 1", "quote");
}

TEST_F(TableCells, AreReadInTheirEncoding) {
  const std::u16string wide = u"\ufefffrom\tto\r\nBär\t😀\r\n";
  std::string little(reinterpret_cast<const char*>(wide.data()), 2 * wide.size()), big = little;
  for (size_t i = 0; i < big.size(); i += 2) std::swap(big[i], big[i + 1]);
  EXPECT_EQ(edges_in(little), "Bär>😀");
  EXPECT_EQ(edges_in(big, {.encoding = "windows-1252"}), "Bär>😀");
  EXPECT_REFUSED(read(little.substr(0, little.size() - 5)), "line 2", "--encoding");
  const Texts latin = {"Bar", "B\xe4r", "B\xf6r"};
  EXPECT_REFUSED(classes(latin), "nodes.csv: line 3", "--encoding");
  EXPECT_THAT(classes(latin, {.encoding = "windows-1252"}), ElementsAre("Bar", "Bär", "Bör"));
  EXPECT_REFUSED(classes({"a", "\x81"}, {.encoding = "windows-1252"}), "line 3", "--encoding");
  EXPECT_REFUSED(classes(latin, {.encoding = "klingon"}), "no encoding 'klingon'");
  // Letters of two bytes fall across the blocks that are converted.
  const std::string long_text = table_text("from,to", 30000, [](int) { return "\x93\x8c,a"; });
  EXPECT_THAT(read(long_text, {.encoding = "shift_jis"}).node_ids, ElementsAre("東", "a"));
}

TEST_F(TableCells, ComeBackFromAGraphFile) {
  const GraphDataset given = read("from,to,when,how\na,b,13/01/2024 10:00:01,x\nb,c,,x\n",
                                  "id,big,city,label\na,16777217,Oslo,p\nb,,Oslo,q\n", {});
  write_graph_file(scratch / "g.h5", given);
  const GraphDataset back = read_dataset(scratch / "g.h5");
  for (const auto columns : {&GraphDataset::node_columns, &GraphDataset::edge_columns}) {
    ASSERT_EQ((back.*columns).size(), 4U);
    for (size_t c = 0; c < 4; ++c) {
      const Column &a = (given.*columns)[c], &b = (back.*columns)[c];
      EXPECT_TRUE(a == b && a.codes == b.codes && a.texts == b.texts) << a.name;
      EXPECT_THAT(b.numbers, Pointwise(::testing::NanSensitiveDoubleEq(), a.numbers));
    }
  }
}

TEST_F(TableCells, OfOtherFormatsAreNamed) {
  const std::pair<std::string, const char*> files[] = {
      {"Creator \"x\"\ngraph\n[\n node [ id 1 ]\n]\n", "is GML"},
      {"*Vertices 2\n1 \"a\"\n", "is Pajek"},
      {"digraph G {\n a -> b;\n}\n", "DOT"},
      {"{\n \"nodes\": []}", "is JSON"},
      {"<?xml version=\"1.0\"?><gexf/>", "'gexf'"},
      {"PAR1\x15\4\0"s, "is Parquet"},
      {"\x80\4\x95\0"s, "pickle"},
      {bytes_of(fixture("views.pt")), "numpy.savez"}};
  for (const auto& [bytes, name] : files) EXPECT_REFUSED(read(bytes), name);
  EXPECT_REFUSED(read("a b\n", "\xd0\xcf\x11\xe0\0"s, {}), "nodes.csv", "spreadsheet");
}

}  // namespace
}  // namespace gnn::test
