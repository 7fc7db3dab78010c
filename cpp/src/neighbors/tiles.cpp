// Exact search by float matrix products between clusters. With centres A and B, δ = A - B, and
// offsets a and b from them,
//
//   |x - y|² = |δ|² + (|a|² + 2δ·a) + (|b|² - 2δ·b) - 2a·b.
//
// Less its worst rounding error, that is a lower bound, and only pairs that it cannot rule out are
// measured exactly. The terms δ·a and δ·b also place the rows on the line between the centres,
// which rules most of them out before the product is taken.

#include <atomic>
#include <cmath>
#include <mutex>

#include "clusters.hpp"
#include "isofactor/support/blas.hpp"
#include "isofactor/support/simd.hpp"
#include "projection.hpp"
#include "search.hpp"

namespace isofactor {
namespace {

constexpr Size kWidestUnprojected = 32;
constexpr Size kFewestRowsToProject = 1000;
constexpr Size kMostDirections = 64;
constexpr float kUnderflow = 1e-30f;

// The rows of one cluster that take part in a tile.
struct Side {
  std::vector<Index> positions;
  std::vector<float> along;          // ±δ·offset, positive away from the other cluster.
  std::vector<float> terms;          // This row's share of the bound.
  std::vector<float> squared_reach;  // In the clusters' units.
  Buffer<float> packed;
  const float* offsets = nullptr;

  Size size() const { return size_of(positions); }
};

struct Hit {
  Index query_position, reference_position;
  double squared_distance;
};

struct Workspace {
  explicit Workspace(Search& search) : refiner(search), ruler(search.queries, search.reference) {}

  Refiner refiner;
  Ruler ruler;
  Side query, reference;
  std::vector<float> line;
  Buffer<float> products;
  std::vector<Refiner::Candidate> candidates;
  std::vector<Index> rows, positions;
  std::vector<double> distances;
  std::vector<Hit> hits;
  std::vector<std::pair<double, Size>> partners;
};

class TileSearch {
 public:
  TileSearch(const Context& context, Search& search, const Clusters& reference,
             const Clusters& queries, double scale, double rounding)
      : context_(context),
        search_(search),
        reference_(reference),
        queries_(queries),
        scale_(scale),
        rounding_(rounding),
        slack_((2 * reference.width + 32) * 0x1p-24f),
        squared_reach_(search.queries.count),
        widest_reach_(queries.count()),
        locks_(queries.count()),
        seeds_(queries.count()),
        workspaces_(context) {}

  void run() {
    for_each_cluster([&](Size a, Workspace& work) { seed(a, work); });
    // Overlapping clusters go first: they shorten the reaches that rule the others out.
    for_each_cluster([&](Size a, Workspace& work) { visit_partners(a, true, work); });
    for_each_cluster([&](Size a, Workspace& work) { visit_partners(a, false, work); });
  }

 private:
  template <class Action>
  void for_each_cluster(const Action& action) {
    parallel_tasks(context_, queries_.count(),
                   [&](Size a, int worker) { action(a, workspaces_.get(worker, search_)); });
  }

  // The largest bound that a row at this true squared distance could be given.
  float bound_for(double squared_distance) const {
    const double reach = (std::sqrt(squared_distance) + rounding_) * scale_;
    return reach * reach * (1 + 1e-6) + kUnderflow;
  }

  double centre_distance(Size a, Size b) const {
    double total = 0;
    vectorised([&] {
      const double *x = queries_.centre(a), *y = reference_.centre(b);
      Carried<Double4> sums{};
      Size c = 0;
      for (; c + 4 <= queries_.width; c += 4) {
        const Double4 step = load(x + c) - load(y + c);
        sums += step * step;
      }
      for (total = sum(sums); c < queries_.width; ++c) total += (x[c] - y[c]) * (x[c] - y[c]);
    });
    return std::sqrt(total);
  }

  // Gives each row of a cluster k neighbours, and so a finite reach, from the nearest cluster.
  void seed(Size a, Workspace& work) {
    Size b = a;
    double nearest = search_.same_rows ? 0 : kInfinity;
    for (Size other = 0; !search_.same_rows && other < reference_.count(); ++other) {
      const double distance = centre_distance(a, other);
      if (other == 0 || distance < nearest) std::tie(nearest, b) = std::pair(distance, other);
    }
    seeds_[a] = b;
    place_on_line(a, b, nearest, work);
    multiply(work);
    for (Size i = 0; i < work.query.size(); ++i) {
      const Index query = queries_.tree.order[work.query.positions[i]];
      const float* products = &work.products[i * work.reference.size()];
      work.candidates.clear();
      for (Size j = 0; j < work.reference.size(); ++j) {
        if (search_.same_rows && i == j) continue;
        work.candidates.push_back({products[j] + work.reference.terms[j] + work.query.terms[i],
                                   reference_.tree.order[work.reference.positions[j]]});
      }
      work.refiner.refine(query, work.candidates, [&](double reach) { return bound_for(reach); });
      squared_reach_[work.query.positions[i]] = bound_for(search_.squared_reach(query));
    }
    update_widest_reach(a);
  }

