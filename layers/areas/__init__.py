"""Vector features, read into parts of a grid."""
