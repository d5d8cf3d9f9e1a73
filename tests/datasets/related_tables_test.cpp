#include <gnn/datasets/related_tables.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/reduce.h>
#include <gnn/pipeline/feature_encoder.h>

#include <numeric>

#include "tests/support/tables.h"

namespace gnn::test {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

using TableFiles = std::map<std::string, std::string>;

class RelatedFolder : public ::testing::Test {
 protected:
  std::string write(const TableFiles& files) {
    const std::string folder = std::to_string(++folders_);
    for (const auto& [name, text] : files) scratch_.write(fmt::format("{}/{}", folder, name), text);
    return scratch_ / folder;
  }

  RelatedTables read(const TableFiles& files, const ReadOptions& options = {},
                     const RelatedOptions& related = {}) {
    return read_related_tables(write(files), options, related);
  }

  /// "a>b b>c", in the files' own ids.
  static std::string links(const RelatedTables& tables, std::string_view name) {
    const Relation& relation = tables.relation(name);
    const auto ends = relation.edge_index.to_tensor().t().to_vector<int64_t>();
    std::string text;
    for (size_t i = 0; i < ends.size(); i += 2) {
      text += (i > 0 ? " " : "") + tables.table(relation.type.source).rows.id_of(ends[i]) + '>' +
              tables.table(relation.type.target).rows.id_of(ends[i + 1]);
    }
    return text;
  }

  static std::vector<std::string> relations(const RelatedTables& tables) {
    std::vector<std::string> names;
    names.reserve(tables.relations.size());
    for (const Relation& relation : tables.relations) names.push_back(to_string(relation.type));
    return names;
  }

  static std::vector<std::string> features(const std::vector<Column>& columns) {
    std::vector<std::string> names;
    for (const Column& column : columns) {
      if (column.has_cells()) names.push_back(column.name);
    }
    return names;
  }

  static TableFiles music() {
    return {{"Genre.csv", "GenreId,Name\n1,Rock\n2,Jazz\n"},
            {"Album.csv", "AlbumId,Year\n1,1990\n2,1995\n3,2001\n"},
            {"Track.csv", "TrackId,AlbumId,GenreId,Seconds\n1,3,1,200\n2,3,2,310\n3,1,2,95\n"}};
  }

