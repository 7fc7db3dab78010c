#include "isofactor/graph/tour.hpp"

#include <numeric>

#include "isofactor/support/errors.hpp"
#include "isofactor/support/random.hpp"

// Iterated local search: 2-opt until no reversal helps, then a kick that 2-opt cannot undo.
namespace isofactor {
namespace {

constexpr Size kPartners = 10;
constexpr Size kKicksPerPoint = 30;

class Tour {
 public:
  explicit Tour(Table<const double> distances)
      : order(distances.rows),
        distances_(distances),
        size_(distances.rows),
        partners_(size_),
        places_(size_) {
    std::iota(order.begin(), order.end(), 0);
    for (Index point = 0; point < size_; ++point) {
      std::vector<Index>& nearest = partners_[point];
      nearest.assign(order.begin(), order.end());
      nearest.erase(nearest.begin() + point);
      std::stable_sort(nearest.begin(), nearest.end(),
                       [&](Index a, Index b) { return distances[point][a] < distances[point][b]; });
      nearest.resize(std::min(kPartners, size_ - 1));
    }
    for (Size at = 1; at < size_; ++at) {  // Start by always going to the nearest point left.
      const double* from = distances[order[at - 1]];
      std::iter_swap(order.begin() + at,
                     std::min_element(order.begin() + at, order.end(),
                                      [&](Index a, Index b) { return from[a] < from[b]; }));
    }
    pending_.assign(order.begin(), order.end());
  }

  Buffer<Index> order;

  double length() const {
    double total = 0;
    for (Size at = 0; at < size_; ++at) total += distances_[order[at]][order[(at + 1) % size_]];
    return total;
  }

  // Swaps two adjoining stretches (a double bridge).
  void kick(std::uint64_t seed, std::uint64_t number) {
    Size cuts[3];
    for (int c = 0; c < 3; ++c) cuts[c] = 1 + random_bits(seed, 3 * number + c) % (size_ - 1);
    std::sort(cuts, cuts + 3);
    for (const Size cut : cuts) pending_.insert(pending_.end(), {order[cut - 1], order[cut]});
    std::rotate(order.begin() + cuts[0], order.begin() + cuts[1], order.begin() + cuts[2]);
  }

  void shorten() {
    for (Size at = 0; at < size_; ++at) places_[order[at]] = at;
    while (!pending_.empty()) {
      const Index point = pending_.back();
      pending_.pop_back();
      if (!try_reversal(point, 1)) try_reversal(point, size_ - 1);
    }
  }

 private:
  // Replaces the edges a-b and c-d, both taken `step` places along, with a-c and b-d.
  bool try_reversal(Index a, Size step) {
    const Index b = order[(places_[a] + step) % size_];
    for (const Index c : partners_[a]) {
      const Index d = order[(places_[c] + step) % size_];
      const double before = distances_[a][b] + distances_[c][d];
      if (!(distances_[a][c] + distances_[b][d] < before * (1 - 1e-12))) continue;
      const Size one = places_[step == 1 ? a : b], other = places_[step == 1 ? c : d];
      const Size first = std::min(one, other) + 1, last = std::max(one, other) + 1;
      std::reverse(order.begin() + first, order.begin() + last);
      for (Size at = first; at < last; ++at) places_[order[at]] = at;
      pending_.insert(pending_.end(), {a, b, c, d});
      return true;
    }
    return false;
  }

  Table<const double> distances_;
  Size size_;
  std::vector<std::vector<Index>> partners_;
  std::vector<Index> places_, pending_;
};

}  // namespace

Buffer<Index> short_tour(const Context& context, Table<const double> distances,
                         std::uint64_t seed) {
  for (Size a = 0; a < distances.rows; ++a) {
    for (Size b = 0; b < a; ++b) {
      require(distances[a][b] >= 0 && distances[a][b] == distances[b][a],
              "the distances must be symmetric and not negative");
    }
  }
  Tour tour(distances);
  if (distances.rows < 4) return tour.order;
  tour.shorten();
  Buffer<Index> best = tour.order;
  double shortest = tour.length();
  for (Size number = 0; number < kKicksPerPoint * distances.rows; ++number) {
    context.check();
    tour.kick(seed, number);
    tour.shorten();
    if (const double length = tour.length(); length < shortest * (1 - 1e-12)) {
      shortest = length;
      best = tour.order;
    } else {
      tour.order = best;
    }
  }
  return best;
}

}  // namespace isofactor
