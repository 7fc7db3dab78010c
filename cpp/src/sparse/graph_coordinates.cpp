#include "graph_coordinates.hpp"

#include "isofactor/support/simd.hpp"

namespace isofactor {
namespace {

constexpr int kSmoothingPasses = 3;
constexpr Size kEntriesPerVisit = 12;

// Where rows are long, nearly every vertex is reached if only some of the queue are visited. The
// rest take the count from a neighbour. Other pieces of the graph carry on from the last count,
// which lays them out one after another.
void count_hops(const CsrView& graph, Index landmark, Buffer<Index>& hops) {
  hops.assign(graph.size, -1);
  Buffer<Index> queue(graph.size);
  Size head = 0, tail = 0;
  const auto spread = [&](Size step) {
    for (; head < tail && tail < graph.size; head += head + 8 * step < tail ? step : 1) {
      const Index vertex = queue[head], next = hops[vertex] + 1;
      const Size end = graph.starts[vertex + 1];
      for (Size e = graph.starts[vertex]; e < end; ++e) {
        if (hops[graph.columns[e]] < 0) hops[queue[tail++] = graph.columns[e]] = next;
      }
    }
  };
  hops[queue[tail++] = landmark] = 0;
  spread(std::clamp<Size>(graph.row_length() / kEntriesPerVisit, 1, 8));
  for (Index vertex = 0; tail < graph.size && vertex < graph.size; ++vertex) {
    for (Size e = graph.starts[vertex]; hops[vertex] < 0 && e < graph.starts[vertex + 1]; ++e) {
      if (hops[graph.columns[e]] >= 0) hops[queue[tail++] = vertex] = hops[graph.columns[e]] + 1;
    }
  }
  spread(1);
  for (Index start = 0; tail < graph.size; spread(1)) {
    while (hops[start] >= 0) ++start;
    hops[start] = hops[queue[tail - 1]] + 2;
    queue[tail++] = start;
  }
}

}  // namespace

Buffer<float> graph_coordinates(const Context& context, const CsrView& graph) {
  const Size count = graph.size;
  Buffer<float> coordinates(count * kGraphCoordinates), smoothed(coordinates.size());
  Buffer<Index> nearest(count, std::numeric_limits<Index>::max()), hops[2];
  // Landmarks come two at a time, the furthest from those before, from each half of the numbering.
  Index landmarks[2] = {0, static_cast<Index>(count - 1)};
  for (Size axis = 0; axis < kGraphCoordinates; axis += 2) {
    parallel_tasks(context.limited_to(graph.entries() >> 16), 2,
                   [&](Size side, int) { count_hops(graph, landmarks[side], hops[side]); });
    for (Size vertex = 0; vertex < count; ++vertex) {
      coordinates[vertex * kGraphCoordinates + axis] = hops[0][vertex];
      coordinates[vertex * kGraphCoordinates + axis + 1] = hops[1][vertex];
      nearest[vertex] = std::min({nearest[vertex], hops[0][vertex], hops[1][vertex]});
    }
    const auto middle = nearest.begin() + count / 2;
    landmarks[0] = std::max_element(nearest.begin(), middle) - nearest.begin();
    landmarks[1] = std::max_element(middle, nearest.end()) - nearest.begin();
  }

  for (int pass = 0; pass < kSmoothingPasses; ++pass) {
    parallel_for(context, count, grain_for(graph.row_length()), [&](Size begin, Size end, int) {
      vectorised([&] {
        for (Size vertex = begin; vertex < end; ++vertex) {
          Carried<Float8> total = carry(&coordinates[vertex * kGraphCoordinates]);
          const Size first = graph.starts[vertex], last = graph.starts[vertex + 1];
          for (Size e = first; e < last; ++e) {
            total += carry(&coordinates[graph.columns[e] * kGraphCoordinates]);
          }
          store(&smoothed[vertex * kGraphCoordinates], Float8(total) / float(last - first + 1));
        }
      });
    });
    coordinates.swap(smoothed);
  }
  return coordinates;
}

}  // namespace isofactor
