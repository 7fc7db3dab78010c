#include "isofactor/support/types.hpp"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace isofactor {
namespace {

constexpr std::size_t kHugePage = 2 << 20;

// One huge page is cleared in the time that a tenth of it takes in small pages.
constexpr bool takes_huge_pages(std::size_t bytes) { return bytes >= kHugePage / 4; }

}  // namespace

void* allocate_bytes(std::size_t bytes) {
  if (!takes_huge_pages(bytes)) return ::operator new(bytes);
  bytes = round_up(bytes, kHugePage);
  void* data = ::operator new(bytes, std::align_val_t{kHugePage});
#ifdef MADV_HUGEPAGE
  madvise(data, bytes, MADV_HUGEPAGE);
#endif
  return data;
}

void release_bytes(void* data, std::size_t bytes) {
  takes_huge_pages(bytes) ? ::operator delete(data, std::align_val_t{kHugePage})
                          : ::operator delete(data);
}

}  // namespace isofactor
