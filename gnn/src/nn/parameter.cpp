#include <gnn/nn/parameter.h>

#include "gnn/internal/autograd/node.h"
#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/nn/parameter_state.h"
#include "gnn/internal/ranks/communicator.h"

namespace gnn {

using namespace detail;

namespace {

// A table may fill most of the memory, so a tensor that nobody else can see is not copied.
Tensor owned(Tensor value) {
  const bool is_own = TensorImpl::is_sole_owner(value) && value.is_contiguous() &&
                      !value.requires_grad() && !storage_of(value).frozen;
  return is_own ? std::move(value) : value.detach().clone();
}

void require_rows(const Shape& shape, const ParameterOptions& options) {
  GNN_CHECK(options.grad_storage == StorageKind::Dense || !shape.empty(), "Parameter",
            "a single number has no rows, and cannot be row-sparse");
}

bool is_sharded(const ParameterOptions& options) {
  return options.storage == StorageKind::RowSparse && world_size() > 1;
}

/// `given` is a whole value, or already this rank's part.
Tensor own_part(const Tensor& given, std::optional<int64_t> sharded_rows) {
  if (!sharded_rows || given.size(0) != *sharded_rows) return given.detach();
  const auto [first, count] = own_rows(*sharded_rows);
  return given.detach().slice(0, first, first + count);
}

std::shared_ptr<ParameterState> new_state(Tensor value, const ParameterOptions& options,
                                          std::optional<int64_t> sharded_rows) {
  const bool is_dense = options.storage == StorageKind::Dense;
  GNN_CHECK(is_dense || options.grad_storage == StorageKind::RowSparse, "Parameter",
            "row-sparse storage needs a row-sparse gradient");
  GNN_CHECK(!is_dense || !options.stays_on_host, "Parameter",
            "stays_on_host needs row-sparse storage");
  auto state = std::make_shared<ParameterState>();
  state->options = options;
  state->device = value.device();
  state->sharded_rows = sharded_rows;
  state->value = owned(std::move(value)).requires_grad_();
  state->replace(state->value.detach(), state->value.dtype());
  return state;
}

}  // namespace

Parameter::Parameter(Tensor value, const ParameterOptions& options) {
  require_floating("Parameter", value);
  require_rows(value.shape(), options);
  state_ = is_sharded(options) ? new_state(own_part(value, value.size(0)), options, value.size(0))
                               : new_state(std::move(value), options, {});
}

Parameter Parameter::from_own_rows(Tensor own, int64_t rows, bool stays_on_host) {
  require_floating("from_own_rows", own);
  GNN_CHECK(own.dim() > 0 && own.size(0) == own_rows(rows).count, "from_own_rows",
            "rank {} owns {} of the {} rows, and gives {}", rank(), own_rows(rows).count, rows,
            describe(own));
  const ParameterOptions options{.storage = StorageKind::RowSparse, .stays_on_host = stays_on_host};
  Parameter parameter;
  parameter.state_ =
      new_state(std::move(own), options, is_sharded(options) ? std::optional(rows) : std::nullopt);
  return parameter;
}

Parameter Parameter::deferred(Shape shape, const ParameterOptions& options) {
  GNN_CHECK(std::ranges::all_of(shape, [](int64_t size) { return size >= kDeferred; }), "Parameter",
            "each size of {} must be a count, or -1 if it is not yet known", to_string(shape));
  require_rows(shape, options);
  GNN_CHECK(!is_sharded(options) || shape[0] != kDeferred, "Parameter",
            "a sharded table must know its number of rows");
  Parameter parameter(empty({0}), options);
  if (is_sharded(options)) parameter.state_->sharded_rows = shape[0];
  parameter.state_->deferred_shape = std::move(shape);
  parameter.state_->began_deferred = true;
  return parameter;
}

bool Parameter::is_deferred() const { return defined() && state_->deferred_shape.has_value(); }

Shape Parameter::shape() const { return ParameterState::of(*this).shape(); }
DType Parameter::dtype() const { return ParameterState::of(*this).value.dtype(); }
Device Parameter::device() const { return ParameterState::of(*this).device; }
const ParameterOptions& Parameter::options() const { return ParameterState::of(*this).options; }

Tensor Parameter::data() const {
  if (!defined()) return {};
  GNN_CHECK(options().storage == StorageKind::Dense, "data",
            "{} is row-sparse; read the rows that you need with row_sparse_data(row_ids)",
            state_->title());
  GNN_CHECK(!is_deferred(), "data",
            "{} has no value yet; it gets one in its layer's first forward pass, or when weights "
            "are loaded",
            state_->title());
  return state_->value;
}

Tensor Parameter::grad() const {
  if (!defined()) return {};
  GNN_CHECK(options().grad_storage == StorageKind::Dense, "grad",
            "the gradient of {} is row-sparse; read it with row_sparse_grad()", state_->title());
  return state_->value.grad();
}

void Parameter::zero_grad() const {
  if (requires_grad()) TensorImpl::of(state_->value).node->grad = {};
  if (defined() && state_->store) state_->store->clear_gradient();
}

void Parameter::on_grad_ready(std::function<void()> hook) const {
  GNN_CHECK(requires_grad(), "on_grad_ready", "this parameter gets no gradient");
  TensorImpl::of(state_->value).node->on_grad_ready = std::move(hook);
}

bool Parameter::requires_grad() const { return defined() && state_->value.requires_grad(); }

void Parameter::requires_grad_(bool required) const {
  if (!required) zero_grad();
  ParameterState::of(*this).value.requires_grad_(required);
}

void Parameter::assign(const Tensor& value) const {
  require_floating("assign", value);
  ParameterState& state = ParameterState::of(*this);
  GNN_CHECK(state.takes(value.shape()), "assign", "{} does not fit {}, of shape {}",
            describe(value), state.title(), to_string(shape()));
  const Tensor own = own_part(value, state.sharded_rows);
  if (state.sharded_rows) running_communicator().wait_for_readers();
  if (is_deferred()) {
    state.replace(own.clone(), dtype());
    return state.deferred_shape.reset();
  }
  const auto masters = state.masters.lock();
  const bool has_masters = masters && is_half(dtype());
  if (has_masters) state.refresh(*masters);
  if (has_masters) masters->values.copy_(own);
  state.value.detach().copy_(has_masters ? masters->values : own);
  if (has_masters) masters->version = storage_of(state.value).version;
}

void Parameter::to(Device device) const {
  ParameterState& state = ParameterState::of(*this);
  if (device == state.device) return;
  // On a copy, so that running out of memory leaves the parameter where it was.
  ParameterState moved = state;
  moved.device = device;
  moved.replace(state.exact(), dtype());
  state = std::move(moved);
}

void Parameter::to(DType dtype) const {
  GNN_CHECK(is_floating(dtype), "to", "a parameter must stay floating, got {}", to_string(dtype));
  if (dtype == this->dtype()) return;
  // Master weights may take over the old elements, unless the user still holds them.
  const bool is_seen = !state_->masters.expired() && options().storage == StorageKind::Dense;
  state_->replace(is_seen ? state_->exact().clone() : state_->exact(), dtype);
}

}  // namespace gnn
