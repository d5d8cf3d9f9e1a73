#pragma once

#include <functional>
#include <string>

namespace gnn {

/// Takes one sentence on what was assumed, left out or filled in, for the user to read. An empty
/// handler drops the notes.
struct NoteHandler : std::function<void(const std::string&)> {
  using function::function;

  void operator()(const std::string& note) const {
    if (*this) function::operator()(note);
  }
};

/// The default handler. It writes a line to stderr, on rank 0 alone.
void print_note(const std::string& note);

}  // namespace gnn
