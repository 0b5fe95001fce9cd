// The input of a function: the rows of a window's partition, or of a table. The same code reads both.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "pg/input/block.hpp"
#include "pg/input/table_rows.hpp"
#include "pg/server/datum.hpp"

namespace shoal::pg {

// Rows count from 0, in window order or in the order of the table's key. There is at least one.
class Rows {
public:
    // These are the rows of the source from `begin` up to `end`. The first is row `number` of its partition,
    // counting from 0.
    Rows(BlockSource& source, std::size_t begin, std::size_t end, std::size_t number = 0)
        : block_(source.block_at(begin, end)),
          source_(&source),
          begin_(begin),
          size_(end - begin),
          first_number_(number) {
        block_.first = 0;
    }

    // These are the rows of one or more whole partitions. Each but the first begins at one of `later_starts`,
    // which count rows as the block does.
    explicit Rows(const Block& block, std::span<const Index> later_starts = {})
        : block_(block), begin_(block.first), size_(block.size), later_starts_(later_starts) {
        block_.first = 0;
    }

    // These are the rows of a table, whose values are the only argument.
    Rows(const Column& values, const Ids& ids)
        : block_{0, values.size(), {values.values()}}, size_(values.size()), ids_(&ids) {}

    std::size_t size() const { return size_; }
    std::size_t partitions() const { return later_starts_.size() + 1; }
    std::size_t partition_end(std::size_t partition) const {
        return partition < later_starts_.size() ? later_starts_[partition] - begin_ : size_;
    }

    // This is at hand until for_each_block() is called.
    const Block& first_block() const {
        assert(block_.first == 0);
        return block_;
    }

    // Calls read(block) for each block in turn, or until it returns false. The rows can be read only once.
    template <class Read>
    void for_each_block(const Read& read) {
        for (;;) {
            if constexpr (std::is_void_v<decltype(read(block_))>) {
                read(block_);
            } else if (!read(block_)) {
                return;
            }
            if (block_.end() == size_) break;
            block_ = source_->block_at(begin_ + block_.end(), begin_ + size_);
            block_.first -= begin_;
        }
        if (source_ != nullptr) source_->release_before(begin_ + size_);
    }

    // Calls add(block, i) on the backend for the first rows, as many as fit into `room` bytes. That returns
    // the memory that the rows so far will take later, beyond what they have allocated. Returns the number of
    // those rows.
    template <class Add>
    std::size_t take_fitting(std::size_t room, const Add& add) {
        const std::size_t limit = host_budget().used() + room;
        std::size_t bytes_to_come = 0;
        std::size_t taken = 0;
        const auto has_room = [&] { return host_budget().used() + bytes_to_come < limit; };
        for_each_block([&](const Block& block) {
            for_each_on_backend(0, block.size, [&](std::size_t i) {
                bytes_to_come = add(block, i);
                ++taken;
                return has_room();
            });
            return taken == block.end() && has_room();
        });
        return taken;
    }

    // Calls read(i) for each row of a block under the rules of Call::for_items. Errors get the row's name.
    template <class Read>
    void for_each_row(const Call& call, const Block& block, double seconds_per_row, const Read& read) const {
        call.for_items(block.size, seconds_per_row, [&](std::size_t& next, std::size_t end) {
            std::size_t i = next;
            try {
                for (; i < end; ++i) read(i);
            } catch (...) {
                next = i;
                rethrow_naming(block.first + i);
            }
        });
    }

    // Runs read(), and gives any error the row's name.
    template <class Read>
    auto naming(std::size_t row, const Read& read) const {
        try {
            return read();
        } catch (...) {
            rethrow_naming(row);
        }
    }

    // Returns the row's place in its partition, counting from 0.
    std::size_t number(std::size_t row) const { return first_number_ + row; }
    // Returns a name such as "row 3 of the partition" or "id 7 of parcels".
    std::string describe(std::size_t row) const {
        return ids_ != nullptr ? ids_->describe(row) : concat("row ", number(row) + 1, " of the partition");
    }

private:
    [[noreturn, gnu::noinline]] void rethrow_naming(std::size_t row) const {
        try {
            throw;
        } catch (Error& error) {
            error.message += concat(ids_ != nullptr ? ", at " : ", in ", describe(row));
            throw;
        }
    }

    Block block_;
    BlockSource* source_ = nullptr;
    std::size_t begin_ = 0;
    std::size_t size_;
    std::size_t first_number_ = 0;
    std::span<const Index> later_starts_;
    const Ids* ids_ = nullptr;
};

[[noreturn]] inline void reject_change(std::string_view name, std::string_view value = {}) {
    throw Error(sqlstate::invalid_parameter_value,
                concat(name, " changes", value.empty() ? "" : " to ", value),
                "It must be the same throughout a partition. Add what it depends on to PARTITION BY.");
}

// The arguments of a window function that must be the same in every row of a partition.
class PartitionSettings {
public:
    PartitionSettings(const Call& call, const Rows& rows) : site_(call.site()), rows_(rows) {}

    // Returns false if the catalog is that of an earlier release, which lacks the argument.
    bool has(int position) const { return position < list_length(site_.arguments()); }

    // Returns an argument's value in the first row. `read` throws unless the value is allowed.
    template <class T>
    T add(int position, const char* name, T (*read)(NullableDatum)) {
        const Values values = rows_.first_block()[position];
        T first = read(values[0]);
        if (!values.is_constant())
            varying_.push_back({position, name, [=](NullableDatum other) { return read(other) == first; }});
        return first;
    }

    // Throws if one of them has another value in row i of the block. This is safe on any thread.
    void check(const Block& block, std::size_t i) const {
        for (const auto& [position, name, is_first] : varying_) {
            const Values& values = block.arguments[position];
            if (!values.repeats(i) && !is_first(values[i]))
                reject_change(name, value_text(values[i], site_.argument_type(position)));
        }
    }

private:
    struct Varying {
        int position;
        const char* name;
        std::function<bool(NullableDatum)> is_first;
    };

    CallSite site_;
    const Rows& rows_;
    std::vector<Varying> varying_;
};

}  // namespace shoal::pg
