#include "support/arena.hpp"

#ifdef __linux__
#include <malloc.h>
#include <sys/mman.h>
#endif

#include <algorithm>
#include <cstdint>

#include "support/window.hpp"

namespace spillpoint {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr std::size_t shared_allocation = 16 * huge_page;

// Until this much is taken, each array has its own allocation, which keeps small jobs cheap.
// AddressSanitizer sees an overrun only at the end of an allocation, so there every array has one.
#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t small_job = SIZE_MAX;
#else
constexpr std::size_t small_job = huge_page / 2;
#endif

}  // namespace

void ask_for_huge_pages(void* start, std::size_t bytes) {
  if (std::align(huge_page, huge_page, start, bytes) == nullptr) return;
#ifdef MADV_HUGEPAGE
  madvise(start, bytes / huge_page * huge_page, MADV_HUGEPAGE);
#endif
}

void return_freed_memory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

void* Arena::take_bytes(std::size_t bytes) {
  if (bytes > PTRDIFF_MAX) throw std::bad_alloc();
  taken_ += bytes;
  if (taken_ <= small_job) return add_allocation(bytes, alignof(std::max_align_t));

  bytes = round_up(bytes, cache_line);
  if (bytes > unused_.size()) {
    const std::size_t size = round_up(std::max(bytes, shared_allocation), huge_page);
    unused_ = {add_allocation(size, huge_page), size};
    ask_for_huge_pages(unused_.data(), size);
  }
  void* start = unused_.data();
  unused_ = unused_.subspan(bytes);
  return start;
}

std::byte* Arena::add_allocation(std::size_t bytes, std::size_t alignment) {
  auto& owner = allocations_.emplace_back(nullptr, Free{std::align_val_t{alignment}});
  owner.reset(operator new (bytes, std::align_val_t{alignment}));
  return static_cast<std::byte*>(owner.get());
}

}  // namespace spillpoint
