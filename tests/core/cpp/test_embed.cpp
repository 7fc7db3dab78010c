// isofactor::embed as an outside program sees it. The argument names the test.

#include <cmath>
#include <cstdio>
#include <isofactor/embed.hpp>
#include <map>
#include <random>
#include <string>

using namespace isofactor;

namespace {

#define CHECK(condition) \
  if (!(condition)) throw std::runtime_error("line " + std::to_string(__LINE__) + ": " #condition)

constexpr Method kMethods[] = {Method::kLtsa, Method::kHessian, Method::kLaplacian,
                               Method::kGeodesic};

// A sheet of 3 by 2, bent by `curvature` without stretching. Its values are exact as floats.
struct Sheet {
  explicit Sheet(std::size_t rows = 600, double curvature = 1) : rows(rows) {
    std::mt19937 random(1);
    for (std::size_t row = 0; row < rows; ++row) {
      const double u = random() % 3072 / 1024.0, v = random() % 2048 / 1024.0;
      factors.insert(factors.end(), {u, v});
      values.push_back(float(curvature ? std::sin(curvature * u) / curvature : u));
      values.push_back(float(curvature ? std::cos(curvature * u) / curvature : 0));
      values.push_back(v);
    }
  }

  Samples samples() const { return {values.data(), rows, 3}; }

  double correlation(const Embedding& found, int axis, int factor) const {
    double mean = 0, squares = 0, products = 0;
    for (std::size_t row = 0; row < rows; ++row) {
      const double truth = factors[2 * row + factor];
      mean += truth / rows;
      squares += truth * truth / rows;
      products += truth * found.coordinates[2 * row + axis] / rows;
    }
    return std::abs(products) / std::sqrt(squares - mean * mean);
  }

  // The multiple correlation, for uncorrelated columns.
  double fit(const Embedding& found, int factor) const {
    return std::hypot(correlation(found, 0, factor), correlation(found, 1, factor));
  }

  std::size_t rows;
  std::vector<double> values, factors;
};

EmbedOptions by(Method method) {
  EmbedOptions options;
  options.method = method;
  return options;
}

bool refuses(const Samples& samples, const EmbedOptions& options, const std::string& words) {
  try {
    embed(samples, options);
  } catch (const std::invalid_argument& error) {
    return std::string(error.what()).find(words) != std::string::npos;
  }
  return false;
}

void methods() {
  const Sheet sheet;
  for (const Method method : kMethods) {
    const Embedding found = embed(sheet.samples(), by(method));
    CHECK(found.rows == sheet.rows && found.columns == 2);
    CHECK(found.eigenvalues.size() == (method == Method::kGeodesic ? 0 : 2));
    for (int axis = 0; axis < 2; ++axis) {
      double total = 0, squares = 0;
      for (std::size_t at = axis; at < found.coordinates.size(); at += 2) {
        total += found.coordinates[at];
        squares += found.coordinates[at] * found.coordinates[at];
      }
      CHECK(std::abs(total) < 1e-9 && std::abs(squares - sheet.rows) < 1e-9);
      // The Laplacian's functions are cosines of the factors.
      CHECK(sheet.fit(found, axis) > (method == Method::kLaplacian ? 0.9 : 0.99));
    }
  }
}

void flat_axes() {
  const Sheet sheet(600, 0);
  for (const Method method : {Method::kLtsa, Method::kHessian, Method::kGeodesic}) {
    const Embedding found = embed(sheet.samples(), by(method));
    CHECK(sheet.correlation(found, 0, 0) > 0.99 && sheet.correlation(found, 1, 1) > 0.99);
  }
}

void storage() {
  const Sheet sheet;
  const std::vector<float> floats(sheet.values.begin(), sheet.values.end());
  const Embedding expected = embed(sheet.samples());
  CHECK(embed({floats.data(), sheet.rows, 3}).coordinates == expected.coordinates);

  std::vector<std::int32_t> indices, starts{0};
  for (std::size_t row = 0; row < sheet.rows; ++row) {
    indices.insert(indices.end(), {0, 7, 499});
    starts.push_back(indices.size());
  }
  const Embedding found = embed({floats.data(), indices.data(), starts.data(), sheet.rows, 500});
  for (std::size_t at = 0; at < found.coordinates.size(); ++at)
    CHECK(std::abs(std::abs(found.coordinates[at]) - std::abs(expected.coordinates[at])) < 1e-4);
}

void equal_rows() {
  Sheet sheet;
  for (std::size_t at = 0; at < 3 * 50; ++at) sheet.values.push_back(+sheet.values[at % 3]);
  for (std::size_t at = 0; at < 2 * 50; ++at) sheet.factors.push_back(+sheet.factors[at % 2]);
  sheet.rows += 50;
  const Embedding found = embed(sheet.samples(), by(Method::kHessian));
  for (std::size_t at = 2 * 600; at < 2 * 650; ++at)
    CHECK(found.coordinates[at] == found.coordinates[at % 2]);
  CHECK(found.eigenvalues == embed(Sheet().samples(), by(Method::kHessian)).eigenvalues);
}

void threads() {
  const Sheet sheet(1500);
  for (const Method method : kMethods) {
    EmbedOptions one = by(method), three = one;
    one.threads = 1;
    three.threads = 3;
    CHECK(embed(sheet.samples(), one).coordinates == embed(sheet.samples(), three).coordinates);
  }
}

void poll() {
  struct Stop {};
  EmbedOptions options;
  options.poll = [] { throw Stop(); };
  try {
    embed(Sheet(200'000).samples(), options);
  } catch (const Stop&) {
    return;
  }
  CHECK(!"the call went on");
}

void no_memory() {
  const Sheet sheet(300);
  EmbedOptions options = by(Method::kLaplacian);
  const Embedding expected = embed(sheet.samples(), options);
  options.memory_bytes = 0;
  const Embedding found = embed(sheet.samples(), options);
  CHECK(found.coordinates != expected.coordinates);
  CHECK(std::abs(found.eigenvalues[1] / expected.eigenvalues[1] - 1) < 1e-6);
}

void bad_rows() {
  Sheet sheet(100);
  const double* values = sheet.values.data();
  CHECK(refuses({static_cast<const double*>(nullptr), 100, 3}, {}, "no samples"));
  CHECK(refuses({values, 0, 3}, {}, "no samples"));
  CHECK(refuses({values, std::size_t(-1), 3}, {}, "2^31"));
  CHECK(refuses({values, 12, 3}, {}, "neighbors must be from 3 to 11"));
  CHECK(refuses({std::vector<double>(300, 1.0).data(), 100, 3}, {}, "too few distinct"));

  using Ints = std::vector<std::int32_t>;
  CHECK(refuses({values, Ints{0, 3}.data(), Ints{0, 1, 2}.data(), 2, 3}, {}, "be below"));
  CHECK(refuses({values, Ints{1, 1}.data(), Ints{0, 2, 2}.data(), 2, 3}, {}, "indices"));
  CHECK(refuses({values, Ints{0, 1}.data(), Ints{0, 2, 1}.data(), 2, 3}, {}, "starts"));

  for (std::size_t row = 0; row < 50; ++row) sheet.values[3 * row] += 100;
  CHECK(refuses(sheet.samples(), {}, "2 disconnected pieces"));
  sheet.values[22] = 1e200;
  CHECK(refuses(sheet.samples(), {}, "magnitude"));
  sheet.values[22] = NAN;
  CHECK(refuses(sheet.samples(), {}, "row 7, column 1"));
}

void bad_options() {
  const Sheet sheet(100);
  const auto refused = [&](Method method, auto field, auto value, const char* words) {
    EmbedOptions options = by(method);
    options.*field = value;
    return refuses(sheet.samples(), options, words);
  };
  for (const int components : {-1, 0, 4})
    CHECK(refused(Method::kLtsa, &EmbedOptions::components, components, "from 1 to 3"));
  CHECK(refused(Method::kHessian, &EmbedOptions::components, 1, "use LTSA"));
  CHECK(refused(Method::kHessian, &EmbedOptions::neighbors, 5, "from 6 to 99"));
  CHECK(refused(Method::kGeodesic, &EmbedOptions::neighbors, 100, "from 2 to 99"));
  CHECK(refused(Method::kLaplacian, &EmbedOptions::sigma, NAN, "positive"));
  CHECK(refused(Method::kLaplacian, &EmbedOptions::sigma, 1e-3, "vanish"));
  CHECK(refused(Method::kLtsa, &EmbedOptions::tolerance, 0.0, "tolerance"));
  CHECK(refused(Method::kLtsa, &EmbedOptions::memory_bytes, NAN, "memory_bytes"));
  CHECK(refused(Method::kLtsa, &EmbedOptions::threads, -1, "threads"));
  CHECK(refused(Method::kLtsa, &EmbedOptions::method, Method(9), "unknown"));
}

}  // namespace

int main(int count, char** arguments) try {
  const std::map<std::string, void (*)()> tests{
      {"methods", methods},       {"flat_axes", flat_axes}, {"storage", storage},
      {"equal_rows", equal_rows}, {"threads", threads},     {"poll", poll},
      {"no_memory", no_memory},   {"bad_rows", bad_rows},   {"bad_options", bad_options}};
  tests.at(count == 2 ? arguments[1] : "")();
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
