#include <gnn/sparse/reduce.h>

namespace gnn {

std::string_view to_string(Reduce reduce) {
  constexpr std::string_view kNames[] = {"sum", "mean", "max", "min", "prod"};
  return kNames[static_cast<int>(reduce)];
}

}  // namespace gnn
