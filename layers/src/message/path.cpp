#include "layers/src/message/path.h"

#include <fmt/format.h>
#include <gnn/layers/explain.h>

namespace gnn {
namespace {

using namespace detail;

thread_local bool is_fusing = true;
thread_local PathNote* watching = nullptr;
thread_local std::string* explanation = nullptr;

}  // namespace

bool detail::fusion_enabled() { return is_fusing; }

void detail::note_path(const std::string& line) { PathNote().finish(line); }

void detail::note_gather(const char* reason) {
  if (watching == nullptr || !watching->is_read()) return;
  std::vector<std::string_view>& reasons = watching->reasons_;
  if (std::ranges::count(reasons, std::string_view(reason)) == 0) reasons.emplace_back(reason);
}

PathNote::PathNote() : outer_(std::exchange(watching, this)) {}
PathNote::~PathNote() { watching = outer_; }

bool PathNote::is_read() const { return explanation != nullptr || active_profiler != nullptr; }

void PathNote::finish(const std::vector<MessageNode>& messages, const std::string& ending) {
  std::vector<expr::Value> values;
  bool is_given_whole = true;
  for (const MessageNode& message : messages) {
    values.push_back(message.value);
    is_given_whole &= message.is_stored() && !message.edges.defined();
  }
  if (reasons_.empty() && !is_given_whole)
    return finish(fmt::format("fused: {}, {}", to_string(values), ending));
  finish(fmt::format("gather and scatter, {}: {}", ending,
                     reasons_.empty()
                         ? "the message is a tensor"
                         : fmt::format("stored for {}", fmt::join(reasons_, ", and for "))));
}

void PathNote::finish(const std::string& line) {
  if (explanation != nullptr) *explanation += line + '\n';
  if (profile_) profile_->name(line);
}

std::string explain(const std::function<void()>& forward) {
  std::string lines;
  const auto restore = [](std::string* outer) { explanation = outer; };
  const std::shared_ptr<std::string> scope(std::exchange(explanation, &lines), restore);
  forward();
  return lines;
}

NoFusionGuard::NoFusionGuard() : previous_(std::exchange(is_fusing, false)) {}
NoFusionGuard::~NoFusionGuard() { is_fusing = previous_; }

}  // namespace gnn
