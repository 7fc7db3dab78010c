#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <vector>

#include "isofactor/support/errors.hpp"

// The public interface of the core: rows in, coordinates out.
//
//   const isofactor::Embedding found = isofactor::embed({values.data(), rows, columns});
//   const double first = found.coordinates[row * found.columns];
namespace isofactor {

// Rows in memory that the caller owns. They are read in place, and never changed.
struct Samples {
  // Dense and row-major.
  Samples(const double* values, std::size_t rows, std::size_t columns)
      : values(values), rows(rows), columns(columns) {}
  Samples(const float* values, std::size_t rows, std::size_t columns)
      : values(values), is_float(true), rows(rows), columns(columns) {}

  // Compressed sparse rows: `rows + 1` starts, and column indices that ascend within each row.
  template <class Real>
  Samples(const Real* values, const std::int32_t* indices, const std::int32_t* starts,
          std::size_t rows, std::size_t columns)
      : Samples(values, rows, columns) {
    require(indices && starts, "sparse rows need their indices and their starts");
    this->indices = indices;
    this->starts = starts;
  }

  const void* values;
  bool is_float = false;
  std::size_t rows, columns;
  const std::int32_t *indices = nullptr, *starts = nullptr;
};

enum class Method {
  kLtsa,       // The functions that are linear on every patch (Zhang and Zha 2004).
  kHessian,    // The functions with no curvature on the data (Donoho and Grimes 2003).
  kLaplacian,  // The smoothest functions on the neighbour graph (Belkin and Niyogi 2003).
  kGeodesic,   // Coordinates that keep path lengths (de Silva and Tenenbaum 2004).
};

struct EmbedOptions {
  Method method = Method::kLtsa;
  int components = 2;
  int neighbors = 12;
  // The width of kLaplacian's kernel. By default, the median distance to the last neighbour.
  std::optional<double> sigma;
  // The eigensolver's residual, as a share of the first eigenvalue that is not wanted.
  double tolerance = 1e-6;
  // What a factorisation may take. Beyond it, the eigensolver iterates without one.
  double memory_bytes = std::numeric_limits<double>::infinity();
  std::uint64_t seed = 0;
  int threads = 0;  // 0 means every core. The result does not depend on it.
  // Runs now and then on the calling thread. What it throws ends the call, and reaches the caller.
  std::function<void()> poll;
};

struct Embedding {
  std::size_t rows = 0, columns = 0;
  std::vector<double> coordinates;  // Row-major. Each column has zero mean and unit variance.
  std::vector<double> eigenvalues;  // Ascending. kGeodesic has none.
};

// Equal rows are fitted once, and get equal coordinates. Throws std::invalid_argument for bad rows
// or options and for a neighbour graph in several pieces, and ConvergenceError rather than return
// an answer that was not checked.
Embedding embed(const Samples& samples, const EmbedOptions& options = {});

}  // namespace isofactor
