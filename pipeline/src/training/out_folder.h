#pragma once

#include <filesystem>
#include <fstream>

#include "pipeline/src/training/output_lock.h"
#include "pipeline/src/training/report.h"

namespace gnn::pipeline {

/// The files of `--out`: config.json as the first run begins, a line of metrics.jsonl for each
/// epoch, and report.html at the end. A run that cannot begin leaves the folder as it was.
class OutFolder {
 public:
  /// Throws if another run is writing there. `given_config` is never replaced.
  OutFolder(const std::filesystem::path& folder, Report report,
            const std::filesystem::path& given_config, const NoteHandler& on_note);
  /// The files that it replaces whatever they hold.
  static std::vector<std::string> files_in(const std::filesystem::path& folder);

  /// Starts the next run, with the epochs of a resumed one.
  void begin_run(const History& history);
  void add_epoch(const EpochRecord& record);
  void add_confusion(const Tensor& counts);
  void set_parity(const std::vector<Parity>& plots) { report_.parity = plots; }
  void write_report(const std::string& outcome);

 private:
  std::filesystem::path folder_, config_file_;
  OutputLock lock_;
  std::ofstream lines_;
  Report report_;
};

}  // namespace gnn::pipeline
