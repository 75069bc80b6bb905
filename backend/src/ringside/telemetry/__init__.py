"""A run's OTLP batches: checked, sent on to a collector, and read for sample traces."""
