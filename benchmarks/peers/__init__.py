"""kbqa beside its peers: `make bench`. docs/peers.md describes it."""
