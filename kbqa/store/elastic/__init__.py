"""The cluster store, for Elasticsearch and OpenSearch. docs/cluster.md describes the layout."""
