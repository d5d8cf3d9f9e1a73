#pragma once

// Small files with a pattern to learn: things of the same taste, which is their number modulo 3,
// belong together.

#include <random>

#include "tests/support/tables.h"

namespace gnn::test {

struct Rated {
  int user, movie;
};

/// Users 1 to 24 have each seen some of the movies 1 to 30, mostly those of their own taste.
inline std::vector<Rated> seen_movies() {
  std::mt19937 random(3);
  std::vector<Rated> seen;
  for (int user = 1; user <= 24; ++user) {
    for (int movie = 1; movie <= 30; ++movie) {
      if (random() % 100 < (user % 3 == movie % 3 ? 80U : 3U)) seen.push_back({user, movie});
    }
  }
  for (size_t i = 1; i < seen.size(); ++i) std::swap(seen[i], seen[random() % (i + 1)]);
  return seen;
}

inline int stars_of(const Rated& seen) { return 1 + seen.user % 2 + 3 * (seen.movie % 2); }

/// The later rows have the later times.
inline std::string ratings_text(const std::vector<Rated>& seen = seen_movies()) {
  return table_text("userId,movieId,rating,timestamp", static_cast<int>(seen.size()), [&](int i) {
    return fmt::format("{},{},{},{}", seen[i].user, seen[i].movie, stars_of(seen[i]),
                       1'000'000'000 + i);
  });
}

/// Each movie has a studio, which makes those of one genre. Returns the folder.
inline std::string write_movie_tables(const Scratch& scratch, const std::string& folder = "db") {
  scratch.write(folder + "/ratings.csv", ratings_text());
  scratch.write(folder + "/users.csv", table_text("userId,age", 24, [](int i) {
                  return fmt::format("{},{}", i + 1, 20 + i * 7 % 40);
                }));
  scratch.write(folder + "/studios.csv",
                table_text("studioId", 3, [](int i) { return std::to_string(i + 1); }));
  scratch.write(folder + "/movies.csv", table_text("movieId,studioId,genre,price", 30, [](int i) {
                  const int taste = (i + 1) % 3;
                  return fmt::format("{},{},{},{}.5", i + 1, taste + 1,
                                     std::array{"crime", "drama", "western"}[taste], 10 * taste);
                }));
  return scratch / folder;
}

/// Each of 12 entities is "like" the others of its taste, and "before" those of the next.
inline std::string write_taste_triples(const Scratch& scratch) {
  std::string parts[3];
  for (int count = 0, head = 0; head < 12; ++head) {
    for (int tail = 0; tail < 12; ++tail) {
      const bool is_like = head % 3 == tail % 3;
      if (head == tail || (!is_like && (head + 1) % 3 != tail % 3)) continue;
      const int place = count++ % 11;
      parts[place < 2 ? place + 1 : 0] +=
          fmt::format("e{}\t{}\te{}\n", head, is_like ? "like" : "before", tail);
    }
  }
  scratch.write("kg/train.txt", parts[0]);
  scratch.write("kg/valid.txt", parts[1]);
  scratch.write("kg/test.txt", parts[2]);
  return scratch / "kg";
}

}  // namespace gnn::test
