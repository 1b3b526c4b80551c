"""The tagger, the relation networks and the ranker: definitions, runtime and shipped weights."""
