"""Each shared group of parameters, beside the step that reads it."""
