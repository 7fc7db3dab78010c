#include "isofactor/embed.hpp"

#include <numeric>
#include <string>
#include <thread>

#include "checks.hpp"
#include "isofactor/embed/axes.hpp"
#include "isofactor/embed/landmarks.hpp"
#include "isofactor/embed/spectral.hpp"
#include "isofactor/graph/neighbor_graph.hpp"
#include "isofactor/local/tangents.hpp"
#include "isofactor/support/random.hpp"

namespace isofactor {
namespace {

// OpenBLAS, as it is usually built, has work space for this many callers at once.
constexpr int kMostThreads = 64;

// Distinct rows, and their neighbours among each other.
struct Graph {
  Rows all;
  Buffer<Index> ids;  // The row behind each point.
  Neighbors lists;

  Size size() const { return size_of(ids); }
  Rows points() const {
    Rows rows = all;
    rows.count = size();
    rows.selection = ids.data();
    return rows;
  }
  Table<const double> distances() const { return {lists.distances.data(), size(), lists.k}; }
  Table<const Index> neighbors() const { return {lists.indices.data(), size(), lists.k}; }
};

// Finds the lists, and numbers the points so that neighbours are close in memory.
void connect(const Context& context, Graph& graph, Size k) {
  graph.lists = nearest_neighbors(context, graph.points(), k);
  const Buffer<Index> pieces = connected_pieces(graph.neighbors());
  if (const Index last = *std::max_element(pieces.begin(), pieces.end())) {
    throw std::invalid_argument("the rows fall into " + std::to_string(last + 1) +
                                " disconnected pieces; raise neighbors, or embed each piece alone");
  }
  Buffer<Index> order = breadth_first_order(graph.neighbors());
  graph.lists =
      renumbered(context, graph.distances(), graph.neighbors(), order.data(), graph.size(), k);
  for (Index& point : order) point = graph.ids[point];
  graph.ids = std::move(order);
}

EigenOptions solver_options(const EmbedOptions& options) {
  EigenOptions chosen;
  chosen.tolerance = options.tolerance;
  chosen.memory_bytes = options.memory_bytes;
  chosen.seed = options.seed;
  return chosen;
}

Eigenpairs by_patches(const Context& context, const Graph& graph, const EmbedOptions& options) {
  const Size n = graph.size(), k = graph.lists.k, d = options.components;
  Buffer<Index> members(n * (k + 1));
  for (Index point = 0; point < n; ++point) {
    members[point * (k + 1)] = point;
    std::copy_n(graph.neighbors()[point], k, &members[point * (k + 1) + 1]);
  }
  const Patches patches(context, {members.data(), n, k + 1}, n);
  const Buffer<double> values = penalty_matrix(
      context, patches, tangent_coordinates(context, graph.points(), patches, d).data(), d,
      options.method == Method::kHessian ? Penalty::kHessian : Penalty::kAlignment);
  CsrView matrix = patches.pairs.view();
  matrix.values = values.data();

  EigenOptions solver = solver_options(options);
  solver.manifold = Manifold{graph.points(), d};
  Eigenpairs found = smoothest_functions(context, HostOperator(matrix), d, solver);
  turn_null_space({found.vectors.data(), n, d}, found.values.data(), graph.neighbors());
  return found;
}

Eigenpairs by_kernel(const Context& context, const Graph& graph, const EmbedOptions& options) {
  if (const auto matrix =
          kernel_laplacian(context, graph.distances(), graph.neighbors(), options.sigma)) {
    Eigenpairs found = smoothest_functions(context, HostOperator(matrix->view()),
                                           options.components, solver_options(options));
    if (!options.sigma || found.values[0] > kLeastConnectivity) return found;
  }
  throw std::invalid_argument("at this sigma the weights between some neighbours vanish");
}

Eigenpairs by_paths(const Context& context, const Graph& graph, const EmbedOptions& options) {
  const Size n = graph.size(), count = std::min(n, kLandmarks), d = options.components;
  Buffer<Index> shuffled(n);
  std::iota(shuffled.begin(), shuffled.end(), 0);
  for (Size at = 0; at < count; ++at)
    std::swap(shuffled[at], shuffled[at + random_bits(options.seed, at) % (n - at)]);
  const Csr edges = symmetric_graph(context, graph.distances(), graph.neighbors());
  Eigenpairs found{};
  found.vectors = landmark_coordinates(context, edges.view(), shuffled.data(), count, d,
                                       median_radius(graph.distances()));
  turn_to_principal_axes({found.vectors.data(), n, d});
  return found;
}

}  // namespace

Embedding embed(const Samples& samples, const EmbedOptions& options) {
  const int threads = options.threads ? options.threads : std::thread::hardware_concurrency();
  const Context context(std::min(threads, kMostThreads), options.poll);
  Graph graph{checked_rows(context, samples), {}, {}};
  const Size rows = graph.all.count, d = options.components;
  const Buffer<Index> first_equal = first_equal_rows(context, graph.all);
  for (Index row = 0; row < rows; ++row) {
    if (first_equal[row] == row) graph.ids.push_back(row);
  }
  check_options(options, graph.points());
  connect(context, graph, options.neighbors);

  const Eigenpairs found = options.method == Method::kGeodesic ? by_paths(context, graph, options)
                           : options.method == Method::kLaplacian
                               ? by_kernel(context, graph, options)
                               : by_patches(context, graph, options);

  Embedding result{samples.rows,
                   std::size_t(d),
                   std::vector<double>(rows * d),
                   {found.values.begin(), found.values.end()}};
  const Table<double> coordinates{result.coordinates.data(), rows, d};
  for (Size point = 0; point < graph.size(); ++point)
    std::copy_n(&found.vectors[point * d], d, coordinates[graph.ids[point]]);
  for (Size row = 0; row < rows; ++row) {
    if (first_equal[row] != row) std::copy_n(coordinates[first_equal[row]], d, coordinates[row]);
  }
  standardise(coordinates);
  return result;
}

}  // namespace isofactor
