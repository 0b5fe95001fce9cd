// All that the algorithms ask of a device: passes over pieces of sequences that stay in its memory.
#pragma once

#include <memory>

#include "hmm/evidence.hpp"
#include "hmm/hmm.hpp"
#include "hmm/model_tables.hpp"

namespace shoal::hmm {

// The expectations that training needs.
struct Counts {
    Vector<double> centres;  // see Tally, for these three
    Vector<double> sums;
    Vector<double> gap_weights;
    Vector<double> transitions;  // by source and target
};

// The vectors that pieces were given, or that they reached, by piece and state. Pieces that are a whole
// sequence have none, so they come last.
using Boundaries = Vector<double>;

struct Swept {
    Vector<Outcome> outcomes;
    std::array<Boundaries, 2> exits;  // by direction

    Boundaries& exits_of(Direction direction) { return exits.at(static_cast<std::size_t>(direction)); }
    const Boundaries& exits_of(Direction direction) const {
        return exits.at(static_cast<std::size_t>(direction));
    }
};

class Passes {
public:
    Passes() = default;
    Passes(const Passes&) = delete;
    Passes& operator=(const Passes&) = delete;
    virtual ~Passes() = default;

    // About how many pieces of a small model take the device no longer than one does.
    virtual std::size_t pieces_at_once() const = 0;

    // The model of the passes that follow, which must outlive them.
    virtual void use(ModelTables& model) = 0;

    // Keeps nothing of the steps.
    virtual Swept sweep(Algebra algebra, Direction direction, std::span<const Piece> pieces,
                        const Boundaries& entries) = 0;
    // StepOutputs the path.
    virtual Swept decode(std::span<const Piece> pieces, const Boundaries& entries) = 0;
    // StepOutputs the probabilities given the steps so far.
    virtual Swept filter(Algebra algebra, std::span<const Piece> pieces, const Boundaries& entries) = 0;
    // Adds to `counts`, or without them outputs the probabilities given all steps.
    virtual Swept smooth(Algebra algebra, std::span<const Piece> pieces, const Boundaries& forward_entries,
                         const Boundaries& backward_entries, Counts* counts) = 0;

    virtual void deliver() = 0;
};

// Uploads sequences to a device. The algorithms reach a device only through this, so they are compiled once
// for both. The evidence must outlive the result.
using OpenPasses = FunctionRef<std::unique_ptr<Passes>(const Evidence&, const StepOutputs&)>;

}  // namespace shoal::hmm
