#include "layers/src/norm/standardize.h"

#include <gnn/core/guards.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>

#include <numeric>

#include "gnn/internal/autograd/joint_gradient.h"
#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/backprop/composed_gradient.h"
#include "gnn/internal/core/part.h"
#include "gnn/internal/indexing/groups.h"
#include "gnn/internal/ops/copy.h"
#include "gnn/internal/ops/epilogue.h"
#include "gnn/internal/ops/grid_scratch.h"
#include "gnn/internal/ranks/communicator.h"
#include "layers/src/norm/graph_mean.h"
#include "layers/src/norm/standardize_kernel.h"

namespace gnn::detail {
namespace {

Tensor floats_beside(const Tensor& x, Shape shape) {
  return empty(std::move(shape), DType::Float32, x.device());
}

/// The kernels compute in fp32, so float64 takes the composed form.
bool is_double(const Tensor& x) { return x.dtype() == DType::Float64; }

Tensor as_floats(const Tensor& x) { return x.defined() ? contiguous(x, DType::Float32) : x; }

Tensor sum_over_ranks(const Tensor& values) {
  const Tensor all =
      running_communicator().gather_from_present(contiguous(values).to(Device::cpu()), 0).values;
  return record("sum over ranks", sum(all, 0).to(values.device()), {{values, sum_over_ranks}});
}

/// One call of a norm, from its forward pass to its gradients.
struct Standardization {
  NormAxis axis;
  Saved x, weight, bias;
  double eps;
  Tensor mean = {}, variance = {};
  /// Along the columns: the batch's rows, or 0 if the moments are constants.
  int64_t count = 0;
  bool across_ranks = false;
  GroupsPtr graphs = {};

  Standardization(NormAxis along, const Tensor& input, const Affine& affine)
      : axis(along),
        x(input.contiguous()),
        weight(affine.weight),
        bias(affine.bias),
        eps(affine.eps) {
    if (affine.weight.defined()) require_same_device("norm", input, affine.weight);
  }

  Standardized view(const Tensor& weights) const {
    const Tensor& rows = x.get();
    return {address(rows),
            rows.dtype(),
            rows.size(0),
            rows.size(1),
            axis,
            graphs ? address<int64_t>(graphs->index()) : nullptr,
            address<float>(mean),
            address<float>(variance),
            static_cast<float>(eps),
            address<float>(weights)};
  }

  ColumnScratch scratch(int floats) const {
    return {x.get().device(), x.get().size(0), x.get().size(1), floats};
  }

  /// [2, rows or graphs]; see RowMomentsKernel.
  Tensor row_moments(const Tensor& grad, const Tensor& weights) const {
    const int64_t count_of_graphs = axis == NormAxis::Rows ? 0 : graphs ? graphs->size() : 1;
    const Tensor of_rows = floats_beside(x.get(), {2, x.get().size(0)});
    const Tensor of_graphs = floats_beside(x.get(), {2, count_of_graphs});
    const Tensor offsets = graphs ? graphs->offsets() : Tensor(),
                 order = graphs ? graphs->order() : Tensor();
    run(of_rows.device(),
        RowMomentsKernel{view(weights),
                         address(grad),
                         {address<float>(of_rows[0]), address<float>(of_rows[1])},
                         count_of_graphs,
                         address<int32_t>(offsets),
                         address<int32_t>(order),
                         {address<float>(of_graphs[0]), address<float>(of_graphs[1])}});
    return axis == NormAxis::Rows ? of_rows : of_graphs;
  }

  void write(const Tensor& out, const EpilogueSteps& steps,
             const RunningStatistics& running) const {
    const Tensor weights = as_floats(weight.get()), biases = as_floats(bias.get());
    const ColumnScratch grid = scratch(0);
    run(out.device(),
        StandardizeKernel{view(weights), address<float>(biases), address(out), steps.view(),
                          address<float>(mean), address<float>(variance), running, grid.view()});
  }

