#include "worker/formats/pickle.h"

#include <algorithm>
#include <map>

#include "common/text.h"

namespace trainyard::formats {
namespace {

using Kind = Pickled::Kind;
using Items = std::vector<Pickled*>;

constexpr std::size_t kMostSteps = 4'000'000;  // a tensor takes about 30
constexpr std::size_t kMostArguments = 8;
constexpr std::size_t kLongestName = 100;

void ensure(bool wellFormed) {
  if (!wellFormed) throw std::runtime_error("its pickle is malformed");
}

class Machine {
 public:
  Machine(ByteReader& in, const std::function<bool(std::string_view)>& known, std::deque<Pickled>& objects)
      : in_(in), known_(known), objects_(objects) {}

  const Pickled& run() {
    for (std::size_t steps = 0; steps < kMostSteps; ++steps) {
      const auto opcode = in_.get<Opcode>();
      if (opcode == Opcode::Stop) return top();
      step(opcode);
    }
    throw std::runtime_error("its pickle is longer than the limit of " + std::to_string(kMostSteps) + " steps");
  }

 private:
  void step(Opcode opcode) {
    switch (opcode) {
      case Opcode::Protocol:
        if (in_.get<std::uint8_t>() <= 2) return;
        throw std::runtime_error("it was not saved with the default pickle_protocol, which is 2; save it again");
      case Opcode::None:
        return push({});
      case Opcode::True:
      case Opcode::False:
        return push({Kind::Bool, opcode == Opcode::True});
      case Opcode::Int1:
        return push({Kind::Integer, in_.get<std::uint8_t>()});
      case Opcode::Int2:
        return push({Kind::Integer, in_.get<std::uint16_t>()});
      case Opcode::Int4:
        return push({Kind::Integer, in_.get<std::int32_t>()});
      case Opcode::Long:
        return push({Kind::Integer, readLong()});
      case Opcode::Float:
        return push({.kind = Kind::Float, .real = std::bit_cast<double>(__builtin_bswap64(in_.get<std::uint64_t>()))});
      case Opcode::ShortString:
        return push({.kind = Kind::Text, .text = in_.take(in_.get<std::uint8_t>())});
      case Opcode::Unicode:
        return push({.kind = Kind::Text, .text = in_.take(in_.get<std::uint32_t>())});
      case Opcode::Global:
        return push({.kind = Kind::Global, .text = readGlobal()});
      case Opcode::Mark:
        return marks_.push_back(stack_.size());
      case Opcode::EmptyTuple:
      case Opcode::EmptyList:
        return push({Kind::List});
      case Opcode::EmptyDict:
        return push({Kind::Dict});
      case Opcode::Tuple:
        return push({.kind = Kind::List, .items = popMarked()});
      case Opcode::Tuple1:
      case Opcode::Tuple2:
      case Opcode::Tuple3:
        return push(
            {.kind = Kind::List, .items = pop(static_cast<int>(opcode) - static_cast<int>(Opcode::Tuple1) + 1)});
      case Opcode::Append:
        return extend(Kind::List, pop(1));
      case Opcode::Appends:
        return extend(Kind::List, popMarked());
      case Opcode::SetItem:
        return extend(Kind::Dict, pop(2));
      case Opcode::SetItems:
        return extend(Kind::Dict, popMarked());
      case Opcode::Reduce:
        return reduce();
      case Opcode::Build:  // only ever a state_dict's _metadata
        pop(1);
        return ensure(top().kind == Kind::Dict);
      case Opcode::PersistentId:
        return push({.kind = Kind::Persistent, .items = popArguments()});
      case Opcode::Put:
      case Opcode::LongPut:
        memo_[readSlot(opcode == Opcode::LongPut)] = &top();
        return;
      case Opcode::Get:
      case Opcode::LongGet:
        stack_.push_back(memo_[readSlot(opcode == Opcode::LongGet)]);
        return ensure(stack_.back() != nullptr);
      default:
        throw std::runtime_error("its pickle has opcode " + std::to_string(static_cast<int>(opcode)) +
                                 ", which tensors and plain values do not need");
    }
  }

  std::uint32_t readSlot(bool wide) { return wide ? in_.get<std::uint32_t>() : in_.get<std::uint8_t>(); }

  std::int64_t readLong() {
    const std::string_view bytes = in_.take(in_.get<std::uint8_t>());
    if (bytes.size() > sizeof(std::int64_t)) throw std::runtime_error("it holds an integer of more than 64 bits");
    std::int64_t value = !bytes.empty() && (bytes.back() & 0x80) != 0 ? -1 : 0;
    bytes.copy(reinterpret_cast<char*>(&value), bytes.size());
    return value;
  }

  std::string_view readGlobal() {
    const std::string_view name = in_.take(in_.rest().find('\n', in_.rest().find('\n') + 1));
    in_.take(1);
    if (name == kOrderedDict || known_(name)) return name;
    std::string dotted = shorten(name, kLongestName);
    std::ranges::replace(dotted, '\n', '.');
    throw std::runtime_error("it names " + dotted +
                             ", and only tensors and plain values are read; save model.state_dict() alone");
  }

  void reduce() {
    Items arguments = popArguments();
    const std::string_view function = pop(1).front()->as(Kind::Global).text;
    if (function != kOrderedDict) return push({.kind = Kind::Call, .text = function, .items = std::move(arguments)});
    if (!arguments.empty()) throw std::runtime_error("it was written by Python 2; load it and save it again");
    push({Kind::Dict});
  }

  void extend(Kind kind, const Items& items) {
    ensure(top().kind == kind && (kind != Kind::Dict || items.size() % 2 == 0));
    top().items.insert(top().items.end(), items.begin(), items.end());
  }

  void push(Pickled object) { stack_.push_back(&objects_.emplace_back(std::move(object))); }

  std::size_t depth() const { return stack_.size() - (marks_.empty() ? 0 : marks_.back()); }

  Pickled& top() {
    ensure(depth() > 0);
    return *stack_.back();
  }

  Items pop(std::size_t count) {
    ensure(count <= depth());
    Items items(stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
  }

  Items popMarked() {
    ensure(!marks_.empty());
    Items items = pop(depth());
    marks_.pop_back();
    return items;
  }

  // Bounded, since a remembered list can be passed any number of times.
  Items popArguments() {
    const Pickled& tuple = pop(1).front()->as(Kind::List);
    ensure(tuple.items.size() <= kMostArguments);
    return tuple.items;
  }

  ByteReader& in_;
  const std::function<bool(std::string_view)>& known_;
  std::deque<Pickled>& objects_;
  Items stack_;
  std::vector<std::size_t> marks_;
  std::map<std::uint32_t, Pickled*> memo_;
};

}  // namespace

const Pickled& Pickled::as(Kind expected) const {
  ensure(kind == expected);
  return *this;
}

const Pickled& Pickled::item(std::size_t index, Kind expected) const {
  ensure(index < items.size());
  return items[index]->as(expected);
}

const Pickled& unpickle(ByteReader& in, const std::function<bool(std::string_view)>& known,
                        std::deque<Pickled>& objects) {
  return Machine(in, known, objects).run();
}

}  // namespace trainyard::formats
