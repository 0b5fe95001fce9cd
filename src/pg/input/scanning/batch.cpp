#include "pg/input/scanning/batch.hpp"

#include <cstring>
#include <deque>
#include <string>
#include <unordered_map>

#include "core/algorithms.hpp"
#include "pg/server/memory_context.hpp"
#include "pg/server/settings.hpp"

namespace shoal::pg {
namespace {

// A worker's queue holds 64 kB, so the worker can go on while a few batches wait for the leader.
constexpr std::size_t usual_batch_bytes = 16 << 10;
// Each process holds a few copies of a batch, which shoal.memory_limit does not count.
constexpr std::size_t max_batch_bytes = 32 << 20;
// A column with more values than this does not share the further ones.
constexpr std::size_t max_shared_values = 1 << 17;

// A row that is passed by value has a Datum whatever its tag. Any other has bytes if its tag is `value`, and
// a number if it is `shared`.
enum class Tag : std::uint8_t { value, null, repeat, shared };

struct BatchHead {
    Place place;
    std::uint32_t rows;
    int process;
};

struct SectionHead {
    std::size_t bytes;
    std::size_t number_bytes;
    Column::Summary summary;
};

char* extend(StringInfoData& buffer, std::size_t bytes) {
    const auto more = static_cast<int>(bytes);
    if (buffer.len + more >= buffer.maxlen) enlargeStringInfo(&buffer, more);
    return buffer.data + std::exchange(buffer.len, buffer.len + more);
}

template <class T>
void put(StringInfoData& buffer, const T& value) {
    std::memcpy(extend(buffer, sizeof value), &value, sizeof value);
}

// Numbers the values that one process has sent.
class SentValues {
public:
    // Returns the value's number, and true if that is new. `bytes` may be a plain value's or a toasted one's.
    std::pair<Index, bool> number_of(std::string_view bytes, bool is_plain) {
        auto& numbers = is_plain ? plain_ : toasted_;
        if (const auto known = numbers.find(bytes); known != numbers.end()) return {known->second, false};
        bytes_ += bytes.size();
        if (count_ < max_shared_values && bytes_ <= max_batch_bytes)
            numbers.emplace(copies_.emplace_back(bytes), count_);
        return {count_++, true};
    }

private:
    std::deque<std::string> copies_;
    std::unordered_map<std::string_view, Index> plain_;
    std::unordered_map<std::string_view, Index> toasted_;
    std::size_t bytes_ = 0;
    Index count_ = 0;
};

}  // namespace

struct BatchWriter::Section {
    TypeLayout layout;
    Packing packing;
    SentValues* sent;  // It is null unless the column is shared.
    SectionHead head;
    StringInfoData tags;
    StringInfoData values;
    StringInfoData numbers;
    std::size_t last_size;
    std::size_t last_header;
};

BatchWriter::BatchWriter(TupleDesc description, const List* packings)
    : sections_(palloc0_array(Section, description->natts), description->natts) {
    initStringInfo(&batch_);
    for (int i = 0; Section& section : sections_) {
        section.layout = TypeLayout::of(description, i);
        section.packing = static_cast<Packing>(list_nth_int(packings, i++));
        if (section.packing == Packing::shared && section.layout.is_varlena())
            section.sent =
                entry([] { return &create_in(CurrentMemoryContext, [] { return SentValues(); }); });
        for (StringInfoData* part : {&section.tags, &section.values, &section.numbers}) initStringInfo(part);
    }
}

// The first row does not count, since it may bring a large value that all the others repeat.
bool BatchWriter::is_full() const {
    return bytes_ - first_row_bytes_ >= usual_batch_bytes;
}

bool BatchWriter::add(const TupleTableSlot* row) {
    for (std::size_t i = 0; i < sections_.size(); ++i) {
        Section& section = sections_[i];
        const auto [value, is_null] = slot_value(row, i);
        section.head.summary.has_nulls |= is_null;
        if (!section.layout.by_value && !is_null) {
            if (!add_reference(section, value)) return false;
            continue;
        }
        put(section.tags, is_null ? Tag::null : Tag::value);
        if (!section.layout.by_value) continue;
        put(section.values, value);
        bytes_ += sizeof value;
    }
    bytes_ += sections_.size() + 1;
    if (rows_++ == 0) first_row_bytes_ = bytes_;
    return true;
}

bool BatchWriter::add_reference(Section& section, Datum value) {
    varlena* stored = as_varlena(value);
    const bool is_varlena = section.layout.is_varlena();
    if (is_varlena && is_toasted(stored)) {
        const bool is_read = section.packing == Packing::fetched || section.packing == Packing::expanded;
        if (is_read && toast_raw_datum_size(value) > max_batch_bytes) return false;
        if (is_read || is_in_other_memory(stored))
            stored =
                section.packing == Packing::expanded ? detoast_attr(stored) : detoast_external_attr(stored);
    }
    const bool stays_toasted = is_varlena && is_toasted(stored);
    const bool is_plain = is_varlena && !stays_toasted;
    // A plain value gets a long header, whichever it has.
    const std::string_view bytes =
        is_plain ? std::string_view(VARDATA_ANY(stored), VARSIZE_ANY_EXHDR(stored))
                 : std::string_view(reinterpret_cast<char*>(stored), section.layout.size_of(stored));
    const std::size_t header = is_plain ? VARHDRSZ : 0;
    const std::size_t size = header + bytes.size();
    Column::Summary& summary = section.head.summary;
    summary.detoasted_bytes += stays_toasted ? toast_raw_datum_size(PointerGetDatum(stored)) : size;
    summary.has_toasted |= stays_toasted;

    const std::size_t padded = MAXALIGN(size);
    if (section.sent != nullptr) {
        const auto [number, is_new] = entry([&] { return section.sent->number_of(bytes, is_plain); });
        put(section.tags, Tag::shared);
        put(section.numbers, number);
        bytes_ += sizeof number;
        if (!is_new) return true;
    } else {
        const bool repeats =
            section.values.len > 0 && section.last_size == size && section.last_header == header &&
            bytes ==
                std::string_view(section.values.data + section.values.len - padded + header, bytes.size());
        put(section.tags, repeats ? Tag::repeat : Tag::value);
        if (repeats) return true;
    }
    bytes_ += padded;
    if (bytes_ > max_batch_bytes) return false;
    char* place = extend(section.values, padded);
    if (is_plain) SET_VARSIZE(place, size);
    std::memcpy(place + header, bytes.data(), bytes.size());
    section.last_size = size;
    section.last_header = header;
    return true;
}

Datum BatchWriter::finish(Place first) {
    batch_.len = VARHDRSZ;
    put(batch_, BatchHead{first, rows_, ParallelWorkerNumber});
    for (Section& section : sections_) {
        section.head.bytes = section.values.len;
        section.head.number_bytes = section.numbers.len;
        put(batch_, std::exchange(section.head, {}));
        for (StringInfoData* part : {&section.tags, &section.values, &section.numbers})
            appendBinaryStringInfo(&batch_, part->data, std::exchange(part->len, 0));
    }
    rows_ = 0;
    bytes_ = first_row_bytes_ = 0;
    SET_VARSIZE(batch_.data, batch_.len);
    return PointerGetDatum(batch_.data);
}

BatchCollector::BatchCollector(TupleDesc description) : threads_(device_options().threads) {
    for (int i = 0; i < description->natts; ++i) columns_.push_back({TypeLayout::of(description, i)});
}

Place BatchCollector::add(Datum batch) {
    const char* next = VARDATA_ANY(DatumGetPointer(batch));
    const auto head = take<BatchHead>(next);
    for (Pieces& pieces : columns_) next = add_section(pieces, next, head.rows, head.process);
    places_.push_back(head.place.key());
    sizes_.push_back(head.rows);
    rows_ += head.rows;
    return head.place;
}

const char* BatchCollector::add_section(Pieces& pieces, const char* section, std::size_t rows,
                                        int process) const {
    const auto keep = [&](Arena& arena, const char* from, std::size_t bytes) {
        if (bytes == 0) return static_cast<std::byte*>(nullptr);
        std::byte* place = arena.allocate(MAXALIGN(bytes));
        std::memcpy(place, from, bytes);
        arena.prefault(threads_);
        return place;
    };
    const auto head = take<SectionHead>(section);
    const char* values = section + rows;
    Piece piece{keep(pieces.passing, section, rows),
                keep(pieces.layout.by_value ? pieces.passing : pieces.lasting, values, head.bytes), nullptr};
    if (head.number_bytes > 0) {
        Vector<Datum>& shared = pieces.shared_by_process[process];
        for (std::size_t offset = 0; offset < head.bytes;) {
            const auto* start = reinterpret_cast<const char*>(piece.values + offset);
            std::string_view value(start, VARSIZE_ANY(start));
            if (shared.size() < max_shared_values) value = *pieces.distinct.insert(value).first;
            shared.push_back(PointerGetDatum(value.data()));
            offset += MAXALIGN(value.size());
        }
        piece.values = keep(pieces.passing, values + head.bytes, head.number_bytes);
        piece.shared = &shared;
    }
    pieces.of_batch.push_back(piece);
    pieces.summary.add(head.summary);
    return values + head.bytes + head.number_bytes;
}

std::size_t BatchCollector::bytes() const {
    std::size_t total = places_.size() * (sizeof(std::uint64_t) + sizeof(Index));
    for (const Pieces& pieces : columns_) {
        // finish() frees what is passing in one column before it fills the next.
        total += pieces.lasting.capacity() + pieces.of_batch.size() * sizeof(Piece) +
                 std::max(pieces.passing.capacity(), rows_ * Column::bytes_per_row);
    }
    return total;
}

template <class Visit>
void BatchCollector::for_each_row(TypeLayout layout, Piece piece, std::size_t rows, const Visit& visit) {
    const auto* next = reinterpret_cast<const char*>(piece.values);
    Datum value = 0;
    for (std::size_t i = 0; i < rows; ++i) {
        const auto tag = static_cast<Tag>(piece.tags[i]);
        if (layout.by_value) {
            value = take<Datum>(next);
        } else if (tag == Tag::shared) {
            value = (*piece.shared)[take<Index>(next)];
        } else if (tag == Tag::value) {
            value = PointerGetDatum(next);
            next += MAXALIGN(layout.size_of(next));
        }
        visit(i, NullableDatum{value, tag == Tag::null});
    }
}

NullableDatum BatchCollector::sample(std::size_t column) const {
    const Pieces& pieces = columns_[column];
    NullableDatum first{};
    for_each_row(pieces.layout, pieces.of_batch.back(), 1,
                 [&](std::size_t /*row*/, NullableDatum value) { first = value; });
    return first;
}

ColumnSet BatchCollector::finish(const Call& call) {
    const double seconds = seconds_per::moved_row * static_cast<double>(rows_);
    Vector<Index> order;
    Vector<Index> firsts;
    // One process reads a page, and its batches arrive in order. So a stable sort restores the order of all
    // rows.
    call.run_on_cpu(seconds, [&](Cpu& cpu) {
        Vector<std::uint64_t> places = copy_of(cpu, places_);
        order = indices(cpu, places.size());
        cpu.sort_pairs(places, order);
        firsts = gather(cpu, sizes_.data(), order);
        cpu.exclusive_scan(firsts);
    });
    std::vector<Column> columns;
    for (Pieces& pieces : columns_) {
        Column& column =
            columns.emplace_back(pieces.layout, rows_, std::move(pieces.lasting), pieces.summary);
        call.run_on_cpu(seconds, [&](Cpu& cpu) {
            cpu.job().enter("ordering rows");
            const auto fill = [&](std::size_t i) {
                for_each_row(pieces.layout, pieces.of_batch[order[i]], sizes_[order[i]],
                             [&, first = firsts[i]](std::size_t row, NullableDatum value) {
                                 column.set(first + row, value);
                             });
            };
            cpu.for_each(order.size(), fill, 16);
        });
        pieces = {pieces.layout};
    }
    return {std::move(columns), rows_};
}

}  // namespace shoal::pg
