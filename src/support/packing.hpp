// Plain values, and vectors of them, as bytes. Such a packet can wait on a disk or go to another
// machine, but it lasts for one run of one build: it is no file format.
//
// A struct with vectors in it names its fields in a method: `void fields(auto& visit)`.
#pragma once

#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace spillpoint {

using Packet = std::string;

/// Walks through the fields of values, and gives the bytes of each to `Derived::move`.
template <typename Derived>
struct FieldWalk {
  void operator()(auto&... values) { (walk(values), ...); }

 private:
  template <typename T>
  void walk(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      static_cast<Derived*>(this)->move(&value, sizeof value);
    } else {
      value.fields(*this);
    }
  }

  template <typename T, typename Allocator>
  void walk(std::vector<T, Allocator>& values) {
    std::size_t size = values.size();
    walk(size);
    if (size != values.size()) values.resize(size);
    if constexpr (std::is_trivially_copyable_v<T>) {
      if (size > 0) static_cast<Derived*>(this)->move(values.data(), size * sizeof(T));
    } else {
      for (T& value : values) walk(value);
    }
  }
};

template <typename T>
Packet pack(const T& value) {
  struct Packer : FieldWalk<Packer> {
    void move(const void* bytes, std::size_t count) {
      packet.append(static_cast<const char*>(bytes), count);
    }
    Packet packet;
  } packer;
  packer(const_cast<T&>(value));  // One list of fields serves both ways, and packing only reads.
  return std::move(packer.packet);
}

template <typename T>
void unpack(std::string_view packet, T& value) {
  struct Unpacker : FieldWalk<Unpacker> {
    void move(void* bytes, std::size_t count) {
      if (rest.size() < count) throw std::length_error("a packet is cut short");
      std::memcpy(bytes, rest.data(), count);
      rest.remove_prefix(count);
    }
    std::string_view rest;
  } unpacker;
  unpacker.rest = packet;
  unpacker(value);
}

/// Empties a vector, and gives its memory back.
template <typename T, typename Allocator>
void release(std::vector<T, Allocator>& values) {
  values = std::vector<T, Allocator>();
}

}  // namespace spillpoint