  // Among the same rows, one tile serves both of its clusters, so only later ones are partners.
  void visit_partners(Size a, bool overlapping, Workspace& work) {
    const auto within_reach = [&](Size b, double distance) {
      const float reach =
          std::max<float>(widest_reach_[a], search_.same_rows ? +widest_reach_[b] : 0);
      return distance * (1 - 1e-9) <= queries_.radii[a] + reference_.radii[b] + reach;
    };
    work.partners.clear();
    for (Size b = search_.same_rows ? a + 1 : 0; b < reference_.count(); ++b) {
      if (b == seeds_[a]) continue;
      const double distance = centre_distance(a, b);
      if ((distance < queries_.radii[a] + reference_.radii[b]) != overlapping) continue;
      if (within_reach(b, distance)) work.partners.emplace_back(distance, b);
    }
    std::sort(work.partners.begin(), work.partners.end());
    for (const auto& [distance, b] : work.partners) {
      context_.check();
      if (within_reach(b, distance)) visit(a, b, distance, work);
    }
  }

  void visit(Size a, Size b, double distance, Workspace& work) {
    place_on_line(a, b, distance, work);
    copy_reach(a, work.query);
    if (search_.same_rows) copy_reach(b, work.reference);
    const double margin = slack_ * (distance + queries_.radii[a] + reference_.radii[b]);
    if (distance > 1e-12) {
      drop_distant(work.query, work.reference, distance, margin);
      if (work.query.size() == 0) return;
      drop_distant(work.reference, work.query, distance, margin);
      if (work.reference.size() == 0) return;
    }
    multiply(work);
    measure_close_pairs(work);
    if (work.hits.empty()) return;
    offer_hits(a, work.hits, &Hit::query_position, &Hit::reference_position);
    if (search_.same_rows) offer_hits(b, work.hits, &Hit::reference_position, &Hit::query_position);
  }

  void place_on_line(Size a, Size b, double distance, Workspace& work) const {
    const Size width = queries_.width;
    work.line.resize(width);
    const auto fill = [&](Side& side, const Clusters& clusters, Size cluster, float sign) {
      const Size first = clusters.start(cluster), count = clusters.size(cluster);
      side.positions.resize(count);
      side.along.resize(count);
      side.terms.resize(count);
      side.squared_reach.assign(count, 0);
      side.offsets = clusters.offset(first);
      const float half_line = distance * distance / 2;
      for (Size i = 0; i < count; ++i) {
        side.positions[i] = first + i;
        side.along[i] = sign * dot(work.line.data(), clusters.offset(first + i), width);
        side.terms[i] =
            (half_line + clusters.squared_offsets[first + i]) * (1 - slack_) + 2 * side.along[i];
      }
    };
    vectorised([&] {
      const double *x = queries_.centre(a), *y = reference_.centre(b);
      for (Size c = 0; c < width; ++c) work.line[c] = x[c] - y[c];
      fill(work.query, queries_, a, 1);
      fill(work.reference, reference_, b, -1);
    });
  }

  void copy_reach(Size cluster, Side& side) {
    const std::lock_guard lock(locks_[cluster]);
    std::copy_n(&squared_reach_[queries_.start(cluster)], side.size(), side.squared_reach.begin());
  }

  // Along the line, two rows are distance + (along + other's along) / distance apart.
  void drop_distant(Side& side, const Side& other, double distance, double margin) const {
    float nearest = other.along[0], other_reach = 0;
    for (Size j = 0; j < other.size(); ++j) {
      nearest = std::min(nearest, other.along[j]);
      other_reach = std::max(other_reach, other.squared_reach[j]);
    }
    const Size width = queries_.width, first = side.positions[0], count = side.size();
    const double base = distance + nearest / distance - margin, per_along = 1 / distance;
    Size kept = 0;
    for (Size i = 0; i < count; ++i) {
      const double gap = std::max(base + side.along[i] * per_along, 0.0);
      side.positions[kept] = side.positions[i];
      side.along[kept] = side.along[i];
      side.terms[kept] = side.terms[i];
      side.squared_reach[kept] = side.squared_reach[i];
      kept += gap * gap <= std::max(side.squared_reach[i], other_reach);
    }
    side.positions.resize(kept);
    if (kept == count) return;
    side.packed.resize(kept * width);
    for (Size i = 0; i < kept; ++i) {
      std::copy_n(side.offsets + (side.positions[i] - first) * width, width,
                  &side.packed[i * width]);
    }
    side.offsets = side.packed.data();
  }

