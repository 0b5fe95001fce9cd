// Each state emits D independent numbers, and each of these columns has a family of its own.
#pragma once

#include "engines/hmm/emissions/columns/column_families.hpp"

namespace shoal::hmm {

struct Columns : Marginals {
    static void read(const Job& job, Fields& fields, Model& model);
    // Undoes read().
    static Vector<ColumnFields> fields(const Model& model);
    static std::size_t free_parameters(const Model& model);
    static EmissionSizes sizes(const Model& model);

    template <std::size_t N>
    SHOAL_HD static void score(const EmissionData& data, std::size_t step, std::size_t first,
                               double (&scores)[N]) {
        for_columns(data, step, [&](auto column, const double* x, const double* own) {
            if (!is_missing(x[0])) decltype(column)::score(x, own + first, data.states, scores);
        });
    }

    SHOAL_HD static void accumulate(const EmissionData& data, std::size_t step,
                                    const WeightedStep& weighted) {
        WeightedStep part = weighted;
        for_columns(data, step, [&](auto column, const double* x, const double* own) {
            if (!is_missing(x[0])) decltype(column)::accumulate(x, own, part);
            part = part.column(1, decltype(column)::statistic_rows);
        });
    }
    static double centre(const Model& model, std::size_t state, std::size_t row) {
        return model.columns[state * model.dimensions + row][0];
    }
    static void count_steps(const Model& model, const Counts& counts, std::size_t state,
                            std::span<double> weights);
    static void update(const StateUpdate& update);
    static void set_uniform(Cpu& cpu, const DataSummary& data, Model& model);
    static void randomise(const Seeding& seeding, Model& model);
    // Moves the probabilities and rates by that share towards those of another model.
    static void mix(Cpu& cpu, Model& model, const Model& other, double share);

private:
    // Calls body(C{}, its numbers, its parameters) for each column of a step.
    template <class Body>
    SHOAL_HD static void for_columns(const EmissionData& data, std::size_t step, const Body& body) {
        const double* rows = data.parameters;
        for (const double* x = data.numbers_of(step); x != data.numbers_of(step + 1);) {
            with_column(static_cast<ColumnFamily>(static_cast<int>(rows[0])), [&](auto column) {
                body(column, x, rows + data.states);
                x += decltype(column)::numbers;
                rows += (1 + decltype(column)::parameter_rows) * data.states;
            });
        }
    }
};

}  // namespace shoal::hmm
