#include "isofactor/local/patches.hpp"

namespace isofactor {
namespace {

// A set of points that empties in ascending order. With neighbours numbered closely, reading the
// marked words of a bitmap is much faster than sorting the points.
class PointSet {
 public:
  explicit PointSet(Size points) : words_(ceil_div(points, 64), 0), used_(words_.size() + 1) {}

  void insert(const Index* points, Size count) {
    std::uint64_t* words = words_.data();
    Index* used = used_.data();
    Size used_count = used_count_;
    for (Size at = 0; at < count; ++at) {
      const Index word = points[at] >> 6;
      used[used_count] = word;
      used_count += words[word] == 0;
      words[word] |= std::uint64_t{1} << (points[at] & 63);
    }
    used_count_ = used_count;
  }

  void drain_into(Buffer<Index>& out) {
    std::sort(used_.begin(), used_.begin() + used_count_);
    for (Size at = 0; at < used_count_; ++at) {
      for (auto bits = std::exchange(words_[used_[at]], 0); bits; bits &= bits - 1) {
        out.emplace_back() = used_[at] * 64 + __builtin_ctzll(bits);
      }
    }
    used_count_ = 0;
  }

 private:
  std::vector<std::uint64_t> words_;
  std::vector<Index> used_;
  Size used_count_ = 0;
};

}  // namespace

Patches::Patches(const Context& context, Table<const Index> members, Size points)
    : members(members), points(points), incidence(members, points) {
  PerWorker<PointSet> sets(context);
  const Index width = size();
  pairs = build_by_rows(context, points, size() * size(), [&](Size row, int worker, Csr& part) {
    PointSet& set = sets.get(worker, points);
    for (Size e = incidence.starts[row]; e < incidence.starts[row + 1]; ++e) {
      set.insert(members[incidence.places[e] / width], width);
    }
    set.drain_into(part.columns);
  });
}

}  // namespace isofactor
