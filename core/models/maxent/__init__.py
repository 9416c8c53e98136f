"""The model of maxent.jar, fitted to many presence sets on one background.

docs/solver.md gives the formulas, and the variable that holds each symbol.
"""
