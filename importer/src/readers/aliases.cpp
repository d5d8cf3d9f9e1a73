#include "importer/src/readers/aliases.h"

#include "gnn/internal/base/check.h"
#include "io/internal/file.h"

namespace gnn::importer {

size_t Aliases::place_of(const std::string& name) const {
  const auto found = places_.find(name);
  GNN_CHECK(found != places_.end(), builder_.file, "is damaged: {} is used before it is made",
            detail::excerpt(name));
  return found->second;
}

void Aliases::define(const std::string& name, Id id, const std::string& weight) {
  places_[name] = entries_.size();
  entries_.push_back({.id = id, .root = entries_.size(), .weight = weight});
}

void Aliases::define_same(const std::string& name, const std::string& other) {
  const size_t place = place_of(other);
  places_[name] = place;
}

void Aliases::define_view(const std::string& name, const std::string& base,
                          const std::shared_ptr<const Step>& step, size_t result) {
  constexpr int kDeepest = 1000;
  const size_t place = place_of(base);
  const size_t root = entries_[place].root;
  const int depth = entries_[place].depth + 1;
  GNN_CHECK(depth <= kDeepest, builder_.file, "has views of views past the limit of {}", kDeepest);
  places_[name] = entries_.size();
  entries_.push_back(
      {step->results[result], root, entries_[root].writes, {}, place, result, step, depth});
}

bool Aliases::is_detached(const std::string& name) const {
  for (const Entry* entry = &entries_[place_of(name)]; entry->step != nullptr;
       entry = &entries_[entry->base]) {
    if (entry->step->op == "aten::detach") return true;
  }
  return false;
}

Id Aliases::view_of(size_t place, Id root) {
  const Entry& entry = entries_[place];
  if (entry.step == nullptr) return root;
  Step again{entry.step->op, entry.step->arguments};
  again.arguments[0].values = {view_of(entry.base, root)};
  return builder_.add_step(std::move(again), entry.step->results.size())[entry.result];
}

Id Aliases::read(const std::string& name) {
  const size_t place = place_of(name);
  Entry& entry = entries_[place];
  const Entry& root = entries_[entry.root];
  if (entry.writes != root.writes) {
    entry.id = view_of(place, root.id);
    entry.writes = root.writes;
  }
  return entry.id;
}

void Aliases::write(const std::string& name, Id id) {
  const size_t place = place_of(name);
  Entry& entry = entries_[place];
  Entry& root = entries_[entry.root];
  GNN_CHECK(root.weight.empty(), builder_.file,
            "changes {} each time that it runs, as BatchNorm does before model.eval(); gnn runs no "
            "model that changes itself",
            detail::excerpt(root.weight));
  if (entry.step != nullptr) {
    // The same view of the elements' positions tells where the new values go.
    const Id positions = builder_.add_step({"gnn::positions", {{"self", {root.id}}}}, 1)[0];
    const Id viewed = view_of(place, positions);
    root.id = builder_.add_step(
        {"gnn::put", {{"self", {root.id}}, {"positions", {viewed}}, {"values", {id}}}}, 1)[0];
  }
  entry.id = id;
  entry.writes = ++root.writes;
}

}  // namespace gnn::importer
