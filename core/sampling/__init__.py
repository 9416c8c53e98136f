"""Cells, their weights, and the samples and sets that are drawn from them."""
