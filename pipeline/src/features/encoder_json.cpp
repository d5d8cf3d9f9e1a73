// A FeatureEncoder as a checkpoint keeps it. Later releases must read these keys.

#include <gnn/pipeline/feature_encoder.h>

#include "gnn/internal/base/check.h"
#include "gnn/internal/base/names.h"
#include "pipeline/src/json_text.h"

namespace gnn {

using namespace detail;

namespace {

using Saved = nlohmann::json;

constexpr const char* kEncoderOp = "FeatureEncoder";
constexpr int kEncoderVersion = 1;

constexpr Named<FeatureEncoding::Form> kForms[] = {
    {"absent", FeatureEncoding::Form::Absent},         {"table", FeatureEncoding::Form::Table},
    {"scaled", FeatureEncoding::Form::Scaled},         {"words", FeatureEncoding::Form::Words},
    {"categories", FeatureEncoding::Form::Categories}, {"node ids", FeatureEncoding::Form::NodeIds},
    {"degrees", FeatureEncoding::Form::Degrees}};
constexpr Named<ColumnEncoding::Origin> kOrigins[] = {
    {"cells", ColumnEncoding::Origin::Cells},
    {"edge weight", ColumnEncoding::Origin::EdgeWeight},
    {"in-degree", ColumnEncoding::Origin::InDegree},
    {"out-degree", ColumnEncoding::Origin::OutDegree}};

template <class Value, size_t Count>
std::string_view name_among(const Named<Value> (&choices)[Count], Value value) {
  return std::ranges::find(choices, value, &Named<Value>::second)->first;
}

std::string text_at_key(const Saved& saved, const char* key) {
  return saved.at(key).get<std::string>();
}

Saved save_types(const std::vector<ColumnType>& columns) {
  Saved all = Saved::array();
  for (const ColumnType& column : columns) {
    Saved one = {
        {"name", column.name}, {"role", to_string(column.role)}, {"kind", to_string(column.kind)}};
    if (column.width != 1) one["width"] = column.width;
    if (column.day_first) one["day_first"] = *column.day_first;
    if (column.decimal_comma) one["decimal_comma"] = *column.decimal_comma;
    if (column.has_own_ids) one["own_ids"] = true;
    all.push_back(std::move(one));
  }
  return all;
}

std::vector<ColumnType> load_types(const Saved& all) {
  std::vector<ColumnType> columns;
  for (const Saved& one : all) {
    const auto choice = [&](const char* key) {
      return one.contains(key) ? std::optional(one.at(key).get<bool>()) : std::nullopt;
    };
    columns.push_back({text_at_key(one, "name"), parse_column_role(text_at_key(one, "role")),
                       parse_column_kind(text_at_key(one, "kind")), one.value("width", int64_t{1}),
                       choice("day_first"), choice("decimal_comma"), one.value("own_ids", false)});
    GNN_CHECK(columns.back().width > 0, kEncoderOp, "a column's width must be at least 1");
  }
  return columns;
}

Saved save_column(const ColumnEncoding& column) {
  Saved scalings = Saved::array();
  for (const auto& [center, scale, fill] : column.scalings)
    scalings.push_back({center, scale, fill});
  return {{"name", column.name},
          {"kind", to_string(column.kind)},
          {"origin", name_among(kOrigins, column.origin)},
          {"scalings", scalings},
          {"periods", column.periods},
          {"categories", column.categories},
          {"flags_others", column.flags_others}};
}

ColumnEncoding load_column(const Saved& saved) {
  ColumnEncoding column{text_at_key(saved, "name"), parse_column_kind(text_at_key(saved, "kind")),
                        choose(kEncoderOp, "origin", text_at_key(saved, "origin"), kOrigins)};
  for (const Saved& one : saved.at("scalings")) {
    column.scalings.push_back(
        {one.at(0).get<double>(), one.at(1).get<double>(), one.at(2).get<double>()});
  }
  saved.at("periods").get_to(column.periods);
  saved.at("categories").get_to(column.categories);
  saved.at("flags_others").get_to(column.flags_others);
  return column;
}

Saved save_encoding(const FeatureEncoding& encoding) {
  Saved columns = Saved::array();
  for (const ColumnEncoding& column : encoding.columns) columns.push_back(save_column(column));
  return {{"form", name_among(kForms, encoding.form)},
          {"width", encoding.width},
          {"sparse", encoding.is_sparse},
          {"columns", columns},
          {"mean", encoding.mean},
          {"scale", encoding.scale},
          {"embedding_rows", encoding.embedding_rows},
          {"names", encoding.names},
          {"id_hash", encoding.id_hash}};
}

FeatureEncoding load_encoding(const Saved& saved) {
  FeatureEncoding encoding{choose(kEncoderOp, "form", text_at_key(saved, "form"), kForms)};
  saved.at("width").get_to(encoding.width);
  saved.at("sparse").get_to(encoding.is_sparse);
  saved.at("mean").get_to(encoding.mean);
  saved.at("scale").get_to(encoding.scale);
  saved.at("embedding_rows").get_to(encoding.embedding_rows);
  saved.at("names").get_to(encoding.names);
  saved.at("id_hash").get_to(encoding.id_hash);
  int64_t width = 0;
  for (const Saved& column : saved.at("columns")) {
    width += encoding.columns.emplace_back(load_column(column)).width();
  }
  GNN_CHECK((encoding.form != FeatureEncoding::Form::Table || width == encoding.width) &&
                (encoding.form != FeatureEncoding::Form::Scaled ||
                 (std::ssize(encoding.mean) == encoding.width &&
                  encoding.scale.size() == encoding.mean.size())),
            kEncoderOp, "its columns do not add up to its width of {}", encoding.width);
  return encoding;
}

}  // namespace

std::string FeatureEncoder::to_json() const {
  return pipeline::json_text({{"version", kEncoderVersion},
                              {"node_columns", save_types(schema.nodes)},
                              {"edge_columns", save_types(schema.edges)},
                              {"class_names", schema.class_names},
                              {"nodes", save_encoding(nodes)},
                              {"edges", save_encoding(edges)},
                              {"many_graphs", has_many_graphs},
                              {"edge_weights", keeps_edge_weights}});
}

FeatureEncoder FeatureEncoder::from_json(std::string_view text) try {
  const Saved saved = Saved::parse(text);
  GNN_CHECK(saved.at("version") == kEncoderVersion, kEncoderOp,
            "it was saved by a newer release; use that one");
  return {{load_types(saved.at("node_columns")), load_types(saved.at("edge_columns")),
           saved.at("class_names").get<std::vector<std::string>>()},
          load_encoding(saved.at("nodes")),
          load_encoding(saved.at("edges")),
          saved.at("many_graphs").get<bool>(),
          saved.at("edge_weights").get<bool>()};
} catch (const Saved::exception& error) {
  fail(kEncoderOp, "this is no saved encoder: {}", error.what());
}

}  // namespace gnn
