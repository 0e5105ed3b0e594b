// Python's pickle protocol 2, as far as torch.save uses it.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "worker/formats/bytes.h"

namespace trainyard::formats {

enum class Opcode : std::uint8_t {
  Mark = 0x28,
  EmptyTuple = 0x29,
  Stop = 0x2E,
  Float = 0x47,
  Int4 = 0x4A,
  Int1 = 0x4B,
  Int2 = 0x4D,
  None = 0x4E,
  PersistentId = 0x51,
  Reduce = 0x52,
  ShortString = 0x55,
  Unicode = 0x58,
  EmptyList = 0x5D,
  Append = 0x61,
  Build = 0x62,
  Global = 0x63,
  Appends = 0x65,
  Get = 0x68,
  LongGet = 0x6A,
  Put = 0x71,
  LongPut = 0x72,
  SetItem = 0x73,
  Tuple = 0x74,
  SetItems = 0x75,
  EmptyDict = 0x7D,
  Protocol = 0x80,
  Tuple1 = 0x85,
  Tuple2 = 0x86,
  Tuple3 = 0x87,
  True = 0x88,
  False = 0x89,
  Long = 0x8A,
};

// What a pickle describes. Calls are only written down. Objects may be shared, and may contain themselves.
struct Pickled {
  enum class Kind { None, Bool, Integer, Float, Text, List, Dict, Global, Call, Persistent };
  Kind kind = Kind::None;
  std::int64_t integer = 0;
  double real = 0;
  std::string_view text;        // of a Global or a Call, its "module\nname"
  std::vector<Pickled*> items;  // a Dict's keys and values in turn, a Call's arguments, or the parts of a persistent id

  // These throw if it is of another kind, or has no such item.
  const Pickled& as(Kind expected) const;
  const Pickled& item(std::size_t index, Kind expected) const;
};

// Reads one pickle, and leaves `in` after it. Throws std::runtime_error, at the latest on a global that is not `known`;
// collections.OrderedDict always is, and makes a Dict. The result lives in `objects`, and points into the input.
const Pickled& unpickle(ByteReader& in, const std::function<bool(std::string_view)>& known,
                        std::deque<Pickled>& objects);

constexpr std::string_view kOrderedDict = "collections\nOrderedDict";

}  // namespace trainyard::formats
