#pragma once

#include <exception>

namespace gnn::detail {

/// Carries an exception around a C library, whose frames it must not unwind: they would leak, and
/// leave the library's state half changed.
class CallbackError {
 public:
  /// Runs a callback's body, unless an earlier one has thrown. False once one has.
  template <class Body>
  bool run(const Body& body) noexcept {
    try {
      if (!error_) body();
    } catch (...) {
      error_ = std::current_exception();
    }
    return !error_;
  }

  /// Call this when the library has returned.
  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  std::exception_ptr error_;
};

}  // namespace gnn::detail
