#pragma once

#include "pg/input/rows.hpp"

namespace shoal::pg {

// The values of a table that are not NULL, in the key's order.
class TableValues {
public:
    TableValues(const Call& call, const Rows& rows);

    std::size_t size() const { return present_.size(); }
    Index row(std::size_t i) const { return present_[i]; }
    Datum operator[](std::size_t i) const { return rows_.value(present_[i]).value; }

    // Calls read(value i), and adds the row's id to any error.
    template <class Read>
    void read(std::size_t i, const Read& read) const {
        try {
            read((*this)[i]);
        } catch (Error& error) {
            error.message += concat(", at ", rows_.describe(row(i)));
            throw;
        }
    }

    // Calls parse(i, value i) for all, in threads. Of the values that it throws for, the first is reported.
    template <class Parse>
    void parse_all(Cpu& cpu, const Parse& parse) const {
        std::size_t first_bad = size();
        const auto attempt = [&](std::size_t i) {
            cpu.job().check_stop();
            try {
                if (i < atomic::load(first_bad)) parse(i, (*this)[i]);
            } catch (const Error&) {
                atomic::min(first_bad, i);
            }
        };
        cpu.for_each(size(), attempt, grain);
        if (first_bad < size()) read(first_bad, [&](Datum value) { parse(first_bad, value); });
    }

    static constexpr std::size_t grain = 256;

private:
    const Rows& rows_;
    Vector<Index> present_;
};

}  // namespace shoal::pg
