// Every packet begins with the size of its keys. Spills and levels go on with a hash of the summary
// that they are for. Fields are written one by one, so that no padding reaches the hash.
#include "fill/packets.hpp"

#include <cstdint>
#include <cstring>
#include <string_view>

#include "fill/deep_pits.hpp"

namespace spillpoint::terrain {
namespace {

template <typename... Fields>
void put(Packet& packet, Fields... fields) {
  (packet.append(reinterpret_cast<const char*>(&fields), sizeof fields), ...);
}

template <typename Key>
Packet new_packet() {
  return {static_cast<char>(sizeof(Key))};
}

class Reader {
 public:
  explicit Reader(std::string_view packet) : rest_(packet.substr(1)) {}

  template <typename Field>
  Field take() {
    Field field{};
    if (rest_.size() < sizeof field) throw std::length_error("a summary is cut short");
    std::memcpy(&field, rest_.data(), sizeof field);
    rest_.remove_prefix(sizeof field);
    return field;
  }

  template <typename Field>
  std::vector<Field> take_rest() {
    std::vector<Field> fields(rest_.size() / sizeof(Field));
    for (Field& field : fields) field = take<Field>();
    return fields;
  }

  template <typename Key>
  std::span<const Spill<Key, Terminal>> take_spills(Arena& arena) {
    const auto spills = arena.take<Spill<Key, Terminal>>(take<std::size_t>());
    for (auto& spill : spills) spill = {take<Key>(), take<Terminal>()};
    return spills;
  }

 private:
  std::string_view rest_;
};

template <typename Key>
void put_spills(Packet& packet, std::span<const Spill<Key, Terminal>> spills) {
  put(packet, spills.size());
  for (const auto [height, node] : spills) put(packet, height, node);
}

std::size_t hash_of(const Packet& summary) {
  return std::hash<Packet>()(summary);
}

template <typename Key>
JoinedPackets join_with_keys(GridView<const Packet> packets) {
  Arena arena;
  std::vector<TileSummary<Key>> parts;
  std::vector<std::size_t> hashes;
  Edges edges = {};
  const Sides first_sides = Reader(packets(0, 0)).take<Edges>().sides;
  for (std::size_t row = 0; row < packets.rows(); ++row) {
    for (const Packet& packet : packets.row(row)) {
      hashes.push_back(hash_of(packet));
      Reader reader(packet);
      edges = reader.take<Edges>();
      TileSummary<Key>& part = parts.emplace_back();
      part.terminals = reader.take<std::size_t>();
      const auto tree = arena.take<Pass<Key, Terminal>>(reader.take<std::size_t>());
      for (auto& pass : tree)
        pass = {reader.take<Key>(), reader.take<Terminal>(), reader.take<Terminal>()};
      part.tree = tree;
      for (auto& rim : part.rims) rim = reader.take_spills<Key>(arena);
    }
  }
  // The first part has the group's top and left sides, and the last its other two.
  edges.sides[side::top] = first_sides[side::top];
  edges.sides[side::left] = first_sides[side::left];
  const Joined<Key> merged =
      join<Key>({parts.data(), packets.rows(), packets.columns()}, edges, arena);
  JoinedPackets joined = {pack_summary(merged.summary, edges), {}};
  for (std::size_t part = 0; part < parts.size(); ++part) {
    put(joined.spills.emplace_back(new_packet<Key>()), hashes[part]);
    put_spills(joined.spills.back(), merged.spills[part]);
  }
  return joined;
}

template <typename Key>
Packet descend_with_keys(const Packet& spills, const Packet& levels_of_whole) {
  std::vector<Key> above = {bottom_key<Key>};
  if (!levels_of_whole.empty()) {
    Reader reader(levels_of_whole);
    reader.take<std::size_t>();
    above = reader.take_rest<Key>();
  }
  Arena arena;
  Reader reader(spills);
  Packet levels = new_packet<Key>();
  put(levels, reader.take<std::size_t>());
  for (const auto spill : reader.take_spills<Key>(arena)) put(levels, spill.level(above));
  return levels;
}

bool has_narrow_keys(const Packet& packet) {
  return packet.at(0) == sizeof(std::int32_t);
}

}  // namespace

JoinedPackets join_packets(GridView<const Packet> parts) {
  if (is_about_depths(parts(0, 0))) return join_depths(parts);
  return has_narrow_keys(parts(0, 0)) ? join_with_keys<std::int32_t>(parts)
                                      : join_with_keys<std::int64_t>(parts);
}

Packet descend_packets(const Packet& spills, const Packet& levels_of_whole) {
  if (is_about_depths(spills)) return descend_depths(spills, levels_of_whole);
  return has_narrow_keys(spills) ? descend_with_keys<std::int32_t>(spills, levels_of_whole)
                                 : descend_with_keys<std::int64_t>(spills, levels_of_whole);
}

template <typename Key>
Packet pack_summary(const TileSummary<Key>& summary, Edges edges) {
  Packet packet = new_packet<Key>();
  put(packet, edges, summary.terminals, summary.tree.size());
  for (const auto [height, one, other] : summary.tree) put(packet, height, one, other);
  for (const auto rim : summary.rims) put_spills(packet, rim);
  return packet;
}

template <typename Key>
std::vector<Key> unpack_levels(const Packet& levels, const Packet& summary) {
  Reader reader(levels);
  if (reader.take<std::size_t>() != hash_of(summary)) throw GroundChanged();
  return reader.take_rest<Key>();
}

template Packet pack_summary(const TileSummary<std::int32_t>&, Edges);
template Packet pack_summary(const TileSummary<std::int64_t>&, Edges);
template std::vector<std::int32_t> unpack_levels(const Packet&, const Packet&);
template std::vector<std::int64_t> unpack_levels(const Packet&, const Packet&);

}  // namespace spillpoint::terrain
