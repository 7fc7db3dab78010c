#include "isofactor/local/patches.hpp"

namespace isofactor {
namespace {

// A set of points that empties in ascending order. With neighbours numbered closely, reading the
// marked words of a bitmap is much faster than sorting the points.
class PointSet {
 public:
  explicit PointSet(Size points)
      : is_member_(points, 0), words_(ceil_div(points, 64), 0), used_(words_.size() + 1) {}

  // Most are repeats. A flag for each point finds them without waiting for a shared word.
  void insert(const Index* points, Size count) {
    if (size_of(members_) < count_ + count) members_.resize(2 * (count_ + count));
    std::uint16_t* is_member = is_member_.data();
    Index* members = members_.data();
    Size kept = count_;
    for (Size at = 0; at < count; ++at) {
      const Index point = members[kept] = points[at];
      kept += 1 - std::exchange(is_member[point], 1);
    }
    count_ = kept;
  }

  void drain_into(Buffer<Index>& out) {
    Size used_count = 0;
    for (Size at = 0; at < count_; ++at) {
      const Index point = members_[at], word = used_[used_count] = point >> 6;
      is_member_[point] = 0;
      used_count += words_[word] == 0;
      words_[word] |= std::uint64_t{1} << (point & 63);
    }
    std::sort(used_.begin(), used_.begin() + used_count);
    out.resize(out.size() + count_);
    Index* to = out.data() + out.size() - std::exchange(count_, 0);
    for (Size at = 0; at < used_count; ++at) {
      for (auto bits = std::exchange(words_[used_[at]], 0); bits; bits &= bits - 1)
        *to++ = used_[at] * 64 + __builtin_ctzll(bits);
    }
  }

 private:
  std::vector<std::uint16_t> is_member_;
  std::vector<std::uint64_t> words_;
  std::vector<Index> members_, used_;
  Size count_ = 0;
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