 private:
  Scratch scratch_;
  int folders_ = 0;
};

TEST_F(RelatedFolder, ChinookHasTheFiguresOfItsDatabase) {
  GNN_SKIP_WITHOUT("tables/chinook");
  const auto folder = public_data("tables/chinook");
  ASSERT_TRUE(holds_related_tables(folder));
  const RelatedTables tables = read_related_tables(folder);
  const HeteroData graph = tables.graph();
  graph.validate();
  EXPECT_EQ(
      graph.num_nodes_dict(),
      (std::map<std::string, int64_t>{
          {"Album", 347}, {"Artist", 275}, {"Genre", 25}, {"Playlist", 18}, {"Track", 3503}}));
  EXPECT_THAT(relations(tables),
              ElementsAre("Album__ArtistId__Artist", "Playlist__PlaylistTrack__Track",
                          "Track__AlbumId__Album", "Track__GenreId__Genre"));
  const auto sum_of_products = [&](std::string_view name) {
    std::istringstream text(links(tables, name));
    int64_t total = 0, source = 0, target = 0;
    for (char mark = 0; text >> source >> mark >> target;) total += source * target;
    return total;
  };
  EXPECT_EQ(sum_of_products("PlaylistTrack"), 78671120);
  EXPECT_EQ(sum_of_products("Track.AlbumId"), 1151861080);
  EXPECT_EQ(sum_of_products("album.artistid"), 9850848);
  const std::vector<Column>& columns = tables.table("Track").rows.node_columns;
  const auto total = [&](const std::string& name) {
    const auto& numbers = std::ranges::find(columns, name, &Column::name)->numbers;
    return std::accumulate(numbers.begin(), numbers.end(), 0.0);
  };
  EXPECT_EQ(total("Milliseconds"), 1378778040);
  EXPECT_EQ(total("Bytes"), 117386255350);
  EXPECT_NEAR(total("UnitPrice"), 3680.97, 1e-6);
  EXPECT_THAT(tables.notes, Contains(HasSubstr("'MediaTypeId'")));
  EXPECT_THAT(to_string(tables),
              HasSubstr("relation PlaylistTrack: Playlist -> Track, 8715 edges"));

  const RelatedTables labelled = read_related_tables(folder, {.label = "Track.GenreId"});
  EXPECT_EQ(labelled.table("Track").rows.class_names.size(), 25);
  EXPECT_FALSE(labelled.graph().has("Genre"));
}

TEST_F(RelatedFolder, KeysAreFoundInTheSpellingsThatPeopleUse) {
  const struct {
    std::string table, key, column;
  } spellings[] = {{"Album", "AlbumId", "AlbumId"},
                   {"albums", "id", "album_id"},
                   {"ALBUMS", "ALBUM_ID", "AlbumID"},
                   {"album", "ALBUMID", "albumid"},
                   {"categories", "id", "Category ID"},
                   {"movies", "movieId", "movie-id"},
                   {"addresses", "ID", "billing_address_id"},
                   {"people", "person_id", "PersonId"},
                   {"tbl_media_types", "id", "MediaTypeId"},
                   {"Album_202401011200", "id", "id_album"},
                   {"countries", "code", "country_code"},
                   {"products", "sku", "SKU"},
                   {"shop_customers_list", "customer_id", "customer_id"},
                   {"albums", "id", "album"},
                   {"Künstler", "KünstlerId", "künstler_id"}};
  for (const auto& [table, key, column] : spellings) {
    const RelatedTables tables = read({{table + ".csv", key + ",size\n7,1.5\n3,2.5\n"},
                                       {"thing.CSV", "id," + column + "\n1,3\n2,7\n3,3\n"}});
    EXPECT_EQ(links(tables, "thing." + column), "1>3 2>7 3>3") << table << ' ' << column;
    EXPECT_THAT(features(tables.table("thing").rows.node_columns), IsEmpty());
  }
}

TEST_F(RelatedFolder, IdsMayBeTextAndFilesMayHaveOtherDialects) {
  const RelatedTables tables =
      read({{"users.tsv", "username\tcity\nann\tRome\nNA\tOslo\n\"b,ob\"\tRome\n"},
            {"topics.csv", "id\n1\n2\n"},
            {"posts.csv", "\xEF\xBB\xBFid;username;topic_id\r\np1;b,ob;2.0\r\np2;NA;NULL\r\n"}});
  EXPECT_EQ(links(tables, "posts.username"), "p1>b,ob p2>NA");
  EXPECT_EQ(links(tables, "posts.topic_id"), "p1>2");
  EXPECT_EQ(tables.relation("posts.topic_id").empty_rows, 1);
}

TEST_F(RelatedFolder, NeitherValuesNorNamesAloneMakeAKey) {
  TableFiles files = music();
  files["Shop.csv"] =
      "ShopId,Floor,OwnerId,Tracks,TrackNumber,AlbumId\n1,1,1,2,1,70\n2,2,2,3,1,80\n";
  const RelatedTables tables = read(files);
  EXPECT_THAT(relations(tables), ElementsAre("Track__AlbumId__Album", "Track__GenreId__Genre"));
  EXPECT_THAT(tables.notes, Contains(HasSubstr("Shop.csv: the column 'AlbumId' is not taken as a "
                                               "key, since too many cells point to no row of "
                                               "'Album': 2 of 2, such as '70' on line 2")));
  EXPECT_REFUSED(read({{"a.csv", "id,x\n1,2\n2,1\n"}, {"b.csv", "id,y\n1,2\n2,1\n"}}), "schema");
}

TEST_F(RelatedFolder, AJoinTableIsARelationWithItsOtherColumns) {
  const RelatedTables tables =
      read({{"movies.csv", "movieId,year\n10,1990\n20,1995\n"},
            {"links.csv", "movieId,imdbId,tmdbId\n20,5,6\n10,7,8\n"},
            {"tags.csv", "userId,movieId,tag\n9,10,fun\n2,10,fun\n"},
            {"ratings.csv",
             "userId,movieId,rating,timestamp\n1,20,4.5,1300000000\n1,99,1,1300000100\n"
             "2,10,,1300000200\n,10,2,1300000300\n"}});
  EXPECT_THAT(relations(tables),
              ElementsAre("links__movieId__movies", "user__ratings__movies", "user__tags__movies"));
  EXPECT_EQ(links(tables, "ratings"), "1>20 2>10");
  EXPECT_EQ(links(tables, "tags"), "9>10 2>10");
  EXPECT_EQ(links(tables, "links.movieId"), "20>20 10>10");
  EXPECT_TRUE(tables.table("user").is_implied);
  const Relation& ratings = tables.relation("ratings");
  EXPECT_EQ(ratings.dangling_rows, 1);
  EXPECT_EQ(ratings.empty_rows, 1);
  EXPECT_THAT(ratings.columns[2].numbers, ElementsAre(4.5, ::testing::IsNan()));
  const HeteroData graph = tables.graph();
  graph.validate();
  EXPECT_TRUE(has_values(graph[ratings.type].edge("time"), {1300000000, 1300000200}));
}

TEST_F(RelatedFolder, ATableWithIdsOfItsOwnJoinsOnlyIfItsNameOrTheUserSaysSo) {
  TableFiles files = music();
  files["albums_genres.csv"] = "id,album_id,genre_id,note\n1,2,1,5\n2,2,2,6\n";
  EXPECT_EQ(links(read(files), "albums_genres"), "2>1 2>2");
  EXPECT_EQ(read(files).table("Track").key, "TrackId");
  const RelatedTables asked = read(files, {.label = "Seconds"}, {.relation = "track"});
  EXPECT_EQ(links(asked, "Track"), "3>1 3>2 1>2");
  EXPECT_TRUE(has_values(asked.relation("Track").y, {200, 310, 95}));
  EXPECT_THAT(features(asked.relation("Track").columns), IsEmpty());
  EXPECT_REFUSED(read(files, {}, {.relation = "Album"}), "Album.csv", "two foreign keys");
}

TEST_F(RelatedFolder, SelfReferencesAndCyclesGiveEdges) {
  const TableFiles files = {
      {"Employee.csv", "EmployeeId,ReportsTo,TeamId\n1,,1\n2,1,1\n3,2,2\n4,4,2\n"},
      {"Team.csv", "TeamId,LeadEmployeeId,parent_id\n1,2,0\n2,3,1\n"},
      {"knows.csv", "to_employee_id,from_employee_id\n1,2\n1,3\n"}};
  const RelatedTables guessed = read(files);
  EXPECT_EQ(links(guessed, "Employee.TeamId"), "1>1 2>1 3>2 4>2");
  EXPECT_EQ(links(guessed, "Team.LeadEmployeeId"), "1>2 2>3");
  EXPECT_EQ(links(guessed, "Team.parent_id"), "2>1");
  EXPECT_EQ(links(guessed, "knows"), "2>1 3>1");
  EXPECT_REFUSED(guessed.relation("Employee.ReportsTo"), "no relation", "'Team.parent_id'");
  const RelatedTables told =
      read(files, {},
           {R"({"tables": {"employee": {"references": {"ReportsTo": "Employee", "TeamId": null}},
                      "knows": {"skip": true}}})"});
  EXPECT_EQ(links(told, "Employee.ReportsTo"), "2>1 3>2 4>4");
  EXPECT_THAT(relations(told),
              ElementsAre("Employee__ReportsTo__Employee", "Team__LeadEmployeeId__Employee",
                          "Team__parent_id__Team"));
}

