"""A small grammar of harder questions. Each rule gives its words, and the moves that answer them."""
