"""The cluster store, for Elasticsearch and OpenSearch. ../README.md describes the layout."""