TEST_F(RelatedFolder, TheEndsOfEdgesPointToTheOnlyTableOfNodes) {
  const RelatedTables tables = read(
      {{"nodes.csv", "id,age\na,1\nb,2\n"}, {"edges.csv", "source,target,weight\na,b,2\nb,b,3\n"}});
  EXPECT_EQ(links(tables, "edges"), "a>b b>b");
  EXPECT_THAT(features(tables.relation("edges").columns), ElementsAre("weight"));
}

TEST_F(RelatedFolder, BadKeysAreNamedByTableColumnAndLine) {
  TableFiles files = music();
  files["Track.csv"] += "4,9,1,10\n";
  const RelatedTables tables = read(files);
  EXPECT_EQ(links(tables, "Track.AlbumId"), "1>3 2>3 3>1");
  EXPECT_THAT(tables.notes,
              Contains(HasSubstr("Track.csv: cells of the column 'AlbumId' that point to no row of "
                                 "'Album' give no edge: 1 of 4, such as '9' on line 5")));
  files["Album.csv"] += "2,2010\n";
  EXPECT_REFUSED(read(files), "Album.csv", "line 5", "'AlbumId'", "'2'", "line 3");
  files["Album.csv"] = "AlbumId,Year\n1,1990\n,1995\n";
  EXPECT_REFUSED(read(files), "Album.csv", "line 3", "'AlbumId'", "empty");
  const auto product = [](int i) { return fmt::format("s{},1.5", i % 20); };
  EXPECT_REFUSED(read({{"products.csv", table_text("sku,price", 21, product)},
                       {"sales.csv", "id,sku\n1,s3\n2,s3\n"}}),
                 "products.csv", "line 22", "'sku'", "line 2 ");
  files = music();
  files["albums.csv"] = "id\n1\n3\n";
  EXPECT_REFUSED(read(files), "cannot tell", "'Album', 'albums'", "schema");
}

