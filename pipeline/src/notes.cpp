#include <gnn/pipeline/notes.h>
#include <gnn/ranks/ranks.h>

#include <cstdio>

namespace gnn {

// If nobody reads stderr any more, the work must still go on and be saved.
void print_note(const std::string& note) {
  if (rank() == 0) std::fputs((note + '\n').c_str(), stderr);
}

}  // namespace gnn
