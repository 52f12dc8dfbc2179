#!/usr/bin/env bash
# Cargo compiles the workspace's own crates through this.
#
# The unit tests are a second copy of the whole library. Optimising it takes three minutes and saves under one,
# and no profile can tell that copy from the first.
if [[ " $* " == *" --crate-name tickspec "* && " $* " == *" --test "* ]]; then
    exec "$@" -C opt-level=0
fi
exec "$@"
