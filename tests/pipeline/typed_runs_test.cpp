#include <gmock/gmock.h>
#include <gnn/gnn.h>
#include <gnn/pipeline/any_dataset.h>

#include <set>

#include "tests/pipeline/typed_files.h"
#include "tests/support/devices.h"

namespace gnn::test {
namespace {

class TypedRun : public TargetTest {
 protected:
  static ComputeOptions compute() { return {to_string(device()), precision_name(dtype())}; }
  static PredictorOptions options(SavedWeights weights = SavedWeights::Best) {
    return {.compute = compute(), .weights = weights, .on_note = nullptr};
  }

  Metrics train(Settings settings, int64_t epochs, bool resume = false) const {
    settings.values.insert({{"epochs", epochs}, {"model.hidden", 8}, {"optimizer.lr", 0.05}});
    settings.set(compute());
    return run_training(settings, {.checkpoint = saved, .resume = resume, .on_note = nullptr})
        .scores;
  }

  Settings links_in(const std::string& text, Settings more = {}) const {
    more.values.insert({{"data", scratch.write("ratings.csv", text)}, {"data.task", "link"}});
    return more;
  }

  void expect_same_scores_from_checkpoint(const Metrics& trained) const {
    for (const auto& [key, value] : evaluate_checkpoint(saved, {}, options()).scores) {
      if (key == "val_loss") continue;
      EXPECT_NEAR(value, trained.at(key), is_half(dtype()) ? 0.03 : 1e-6) << key;
    }
  }

  std::vector<double> last_weights() const {
    std::vector<double> all;
    const Predictor predictor(saved, options(SavedWeights::Last));
    for (const auto& entry : predictor.module().state_dict()) {
      for (const double value : entry.second.to_vector<double>()) all.push_back(value);
    }
    return all;
  }

