"""What every algorithm is built on: the base class, parameter kinds, the job and its outputs."""
