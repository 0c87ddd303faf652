#!/usr/bin/env bash
# Runs every engine on every workload in interleaved rounds, and prints each measure's best and worst.
# usage: [ROUNDS=7] [ENGINES="hand grantline"] ./run.sh WORKLOAD_DIR...
set -euo pipefail
manifest=$(dirname "$0")/Cargo.toml

for _ in $(seq "${ROUNDS:-7}"); do
    for dir in "$@"; do
        for engine in ${ENGINES:-workload floor hand grantline cedar}; do
            cargo run --quiet --release --manifest-path "$manifest" -- "$engine" "$dir" |
                sed "s/^/$(basename "$dir") $engine: /"
        done
    done
done | awk -F'\t' '
    !($1 in best) { order[n++] = $1; best[$1] = worst[$1] = $2 }
    $2 < best[$1] { best[$1] = $2 }
    $2 > worst[$1] { worst[$1] = $2 }
    END { for (i = 0; i < n; i++) printf "%-48s %14s %14s\n", order[i], best[order[i]], worst[order[i]] }'