  Scratch scratch;
  std::string saved = scratch / "run.h5";
};

class TypedRunInFull : public TypedRun {};

INSTANTIATE_TEST_SUITE_P(, TypedRun, ::testing::ValuesIn(targets(true)), target_name);
INSTANTIATE_TEST_SUITE_P(, TypedRunInFull, ::testing::ValuesIn(targets(false)), target_name);

TEST_P(TypedRun, RecommendsUnseenMoviesOfTheUsersTaste) {
  const Metrics scores = train(links_in(ratings_text()), 8);
  EXPECT_GT(scores.at("test_auc"), 0.8);
  EXPECT_LT(scores.at("baseline_auc"), 0.65);
  expect_same_scores_from_checkpoint(scores);

  std::map<int, std::set<int>> unseen;
  for (int user = 1; user <= 24; ++user) {
    for (int movie = 1; movie <= 30; ++movie) unseen[user].insert(movie);
  }
  for (const Rated& seen : seen_movies()) unseen[seen.user].erase(seen.movie);
  std::map<int, std::set<int>> offered;
  int hits = 0, possible = 0;
  double last = 0;
  const Recommendations all = Predictor(saved, options()).recommend({.top = 1000});
  for (const Recommendations::Link& link : all.links()) {
    const int user = std::stoi(std::string(link.source));
    const int movie = std::stoi(std::string(link.target));
    EXPECT_TRUE(offered[user].insert(movie).second);
    EXPECT_EQ(link.rank, std::ssize(offered[user]));
    EXPECT_TRUE(link.rank == 1 || link.score <= last);
    last = link.score;
    if (link.rank > 1) continue;
    const auto suits = [&](int other) { return other % 3 == user % 3; };
    hits += suits(movie) ? 1 : 0;
    possible += std::ranges::any_of(unseen[user], suits) ? 1 : 0;
  }
  EXPECT_EQ(offered, unseen);
  EXPECT_GE(hits, 0.8 * possible);
}

TEST_P(TypedRun, PredictsRatingsBesideTheTrainingMean) {
  const Metrics scores = train(links_in(ratings_text(), {{"data.label", "rating"}}), 6);
  const std::vector<Rated> seen = seen_movies();
  const size_t tenth = seen.size() / 10, training = seen.size() - 2 * tenth;
  double mean = 0, squares = 0;
  for (size_t i = 0; i < training; ++i) mean += stars_of(seen[i]) / static_cast<double>(training);
  for (size_t i = seen.size() - tenth; i < seen.size(); ++i)
    squares += std::pow(stars_of(seen[i]) - mean, 2) / static_cast<double>(tenth);
  EXPECT_NEAR(scores.at("baseline_rmse"), std::sqrt(squares), 1e-9);
  EXPECT_LT(scores.at("test_rmse"), 0.5 * std::sqrt(squares));
  expect_same_scores_from_checkpoint(scores);
  const Recommendations best = Predictor(saved, options()).recommend({2, {"7"}});
  ASSERT_EQ(best.links().size(), 2);
  for (const Recommendations::Link& link : best.links()) {
    EXPECT_EQ(link.source, "7");
    EXPECT_NEAR(link.score, 5, 1);
  }
}

TEST_P(TypedRun, PredictsAColumnFromTheTableThatItPointsTo) {
  const std::string folder = write_movie_tables(scratch);
  const Metrics scores = train({{"data", folder},
                                {"data.label", "movies.genre"},
                                {"data.ignore", std::vector<std::string>{"movies.price"}}},
                               20);
  EXPECT_EQ(scores.at("test_accuracy"), 1);
  expect_same_scores_from_checkpoint(scores);
  // A later export, with two new movies and no genres.
  write_movie_tables(scratch, "new");
  scratch.write("new/movies.csv", table_text("movieId,studioId,price", 32, [](int i) {
                  return fmt::format("{},{},1", 32 - i, (32 - i) % 3 + 1);
                }));
  const std::string csv = Predictor(saved, options()).predict(scratch / "new").to_csv().text;
  for (const char* row : {"\n32,western,", "\n31,drama,", "\n3,crime,"})
    EXPECT_THAT(csv, ::testing::HasSubstr(row));
}

TEST_P(TypedRun, CompletesTriples) {
  const Metrics scores =
      train({{"data", write_taste_triples(scratch)}, {"optimizer.lr", 0.3}, {"batch_size", 64}}, 8);
  EXPECT_GT(scores.at("test_mrr"), 0.8);
  EXPECT_LT(scores.at("baseline_mrr"), 0.5);
  expect_same_scores_from_checkpoint(scores);
  // All that is true is known, so all that is left is false.
  const Recommendations rest = Predictor(saved, options()).recommend({100, {"e4"}});
  EXPECT_EQ(rest.links().size(), (11 - 3) + (11 - 4));
  for (const Recommendations::Link& link : rest.links()) {
    EXPECT_EQ(link.source, "e4");
    EXPECT_NE(std::stoi(std::string(link.target.substr(1))) % 3, link.relation == "like" ? 1 : 2);
  }
}

TEST_P(TypedRun, TakesEachModel) {
  const std::string folder = write_movie_tables(scratch);
  const std::string one_kind =
      scratch.write("ring.csv", table_text("source,target", 40, [](int i) {
                      return fmt::format("n{},n{}", i / 2, (i / 2 + 1 + i % 2) % 20);
                    }));
  for (const char* model : {"lightgcn", "sage", "gcn", "mf"}) {
    SCOPED_TRACE(model);
    for (const std::string& data : {folder, one_kind})
      expect_same_scores_from_checkpoint(
          train({{"data", data}, {"data.task", "link"}, {"model", model}}, 1));
  }
  EXPECT_TRUE(std::isfinite(
      train({{"data", folder}, {"data.label", "price"}, {"model", "gcn"}}, 1).at("test_rmse")));
  for (const char* model : {"distmult", "transe", "rotate"})
    EXPECT_GT(train({{"data", write_taste_triples(scratch)}, {"model", model}}, 1)["test_mrr"], 0);
}

// If other held-out links leave each weight as it was, they gave no message, no example and no
// hint to the negatives.
TEST_P(TypedRunInFull, LearnsNothingFromHeldOutLinks) {
  const std::vector<Rated> seen = seen_movies();
  std::vector<Rated> other = seen;
  const auto is_free = [&](const Rated& pair) {
    return std::ranges::none_of(other, [&](const Rated& taken) {
      return taken.user == pair.user && taken.movie == pair.movie;
    });
  };
  for (size_t i = seen.size() - 2 * (seen.size() / 10); i < seen.size(); ++i) {
    Rated pair = seen[i];
    while (!is_free(pair)) pair.movie = pair.movie % 30 + 1;
    other[i] = pair;
  }
  for (const Settings& settings : {Settings{{"model", "lightgcn"}}, Settings{{"model", "sage"}},
                                   Settings{{"data.label", "rating"}}}) {
    const Metrics first = train(links_in(ratings_text(seen), settings), 2);
    const std::vector<double> weights = last_weights();
    EXPECT_NE(train(links_in(ratings_text(other), settings), 2), first);
    EXPECT_EQ(last_weights(), weights);
  }
}

// Here the held-out links come again in a join table, in rows with ids, and through orders.
TEST_P(TypedRunInFull, HearsNoHeldOutLinkThroughOtherTables) {
  const std::vector<Rated> seen = seen_movies();
  const int all = static_cast<int>(seen.size()), training = all - 2 * (all / 10);
  const std::string db = write_movie_tables(scratch);
  const auto weights_with = [&](int rows, bool has_late_rows) {
    // Each table keeps its rows, so that the model has the same shape and starts alike.
    const auto write = [&](const char* name, const char* header, const auto& row) {
      scratch.write(fmt::format("db/{}.csv", name), table_text(header, all, [&](int i) {
                      return row(i, i < rows ? std::to_string(seen[i].user) : "",
                                 i < rows ? std::to_string(seen[i].movie) : "");
                    }));
    };
    write("views", "userId,movieId",
          [](int, const auto& user, const auto& movie) { return user + ',' + movie; });
    write("notes", "noteId,userId,movieId", [](int i, const auto& user, const auto& movie) {
      return fmt::format("{},{},{}", i, user, movie);
    });
    write("orders", "orderId,userId",
          [&](int i, const auto&, const auto&) { return fmt::format("{},{}", i, seen[i].user); });
    write("items", "orderId,movieId",
          [](int i, const auto&, const auto& movie) { return fmt::format("{},{}", i, movie); });
    scratch.write("db/calls.csv", table_text("callId,userId,date", 20, [&](int i) {
                    return fmt::format("{},{},{}-01-01", i, i < 10 || has_late_rows ? i + 1 : 1,
                                       i < 10 ? 2000 : 2020);
                  }));
    train({{"data", db}, {"data.relation", "ratings"}}, 1);
    return last_weights();
  };
  const std::vector<double> without = weights_with(training, false);
  EXPECT_EQ(weights_with(all, true), without);
  EXPECT_NE(weights_with(training - 5, false), without);
}

TEST_P(TypedRunInFull, FindsTheSplitOfRowsWithNoKeyAfterSorting) {
  const std::string db = write_movie_tables(scratch);
  const auto write = [&](bool is_reversed) {
    scratch.write("db/parcels.csv", table_text("weight,userId,status", 60, [&](int row) {
                    const int i = is_reversed ? 59 - row : row;
                    return fmt::format("{}.5,{},{}", i * 37 % 50, i % 24 + 1,
                                       i * i % 7 < 2 ? "late" : "ok");
                  }));
  };
  for (const Settings& settings : {Settings{{"data", db}, {"data.label", "status"}},
                                   Settings{{"data", db}, {"data.relation", "parcels.userId"}}}) {
    write(false);
    train(settings, 2);
    const double loss = evaluate_checkpoint(saved, {}, options()).scores.at("val_loss");
    write(true);
    EXPECT_NEAR(evaluate_checkpoint(saved, {}, options()).scores.at("val_loss"), loss, 1e-5);
  }
}

TEST_P(TypedRunInFull, SaysWhatItAssumesOfTheLinks) {
  const auto notes_of = [&](Settings settings) {
    std::string notes;
    settings.values["epochs"] = 1;
    settings.set(compute());
    run_training(settings, {.checkpoint = saved,
                            .on_note = [&](const std::string& note) { notes += note + '\n'; }});
    return notes;
  };
  using ::testing::HasSubstr;
  EXPECT_THAT(notes_of(links_in(ratings_text())), HasSubstr("whatever it has in 'rating'"));
  scratch.write("ratings.csv", "userId,movieId\n1,1\n2,2\n3,3\n");
  EXPECT_REFUSED(evaluate_checkpoint(saved, {}, options()), "lacks the column of times");
  EXPECT_REFUSED(
      train(links_in(ratings_text() + "1,1,five,1000000000\n", {{"data.label", "rating"}}), 1),
      "'five'");

  const std::string peers = table_text("user_id,connection_id", 20,
                                       [](int i) { return fmt::format("{},{}", i, (i + 3) % 20); });
  train(links_in(peers, {{"data.undirected", true}}), 1);
  const Recommendations others = Predictor(saved, options()).recommend({100});
  EXPECT_EQ(others.links().size(), 20 * (20 - 3));

  const std::string db = write_movie_tables(scratch);
  scratch.write("db/orders.csv", table_text("orderId,userId,user_name,date", 20, [](int i) {
                  return fmt::format("{},{},u{},2024-03-{}", i, i % 4 + 1, i % 4, 10 + i);
                }));
  scratch.write("db/items.csv", table_text("orderId,movieId", 20,
                                           [](int i) { return fmt::format("{},{}", i, i + 1); }));
  const std::string of_key = notes_of({{"data", db}, {"data.relation", "orders.userId"}});
  EXPECT_THAT(of_key, HasSubstr("by the time in 'orders.date'"));
  EXPECT_THAT(of_key, HasSubstr("are not features: 'user_name'"));
  EXPECT_THAT(notes_of({{"data", db}, {"data.relation", "items"}}),
              HasSubstr("name it with --time"));
  EXPECT_THAT(notes_of({{"data", db}, {"data.relation", "items"}, {"data.time", "orders.date"}}),
              HasSubstr("by the time in 'orders.date'"));
  EXPECT_REFUSED(load_any_dataset({{"data", db}, {"data.relation", "nope"}}, nullptr),
                 "no relation 'nope'");
}

TEST_P(TypedRunInFull, ResumesExactly) {
  const std::string folder = write_movie_tables(scratch);
  for (const Settings& settings :
       {links_in(ratings_text()), Settings{{"data", folder}, {"data.label", "ratings.rating"}},
        Settings{{"data", folder}, {"data.label", "genre"}},
        Settings{{"data", write_taste_triples(scratch)}}}) {
    train(settings, 2);
    const std::vector<double> weights = last_weights();
    train(settings, 1);
    train({}, 2, /*resume=*/true);
    EXPECT_EQ(last_weights(), weights);
  }
}

TEST_P(TypedRunInFull, RefusesByNameWhatItCannotHonour) {
  const std::string db = write_movie_tables(scratch), kg = write_taste_triples(scratch);
  const auto links = [&](const Settings& more) { return links_in(ratings_text(), more); };
  for (const auto& refusal : std::vector<std::pair<Settings, std::string>>{
           {links({{"balance", true}}), "--balance"},
           {links({{"data.weight", "rating"}}), "--weight"},
           {links({{"model", "gat"}}), "--model gat"},
           {links({{"data.relation", "ratings"}}), "--relation"},
           {links({{"data.label", "stars"}}), "no column 'stars' of ratings"},
           {{{"data", "generated"}, {"model", "mf"}}, "--task link"},
           {{{"data", db}}, "say what to predict"},
           {{{"data", db}, {"data.label", "genre"}, {"batch_size", 8}}, "--batch-size"},
           {{{"data", db}, {"data.label", "genre"}, {"data.source", "userId"}}, "--source"},
           {{{"data", db}, {"data.label", "genre"}, {"data.relation", "ratings"}}, "their ratings"},
           {{{"data", db}, {"data.task", "regression"}, {"data.relation", "ratings"}},
            "--relation"},
           {{{"data", kg}, {"data.undirected", true}}, "--undirected"},
           {{{"data", kg}, {"model", "mf"}}, "complex, distmult"}}) {
    EXPECT_REFUSED(train(refusal.first, 1), refusal.second);
  }
}

TEST_P(TypedRunInFull, SaysWhichCallSuitsTheModel) {
  train(links_in(ratings_text()), 1);
  const Predictor links(saved, options());
  EXPECT_TRUE(links.predicts_links());
  EXPECT_REFUSED(links.predict(scratch / "ratings.csv"), "call recommend");
  EXPECT_REFUSED(links.recommend({.top = 0}), "at least 1");
  EXPECT_REFUSED(links.recommend({.sources = {"25"}}), "no source '25'");
  EXPECT_REFUSED(links.recommend({.data = {{"data", write_taste_triples(scratch)}}}),
                 "is not what the model was trained on");
  train({{"data", write_movie_tables(scratch)}, {"data.label", "genre"}}, 1);
  const Predictor column(saved, options());
  EXPECT_REFUSED(column.recommend(), "--task link");
  EXPECT_REFUSED(column.predict(Data{ones({2, 1})}), "a folder of related tables");
}

}  // namespace
}  // namespace gnn::test
