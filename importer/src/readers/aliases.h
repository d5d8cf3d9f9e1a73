#pragma once

#include "importer/src/graph/op_graph.h"

namespace gnn::importer {

/// PyTorch's tensors by name. torch.export keeps ops that write in place, and other views of the
/// same elements must see what they wrote. Here each write gives the viewed tensor a new value,
/// from which a view is taken again when it is next read.
class Aliases {
 public:
  explicit Aliases(GraphBuilder& builder) : builder_(builder) {}

  /// `weight` is the name of the parameter or buffer that it is, if any.
  void define(const std::string& name, Id id, const std::string& weight = {});
  void define_same(const std::string& name, const std::string& other);
  /// `name` is result number `result` of `step`, whose first argument is `base`.
  void define_view(const std::string& name, const std::string& base,
                   const std::shared_ptr<const Step>& step, size_t result);

  /// Whether it or what it views was there when count() gave `count`.
  bool is_older(const std::string& name, size_t count) const {
    return entries_[place_of(name)].root < count;
  }
  size_t count() const { return entries_.size(); }
  /// Whether it views a tensor through detach().
  bool is_detached(const std::string& name) const;

  Id read(const std::string& name);
  void write(const std::string& name, Id id);

 private:
  struct Entry {
    Id id;
    size_t root;
    /// The root's count of writes when `id` was made.
    int64_t writes = 0;
    std::string weight = {};
    size_t base = 0, result = 0;
    std::shared_ptr<const Step> step = {};
    int depth = 0;
  };

  size_t place_of(const std::string& name) const;
  /// The same view of another tensor than its root.
  Id view_of(size_t place, Id root);

  GraphBuilder& builder_;
  std::vector<Entry> entries_;
  std::map<std::string, size_t> places_;
};

}  // namespace gnn::importer
