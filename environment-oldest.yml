# The libraries of the macOS installers of QGIS, on which the core and the reports must run.
name: nichecheck-oldest
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.9
  - pip
  - pip:
      - numpy==1.20.1
      - scipy==1.5.4
      - matplotlib==3.3.3
      - pytest
