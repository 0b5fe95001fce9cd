#include "pg/input/scanning/batch.hpp"

#include <cstring>
#include <string_view>

#include "core/algorithms.hpp"
#include "pg/server/settings.hpp"

extern "C" {
#include "access/detoast.h"
#include "access/tupmacs.h"
}

namespace shoal::pg {
namespace {

// A worker's queue holds 64 kB, so the worker can go on while a few batches wait for the leader.
constexpr std::size_t usual_batch_bytes = 16 << 10;
// Each process holds a few copies of a batch, which shoal.memory_limit does not count.
constexpr std::size_t max_batch_bytes = 32 << 20;

// A row that is passed by value has a Datum whatever its tag. Any other has bytes only if its tag is `value`.
enum class Tag : std::uint8_t { value, null, repeat };

struct BatchHead {
    Place place;
    std::uint32_t rows;
};

struct SectionHead {
    std::size_t bytes;
    std::size_t values;  // This counts those that are passed by reference.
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

template <class T>
T take(const char*& from) {
    T value;
    std::memcpy(&value, std::exchange(from, from + sizeof value), sizeof value);
    return value;
}

std::size_t stored_size(TypeLayout layout, const void* value) {
    return att_addlength_pointer(0, layout.length, static_cast<const char*>(value));
}

}  // namespace

struct BatchWriter::Section {
    TypeLayout layout;
    bool is_expanded;
    SectionHead head;
    StringInfoData tags;
    StringInfoData values;
    std::size_t last_size;
    std::size_t last_header;
};

BatchWriter::BatchWriter(TupleDesc description, const List* expanded)
    : sections_(palloc0_array(Section, description->natts), description->natts) {
    initStringInfo(&batch_);
    for (int i = 0; Section& section : sections_) {
        section.layout = TypeLayout::of(description, i);
        section.is_expanded = list_member_int(expanded, i++);
        initStringInfo(&section.tags);
        initStringInfo(&section.values);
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
    auto* stored = reinterpret_cast<varlena*>(DatumGetPointer(value));
    const bool is_varlena = section.layout.is_varlena();
    if (is_varlena && is_toasted(stored)) {
        if (section.is_expanded && toast_raw_datum_size(value) > max_batch_bytes) return false;
        if (section.is_expanded) stored = detoast_attr(stored);
        if (is_in_other_memory(stored)) stored = detoast_external_attr(stored);
    }
    const bool stays_toasted = is_varlena && is_toasted(stored);
    const bool is_plain = is_varlena && !stays_toasted;
    // A plain value gets a long header, whichever it has.
    const std::string_view bytes =
        is_plain ? std::string_view(VARDATA_ANY(stored), VARSIZE_ANY_EXHDR(stored))
                 : std::string_view(reinterpret_cast<char*>(stored), stored_size(section.layout, stored));
    const std::size_t header = is_plain ? VARHDRSZ : 0;
    const std::size_t size = header + bytes.size();
    Column::Summary& summary = section.head.summary;
    summary.detoasted_bytes += stays_toasted ? toast_raw_datum_size(PointerGetDatum(stored)) : size;
    summary.has_toasted |= stays_toasted;

    const std::size_t padded = MAXALIGN(size);
    if (section.head.values > 0 && section.last_size == size && section.last_header == header &&
        bytes == std::string_view(section.values.data + section.values.len - padded + header, bytes.size())) {
        put(section.tags, Tag::repeat);
        return true;
    }
    if ((bytes_ += padded) > max_batch_bytes) return false;
    char* place = extend(section.values, padded);
    // The leader compares whole sections.
    std::memset(place + padded - MAXIMUM_ALIGNOF, 0, MAXIMUM_ALIGNOF);
    if (is_plain) SET_VARSIZE(place, size);
    std::memcpy(place + header, bytes.data(), bytes.size());
    put(section.tags, Tag::value);
    section.last_size = size;
    section.last_header = header;
    ++section.head.values;
    return true;
}

Datum BatchWriter::finish(Place first) {
    batch_.len = VARHDRSZ;
    put(batch_, BatchHead{first, rows_});
    for (Section& section : sections_) {
        section.head.bytes = section.values.len;
        put(batch_, std::exchange(section.head, {}));
        for (StringInfoData* part : {&section.tags, &section.values})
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
    for (Pieces& pieces : columns_) next = add_section(pieces, next, head.rows, threads_);
    places_.push_back(head.place.key());
    sizes_.push_back(head.rows);
    rows_ += head.rows;
    return head.place;
}

const char* BatchCollector::add_section(Pieces& pieces, const char* section, std::size_t rows, int threads) {
    const auto keep = [&](Arena& arena, const char* from, std::size_t bytes) {
        if (bytes == 0) return static_cast<std::byte*>(nullptr);
        std::byte* place = arena.allocate(MAXALIGN(bytes));
        std::memcpy(place, from, bytes);
        arena.prefault(threads);
        return place;
    };
    const auto head = take<SectionHead>(section);
    const char* values = section + rows;
    // A value that a join gives to every row, such as a model, must have one address in all of them.
    const bool is_known = head.values == 1 && head.bytes == pieces.only_value.size() &&
                          std::memcmp(values, pieces.only_value.data(), head.bytes) == 0;
    const std::byte* kept =
        is_known ? pieces.only_value.data()
                 : keep(pieces.layout.by_value ? pieces.passing : pieces.lasting, values, head.bytes);
    if (head.values == 1) pieces.only_value = {kept, head.bytes};
    pieces.of_batch.push_back({keep(pieces.passing, section, rows), kept});
    pieces.summary.add(head.summary);
    return values + head.bytes;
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

NullableDatum BatchCollector::sample(std::size_t column) const {
    const Pieces& pieces = columns_[column];
    const auto [tags, values] = pieces.of_batch.back();
    if (static_cast<Tag>(tags[0]) == Tag::null) return null_datum;
    return not_null(pieces.layout.by_value ? *reinterpret_cast<const Datum*>(values)
                                           : PointerGetDatum(values));
}

void BatchCollector::fill(Column& column, std::size_t first, std::size_t rows, Piece piece) {
    const TypeLayout layout = column.layout();
    const std::byte* next = piece.values;
    Datum value = 0;
    for (std::size_t i = 0; i < rows; ++i) {
        const auto tag = static_cast<Tag>(piece.tags[i]);
        if (layout.by_value) {
            value = reinterpret_cast<const Datum*>(piece.values)[i];
        } else if (tag == Tag::value) {
            value = PointerGetDatum(next);
            next += MAXALIGN(stored_size(layout, next));
        }
        column.set(first + i, {value, tag == Tag::null});
    }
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
            cpu.for_each(
                order.size(),
                [&](std::size_t i) { fill(column, firsts[i], sizes_[order[i]], pieces.of_batch[order[i]]); },
                16);
        });
        pieces = {pieces.layout};
    }
    return {std::move(columns), rows_};
}

}  // namespace shoal::pg
