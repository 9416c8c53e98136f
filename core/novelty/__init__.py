"""Where a projection leaves the training conditions. Values here are (predictors, cells)."""
