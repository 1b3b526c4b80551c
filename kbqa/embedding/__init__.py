"""Shared text parts: the tokeniser, the word vectors and the pretrained text encoder."""
