#include "pipeline/src/training/report.h"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "pipeline/src/html.h"
#include "pipeline/src/training/chart.h"

namespace gnn::pipeline {
namespace {

Series series(const Report& report, const char* name,
              const std::function<double(const EpochRecord&)>& value_in) {
  Series result{name, {}};
  for (const std::vector<EpochRecord>& run : report.runs) {
    std::vector<double>& line = result.lines.emplace_back();
    for (const EpochRecord& record : run) line.push_back(value_in(record));
  }
  return result;
}

std::string charts(const Report& report) {
  const auto metric = [&](const char* name, const std::string& key, double factor) {
    return series(report, name, [=](const EpochRecord& record) {
      return record.metrics.contains(key) ? factor * record.metrics.at(key) : NAN;
    });
  };
  const auto exponent = [](const EpochRecord& record) { return std::log2(record.loss_scale); };
  const Score& score = report.score;
  const double factor = score.is_percentage ? 100 : 1;
  std::string heading = fmt::format("{}{}", score.name, score.is_percentage ? ", %" : "");
  heading[0] = static_cast<char>(std::toupper(heading[0]));
  std::string parity;
  for (const Parity& plot : report.parity)
    parity += section(escaped(plot.title), parity_chart(plot));
  return parity +
         section("Loss", line_chart({series(report, "training", &EpochRecord::loss),
                                     metric("validation", "val_loss", 1)})) +
         section(heading, line_chart({metric("test", score.key_for("test"), factor),
                                      metric("validation", score.key_for("val"), factor)})) +
         section("Learning rate", line_chart({series(report, "rate", &EpochRecord::lr)})) +
         section("Loss scale", line_chart({series(report, "scale; 1 without scaling", exponent)},
                                          Axis::PowersOfTwo));
}

std::string confusion_table(const Report& report) {
  const Tensor& confusion = report.confusion;
  const auto name = [&](int64_t i) {
    return report.class_names.empty() ? std::to_string(i) : escaped(report.class_names[i]);
  };
  const int64_t classes = confusion.size(0);
  std::string table =
      "<p>The test split at the best epoch, over all runs. Rows are labels, columns "
      "predictions.</p>"
      "<table><tr><th></th>";
  for (int64_t i = 0; i < classes; ++i) table += fmt::format("<th scope=col>{}</th>", name(i));
  table += "<th scope=col>Recall</th></tr>\n";
  for (int64_t label = 0; label < classes; ++label) {
    const std::vector<int64_t> row = confusion[label].to_vector<int64_t>();
    const double total = std::max(1.0, std::accumulate(row.begin(), row.end(), 0.0));
    table += fmt::format("<tr><th scope=row>{}</th>", name(label));
    for (const int64_t count : row) {
      table += fmt::format(R"(<td style="background: rgb(60 130 230 / {:.2f});">{}</td>)",
                           0.7 * std::sqrt(static_cast<double>(count) / total), count);
    }
    table +=
        fmt::format("<th>{:.1f}&nbsp;%</th></tr>\n", 100 * static_cast<double>(row[label]) / total);
  }
  return table + "</table>";
}

}  // namespace

std::string to_html(const Report& report) {
  return fmt::format(
      "<!doctype html>\n<html lang=en><meta charset=utf-8>\n"
      "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
      "<title>{0}</title><style>{1}</style>\n<h1>{0}</h1><p>{2}</p>\n<main>\n{3}{4}{5}</main></"
      "html>\n",
      escaped(report.title), kPageStyle, escaped(report.outcome), charts(report),
      report.confusion.defined() ? section("Confusion matrix", confusion_table(report)) : "",
      section("Configuration", fmt::format("<pre>{}</pre>", escaped(report.config))));
}

}  // namespace gnn::pipeline
