"""The modelling procedure, its engines, and the measures of a model."""
