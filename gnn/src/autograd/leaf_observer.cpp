#include <utility>

#include "gnn/internal/autograd/node.h"

namespace gnn::detail {
namespace {

thread_local const LeafObserver* innermost = nullptr;

}  // namespace

LeafObserver::LeafObserver(std::function<void(const Node&)> on_ready)
    : on_ready_(std::move(on_ready)), previous_(std::exchange(innermost, this)) {}

LeafObserver::~LeafObserver() { innermost = previous_; }

void LeafObserver::notify(const Node& leaf) {
  if (innermost != nullptr) innermost->on_ready_(leaf);
}

}  // namespace gnn::detail
