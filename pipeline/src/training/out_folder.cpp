#include "pipeline/src/training/out_folder.h"

#include <fmt/core.h>
#include <gnn/ops/arithmetic.h>

#include "io/internal/file.h"
#include "pipeline/src/json_text.h"

namespace gnn::pipeline {
namespace {

constexpr const char* kMetricsFile = "metrics.jsonl";
constexpr const char* kReportFile = "report.html";

/// A run writes every key, and a person only those that matter.
bool is_written_by_a_run(const std::filesystem::path& path) {
  std::ifstream file(path);
  const auto config = nlohmann::json::parse(file, nullptr, false);
  return config.contains("amp_level") && config.contains("/schedule/warmup"_json_pointer) &&
         config.contains("/optimizer/max_grad_norm"_json_pointer);
}

std::filesystem::path place_for_config(const std::filesystem::path& folder,
                                       const std::filesystem::path& given,
                                       const NoteHandler& on_note) {
  for (int other = 0;; ++other) {
    const auto path = folder / (other == 0 ? "config.json" : fmt::format("config.{}.json", other));
    std::error_code absent;
    if (std::filesystem::equivalent(path, given, absent)) continue;
    if (std::filesystem::is_regular_file(path, absent) && !is_written_by_a_run(path)) continue;
    if (other > 0)
      on_note(fmt::format("config.json is yours, so this run's settings go to {}", path.string()));
    return path;
  }
}

}  // namespace

OutFolder::OutFolder(const std::filesystem::path& folder, Report report,
                     const std::filesystem::path& given_config, const NoteHandler& on_note)
    : folder_(folder), lock_(OutputLock::of_folder(folder)), report_(std::move(report)) {
  config_file_ = place_for_config(folder, given_config, on_note);
}

std::vector<std::string> OutFolder::files_in(const std::filesystem::path& folder) {
  return {folder / kMetricsFile, folder / kReportFile};
}

void OutFolder::begin_run(const History& history) {
  if (report_.runs.empty()) {
    detail::write_file_atomically(config_file_, report_.config + '\n');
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

}  // namespace gnn::pipeline
