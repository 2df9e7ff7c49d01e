"""Statistics, tables and plots. Reports read a run and never call a model."""
