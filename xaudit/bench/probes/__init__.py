"""Probes: model calls and groundwork that several plugins share through a case."""
