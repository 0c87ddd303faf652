#!/usr/bin/env bash
# Prints what a new project pays to depend on a crate: the other crates that it then builds, and
# the time of a clean build, without downloads.
# usage: [PROFILES="dev release"] benches/build-cost.sh [grantline] [cedar-policy]
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
read -ra profiles <<<"${PROFILES-dev release}"
(($#)) || set -- grantline cedar-policy
export CARGO_TARGET_DIR=$scratch/target RUSTC_WRAPPER='' TIMEFORMAT='%1R %1U %1S'

# Less the new project and the crate itself.
count() {
    cargo tree --edges "$1" --prefix none --format '{p}' | cut -d' ' -f1,2 | sort -u | awk 'END { print NR - 2 }'
}

head="| Crate | Default features | Dependencies | With build dependencies |" rule="|---|---|--:|--:|"
for profile in "${profiles[@]}"; do
    head+=" Clean $profile build |" rule+="--:|"
done
printf '%s\n' "$head" "$rule"
for crate in "$@"; do
    source=(cedar-policy@4)
    [[ $crate == cedar-policy ]] || source=("$crate" --path "$root")
    for features in default-features no-default-features; do
        cargo new --quiet --lib --vcs none --name host "$scratch/$crate-$features"
        cd "$scratch/$crate-$features"
        cargo add --quiet "${source[@]}" "--$features"
        echo "pub use ${crate//-/_};" >src/lib.rs
        cargo fetch --quiet
        row="| $crate | $([[ $features == no-* ]] && echo no || echo yes) | $(count normal) | $(count normal,build) |"
        for profile in "${profiles[@]}"; do
            rm -rf "$CARGO_TARGET_DIR"
            { time cargo build --quiet --profile "$profile" 2>&3; } 3>&2 2>"$scratch/times"
            row+=$(awk '{ printf " %.0f s (%.0f s of CPU) |", $1, $2 + $3 }' "$scratch/times")
        done
        echo "$row"
    done
done
