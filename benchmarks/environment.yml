# The peers: maxent.jar, which r-dismo carries, and R.
name: nichecheck-peers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - r-dismo
  - r-predicts
  - r-terra
  - openjdk
