#pragma once

#include <stdexcept>

namespace gnn {

/// What the library throws. The message opens with the op or file at fault.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A device or the host has no room for a tensor. The process can go on.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

}  // namespace gnn
