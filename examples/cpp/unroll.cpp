// Unrolls a Swiss roll, and checks the coordinates against the lengths that it was made from.

#include <cmath>
#include <cstdio>
#include <isofactor/embed.hpp>
#include <random>
#include <vector>

// The embedding's columns have zero mean and unit variance already.
double correlation(const isofactor::Embedding& found, int axis, const std::vector<double>& truth) {
  double mean = 0, variance = 0, covariance = 0;
  for (const double value : truth) mean += value / found.rows;
  for (std::size_t row = 0; row < found.rows; ++row) {
    variance += std::pow(truth[row] - mean, 2) / found.rows;
    covariance += (truth[row] - mean) * found.coordinates[row * found.columns + axis] / found.rows;
  }
  return std::abs(covariance) / std::sqrt(variance);
}

int main() {
  constexpr std::size_t kRows = 2000;
  std::mt19937 random(0);
  std::uniform_real_distribution<double> turns(5, 14), heights(0, 20);
  std::vector<double> samples, along, across;
  for (std::size_t row = 0; row < kRows; ++row) {
    const double turn = turns(random), height = heights(random);
    samples.insert(samples.end(), {turn * std::cos(turn), height, turn * std::sin(turn)});
    along.push_back(turn * std::hypot(1, turn) + std::asinh(turn));
    across.push_back(height);
  }

  isofactor::EmbedOptions options;
  options.method = isofactor::Method::kGeodesic;
  options.components = 2;
  options.neighbors = 10;
  const isofactor::Embedding found = isofactor::embed({samples.data(), kRows, 3}, options);

  const double first = correlation(found, 0, along), second = correlation(found, 1, across);
  std::printf("Correlation along the roll: %.3f. Across it: %.3f.\n", first, second);
  return first > 0.99 && second > 0.98 ? 0 : 1;
}
