#pragma once

// Knowledge graphs, in the layout of FB15k-237, WN18RR and UMLS.

#include <gnn/core/tensor.h>

#include <filesystem>
#include <string>
#include <vector>

namespace gnn {

struct KnowledgeGraph {
  /// The files' names, sorted: their places are the numbers in the triples.
  std::vector<std::string> entities = {}, relations = {};
  /// int64 [n, 3]: head, relation and tail. No triple stands twice, in one part or in two.
  Tensor train = {}, val = {}, test = {};
  /// What the reader skipped or found doubtful. Show these to the user.
  std::vector<std::string> notes = {};

  int64_t num_entities() const { return std::ssize(entities); }
  int64_t num_relations() const { return std::ssize(relations); }
  /// The three parts together, as filtered ranks need them.
  Tensor all() const;
};

/// Whether this is a folder with train.txt and test.txt, and of no layout that read_dataset reads.
bool holds_triples(const std::filesystem::path& path);

/// Reads train.txt, valid.txt and test.txt, which have a head, a relation and a tail on each line.
/// Without valid.txt, `val` has no rows. `encoding` is as in ReadOptions.
KnowledgeGraph read_triples(const std::filesystem::path& folder, const std::string& encoding = {});

}  // namespace gnn
