#include "isofactor/graph/neighbor_graph.hpp"

#include <cmath>
#include <numeric>

#include "isofactor/support/ranking.hpp"

namespace isofactor {

Size first_improper_list(Table<const Index> neighbors) {
  Buffer<Index> listed_by(neighbors.rows, -1);
  for (Index row = 0; row < neighbors.rows; ++row) {
    listed_by[row] = row;
    for (Size c = 0; c < neighbors.columns; ++c) {
      if (std::exchange(listed_by[neighbors[row][c]], row) == row) return row;
    }
  }
  return -1;
}

Buffer<Index> connected_pieces(Table<const Index> neighbors) {
  // Union-find, in which the lowest point of a piece is its root.
  Buffer<Index> parents(neighbors.rows);
  std::iota(parents.begin(), parents.end(), 0);
  const auto root = [&](Index point) {
    while (parents[point] != point) point = parents[point] = parents[parents[point]];
    return point;
  };
  for (Index point = 0; point < neighbors.rows; ++point) {
    Index own = root(point);
    for (Size c = 0; c < neighbors.columns; ++c) {
      const Index other = root(neighbors[point][c]);
      if (other == own) continue;
      parents[std::max(own, other)] = std::min(own, other);
      own = std::min(own, other);
    }
  }
  Buffer<Index> labels(neighbors.rows);
  Index pieces = 0;
  for (Index point = 0; point < neighbors.rows; ++point) {
    labels[point] = parents[point] == point ? pieces++ : labels[parents[point]];
  }
  return labels;
}

Buffer<Index> breadth_first_order(Table<const Index> neighbors) {
  Buffer<Index> order(neighbors.rows + 1);
  std::vector<char> seen(neighbors.rows, false);
  Size count = 0;
  const auto enqueue = [&](Index point) {
    order[count] = point;
    count += !std::exchange(seen[point], true);
  };
  for (Size start = 0, head = 0; start < neighbors.rows; ++start) {
    for (enqueue(start); head < count; ++head) {
      if (head + 8 < count) __builtin_prefetch(neighbors[order[head + 8]]);
      for (Size c = 0; c < neighbors.columns; ++c) enqueue(neighbors[order[head]][c]);
    }
  }
  order.pop_back();
  return order;
}

Neighbors renumbered(const Context& context, Table<const double> distances,
                     Table<const Index> neighbors, const Index* chosen, Size count, Size k) {
  Buffer<Index> places(neighbors.rows, -1);
  for (Size at = 0; at < count; ++at) places[chosen[at]] = at;
  Neighbors result{k, Buffer<double>(count * k), Buffer<Index>(count * k)};
  parallel_for(context, count, grain_for(4 * k), [&](Size begin, Size end, int) {
    for (Size at = begin; at < end; ++at) {
      if (at + 8 < end) {
        __builtin_prefetch(distances[chosen[at + 8]]);
        __builtin_prefetch(neighbors[chosen[at + 8]]);
      }
      for (Size c = 0; c < k; ++c) {
        result.distances[at * k + c] = distances[chosen[at]][c];
        result.indices[at * k + c] = places[neighbors[chosen[at]][c]];
      }
    }
  });
  return result;
}

Csr symmetric_graph(const Context& context, Table<const double> distances,
                    Table<const Index> neighbors) {
  const Incidence listings(neighbors, neighbors.rows);
  const Index k = neighbors.columns;
  PerWorker<Buffer<double>> dense_rows(context);
  return build_by_rows(context, neighbors.rows, 16 * k, [&](Size row, int worker, Csr& part) {
    Buffer<double>& lengths = dense_rows.get(worker, neighbors.rows, -1.0);
    const Size first = size_of(part.columns);
    const auto add = [&](Index other, double length) {
      if (lengths[other] < 0) part.columns.emplace_back() = other;
      lengths[other] = std::max(lengths[other], length > 0 ? length : 0);
    };
    add(row, 0);
    for (Size c = 0; c < k; ++c) add(neighbors[row][c], distances[row][c]);
    for (Size e = listings.starts[row]; e < listings.starts[row + 1]; ++e) {
      add(listings.places[e] / k, distances.data[listings.places[e]]);
    }
    sort_distinct(&part.columns[first], size_of(part.columns) - first);
    for (Size e = first; e < size_of(part.columns); ++e) {
      part.values.emplace_back() = std::exchange(lengths[part.columns[e]], -1.0);
    }
  });
}

Buffer<double> heat_laplacian(const Context& context, const CsrView& graph, double sigma,
                              double floor) {
  Buffer<double> values(graph.entries());
  parallel_for(context, graph.size, grain_for(8 * graph.row_length()),
               [&](Size begin, Size end, int) {
                 for (Size row = begin; row < end; ++row) {
                   double degree = 0;
                   Size diagonal = -1;
                   for (Size e = graph.starts[row]; e < graph.starts[row + 1]; ++e) {
                     if (graph.columns[e] == row) {
                       diagonal = e;
                       continue;
                     }
                     const double length = graph.values[e] / sigma;
                     values[e] = -std::max(std::exp(-length * length), floor);
                     degree -= values[e];
                   }
                   require(diagonal >= 0, "the graph must store its diagonal");
                   values[diagonal] = degree;
                 }
               });
  return values;
}

}  // namespace isofactor