TEST_F(RelatedFolder, TheLabelReachesNoEdgeAndNoFeature) {
  TableFiles files = music();
  files["Track.csv"] =
      "TrackId,AlbumId,GenreId,GenreName,Seconds\n1,3,1,Rock,200\n2,3,2,Jazz,310\n3,1,,,95\n"
      "4,1,2,Jazz,90\n";
  files["Genre.csv"] = "GenreId,BestTrackId\n1,1\n2,2\n";
  files["Album.csv"] = "AlbumId,GenreId\n1,2\n3,1\n";
  files["TrackGenre.csv"] = "TrackId,GenreId\n1,1\n2,2\n2,1\n";
  const RelatedTables by_name = read(files, {.label = "GenreName"});
  EXPECT_THAT(relations(by_name), ElementsAre("Track__AlbumId__Album"));
  EXPECT_THAT(features(by_name.table("Track").rows.node_columns), ElementsAre("Seconds"));
  for (const bool has_genres : {true, false}) {
    if (!has_genres) files.erase("Genre.csv");
    const RelatedTables tables = read(files, {.label = "track.genreid"});
    EXPECT_THAT(relations(tables), ElementsAre("Track__AlbumId__Album"));
    EXPECT_THAT(tables.graph().node_types(), ElementsAre("Album", "Track"));
    const GraphDataset& tracks = tables.table("Track").rows;
    EXPECT_THAT(features(tracks.node_columns), ElementsAre("Seconds"));
    EXPECT_THAT(tracks.feature_names, ElementsAre("Seconds"));
    EXPECT_THAT(tracks.class_names, ElementsAre("1", "2"));
    EXPECT_TRUE(has_values(tracks.data.y, {0, 1, -1, 1}));
    EXPECT_TRUE(has_values(tracks.data.train_mask | tracks.data.val_mask | tracks.data.test_mask,
                           {1, 1, 0, 1}));
  }
  EXPECT_REFUSED(read(files, {.label = "GenreId"}), "cannot tell", "'Album.GenreId'");
  EXPECT_REFUSED(read(files, {.label = "Track.TrackId"}), "own key");
  EXPECT_REFUSED(read(files, {.label = "Track.Mood"}), "Track.csv", "'Mood'", "'Seconds'");
}

TEST_F(RelatedFolder, ItsSchemaReadsLaterFilesAlike) {
  TableFiles files = music();
  files["plays.csv"] = "user_id,track_id,date\n5,1,2024-01-01\n5,2,2024-01-02\n";
  const RelatedTables first = read(files, {.label = "Track.GenreId", .ignore = {"Year"}});
  const FeatureEncoder encoder = FeatureEncoder::fit(first.table("Track").rows);
  const RelatedOptions saved{.schema = first.schema, .trained = {{"Track", encoder.schema}}};
  const RelatedTables same = read(files, {}, saved);
  EXPECT_EQ(same.schema, first.schema);
  EXPECT_EQ(to_string(same), to_string(first));

  // No label, no genres, keys that mostly point nowhere, and a file that training never saw.
  files.erase("Genre.csv");
  files["Track.csv"] = "Seconds,AlbumId,TrackId\n310,3,2\n1,8,7\n2,9,8\n";
  files["predictions.csv"] = "TrackId,prediction\n2,1\n";
  const RelatedTables later = read(files, {.skip_labels = true}, saved);
  EXPECT_EQ(relations(later), relations(first));
  EXPECT_EQ(later.tables.size(), first.tables.size());
  EXPECT_EQ(links(later, "Track.AlbumId"), "2>3");
  const auto row = [&](const RelatedTables& tables, int64_t i) {
    return encoder.encode(tables.table("Track").rows).data.x.to_dense()[i];
  };
  EXPECT_TRUE(has_same_bits(row(later, 0), row(first, 1)));
}

TEST_F(RelatedFolder, ABadSchemaNamesItsFault) {
  const auto with = [&](const std::string& tables) {
    return read(music(), {}, {R"({"tables": )" + tables + "}"});
  };
  EXPECT_REFUSED(with("{"), "not JSON");
  EXPECT_REFUSED(with("[]"), "'tables'", "an object");
  EXPECT_REFUSED(with(std::string(20, '[') + std::string(20, ']')), "limit of 8 levels");
  EXPECT_REFUSED(with(R"({"Song": {}})"), "'Song'", "'Track'");
  EXPECT_REFUSED(with(R"({"Track": {"keys": "x"}})"), "'tables.Track.keys'", "references");
  EXPECT_REFUSED(with(R"({"Track": {"key": "x"}})"), "Track.csv", "no column 'x'");
  EXPECT_REFUSED(with(R"({"Track": {"references": {"Seconds": "Clock"}}})"), "'Clock'");
  EXPECT_REFUSED(with(R"({"Track": {"links": ["AlbumId"]}})"), "two columns");
  EXPECT_REFUSED(with(R"({"Track": {"links": ["AlbumId", "Seconds"]}})"), "'Seconds'", "no table");
  EXPECT_REFUSED(with(R"({"Album": {"key": null}, "Track": {"references": {"AlbumId": "Album"}}})"),
                 "has no key");
}

