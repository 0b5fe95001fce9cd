// Reads observations as a model needs them, and refuses those that it cannot have emitted.
#pragma once

#include "engines/hmm/hmm.hpp"
#include "pg/functions/hmm/names.hpp"
#include "pg/input/column.hpp"

namespace shoal::pg {

// For messages: a row of the partition or group, counting from 0, if there are several.
using RowNumber = std::optional<std::size_t>;

// Such as "obs[3]" or "obs[3][1] in row 7", with the array's own subscripts. A null array is a single value.
std::string place_text(std::string_view name, ArrayType* array, std::size_t position, RowNumber row);

class ObservationReader {
public:
    // The model must outlive the reader.
    explicit ObservationReader(const hmm::PreparedModel& model);
    // Training without a model has only an outline. Its symbols, and its dimensions unless it has them, are
    // learned from the data.
    explicit ObservationReader(const hmm::Model& outline);

    std::size_t dimensions() const { return dimensions_; }
    Vocabulary& vocabulary() { return vocabulary_; }

    // Appends and closes one sequence.
    void add_sequence(ArrayType* array, RowNumber row, hmm::SequenceStore& store);
    // The same into an empty store, but the result may point into the array instead.
    hmm::Sequences only_sequence(ArrayType* array, hmm::SequenceStore& store);
    // Appends a step, which is a single value or an array of the dimensions.
    void add_step(NullableDatum value, Oid type, bool is_array, RowNumber row, hmm::SequenceStore& store);
    // Does that for the first `count` values, which lie in consecutive rows.
    void add_steps(Values values, std::size_t count, Oid type, bool is_array, std::size_t first_row,
                   hmm::SequenceStore& store);

private:
    struct Place {
        ArrayType* array;
        std::size_t position;
        RowNumber row;

        std::string text() const { return place_text("obs", array, position, row); }
    };

    std::optional<std::span<const std::int32_t>> as_codes(ArrayType* array) const;
    void add_elements(ArrayType* array, RowNumber row, hmm::SequenceStore& store);
    std::int32_t code_of(NullableDatum value, const Place& place);
    const ValueText& number_type(Oid type);
    double parse_number(Datum value, const Place& place);
    void check_number(double number, const Place& place) const;
    void check_width(std::size_t width, RowNumber row, bool is_one_step);
    hmm::ObservationKind kind_at(std::size_t position) const {
        return columns_.empty() ? kind_ : hmm::traits_of(columns_[position % columns_.size()]).observations;
    }

    hmm::Family family_;
    std::vector<hmm::ColumnFamily> columns_;
    hmm::ObservationKind kind_ = hmm::traits_of(family_).observations;
    std::size_t dimensions_ = 0;
    bool unknown_is_missing_ = false;
    Vocabulary vocabulary_;
    Oid number_type_ = InvalidOid;
    std::optional<ValueText> number_text_;
};

}  // namespace shoal::pg
