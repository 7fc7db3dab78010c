#pragma once

#include <stdexcept>

namespace isofactor {

// An iteration ended without a checked answer. Bad input is std::invalid_argument.
struct ConvergenceError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

}  // namespace isofactor