TEST_F(RelatedFolder, EmptyTablesAreRead) {
  TableFiles files = music();
  files["Review.csv"] = "ReviewId,TrackId,Stars\n";
  files["AlbumGenre.csv"] = "AlbumId,GenreId\n";
  files["Log.csv"] = "";
  const RelatedTables tables = read(files);
  tables.graph().validate();
  EXPECT_EQ(links(tables, "Review.TrackId"), "");
  EXPECT_EQ(links(tables, "AlbumGenre"), "");
  EXPECT_THAT(tables.notes, Contains(HasSubstr("Log.csv: is empty")));
}

TEST_F(RelatedFolder, OtherFoldersAreNotTakenForTables) {
  EXPECT_TRUE(holds_related_tables(write(music())));
  EXPECT_REFUSED(read_dataset(write(music())), "read_related_tables");
  for (const char* sign : {"num-node-list.csv", "raw/num-node-list.csv.gz", "MUTAG_A.txt",
                           "ind.cora.allx", "edge_index.npy"}) {
    TableFiles files = music();
    files[sign] = "1\n";
    EXPECT_FALSE(holds_related_tables(write(files))) << sign;
  }
  EXPECT_FALSE(holds_related_tables(write({{"edges.csv", "a,b\n"}})));
  EXPECT_FALSE(holds_related_tables(write(music()) + "/Track.csv"));
  EXPECT_REFUSED(read(music(), {.source = "AlbumId"}), "related tables");
  TableFiles many;
  for (int i = 0; i <= 1000; ++i) many[fmt::format("t{}.csv", i)] = "";
  EXPECT_REFUSED(read(many), "limit of 1000 tables");
}

TEST_F(RelatedFolder, RandomKeysGiveExactlyTheirEdges) {
  std::mt19937 random(7);
  for (int round = 0; round < 20; ++round) {
    std::vector<std::string> ids(5 + random() % 30);
    for (size_t i = 0; i < ids.size(); ++i)
      ids[i] = (round % 2 == 0 ? "" : "k") + std::to_string(3 * i);
    std::ranges::shuffle(ids, random);
    std::string expected;
    const std::string orders = table_text("id,shop_id", 40, [&](int row) {
      const std::string& id = ids[random() % ids.size()];
      const uint32_t lot = random() % 10;
      if (lot > 1) expected += fmt::format("{}{}>{}", expected.empty() ? "" : " ", row, id);
      return fmt::format("{},{}", row, lot == 0 ? "" : lot == 1 ? id + "000" : id);
    });
    const std::string shops = table_text("id", std::ssize(ids), [&](int i) { return ids[i]; });
    EXPECT_EQ(links(read({{"shops.csv", shops}, {"orders.csv", orders}}), "orders.shop_id"),
              expected);
  }
}

TEST_F(RelatedFolder, DamagedFilesGiveAResultOrAnError) {
  const Scratch scratch;
  for (const auto& [name, text] : music()) scratch.write(name, text);
  const int refusals =
      scratch.count_refusals("Track.csv", music()["Track.csv"], [&](const std::string&) {
        read_related_tables(scratch / "", {.label = "Seconds"}).graph().validate();
      });
  EXPECT_GT(refusals, 0);
}

class EdgesForLinks : public TableTest {};

TEST_F(EdgesForLinks, TwoKindsOfThingKeepTheirOwnNumbersAndNoWeightIsGuessed) {
  const std::string text = "userId,movieId,value\n1,1,4\n2,1,\n";
  EXPECT_REFUSED(read(text), "--bipartite");
  const GraphDataset dataset = read(text, {.for_links = true});
  EXPECT_EQ(edges_of(dataset), "1>movieId:1 2>movieId:1");
  EXPECT_FALSE(dataset.data.edge_weight.defined());
  EXPECT_THAT(dataset.edge_columns[2].numbers, ElementsAre(4, ::testing::IsNan()));
  EXPECT_THAT(edges_in("source,target\n1,2\n2,1\n", {.for_links = true}), Not(HasSubstr(":")));
}

}  // namespace
}  // namespace gnn::test
