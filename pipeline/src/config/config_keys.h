#pragma once

// The keys of a run's configuration, and their defaults.

#include <nlohmann/json.hpp>

namespace gnn::pipeline {

struct Key {
  enum Type { Flag, Integer, Count, PositiveCount, Number, Text, Path, Texts, Fanouts };

  const char* name;
  Type type;
  /// Null if it is off, or follows from other settings.
  nlohmann::json fallback = nullptr;
};

/// An object whose "name" decides its other keys.
struct Section {
  const char* key;
  /// Null if a name must be given.
  const char* default_name;
  std::vector<Key> shared_keys;
  std::vector<std::pair<std::string, std::vector<Key>>> choices;
  /// Whether any other name is a path.
  bool takes_paths = false;
};

/// With the models that are registered by now.
std::vector<Section> config_sections();
const std::vector<Key>& top_level_keys();

}  // namespace gnn::pipeline
