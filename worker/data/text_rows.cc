#include "worker/data/text_rows.h"

#include <algorithm>

#include "worker/data/json_values.h"
#include "worker/data/storage.h"
#include "worker/data/table.h"

namespace trainyard::data {
namespace {

namespace fs = std::filesystem;
using Kind = config::Dataset::Kind;

// Gives a row's text, then its second text and its label where those are wanted.
using Decode = std::function<Fields(std::string_view row, const Place&)>;

class TextRows {
 public:
  TextRows(const fs::path& file, const config::Dataset& dataset, bool labelled, const std::stop_token& stop = {})
      : labelled_(labelled) {
    std::vector<Column> columns{{dataset.textColumn, "dataset.text_column"}};
    if (!dataset.textPairColumn.empty()) columns.push_back({dataset.textPairColumn, "dataset.text_pair_column"});
    if (labelled) columns.push_back({dataset.labelColumn, "dataset.label_column"});
    if (dataset.kind == Kind::Csv) {
      decode_ = decoderOf(table_.emplace(file, stop), columns);
      return;
    }
    lines_.emplace(file, stop);
    decode_ = [columns, json = dataset.kind == Kind::JsonLines](std::string_view row, const Place& place) {
      return json ? readMembers(row, columns, place) : Fields{std::string(row)};
    };
  }

  bool next() {
    while (table_ ? table_->next() : lines_->next()) {
      if (!table_ && trimmed(lines().text()).empty()) continue;
      fields_ = decode_(lines().text(), lines().place());
      if (labelled_ || !trimmed(fields_[0]).empty()) return true;
    }
    return false;
  }

  Fields& fields() { return fields_; }
  const Lines& lines() const { return table_ ? table_->lines() : *lines_; }
  const Decode& decoder() const { return decode_; }

 private:
  static Decode decoderOf(const Table& table, const std::vector<Column>& columns) {
    std::vector<std::size_t> places(columns.size());
    for (std::size_t i = 0; i < columns.size(); ++i) places[i] = table.column(columns[i].name, columns[i].key);
    return [places, delimiter = table.delimiter()](std::string_view row, const Place&) {
      Fields all;
      splitRow(row, delimiter, all);
      Fields wanted(places.size());
      for (std::size_t i = 0; i < places.size(); ++i) wanted[i] = all.at(places[i]);
      return wanted;
    };
  }

  bool labelled_;
  std::optional<Table> table_;
  std::optional<Lines> lines_;  // if there is no table
  Decode decode_;
  Fields fields_;
};

void takeTexts(Fields& fields, bool pairs, Sample& sample) {
  sample.text = std::move(fields[0]);
  if (pairs) sample.pair = std::move(fields[1]);
}

// Mapped files, and where each row lies in them.
class IndexedRows : public Samples {
 public:
  IndexedRows(const Files& files, const config::Dataset& dataset, const std::optional<Labels>& labels,
              std::shared_ptr<const Collator> collator)
      : collator_(std::move(collator)), pairs_(!dataset.textPairColumn.empty()), labelled_(labels) {
    Spool index;
    for (const fs::path& file : files) {
      TextRows rows(file, dataset, labelled_);
      for (; rows.next(); ++size_) {
        const Lines& line = rows.lines();
        const Entry entry{line.offset(), static_cast<std::uint32_t>(line.text().size()),
                          labels ? labels->classOf(rows.fields().back(), line.place()) : 0};
        index.append(&entry, 1);
        for (const std::string& field : rows.fields()) checksum_ = checksumOf(field, checksum_);
      }
      parts_.push_back({size_, file, mapInflated(file), rows.decoder()});
    }
    index_ = std::move(index).finish();
  }

  std::int64_t size() const override { return size_; }
  std::uint32_t checksum() const override { return checksum_; }
  std::optional<std::int64_t> labelsIn(std::int64_t count, const NumberAt&) const override {
    return labelled_ ? std::optional(count) : std::nullopt;
  }

  Batch gather(std::span<const std::int64_t> numbers, std::int64_t epoch) const override {
    std::vector<Sample> samples;
    for (const std::int64_t number : numbers) {
      const Part& part = *std::partition_point(parts_.begin(), parts_.end(), [&](auto& p) { return p.end <= number; });
      const Entry& entry = index_.as<Entry>()[number];
      Fields fields = part.decode(part.bytes.view.substr(entry.offset, entry.size), {part.file});
      takeTexts(fields, pairs_, samples.emplace_back(Sample{number, entry.label}));
    }
    return collator_->collate(samples, epoch);
  }

 private:
  struct Entry {
    std::int64_t offset;
    std::uint32_t size;
    std::int32_t label;
  };

  struct Part {
    std::int64_t end;  // the number after that of its last row
    fs::path file;
    Bytes bytes;
    Decode decode;
  };

  std::shared_ptr<const Collator> collator_;
  bool pairs_;
  bool labelled_;
  std::int64_t size_ = 0;
  std::uint32_t checksum_ = 0;
  std::vector<Part> parts_;
  Bytes index_;
};

}  // namespace

void learnTextLabels(const config::Dataset& dataset, const Files& files, bool fromTraining, Labels& labels) {
  const auto scan = [&](const Labels::Visit& visit) {
    for (const fs::path& file : files) {
      for (TextRows rows(file, dataset, true); rows.next();) {
        if (!visit(rows.fields().back(), rows.lines().place())) return;
      }
    }
  };
  labels.learn(scan, fromTraining);
}

OpenSplit textRowSplits(const config::Dataset& dataset, const std::optional<Labels>& labels,
                        const std::shared_ptr<const Collator>& collator) {
  const auto openFile = [=](const fs::path& file, const std::stop_token& stop) -> ReadSample {
    return [=, rows = std::make_shared<TextRows>(file, dataset, labels.has_value(), stop)](Sample& sample) {
      if (!rows->next()) return false;
      if (labels) sample.label = labels->classOf(rows->fields().back(), rows->lines().place());
      takeTexts(rows->fields(), !dataset.textPairColumn.empty(), sample);
      return true;
    };
  };
  return [=](const Files& files) -> Source {
    if (dataset.streaming) return streamOf(files, openFile, collator);
    return std::make_shared<IndexedRows>(files, dataset, labels, collator);
  };
}

}  // namespace trainyard::data
