#pragma once

// Scores may be on any device and of any floating type. A NaN among them makes a metric NaN, and
// is an error in confusion_matrix.

#include <gnn/core/tensor.h>

namespace gnn {

/// The share of rows of `scores` [n, classes] whose largest element is at the row's label. A
/// label that is no class, such as -1 for unknown, is an error; select the rows with a mask.
double accuracy(const Tensor& scores, const Tensor& labels);

/// int64 [classes, classes] on the CPU: the count of rows with label i and prediction j.
Tensor confusion_matrix(const Tensor& scores, const Tensor& labels);

enum class Average {
  Macro,     ///< the mean over the classes that occur or are predicted
  Micro,     ///< from the counts of all classes together
  Weighted,  ///< the mean weighted by how often each class occurs
};

/// With scores [n, classes] and labels [n], the largest score is the prediction. With labels of
/// the scores' own shape, which are 0 or 1, each logit above 0 predicts its class; [n] is one
/// class.
double f1_score(const Tensor& scores, const Tensor& labels, Average average = Average::Macro);

/// The chance that a positive scores above a negative, with ties as a half. Both are [n], or
/// [n, tasks] for the mean over the tasks that have both labels. Labels are 0, 1, or NaN if
/// unknown.
double roc_auc(const Tensor& scores, const Tensor& labels);

/// The mean over the positives of the precision at their score, where all that tie count as
/// predicted, as in scikit-learn. It takes what roc_auc takes, but needs no negative label.
double average_precision(const Tensor& scores, const Tensor& labels);

/// The mean absolute and root mean square errors. The shapes must be equal.
double mae(const Tensor& predicted, const Tensor& target);
double rmse(const Tensor& predicted, const Tensor& target);

// These rank each of the `positive` scores [n] against `negative` ones: [m] for all alike, or
// [n, m] for each its own.

/// The share of positives that fewer than k negatives reach or pass.
double hits_at_k(const Tensor& positive, const Tensor& negative, int64_t k);
/// The mean of 1 / rank, where a negative that ties counts as a half.
double mrr(const Tensor& positive, const Tensor& negative);

}  // namespace gnn
