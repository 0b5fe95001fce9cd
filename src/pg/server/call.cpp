#include "pg/server/call.hpp"

#include <algorithm>

#include "pg/server/engine_thread.hpp"
#include "pg/server/later_counts.hpp"
#include "pg/server/settings.hpp"

namespace shoal::pg {
namespace {

const std::string& enlist(Statement& statement, Oid function) {
    const auto known = std::ranges::find(statement.functions, function, &Statement::Function::oid);
    if (known != statement.functions.end()) return known->name;
    return statement.functions.emplace_back(function, server([&] { return get_func_name(function); })).name;
}

// Each cause once a session: on a machine without a GPU, every large job would repeat it.
void log_fallback(const std::string& reason) {
    static std::string logged;
    if (reason == logged) return;
    logged = reason;
    report(LOG, concat("pg_shoal is using the CPU: ", reason));
}

}  // namespace

Call::Call(FunctionCallInfo fcinfo)
    : fcinfo_(fcinfo), name_(enlist(current_statement(fcinfo), fcinfo->flinfo->fn_oid)) {
    apply_memory_limit();
}

Statement& Call::statement() const {
    Statement& statement = current_statement(fcinfo_);
    enlist(statement, fcinfo_->flinfo->fn_oid);
    return statement;
}

std::string Call::sibling(const char* function) const {
    return server([&] {
        return quote_qualified_identifier(get_namespace_name(get_func_namespace(fcinfo_->flinfo->fn_oid)),
                                          function);
    });
}

void Call::count_rows(std::size_t rows) {
    statement().rows += rows;
}

void Call::expect(const Cost& cost, double reading_seconds) const {
    const DeviceOptions options = device_options();
    if (!should_open_gpu_early(options, cost, reading_seconds)) return;
    run_on_engine_thread(name_.c_str(), [&](Job& /*job*/) { start_opening_gpu(options.gpu); });
}

void Call::run_job(bool is_small, FunctionRef<void(Job&)> work) const {
    if (is_small) {
        try {
            Job job(StopToken{&InterruptPending});
            return work(job);
        } catch (const Stopped&) {
            // Most interrupts end the statement here. After any other, start again where they can be served.
            check_for_interrupts();
        }
    }
    run_on_engine_thread(name_.c_str(), work);
}

void Call::run_on_cpu(double seconds, FunctionRef<void(Cpu&)> body) const {
    const bool is_small = is_too_small_for_threads({.cpu_seconds = seconds});
    const int threads = is_small ? 1 : device_options().threads;
    run_job(is_small, [&](Job& job) {
        Cpu cpu(job, threads);
        body(cpu);
    });
}

void Call::run_work(const Cost& cost, const Work& work) {
    const DeviceOptions options = device_options();
    const auto start = Clock::now();
    Placement placement;
    run_job(options.choice != DeviceChoice::gpu && is_too_small_for_threads(cost),
            [&](Job& job) { placement = dispatch(job, options, cost, work); });
    const auto end = Clock::now();
    if (placement.gpu_failed) log_fallback(placement.reason);

    Statement& totals = statement();
    totals.read_time += start - std::exchange(reading_since_, end);
    totals.compute_time += end - start;
    if (placement.gpu_failed || (!totals.placement.gpu_failed && end - start > totals.placement_time)) {
        totals.placement = std::move(placement);
        totals.placement_time = end - start;
    }
}

void Call::notice_once(std::string_view topic, const std::string& message, const std::string& hint) {
    auto& topics = statement().notice_topics;
    if (std::ranges::find(topics, topic) != topics.end()) return;
    topics.emplace_back(topic);
    report(NOTICE, message, hint);
}

void Call::notice_count(const char* topic, std::size_t count, const std::string& message) {
    if (!add_to_later_count(fcinfo_->flinfo, topic, count)) report(NOTICE, message);
}

}  // namespace shoal::pg