  std::vector<Tensor> fused_gradients(const Tensor& given, const std::vector<bool>& wanted) const {
    const Tensor grad = contiguous(given), weights = as_floats(weight.get());
    const Tensor of_x = wanted[0] ? empty(grad.shape(), grad.dtype(), grad.device()) : Tensor();
    const Tensor of_bias = floats_beside(grad, {grad.size(1)}),
                 of_weight = floats_beside(grad, {grad.size(1)});
    const ColumnScratch grid = scratch(2);
    const auto differentiate = [&](const Tensor& level, const Tensor& tilt, const Tensor& out,
                                   bool sums) {
      run(grad.device(), StandardizeGradientKernel{view(weights),
                                                   address(grad),
                                                   {address<float>(level), address<float>(tilt)},
                                                   static_cast<float>(count),
                                                   address(out),
                                                   sums ? address<float>(of_bias) : nullptr,
                                                   sums ? address<float>(of_weight) : nullptr,
                                                   grid.view()});
    };
    const bool wants_sums = wanted[1] || wanted[2];
    if (!wanted[0] || (axis == NormAxis::Columns && count == 0)) {
      differentiate({}, {}, of_x, wants_sums);
    } else if (axis != NormAxis::Columns) {
      const Tensor averages = row_moments(grad, weights);
      differentiate(averages[0], averages[1], of_x, wants_sums);
    } else if (across_ranks) {
      differentiate({}, {}, {}, true);
      const Tensor sums = sum_over_ranks(stack({of_bias, of_weight}));
      differentiate(sums[0], sums[1], of_x, false);
    } else {
      differentiate({}, {}, {}, true);
      differentiate(of_bias, of_weight, of_x, false);
    }
    return {of_x, of_weight, of_bias};
  }

  Tensor average(const Tensor& values) const {
    if (axis == NormAxis::Columns) {
      const Tensor own = sum(values, 0);
      return (across_ranks ? sum_over_ranks(own) : own) / static_cast<double>(count);
    }
    const Tensor of_rows = gnn::mean(values, 1, /*keepdim=*/true);
    return axis == NormAxis::Rows ? of_rows : mean_of_own_graph(of_rows, graphs->index());
  }

  Tensor composed(const std::vector<Tensor>& in) const {
    Tensor y = upcast(in[0]);
    if (axis == NormAxis::Columns && count == 0) {
      y = (y - mean) * rsqrt(variance + eps);
    } else if (axis == NormAxis::Graphs && !graphs) {
      y = (y - gnn::mean(y)) / (stddev(y, {}, {.correction = 0}) + eps);
    } else {
      y = y - average(y);
      y = y * rsqrt(average(square(y)) + eps);
    }
    return (in[1].defined() ? y * in[1] + in[2] : y).to(in[0].dtype());
  }

