# QGIS and everything that the tests, checks and benchmarks use.
name: nichecheck
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - qgis=3.44
  - numpy
  - scipy
  - matplotlib-base
  - scikit-learn
  - distributed
  - pytest
  - ruff
  - mypy
  - bandit
  - setuptools
  - pip
  - pip:
      - elapid