  void multiply(Workspace& work) const {
    const Size width = queries_.width, rows = work.query.size(), columns = work.reference.size();
    work.products.resize(rows * columns);
    blas::gemm('T', 'N', columns, rows, width, -2.0f, work.reference.offsets, width,
               work.query.offsets, width, 0.0f, work.products.data(), columns);
  }

  void measure_close_pairs(Workspace& work) const {
    const Side &query = work.query, &reference = work.reference;
    const Size columns = reference.size();
    work.hits.clear();
    work.positions.resize(columns);
    vectorised([&] {
      for (Size i = 0; i < query.size(); ++i) {
        const float *products = &work.products[i * columns], *terms = reference.terms.data();
        const float* reaches = reference.squared_reach.data();
        const float own_term = query.terms[i], own_reach = query.squared_reach[i];
        const auto close = [&](Size j) {
          const float bound = products[j] + terms[j] + own_term;
          return int{bound <= own_reach} | int{bound <= reaches[j]};
        };
        Size found = 0;
        for (Size first = 0; first < columns; first += 32) {
          const Size last = std::min(columns, first + 32);
          int any = 0;
          for (Size j = first; j < last; ++j) any |= close(j);
          for (Size j = first; any && j < last; ++j) {
            work.positions[found] = reference.positions[j];
            found += close(j);
          }
        }
        if (found > 0) measure(query.positions[i], found, work);
      }
    });
  }

  __attribute__((noinline)) void measure(Index position, Size count, Workspace& work) const {
    work.rows.resize(count);
    work.distances.resize(count);
    for (Size c = 0; c < count; ++c) work.rows[c] = reference_.tree.order[work.positions[c]];
    work.ruler.measure(queries_.tree.order[position], &work.rows[0], count, &work.distances[0]);
    for (Size c = 0; c < count; ++c) {
      work.hits.push_back({position, work.positions[c], work.distances[c]});
    }
  }

  void offer_hits(Size cluster, const std::vector<Hit>& hits, Index Hit::* to, Index Hit::* from) {
    const std::lock_guard lock(locks_[cluster]);
    for (const Hit& hit : hits) {
      const Index query = queries_.tree.order[hit.*to];
      if (hit.squared_distance > search_.squared_reach(query)) continue;
      search_.offer(query, hit.squared_distance, reference_.tree.order[hit.*from]);
      squared_reach_[hit.*to] = bound_for(search_.squared_reach(query));
    }
    update_widest_reach(cluster);
  }

  void update_widest_reach(Size cluster) {
    const float* first = &squared_reach_[queries_.start(cluster)];
    widest_reach_[cluster] = std::sqrt(*std::max_element(first, first + queries_.size(cluster)));
  }

  const Context& context_;
  Search& search_;
  const Clusters& reference_;
  const Clusters& queries_;
  const double scale_, rounding_;
  const float slack_;            // The bound's rounding error, as a share of |δ|² + |a|² + |b|².
  Buffer<float> squared_reach_;  // By position; guarded, with the lists, by the cluster's lock.
  std::vector<std::atomic<float>> widest_reach_;
  std::vector<std::mutex> locks_;
  std::vector<Size> seeds_;
  PerWorker<Workspace> workspaces_;
};

// `reference` and `queries` stand in for the search's rows, whose distances they do not overstate
// by more than `rounding`.
void search_through(const Context& context, Search& search, const Rows& reference,
                    const Rows& queries, double rounding) {
  double largest = survey(context, reference).largest;
  if (!search.same_rows) largest = std::max(largest, survey(context, queries).largest);
  const double scale = largest > 0 ? std::ldexp(1.0, std::min(-std::ilogb(largest), 1000)) : 1;
  // Wide rows need large tiles to keep the product at full speed.
  const Size tile = reference.width > kMostDirections ? 160 : 64;
  const Clusters reference_clusters(context, reference, std::max(tile, 2 * search.k), scale);
  std::optional<Clusters> query_clusters;
  if (!search.same_rows) query_clusters.emplace(context, queries, tile, scale);
  TileSearch(context, search, reference_clusters,
             query_clusters ? *query_clusters : reference_clusters, scale, rounding)
      .run();
}

}  // namespace

void search_tiles(const Context& context, Search& search) {
  const Rows& rows = search.reference;
  if (rows.width > kWidestUnprojected &&
      std::min(rows.count, search.queries.count) >= kFewestRowsToProject) {
    Projection projection(context, rows, std::min(kMostDirections, rows.width / 2));
    if (const auto reference = project_for_search(context, rows, search.k, projection)) {
      std::optional<Projection::Result> own;
      if (!search.same_rows) own = projection.apply(context, search.queries);
      const Projection::Result& queries = own ? *own : *reference;
      return search_through(context, search, reference->rows(), queries.rows(),
                            reference->rounding + queries.rounding);
    }
  }
  search_through(context, search, rows, search.queries, 0);
}

}  // namespace isofactor