  std::vector<Tensor> inputs() const { return {x.get(), weight.get(), bias.get()}; }
};

/// [2, columns]: the means and the variances, which are 0 if there is no row.
Tensor column_moments(const Tensor& x) {
  if (is_double(x) && x.size(0) == 0) return zeros({2, x.size(1)}, x.dtype(), x.device());
  if (is_double(x)) return stack({mean(x.detach(), 0), var(x.detach(), 0, {.correction = 0})});
  const Standardization norm(NormAxis::Columns, x, {});
  Tensor own = floats_beside(x, {2, x.size(1)});
  const ColumnScratch grid = norm.scratch(3);
  run(x.device(), ColumnMomentsKernel{norm.view({}), address<float>(own[0]), address<float>(own[1]),
                                      grid.view()});
  return own;
}

/// `running` gives the addresses when the kernel runs.
Tensor standardize(Standardization given, std::function<RunningStatistics()> running = {}) {
  if (is_double(given.x.get())) return given.composed(given.inputs());
  const auto norm = std::make_shared<const Standardization>(std::move(given));
  const Tensor& x = norm->x.get();
  const Tensor out = empty(x.shape(), x.dtype(), x.device());
  produce(out, x.size(1), {x, norm->weight.get(), norm->bias.get(), norm->mean, norm->variance},
          [norm, running = std::move(running)](const Tensor& result, EpilogueSteps& steps) {
            norm->write(result, std::exchange(steps, {}),
                        running ? running() : RunningStatistics());
          });
  return record_jointly(
      "norm", out, norm->inputs(), [norm](const Tensor& grad, const std::vector<bool>& wanted) {
        if (!grad_enabled()) return norm->fused_gradients(grad, wanted);
        return composed_gradients([&](const auto& in) { return norm->composed(in); },
                                  norm->inputs(), grad, wanted);
      });
}

}  // namespace

Tensor blend_if_finite(std::array<Tensor, 2> averages, const Tensor& moments,
                       const Operand& share) {
  Tensor is_finite = all(isfinite(moments));
  for (int i = 0; i < 2; ++i) {
    Tensor& kept = averages[i];
    kept.copy_(where(is_finite, kept + (moments[i] - kept) * share, kept));
  }
  return is_finite;
}

void blend_into(const BatchNorm::State& running, const BatchMoments& moments,
                std::optional<double> momentum) {
  const NoGradGuard no_grad;
  Tensor batches = *running.num_batches_tracked;
  const Operand share =
      momentum ? Operand(*momentum) : Operand(1 / (batches + 1).to(DType::Float64));
  const auto count = static_cast<double>(moments.count);
  const Tensor counted =
      blend_if_finite({*running.running_mean, *running.running_var},
                      stack({moments.mean, moments.variance * (count / (count - 1))}), share);
  batches.copy_(batches + counted.to(DType::Int64));
}

BatchMoments batch_moments(const Tensor& x, bool across_ranks) {
  if (is_part(x)) return batch_moments(local_rows(x), true);
  const Tensor own = column_moments(x);
  Communicator* ranks = current_communicator();
  if (!across_ranks || ranks == nullptr || !ranks->has_others())
    return {own[0], own[1], x.size(0), false};

  // In a shape that no backward pass sends, so that ranks out of step get an error.
  const auto [all, counts] =
      ranks->gather_from_present(own.to(Device::cpu()).unsqueeze(1), x.size(0));
  const int64_t count = std::reduce(counts.begin(), counts.end());
  const Tensor shares = tensor(counts).to(own.dtype()).unsqueeze(1) /
                        static_cast<double>(std::max<int64_t>(count, 1));
  const Tensor means = all.select(1, 0).squeeze(1), mean = sum(shares * means, 0);
  const Tensor variance = sum(shares * (all.select(1, 1).squeeze(1) + square(means - mean)), 0);
  const Tensor joined = stack({mean, variance}).to(x.device());
  return {joined[0], joined[1], count, true};
}

Tensor standardize_batch(const Tensor& x, const BatchMoments& moments, const Affine& affine,
                         const BatchNorm::State* running, std::optional<double> momentum) {
  if (is_part(x)) {
    return by_rows(x, [&](const Tensor& own) {
      return standardize_batch(own, moments, affine, running, momentum);
    });
  }
  Standardization norm(NormAxis::Columns, x, affine);
  norm.mean = moments.mean;
  norm.variance = moments.variance;
  norm.count = moments.count;
  norm.across_ranks = moments.across_ranks;
  if (running == nullptr) return standardize(std::move(norm));
  if (is_double(x) || is_double(*running->running_mean)) {
    blend_into(*running, moments, momentum);
    return standardize(std::move(norm));
  }
  const std::array kept = {*running->running_mean, *running->running_var,
                           *running->num_batches_tracked};
  for (const Tensor& statistic : kept) {
    require_same_device("BatchNorm", x, statistic);
    mark_modified("BatchNorm", statistic);
  }
  const auto count = static_cast<double>(moments.count);
  return standardize(std::move(norm), [=] {
    return RunningStatistics{address<float>(kept[0]), address<float>(kept[1]),
                             address<int64_t>(kept[2]), static_cast<float>(momentum.value_or(-1)),
                             static_cast<float>(count / (count - 1))};
  });
}

Tensor standardize_columns(const Tensor& x, const Tensor& mean, const Tensor& variance,
                           const Affine& affine) {
  if (is_part(x)) {
    return by_rows(
        x, [&](const Tensor& own) { return standardize_columns(own, mean, variance, affine); });
  }
  require_same_device("BatchNorm", x, mean);
  Standardization norm(NormAxis::Columns, x, affine);
  // Training may change them before the backward pass.
  const auto constant = [&](const Tensor& statistic) {
    const Tensor wide = contiguous(statistic, accumulator_of(x.dtype()));
    return grad_enabled() ? wide.clone() : wide;
  };
  norm.mean = constant(mean);
  norm.variance = constant(variance);
  return standardize(std::move(norm));
}

Tensor standardize_rows(const Tensor& x, const Affine& affine) {
  if (is_part(x))
    return by_rows(x, [&](const Tensor& own) { return standardize_rows(own, affine); });
  Standardization norm(NormAxis::Rows, x, affine);
  norm.mean = floats_beside(x, {x.size(0)});
  norm.variance = floats_beside(x, {x.size(0)});
  return standardize(std::move(norm));
}

Tensor standardize_graphs(const Tensor& x, const Tensor& batch, const Affine& affine) {
  Standardization norm(NormAxis::Graphs, x, affine);
  require_plain("LayerNorm", batch);
  if (batch.defined()) norm.graphs = Groups::of("LayerNorm", batch, size_covering(batch));
  if (is_double(x) || is_part(x)) return norm.composed(norm.inputs());
  const Tensor moments = norm.row_moments({}, {});
  norm.mean = moments[0];
  norm.variance = moments[1];
  return standardize(std::move(norm));
}

}  // namespace gnn::detail
