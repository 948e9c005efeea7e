#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <memory>
#include <new>
#include <span>
#include <type_traits>
#include <vector>

namespace spillpoint {

/// Uninitialised arrays that live as long as the arena. Once it has grown large it asks for huge
/// pages, because faulting in small ones costs about as much as filling a terrain.
class Arena {
 public:
  template <typename T>
  [[nodiscard]] std::span<T> take(std::size_t count) {
    static_assert(std::is_trivially_copyable_v<T>);
    std::size_t bytes = 0;
    if (__builtin_mul_overflow(count, sizeof(T), &bytes)) throw std::bad_alloc();
    return {static_cast<T*>(take_bytes(bytes)), count};
  }

  template <typename T>
  [[nodiscard]] std::span<const T> copy(const T* values, std::size_t count) {
    const std::span<T> kept = take<T>(count);
    std::copy_n(values, count, kept.begin());
    return kept;
  }

 private:
  struct Free {
    void operator()(void* allocation) const { operator delete(allocation, alignment); }

    std::align_val_t alignment;
  };

  void* take_bytes(std::size_t bytes);
  std::byte* add_allocation(std::size_t bytes, std::size_t alignment);

  std::vector<std::unique_ptr<void, Free>> allocations_;
  std::span<std::byte> unused_;
  std::size_t taken_ = 0;
};

/// Huge pages are quicker to bring in, and to read all over.
void ask_for_huge_pages(void* start, std::size_t bytes);

/// Many small allocations that were freed stay resident, and serve only the thread that made them.
/// This hands them back to the system.
void return_freed_memory();

}  // namespace spillpoint
