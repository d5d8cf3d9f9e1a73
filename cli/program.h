#pragma once

// What the `gnn` and `gnn-bench` programs share.

#include <fmt/core.h>
#include <gnn/core/runtime.h>
#include <gnn/datasets/error.h>
#include <gnn/distributed/process_group.h>
#include <gnn/pipeline/settings.h>
#include <gnn/ranks/ranks.h>

#include <CLI/CLI.hpp>
#include <thread>

namespace gnn::cli {

/// A signal has ended the work, and what was to be saved is saved.
class Interrupted : public Error {
 public:
  Interrupted(const std::string& message, int number) : Error(message), signal(number) {}

  int signal;
};

inline constexpr int kExitFailure = 1;
inline constexpr int kExitUsage = 2;
inline constexpr int kExitDatasetUnavailable = 3;
/// Plus the signal's number, as shells report it.
inline constexpr int kExitSignal = 128;

/// CLI11 alone reads "010" as octal, and "" as 0.
inline CLI::Validator decimal() {
  const auto normalize = [](std::string& text) {
    const size_t first = text.starts_with('-') ? 1 : 0;
    while (text.size() > first + 1 && text[first] == '0' && text[first + 1] != '.' &&
           text[first + 1] != 'e') {
      text.erase(first, 1);
    }
    return std::string(text.empty() ? "needs a number" : "");
  };
  return {normalize, ""};
}

inline void add_compute_flags(CLI::App& app, ComputeOptions& flags) {
  app.add_option("--device", flags.device,
                 "cpu, cuda, cuda:N, or auto (the default): a GPU if there is one");
  app.add_option("--precision", flags.precision, "fp32 (the default), tf32, fp16, bf16 or fp64");
  app.add_option("--amp-level", flags.amp_level,
                 "O0 fp32, O1 autocast, O2 half model with master weights (the default for fp16 "
                 "and bf16), O3 half model alone");
  app.add_option("--threads", flags.threads, "CPU threads; by default all")->transform(decimal());
}

/// Runs `work` in the job of mpirun or srun, if there is one.
inline void on_all_ranks(const std::function<void()>& work) {
  const ProcessGroup group;
  try {
    work();
  } catch (const std::exception&) {
    if (rank() == 0) throw;
    // Most errors strike all ranks. Rank 0 then reports its own, and ends the job meanwhile.
    std::this_thread::sleep_for(std::chrono::seconds(3));
    std::fprintf(stderr, "On rank %d: ", rank());
    throw;
  }
}

/// Parses the arguments, which runs the app's callbacks, and returns the exit status.
inline int run(CLI::App& app, int argc, char** argv) {
  const auto report = [&](const std::exception& error, int status) {
    print_note(fmt::format("{}: {}", app.get_name(), error.what()));
    return status;
  };
  try {
    app.parse(argc, argv);
    if (std::fflush(stdout) != 0) throw Error("the result could not be written to standard output");
    return 0;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kExitUsage;
  } catch (const UsageError& error) {
    return report(error, kExitUsage);
  } catch (const Interrupted& error) {
    return report(error, kExitSignal + error.signal);
  } catch (const DatasetUnavailable& error) {
    return report(error, kExitDatasetUnavailable);
  } catch (const std::exception& error) {
    return report(error, kExitFailure);
  }
}

}  // namespace gnn::cli
