#include "sparse/src/tiles/run_tiles.h"

#include <gnn/core/guards.h>
#include <gnn/ops/factories.h>

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/backend/parallel.h"
#include "gnn/internal/indexing/sum_rows.h"
#include "gnn/internal/ops/copy.h"
#include "sparse/src/tiles/schedule.h"

namespace gnn::detail::expr {
namespace {

/// The CPU's widest vector, and the side of a tensor core's matrix.
constexpr int64_t kAlignment = 16;

int64_t rounded_up(int64_t count, int64_t unit = kAlignment) {
  return ceil_div(count, unit) * unit;
}

int32_t checked_elements(int64_t count) {
  GNN_CHECK(count <= kMaxIndex, "propagate", "the message's rows are too wide for a tile");
  return static_cast<int32_t>(count);
}

/// One run of the kernel. The results' sums by group all have one side.
class Pass {
 public:
  Pass(const Domain& domain, const std::vector<Result>& results)
      : domain_(domain), results_(results), schedule_(results), outputs_(results.size()) {
    kernel_.compute_type = DType::Float32;
    for (const Schedule::Step& step : schedule_.steps) {
      const DType dtype = step.tensor.defined() ? step.tensor.dtype() : step.instruction.dtype;
      kernel_.compute_type = promote_types(kernel_.compute_type, dtype);
    }
    for (Schedule::Step& step : schedule_.steps) {
      if (step.tensor.defined()) bind_tensor(step);
      if (step.result) bind_result(step.instruction, *step.result);
    }
    lay_out_tile();
    cut_into_tasks();
  }

  std::vector<Tensor> run() {
    const Device device = domain_.device;
    const int64_t tasks = kernel_.entries.tasks();
    const int64_t tiles = kernel_.is_on_chip ? 0 : on_gpu() ? tasks : max_task_threads();
    kernel_.memory =
        address(hold(empty({tiles, kernel_.tile_elements}, kernel_.compute_type, device)));
    kernel_.task_sums =
        address(hold(empty({tasks, kernel_.sums_per_task}, kernel_.compute_type, device)));
    list_instructions();
    detail::run(device, kernel_, {.bytes = static_cast<double>(bytes_moved_)});
    JoinTasksKernel join{kernel_.entries, kernel_.compute_type, kernel_.task_sums,
                         kernel_.sums_per_task};
    for (const JoinTasksKernel::Result& result : joined_) {
      join.results[join.size++] = result;
      if (join.size < JoinTasksKernel::kMaxResults && &result != &joined_.back()) continue;
      detail::run(device, join);
      join.size = 0;
    }
    return std::move(outputs_);
  }

 private:
  bool on_gpu() const { return domain_.device.is_cuda(); }
  const Tensor& hold(Tensor tensor) { return held_.emplace_back(std::move(tensor)); }
  int64_t element_bytes() const { return static_cast<int64_t>(size_of(kernel_.compute_type)); }

  bool suits_tensor_cores(const TileInstruction& product) const {
    return on_gpu() && kernel_.compute_type == DType::Float32 && is_half(product.dtype) &&
           product.of.count % kAlignment == 0 && product.of.inner % kAlignment == 0;
  }

  void bind_tensor(Schedule::Step& step) {
    TileInstruction& instruction = step.instruction;
    instruction.dtype = step.tensor.dtype();
    if (instruction.op == TileOp::Load) {
      instruction.of.data = address(hold(contiguous(step.tensor)));
      if (step.is_shared) return;
      bytes_moved_ += domain_.count * instruction.width * size_of(instruction.dtype);
      return;
    }
    // Some of a weight's columns are read where they are.
    const Tensor& weight =
        hold(step.tensor.strides()[1] == 1 ? step.tensor : contiguous(step.tensor));
    instruction.of.data = address(weight);
    instruction.of.shift = checked_elements(weight.strides()[0]);
    instruction.uses_tensor_cores = suits_tensor_cores(instruction) &&
                                    instruction.of.shift % kAlignment == 0 &&
                                    reinterpret_cast<uintptr_t>(instruction.of.data) % 32 == 0;
  }

