"""Self-contained HTML reports. matplotlib is imported only when a figure is drawn."""
