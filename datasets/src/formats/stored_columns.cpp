#include "datasets/src/formats/stored_columns.h"

#include <cmath>

#include "datasets/internal/consistency.h"
#include "gnn/internal/base/check.h"

namespace gnn::detail {
namespace {

/// The width, day_first, decimal_comma and has_own_ids; -1 stands for unknown.
constexpr int64_t kFormFields = 4;

int64_t stored_choice(std::optional<bool> choice) { return choice ? int64_t{*choice} : -1; }

std::optional<bool> choice_of(int64_t stored) {
  return stored < 0 ? std::nullopt : std::optional(stored != 0);
}

Dataset smallest_form(const Column& column, int64_t rows) {
  const std::vector<float> floats(column.numbers.begin(), column.numbers.end());
  const auto is_same = [](double exact, float rounded) {
    return exact == rounded || std::isnan(exact);
  };
  if (std::ranges::equal(column.numbers, floats, is_same))
    return tensor(floats, {rows, column.width});
  return tensor(column.numbers, {rows, column.width});
}

class StoredGroup {
 public:
  StoredGroup(const std::string& file, Datasets& datasets) : file_(file), datasets_(datasets) {}

  Texts texts(const std::string& path) {
    if (!datasets_.contains(path)) return {};
    if (auto* text = std::get_if<std::string>(&datasets_.at(path))) return {*text};
    return take<Texts>(path);
  }

  template <class T>
  T take(const std::string& path) {
    T* value = datasets_.contains(path) ? std::get_if<T>(&datasets_.at(path)) : nullptr;
    GNN_CHECK(value != nullptr, file_, "'{}' is missing, or of another type", path);
    return std::move(*value);
  }

 private:
  const std::string& file_;
  Datasets& datasets_;
};

}  // namespace

void store_columns(const std::string& group, const std::vector<Column>& columns, int64_t rows,
                   Datasets& into) {
  if (columns.empty()) return;
  Texts names, roles, kinds;
  std::vector<int64_t> forms;
  for (const Column& column : columns) {
    const std::string path = fmt::format("{}/{}/", group, names.size());
    names.push_back(column.name);
    roles.emplace_back(to_string(column.role));
    kinds.emplace_back(to_string(column.kind));
    forms.insert(forms.end(), {column.width, stored_choice(column.day_first),
                               stored_choice(column.decimal_comma), int64_t{column.has_own_ids}});
    if (!column.has_cells()) continue;
    if (column.has_numbers()) into[path + "numbers"] = smallest_form(column, rows);
    if (!column.has_numbers()) into[path + "codes"] = tensor(column.codes);
    if (!column.texts.empty()) into[path + "texts"] = column.texts;
  }
  into[group + "/forms"] = tensor(forms, {std::ssize(columns), kFormFields});
  into[group + "/names"] = std::move(names);
  into[group + "/roles"] = std::move(roles);
  into[group + "/kinds"] = std::move(kinds);
}

Datasets take_group(Datasets& datasets, const std::string& group) {
  Datasets taken;
  for (auto entry = datasets.lower_bound(group + '/');
       entry != datasets.end() && entry->first.starts_with(group + '/');) {
    taken.insert(datasets.extract(entry++));
  }
  return taken;
}

std::vector<Column> take_columns(const std::string& file, const std::string& group,
                                 std::optional<int64_t> rows, Datasets& datasets) {
  StoredGroup stored(file, datasets);
  const Texts names = stored.texts(group + "/names");
  if (names.empty()) return {};
  const Texts roles = stored.texts(group + "/roles"), kinds = stored.texts(group + "/kinds");
  const auto forms = stored.take<Tensor>(group + "/forms").to_vector<int64_t>();
  GNN_CHECK(roles.size() == names.size() && kinds.size() == names.size() &&
                forms.size() == kFormFields * names.size(),
            file, "'{}' needs a role, a kind and a form for each name", group);
  std::vector<Column> columns;
  for (size_t c = 0; c < names.size(); ++c) {
    const int64_t* form = &forms[kFormFields * c];
    Column& column = columns.emplace_back(
        Column{{names[c], parse_column_role(roles[c]), parse_column_kind(kinds[c]), form[0],
                choice_of(form[1]), choice_of(form[2]), form[3] != 0}});
    if (!column.has_cells() || !rows) continue;
    const std::string path = fmt::format("{}/{}/", group, c);
    if (column.has_numbers())
      column.numbers = stored.take<Tensor>(path + "numbers").to_vector<double>();
    if (!column.has_numbers())
      column.codes = stored.take<Tensor>(path + "codes").to_vector<int32_t>();
    column.texts = stored.texts(path + "texts");
    require_cells_to_fit(file, column, *rows);
  }
  return columns;
}

}  // namespace gnn::detail
