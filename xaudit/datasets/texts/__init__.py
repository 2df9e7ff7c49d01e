"""Texts: their reader, a synthetic set, and the datasets made of them."""
