#pragma once

// The kernels of BatchNorm and LayerNorm, which differ in what shares a mean and a variance.

#include "gnn/internal/backend/math.h"
#include "gnn/internal/ops/epilogue_kernel.h"

namespace gnn::detail {

enum class NormAxis { Columns, Rows, Graphs };

struct ShiftAndScale {
  float shift = 0, scale = 1;
};

/// (x - mean) / sqrt(variance + eps) * weight, for a contiguous x [rows, width]. Both a row and a
/// column have a shift and a scale, of which one pair is neutral; so one loop serves all axes.
struct Standardized {
  const void* x;
  DType dtype;
  int64_t rows, width;
  NormAxis axis;
  const int64_t* graph;  ///< of each row; null if there is one
  const float *mean, *variance;
  float eps;
  const float* weight;  ///< [width], or null

  /// As in PyG, a single graph is divided by sqrt(variance) + eps.
  GNN_HOST_DEVICE bool adds_eps_to_root() const {
    return axis == NormAxis::Graphs && graph == nullptr;
  }

  GNN_HOST_DEVICE int64_t group_of(int64_t row) const {
    return axis == NormAxis::Rows ? row : graph != nullptr ? graph[row] : 0;
  }
  GNN_HOST_DEVICE ShiftAndScale of_moments(float center, float spread) const {
    return {center, 1 / (adds_eps_to_root() ? sqrtf(spread) + eps : sqrtf(spread + eps))};
  }
  GNN_HOST_DEVICE ShiftAndScale of_row(int64_t row) const {
    if (axis == NormAxis::Columns) return {};
    return of_moments(mean[group_of(row)], variance[group_of(row)]);
  }
  GNN_HOST_DEVICE ShiftAndScale of_column(int64_t column) const {
    return axis == NormAxis::Columns ? of_moments(mean[column], variance[column]) : ShiftAndScale();
  }
  GNN_HOST_DEVICE float weight_of(int64_t column) const {
    return weight != nullptr ? weight[column] : 1;
  }
};

/// BatchNorm's averages. A batch that is not finite leaves them alone.
struct RunningStatistics {
  float *mean = nullptr, *variance = nullptr;
  int64_t* batches = nullptr;
  float momentum = 0;  ///< negative if all batches count equally
  float unbiasing = 1;

  GNN_HOST_DEVICE void blend(const Standardized& batch, int64_t column,
                             int64_t batches_so_far) const {
    const float share = momentum >= 0 ? momentum : 1 / static_cast<float>(batches_so_far + 1);
    mean[column] += share * (batch.mean[column] - mean[column]);
    variance[column] += share * (batch.variance[column] * unbiasing - variance[column]);
  }
};

/// out = standardized + bias. Along the rows, it first finds `row_mean` and `row_variance` itself.
struct StandardizeKernel {
  Standardized in;
  const float* bias;  ///< [width], or null
  void* out;
  Epilogue epilogue;
  float *row_mean, *row_variance;
  RunningStatistics running;
  GridScratch scratch;

  void run_cpu() const;
  void run_cuda() const;
};

struct ColumnMomentsKernel {
  Standardized in;
  float *mean, *variance;
  GridScratch scratch;

  void run_cpu() const;
  void run_cuda() const;
};

/// Two averages over each row, and then over each graph if that is the axis: the mean and the
/// variance, or with a `grad` those of grad * weight and of that times the standardized x.
struct RowMomentsKernel {
  Standardized in;
  const void* grad;
  float* of_rows[2];
  int64_t graphs;
  const int32_t *offsets, *order;  ///< each graph's rows; either may be null
  float* of_graphs[2];

  GNN_HOST_DEVICE int64_t first_of(int64_t graph) const {
    return offsets != nullptr ? offsets[graph] : graph * in.rows;
  }
  GNN_HOST_DEVICE int64_t row_at(int64_t k) const { return order != nullptr ? order[k] : k; }
  /// What a row adds to its graph's second average, given the first.
  GNN_HOST_DEVICE float second_term(int64_t row, float first_average) const {
    const float offset = grad == nullptr ? of_rows[0][row] - first_average : 0;
    return of_rows[1][row] + offset * offset;
  }

  void run_cpu() const;
  void run_cuda() const;
};

/// The gradient of x, and the sums over each column that are those of the bias and the weight.
struct StandardizeGradientKernel {
  Standardized in;
  const void* grad;
  /// What RowMomentsKernel gave; along the columns, the sums over `count` rows. Null if the mean
  /// and the variance are constants.
  const float* averages[2];
  float count;
  void* of_x;                  ///< or null
  float *of_bias, *of_weight;  ///< both or none
  GridScratch scratch;

  /// What the gradient loses through the mean, and through the variance for each unit of x.
  struct Loss {
    float level = 0, tilt = 0;
  };

  GNN_HOST_DEVICE Loss of_row(int64_t row) const {
    if (in.axis == NormAxis::Columns || averages[0] == nullptr) return {};
    const int64_t group = in.group_of(row);
    if (!in.adds_eps_to_root()) return {averages[0][group], averages[1][group]};
    const float root = sqrtf(in.variance[group]);
    return {averages[0][group], root == 0 ? 0 : averages[1][group] * (root + in.eps) / root};
  }
  GNN_HOST_DEVICE Loss of_column(int64_t column) const {
    if (in.axis != NormAxis::Columns || averages[0] == nullptr) return {};
    const float factor = in.weight_of(column) / count;
    return {averages[0][column] * factor, averages[1][column] * factor};
  }

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
