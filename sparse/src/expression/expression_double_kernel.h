#pragma once

// Expressions in float64. Both devices run these loops: the CPU on spans of many features, and a
// GPU on one feature for each thread. A long row is not cut into chunks.

#include "sparse/src/expression/expression_kernel.h"

namespace gnn::detail {

/// Up to N features of one entry.
template <int N>
struct DoubleSpan {
  int64_t row, column;
  int32_t entry, first;
  int count;

  GNN_HOST_DEVICE int size() const { return N == 1 ? 1 : count; }

  GNN_HOST_DEVICE void load(const OperandView& operand, double* __restrict to) const {
    if (operand.data == nullptr) {
      for (int i = 0; i < size(); ++i) to[i] = operand.exact_constant;
      return;
    }
    const int64_t own = operand.side == Side::Row      ? row
                        : operand.side == Side::Column ? column
                        : operand.side == Side::Entry  ? entry
                                                       : 0;
    const int64_t start = own * operand.elements;
    if (operand.dtype == DType::Float64 && operand.spread == 1) {
      const double* from = static_cast<const double*>(operand.data) + start + first;
      for (int i = 0; i < size(); ++i) to[i] = from[i];
      return;
    }
    for (int i = 0; i < size(); ++i) {
      to[i] = load_as<double>(operand.data, operand.dtype, start + (first + i) / operand.spread);
      if (operand.dtype == DType::Int32) to[i] = to[i] == entry ? 1 : 0;
    }
  }

  GNN_HOST_DEVICE void compute(const ExpressionProgram& program, double* values) const {
    double derivatives[N], operands[N];
    for (int i = 0; i < size(); ++i) derivatives[i] = operands[i] = 0;
    evaluate(program, *this, values, derivatives, operands);
  }
};

struct ReduceDoubleExpressionKernel {
  ReduceExpressionKernel of;

  template <int N>
  GNN_HOST_DEVICE void reduce(int64_t row, int32_t first) const {
    const CsrView& csr = of.csr;
    const int count = smaller(N, of.program.width - first);
    double values[N] = {}, totals[N] = {};
    int32_t argmax[N] = {};
    for (int i = 0; i < count; ++i) {
      totals[i] = of.empty_total();
      argmax[i] = csr.entries;
    }
    for (int32_t k = csr.offsets[row]; k < csr.offsets[row + 1]; ++k) {
      const int32_t entry = of.entry(k);
      DoubleSpan<N>{row, csr.column(k), entry, first, count}.compute(of.program, values);
      for (int i = 0; i < count; ++i) {
        if (k > csr.offsets[row]) {
          reduce_value(of.reduce, values[i], entry, totals[i], argmax[i]);
        } else {
          totals[i] = values[i];
          argmax[i] = entry;
        }
      }
    }
    const double divisor = of.reduce == Reduce::Mean && csr.length(row) > 0 ? csr.length(row) : 1;
    for (int i = 0; i < count; ++i) {
      const int64_t place = row * of.program.width + first + i;
      store_as(of.out, of.dtype, place, totals[i] / divisor);
      if (of.argmax != nullptr) of.argmax[place] = argmax[i];
    }
  }

  GNN_HOST_DEVICE void operator()(int64_t i) const {
    reduce<1>(i / of.program.width, static_cast<int32_t>(i % of.program.width));
  }

  void run_cpu() const;
  void run_cuda() const;
};

struct MapDoubleExpressionKernel {
  MapExpressionKernel of;

  GNN_HOST_DEVICE int32_t groups() const { return of.program.width / of.group; }

  /// The features [begin, end) of an entry, which are whole groups.
  template <int N>
  GNN_HOST_DEVICE void map(int64_t entry, int32_t begin, int32_t end) const {
    double values[N] = {}, total = 0;
    int64_t place = entry * groups() + begin / of.group;
    for (int32_t first = begin, summed = 0; first < end; first += N) {
      const DoubleSpan<N> span{of.row[entry], of.column != nullptr ? of.column[entry] : 0,
                               static_cast<int32_t>(entry), first, smaller(N, end - first)};
      span.compute(of.program, values);
      for (int i = 0; i < span.size(); ++i) {
        total = summed == 0 ? values[i] : total + values[i];
        if (++summed < of.group) continue;
        store_as(of.out, of.dtype, place++, total);
        summed = 0;
      }
    }
  }

  GNN_HOST_DEVICE void operator()(int64_t i) const {
    const auto first = static_cast<int32_t>(i % groups()) * of.group;
    map<1>(i / groups(), first, first + of.group);
  }

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
