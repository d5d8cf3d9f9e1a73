#include "cli/out_folder.h"

#include <fmt/core.h>
#include <gnn/ops/arithmetic.h>

#include "io/src/file.h"

namespace gnn::cli {
namespace {

constexpr const char* kMetricsFile = "metrics.jsonl";
constexpr const char* kReportFile = "report.html";

}  // namespace

OutFolder::OutFolder(const std::filesystem::path& folder, Report report)
    : folder_(folder), report_(std::move(report)) {}

void OutFolder::begin_run(const History& history) {
  if (report_.runs.empty()) {
    detail::write_file_atomically(folder_ / "config.json", report_.config + '\n');
    // An earlier run's report must not stand beside this one's metrics.
    std::filesystem::remove(folder_ / kReportFile);
    lines_.open(folder_ / kMetricsFile);
  }
  report_.runs.emplace_back();
  for (const EpochRecord& record : history.epochs) add_epoch(record);
}

void OutFolder::add_epoch(const EpochRecord& record) {
  report_.runs.back().push_back(record);
  nlohmann::ordered_json line = {{"run", report_.runs.size()},
                                 {"epoch", record.epoch},
                                 {"loss", record.loss},
                                 {"lr", record.lr},
                                 {"loss_scale", record.loss_scale}};
  line.update(record.metrics);
  if (!(lines_ << line.dump() << '\n' << std::flush)) {
    throw Error(fmt::format("{}: cannot be written: {}", (folder_ / kMetricsFile).string(),
                            std::generic_category().message(errno)));
  }
}

void OutFolder::add_confusion(const Tensor& counts) {
  report_.confusion = report_.confusion.defined() ? report_.confusion + counts : counts;
}

void OutFolder::write_report(const std::string& outcome) {
  if (report_.runs.empty()) return;
  report_.outcome = outcome;
  detail::write_file_atomically(folder_ / kReportFile, to_html(report_));
}

}  // namespace gnn::cli
