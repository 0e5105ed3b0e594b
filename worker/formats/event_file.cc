// TensorFlow's records, each with an Event in the wire format of protocol buffers.
#include "worker/formats/event_file.h"

#include <isa-l/crc.h>

#include <cerrno>
#include <chrono>
#include <system_error>

#include "worker/formats/bytes.h"

namespace trainyard::formats {
namespace {

enum class Wire { Varint = 0, Double = 1, Bytes = 2, Float = 5 };

// Field numbers
constexpr int kWallTime = 1, kStep = 2, kFileVersion = 3, kSummary = 5, kSessionLog = 7;  // of Event
constexpr int kValue = 1;                                                                 // of Summary
constexpr int kTag = 1, kSimpleValue = 2;                                                 // of Summary.Value
constexpr int kStatus = 1;                                                                // of SessionLog
constexpr int kStart = 1;                                                                 // a status

std::string varint(std::uint64_t number) {
  std::string out;
  for (; number >= 0x80; number >>= 7) out += static_cast<char>(number | 0x80);
  return out + static_cast<char>(number);
}

std::string key(int field, Wire wire) { return varint(field << 3 | static_cast<int>(wire)); }

std::string bytesField(int field, const std::string& bytes) {
  return key(field, Wire::Bytes) + varint(bytes.size()) + bytes;
}

std::chrono::system_clock::duration sinceEpoch() { return std::chrono::system_clock::now().time_since_epoch(); }

std::string eventAt(std::int64_t step, int field, const std::string& content) {
  std::string out = key(kWallTime, Wire::Double);
  put<double>(out, std::chrono::duration<double>(sinceEpoch()).count());
  return out + key(kStep, Wire::Varint) + varint(step) + bytesField(field, content);
}

std::string withChecksum(std::string bytes) {
  const std::uint32_t crc =
      ~crc32_iscsi(reinterpret_cast<unsigned char*>(bytes.data()), static_cast<int>(bytes.size()), ~0U);
  put<std::uint32_t>(bytes, std::rotr(crc, 15) + 0xA282EAD8U);
  return bytes;
}

// TensorBoard reads files in the order of their names, and a restart can come within a second.
std::string newName() {
  std::string time = std::to_string(std::chrono::duration_cast<std::chrono::microseconds>(sinceEpoch()).count());
  return "events.out.tfevents." + time.insert(time.size() - 6, ".") + ".trainyard";
}

}  // namespace

EventFile::EventFile(const std::filesystem::path& folder, std::int64_t firstStep) : path_(folder / newName()) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw std::system_error(error, "cannot write " + path_.string());
  file_.open(path_, std::ios::binary);
  append(eventAt(0, kFileVersion, "brain.Event:2"));
  append(eventAt(firstStep, kSessionLog, key(kStatus, Wire::Varint) + varint(kStart)));
}

void EventFile::addScalars(std::int64_t step, const std::vector<std::pair<std::string, double>>& values) {
  std::string summary;
  for (const auto& [name, value] : values) {
    std::string entry = bytesField(kTag, name) + key(kSimpleValue, Wire::Float);
    put<float>(entry, value);
    summary += bytesField(kValue, entry);
  }
  append(eventAt(step, kSummary, summary));
}

void EventFile::append(const std::string& event) {
  std::string size;
  put<std::uint64_t>(size, event.size());
  file_ << withChecksum(size) << withChecksum(event) << std::flush;
  if (!file_) throw std::system_error(errno, std::generic_category(), "cannot write " + path_.string());
}

}  // namespace trainyard::formats
