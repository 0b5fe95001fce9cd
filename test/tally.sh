# shellcheck shell=bash
# Sourced by scripts/test and .ci/run, to count the results of GoogleTest, pg_regress and test/check.sh alike.
results=$(mktemp -d)
trap 'rm -rf "$results"' EXIT

passed='^ok |^\[       OK \]|^test .* \.\.\. ok'
failed='^not ok |^\[  FAILED  \].* ms\)$|^test .* \.\.\. FAILED'
skipped='^\[  SKIPPED \].* ms\)$'

# Usage: step NAME COMMAND [ARG...]
# A command that reports no tests counts as one, and so does a failure that no test accounts for.
step() {
    local log=$results/$1 start=$SECONDS
    echo "== $1"
    # Run as a condition, COMMAND would go on past its first failure: bash ignores `set -e` there.
    ("${@:2}" 2>&1 | tee "$log") &
    if ! wait $!; then
        grep -Eq "$failed" "$log" || echo "not ok $1" >>"$log"
        echo "== $1 FAILED"
    elif ! grep -Eq "$passed|$skipped" "$log"; then
        echo "ok $1" >>"$log"
    fi
    echo "== $1 took $((SECONDS - start)) s"
}

count() { cat "$results"/* | grep -Ec "$1" || true; }

# Prints the totals, and fails if anything did.
tally() {
    echo "$(count "$passed") passed, $(count "$failed") failed, $(count "$skipped") skipped"
    (($(count "$failed") == 0))
}
