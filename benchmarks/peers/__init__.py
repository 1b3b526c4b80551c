"""kbqa beside its peers: `make bench`. docs/benchmarks.md describes it."""
