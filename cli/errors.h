#pragma once

#include <gnn/base/error.h>

#include <string>

namespace gnn::cli {

/// The arguments were parsed, but make no sense together.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// A signal has ended the work, and what was to be saved is saved.
class Interrupted : public Error {
 public:
  Interrupted(const std::string& message, int number) : Error(message), signal(number) {}

  int signal;
};

}  // namespace gnn::cli
