// (m).edge_id needs one field of m, and count(m) none. If m is merely a column of a subquery, the query above
// decides. Any other use needs all fields.
#include "pg/plan/window/planner.hpp"
#include "pg/server/call_site.hpp"
#include "pg/server/nodes.hpp"

namespace shoal::pg {
namespace {

// Returns the number under which the query above knows this one as a plain subquery, or 0. The arms of a set
// operation and the members of an append relation are not referred to by their own numbers.
int number_in_parent(const PlannerInfo* root) {
    const PlannerInfo* parent = root->parent_root;
    if (parent == nullptr || parent->parse->setOperations != nullptr) return 0;
    for (int i = 1; i < parent->simple_rel_array_size; ++i) {
        const RelOptInfo* relation = parent->simple_rel_array[i];
        if (relation != nullptr && relation->subroot == root && relation->reloptkind == RELOPT_BASEREL)
            return i;
    }
    return 0;
}

// Follows one record through one query level. It is a call there, or else a column of a subquery.
struct FieldSearch {
    std::uint32_t run(const PlannerInfo* root) {
        const int own_number = number_in_parent(root);
        for (const TargetEntry* entry : members<TargetEntry>(root->processed_tlist)) {
            Node* value = node_cast(entry->expr);
            if (own_number != 0 && entry->ressortgroupref == 0 && !entry->resjunk && is_record(value)) {
                fields |= FieldSearch{nullptr, own_number, entry->resno}.run(root->parent_root);
            } else {
                visit(value);
            }
        }
        if (call != nullptr) return fields;
        Query other_clauses = *root->parse;
        other_clauses.targetList = NIL;
        visit_parts(&other_clauses);
        visit(node_cast(root->append_rel_list));
        return fields;
    }

    bool is_column(const Node* node, int number) const {
        if (call != nullptr || !IsA(node, Var)) return false;
        const auto* column = node_cast<const Var>(node);
        return static_cast<int>(column->varno) == subquery && column->varlevelsup == depth &&
               column->varattno == number;
    }
    bool is_record(const Node* node) const {
        return call != nullptr ? equal(node, call) : is_column(node, position);
    }

    bool is_counted(const Aggref* count) const {
        return count->aggfnoid == F_COUNT_ANY && count->aggdistinct == NIL && count->aggorder == NIL &&
               is_record(node_cast(linitial_node(TargetEntry, count->args)->expr));
    }

    void visit(Node* node) {
        if (node == nullptr) return;
        if (IsA(node, FieldSelect) && is_record(node_cast(castNode(FieldSelect, node)->arg))) {
            fields |= field_bit(castNode(FieldSelect, node)->fieldnum - 1);
        } else if (IsA(node, Aggref) && is_counted(castNode(Aggref, node))) {
            visit(node_cast(castNode(Aggref, node)->aggfilter));
        } else if (is_record(node) || is_column(node, InvalidAttrNumber)) {
            fields = all_fields;
        } else if (IsA(node, Query)) {
            ++depth;
            visit_parts(node);
            --depth;
        } else {
            visit_parts(node);
        }
    }

    void visit_parts(void* node) {
        any_child(static_cast<Node*>(node), [&](Node* child) {
            visit(child);
            return false;
        });
    }

    const Expr* call;
    int subquery = 0;
    int position = 0;
    ::Index depth = 0;
    std::uint32_t fields = 0;
};

}  // namespace

std::uint32_t used_fields(const PlannerInfo* root, const Expr* call) {
    return FieldSearch{call}.run(root);
}

}  // namespace shoal::pg
