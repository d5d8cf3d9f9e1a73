#include "gnn/src/core/profiler.h"

#include <cxxabi.h>
#include <fmt/core.h>
#include <gnn/core/runtime.h>

#include <chrono>
#include <cmath>
#include <utility>

#include "gnn/internal/backend/gpu_runtime.h"
#include "gnn/internal/backend/stream.h"
#include "gnn/src/core/deferred.h"

namespace gnn {
namespace detail {
namespace {

/// gnn::detail::ReduceExpressionKernel gives "reduce_expression".
std::string op_name(const std::type_info& type) {
  const std::unique_ptr<char, decltype(&std::free)> full(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), std::free);
  std::string_view name = full ? full.get() : type.name();
  name.remove_prefix(name.rfind(':') + 1);
  if (name.ends_with("Kernel")) name.remove_suffix(std::string_view("Kernel").size());
  std::string words;
  for (const char letter : name) {
    if (std::isupper(letter) != 0 && !words.empty()) words += '_';
    words += static_cast<char>(std::tolower(letter));
  }
  return words;
}

}  // namespace

void Profiler::note_operand(const Tensor& tensor, const void* address) {
  auto bytes = static_cast<double>(size_of(tensor.dtype()));
  for (int d = 0; d < tensor.dim(); ++d) {
    if (tensor.strides()[d] != 0) bytes *= static_cast<double>(tensor.shape()[d]);
  }
  operands_.insert_or_assign(address, Operand{bytes, tensor.dtype(), tensor.shape()});
}

void Profiler::run(Device device, const Work& work, const std::function<void()>& launch) {
  if (is_capturing()) return launch();
  ProfileRow row{.op = op_name(*work.named_after), .calls = 1, .flops = work.flops};
  double largest = -1;
  for (const auto& [address, operand] : std::exchange(operands_, {})) {
    if (address == work.table && work.table_bytes == 0) continue;
    row.operand_bytes += operand.bytes;
    row.bytes += address == work.table ? work.table_bytes : operand.bytes;
    if (operand.bytes <= largest) continue;
    largest = operand.bytes;
    row.operand = fmt::format("{} {}", to_string(operand.dtype), to_string(operand.shape));
  }
  if (work.bytes > 0) row.bytes = work.bytes;

  // The scratch tensors that a kernel makes for itself are no operands.
  const auto resume = [device](Profiler* self) {
    if (device.is_cuda()) gpu_runtime().pop_range();
    active_profiler = self;
  };
  synchronize(device);
  if (device.is_cuda()) gpu_runtime().push_range(row.op.c_str());
  const std::unique_ptr<Profiler, decltype(resume)> pause(std::exchange(active_profiler, nullptr),
                                                          resume);
  const double start = elapsed_ms();
  launch();
  synchronize(device);
  row.ms = elapsed_ms() - start;
  unsettled_.push_back(std::move(row));
  settle();
}

size_t Profiler::open_path() {
  ++open_paths_;
  return unsettled_.size();
}

void Profiler::close_path(size_t first_launch, const std::string& path) {
  for (size_t i = first_launch; i < unsettled_.size(); ++i) {
    if (unsettled_[i].path.empty()) unsettled_[i].path = path;
  }
  if (DeferredKernel* kernel = DeferredKernel::waiting();
      kernel && kernel->open_paths >= open_paths_) {
    if (kernel->path.empty()) kernel->path = path;
    kernel->open_paths = open_paths_ - 1;
  }
  --open_paths_;
  settle();
}

void Profiler::run_under(const std::string& path, const std::function<void()>& kernels) {
  std::vector<ProfileRow> outer = std::exchange(unsettled_, {});
  const auto restore = [&, depth = std::exchange(open_paths_, 1)](Profiler* self) {
    self->close_path(0, path);
    self->unsettled_ = std::move(outer);
    self->open_paths_ = depth;
  };
  const std::unique_ptr<Profiler, decltype(restore)> scope(this, restore);
  kernels();
}

void Profiler::settle() {
  if (open_paths_ > 0) return;
  for (const ProfileRow& launch : std::exchange(unsettled_, {})) {
    const auto [entry, is_new] =
        rows_.try_emplace({launch.op, launch.path, std::ilogb(launch.operand_bytes + 1)}, launch);
    if (is_new) continue;
    ++entry->second.calls;
    for (const auto total :
         {&ProfileRow::ms, &ProfileRow::operand_bytes, &ProfileRow::bytes, &ProfileRow::flops}) {
      entry->second.*total += launch.*total;
    }
  }
}

std::vector<ProfileRow> Profiler::rows() const {
  std::vector<ProfileRow> rows;
  rows.reserve(rows_.size());
  for (const auto& entry : rows_) rows.push_back(entry.second);
  std::ranges::sort(rows, std::greater(), &ProfileRow::ms);
  return rows;
}

double Profiler::elapsed_ms() const {
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start_)
      .count();
}

void run_profiled(Device device, const Work& work, const std::function<void()>& launch) {
  active_profiler->run(device, work, launch);
}

ProfilePath::ProfilePath() : profiler_(active_profiler) {
  if (is_active()) first_launch_ = profiler_->open_path();
}

ProfilePath::~ProfilePath() {
  if (is_active()) profiler_->close_path(first_launch_, path_);
}

}  // namespace detail

using namespace detail;

ProfileGuard::ProfileGuard()
    : profiler_(std::make_unique<Profiler>()),
      previous_(std::exchange(active_profiler, profiler_.get())) {}

ProfileGuard::~ProfileGuard() { active_profiler = previous_; }

std::vector<ProfileRow> ProfileGuard::rows() const { return profiler_->rows(); }

std::string ProfileGuard::table(size_t max_rows) const {
  const std::vector<ProfileRow> all = rows();
  double total_ms = 0;
  for (const ProfileRow& row : all) total_ms += row.ms;
  std::string text = fmt::format("{:>10} {:>6} {:>7} {:>10} {:>7}  {:<21} {:<24} {}\n", "ms", "%",
                                 "calls", "MB", "GB/s", "op", "largest operand", "path");
  for (size_t i = 0; i < std::min(max_rows, all.size()); ++i) {
    const ProfileRow& row = all[i];
    text += fmt::format("{:10.3f} {:6.1f} {:7} {:10.1f} {:7.1f}  {:<21} {:<24} {}\n", row.ms,
                        100 * row.ms / total_ms, row.calls, row.bytes / 1e6,
                        row.bytes / row.ms / 1e6, row.op, row.operand, row.path);
  }
  if (all.size() > max_rows) text += fmt::format("{:10} and {} more\n", "", all.size() - max_rows);
  return text + fmt::format("{:10.3f} in all {} rows\n{:10.3f} outside kernels\n", total_ms,
                            all.size(), profiler_->elapsed_ms() - total_ms);
}

}  // namespace gnn
