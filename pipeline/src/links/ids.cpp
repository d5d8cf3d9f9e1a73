#include "pipeline/src/links/ids.h"

#include <fmt/core.h>

#include "datasets/internal/names_in_file.h"
#include "io/internal/table/unicode.h"

namespace gnn::pipeline {

std::vector<std::string> ids_of(const GraphDataset& rows) {
  if (!rows.node_ids.empty()) return rows.node_ids;
  std::vector<std::string> ids(rows.data.num_nodes());
  for (int64_t node = 0; node < std::ssize(ids); ++node) ids[node] = rows.id_of(node);
  return ids;
}

std::vector<int64_t> places_among(const std::vector<std::string>& known,
                                  const std::vector<std::string>& ids) {
  detail::NamesInFile names(/*are_ids=*/true);
  std::vector<int64_t> place_of_name, places;
  for (int64_t place = 0; place < std::ssize(known); ++place) {
    if (names.number_of(known[place]) == std::ssize(place_of_name)) place_of_name.push_back(place);
  }
  places.reserve(ids.size());
  for (const std::string& id : ids) {
    const int64_t name = names.find(id);
    places.push_back(name < 0 ? -1 : place_of_name[name]);
  }
  return places;
}

Tensor required_places(const std::vector<std::string>& known, const std::vector<std::string>& ids,
                       std::string_view missing) {
  const std::vector<int64_t> places = places_among(known, ids);
  const auto absent = std::ranges::find(places, -1);
  if (absent == places.end()) return tensor(places);
  throw Error(fmt::format("{} {}", missing, detail::in_quotes(ids[absent - places.begin()])));
}

std::vector<uint64_t> hashes_of(const std::vector<std::string>& ids, uint64_t seed) {
  std::vector<uint64_t> hashes;
  hashes.reserve(ids.size());
  for (const std::string& id : ids) {
    uint64_t hash = scrambled(seed);
    for (const uint8_t byte : id) hash = scrambled(hash ^ byte);
    hashes.push_back(hash);
  }
  return hashes;
}

}  // namespace gnn::pipeline