  void bind_result(TileInstruction& instruction, size_t number) {
    const Result& result = results_[number];
    const Tensor& out = outputs_[number] = empty(result.shape, result.dtype, domain_.device);
    bytes_moved_ += out.numel() * size_of(out.dtype());
    instruction.of.data = address(out);
    if (instruction.op == TileOp::Store) return;
    instruction.out = checked_elements(kernel_.sums_per_task);
    JoinTasksKernel::Result joined{address(out),      out.dtype(),     nullptr, 1,
                                   instruction.width, instruction.out, 0};
    int64_t sums = instruction.width;
    if (instruction.op == TileOp::SumByGroup) {
      sorted_side_ = result.side;
      if (out.dtype() != kernel_.compute_type)
        instruction.of.data =
            address(hold(empty(result.shape, kernel_.compute_type, domain_.device)));
      joined.of_groups = instruction.of.data;
      joined.rows = out.size(0);
    } else if (instruction.op == TileOp::Outer) {
      instruction.uses_tensor_cores = suits_tensor_cores(instruction);
      joined.rows = instruction.of.count;
      joined.width = instruction.of.inner;
      joined.leading = instruction.of.shift = checked_elements(rounded_up(joined.width));
      // The CPU's strips of rows may reach past the last.
      sums = (joined.rows + (on_gpu() ? 0 : 8)) * joined.leading;
    }
    kernel_.sums_per_task += rounded_up(sums);
    joined_.push_back(joined);
  }

  /// Where each slot starts, and then their end. The CPU's vectors may reach past a slot's rows.
  std::vector<int64_t> slot_starts(int64_t rows) const {
    std::vector<int64_t> starts = {0};
    for (const auto& [width, is_shared] : schedule_.slots) {
      const int64_t own_rows = !is_shared ? rows : on_gpu() ? 1 : TileKernel::kCpuRowUnit;
      starts.push_back(starts.back() + rounded_up(own_rows * width) + (on_gpu() ? 0 : kAlignment));
    }
    return starts;
  }

  /// The elements in which a GPU's products stage their operands.
  int64_t staging_elements(int64_t rows) const {
    int64_t most = 0;
    for (const Schedule::Step& step : schedule_.steps) {
      const TileInstruction& product = step.instruction;
      if (!on_gpu() || (product.op != TileOp::Product && product.op != TileOp::Outer)) continue;
      most = std::max<int64_t>(most, TileKernel::kWeightPiece);
      if (!product.uses_tensor_cores) continue;
      // Two halves to an element, and 8 of them to pad each row.
      const int64_t halves =
          product.of.inner + 8 + (product.op == TileOp::Outer ? product.of.count + 8 : 0);
      most = std::max(most, rows * (product.width / product.of.count) * halves / 2);
    }
    return rounded_up(most);
  }

  void lay_out_tile() {
    // Half of a core's L1, or room for two blocks on each of a GPU's multiprocessors.
    const int64_t wanted_bytes = on_gpu() ? 96 << 10 : 24 << 10;
    const int64_t unit = on_gpu() ? TileKernel::kGpuRowUnit : TileKernel::kCpuRowUnit;
    const auto elements = [&](int64_t rows) {
      return slot_starts(rows).back() + staging_elements(rows);
    };
    const int64_t fixed = on_gpu() ? elements(unit) : 0;
    const int64_t per_unit = slot_starts(2 * unit).back() - slot_starts(unit).back();
    int64_t units = (wanted_bytes / element_bytes() - fixed) / per_unit + (on_gpu() ? 1 : 0);
    // A weight's gradient passes through L2 once for each tile.
    units = std::clamp<int64_t>(units, on_gpu() ? 1 : 2, TileKernel::kMaxTileRows / unit);
    const int64_t rows = std::min(units, ceil_div(domain_.count, unit)) * unit;

    const std::vector<int64_t> starts = slot_starts(rows);
    kernel_.tile_rows = static_cast<int32_t>(rows);
    kernel_.tile_elements = checked_elements(elements(rows));
    kernel_.value_elements = static_cast<int32_t>(starts.back());
    for (Schedule::Step& step : schedule_.steps) {
      TileInstruction& instruction = step.instruction;
      if (!step.result) instruction.out = static_cast<int32_t>(starts[instruction.out]);
      if (instruction.op == TileOp::DropFactors) continue;
      for (int32_t& input : instruction.of.in) {
        if (input != TileOperands::kNone) input = static_cast<int32_t>(starts[input]);
      }
    }
    if constexpr (kCudaBuilt) {
      if (!on_gpu()) return;
      const DeviceScope scope(domain_.device);
      kernel_.is_on_chip = TileKernel::kIndexBytes + kernel_.tile_elements * element_bytes() <=
                           TileKernel::shared_memory();
    }
  }

