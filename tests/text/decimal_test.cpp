#include "support/decimal.hpp"

#include <fmt/format.h>

#include "../library/support.hpp"
#include "table/numbers.hpp"

namespace spillpoint::tests {
namespace {

using table::NumberFault;

std::string read(std::string_view field, const table::NumberStyle& style = {}) {
  const table::Parsed parsed = table::read_number(field, style);
  return parsed ? to_string(parsed.value) : table::explain(parsed.fault);
}

TEST(Decimal, ArithmeticMatchesScaledIntegers) {
  Random random(1);
  const auto any = [&] {
    const auto digits = static_cast<std::int64_t>(random()) >> (14 + random() % 50);
    return Decimal(digits, -static_cast<int>(random() % 4));
  };
  const auto scaled = [](Decimal value, int places) {
    return value.digits * powers_of_ten[places + value.exponent];
  };
  for (int trial = 0; trial < 100'000; ++trial) {
    const Decimal one = any();
    const Decimal other = any();
    ASSERT_TRUE(scaled(one + other, 3) == scaled(one, 3) + scaled(other, 3));
    ASSERT_TRUE(scaled(one * other, 6) == scaled(one, 3) * scaled(other, 3));
    ASSERT_TRUE(detail::add_any(one, other) == one + other);
    ASSERT_EQ(Number(one) < Number(other), scaled(one, 3) < scaled(other, 3));
    std::array<char, 64> text{};
    const int exponent = 1 - static_cast<int>(random() % 11);
    char* end = write_decimal(text.data(), static_cast<std::int64_t>(one.digits), exponent, '.');
    ASSERT_EQ(std::string(text.data(), end), to_string({one.digits, exponent}));
    ASSERT_EQ(to_double(one), std::stod(to_string(one)));
    ASSERT_TRUE(table::parse_number(to_string(one)).value == Number(one));
  }
}

TEST(Decimal, RoundsOnlyPast37Digits) {
  EXPECT_EQ(to_string(Decimal(1, 30) + Decimal(1, -6)), "1" + std::string(30, '0') + ".000001");
  EXPECT_EQ(to_string(Decimal(1, 30) + Decimal(1, -300)), "1" + std::string(30, '0'));
  EXPECT_TRUE(Decimal(1, -300) < Decimal(1, 300));
  const Decimal widest(UINT64_MAX);
  EXPECT_EQ(to_string(round_to_digits(widest * widest, 17)),
            "34028236692093846" + std::string(22, '0'));
  EXPECT_EQ(to_string(round_to_digits(quotient(Decimal(2), Decimal(3)), 4, Round::down)), "0.6666");
  EXPECT_EQ(to_string(round_to_place(Decimal(-1, -50), 0, Round::down)), "-1");
  EXPECT_EQ(to_string(round_to_place(Decimal(-15, -1), 0, Round::up)), "-1");
}

TEST(Numbers, EveryDoubleReadsBackFromAnyPrinting) {
  Random random(2);
  for (int trial = 0; trial < 20'000; ++trial) {
    const double value =
        std::ldexp(static_cast<double>(random()), static_cast<int>(random() % 1800) - 964);
    for (const std::string& text : {fmt::format("{}", value), fmt::format("{:.18e}", -value)}) {
      ASSERT_EQ(to_double(table::parse_number(text).value), std::stod(text)) << text;
    }
  }
}

TEST(Numbers, AreReadAsPeopleWriteThem) {
  for (const auto& [field, wanted] : std::initializer_list<std::pair<const char*, const char*>>{
           {"+.5", "0.5"},
           {"5.", "5"},
           {"\u22121E-2", "-0.01"},
           {"-0.0", "0"},
           {"1,234,567.5", "1234567.5"},
           {"12,34,567", "1234567"},
           {"1'250", "1250"},
           {"1\u202F250\u00A0", "1250"},
           {"18446744073709551615", "18446744073709551615"},
           {"10.199999999999999", "10.2"},
           {"0.30000000000000004", "0.30000000000000004"},
           {"1000000000000000.01", "1000000000000000.01"}}) {
    EXPECT_EQ(read(field), wanted);
  }
  EXPECT_EQ(read("1.234,5", {','}), "1234.5");
  EXPECT_EQ(read("-12+05.5", {.station_digits = 2}), "-1205.5");
  EXPECT_EQ(read("1+250,125", {',', ".,", 3}), "1250.125");
}

TEST(Numbers, AllElseIsAFault) {
  const auto fault = [](std::string_view field, const table::NumberStyle& style = {}) {
    return table::read_number(field, style).fault;
  };
  for (const char* field : {"", "-", ".", "7m", "1e", "0x10", "inf", "1 2", "1,23,4", "1,234 567",
                            "--1", "1.2.3", "12+50", "5,", "(5)"}) {
    EXPECT_EQ(fault(field), NumberFault::not_a_number) << field;
  }
  EXPECT_EQ(fault("1e999"), NumberFault::out_of_range);
  EXPECT_EQ(fault("1e-99999999999"), NumberFault::out_of_range);
  EXPECT_EQ(fault("18446744073709551616"), NumberFault::too_long);
  EXPECT_EQ(fault("0,250"), NumberFault::other_mark);
  EXPECT_EQ(fault("1,250", {'.', ","}), NumberFault::ambiguous);
  EXPECT_EQ(fault("1.250", {'.', ","}), NumberFault::none);
}

}  // namespace
}  // namespace spillpoint::tests
