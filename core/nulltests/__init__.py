"""The tests that compare a model with models of random cells."""
