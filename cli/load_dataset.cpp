#include <gnn/datasets/generated.h>
#include <gnn/datasets/planetoid.h>

#include "cli/commands.h"

namespace gnn::cli {

Data load_dataset(const std::string& name) {
  return name == "generated" ? citation_graph() : load_planetoid(name);
}

}  // namespace gnn::cli
