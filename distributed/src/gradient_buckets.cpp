#include "distributed/src/gradient_buckets.h"

#include <gnn/ops/arithmetic.h>

#include "gnn/internal/autograd/node.h"
#include "gnn/internal/core/tensor_impl.h"

namespace gnn::detail {
namespace {

/// A megabyte: enough to hide a message's latency, and small enough to start early.
constexpr int64_t kBucketElements = int64_t{1} << 18;

}  // namespace

GradientBuckets::GradientBuckets(Job& job, const std::vector<Parameter>& parameters) : job_(job) {
  // Backwards, as the gradients will come.
  for (size_t i = parameters.size(); i-- > 0;) {
    const Parameter& parameter = parameters[i];
    if (parameter.options().grad_storage != StorageKind::Dense) continue;
    if (buckets_.empty() || buckets_.back().size >= kBucketElements) buckets_.emplace_back();
    Bucket& bucket = buckets_.back();
    bucket.members.push_back(members_.size());
    const std::shared_ptr<Node> leaf = TensorImpl::of(parameter.data()).node;
    member_of_[leaf.get()] = members_.size();
    members_.push_back({parameter, leaf, std::exchange(leaf->grad, {}), buckets_.size() - 1,
                        bucket.size, parameter.data().numel()});
    bucket.size += members_.back().count;
  }
  is_used_.resize(members_.size());
}

GradientBuckets::~GradientBuckets() {
  for (Member& member : members_) member.leaf->grad = std::move(member.grad);
}

Tensor GradientBuckets::place_of(const Member& member) const {
  return buckets_[member.bucket]
      .values.slice(0, member.first, member.first + member.count)
      .reshape(member.parameter.shape());
}

void GradientBuckets::note_ready(const Node& leaf) {
  const auto found = member_of_.find(&leaf);
  // NCCL may block in start_all_reduce until all ranks call it, and one may be waiting in a gather.
  if (found == member_of_.end() || job_.has_seen_gathers()) return;
  ++buckets_[members_[found->second].bucket].ready;
  while (started_ < buckets_.size() &&
         buckets_[started_].ready == buckets_[started_].members.size()) {
    start_next();
  }
}

void GradientBuckets::start_next() {
  Bucket& bucket = buckets_[started_++];
  DType dtype = DType::Float32;
  for (const size_t i : bucket.members) dtype = promote_types(dtype, members_[i].parameter.dtype());
  bucket.values = empty({bucket.size}, dtype, members_[0].parameter.device());
  for (const size_t i : bucket.members) {
    const Tensor grad = std::exchange(members_[i].leaf->grad, {});
    is_used_[i] = grad.defined() ? 1 : 0;
    grad.defined() ? place_of(members_[i]).copy_(grad) : place_of(members_[i]).fill_(0);
  }
  job_.start_all_reduce(bucket.values);
}

void GradientBuckets::sum_gradients_of(const Tensor& loss) {
  if (loss.defined()) {
    const LeafObserver observer([this](const Node& leaf) { note_ready(leaf); });
    loss.backward();
  }
  job_.wait_out_gathers();
  while (started_ < buckets_.size()) start_next();
  const Tensor users = tensor(is_used_);
  job_.start_all_reduce(users);
  job_.finish_all_reduces();
  for (size_t i = 0; i < members_.size(); ++i) {
    Member& member = members_[i];
    if (address<int32_t>(users)[i] == 0) continue;
    const Tensor sum = place_of(member).to(member.parameter.dtype());
    member.grad = member.grad.defined() ? member.grad + sum : sum;
  }
}

}  // namespace gnn::detail
