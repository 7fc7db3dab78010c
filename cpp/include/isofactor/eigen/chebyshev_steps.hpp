#pragma once

#include <array>

namespace isofactor {

// Chebyshev iteration for A x = b, from x = 0 (Saad, algorithm 12.1), where A has a unit diagonal
// and no eigenvalue above `largest`. It starts at x = b / centre, and each step adds
// momentum * (x - previous x) + gain * (b - A x).
struct ChebyshevSteps {
  static constexpr int kDegree = 12;
  // This many power iterations find the largest eigenvalue. They come from below, hence the margin.
  static constexpr int kPowerSteps = 16;
  static constexpr double kMargin = 1.2;

  explicit ChebyshevSteps(double largest) {
    const double low = largest / (kDegree * kDegree);
    centre = (largest + low) / 2;
    const double radius = centre - low;
    double rho = radius / centre;
    for (Step& step : steps) {
      const double next_rho = 1 / (2 * centre / radius - rho);
      step = {next_rho * rho, 2 * next_rho / radius};
      rho = next_rho;
    }
  }

  struct Step {
    double momentum, gain;
  };

  double centre;
  std::array<Step, kDegree> steps;
};

}  // namespace isofactor