  void cut_into_tasks() {
    // Each task has sums of its own, which take memory and must be worth joining.
    constexpr int64_t kSumBytes = 64 << 20, kManySums = 1024;
    const int64_t own_bytes =
        (kernel_.sums_per_task + (kernel_.is_on_chip || !on_gpu() ? 0 : kernel_.tile_elements)) *
        element_bytes();
    const int64_t most = std::clamp<int64_t>(kSumBytes / (own_bytes + 1), 8, on_gpu() ? 1056 : 256);
    int64_t rows = ceil_div(domain_.count, most);
    if (kernel_.sums_per_task > kManySums) rows = std::max<int64_t>(rows, on_gpu() ? 64 : 384);
    if (!on_gpu()) {
      int64_t work = 0;
      for (const Schedule::Step& step : schedule_.steps) work += step.instruction.width;
      rows = std::max(rows, items_per_task(work / 8));
    }
    const auto index_of = [](const GroupsPtr& groups) {
      return groups ? address<int64_t>(groups->index()) : nullptr;
    };
    TileEntries& entries = kernel_.entries;
    entries = {domain_.count,
               rounded_up(rows, kernel_.tile_rows),
               {index_of(domain_.rows), index_of(domain_.columns)},
               sorted_side_.value_or(Side::Entry)};
    if (!sorted_side_) return;
    const Groups& groups = *(sorted_side_ == Side::Row ? domain_.rows : domain_.columns);
    entries.order = address<int32_t>(groups.order());
    entries.offsets = address<int32_t>(groups.offsets());
  }

  void list_instructions() {
    const std::vector<Schedule::Step>& steps = schedule_.steps;
    const auto copy = [&](int64_t first, TileInstruction* to) {
      const int64_t count = std::min<int64_t>(TileKernel::kListed, std::ssize(steps) - first);
      for (int64_t i = 0; i < count; ++i) to[i] = steps[first + i].instruction;
      return count;
    };
    kernel_.size = static_cast<int32_t>(steps.size());
    kernel_.shared =
        static_cast<int32_t>(std::ranges::count(steps, true, &Schedule::Step::is_shared));
    const int64_t listed = copy(0, kernel_.listed);
    if (listed == kernel_.size) return;
    const Shape bytes = {kernel_.size - listed, sizeof(TileInstruction)};
    auto* unlisted = address<TileInstruction>(hold(empty(bytes, DType::Bool, domain_.device)));
    kernel_.unlisted = unlisted;
    for (int64_t first = listed; first < kernel_.size; first += TileKernel::kListed) {
      ListInstructionsKernel list{unlisted + first - listed};
      list.count = copy(first, list.instructions);
      detail::run(domain_.device, list);
    }
  }

  const Domain& domain_;
  const std::vector<Result>& results_;
  Schedule schedule_;
  std::vector<Tensor> outputs_, held_;
  std::optional<Side> sorted_side_;
  std::vector<JoinTasksKernel::Result> joined_;
  int64_t bytes_moved_ = 0;
  TileKernel kernel_{};
};

bool has_side(const std::vector<Result>& results, Side side) {
  return std::ranges::count(results, side, &Result::side) > 0;
}

/// Entries are sorted by one side at a time. So the sums of the columns take a second pass, or if
/// that would repeat products, are added up from a stored value of moderate size.
std::vector<Tensor> run_for_both_sides(const Domain& domain, const std::vector<Result>& results) {
  constexpr int64_t kMostStored = int64_t{1} << 26;
  std::vector<Result> first, second;
  const auto is_stored = [&](const Result& result) {
    return result.value->has_product && domain.count * result.value->width <= kMostStored;
  };
  for (const Result& result : results) {
    if (result.side != Side::Column) {
      first.push_back(result);
    } else if (is_stored(result)) {
      first.push_back({Side::Entry, result.value, with_rows(result.shape, domain.count),
                       accumulator_of(result.dtype)});
    } else {
      second.push_back(result);
    }
  }
  std::vector<Tensor> of_first = Pass(domain, first).run(), outputs;
  const std::vector<Tensor> of_second = second.empty() ? outputs : Pass(domain, second).run();
  size_t next[2] = {};
  for (const Result& result : results) {
    if (result.side == Side::Column && !is_stored(result)) {
      outputs.push_back(of_second[next[1]++]);
      continue;
    }
    Tensor out = std::move(of_first[next[0]++]);
    if (result.side == Side::Column)
      out = sum_rows({domain.columns, domain.columns->order()}, out).to(result.dtype);
    outputs.push_back(out);
  }
  return outputs;
}

}  // namespace

std::vector<Tensor> run_tiles(const Domain& domain, const std::vector<Result>& results) {
  GNN_CHECK(domain.count <= kMaxIndex, "propagate", "{} rows are past the limit of 2^31 - 1",
            domain.count);
  const NoGradGuard no_grad;
  if (domain.count == 0) {
    std::vector<Tensor> outputs;
    outputs.reserve(results.size());
    for (const Result& result : results)
      outputs.push_back(zeros(result.shape, result.dtype, domain.device));
    return outputs;
  }
  if (has_side(results, Side::Row) && has_side(results, Side::Column))
    return run_for_both_sides(domain, results);
  return Pass(domain, results).run();
}

}  // namespace gnn::detail::expr
