#include "isofactor/graph/shortest_paths.hpp"

#include <cstring>
#include <queue>

namespace isofactor {
namespace {

// Lengths are not negative, so their bit patterns order as they do, and one integer holds an entry.
std::uint64_t heap_entry(float length, Index point) {
  std::uint32_t bits;
  std::memcpy(&bits, &length, sizeof bits);
  return std::uint64_t{bits} << 32 | static_cast<std::uint32_t>(point);
}

void dijkstra(const Context& context, const CsrView& graph, const float* edges, Index source,
              float* lengths) {
  std::fill_n(lengths, graph.size, std::numeric_limits<float>::infinity());
  std::priority_queue<std::uint64_t, std::vector<std::uint64_t>, std::greater<>> heap;
  heap.push(heap_entry(lengths[source] = 0, source));
  for (Size step = 1; !heap.empty(); ++step) {
    if (step % 65536 == 0) context.check();
    const std::uint64_t top = heap.top();
    heap.pop();
    const Index point = static_cast<std::uint32_t>(top);
    const float reached = lengths[point];
    if (top != heap_entry(reached, point)) continue;  // A shorter path came later.
    const Size last = graph.starts[point + 1];
    for (Size e = graph.starts[point]; e < last; ++e) {
      const Index next = graph.columns[e];
      if (reached + edges[e] < lengths[next])
        heap.push(heap_entry(lengths[next] = reached + edges[e], next));
    }
  }
}

}  // namespace

Buffer<float> shortest_paths(const Context& context, const CsrView& graph, const Index* sources,
                             Size source_count, double unit) {
  Buffer<float> edges(graph.entries()), lengths(source_count * graph.size);
  for (Size e = 0; e < graph.entries(); ++e) {
    edges[e] = graph.values[e] / unit;
    require(edges[e] >= 0, "edge lengths must not be negative");
  }
  parallel_for(context, source_count, grain_for(4 * graph.entries()),
               [&](Size begin, Size end, int) {
                 for (Size s = begin; s < end; ++s)
                   dijkstra(context, graph, edges.data(), sources[s], &lengths[s * graph.size]);
               });
  return lengths;
}

}  // namespace isofactor
