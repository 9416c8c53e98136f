"""The Processing algorithms: each reads through `layers`, calls `core`, and writes."""
