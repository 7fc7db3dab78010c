// Many sources share each pass over the edges, one to a vector lane. The passes are those of
// Bellman and Ford, in orders that follow the paths, so that few are needed. Rounded sums are
// monotonic, so any order ends at the very lengths that Dijkstra's algorithm gives.

#include "isofactor/graph/shortest_paths.hpp"

#include <cstring>
#include <queue>

#include "isofactor/support/simd.hpp"

namespace isofactor {
namespace {

constexpr float kUnreached = std::numeric_limits<float>::infinity();
constexpr Size kLanes = 8, kVectors = 4, kSourcesAtOnce = kLanes * kVectors;
constexpr Size kOrders = 3;

// Lengths are not negative, so their bit patterns order as they do, and one integer holds an entry.
std::uint64_t heap_entry(float length, Index point) {
  std::uint32_t bits;
  std::memcpy(&bits, &length, sizeof bits);
  return std::uint64_t{bits} << 32 | static_cast<std::uint32_t>(point);
}

// Returns every point, nearest first, with those that cannot be reached at the end.
Buffer<Index> dijkstra(const Context& context, const CsrView& graph, const float* edges,
                       Index source, float* lengths) {
  Buffer<Index> order;
  std::fill_n(lengths, graph.size, kUnreached);
  std::priority_queue<std::uint64_t, std::vector<std::uint64_t>, std::greater<>> heap;
  heap.push(heap_entry(lengths[source] = 0, source));
  for (Size step = 1; !heap.empty(); ++step) {
    if (step % 65536 == 0) context.check();
    const std::uint64_t top = heap.top();
    heap.pop();
    const Index point = static_cast<std::uint32_t>(top);
    const float reached = lengths[point];
    if (top != heap_entry(reached, point)) continue;  // A shorter path came later.
    order.push_back(point);
    const Size last = graph.starts[point + 1];
    for (Size e = graph.starts[point]; e < last; ++e) {
      const Index next = graph.columns[e];
      if (reached + edges[e] < lengths[next])
        heap.push(heap_entry(lengths[next] = reached + edges[e], next));
    }
  }
  for (Index point = 0; point < graph.size; ++point) {
    if (lengths[point] == kUnreached) order.push_back(point);
  }
  return order;
}

// The points by their distance from each of a few that lie far apart.
std::vector<Buffer<Index>> sweep_orders(const Context& context, const CsrView& graph,
                                        const float* edges, Index start) {
  std::vector<Buffer<Index>> orders;
  Buffer<float> lengths(graph.size), to_chosen(graph.size, kUnreached);
  while (size_of(orders) < kOrders) {
    orders.push_back(dijkstra(context, graph, edges, start, lengths.data()));
    for (Size p = 0; p < graph.size; ++p) to_chosen[p] = std::min(to_chosen[p], lengths[p]);
    start = std::max_element(to_chosen.begin(), to_chosen.end()) - to_chosen.begin();
  }
  return orders;
}

class Sweeper {
 public:
  Sweeper(const CsrView& graph, const float* edges)
      : graph_(graph), edges_(edges), lengths_(graph.size * kSourcesAtOnce), stale_(graph.size) {}

  void run(const Context& context, const std::vector<Buffer<Index>>& orders, const Index* sources,
           Size count, float* out) {
    std::fill(lengths_.begin(), lengths_.end(), kUnreached);
    std::fill(stale_.begin(), stale_.end(), false);
    for (Size s = 0; s < count; ++s) {
      lengths_[sources[s] * kSourcesAtOnce + s] = 0;
      tell_neighbors(sources[s]);
    }
    for (Size pass = 0; sweep(context, orders[pass / 2 % kOrders], pass % 2 == 0);) ++pass;
    for (Size first = 0; first < graph_.size; first += 128) {
      const Size last = std::min(first + 128, graph_.size);
      for (Size s = 0; s < count; ++s) {
        for (Size p = first; p < last; ++p)
          out[s * graph_.size + p] = lengths_[p * kSourcesAtOnce + s];
      }
    }
  }

 private:
  // Whether any length fell.
  bool sweep(const Context& context, const Buffer<Index>& order, bool inwards) {
    bool changed = false;
    parallel_for(context.limited_to(1), graph_.size, 1 << 14, [&](Size begin, Size end, int) {
      vectorised([&] {
        for (Size at = begin; at < end; ++at) {
          const Index point = order[inwards ? graph_.size - 1 - at : at];
          if (!std::exchange(stale_[point], false) || !relax(point)) continue;
          tell_neighbors(point);
          changed = true;
        }
      });
    });
    return changed;
  }

  bool relax(Size point) {
    float* own = &lengths_[point * kSourcesAtOnce];
    Carried<Float8> best[kVectors];
    for (Size v = 0; v < kVectors; ++v) best[v] = carry(own + v * kLanes);
    for (Size e = graph_.starts[point], last = graph_.starts[point + 1]; e < last; ++e) {
      const float* other = &lengths_[graph_.columns[e] * kSourcesAtOnce];
      for (Size v = 0; v < kVectors; ++v) {
        const Carried<Float8> through = carry(other + v * kLanes) + edges_[e];
        best[v] = lesser(through, best[v]);
      }
    }
    Mask<Float8> fallen{};
    for (Size v = 0; v < kVectors; ++v) {
      fallen |= is_less<Float8>(best[v], carry(own + v * kLanes));
      store(own + v * kLanes, best[v]);
    }
    return any_lane(fallen);
  }

  void tell_neighbors(Size point) {
    const Index* columns = graph_.columns;
    char* stale = stale_.data();
    for (Size e = graph_.starts[point], last = graph_.starts[point + 1]; e < last; ++e)
      stale[columns[e]] = true;
  }

  const CsrView graph_;
  const float* edges_;
  Buffer<float> lengths_;  // Point by source.
  Buffer<char> stale_;     // Whether a neighbour has come nearer since the point was relaxed.
};

}  // namespace

Buffer<float> shortest_paths(const Context& context, const CsrView& graph, const Index* sources,
                             Size source_count, double unit) {
  Buffer<float> edges(graph.entries()), lengths(source_count * graph.size);
  for (Size e = 0; e < graph.entries(); ++e) {
    edges[e] = graph.values[e] / unit;
    require(edges[e] >= 0, "edge lengths must not be negative");
  }
  if (source_count == 0) return lengths;
  const auto orders = sweep_orders(context, graph, edges.data(), sources[0]);
  PerWorker<Sweeper> sweepers(context);
  parallel_for(context, source_count, kSourcesAtOnce, [&](Size begin, Size end, int worker) {
    sweepers.get(worker, graph, edges.data())
        .run(context, orders, sources + begin, end - begin, &lengths[begin * graph.size]);
  });
  return lengths;
}

}  // namespace isofactor
