#include <gnn/pipeline/node_split.h>

#include "data/internal/fields.h"
#include "datasets/internal/columns.h"
#include "datasets/internal/labels.h"
#include "datasets/internal/names_in_file.h"
#include "gnn/internal/base/check.h"
#include "io/internal/table/fields.h"
#include "io/internal/table/unicode.h"
#include "pipeline/src/json_text.h"

namespace gnn {

using namespace detail;

NodeSplit NodeSplit::of(const GraphDataset& dataset) {
  NodeSplit split;
  split.first_id_ = dataset.first_id;
  split.parts_.assign(count_label_rows(dataset), '-');
  for (size_t part = 0; part < kMasks.size(); ++part) {
    const Tensor& mask = dataset.data.*kMasks[part].second;
    const std::vector<bool> flags = mask.defined() ? mask.to_vector<bool>() : std::vector<bool>();
    for (size_t row = 0; row < flags.size(); ++row) {
      if (flags[row] && split.parts_[row] == '-') split.parts_[row] = static_cast<char>('0' + part);
    }
  }
  if (dataset.node_ids.empty() || dataset.has_many_graphs()) return split;
  for (size_t row = 0; row < split.parts_.size(); ++row) {
    if (split.parts_[row] != '-') split.ids_.push_back(dataset.node_ids[row]);
  }
  std::erase(split.parts_, '-');
  return split;
}

bool NodeSplit::apply_to(GraphDataset& dataset) const {
  NamesInFile known(/*are_ids=*/true);
  std::string parts = ids_.empty() ? parts_ : "";
  for (size_t i = 0; i < ids_.size(); ++i) {
    if (known.number_of(ids_[i]) == std::ssize(parts)) parts += parts_[i];
  }
  const auto place_of = [&](int64_t row) {
    if (dataset.has_many_graphs()) return row;
    const std::string id = dataset.id_of(row);
    if (!ids_.empty()) return known.find(id);
    const int64_t number = parse_integer(id).value_or(INT64_MIN);
    return number >= first_id_ ? number - first_id_ : -1;
  };
  const std::vector<bool> is_labelled = labelled_rows(dataset.data.y).to_vector<bool>();
  std::vector<std::vector<bool>> masks(kMasks.size(), std::vector<bool>(is_labelled.size()));
  for (int64_t row = 0; row < std::ssize(is_labelled); ++row) {
    const int64_t place = is_labelled[row] ? place_of(row) : -1;
    if (place >= 0 && place < std::ssize(parts) && parts[place] != '-')
      masks[parts[place] - '0'][row] = true;
  }
  const auto is_empty = [](const std::vector<bool>& mask) {
    return std::find(mask.begin(), mask.end(), true) == mask.end();
  };
  if (std::ranges::any_of(masks, is_empty)) return false;
  for (size_t part = 0; part < kMasks.size(); ++part) {
    dataset.data.*kMasks[part].second = tensor(masks[part]);
  }
  return true;
}

std::string NodeSplit::to_json() const {
  return pipeline::json_text({{"ids", ids_}, {"first_id", first_id_}, {"parts", parts_}});
}

NodeSplit NodeSplit::from_json(std::string_view text) try {
  const auto saved = nlohmann::json::parse(text);
  NodeSplit split;
  saved.at("ids").get_to(split.ids_);
  saved.at("first_id").get_to(split.first_id_);
  saved.at("parts").get_to(split.parts_);
  GNN_CHECK((split.ids_.empty() || split.ids_.size() == split.parts_.size()) &&
                split.parts_.find_first_not_of("012-") == std::string::npos,
            "NodeSplit", "needs one of 0, 1, 2 and - for each id");
  return split;
} catch (const nlohmann::json::exception& error) {
  fail("NodeSplit", "this is no saved split: {}", error.what());
}

void renumber_classes(GraphDataset& dataset, int64_t classes,
                      const std::vector<std::string>& class_names) {
  const auto name_in = [](const std::vector<std::string>& names, int64_t number) {
    return names.empty() ? std::to_string(number) : names.at(number);
  };
  std::unordered_map<std::string, int64_t> by_name, by_key;
  for (int64_t number = 0; number < classes; ++number) {
    by_name.emplace(name_in(class_names, number), number);
    by_key.emplace(category_key(name_in(class_names, number)), number);
  }
  std::vector<int64_t> labels = dataset.data.y.to_vector<int64_t>();
  std::unordered_map<int64_t, int64_t> renumbered = {{-1, -1}};
  for (int64_t& label : labels) {
    const auto [entry, is_new] = renumbered.try_emplace(label);
    if (is_new) {
      const std::string name = name_in(dataset.class_names, label), key = category_key(name);
      GNN_CHECK(by_key.contains(key), "the data",
                "its classes have changed, and {} is not among the model's class_names",
                in_quotes(name));
      entry->second = by_name.contains(name) ? by_name.at(name) : by_key.at(key);
    }
    label = entry->second;
  }
  dataset.data.y = tensor(labels);
  dataset.class_names = class_names;
}

}  // namespace gnn
